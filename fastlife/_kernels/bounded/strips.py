"""The strip layout: one big board folded into a bit-sliced grid, for long runs.

The board is cut into `bands` × `strips` rectangles of `height` × `width` cells, and rectangle
(band, strip) lives in bit `band * strips + strip` of a grid (see `grid`). Inside a rectangle a
cell's neighbours are the vectors around it. Across an edge they are the grid's opposite edge,
moved by one bit (the next strip) or by `strips` bits (the next band). So only ghost cells and halo
rows are ever shifted. The last strip and the last band may reach past the board. What lies there
is rubbish, and harmless, because the first column and row outside are put right every generation.

A trip carries the grid through several generations in one pass over memory. Each thread moves a
wavefront down its own rows: two rows enter at generation 0, every later generation advances by
the two rows that this makes possible, and two rows leave finished. The rows in flight live in a
small ring, each generation overwriting the one before, a row higher. A thread starts from a copy
of the `depth` rows on either side of its own, so it needs nobody else until the trip is over.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from fastlife._kernels import tuning
from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.machine.jit import helper, inline, monotyped
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import (
    Crew,
    for_crews,
    in_parallel,
    share,
    thread_count,
    with_crew,
)
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    aligned,
    bits_below,
    blend,
    lanes_down,
    lanes_up,
    load,
    load_bits,
    prefetch,
    splat,
    store,
)
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges

from .grid import SQUARE, copy_vectors, slice_word, step_two_rows, unslice_word
from .rows import Rows

# One array holds two masks, the grid, and each thread's halos and ring, in that order.
_FIRST_STRIPS, _LAST_STRIPS, _GRID = 0, LANES, 4 * LANES


class Fold(NamedTuple):
    """How a board is cut up."""

    bands: int
    strips: int
    height: int
    width: int
    last_height: int  # the rows of the last band that are on the board
    last_width: int  # the columns of the last strip that are on the board
    wraps_down: int
    wraps_across: int


@functools.lru_cache(maxsize=64)
def best_fold(height: int, width: int, edges: Edges) -> Fold:
    """The cut that wastes least on spare bits, ghost cells, halos and cache misses."""

    def fold(words: int) -> Fold:
        strips = -(-words_for(width) // words)
        rows = -(-height // (BITS // strips))
        rows += rows & 1
        bands, columns = -(-height // rows), 64 * words
        last = height - (bands - 1) * rows, width - (strips - 1) * columns
        return Fold(
            bands, strips, rows, columns, *last, int(edges.wraps_down), int(edges.wraps_across)
        )

    def cost(fold: Fold) -> float:
        halo = min(tuning.MAX_DEPTH, math.sqrt(fold.height))
        misses = 1 + fold.width / tuning.CACHED_WIDTH
        return (fold.height + halo) * (fold.width + tuning.GHOST_COST) * misses

    fewest = -(-words_for(width) // BITS)
    return min(map(fold, range(fewest, fewest + tuning.FOLDS_TRIED)), key=cost)


@inline
def _row(fold: Fold, number: int) -> int:
    """The index of a stored row's first cell."""
    return _GRID + (number * (fold.width + 2) + 1) * LANES


@inline
def _bands(fold: Fold, first: int, stop: int) -> Vector:
    return bits_below(stop * fold.strips) & ~bits_below(first * fold.strips)


@inline
def _fill_ghosts(words: Words, row: int, fold: Fold) -> None:
    """Join each strip of a row to its neighbours, and the outer strips to the boundary."""
    zero = west_edge = east_edge = splat(0)
    outside = row + fold.last_width * LANES
    if fold.wraps_across:
        west_edge = load_bits(words, outside - LANES, fold.strips - 1)
        east_edge = load_bits(words, row, 1 - fold.strips)
    end = row + fold.width * LANES
    first, last = load(words, row), load(words, end - LANES)
    west = last << 1 | lanes_up(last, zero) >> 63
    store(words, row - LANES, blend(load(words, _FIRST_STRIPS), west_edge, west))
    store(words, end, first >> 1 | lanes_down(first, zero) << 63)
    store(words, outside, blend(load(words, _LAST_STRIPS), east_edge, load(words, outside)))


@helper
def _clear_band(words: Words, row: int, band: int, fold: Fold) -> None:
    keep = ~_bands(fold, band, band + 1)
    for x in range(row - LANES, row + (fold.width + 1) * LANES, LANES):
        store(words, x, load(words, x) & keep)


@inline
def _finish_row(words: Words, row: int, y: int, fold: Fold) -> None:
    """Apply the boundary to a freshly computed row y of the grid."""
    _fill_ghosts(words, row, fold)
    if not fold.wraps_down:
        if y == -1:
            _clear_band(words, row, 0, fold)
        elif y == fold.last_height:
            _clear_band(words, row, fold.bands - 1, fold)
        elif y == fold.last_height + fold.height:
            _clear_band(words, row, fold.bands - 2, fold)


@helper
def _gather_row(words: Words, row: int, y: int, fold: Fold) -> None:
    """Write row y of every band, taking it from whichever band really holds those cells."""
    board_height = (fold.bands - 1) * fold.height + fold.last_height
    for turn in range(-fold.wraps_down, fold.wraps_down + 1):
        onward, source_y = divmod(y + turn * board_height, fold.height)
        holders = fold.bands - (source_y >= fold.last_height)
        first, stop = max(0, -onward), min(fold.bands, holders - onward)
        if first < stop:
            wanted, source = _bands(fold, first, stop), _row(fold, source_y)
            for x in range(-LANES, (fold.width + 1) * LANES, LANES):
                cells = load_bits(words, source + x, onward * fold.strips)
                store(words, row + x, blend(wanted, cells, load(words, row + x)))


@inline
def _own_rows(part: int, parts: int, depth: int, fold: Fold) -> tuple[int, int, int]:
    """A thread's range of grid rows, and the number of its first row of scratch."""
    first, stop = share(fold.height // 2, part, parts)
    return 2 * first, 2 * stop, fold.height + part * (4 * depth + 4)


@helper
def _copy_halos(part: int, parts: int, depth: int, words: Words, fold: Fold) -> None:
    top, bottom, scratch = _own_rows(part, parts, depth, fold)
    for n in range(2 * depth):
        row = _row(fold, scratch + n)
        for x in range(row - LANES, row + (fold.width + 1) * LANES, LANES):
            store(words, x, splat(0))
        _gather_row(words, row, top - depth + n if n < depth else bottom - depth + n, fold)


@inline
def _entering(n: int, top: int, bottom: int, scratch: int, depth: int, fold: Fold) -> int:
    """The nth row that a thread reads: its upper halo, its own rows, then its lower halo."""
    if n < depth:
        return _row(fold, scratch + n)
    if n < depth + bottom - top:
        return _row(fold, top + n - depth)
    return _row(fold, scratch + n - (bottom - top))


@helper
def _trip(part: int, parts: int, depth: int, words: Words, fold: Fold, rule: Words) -> None:
    top, bottom, scratch = _own_rows(part, parts, depth, fold)
    stride = (fold.width + 2) * LANES
    ring = _row(fold, scratch + 2 * depth)
    ring_end = ring + (2 * depth + 2) * stride
    lines_ahead = stride // (4 * depth) + 1
    head = ring
    for n in range(0, bottom - top + 2 * depth - 2, 2):
        rows = (
            _entering(n, top, bottom, scratch, depth, fold),
            _entering(n + 1, top, bottom, scratch, depth, fold),
            _entering(n + 2, top, bottom, scratch, depth, fold),
            _entering(n + 3, top, bottom, scratch, depth, fold),
        )
        ahead = rows[3] + stride
        pair, head = head, (head + 2 * stride if head + 2 * stride < ring_end else ring)
        if depth == 1:  # the results would overwrite a row that the next pair still needs
            if n == 0:
                copy_vectors(words, rows[0] - LANES, pair - LANES, fold.width + 2)
            copy_vectors(words, rows[2] - LANES, head - LANES, fold.width + 2)
            rows = (pair, rows[1], rows[2], rows[3])
        for generation in range(1, min(depth, n // 2 + 1) + 1):
            y = top - depth + n - generation + 2
            upper = _row(fold, y) if generation == depth else pair
            for _ in range(lines_ahead):
                prefetch(words, ahead)
                ahead += 8
            step_two_rows(rule, words, rows, upper, upper + stride, fold.width)
            _finish_row(words, upper, y, fold)
            _finish_row(words, upper + stride, y + 1, fold)
            before = (pair if pair > ring else ring_end) - 2 * stride
            rows, pair = (before, before + stride, pair, pair + stride), before


@for_crews
@monotyped
def _step(
    crew: Crew, generations: int, deepest: int, words: Words, clock: Ints, fold: Fold, rule: Words
) -> None:
    trips = (generations + deepest - 1) // deepest
    for trip in range(trips):
        start, stop = share(generations, trip, trips)
        depth = stop - start
        if fold.wraps_down:  # the last band carries on into the top of the board
            for y in range(fold.last_height, min(fold.height, fold.last_height + depth)):
                _gather_row(words, _row(fold, y), y, fold)
        in_parallel(crew, _copy_halos, (depth, words, fold))
        in_parallel(crew, _trip, (depth, words, fold, rule))
        clock[0] += depth


@helper
def _convert_share(
    part: int, parts: int, back: bool, packed: Words, starts: Ints, words: Words, fold: Fold
) -> None:
    top, bottom = share(fold.height, part, parts)
    square = words[words.size - (part + 1) * SQUARE :]
    stride = (fold.strips - 1) * fold.width // 64 + (fold.last_width + 63) // 64
    for y in range(top, bottom):
        row = _row(fold, y)
        for x in range(0, fold.width, 64):
            present = starts[np.int64(y >= fold.last_height), np.int64(x >= fold.last_width)]
            word, at = y * stride + x // 64, row + x * LANES
            if back:
                unslice_word(packed, present, word, words, at, 64, square)
            else:
                slice_word(packed, present, word, words, at, 64, square)
        _fill_ghosts(words, row, fold)


@with_crew
def _convert(crew: Crew, back: bool, packed: Words, starts: Ints, words: Words, fold: Fold) -> None:
    in_parallel(crew, _convert_share, (back, packed, starts, words, fold))


@functools.lru_cache(maxsize=64)
def _maps(fold: Fold, stride: int) -> tuple[Ints, Words]:
    """Where each bit's rectangle starts in the row layout, and masks of the outer strips.

    The starts come in four versions: with and without the last band, and the last strip.
    """
    band, strip = np.divmod(np.arange(BITS, dtype=np.int64), fold.strips)
    starts = np.empty((2, 2, BITS), np.int64)
    for short, narrow in np.ndindex(2, 2):
        present = (band < fold.bands - short) & (strip < fold.strips - narrow)
        starts[short, narrow] = np.where(
            present, band * fold.height * stride + strip * fold.width // 64, -1
        )
    masks = np.packbits([strip == 0, strip == fold.strips - 1], bitorder="little")
    return starts, masks.view(np.uint64)


class Strips:
    """A `Layout` that holds a copy of a `Rows`, with scratch for up to `threads` threads."""

    name = "strips"

    def __init__(self, rows: Rows, clock: Ints, threads: int) -> None:
        self._rows, self._clock, self.threads = rows, clock, threads
        self._fold = fold = best_fold(rows.height, rows.width, rows.edges)
        self._depth = _depth(fold)
        self._starts, masks = _maps(fold, rows.stride)
        stored = fold.height + threads * (4 * self._depth + 4) + 1
        size = _GRID + stored * (fold.width + 2) * LANES + threads * SQUARE
        self._words = aligned(size, zeroed=False)
        self._words[: masks.size] = masks

    def _convert(self, back: bool) -> None:
        packed = self._rows.read()
        _convert(self._busy, back, packed.ravel(), self._starts, self._words, self._fold)
        if back and self._rows.width % 64:
            packed[:, -1] &= last_word_mask(self._rows.width)
        self._same_as_rows_at = int(self._clock[0])

    def take_rows(self, threads: int) -> None:
        """Start again from the cells of the rows."""
        self._busy = threads
        self._convert(back=False)

    def read(self) -> Words:
        if self._same_as_rows_at != self._clock[0]:
            self._convert(back=True)
        return self._rows.read()

    def cost(self, limit: int | None) -> int:
        return strips_cost(self._fold, limit)

    def advance(self, generations: int, rule: Words, limit: int | None) -> int:
        fold = self._fold
        self._busy = threads = min(self.threads, strip_threads(fold, limit))
        cost = fold.height * fold.width * BITS
        depth = tuning.pace(cost // tuning.MIN_DEPTH, self._depth, threads)
        depth = min(self._depth, max(depth, tuning.SHALLOWEST_TRIP))
        batch = min(generations, depth * tuning.pace(depth * cost, generations, threads))
        _step(threads, batch, depth, self._words, self._clock, fold, rule)
        return batch


def _depth(fold: Fold) -> int:
    """Generations per trip: more save memory traffic and barriers, but repeat work in halos."""
    fitting = tuning.RING_BYTES // (16 * fold.width * LANES)
    depth = min(tuning.MAX_DEPTH, max(tuning.MIN_DEPTH, fitting), math.isqrt(fold.height // 2) + 1)
    return min(depth, fold.last_height if fold.bands == 1 else fold.height)


def strip_threads(fold: Fold, limit: int | None) -> int:
    """How many threads a grid can keep busy."""
    updates = fold.height * fold.width * BITS * _depth(fold)
    return thread_count(
        limit, min(fold.height // tuning.GRID_ROWS_A_THREAD, updates // tuning.UPDATES_PER_THREAD)
    )


def strips_cost(fold: Fold, limit: int | None) -> int:
    """As `Layout.cost`."""
    return fold.height * fold.width * BITS // strip_threads(fold, limit)
