"""The one exception of our own."""


class PatternError(ValueError):
    """A pattern file is malformed or unsupported. The message gives the file, line and cause."""

    __module__ = "fastlife"
