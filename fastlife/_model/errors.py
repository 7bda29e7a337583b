"""The exceptions of our own."""


class PatternError(ValueError):
    """A pattern file is malformed or unsupported. The message gives the file, line and cause."""

    __module__ = "fastlife"


class UnexpectedCell(Exception):
    """A kernel met a cell that is neither dead nor alive, and has changed nothing.

    Users never see this. The facade goes again by a slower way, which names the cell.
    """
