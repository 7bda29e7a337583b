"""The strip layout, for long runs: a board that is folded (see `fold`) into a bit-sliced grid.

A small grid is stepped in a `ring`, and a large one in `trips`.
"""

import functools
import math

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.counting import NO_SAMPLING, Sampler
from fastlife._kernels.machine.jit import helper
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import (
    Team,
    chunk_range,
    in_parallel,
    thread_count,
    with_team,
)
from fastlife._kernels.machine.vector import LANES, aligned
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import tuning
from .grid import SQUARE, slice_word, unslice_word
from .partition import GRID, Fold, best_fold, fill_ghosts
from .ring import HALOS, place, run_ring
from .rows import Rows
from .wavefront import run_trips


@helper
def _convert_share(
    part: int,
    parts: int,
    back: bool,
    packed: Words,
    starts: Ints,
    words: Words,
    fold: Fold,
    turn: int,
    rows: int,
) -> None:
    top, bottom = chunk_range(rows, part, parts)
    square = words[words.size - (part + 1) * SQUARE :]
    stride = (fold.strips - 1) * fold.width // 64 + (fold.last_width + 63) // 64
    for y in range(top, bottom):
        row = place(fold, turn, y)
        for x in range(0, fold.width, 64):
            present = starts[np.int64(y >= fold.last_height), np.int64(x >= fold.last_width)]
            word, at = y * stride + x // 64, row + x * LANES
            if back:
                unslice_word(packed, present, word, words, at, 64, square)
            else:
                slice_word(packed, present, word, words, at, 64, square)
        fill_ghosts(words, row, fold)


@with_team
def _convert(
    team: Team,
    back: bool,
    packed: Words,
    starts: Ints,
    words: Words,
    fold: Fold,
    turn: int,
    rows: int,
) -> None:
    in_parallel(team, _convert_share, (back, packed, starts, words, fold, turn, rows))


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
    """A `Layout` that holds a copy of a `Rows`, with scratch for so many threads."""

    name = "strips"

    def __init__(self, rows: Rows, clock: Ints, threads: int) -> None:
        self._rows, self._clock = rows, clock
        self._fold = fold = best_fold(rows.height, rows.width, rows.edges)
        self._depth = _depth(fold)
        self.threads = threads
        self._starts, masks = _maps(fold, rows.stride)
        self._in_ring = threads == 1 and _fits_ring(fold)
        scratch = HALOS if self._in_ring else threads * (4 * self._depth + 4)
        stored = fold.height + scratch + 1
        size = GRID + stored * (fold.width + 2) * LANES + threads * SQUARE
        self._words = aligned(size, zeroed=False)
        self._words[: masks.size] = masks

    def _convert(self, back: bool, rows: int) -> Words:
        """Move the first rows of each band into the grid, or back."""
        packed, fold = self._rows.read(), self._fold
        turn = (int(self._clock[0]) - self._start) % (fold.height + HALOS) * self._in_ring
        _convert(self._busy, back, packed.ravel(), self._starts, self._words, fold, turn, rows)
        if rows == fold.height:
            if back and self._rows.width % 64:
                packed[:, -1] &= last_word_mask(self._rows.width)
            self._same_as_rows_at = int(self._clock[0])
        return packed

    def take_rows(self, limit: int | None) -> None:
        """Start again from the cells of the rows."""
        self._busy, self._start = thread_count(limit, self.threads), int(self._clock[0])
        self._convert(False, self._fold.height)

    def read(self) -> Words:
        if self._same_as_rows_at != self._clock[0]:
            self._convert(True, self._fold.height)
        return self._rows.read()

    def glance(self, rows: int) -> tuple[Words, int]:
        if rows >= self._fold.height or self._same_as_rows_at == self._clock[0]:
            return self.read(), 1
        return self._convert(True, rows), self._fold.height

    def cost(self, limit: int | None) -> int:
        return strips_cost(self._fold, limit)

    def advance(
        self, generations: int, rule: Rule, limit: int | None, sampler: Sampler | None = None
    ) -> int:
        fold = self._fold
        self._busy = threads = min(self.threads, useful_threads(fold, generations, limit))
        cost = fold.height * fold.width * BITS
        depth, batch = self._depth, generations
        if generations > 1:
            paced = pacing.steps_per_call(cost // tuning.MIN_DEPTH, depth, threads)
            depth = min(depth, max(paced, tuning.SHALLOWEST_TRIP))
            batch = min(
                generations, depth * pacing.steps_per_call(depth * cost, generations, threads)
            )
        watch = NO_SAMPLING
        if sampler:
            batch, copy = sampler.whole(batch), sampler.activity * cost // 64
            watch = sampler.open(self, int(self._clock[0]), batch, threads, copy)
        table = rule_table(rule, loops.GRID, batch * cost)
        if self._in_ring:
            run_ring(batch, self._words, self._clock, self._start, fold, table, watch)
        else:
            run_trips(threads, batch, depth, self._words, self._clock, fold, table, watch)
        if sampler:
            sampler.close(batch)
        return batch


def _fits_ring(fold: Fold) -> bool:
    return fold.height * fold.width * BITS <= tuning.RING_CELLS


def worth_folding(height: int, width: int, edges: Edges) -> bool:
    """Whether a long run of a board is quicker in strips than in rows."""
    if height * width <= tuning.RING_MIN_CELLS * BITS or not edges.is_straight:
        return False
    fold = best_fold(height, width, edges)
    in_ring = (fold.height + tuning.RING_HALO_ROWS) * fold.width * BITS
    in_rows = tuning.NARROW_ROWS_COST * height * 64 * words_for(width)
    return fold.height >= tuning.TRIPS_MIN_GRID_ROWS or (_fits_ring(fold) and in_ring < in_rows)


@functools.lru_cache(maxsize=64)
def _depth(fold: Fold) -> int:
    """Generations per trip: more save memory traffic and barriers, but repeat work in halos."""
    fitting = tuning.WAVEFRONT_BYTES // (16 * fold.width * LANES)
    depth = min(tuning.MAX_DEPTH, max(tuning.MIN_DEPTH, fitting), math.isqrt(fold.height // 2) + 1)
    return min(depth, fold.last_height if fold.bands == 1 else fold.height)


def useful_threads(fold: Fold, generations: int, limit: int | None) -> int:
    """How many threads a run of a grid can keep busy between two barriers."""
    updates = fold.height * fold.width * BITS * min(generations, _depth(fold))
    useful = min(fold.height // tuning.GRID_ROWS_A_THREAD, updates // pacing.UPDATES_PER_THREAD)
    return thread_count(limit, useful)


def strips_cost(fold: Fold, limit: int | None) -> int:
    """As `Layout.cost`."""
    return fold.height * fold.width * BITS // useful_threads(fold, tuning.MAX_DEPTH, limit)
