"""What `Board`, `Universe` and `DistributedBoard` share: each is a handle on a `Pattern`.

The handles are the public surface, and check users' arguments. All else uses the patterns.
"""

import os
from typing import Any, Generic, TypeVar

from ._convert import checks
from ._patterns.pattern import Pattern
from ._patterns.watching import Series, series_of

P = TypeVar("P", bound=Pattern)
H = TypeVar("H", bound="Handle[Any]")


class Handle(Generic[P]):
    """A pattern that users can step and measure, from any thread."""

    _pattern: P

    @property
    def rule(self) -> str:
        """The rule, spelled like "B3/S23"."""
        return str(self._pattern.rule)

    @property
    def generation(self) -> int:
        """The generation that the cells show."""
        return self._pattern.generation

    @property
    def population(self) -> int:
        """The number of live cells."""
        with self._pattern.turns.take():
            return self._pattern.count()

    def step(self, generations: int = 1, *, threads: int | None = None) -> None:
        """Advance in place, on at most `threads` threads."""
        self._pattern.step(checks.whole(generations, "generations"), checks.thread_limit(threads))

    def series(self, generations: int, *, every: int = 1, threads: int | None = None) -> Series:
        """Advance in place, and return the population and activity along the way.

        Samples are taken at the start, every `every` generations, and at the end.
        """
        counts = checks.whole(generations, "generations"), checks.whole(every, "every", 1)
        return series_of(self._pattern, *counts, checks.thread_limit(threads))


def handle(kind: type[H], pattern: Pattern) -> H:
    """A new handle on a pattern."""
    made = kind.__new__(kind)
    made._pattern = pattern
    return made


class Bounded(Handle[P]):
    """A pattern with edges."""

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self._pattern.shape

    @property
    def boundary(self) -> str:
        """Either "dead" or "wrap"."""
        return str(self._pattern.edges)


class Local(Handle[P]):
    """A pattern that is all in this process, and can hand itself to the file layer.

    These are the only imports that run upwards. They wait until they are needed, and make no
    circle, since the file layer knows patterns and not handles.
    """

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file, atomically, in the format that its suffix names.

        The suffixes are .rle, .cells, .lif, .mc, .pbm, .npy, .json and .csv, any of them
        followed by .gz, and .png and .gif for a picture.
        """
        from ._files.saving import save

        with self._pattern.turns.take():
            save(self._pattern, path)

    def _repr_png_(self) -> bytes:
        from ._files.pictures import thumbnail

        with self._pattern.turns.take():
            return thumbnail(self._pattern)
