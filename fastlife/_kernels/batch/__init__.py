"""Many bounded boards at once: stepping a stack, and finding each board's fate."""
