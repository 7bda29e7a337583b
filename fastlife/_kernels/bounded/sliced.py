"""The bit-sliced layout, for long runs: one board as a `partition` of a bit-sliced `grid`.

It needs no shifts, and so steps about twice as fast as rows do. But cells have to be transposed on
the way in and out. A grid that fits in the cache is stepped as a `ring`, and threads then have a
ring each, as `slabs` of the board. They share a larger grid, and each steps it by a `wavefront`.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.cells.cpython import retake_gil
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.counting import Sampler, Sampling, count_live
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import entry_point, kernel, typed_once
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.scalars import peek
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import for_teams
from fastlife._kernels.machine.vector import LANES, load
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import tuning
from .conversion import convert, new_grids
from .layout import Layout
from .partition import (
    LAST_STRIPS,
    Partition,
    bands_within,
    best_partition,
    partition_of,
    slab_of,
)
from .ring import HALO_ROWS, drop_gil_for, ring_row, rotation_of, run_ring
from .rows import Rows
from .slabs import buffer_rows, cut_into_slabs, run_slabs
from .wavefront import run_wavefronts, scratch_rows


@functools.partial(typed_once, nogil=False)
def _cell(grids: Words, y: int, x: int) -> int:
    for words in grids:
        slab = slab_of(words)
        if y < slab.top + slab.stop:
            break
    partition = partition_of(words)
    band, y = divmod(y - slab.top, partition.height)
    strip, x = divmod(x, partition.width)
    bit = band * partition.strips + strip
    row = ring_row(partition, rotation_of(words), y)
    word = peek(words, row + x * LANES + (bit >> 6))
    return (word >> (bit & 63)) & 1


@functools.partial(typed_once, nogil=False)
def _population(grids: Words) -> int:
    partition = partition_of(grids[0])
    gil = drop_gil_for(grids, passes=1)
    in_every_strip = partition.last_width
    beyond_last_strip = partition.width - partition.last_width
    total = 0
    for words in grids:
        slab = slab_of(words)
        for y in range(partition.height):
            row = ring_row(partition, rotation_of(words), y)
            mask = bands_within(partition, y, slab.first, slab.stop)
            total += count_live(address_of(words, row), LANES, in_every_strip, mask)
            if beyond_last_strip:
                rest = address_of(words, row + in_every_strip * LANES)
                mask = mask & ~load(words, LAST_STRIPS)
                total += count_live(rest, LANES, beyond_last_strip, mask)
    retake_gil(gil)
    return total


# Each of these kernels has two forms, so that only those who count cells wait for that to compile.


@functools.cache
def _ring_kernel(counting: bool) -> Callable[..., None]:
    """Its bare machine code, since a small board's generation would notice a Python call."""
    generations = 0  # these are only examples of the arguments' types
    words = rule = np.zeros(0, np.uint64)
    clock = np.zeros(1, np.int64)
    sampling = Sampling._make(0 for _ in Sampling._fields) if counting else None
    compiled = kernel(run_ring, nogil=False)
    return entry_point(compiled, generations, words, clock, rule, sampling)


@functools.cache
def _slabs_kernel(counting: bool) -> Callable[..., None]:
    return for_teams(typed_once(run_slabs))


@functools.cache
def _wavefront_kernel(counting: bool) -> Callable[..., None]:
    return for_teams(typed_once(run_wavefronts))


def _cells(partition: Partition) -> int:
    """The cells of a grid, whether or not they are on the board."""
    return partition.height * partition.width * BITS


@functools.lru_cache(maxsize=64)
def _best_depth(partition: Partition) -> int:
    """Generations in a wavefront. More save memory traffic and barriers, but deepen the halos."""
    two_rows_bytes = 2 * partition.width * LANES * 8
    fitting_cache = tuning.WAVEFRONT_BYTES // two_rows_bytes
    depth = min(max(fitting_cache, tuning.MIN_DEPTH), tuning.MAX_DEPTH)
    worth_its_halos = math.isqrt(partition.height // 2) + 1
    rows_of_a_band = partition.last_height if partition.bands == 1 else partition.height
    return min(depth, worth_its_halos, rows_of_a_band)


def takes_rings(partition: Partition, threads: int) -> bool:
    """Whether so many threads step a board as a ring each, and not by wavefronts."""
    has_rows = threads == 1 or partition.total_height >= threads * tuning.MIN_SLAB_ROWS
    return has_rows and _cells(partition) <= threads * tuning.RING_CELLS


def _useful_slabs(partition: Partition, generations: int) -> int:
    grid_cells = partition.height * partition.width
    updates = grid_cells * min(generations, tuning.MAX_OVERLAP)
    with_cells = grid_cells // tuning.SLAB_CELLS_PER_THREAD
    with_rows = partition.total_height // tuning.MIN_SLAB_ROWS
    if takes_rings(partition, threads=1):
        with_work = updates // tuning.SLAB_UPDATES_PER_THREAD
    else:
        with_work = updates // tuning.LARGE_SLAB_UPDATES_PER_THREAD
    return min(with_cells, with_rows, with_work)


def _useful_wavefronts(partition: Partition, generations: int) -> int:
    updates = _cells(partition) * min(generations, _best_depth(partition))
    with_rows = partition.height // tuning.THREAD_MIN_GRID_ROWS
    with_work = updates // pacing.UPDATES_PER_THREAD
    return min(with_rows, with_work)


def useful_threads(partition: Partition, generations: int, thread_limit: int | None) -> int:
    """How many threads a run of a board can keep busy between two barriers."""
    if thread_limit == 1 or partition.height * partition.width < 2 * tuning.SLAB_CELLS_PER_THREAD:
        return 1  # as below, but sooner
    slabs = thread_count(thread_limit, _useful_slabs(partition, generations))
    if takes_rings(partition, slabs):
        return slabs
    return thread_count(thread_limit, _useful_wavefronts(partition, generations))


def sliced_cost(partition: Partition, thread_limit: int | None) -> int:
    """As `Layout.cost`, for a board that need not be in this layout yet."""
    return _cells(partition) // useful_threads(partition, tuning.MAX_OVERLAP, thread_limit)


def generations_to_repay_slicing(height: int, width: int, edges: Edges) -> float:
    """How long a run has to be to go quicker in this layout than in rows. It may be infinite."""
    if height * width <= tuning.SLICED_MIN_CELLS * BITS or not edges.is_straight:
        return math.inf
    partition = best_partition(height, width, edges)
    if partition.height < tuning.WAVEFRONT_MIN_ROWS:
        in_ring = (partition.height + tuning.RING_HALO_ROWS) * partition.width * BITS
        in_rows = tuning.NARROW_ROW_CELL_COST * height * 64 * words_for(width)
        if _cells(partition) > tuning.RING_CELLS or in_ring >= in_rows:
            return math.inf
    return 2 * tuning.CONVERSION_GENERATIONS + tuning.CONVERSION_CALLS_COST // (height * width)


class Sliced(Layout):
    """A copy of a `Rows`, with a slab or with scratch for each of so many threads.

    Its kernels count generations on a clock that outlives it: an array of one number.
    """

    name = "sliced"
    loop = loops.GRID

    def __init__(self, rows: Rows, clock: Ints, threads: int) -> None:
        self.threads = threads
        self.threads_in_use = threads  # which its owner sets before each `advance`
        self._rows = rows
        self._clock = clock
        self._whole = best_partition(rows.height, rows.width, rows.edges)
        self._has_rings = takes_rings(self._whole, threads)
        slabs = threads if self._has_rings else 1
        self._cut = cut_into_slabs(rows.height, rows.width, rows.edges, slabs)
        partition = self._cut.partition
        self._cells = slabs * _cells(partition)
        self._depth = _best_depth(partition)
        if self._has_rings:
            scratch = HALO_ROWS + buffer_rows(self._cut)
        else:
            scratch = threads * scratch_rows(self._depth)
        self._grids = new_grids(self._cut, scratch, threads)
        self._words = self._grids[0]  # for the kernels that step only one grid

    def _convert(self, *, to_rows: bool) -> None:
        packed = self._rows.read()
        convert(packed, self._grids, self._cut, self.threads_in_use, to_rows=to_rows)
        if to_rows and self._rows.width % 64:
            packed[:, -1] &= last_word_mask(self._rows.width)
        self._same_as_rows_at = self._clock.item()

    def take_rows(self, thread_limit: int | None) -> None:
        """Start again from the cells of the rows."""
        self.threads_in_use = thread_count(thread_limit, self.threads)
        self._sliced_at: int = self._clock.item()
        self._convert(to_rows=False)

    def read(self) -> Words:
        if self._same_as_rows_at != self._clock.item():
            self._convert(to_rows=True)
        return self._rows.read()

    def cell(self, y: int, x: int) -> int:
        return _cell(self._grids, y, x)

    def count(self) -> int:
        return _population(self._grids)

    def cost(self, thread_limit: int | None) -> int:
        return sliced_cost(self._whole, thread_limit)

    def _pace(self, generations: int, threads: int) -> tuple[int, int]:
        """The generations for one brief call, and how many go between two barriers."""
        if generations == 1:
            return 1, self._depth
        cells = self._cells
        # Depth saves so much that one pass may take several times as long as a call should.
        affordable = pacing.steps_per_call(cells // tuning.MIN_DEPTH, self._depth, threads)
        depth = min(self._depth, max(affordable, tuning.MIN_PACED_DEPTH))
        passes = pacing.steps_per_call(depth * cells, generations, threads)
        return min(generations, passes * depth), depth

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        cells = self._cells
        threads = self.threads_in_use
        batch, depth = self._pace(generations, threads)
        sampling = None
        if sampler:
            batch = sampler.whole(batch)
            copy_words = cells // 64 if sampler.activity else 0
            sampling = sampler.open(self, self._clock.item(), batch, threads, copy_words)
        table = rule_table(rule, self.loop, batch * cells)
        arguments: tuple[object, ...]
        if not self._has_rings:
            run = _wavefront_kernel(counting=bool(sampler))
            arguments = threads, batch, depth, self._words, self._clock
        elif self.threads == 1:
            run = _ring_kernel(counting=bool(sampler))
            arguments = batch, self._words, self._clock
        else:
            run = _slabs_kernel(counting=bool(sampler))
            arguments = threads, batch, self._cut.overlap, self._grids, self._clock, self._sliced_at
        self.last_call = functools.partial(run, *arguments, table, sampling)
        self.last_call()
        if sampler:
            sampler.close(batch)
        return batch
