"""A catalogue: the fate of each shape that has been met, so that it is worked out only once.

An entry is a row of numbers, and its cells lie in a common store. A hash table finds it by its
shape. Entry 0 stands for none.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import multiply, peek, poke, popcount
from fastlife._model.aliases import Ints, Words

from .cells import (
    BOTTOM,
    FATE,
    LEFT,
    PERIOD,
    RIGHT,
    SHIFT,
    TOP,
    TRIED,
    WORK,
    follow,
    place,
    same_shape,
)

# After an entry's fate: where its cells are, and once that is known, where a list of its parts is.
START, STOP, PARTS, _FIELDS = range(FATE, FATE + 4)
ENTRIES, STORED = range(2)  # the counters
SMALL = 40  # cells

# Where something is and how it moves: top, left, bottom and right, and then two speeds.
Track = tuple[float, float, float, float, float, float]
APART = 2.5  # cells with two rows or columns between them have no neighbour in common


class Catalogue(NamedTuple):
    """The arrays."""

    entries: Ints
    cells: Ints  # measured from the first of each
    table: NDArray[np.int32]
    counters: Ints
    scratch: Ints
    ships: Ints  # for each `SMALL` population, a bit for each count of columns that a ship has


def new_catalogue(entries: int, cells: int, largest: int) -> Catalogue:
    """An empty catalogue, for shapes that grow no larger than some number of cells."""
    return Catalogue(
        np.zeros((entries, _FIELDS), np.int64),
        np.empty(cells, np.int64),
        np.zeros(2 << entries.bit_length(), np.int32),
        np.array([1, 0], np.int64),
        np.empty(2 * largest + 2, np.int64),
        np.zeros(SMALL, np.int64),
    )


def forget(c: Catalogue) -> None:
    """Make a catalogue as new."""
    c.entries[:], c.table[:], c.counters[:] = 0, 0, (1, 0)


def shape_of(c: Catalogue, entry: int) -> Ints:
    """An entry's cells, for Python."""
    return c.cells[c.entries[entry, START] : c.entries[entry, STOP]]


@inline
def span(c: Catalogue, entry: int) -> slice:
    """Where an entry's cells are."""
    return slice(c.entries[entry, START], c.entries[entry, STOP])


@inline
def look_up(c: Catalogue, cells: Ints, add: bool) -> int:
    """The entry for a shape. A new one is made if that is wanted and there is room."""
    hashed = 0
    for n in range(len(cells)):
        hashed = multiply(hashed ^ peek(cells, n) - peek(cells, 0), 0x2545F4914F6CDD1D) + 1
    slot = draw(hashed, 0) & (len(c.table) - 1)
    while peek(c.table, slot):
        if same_shape(c.cells[span(c, peek(c.table, slot))], cells):
            return peek(c.table, slot)
        slot = (slot + 1) & (len(c.table) - 1)
    entry, start = c.counters[ENTRIES], c.counters[STORED]
    if not add or entry == len(c.entries) or start + len(cells) > len(c.cells):
        return 0
    for n in range(len(cells)):
        poke(c.cells, start + n, peek(cells, n) - peek(cells, 0))
    c.entries[entry, START], c.entries[entry, STOP] = start, start + len(cells)
    c.table[slot], c.counters[ENTRIES], c.counters[STORED] = entry, entry + 1, start + len(cells)
    return entry


@inline
def study(c: Catalogue, entry: int, rule: Words, longest: int, work: int) -> int:
    """Follow an entry, unless its fate is known that far. Returns the work that this took."""
    if c.entries[entry, PERIOD] or c.entries[entry, TRIED] >= longest:
        return 0
    cells = c.cells[span(c, entry)]
    follow(cells, rule, longest, work, c.scratch, c.entries[entry])
    if c.entries[entry, SHIFT] and len(cells) < SMALL:
        columns = 0
        for cell in cells:
            columns |= 1 << (cell & 31)
        c.ships[len(cells)] |= 1 << popcount(columns)
    return c.entries[entry, WORK]


@inline
def track(c: Catalogue, entry: int, first: int, age: int) -> Track:
    """A box that always holds an entry whose first cell was at some place, so long ago."""
    fate, (row, column) = c.entries[entry], place(first)
    (down, across), period = place(fate[SHIFT]), max(fate[PERIOD], 1)
    if not fate[SHIFT]:
        y, x = float(row), float(column)
        return y + fate[TOP], x + fate[LEFT], y + fate[BOTTOM], x + fate[RIGHT], 0.0, 0.0
    # The box moves smoothly and the cells do not, so it reaches back by one shift.
    y, x = row + age * down / period, column + age * across / period
    top, left = y + fate[TOP] - max(down, 0), x + fate[LEFT] - max(across, 0)
    bottom, right = y + fate[BOTTOM] - min(down, 0), x + fate[RIGHT] - min(across, 0)
    return top, left, bottom, right, down / period, across / period


@inline
def may_meet(a: Track, b: Track) -> bool:
    """Whether two tracks come close, now or ever."""
    start, end = 0.0, np.inf
    for axis in range(2):
        low, high = b[axis] - a[axis + 2] - APART, b[axis + 2] - a[axis] + APART
        speed = a[axis + 4] - b[axis + 4]
        if (low > 0) & (speed <= 0) | (high < 0) & (speed >= 0):
            return False
        if speed:
            first, second = low / speed, high / speed
            start, end = max(start, min(first, second)), min(end, max(first, second))
    return start <= end
