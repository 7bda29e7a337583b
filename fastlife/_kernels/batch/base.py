"""The interface to a stack of packed boards that are run together."""

import abc
from collections.abc import Iterator

import numpy as np

from fastlife._kernels.cells.bits import count_each
from fastlife._model.aliases import Ints, Words


class Stack(abc.ABC):
    """Packed boards, which are advanced in place.

    A subclass defines `step`. The other methods are built on that, and may be overridden for speed.
    """

    def __init__(self, packed: Words, width: int) -> None:
        self._packed = packed
        self._width = width

    @abc.abstractmethod
    def step(self, generations: int) -> Words:
        """Advance, and return the boards."""

    def is_quicker_together(self, generations: int) -> bool:
        """Whether a run is better done here than a board at a time."""
        return True

    def frames(self, count: int, every: int) -> Iterator[tuple[Words, int]]:
        """Advance. Yields the later frames, some at a time, as packed rows and their width."""
        for _ in range(count):
            yield self.step(every), self._width

    def sample(
        self, count: int, every: int, population: Ints, activity: Ints, *, in_pairs: bool
    ) -> None:
        """Advance, and fill in so many rows of each array, after the first.

        `in_pairs` compares each even board with the next one, in place of its own past.
        """
        for n in range(1, count + 1):
            before = self._packed.copy()
            after = self.step(every)
            changed = np.roll(after, -1, axis=0) if in_pairs else before
            changed ^= after
            population[n] = count_each(after)
            activity[n] = count_each(changed)
