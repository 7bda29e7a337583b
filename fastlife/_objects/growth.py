"""Linear growth, as seen in a run of populations, and Catagolue's `yl` code for it."""

import hashlib
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fastlife._model.aliases import Ints

_LONGEST, _LEAST_EVIDENCE = 4799, 32  # generations
LONGEST_RUN = 3 * _LONGEST


class Growth(NamedTuple):
    """Over each period, the population gains what it did over the last."""

    start: int  # a generation
    populations: Ints  # for two periods from then

    @property
    def period(self) -> int:
        """In generations."""
        return len(self.populations) // 2

    @property
    def rate(self) -> Fraction:
        """Cells a generation, on average."""
        first, second = np.split(self.populations, 2)
        return Fraction(int((second - first).sum()), self.period**2)

    def population(self, generation: int) -> int:
        """What it will be, if this goes on."""
        laps, phase = divmod(generation - self.start, self.period)
        first, second = self.populations[phase :: self.period].tolist()
        return first + laps * (second - first)

    @property
    def code(self) -> str:
        """The apgcode."""
        first, second = np.split(self.populations, 2)
        gains, period = second - first, len(first)
        least = next(n for n in range(1, period + 1) if (gains == np.roll(gains, n)).all())
        steps = (self.populations[least : least + period] - first).tolist()
        moments = f"{sum(n**2 for n in steps)}#{sum(n**3 for n in steps)}".encode()
        digest = hashlib.md5(moments, usedforsecurity=False).hexdigest()
        return f"yl{period}_{least}_{sum(steps)}_{digest}"


def linear_growth(start: int, populations: Ints) -> Growth | None:
    """The growth that some consecutive generations show, if any."""
    count = len(populations)
    periods = np.arange(1, min(count // 3, (count - _LEAST_EVIDENCE) // 2) + 1, dtype=np.int64)
    likely = populations[0] + populations[2 * periods] == 2 * populations[periods]
    for period in periods[likely].tolist():
        gains = populations[period:] - populations[:-period]
        if (gains[period:] == gains[:-period]).all():
            grows = gains.min() >= 0 and gains.any()
            return Growth(start, populations[: 2 * period]) if grows else None
    return None
