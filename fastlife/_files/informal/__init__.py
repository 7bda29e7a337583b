"""Text with no header, as people type it, print it or export it from a spreadsheet.

There is no specification to follow, so two principles stand in for one. Nothing that could be
cells is dropped in silence. Where a text has two readings, a warning says which was taken, or the
text is refused.

    guessing    which reader gets a text: the order of the guesses is one table there
    ignored     the warning about titles and comments that were passed over

    sized       anything under a line that gives its size
    nested      lists of lists, in JSON or as Python and NumPy print them
    columns     tables with a line for each cell, under a header such as `row,column,alive`
    pairs       lists of coordinates
    grids       rows of 0s and 1s
    drawings    rows in any two symbols

    labels      removing a table's header row and index column
    fields      splitting a line into fields, and reading a field as a cell

A reader returns None if the text is not of its kind. It raises `Malformed` if the text is of its
kind but has a fault.
"""
