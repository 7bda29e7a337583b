"""Repeating a board's last kernel call, since choosing a layout takes longer than a short run."""

from collections.abc import Iterator
from dataclasses import dataclass

NO_STEPS: Iterator[object] = iter(())


@dataclass(slots=True)
class Repeats:
    """The arguments of a board's last run, and any more such runs that need no choosing.

    The arguments never change, so they can be compared before the board's lock is taken. A board
    empties `steps` as soon as they are out of date.
    """

    generations: int
    thread_limit: int | None
    steps: Iterator[object] = NO_STEPS  # taking an item calls the kernel


NO_REPEATS = Repeats(generations=0, thread_limit=None)
