"""Sampling any pattern as it runs.

When the interval between samples is short, the kernels count the cells, and take many samples in
one call. A long interval costs far more to step than to count. So it is stepped in the ordinary
way, and its end is compared with a copy of its start.
"""

import math
from typing import NamedTuple

import numpy as np

from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import host
from fastlife._model.aliases import Numbers
from fastlife._model.formatting import brief

from .pattern import Pattern


class Series(NamedTuple):
    """Samples of a run. Time is the first axis, and a stack's axes follow.

    `activity` counts the cells that differ from the sample before, and is 0 at first. The arrays
    are `int64`, or of Python's own integers where those are too large.
    """

    generation: Numbers
    population: Numbers
    activity: Numbers


Series.__module__ = "fastlife"


def sample_count(generations: int, every: int) -> int:
    """There is a sample at the start, after each whole interval, and at the end."""
    return -(-generations // every) + 1


def _dtype(largest: int) -> type:
    return np.int64 if largest < 2**63 else object


def blank_series(first: int, generations: int, every: int, stack: tuple[int, ...] = ()) -> Series:
    """Room for a series, with its generations filled in."""
    count = sample_count(generations, every)
    boards = math.prod(stack)
    each = f" of {boards:,} boards" if stack else ""
    host.require_memory(8 * count * (1 + 2 * boards), f"a series of {brief(count)} samples{each}")
    times: Numbers = np.arange(count, dtype=_dtype(first + generations + every))
    times *= every
    times += first
    times[-1] = first + generations
    times = times.astype(_dtype(first + generations), copy=False)
    shape = (count, *stack)
    return Series(times, np.zeros(shape, np.int64), np.zeros(shape, np.int64))


class Recorder:
    """Takes samples of a pattern, which nobody else is stepping, from its present generation on.

    To begin between two samples, set `since` and `before`.
    """

    def __init__(self, pattern: Pattern, every: int, *, activity: bool = True) -> None:
        self._pattern = pattern
        self._sampler = Sampler(every, activity)
        self.since = 0  # generations since the last whole interval
        self.before: Pattern | None = None  # the cells then, if they will be needed

    def advance(self, generations: int, thread_limit: int | None) -> Numbers:
        """Work briefly towards the end, which has a sample too. Returns any new pairs of counts."""
        pattern = self._pattern
        sampler = self._sampler
        if not self.since and self.before is None:
            whole = generations - generations % sampler.every
            if whole and pattern.advance_counting(whole, thread_limit, sampler):
                return sampler.take()
            self.before = pattern.copy() if sampler.activity else None
        wanted = min(generations, sampler.every - self.since)
        done = pattern.advance(wanted, thread_limit)
        self.since = (self.since + done) % sampler.every
        if done < wanted:
            return sampler.take()
        counts = self.counts()
        if not self.since:
            self.before = None
        return counts

    def counts(self) -> Numbers:
        """The pair of counts for the cells as they stand."""
        population = self._pattern.count()
        activity = self._pattern.distance(self.before) if self.before else 0
        return np.array([(population, activity)], _dtype(max(population, activity)))


def series_of(pattern: Pattern, generations: int, every: int, thread_limit: int | None) -> Series:
    """Advance a pattern, and sample it."""
    with pattern.lock.take():
        times, population, activity = blank_series(pattern.generation, generations, every)
        last = pattern.generation + generations
        recorder = Recorder(pattern, every)
        counts = recorder.counts()
        taken = 0
        while True:
            if counts.dtype == object and population.dtype != object:
                population = population.astype(object)
                activity = activity.astype(object)
            new = slice(taken, taken + len(counts))
            population[new], activity[new] = counts.T
            taken += len(counts)
            if pattern.generation == last:
                return Series(times, population, activity)
            counts = recorder.advance(last - pattern.generation, thread_limit)
