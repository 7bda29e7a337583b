"""Counting cells inside the kernels, for `series`.

A sample is two counts. The population is the cells that are alive, and the activity is the cells
that differ from the sample before. For the activity, each sample leaves a copy of the cells, in the
engine's own layout, for the next sample to compare with.

Every layout keeps its cells in spans of evenly spaced vectors. `count_run` counts one span, while
it is still in the processor's cache from being stepped.

Where tiles sleep (see `sleep`), a `CountCache` keeps each tile's counts, so that only those that
were lately awake are counted again. A sleeping tile may alternate between two states. So the count
cache has two pages, which samples use in turn, and there are two copies of the cells.

Python holds a `Sampler` for a whole series, and gets from it a `Sampling` for each kernel call.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._model.aliases import Bytes, Ints, Words

from .circuits.gates import add3
from .machine.heap import words_at
from .machine.jit import helper, inline
from .machine.scalars import peek
from .machine.vector import Vector, add_lanes, aligned, load, popcounts, splat, store
from .sleep import AWAKE, ActiveList

Counts = tuple[int, int]  # the population and the activity

# The same two, where they are kept in an array.
_POPULATION = 0
_ACTIVITY = 1
_COUNTS = 2

_WORD = 8  # bytes


class Sampling(NamedTuple):
    """What one call of a kernel is to count. Sample 0 is the cells as the call finds them."""

    every: int  # the generations between samples
    fresh: int  # whether sample 0 has yet to be taken, since no earlier call left a copy of it
    seen: int  # the address of the copies, or 0 if the activity is not wanted
    counts: int  # the address of the `Counts` for each chunk and sample
    samples: int  # how many, counting sample 0
    top: int  # the first row that is counted
    bottom: int  # the row after the last


@inline
def record(sampling: Sampling, chunk: int, sample: int, counts: Counts) -> None:
    """Add to a sample's counts. Each chunk has its own, so that threads need no lock."""
    population, activity = counts
    results = words_at(sampling.counts)
    at = _COUNTS * (chunk * sampling.samples + sample)
    results[at + _POPULATION] += population
    results[at + _ACTIVITY] += activity


# Counting a span.


class Run(NamedTuple):
    """Evenly spaced vectors, and their copies. Each is given by the address of its first vector."""

    cells: int
    before: int  # the copy that the last sample left
    after: int  # where this sample's copy goes
    step: int  # the words from one vector to the next
    count: int  # type: ignore[assignment]


@inline
def run_of(sampling: Sampling, cells: int, before: int, after: int, step: int, count: int) -> Run:
    """A span whose two copies are `before` and `after` words into the sampling's copies.

    If there are no copies, the span serves as its own, and so shows no activity.
    """
    copies = sampling.seen
    if copies:
        return Run(cells, copies + _WORD * before, copies + _WORD * after, step, count)
    return Run(cells, cells, cells, step, count)


@inline
def look(span: Run, n: int) -> tuple[Vector, Vector]:
    """The live cells and the changed cells of the nth vector, which is also copied."""
    at = n * span.step
    cells = load(words_at(span.cells), at)
    changed = cells ^ load(words_at(span.before), at)
    store(words_at(span.after), at, cells)
    return cells, changed


# The ones and the twos of a bit-sliced counter, which counts each bit of a vector separately.
Partial = tuple[Vector, Vector]


@inline
def _add_four(
    counter: Partial, first: Vector, second: Vector, third: Vector, fourth: Vector
) -> tuple[Partial, Vector]:
    """Add four vectors with three full adders. Returns the counter, and the fours it carries."""
    ones, twos = counter
    ones, first_carry = add3(ones, first, second)
    ones, second_carry = add3(ones, third, fourth)
    twos, fours = add3(twos, first_carry, second_carry)
    return (ones, twos), fours


@inline
def look_at_four(
    span: Run, n: int, live: Partial, active: Partial
) -> tuple[Partial, Partial, Vector, Vector]:
    """Add four vectors, from the nth, to both counters. Returns those, and the fours they carry."""
    cells_0, changed_0 = look(span, n)
    cells_1, changed_1 = look(span, n + 1)
    cells_2, changed_2 = look(span, n + 2)
    cells_3, changed_3 = look(span, n + 3)
    live, live_fours = _add_four(live, cells_0, cells_1, cells_2, cells_3)
    active, active_fours = _add_four(active, changed_0, changed_1, changed_2, changed_3)
    return live, active, live_fours, active_fours


@inline
def _lane_totals(counter: Partial, fours: Vector, mask: Vector) -> Vector:
    """The total in each lane, given how many `fours` the counter has carried in each."""
    ones, twos = counter
    return popcounts(ones & mask) + (popcounts(twos & mask) << 1) + (fours << 2)


@helper
def count_live(address: int, step: int, count: int, mask: Vector) -> int:
    """As `count_run`, for only the population of some vectors that are `step` words apart."""
    cells = words_at(address)
    live = splat(0), splat(0)
    fours = splat(0)
    for n in range(0, count - 3, 4):
        at = n * step
        first, second = load(cells, at), load(cells, at + step)
        third, fourth = load(cells, at + 2 * step), load(cells, at + 3 * step)
        live, carry = _add_four(live, first, second, third, fourth)
        fours = fours + popcounts(carry & mask)
    population = _lane_totals(live, fours, mask)
    for n in range(count & ~3, count):
        population = population + popcounts(load(cells, n * step) & mask)
    return add_lanes(population)


@helper
def count_run(span: Run, mask: Vector) -> Counts:
    """Count the cells of a span that are under a mask.

    A popcount is slow beside a logic gate. So vectors are added four at a time into bit-sliced
    counters, and only what those carry needs a popcount, as in the Harley-Seal method.
    """
    zero = splat(0)
    if span.before == span.cells:
        return count_live(span.cells, span.step, span.count, mask), 0

    live = active = (zero, zero)
    live_fours = active_fours = zero
    for n in range(0, span.count - 3, 4):
        live, active, live_carry, active_carry = look_at_four(span, n, live, active)
        live_fours = live_fours + popcounts(live_carry & mask)
        active_fours = active_fours + popcounts(active_carry & mask)
    population = _lane_totals(live, live_fours, mask)
    activity = _lane_totals(active, active_fours, mask)

    for n in range(span.count & ~3, span.count):  # the vectors left over
        cells, changed = look(span, n)
        population = population + popcounts(cells & mask)
        activity = activity + popcounts(changed & mask)
    return add_lanes(population), add_lanes(activity)


# Keeping the counts of tiles that sleep.


class CountCache(NamedTuple):
    """The counts of each tile. A tile is due if the next sample has to count it again."""

    owed: Bytes  # for each tile, how many more samples must count it
    due: NDArray[np.int32]  # the tiles that are owed any
    counts: NDArray[np.int32]  # the `Counts` for each tile and page
    totals: Ints  # the `Counts` of the whole board for each page, and then the two words below


_PAGES = 2
DUE = _PAGES * _COUNTS  # how many tiles are due
PARITY = DUE + 1  # the page that the next sample uses

_SAMPLES_OWED = 1 + _PAGES  # after a step: one that sees the last change, then one for each page


def new_count_cache(tiles: int, in_use: int) -> CountCache:
    """A count cache for this many tiles. The first `in_use` of them are due, apart from tile 0."""
    owed = np.zeros(tiles, np.uint8)
    owed[1:in_use] = _SAMPLES_OWED
    due = np.arange(1, tiles + 1, dtype=np.int32)
    counts = np.zeros((tiles, _PAGES, _COUNTS), np.int32)
    totals = np.zeros(PARITY + 1, np.int64)
    totals[DUE] = in_use - 1
    return CountCache(owed, due, counts, totals)


@inline
def note_awake(cache: CountCache, active: ActiveList) -> None:
    """Before a generation, make every tile that it will step due."""
    for n in range(active.counters[AWAKE]):
        tile = peek(active.queue, n)
        # To save a branch it is always written, and the list grows over it only if it is new.
        cache.due[cache.totals[DUE]] = tile
        cache.totals[DUE] += cache.owed[tile] == 0
        cache.owed[tile] = _SAMPLES_OWED


@inline
def enter(cache: CountCache, tile: int, counts: Counts) -> None:
    """Replace the counts of a tile that is due, and bring the totals up to date."""
    page = cache.totals[PARITY]
    for n in range(_COUNTS):
        cache.totals[_COUNTS * page + n] += counts[n] - cache.counts[tile, page, n]
        cache.counts[tile, page, n] = counts[n]


@helper
def turn_page(cache: CountCache) -> Counts:
    """Finish a sample, once every tile that is due has its new counts. Returns the board's."""
    totals = cache.totals
    still_due = 0
    for n in range(totals[DUE]):
        tile = cache.due[n]
        cache.due[still_due] = tile
        cache.owed[tile] -= 1
        still_due += cache.owed[tile] > 0

    page = totals[PARITY]
    counts = totals[_COUNTS * page + _POPULATION], totals[_COUNTS * page + _ACTIVITY]
    totals[DUE] = still_due
    totals[PARITY] = 1 - page
    return counts


@inline
def finish_sample(cache: CountCache, sampling: Sampling, sample: int) -> None:
    """Turn the page, and record the sample."""
    record(sampling, 0, sample, turn_page(cache))  # as the only chunk


# Collecting the samples in Python.

_ALL_ROWS = range(1 << 62)


class Sampler:
    """Collects a sample every so many generations, over any number of kernel calls.

    An engine that is given one runs only whole intervals. It calls `open` before each call of its
    kernel, and `close` afterwards.
    """

    def __init__(self, every: int, activity: bool) -> None:
        self.every = every
        self.activity = activity  # whether that count is wanted
        self.rows = _ALL_ROWS  # those that are counted
        self.count_cache = new_count_cache(tiles=1, in_use=1)
        self.seen: Words = np.empty(0, np.uint64)  # the cells as the last samples found them
        self._samples: list[Ints] = []
        self._owner: object = None  # whose cells the copies are of
        self._clock = 0  # and at which generation

    def whole(self, generations: int) -> int:
        """The generations rounded down to whole intervals, but at least one interval."""
        return max(1, generations // self.every) * self.every

    def open(
        self, owner: object, clock: int, generations: int, threads: int, words: int
    ) -> Sampling:
        """The sampling for one call of a kernel, with this many words for its copies.

        The copies are still good if the last call had the same owner, and ended at this clock.
        """
        fresh = owner is not self._owner or clock != self._clock
        if self.seen.size < words:
            self.seen = np.empty(0, np.uint64)  # free the old copies before making larger ones
            self.seen = aligned(words, zeroed=False)
        self._owner = owner
        self._clock = clock

        samples = generations // self.every + 1
        self._counts = np.zeros((threads, samples, _COUNTS), np.int64)
        return Sampling(
            every=self.every,
            fresh=int(fresh),
            seen=self.seen.ctypes.data if words else 0,
            counts=self._counts.ctypes.data,
            samples=samples,
            top=self.rows.start,
            bottom=self.rows.stop,
        )

    def close(self, generations: int) -> None:
        """Keep the samples of a call that ran this many generations, apart from its sample 0."""
        self._clock += generations
        taken = generations // self.every
        self.add(self._counts[:, 1 : taken + 1].sum(axis=0))

    def add(self, samples: Ints) -> None:
        """Keep some more samples, given as a row of `Counts` for each."""
        self._samples.append(samples)

    def take(self) -> Ints:
        """Hand over the samples so far, as a row of `Counts` for each."""
        samples = np.concatenate([np.empty((0, _COUNTS), np.int64), *self._samples])
        self._samples = []
        return samples
