"""Loops that make cells or change their form: packing, Python lists, random cells, file formats."""
