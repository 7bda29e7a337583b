"""The interface that the layouts of a bounded board share."""

import functools
from typing import Any

from fastlife._kernels.cells.bits import cell_at, population
from fastlife._kernels.counting import Sampler
from fastlife._model.aliases import Words
from fastlife._model.rule import Rule


class Layout:
    """A bounded board in some arrangement of its bits.

    Every layout is built on a `Rows`, which is how cells come in and go out.
    """

    name: str
    loop: int  # its inner loop's number in `loops`
    # If there is one, it does again what the last `advance` with no sampler did.
    last_call: functools.partial[Any] | None = None

    def cost(self, thread_limit: int | None) -> int:
        """The time that a generation takes, in the unit that `tuning` explains."""
        raise NotImplementedError

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""
        raise NotImplementedError

    def read(self) -> Words:
        """The cells as packed rows, good until the next step. The layout carries on as it was."""
        raise NotImplementedError

    def cell(self, y: int, x: int) -> int:
        """The state of one cell."""
        return cell_at(self.read(), y, x)

    def count(self) -> int:
        """The number of live cells."""
        return population(self.read())
