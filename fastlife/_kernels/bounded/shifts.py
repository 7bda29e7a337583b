"""Stepping packed rows (see `rows`), whose neighbours across are found by shifts.

A word shifted left and right gives the sums of three cells in a row, and three such sums, a row
apart, give the next generation. Periodic masks stop carries at the ends of rows. There are two
orders in which to do that:

- **In columns**, a vector wide. Going down one, the sums stay in registers, and only the outermost
  columns need masks. This is the quicker way, unless the rows are very short or very long.
- **Flat**, as one long run of words, so that any shape fills the vectors. The sums are written out
  in one pass, and combined in a second.
"""

from typing import NamedTuple

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import NORTH, SOUTH, Circuit, Line, line_of, next_state
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    blend,
    lanes_down,
    lanes_up,
    load,
    peek,
    splat,
    store,
    store_lanes,
)
from fastlife._model.aliases import Ints, Words

MASKS = 64  # where they begin in a board's state


class Geometry(NamedTuple):
    origin: int  # the index of the first cell's word
    size: int  # words of cells
    stride: int  # words a row
    last_bit: int
    sides: int  # WALLED or OPEN
    west: int  # how many bits from a row's start is the cell seen beyond each side,
    east: int
    fill: int  # unless this is all ones
    chunk: int  # the most words in a piece
    span: int  # the length of each mask
    sums: int  # the length of each array of sums
    in_columns: int


@inline
def _next_phase(phase: int, advance: int, stride: int) -> int:
    phase += advance
    return phase - stride if phase >= stride else phase


class Buffers(NamedTuple):
    cells: Words
    result: Words
    sums: Words
    state: Ints


class Piece(NamedTuple):
    start: int  # words of the board
    stop: int
    at: int  # where this thread's sums lie
    out: int  # where the first word's result goes


# A vector's neighbours across are all in its own row, or perhaps beyond a dead edge, or another.
INSIDE, WALLED, OPEN = range(3)


@inline
def _across(b: Buffers, g: Geometry, at: int, phase: int, kind: int) -> Line:
    """Three cells in a row, for a vector that starts `phase` words into one."""
    cells, stride = b.cells, g.stride
    middle = load(cells, at)
    if LANES == 8:  # a load one word off would always straddle two cache lines
        west = lanes_up(middle, splat(peek(cells, at - 1))) >> 63
        east = lanes_down(middle, splat(peek(cells, at + LANES))) << 63
    else:
        west, east = load(cells, at - 1) >> 63, load(cells, at + 1) << 63
    if kind != INSIDE:
        west_edge = east_edge = splat(0)
        if kind == OPEN:
            west_edge = load(cells, at + (g.west >> 6)) >> (g.west & 63) | splat(g.fill)
            east_edge = load(cells, at - stride + 1 + (g.east >> 6)) >> (g.east & 63)
            east_edge = east_edge << g.last_bit | splat(g.fill)
        west = blend(load(b.state, MASKS + phase), west_edge, west)
        east = blend(load(b.state, MASKS + g.span + phase), east_edge, east)
    return line_of((middle << 1 | west, middle, middle >> 1 | east))


@inline
def _on_board(b: Buffers, g: Geometry, cells: Vector, phase: int) -> Vector:
    return cells & load(b.state, MASKS + 2 * g.span + phase)


class Column(NamedTuple):
    """Some rows of a board, a vector wide."""

    source: int  # the index of its first word
    target: int
    rows: int
    phase: int  # how many words into a row it starts


@inline
def _replace(b: Buffers, g: Geometry, c: Column, at: int, cells: Vector, kind: int) -> Vector:
    if kind != INSIDE:
        cells = _on_board(b, g, cells, c.phase)
    changed = cells ^ load(b.result, at)
    if kind == INSIDE or c.phase + LANES <= g.stride:
        store(b.result, at, cells)
    else:
        store_lanes(b.result, at, cells, g.stride - c.phase)
    return changed


@inline
def _descend(circuit: Circuit, b: Buffers, g: Geometry, c: Column, kind: int) -> Vector:
    at, onward, stride, changed = c.source, c.target - c.source, g.stride, splat(0)
    above, upper = (
        _across(b, g, at - stride, c.phase, kind),
        _across(b, g, at, c.phase, kind),
    )
    last = at + (c.rows - 1) * stride
    while True:
        lower = _across(b, g, at + stride, c.phase, kind)
        cells = next_state(circuit, NORTH, above, upper, lower, load(b.cells, at))
        changed |= _replace(b, g, c, at + onward, cells, kind)
        if at == last:
            return changed
        at += stride
        below = _across(b, g, at + stride, c.phase, kind)
        cells = next_state(circuit, SOUTH, below, upper, lower, load(b.cells, at))
        changed |= _replace(b, g, c, at + onward, cells, kind)
        if at == last:
            return changed
        at, above, upper = at + stride, lower, below


@inline
def step_column(circuit: Circuit, b: Buffers, g: Geometry, c: Column) -> Vector:
    """Write a column's next generation. Returns the bits in which that changed any of its target.

    Lanes beyond the end of a row are not written, and their changes mean nothing.
    """
    if 0 < c.phase < g.stride - LANES:
        return _descend(circuit, b, g, c, INSIDE)
    if g.sides == OPEN:
        return _descend(circuit, b, g, c, OPEN)
    return _descend(circuit, b, g, c, WALLED)


@per_circuit(loops.COLUMNS)
def _step_columns(circuit: Circuit, b: Buffers, g: Geometry, piece: Piece) -> None:
    rows = (piece.stop - piece.start) // g.stride
    for start in range(0, g.stride, LANES):
        phase = min(start, g.stride - LANES)  # the last one overlaps, to be whole
        step_column(
            circuit, b, g, Column(g.origin + piece.start + phase, piece.out + phase, rows, phase)
        )


@inline
def _sum_rows(b: Buffers, g: Geometry, piece: Piece, kind: int) -> None:
    """The first flat pass, over a piece and a row on either side."""
    stride, at = g.stride, piece.at
    phase, advance = piece.start % stride, LANES % stride
    for i in range(g.origin + piece.start - stride, g.origin + piece.stop + stride, LANES):
        ones, twos = _across(b, g, i, phase, kind)[0]
        store(b.sums, at, ones)
        store(b.sums, at + g.sums, twos)
        at += LANES
        phase = _next_phase(phase, advance, stride)


@inline
def _summed(b: Buffers, g: Geometry, at: int, sums: int, phase: int) -> Line:
    """As `_across`, with the sums from the first pass."""
    _, cells = _across(b, g, at, phase, g.sides)
    return (load(b.sums, sums), load(b.sums, sums + g.sums)), cells


@per_circuit(loops.FLAT)
def _combine(circuit: Circuit, b: Buffers, g: Geometry, piece: Piece) -> None:
    """The second pass."""
    stride, at, onward = g.stride, piece.at, piece.out - g.origin - piece.start
    phase, advance = piece.start % stride, LANES % stride
    for i in range(g.origin + piece.start, g.origin + piece.stop, LANES):
        above = _summed(b, g, i - stride, at, phase)
        level = _summed(b, g, i, at + stride, phase)
        below = _summed(b, g, i + stride, at + 2 * stride, phase)
        cells = next_state(circuit, NORTH, above, level, below, load(b.cells, i))
        store(b.result, i + onward, _on_board(b, g, cells, phase))
        at += LANES
        phase = _next_phase(phase, advance, stride)


@helper
def step_chunk(b: Buffers, g: Geometry, piece: Piece, rule: Words) -> None:
    """Write the next generation of up to `g.chunk` words, which in columns are whole rows."""
    if g.in_columns:
        _step_columns(rule, b, g, piece)
        return
    if g.sides == OPEN:
        _sum_rows(b, g, piece, OPEN)
    else:
        _sum_rows(b, g, piece, WALLED)
    _combine(rule, b, g, piece)
