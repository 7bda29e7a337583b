"""Sampling any pattern as it runs.

Short intervals are counted inside the kernels, many to a call. Beside a long one the counting is
nothing, so it is stepped in the ordinary way, and compared with a copy from its start.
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
    return object if largest >> 63 else np.int64


def blank_series(first: int, generations: int, every: int, stack: tuple[int, ...] = ()) -> Series:
    """Room for a series, with its generations filled in."""
    count, boards = sample_count(generations, every), math.prod(stack)
    each = f" of {boards:,} boards" * bool(stack)
    host.require_memory(8 * count * (1 + 2 * boards), f"a series of {brief(count)} samples{each}")
    times: Numbers = np.arange(count, dtype=_dtype(first + generations + every))
    times *= every
    times += first
    times[-1] = first + generations
    times = times.astype(_dtype(first + generations), copy=False)
    return Series(times, *(np.zeros((count, *stack), np.int64) for _ in range(2)))


class Recorder:
    """Takes samples of a pattern, which nobody else is stepping, from its present generation on.

    To begin between two samples, set `since` and `before`.
    """

    def __init__(self, pattern: Pattern, every: int, *, activity: bool = True) -> None:
        self._pattern, self._sampler = pattern, Sampler(every, activity)
        self.since = 0  # generations since the last whole interval
        self.before: Pattern | None = None  # the cells then, if they will be needed

    def advance(self, generations: int, limit: int | None) -> Numbers:
        """Work briefly towards the end, which has a sample too. Returns any new pairs of counts."""
        pattern, sampler = self._pattern, self._sampler
        if not self.since and self.before is None:
            whole = generations - generations % sampler.every
            if whole and pattern.advance_counting(whole, limit, sampler):
                return sampler.take()
            self.before = pattern.copy() if sampler.activity else None
        wanted = min(generations, sampler.every - self.since)
        done = pattern.advance(wanted, limit)
        self.since = (self.since + done) % sampler.every
        if done < wanted:
            return sampler.take()
        counts = self.counts()
        self.before = self.before if self.since else None
        return counts

    def counts(self) -> Numbers:
        """The pair of counts for the cells as they stand."""
        counts = self._pattern.count(), self._pattern.distance(self.before) if self.before else 0
        return np.array([counts], _dtype(max(counts)))


def series_of(pattern: Pattern, generations: int, every: int, limit: int | None) -> Series:
    """Advance a pattern, and sample it."""
    with pattern.lock.take():
        times, population, activity = blank_series(pattern.generation, generations, every)
        recorder, last, taken = Recorder(pattern, every), pattern.generation + generations, 0
        counts = recorder.counts()
        while True:
            if counts.dtype == object and population.dtype != object:
                population, activity = population.astype(object), activity.astype(object)
            new = slice(taken, taken := taken + len(counts))
            population[new], activity[new] = counts.T
            if pattern.generation == last:
                return Series(times, population, activity)
            counts = recorder.advance(last - pattern.generation, limit)
