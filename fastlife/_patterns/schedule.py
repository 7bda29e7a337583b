"""`Schedule`: the generations at which a run is sampled."""

import itertools
import operator
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fastlife._convert import checks
from fastlife._model.aliases import Numbers


class Leg(NamedTuple):
    """A part of a run whose samples are evenly spaced. Each ends an interval."""

    every: int
    samples: int

    @property
    def generations(self) -> int:
        """How long it is."""
        return self.every * self.samples


class Schedule(NamedTuple):
    """A first sample, and then the legs. Generations count from the start of the call."""

    first: int
    legs: list[Leg]
    generations: int  # of the whole run, which may go on after its last sample

    @classmethod
    def evenly(cls, generations: int, every: int) -> "Schedule":
        """A sample at the start, after each whole interval, and at the end."""
        intervals, rest = divmod(generations, every)
        legs = [Leg(every, intervals), Leg(rest, 1)]
        return cls(0, [leg for leg in legs if leg.generations], generations)

    @classmethod
    def checked(cls, generations: Any, every: Any, at: Any) -> "Schedule":
        """From a user's arguments."""
        every = checks.whole(every, "every", least=1)
        if at is None:
            if generations is None:
                raise TypeError("give the number of generations, or list those to sample in at=")
            return cls.evenly(checks.whole(generations, "generations"), every)
        if every != 1:
            raise ValueError("give every or at, not both")
        times = _checked_times(at)
        last = times[-1]
        generations = last if generations is None else checks.whole(generations, "generations")
        if generations < last:
            raise ValueError(f"at goes up to {last}, beyond the {generations} generations to run")
        gaps = map(operator.sub, times[1:], times)
        legs = [Leg(gap, len(list(alike))) for gap, alike in itertools.groupby(gaps)]
        return cls(times[0], legs, generations)

    @property
    def arguments(self) -> dict[str, Any]:
        """What `checked` makes it from. Schedules that have the same samples give the same."""
        every = self.legs[0].every if self.legs else 1
        if self == Schedule.evenly(self.generations, every):
            return {"generations": self.generations, "every": every, "at": None}
        return {"generations": self.generations, "every": 1, "at": self.times(0).tolist()}

    @property
    def samples(self) -> int:
        """How many there are."""
        return 1 + sum(leg.samples for leg in self.legs)

    @property
    def last(self) -> int:
        """The generation of the last sample."""
        return self.first + sum(leg.generations for leg in self.legs)

    @property
    def until_last_sample(self) -> "Schedule":
        """The same samples, for cells that nobody will see afterwards."""
        return self._replace(generations=self.last)

    def intervals(self) -> Iterator[int]:
        """The generations to run before each sample."""
        yield self.first
        for leg in self.legs:
            yield from itertools.repeat(leg.every, leg.samples)

    def times(self, start: int) -> Numbers:
        """The generation of each sample, for a pattern that is at `start`."""
        dtype = dtype_for(start + self.last)
        gaps: Numbers = np.array([start + self.first, *(leg.every for leg in self.legs)], dtype)
        return np.cumsum(gaps.repeat([1, *(leg.samples for leg in self.legs)]), dtype=dtype)


def dtype_for(largest: int) -> type:
    """`int64`, or Python's own integers if that is too small."""
    return np.int64 if largest < 2**63 else object


def _checked_times(at: Any) -> list[int]:
    if not isinstance(at, Iterable) or isinstance(at, str | bytes):
        raise TypeError(f"at must be a list of generations, not {reprlib.repr(at)}")
    times = sorted({checks.whole(time, "each generation in at") for time in at})
    if not times:
        raise ValueError("at lists no generations")
    return times
