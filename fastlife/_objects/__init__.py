"""What patterns become: objects and their apgcodes, linear growth, and soups.

This is the Python side of `_kernels.ash`, and it passes patterns around in the same form, as sorted
lists of cells.
"""
