"""Checking users' arguments, and moving cells between forms.

options, checks             the arguments of the public functions
arrays, lists, foreign      boards as NumPy arrays, as lists, and as other libraries' arrays
overlaps                    cells that share their memory
windows, advanced_indexing  indexing a bounded board
regions, coordinates        indexing the plane
sparse, apgcodes            cells on their way to and from files
"""
