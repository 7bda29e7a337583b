"""The three sizes of run, and how a benchmark says what it does in each.

A tiny run only checks results. The default run measures every target, at the size where it is
usually hardest to meet, in about a quarter of an hour on two cores. A full run measures everything.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import pytest

T = TypeVar("T")

# The reason for skipping a case that makes no sense, or would take too long. It is not reported.
NOT_APPLICABLE = "does not apply"


class Scale(NamedTuple):
    """A size of run, and its numbers of timed rounds."""

    name: str
    few_rounds: int  # for trials that take seconds
    rounds: int
    many_rounds: int  # for trials that take milliseconds, and so are noisy

    def pick(self, default: T, *, tiny: T, full: T | None = None) -> T:
        """The value for this size of run. A full run takes the default if it has none."""
        if self.name == "tiny":
            return tiny
        if self.name == "full" and full is not None:
            return full
        return default


SCALES = {
    "tiny": Scale("tiny", few_rounds=1, rounds=1, many_rounds=1),
    "default": Scale("default", few_rounds=3, rounds=5, many_rounds=11),
    "full": Scale("full", few_rounds=5, rounds=9, many_rounds=15),
}


def cases(
    *, always: Iterable[object] = (), default: Iterable[object] = (), full: Iterable[object] = ()
) -> list[object]:
    """Parameters for pytest: those of every run, those that the default adds, and the rest."""
    return [
        *always,
        *(_only_in(case, "default", "full") for case in default),
        *(_only_in(case, "full") for case in full),
    ]


def _only_in(case: object, *scales: str) -> object:
    arguments = case if isinstance(case, tuple) else (case,)
    return pytest.param(*arguments, marks=pytest.mark.only_in(*scales))
