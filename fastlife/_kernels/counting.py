"""Counting inside the kernels: the live cells, and those that differ from the sample before.

Every layout keeps cells in evenly spaced runs of vectors, and `count_run` counts such a run, while
it is still in the cache from being stepped. The sample before is a copy, in the same layout.

Where regions sleep (see `sleep`), a `CountCache` keeps each one's counts, so that only those
that were
lately awake are counted again. A sleeper alternates between two states, so the cache has two pages
for alternate samples, and there are two copies.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._model.aliases import Bytes, Ints, Words

from .circuits.gates import add3
from .machine.heap import words_at
from .machine.jit import helper, inline
from .machine.vector import Vector, add_lanes, aligned, load, peek, popcounts, splat, store
from .sleep import AWAKE, ActiveList

Counts = tuple[int, int]  # population and activity


class Sampling(NamedTuple):
    """What a kernel is to count. Sample 0 is the cells as the call finds them."""

    every: int  # generations between samples, or 0 for none
    fresh: int  # whether sample 0 has yet to be taken
    seen: int  # the address of the copies, or 0 if activity is not wanted
    counts: int  # the address of `Counts` for each thread and sample
    samples: int
    top: int  # the rows that count
    bottom: int


NO_SAMPLING = Sampling(0, 0, 0, 0, 0, 0, 0)


class Run(NamedTuple):
    """Some vectors, by the addresses of the first."""

    cells: int
    before: int  # the last sample's copy
    after: int  # where this sample's copy goes
    step: int  # in words
    count: int  # type: ignore[assignment]


@inline
def run_of(w: Sampling, cells: int, before: int, after: int, step: int, count: int) -> Run:
    """A run whose copies lie so many words into the watch's. With none, it is its own copy."""
    if w.seen:
        return Run(cells, w.seen + 8 * before, w.seen + 8 * after, step, count)
    return Run(cells, cells, cells, step, count)


@inline
def look(run: Run, n: int) -> tuple[Vector, Vector]:
    """The nth vector and its changes. It is then the copy."""
    cells = load(words_at(run.cells), n * run.step)
    changed = cells ^ load(words_at(run.before), n * run.step)
    store(words_at(run.after), n * run.step, cells)
    return cells, changed


Partial = tuple[Vector, Vector]  # the ones and twos of a count in each bit


@inline
def _add_four(sums: Partial, a: Vector, b: Vector, c: Vector, d: Vector) -> tuple[Partial, Vector]:
    ones, first = add3(sums[0], a, b)
    ones, second = add3(ones, c, d)
    twos, fours = add3(sums[1], first, second)
    return (ones, twos), fours


@inline
def look_at_four(
    run: Run, n: int, live: Partial, active: Partial
) -> tuple[Partial, Partial, Vector, Vector]:
    """Add four vectors to the counts in each bit. Returns those, and the fours that they carry."""
    a, b, c, d = look(run, n), look(run, n + 1), look(run, n + 2), look(run, n + 3)
    live, live_fours = _add_four(live, a[0], b[0], c[0], d[0])
    active, active_fours = _add_four(active, a[1], b[1], c[1], d[1])
    return live, active, live_fours, active_fours


@inline
def _total(sums: Partial, fours: Vector, mask: Vector) -> Vector:
    return popcounts(sums[0] & mask) + (popcounts(sums[1] & mask) << 1) + (fours << 2)


@helper
def count_run(run: Run, mask: Vector) -> Counts:
    """The counts of the masked bits. Adding four vectors first saves most of the popcounts."""
    population = activity = zero = splat(0)
    live = active = zero, zero
    for n in range(0, run.count - 3, 4):
        live, active, live_fours, active_fours = look_at_four(run, n, live, active)
        population = population + popcounts(live_fours & mask)
        activity = activity + popcounts(active_fours & mask)
    population, activity = _total(live, population, mask), _total(active, activity, mask)
    for n in range(run.count & -4, run.count):
        cells, changed = look(run, n)
        population = population + popcounts(cells & mask)
        activity = activity + popcounts(changed & mask)
    return add_lanes(population), add_lanes(activity)


@inline
def record(w: Sampling, part: int, sample: int, counts: Counts) -> None:
    """Add to one thread's counts for a sample."""
    found, at = words_at(w.counts), 2 * (part * w.samples + sample)
    found[at] += counts[0]
    found[at + 1] += counts[1]


class CountCache(NamedTuple):
    """The counts of each region."""

    owed: Bytes  # how many more samples must count it
    due: NDArray[np.int32]  # those that are owed any
    counts: NDArray[np.int32]  # for each region and page
    totals: Ints  # for each page; then the length of `due`, and the page of the next sample


DUE, PARITY = 4, 5
_SAMPLES_TO_SETTLE = 3  # one that sees the last change, and then one for each page


def new_count_cache(regions: int, in_use: int) -> CountCache:
    """A count_cache that has yet to count the first few of its regions, apart from region 0."""
    owed, due = np.zeros(regions, np.uint8), np.arange(1, regions + 1, dtype=np.int32)
    owed[1:in_use] = _SAMPLES_TO_SETTLE
    totals = np.array([0, 0, 0, 0, in_use - 1, 0], np.int64)
    return CountCache(owed, due, np.zeros((regions, 2, 2), np.int32), totals)


@inline
def note_awake(count_cache: CountCache, r: ActiveList) -> None:
    """Before a generation, make all that it will step due to be counted."""
    for n in range(r.counters[AWAKE]):
        region = peek(r.queue, n)
        count_cache.due[count_cache.totals[DUE]] = region
        count_cache.totals[DUE] += count_cache.owed[region] == 0
        count_cache.owed[region] = _SAMPLES_TO_SETTLE


@inline
def enter(count_cache: CountCache, region: int, counts: Counts) -> None:
    """Replace the counts of a region that is due."""
    page = count_cache.totals[PARITY]
    for n in range(2):
        count_cache.totals[2 * page + n] += counts[n] - count_cache.counts[region, page, n]
        count_cache.counts[region, page, n] = counts[n]


@helper
def finish_sample(count_cache: CountCache, w: Sampling, sample: int) -> None:
    """Finish a sample, once every region that is due has been entered."""
    totals, kept = count_cache.totals, 0
    for n in range(totals[DUE]):
        region = count_cache.due[kept] = count_cache.due[n]
        count_cache.owed[region] -= 1
        kept += count_cache.owed[region] > 0
    record(w, 0, sample, (totals[2 * totals[PARITY]], totals[2 * totals[PARITY] + 1]))
    totals[DUE], totals[PARITY] = kept, 1 - totals[PARITY]


class Sampler:
    """A watch that lasts from call to call. An engine that is given one runs whole intervals."""

    def __init__(self, every: int, activity: bool) -> None:
        self.every, self.activity = every, activity
        self.rows = range(1 << 62)  # those that count
        self.count_cache = new_count_cache(1, 1)
        self.seen: Words = np.empty(0, np.uint64)
        self._found: list[Ints] = []
        self._owner: object = None
        self._clock = 0

    def whole(self, generations: int) -> int:
        """About so many generations, in whole intervals."""
        return max(1, generations // self.every) * self.every

    def open(
        self, owner: object, clock: int, generations: int, threads: int, words: int
    ) -> Sampling:
        """The watch for one call, with so many words for its copies.

        The copies are still good if the last call had the same owner, and ended at this clock.
        """
        fresh = owner is not self._owner or clock != self._clock
        if self.seen.size < words:
            self.seen = self.seen[:0].copy()
            self.seen = aligned(words, zeroed=False)
        self._owner, self._clock = owner, clock
        self._counts = counts = np.zeros((threads, generations // self.every + 1, 2), np.int64)
        addresses = self.seen.ctypes.data if words else 0, counts.ctypes.data
        return Sampling(
            self.every, int(fresh), *addresses, counts.shape[1], self.rows.start, self.rows.stop
        )

    def close(self, generations: int) -> None:
        """Keep the samples of a call that ran so many generations."""
        self._clock += generations
        self.add(self._counts[:, 1 : generations // self.every + 1].sum(axis=0))

    def add(self, samples: Ints) -> None:
        """Keep some more samples."""
        self._found.append(samples)

    def take(self) -> Ints:
        """Hand over the `Counts` of each sample so far."""
        found, self._found = self._found, []
        return np.concatenate([np.empty((0, 2), np.int64), *found])
