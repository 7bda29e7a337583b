"""One bounded board at a bit a cell: its layouts, and the choice among them.

Start at `bitboard`, which makes that choice.
"""
