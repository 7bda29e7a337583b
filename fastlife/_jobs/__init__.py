"""Work that is cut into chunks: kept in a folder, resumed, and shared among processes."""
