"""Between users' coordinates on the infinite plane and the engines'.

The engines' row 0 is the user's row 1. Macrocell files centre their tree there, and this way a
file's nodes are the engine's nodes.
"""

from fastlife._kernels.infinite.blocks import Key
from fastlife._model.aliases import Box

_ROW_OFFSET = 1


def to_engine(box: Box) -> Box:
    """A user's box, in the engines' coordinates."""
    top, left, bottom, right = box
    return top - _ROW_OFFSET, left, bottom - _ROW_OFFSET, right


def to_user(box: Box) -> Box:
    """The reverse of `to_engine`."""
    top, left, bottom, right = box
    return top + _ROW_OFFSET, left, bottom + _ROW_OFFSET, right


def corner(key: Key) -> tuple[int, int]:
    """The user's row and column of a block's first cell."""
    y, x = key
    return 64 * y + _ROW_OFFSET, 64 * x


def block_row(row: int) -> tuple[int, int]:
    """The row of blocks that holds a user's row, and its place in them."""
    return divmod(row - _ROW_OFFSET, 64)


def union(a: Box, b: Box) -> Box:
    """The smallest box around two."""
    tops, lefts, bottoms, rights = zip(a, b, strict=True)
    return min(tops), min(lefts), max(bottoms), max(rights)
