"""A tile_array: a rectangle of the plane in small plots, which take two generations a visit.

A plot is 28 × 28 cells. With a rim of two it fills 32 × 32 bits, which stay in registers while they
are stepped twice and the rim goes wrong. Like a tile, it has an even and an odd copy, and sleeps
while nothing near it changes; so here periods of 1, 2 and 4 sleep. The odd copy lies two cells down
and to the right. So a rim is all on two sides, and a visit reads four plots and may wake four.

A row is half a lane, with its cells in bits 2 to 29. Rows are interleaved as in `blocks`, but by
their number in the whole tile_array, modulo 32. So the four rows that a plot borrows are
already in the
places that it leaves empty.

A round is a sweep to the odd copies and one back. Between rounds, the even copies are the cells.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import Circuit
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.heap import sixteen_words
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import (
    LANES,
    add_lanes,
    aligned,
    has_any,
    load,
    or_lanes,
    peek,
    poke,
    popcount,
    popcounts,
    shift_down,
    splat,
    store,
)
from fastlife._model.aliases import Bytes, Ints, Words

from .blocks import step_alone

SIDE, ROUND = 28, 4  # cells; generations
MARGIN = 3  # plots round the tile array, which a round may enter, and then has to be the last
PLOT_BYTES, VISIT_UPDATES = 256 + 16, 2 * 32 * 32

EVEN, ODD = range(2)
# A plot's notes: whether each copy is queued, what it has been used for, and its row modulo 8.
_USE, _KIND, _NOTES = 2, 3, 4
_USED, _RIM = 1, 2
# The counters, after the length of each queue. `AT_EDGE` says that the rim has been entered. The
# plots that have been used lie within a box, ends included.
CLOCK, USED, AT_EDGE, VISITS, TOP, LEFT, BOTTOM, RIGHT, WIDTH = range(2, 11)
_FAR = 1 << 32


class TileArray(NamedTuple):
    """The arrays. Plots are numbered row by row."""

    words: Words  # 16 for each copy
    notes: Bytes
    queues: NDArray[np.int32]  # the plots whose even copy is due, and whose odd one is
    used: NDArray[np.int32]  # those that may have cells
    counters: Ints
    masks: Words


def new_tile_array(height: int, width: int) -> TileArray:
    """An empty tile_array of so many plots, rim included."""
    plots, notes = height * width, np.zeros((height, width, _NOTES), np.uint8)
    notes[..., _USE], notes[MARGIN:-MARGIN, MARGIN:-MARGIN, _USE] = _RIM, 0
    notes[..., _KIND] = np.arange(height, dtype=np.int64)[:, None] % 8
    lists = np.empty((3, plots + 1), np.int32)
    counters = np.array([0, 0, 0, 0, 0, 0, _FAR, _FAR, 0, 0, width], np.int64)
    return TileArray(
        aligned(32 * plots), notes.ravel(), lists[:2].ravel(), lists[2], counters, _MASKS
    )


_VECTORS = 16 // LANES
_HALVES = np.array([row % _VECTORS * 2 * LANES + row // _VECTORS for row in range(32)], np.int64)
_CELLS, _PLOT_BITS = (1 << SIDE) - 1, 64 * 32


def _four_rows(first: int) -> Words:
    halves = np.zeros(32, np.uint32)
    halves[_HALVES.take(range(first, first + 4), mode="wrap")] = 2**32 - 1
    return halves.view(np.uint64)


def _masks(top: int, copy: int) -> list[Words]:
    """The rows that a visit borrows, the cells that it keeps, and the rows that others borrow."""
    borrowed, spare, lent = (28, 30, 26) if copy == ODD else (-2, 28, 0)
    kept = ~_four_rows(top + spare) & np.uint64(_CELLS << 2 | _CELLS << 34)
    return [_four_rows(top + borrowed), kept, _four_rows(top + lent)]


_MASKS = aligned(8 * 2 * 48)
_MASKS[:] = np.ravel([_masks(SIDE * n, copy) for n in range(8) for copy in (EVEN, ODD)])
_BORROWED, _KEPT, _LENT = 0, 16, 32
_FOUR_COLUMNS = 15 | 15 << 32


@inline
def _masks_of(f: TileArray, plot: int, copy: int) -> int:
    return 48 * (2 * peek(f.notes, _NOTES * plot + _KIND) + copy)


@inline
def gather(f: TileArray, plot: int, copy: int, width: int, window: Words) -> None:
    """The 32 × 32 cells from which a copy is made. For an odd one, they start at the even one."""
    way, masks = 2 * copy - 1, _masks_of(f, plot, copy)
    for n in range(0, 16, LANES):
        at, borrowed = 32 * plot + 16 * (1 - copy) + n, load(f.masks, masks + _BORROWED + n)
        own = load(f.words, at) | load(f.words, at + 32 * way * width) & borrowed
        at += 32 * way
        beside = load(f.words, at) | load(f.words, at + 32 * way * width) & borrowed
        if copy == ODD:
            store(window, n, own >> 2 | beside << 26 & splat(_FOUR_COLUMNS << 28))
        else:
            store(window, n, own << 2 | beside >> 26 & splat(_FOUR_COLUMNS))


@inline
def _queue(f: TileArray, plot: int, copy: int, end: int, wanted: int) -> int:
    """Add to a queue if that is wanted, with no branch to guess. Returns the new end."""
    queued = peek(f.notes, _NOTES * plot + copy)
    poke(f.queues, 2 * end + copy, plot)
    poke(f.notes, _NOTES * plot + copy, queued | wanted)
    return end + (queued | wanted) - queued


@helper
def _take_up(notes: Bytes, used: NDArray[np.int32], counters: Ints, plot: int) -> None:
    use, (row, column) = peek(notes, _NOTES * plot + _USE), divmod(plot, counters[WIDTH])
    poke(notes, _NOTES * plot + _USE, use | _USED)
    poke(used, counters[USED], plot)
    counters[USED] += 1
    counters[AT_EDGE] |= use
    counters[TOP], counters[LEFT] = min(counters[TOP], row), min(counters[LEFT], column)
    counters[BOTTOM], counters[RIGHT] = max(counters[BOTTOM], row), max(counters[RIGHT], column)


@inline
def _use(f: TileArray, plot: int) -> None:
    if not peek(f.notes, _NOTES * plot + _USE) & _USED:
        _take_up(f.notes, f.used, f.counters, plot)


@inline
def _sweep(circuit: Circuit, f: TileArray, copy: int) -> None:
    window, width, way = sixteen_words(), f.counters[WIDTH], 2 * copy - 1
    due, end = f.counters[copy], f.counters[1 - copy]
    for n in range(due):
        plot = peek(f.queues, 2 * n + copy)
        poke(f.notes, _NOTES * plot + copy, 0)
        _use(f, plot)
        masks, target = _masks_of(f, plot, copy), 32 * plot + 16 * copy
        gather(f, plot, copy, width, window)
        step_alone(circuit, window, 16)
        step_alone(circuit, window, 16)
        changed = lent = splat(0)
        for at in range(0, 16, LANES):
            cells = load(window, at) & load(f.masks, masks + _KEPT + at)
            change = cells ^ load(f.words, target + at)
            store(f.words, target + at, cells)
            changed, lent = changed | change, lent | change & load(f.masks, masks + _LENT + at)
        columns = splat(_FOUR_COLUMNS << (26 if copy == ODD else 2))
        end = _queue(f, plot, 1 - copy, end, int(has_any(changed)))
        end = _queue(f, plot + way, 1 - copy, end, int(has_any(changed & columns)))
        end = _queue(f, plot + way * width, 1 - copy, end, int(has_any(lent)))
        end = _queue(f, plot + way * (width + 1), 1 - copy, end, int(has_any(lent & columns)))
    f.counters[copy], f.counters[1 - copy] = 0, end
    f.counters[VISITS] += due


@per_circuit(loops.TILE_ARRAY)
def run_tile_array(circuit: Circuit, f: TileArray, until: int, visits: int) -> None:
    """Do the rounds up to a generation, or until so many visits have been made."""
    while (
        f.counters[CLOCK] + ROUND <= until
        and f.counters[VISITS] < visits
        and not f.counters[AT_EDGE]
    ):
        if not awake(f):
            f.counters[CLOCK] = until // ROUND * ROUND
            break
        _sweep(circuit, f, ODD)
        _sweep(circuit, f, EVEN)
        f.counters[CLOCK] += ROUND


@inline
def awake(f: TileArray) -> int:
    """How many plots the next sweep will visit."""
    return f.counters[ODD]


@inline
def nth_awake(f: TileArray, n: int) -> int:
    """One of those."""
    return peek(f.queues, 2 * n + ODD)


@inline
def row_of(words: Words, at: int, row: int) -> int:
    """The 32 bits of a row of the tile array, from the copy or window that starts at a word."""
    half = peek(_HALVES, row & 31)
    return shift_down(peek(words, at + (half >> 1)), 32 * (half & 1)) & 0xFFFFFFFF


@inline
def population(words: Words, at: int) -> int:
    """The live cells of the copy or window that starts at a word."""
    counts = splat(0)
    for n in range(0, 16, LANES):
        counts = counts + popcounts(load(words, at + n))
    return add_lanes(counts)


@inline
def columns_in(window: Words) -> int:
    """How many of a window's columns have cells."""
    cells = splat(0)
    for n in range(0, 16, LANES):
        cells |= load(window, n)
    return popcount(or_lanes(cells | cells >> 32) << 32)


@inline
def has_cells(f: TileArray, plot: int) -> bool:
    """Whether a plot has any."""
    cells = splat(0)
    for n in range(0, 16, LANES):
        cells |= load(f.words, 32 * plot + n)
    return has_any(cells)


@helper
def _note_edit(f: TileArray, plot: int) -> None:
    """Wake all that can see a plot, and the plot itself, which no longer follows from those."""
    _use(f, plot)
    f.counters[EVEN] = _queue(f, plot, EVEN, f.counters[EVEN], 1)
    for other in (plot, plot - f.counters[WIDTH]):
        f.counters[ODD] = _queue(f, other, ODD, _queue(f, other - 1, ODD, f.counters[ODD], 1), 1)


def _bit_of(width: int, row: Any, column: Any) -> Any:
    """The number of a cell's bit in a tile array so many plots wide, or those of an array of
    cells."""
    plot = row // SIDE * width + column // SIDE
    return _PLOT_BITS * plot + 32 * _HALVES[row & 31] + 2 + column % SIDE


bits_of, bit_of = _bit_of, inline(_bit_of)


@inline
def paint(f: TileArray, bit: int, cells: int, alive: bool) -> None:
    """Set some cells of a row: the bits of a word, from one cell on, as far as its plot goes."""
    plot, bits = bit // _PLOT_BITS, (cells << (bit & 31) & _CELLS << 2) << (bit & 32)
    poke(f.words, bit >> 6, peek(f.words, bit >> 6) & ~bits | bits * alive)
    if bits and not peek(f.notes, _NOTES * plot + EVEN):
        _note_edit(f, plot)


@helper
def clear(f: TileArray) -> None:
    """Make a tile array as new."""
    for copy in (EVEN, ODD):
        for n in range(f.counters[copy]):
            poke(f.notes, _NOTES * peek(f.queues, 2 * n + copy) + copy, 0)
    for plot in f.used[: f.counters[USED]]:
        f.notes[_NOTES * plot + _USE] &= _RIM
        for at in range(0, 32, LANES):
            store(f.words, 32 * plot + at, splat(0))
    f.counters[:WIDTH], f.counters[TOP:BOTTOM] = 0, _FAR
