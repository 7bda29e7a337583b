"""The census of soups, as a job that can be stored, resumed and shared among processes."""
