"""Stepping packed rows (see `rows`), whose neighbours across are found by shifts.

A generation treats the whole board as one long run of words, so any shape fills the vectors. The
first pass shifts each word left and right to sum three cells in a row; the second combines the
sums one row apart. Periodic masks stop carries at the ends of rows.
"""

from typing import NamedTuple

from fastlife._kernels.circuits import Circuit, add3, next_state, per_circuit
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import LANES, blend, load, peek, poke, splat, store
from fastlife._model.aliases import Ints, Words

MASKS = 16  # where they begin in a board's state


class Geometry(NamedTuple):
    origin: int  # the index of the first cell's word
    size: int  # words of cells
    stride: int  # words a row
    last_bit: int
    wraps_down: int
    wraps_across: int
    chunk: int  # the most words in a piece
    span: int  # the length of each mask
    sums: int  # the length of each array of sums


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


@inline
def _sum_rows(b: Buffers, g: Geometry, piece: Piece, wrap: bool) -> None:
    """The first pass, over a chunk and a row on either side."""
    cells, stride, at = b.cells, g.stride, piece.at
    phase, advance = piece.start % stride, LANES % stride
    for i in range(g.origin + piece.start - stride, g.origin + piece.stop + stride, LANES):
        first, last = load(b.state, MASKS + phase), load(b.state, MASKS + g.span + phase)
        west_edge = east_edge = splat(0)
        if wrap:
            west_edge = load(cells, i + stride - 1) >> g.last_bit
            east_edge = (load(cells, i - stride + 1) & splat(1)) << g.last_bit
        middle = load(cells, i)
        west = middle << 1 | blend(first, west_edge, load(cells, i - 1) >> 63)
        east = middle >> 1 | blend(last, east_edge, load(cells, i + 1) << 63)
        ones, twos = add3(middle, west, east)
        store(b.sums, at, ones)
        store(b.sums, at + g.sums, twos)
        at += LANES
        phase = _next_phase(phase, advance, stride)


@per_circuit
def _combine(circuit: Circuit, b: Buffers, g: Geometry, piece: Piece) -> None:
    """The second pass."""
    sums, stride, at, onward = b.sums, g.stride, piece.at, piece.out - g.origin - piece.start
    phase, advance = piece.start % stride, LANES % stride
    for i in range(g.origin + piece.start, g.origin + piece.stop, LANES):
        above = load(sums, at), load(sums, at + g.sums)
        level = load(sums, at + stride), load(sums, at + stride + g.sums)
        below = load(sums, at + 2 * stride), load(sums, at + 2 * stride + g.sums)
        cells = next_state(circuit, above, level, below, load(b.cells, i))
        store(b.result, i + onward, cells & load(b.state, MASKS + 2 * g.span + phase))
        at += LANES
        phase = _next_phase(phase, advance, stride)


@helper
def step_chunk(b: Buffers, g: Geometry, piece: Piece, rule: Words) -> None:
    """Write the next generation of up to `g.chunk` words."""
    if g.wraps_across:
        _sum_rows(b, g, piece, True)
    else:
        _sum_rows(b, g, piece, False)
    _combine(rule, b, g, piece)


@inline
def fill_halos(cells: Words, g: Geometry) -> None:
    """Put the boundary above and below the cells."""
    for top in range(g.origin, g.origin + g.stride):
        poke(cells, top - g.stride, peek(cells, top + g.size - g.stride) & -g.wraps_down)
        poke(cells, top + g.size, peek(cells, top) & -g.wraps_down)
