"""The means of a combination's runs, which are added a part at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastlife._model.aliases import Ints

from .runs import Combination, Runs, Samples, Summary


class FateMeans:
    """For runs that were settled."""

    def __init__(self, combination: Combination) -> None:
        self._combination = combination
        self._lifetime = _Mean()
        self._settled_density = _Mean()
        self._unsettled_density = _Mean()
        self.runs = 0

    def add(self, runs: Runs) -> None:
        """Take in some more."""
        density = runs.population / _area(self._combination)
        self._lifetime.add(runs.lifetime[runs.settled])
        self._settled_density.add(density[runs.settled])
        self._unsettled_density.add(density[~runs.settled])
        self.runs += len(density)

    def summary(self) -> Summary:
        """What `collect` gives for the combination."""
        any_settled = self._settled_density.count > 0
        final_density = self._settled_density if any_settled else self._unsettled_density
        return {
            **self._combination,
            "runs": self.runs,
            "unsettled": self._unsettled_density.count,
            **self._lifetime.fields("lifetime"),
            **final_density.fields("final_density"),
            **self._unsettled_density.fields("unsettled_density"),
        }


class SampleMeans:
    """For runs that were sampled at some times. There is a mean for each of those."""

    def __init__(self, combination: Combination, times: Ints) -> None:
        self.combination = combination
        self.times = times
        self._population = _Mean()
        self._activity = _Mean()

    def add(self, samples: Samples) -> None:
        """Take in some more whole runs."""
        self._population.add(samples.population.reshape(-1, len(self.times)))
        self._activity.add(samples.activity.reshape(-1, len(self.times)))

    @property
    def runs(self) -> int:
        """How many there have been."""
        return self._population.count

    @property
    def density(self) -> tuple[Any, Any]:
        """The mean share of the cells that are alive at each time, and its error."""
        area = _area(self.combination)
        return self._population.mean / area, self._population.error / area

    def summaries(self) -> Iterator[Summary]:
        """What `collect` gives for each sample."""
        means = self._population.fields("population") | self._activity.fields("activity")
        for n, generation in enumerate(self.times.tolist()):
            own = {name: values[n] for name, values in means.items()}
            yield {**self.combination, "generation": generation, "runs": self.runs, **own}


def _area(combination: Combination) -> int:
    return int(combination["width"] * combination["height"])


class _Mean:
    """Means along the first axis, updated an array at a time by Chan's pairwise formula."""

    def __init__(self) -> None:
        self.count = 0
        self.mean: Any = np.float64(math.nan)
        self._squares: Any = 0.0  # the sum of squared differences from the mean

    def add(self, values: Any) -> None:
        count = len(values)
        if not count:
            return
        mean = values.mean(axis=0)
        squares = ((values - mean) ** 2).sum(axis=0)
        before = self.mean if self.count else 0
        shift = mean - before
        total = self.count + count
        self._squares += squares + shift**2 * self.count * count / total
        self.mean = before + shift * count / total
        self.count = total

    @property
    def error(self) -> Any:
        """The standard error, which is NaN with too few values."""
        if self.count < 2:
            return self.mean * math.nan
        variance = self._squares / (self.count - 1)
        return np.sqrt(variance / self.count)

    def fields(self, name: str) -> Summary:
        """The mean and its error, as fields of a summary."""
        return {name: _plain(self.mean), f"{name}_error": _plain(self.error)}


def _plain(values: Any) -> Any:
    """A float or a list. Each NaN is the same object, so that like summaries compare equal."""
    if np.ndim(values):
        return list(map(_plain, values))
    return math.nan if math.isnan(values) else float(values)
