"""Users' arguments, arrays, lists and windows: checking them, and moving cells between forms."""
