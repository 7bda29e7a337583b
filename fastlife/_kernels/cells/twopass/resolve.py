"""Turning marks back into cells: forwards for pass two, or backwards to undo pass one.

A mark is odd if its cell will be alive, and positive if its cell was alive. Neither depends on any
neighbour, so a band of adjacent rows is treated as one long run of cells.
"""

from fastlife._kernels.cells.byte_vectors import (
    LOWEST_BITS,
    WIDTH,
    keep_odd,
    load_as_bytes,
    put_states,
)
from fastlife._kernels.cells.strides import Pointer, row_of, rows_are_adjacent
from fastlife._kernels.machine.heap import address_of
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
    rows_in_a_run = bottom - top if rows_are_adjacent(board) else 1
    while bottom > top:
        bottom -= rows_in_a_run
        _resolve_run(row_of(board, bottom), rows_in_a_run * board.shape[1], one)


@inline
def _resolve_run(cells: Pointer, count: int, one: int) -> None:
    if count < WIDTH:
        keep_odd(cells, 0, count, one)
        return

    # The vectors at the two ends overlap the others, so that those can be aligned in memory.
    first = load_as_bytes(cells, 0, WIDTH)
    last = load_as_bytes(cells, count - WIDTH, WIDTH)
    end = count - ((address_of(cells, count) // item_size(cells)) & (WIDTH - 1))

    if item_size(cells) == 1 and one == 1:  # then a mark's lowest bit is the new cell
        while end >= _UNROLLED * WIDTH:
            for _ in range(_UNROLLED):
                end -= WIDTH
                store(cells, end, load(cells, end) & splat(LOWEST_BITS))
    while end >= WIDTH:
        end -= WIDTH
        keep_odd(cells, end, WIDTH, one)

    put_states(cells, 0, WIDTH, first, one)
    put_states(cells, count - WIDTH, WIDTH, last, one)


@inline
def unmark_rows(board: Cells, top: int, bottom: int, one: int) -> None:
    """Undo pass one: positive marks become `one`, and the others become 0."""
    for y in range(top, bottom):
        row = row_of(board, y)
        for x in range(board.shape[1]):
            poke(row, x, one if peek(row, x) > 0 else 0)
