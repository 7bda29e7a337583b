"""Turning marks back into cells: forwards for pass two, or backwards to undo pass one.

A mark is odd if its cell will be alive, and positive if its cell was alive. Neither depends on any
neighbour, so a band is treated as one long run of cells.
"""

import numpy as np

from fastlife._kernels.cells.byte_vectors import LOWEST_BITS, WIDTH, keep_odd
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.scalars import item_size, peek, poke
from fastlife._kernels.machine.vector import load, splat, store
from fastlife._model.aliases import Cells

_UNROLLED = 4  # vectors in one turn of the quickest loop


@inline
def resolve_rows(board: Cells, top: int, bottom: int, one: int) -> None:
    """Pass two: odd marks become `one`, and even marks become 0.

    It goes from the end to the start, since the rows marked last are the likeliest to be in cache.
    """
    width = board.shape[1]
    start = top * width
    end = bottom * width

    # Take the cells after the last vector boundary in memory, so that the rest are aligned.
    end_in_memory = np.int64(board.ctypes.data) // item_size(board) + end
    unaligned = min(end - start, end_in_memory & (WIDTH - 1))
    end -= unaligned
    keep_odd(board, end, unaligned, one)

    if item_size(board) == 1 and one == 1:  # then a mark's lowest bit is the new cell
        while end - start >= _UNROLLED * WIDTH:
            for _ in range(_UNROLLED):
                end -= WIDTH
                store(board, end, load(board, end) & splat(LOWEST_BITS))

    while end - start >= WIDTH:
        end -= WIDTH
        keep_odd(board, end, WIDTH, one)
    keep_odd(board, start, end - start, one)


@inline
def unmark_rows(board: Cells, top: int, bottom: int, one: int) -> None:
    """Undo pass one: positive marks become `one`, and the others become 0."""
    width = board.shape[1]
    for at in range(top * width, bottom * width):
        poke(board, at, one if peek(board, at) > 0 else 0)
