"""Between users' coordinates on the infinite plane and the engines'.

The engines' row 0 is the user's row 1. Macrocell files centre their tree there, and this way a
file's nodes are the engine's nodes.
"""

from fastlife._kernels.infinite.blocks import Key
from fastlife._model.aliases import Box

_ROW_OFFSET = 1


def to_engine(box: Box) -> Box:
    """A user's box, in the engines' coordinates."""
    return box[0] - _ROW_OFFSET, box[1], box[2] - _ROW_OFFSET, box[3]


def to_user(box: Box) -> Box:
    """The reverse of `to_engine`."""
    return box[0] + _ROW_OFFSET, box[1], box[2] + _ROW_OFFSET, box[3]


def corner(key: Key) -> tuple[int, int]:
    """The user's row and column of a block's first cell."""
    return 64 * key[0] + _ROW_OFFSET, 64 * key[1]


def block_row(row: int) -> tuple[int, int]:
    """The row of blocks that holds a user's row, and its place in them."""
    return divmod(row - _ROW_OFFSET, 64)


def union(a: Box, b: Box) -> Box:
    """The smallest box around two."""
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
