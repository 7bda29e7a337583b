"""Linear growth, as seen in the populations of consecutive generations, and its apgcode.

A gun or a puffer with period p gains the same number of cells between any generation and the one p
later, although that number may depend on the phase. So the populations of two periods predict all
later ones. Catagolue names such growth with a code that starts with `yl`.
"""

import hashlib
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fastlife._model.aliases import Ints

_LONGEST_PERIOD = 4799  # generations
_FEWEST_PREDICTED = 32  # generations that have to come true before a period is accepted
LONGEST_RUN = 3 * _LONGEST_PERIOD  # generations: two periods to predict from, and one to check


class Growth(NamedTuple):
    """Over each period, the population gains what it gained over the one before."""

    start: int  # a generation
    populations: Ints  # for two periods from then

    @property
    def period(self) -> int:
        """In generations."""
        return len(self.populations) // 2

    @property
    def gains(self) -> Ints:
        """For each phase, the cells that are gained over one period."""
        return self.populations[self.period :] - self.populations[: self.period]

    @property
    def rate(self) -> Fraction:
        """The cells that are gained in a generation, on average."""
        return Fraction(int(self.gains.sum()), self.period**2)

    def population(self, generation: int) -> int:
        """The population at a later generation, if the growth goes on."""
        periods, phase = divmod(generation - self.start, self.period)
        return int(self.populations[phase]) + periods * int(self.gains[phase])

    @property
    def code(self) -> str:
        """The apgcode.

        It has the period, and then the least period of the gains. The rest describes how the
        population changes over that shorter time: the sum over all phases, and a hash of the sums
        of the squares and cubes.
        """
        period = self.period
        gains = self.gains
        subperiod = next(n for n in range(1, period + 1) if (gains == np.roll(gains, n)).all())
        later = self.populations[subperiod : subperiod + period]
        changes = (later - self.populations[:period]).tolist()
        squares = sum(change**2 for change in changes)
        cubes = sum(change**3 for change in changes)
        digest = hashlib.md5(f"{squares}#{cubes}".encode(), usedforsecurity=False).hexdigest()
        return f"yl{period}_{subperiod}_{sum(changes)}_{digest}"


def linear_growth(start: int, populations: Ints) -> Growth | None:
    """The growth that the populations from generation `start` on show, if they show any."""
    count = len(populations)
    longest = min(count // 3, (count - _FEWEST_PREDICTED) // 2)
    periods = np.arange(1, longest + 1, dtype=np.int64)
    # Most periods are ruled out by the first phase alone.
    first_gains = populations[periods] - populations[0]
    second_gains = populations[2 * periods] - populations[periods]
    for period in periods[first_gains == second_gains].tolist():
        gains = populations[period:] - populations[:-period]
        if (gains[period:] == gains[:-period]).all():
            grows = gains.min() >= 0 and gains.any()
            return Growth(start, populations[: 2 * period]) if grows else None
    return None
