"""The cells beyond the edges of a board in packed rows (see `rows`).

What is seen above and below the board is copied into two halo rows before each generation.
Straight sides need no halo, since `shifts` reads what they show from the same row. Twisted sides
show cells of other rows, which no shift can bring. So before a cache block is stepped, the two
cells beside each of its rows are gathered into scratch, and `shifts` is told to look there.

A twisted edge is followed through its `halo_map`. Looking there for every cell would be slow, but
the cells seen along an edge are mostly evenly spaced in memory, so they are found a run at a time.
"""

from typing import NamedTuple

from fastlife._kernels.cells.halo_map import seen_at
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._model.aliases import Shape, Words

from .shifts import EVERY_CELL, LIVE_SIDES, CacheBlock
from .state import Buffers, Geometry, State

# Directions, as steps in y and x.
_DOWN = (1, 0)
_ACROSS = (0, 1)


class _BitRun(NamedTuple):
    """Bits of a buffer that are evenly spaced."""

    first: int
    step: int
    length: int


@inline
def _shape(board: Geometry) -> Shape:
    height = board.size // board.stride
    width = 64 * (board.stride - 1) + board.last_bit + 1
    return height, width


@inline
def _bit_seen_at(board: Geometry, state: State, y: int, x: int, shape: Shape) -> int:
    """The number of the bit that is seen at a place on the board or next to it."""
    y, x = seen_at(words_at(state.halo_map), y, x, *shape)
    return 64 * (board.origin + y * board.stride) + x


@inline
def _run_from(
    board: Geometry, state: State, y: int, x: int, direction: tuple[int, int], longest: int
) -> _BitRun:
    """The bits seen along an edge. A shifted edge wraps round, which cuts the run short."""
    shape = _shape(board)
    dy, dx = direction
    first = _bit_seen_at(board, state, y, x, shape)
    last = longest - 1
    step = _bit_seen_at(board, state, y + dy, x + dx, shape) - first if last else 0
    while _bit_seen_at(board, state, y + last * dy, x + last * dx, shape) != first + last * step:
        last //= 2
    return _BitRun(first, step, last + 1)


@inline
def _nth_bit(cells: Words, run: _BitRun, n: int) -> int:
    bit = run.first + n * run.step
    return (peek(cells, bit >> 6) >> (bit & 63)) & 1


@helper
def _gather_halo_row(cells: Words, board: Geometry, state: State, y: int) -> None:
    _, width = _shape(board)
    row = board.origin + y * board.stride
    word = 0
    x = 0
    while x < width:
        run = _run_from(board, state, y, x, _ACROSS, width - x)
        for n in range(run.length):
            if (x & 63) == 0:
                word = 0
            word |= _nth_bit(cells, run, n) << (x & 63)
            poke(cells, row + (x >> 6), word)
            x += 1


@inline
def fill_halo_rows(cells: Words, board: Geometry, state: State) -> None:
    """Write what is seen above and below the board into its halo rows."""
    if state.twisted_down:
        height, _ = _shape(board)
        _gather_halo_row(cells, board, state, -1)
        _gather_halo_row(cells, board, state, height)
        return
    seen_above = state.row_above * board.stride
    seen_below = state.row_below * board.stride
    keep, fill = state.keep_down, state.fill_down
    masks = words_at(state.masks)
    for offset in range(board.stride):
        top = board.origin + offset
        alive = fill & peek(masks, EVERY_CELL * board.mask_words + offset)
        poke(cells, top - board.stride, (peek(cells, top + seen_above) & keep) | alive)
        poke(cells, top + board.size, (peek(cells, top + seen_below) & keep) | alive)


@helper
def _gather_sides(
    buffers: Buffers, board: Geometry, state: State, y: int, stop: int, at: int
) -> None:
    """Write a word of scratch for each row from y to `stop`, spaced as the rows are.

    Bit 0 is the cell seen to the west of the row, and bit 1 is the cell seen to its east.
    """
    height, width = _shape(board)
    while y < stop:
        longest = min(stop, height) - y if 0 <= y < height else 1  # a corner is a run by itself
        west = _run_from(board, state, y, -1, _DOWN, longest)
        east = _run_from(board, state, y, width, _DOWN, longest)
        for n in range(min(west.length, east.length)):
            both = _nth_bit(buffers.cells, west, n) | (_nth_bit(buffers.cells, east, n) << 1)
            poke(buffers.sums, at, both)
            y += 1
            at += board.stride


@inline
def with_side_halos(buffers: Buffers, board: Geometry, state: State, block: CacheBlock) -> Geometry:
    """Gather any twisted sides of a cache block, and return the geometry to step it with."""
    if not state.twisted_across:
        return board
    # The stencil reads one row beyond each end of the cache block.
    top = block.start // board.stride - 1
    stop = (min(block.stop, board.size) - 1) // board.stride + 2
    at = block.sums_at + 2 * board.sums_words  # the array after the sums
    _gather_sides(buffers, board, state, top, stop, at)
    top_row = address_of(buffers.cells, board.origin + top * board.stride)
    bits_to_halo = 8 * (address_of(buffers.sums, at) - top_row)
    return Geometry(
        origin=board.origin,
        size=board.size,
        stride=board.stride,
        last_bit=board.last_bit,
        sides=LIVE_SIDES,
        west=bits_to_halo,
        east=bits_to_halo + 1,
        fill=0,
        block_words=board.block_words,
        mask_words=board.mask_words,
        sums_words=board.sums_words,
        in_columns=board.in_columns,
    )
