"""The module that older pickles of a `Series` name."""

from .sampling import Series

__all__ = ["Series"]
