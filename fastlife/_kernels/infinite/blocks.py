"""Blocks of 64 × 64 cells: what the two infinite engines step, and what they exchange.

A block is 64 words, one for each row, with column c in bit c. Block (y, x) has its corner at cell
(64y, 64x). For stepping, the rows are interleaved: each vector lane takes its own band of the
block, so that the rows above and below a vector are simply the vectors before and after it. Only
the first and last vectors have to look into another lane, or another block.
"""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels.circuits.gates import NORTH, SOUTH, Circuit, Line, line_of, next_state
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    halves_down,
    halves_up,
    lanes_down,
    lanes_up,
    load,
    splat,
    store,
)
from fastlife._model.aliases import Box, Words

Key = tuple[int, int]
Rank = tuple[int, int, int]  # the indices of a block's western neighbour, itself, and its eastern
Around = tuple[Rank, Rank, Rank]

_BAND = 64 // LANES


class Blocks(NamedTuple):
    """Some of the plane: distinct block positions, and 64 words in natural order for each."""

    keys: Sequence[Key]
    words: Words


NO_BLOCKS = Blocks((), np.empty((0, 64), np.uint64))


def clip(box: Box, top: int, left: int, side: int) -> Box:
    """The part of a box that lies in a square, measured from the square's corner."""
    a, b, c, d = (min(max(n, 0), side) for n in map(operator.sub, box, (top, left, top, left)))
    return a, b, c, d


def erase(rows: Words, box: Box) -> None:
    """Clear a box that lies within a block."""
    rows[box[0] : box[2]] &= ~np.uint64((1 << box[3]) - (1 << box[1]))


# Where each row lies in an interleaved block. Rows 0 and 63 stay first and last.
PLACES = np.array([row % _BAND * LANES + row // _BAND for row in range(64)], np.int64)


@inline
def _across(words: Words, rank: Rank, offset: int, alone: bool) -> Line:
    cells = load(words, rank[1] + offset)
    west, east = cells << 1, cells >> 1
    if not alone:
        west |= load(words, rank[0] + offset) >> 63
        east |= load(words, rank[2] + offset) << 63
    return line_of((west, cells, east))


@inline
def _shifted(line: Line, beyond: Line, up: bool, size: int) -> Line:
    """A line moved by a row, with a row of another coming in."""

    def move(own: Vector, other: Vector) -> Vector:
        if size < 64:
            return halves_up(own) if up else halves_down(own)
        return lanes_up(own, other) if up else lanes_down(own, other)

    ((a, b), (c, d, e)), ((f, g), (h, i, j)) = line, beyond
    return (move(a, f), move(b, g)), (move(c, h), move(d, i), move(e, j))


@inline
def _two_vectors(
    words: Words, source: int, target: int, lines: tuple[Line, Line, Line, Line], circuit: Circuit
) -> Vector:
    above, upper, lower, below = lines
    top = next_state(circuit, NORTH, above, upper, lower, load(words, source))
    changed = top ^ load(words, target)
    store(words, target, top)
    bottom = next_state(circuit, SOUTH, below, upper, lower, load(words, source + LANES))
    changed |= bottom ^ load(words, target + LANES)
    store(words, target + LANES, bottom)
    return changed


@inline
def step_block(
    words: Words, around: Around, target: int, circuit: Circuit, alone: bool, size: int
) -> Vector:
    """Write a block's next generation at `target`. Returns the columns in which that changed it.

    `around` is the 3 × 3 blocks with this one in the middle. A block that is `alone` ignores its
    neighbours, so its outermost cells go wrong, and may be its own target.
    """
    (north, rank, south), end = around, size - LANES
    first, last = _across(words, rank, 0, alone), _across(words, rank, end, alone)
    over = last if alone else _across(words, north, end, alone)
    under = first if alone else _across(words, south, 0, alone)
    above, beneath = _shifted(last, over, True, size), _shifted(first, under, False, size)
    upper, changed = first, splat(0)
    for at in range(0, end - LANES, 2 * LANES):
        lower = _across(words, rank, at + LANES, alone)
        below = _across(words, rank, at + 2 * LANES, alone)
        lines = above, upper, lower, below
        changed |= _two_vectors(words, rank[1] + at, target + at, lines, circuit)
        above, upper = lower, below
    at, lines = end - LANES, (above, upper, last, beneath)
    return changed | _two_vectors(words, rank[1] + at, target + at, lines, circuit)


@inline
def step_alone(circuit: Circuit, words: Words, size: int) -> None:
    """Step a block of 64 words in place, or one of 16 that has a row in each half of a lane."""
    here = (0, 0, 0)
    step_block(words, (here, here, here), 0, circuit, True, size)
