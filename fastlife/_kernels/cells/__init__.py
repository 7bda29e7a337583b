"""Loops over cells in the forms that users hold them: arrays, Python lists, seeds and files."""
