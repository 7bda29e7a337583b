"""The stencil for packed rows (see `rows`), which finds a cell's neighbours across by shifts.

A word shifted left and right gives the sums of three cells in a row, and three such sums, a row
apart, give the next generation. Masks keep the end of one row from being shifted into the next.
There are two orders in which to do that:

- **Column order** goes down one column of vectors at a time. The sums stay in registers, and only
  the outermost columns need masks. This is quicker, unless the rows are very short or very long.
- **Flat order** takes the rows as one long run of words, so that any shape fills the vectors. The
  sums are written out in one pass, and combined in a second.

Either way, a board is stepped a **cache block** at a time: a run of words that fits in the cache
along with its sums. A vector's **offset** is how many words into a row it starts.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import NORTH, SOUTH, Circuit, Line, line_of, next_state
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    blend,
    lanes_down,
    lanes_up,
    load,
    splat,
    store,
    store_lanes,
)
from fastlife._model.aliases import Words

from .state import Buffers, Geometry

# What a vector may find to its left and right. Each kind gets a loop of its own.
NO_SIDES = 0  # only more of its own row
DEAD_SIDES = 1  # the side of the board, with dead cells beyond
LIVE_SIDES = 2  # the side of the board, with cells beyond that may be alive

# The masks, in the order that they are stored.
FIRST_CELL = 0
LAST_CELL = 1
EVERY_CELL = 2


class CacheBlock(NamedTuple):
    """Some consecutive words of a board. In column order they are whole rows."""

    start: int  # counted from the board's first word
    stop: int
    sums_at: int  # the index of this chunk's scratch in `Buffers.sums`
    result_at: int  # the index in `Buffers.result` for the first word


class Column(NamedTuple):
    """Some rows of a board, one vector wide."""

    source: int  # the index of its first word in `Buffers.cells`
    target: int  # and in `Buffers.result`
    rows: int
    offset: int


def make_masks(width: int) -> Words:
    """Masks of a row's first cell, its last cell, and all its cells.

    Each runs on into the following rows, so that a whole vector can be loaded at any offset.
    """
    stride = words_for(width)
    first_words, last_words = slice(0, None, stride), slice(stride - 1, None, stride)
    masks = np.zeros((3, stride + LANES), np.uint64)
    masks[FIRST_CELL, first_words] = 1
    masks[LAST_CELL, last_words] = 1 << ((width - 1) % 64)
    masks[EVERY_CELL] = ~np.uint64(0)
    masks[EVERY_CELL, last_words] = last_word_mask(width)
    return masks


@inline
def _mask(buffers: Buffers, board: Geometry, which: int, offset: int) -> Vector:
    return load(buffers.masks, which * board.mask_words + offset)


@inline
def _three_across(buffers: Buffers, board: Geometry, at: int, offset: int, sides: int) -> Line:
    """The cells of a vector with their west and east neighbours, and the sums of the three."""
    cells = buffers.cells
    middle = load(cells, at)
    # The bits that a shift brings into each word from the words beside it.
    if LANES == 8:  # a load that is one word off would always straddle two cache lines
        west = lanes_up(middle, splat(peek(cells, at - 1))) >> 63
        east = lanes_down(middle, splat(peek(cells, at + LANES))) << 63
    else:
        west = load(cells, at - 1) >> 63
        east = load(cells, at + 1) << 63
    if sides != NO_SIDES:
        west_halo = east_halo = splat(0)
        if sides == LIVE_SIDES:
            west_halo = load(cells, at + (board.west >> 6)) >> (board.west & 63)
            west_halo |= splat(board.fill)
            row_start = at - board.stride + 1  # as seen from a row's last word
            east_halo = load(cells, row_start + (board.east >> 6)) >> (board.east & 63)
            east_halo = (east_halo << board.last_bit) | splat(board.fill)
        west = blend(_mask(buffers, board, FIRST_CELL, offset), west_halo, west)
        east = blend(_mask(buffers, board, LAST_CELL, offset), east_halo, east)
    return line_of(((middle << 1) | west, middle, (middle >> 1) | east))


# Column order.


@inline
def _write(
    buffers: Buffers, board: Geometry, offset: int, at: int, cells: Vector, sides: int
) -> Vector:
    """Store a vector of results, and return the bits that differ from what it replaces."""
    if sides != NO_SIDES:
        cells = cells & _mask(buffers, board, EVERY_CELL, offset)
    changed = cells ^ load(buffers.result, at)
    if sides == NO_SIDES or offset + LANES <= board.stride:
        store(buffers.result, at, cells)
    else:
        store_lanes(buffers.result, at, cells, board.stride - offset)
    return changed


@inline
def _descend(
    circuit: Circuit, buffers: Buffers, board: Geometry, column: Column, sides: int
) -> Vector:
    """Step a column two rows at a time, since the two share the sum of `upper` and `lower`."""
    stride = board.stride
    offset = column.offset
    to_result = column.target - column.source
    at = column.source
    last = at + (column.rows - 1) * stride
    changed = splat(0)
    above = _three_across(buffers, board, at - stride, offset, sides)
    upper = _three_across(buffers, board, at, offset, sides)
    while True:
        lower = _three_across(buffers, board, at + stride, offset, sides)
        cells = next_state(circuit, NORTH, above, upper, lower, load(buffers.cells, at))
        changed |= _write(buffers, board, offset, at + to_result, cells, sides)
        if at == last:
            return changed
        at += stride
        below = _three_across(buffers, board, at + stride, offset, sides)
        cells = next_state(circuit, SOUTH, below, upper, lower, load(buffers.cells, at))
        changed |= _write(buffers, board, offset, at + to_result, cells, sides)
        if at == last:
            return changed
        at += stride
        above, upper = lower, below


@inline
def step_column(circuit: Circuit, buffers: Buffers, board: Geometry, column: Column) -> Vector:
    """Write a column's next generation. Returns the bits in which any row of its target changed.

    Lanes beyond the end of a row are not written, and their changes mean nothing.
    """
    if 0 < column.offset < board.stride - LANES:
        return _descend(circuit, buffers, board, column, NO_SIDES)
    if board.sides == LIVE_SIDES:
        return _descend(circuit, buffers, board, column, LIVE_SIDES)
    return _descend(circuit, buffers, board, column, DEAD_SIDES)


@per_circuit(loops.COLUMNS)
def _step_columns(circuit: Circuit, buffers: Buffers, board: Geometry, block: CacheBlock) -> None:
    rows = (block.stop - block.start) // board.stride
    for start in range(0, board.stride, LANES):
        offset = min(start, board.stride - LANES)  # the last column overlaps, so that it is whole
        source = board.origin + block.start + offset
        step_column(circuit, buffers, board, Column(source, block.result_at + offset, rows, offset))


# Flat order.


@inline
def _next_offset(offset: int, advance: int, stride: int) -> int:
    """`(offset + advance) % stride`, without a division."""
    offset += advance
    return offset - stride if offset >= stride else offset


@inline
def _sum_rows(buffers: Buffers, board: Geometry, block: CacheBlock, sides: int) -> None:
    """The first pass, over a cache block and a row on either side of it."""
    stride = board.stride
    sums_at = block.sums_at
    offset = block.start % stride
    advance = LANES % stride
    for at in range(board.origin + block.start - stride, board.origin + block.stop + stride, LANES):
        (ones, twos), _ = _three_across(buffers, board, at, offset, sides)
        store(buffers.sums, sums_at, ones)
        store(buffers.sums, sums_at + board.sums_words, twos)
        sums_at += LANES
        offset = _next_offset(offset, advance, stride)


@inline
def _stored_line(buffers: Buffers, board: Geometry, at: int, sums_at: int, offset: int) -> Line:
    """As `_three_across`, but with the sums that the first pass stored."""
    _, cells = _three_across(buffers, board, at, offset, board.sides)
    ones = load(buffers.sums, sums_at)
    twos = load(buffers.sums, sums_at + board.sums_words)
    return (ones, twos), cells


@per_circuit(loops.FLAT)
def _combine(circuit: Circuit, buffers: Buffers, board: Geometry, block: CacheBlock) -> None:
    """The second pass."""
    stride = board.stride
    sums_at = block.sums_at
    to_result = block.result_at - board.origin - block.start
    offset = block.start % stride
    advance = LANES % stride
    for at in range(board.origin + block.start, board.origin + block.stop, LANES):
        above = _stored_line(buffers, board, at - stride, sums_at, offset)
        level = _stored_line(buffers, board, at, sums_at + stride, offset)
        below = _stored_line(buffers, board, at + stride, sums_at + 2 * stride, offset)
        cells = next_state(circuit, NORTH, above, level, below, load(buffers.cells, at))
        store(buffers.result, at + to_result, cells & _mask(buffers, board, EVERY_CELL, offset))
        sums_at += LANES
        offset = _next_offset(offset, advance, stride)


@helper
def step_block(buffers: Buffers, board: Geometry, block: CacheBlock, rule: Words) -> None:
    """Write the next generation of a cache block, of at most `board.block_words` words."""
    if board.in_columns:
        _step_columns(rule, buffers, board, block)
        return
    if board.sides == LIVE_SIDES:
        _sum_rows(buffers, board, block, LIVE_SIDES)
    else:
        _sum_rows(buffers, board, block, DEAD_SIDES)
    _combine(rule, buffers, board, block)
