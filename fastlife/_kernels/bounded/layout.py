"""The interface that the layouts of a bounded board share."""

from typing import Protocol

from fastlife._kernels.counting import Sampler
from fastlife._model.aliases import Words
from fastlife._model.rule import Rule


class Layout(Protocol):
    """A bounded board in some arrangement of its bits.

    Every layout is built on a `Rows`, which is how cells come in and go out.
    """

    name: str

    def cost(self, thread_limit: int | None) -> int:
        """The time that a generation takes, in the unit that `tuning` explains."""

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""

    def read(self) -> Words:
        """The cells as packed rows, good until the next step. The layout carries on as it was."""
