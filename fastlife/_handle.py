"""What `Board`, `Universe` and `DistributedBoard` share: each is a handle on a `Pattern`.

The handles are the public surface, and check users' arguments. All else uses the patterns.

The imports of the file layer here are the only ones that run upwards. They wait until they are
needed, and make no circle, since that layer knows patterns and not handles.
"""

import abc
import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Literal, TypeVar, cast

import numpy as np

from ._convert import checks
from ._model.aliases import Array, Bytes
from ._model.options import Boundary
from ._model.rule import RuleLike, RuleName
from ._noise import Noise, draws_of, move_on
from ._patterns.pattern import Pattern
from ._patterns.sampling import Series, series_of
from ._patterns.schedule import Schedule
from ._patterns.specs import Spec
from ._progress import progress_bar

P = TypeVar("P", bound=Pattern)
H = TypeVar("H", bound="Handle[Any]")
L = TypeVar("L", bound="Local[Any]")

Operation = Callable[[Any, Any], Any]  # on the words of two patterns
TextFormat = Literal["rle", "cells", "lif", "life", "mc", "json", "csv"]


class Handle(Generic[P]):
    """A pattern that users can step and measure, from any thread."""

    _pattern: P

    @property
    def rule(self) -> str:
        """The rule, in its standard spelling, such as "B3/S23" or "B2-a/S12"."""
        return RuleName.of(self._pattern.rule)

    @property
    def states(self) -> int:
        """How many states a cell has under that rule, which is 2 for Life."""
        return self._pattern.rule.states

    @property
    def generation(self) -> int:
        """The generation that the cells show."""
        return self._pattern.generation

    @property
    def population(self) -> int:
        """The number of live cells: those that are not 0."""
        with self._pattern.lock.take():
            return self._pattern.count()

    def step(
        self,
        generations: int = 1,
        *,
        noise: Noise | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        """Advance in place, on at most `threads` threads. `progress` shows a bar."""
        self._step(generations, noise, "cpu", threads, progress)

    def _step(
        self, generations: Any, noise: Any, device: str, threads: Any, progress: bool
    ) -> None:
        generations = checks.whole(generations, "generations")
        thread_limit = checks.thread_limit(threads)
        if not progress and noise is None and device == "cpu":  # `with` is as slow as a short step
            self._pattern.step(generations, thread_limit)
            return
        with progress_bar(generations, "gen", progress) as report:
            done = 0
            while True:  # even for no generations, so that the noise is checked
                with self._held_under(noise, device):
                    if generations:
                        done = self._pattern.advance(generations, thread_limit)
                report(done)
                generations -= done
                if not generations:
                    return

    def series(
        self,
        generations: int | None = None,
        *,
        every: int = 1,
        at: Iterable[int] | None = None,
        noise: Noise | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Series:
        """Advance in place, and return the population and activity along the way.

        Samples are taken at the start, every `every` generations, and at the end. Or `at` lists
        them, in generations from now.
        """
        schedule = Schedule.checked(generations, every, at)
        thread_limit = checks.thread_limit(threads)
        with self._held_under(noise), progress_bar(schedule.generations, "gen", progress) as report:
            return series_of(self._pattern, schedule, thread_limit, report)

    @contextlib.contextmanager
    def _held_under(self, noise: Noise | None, device: str = "cpu") -> Iterator[None]:
        """Hold the lock for a block, with these settings. Noise keeps pace even after Ctrl-C."""
        pattern = self._pattern
        with pattern.lock.take():
            draws = draws_of(noise, bounded=pattern.edges is not None)
            start = pattern.generation
            try:
                pattern.set_noise(draws)
                pattern.device = device
                yield
            finally:
                pattern.set_noise(None)
                pattern.device = "cpu"
                move_on(noise, pattern.generation - start)


def handle(kind: type[H], pattern: Pattern) -> H:
    """A new handle on a pattern."""
    made = kind.__new__(kind)
    made._pattern = pattern
    return made


def from_path(path: str | os.PathLike[str], rule: RuleLike | None, bounded: bool | None) -> Spec:
    """A file's pattern: on a board, on the plane, or with `None` as the file has it."""
    from ._files import overrides, source

    return overrides.spec(source.Source.of_path(path), rule, bounded=bounded)


def from_text(text: str | bytes, rule: RuleLike | None, bounded: bool | None) -> Spec:
    """As `from_path`, given a file's content."""
    from ._files import overrides, source

    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"text must be str or bytes, not {type(text).__name__}")
    data = text.encode(errors="replace") if isinstance(text, str) else bytes(text)
    return overrides.spec(source.Source("<text>", data), rule, bounded=bounded)


class Bounded(Handle[P]):
    """A pattern with edges."""

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self._pattern.shape

    @property
    def boundary(self) -> Boundary:
        """What lies outside, spelled like "dead", "wrap,dead" or ":C12,10"."""
        return cast(Boundary, str(self._pattern.edges))


class Local(Handle[P]):
    """A pattern that is all in this process, and can hand itself to the file layer."""

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        window: tuple[int, int, int, int] | None = None,
        scale: float | None = None,
    ) -> None:
        """Write a file, atomically, in the format that its suffix names.

        The suffixes are .rle, .cells, .lif, .mc, .pbm, .npy, .json and .csv, any of them
        followed by .gz, and .png and .gif for a picture. That may be of a `window`, which is
        (top, left, bottom, right), and at a `scale` in pixels a cell. Below 1, it is shaded.
        More than two states need .rle, .mc, .npy, a picture, or for a board .pgm.
        """
        from ._files.graphics.pictures import Camera
        from ._files.saving import save

        with self._pattern.lock.take():
            save(self._pattern, path, camera=Camera.checked(window, scale))

    def dumps(self, format: TextFormat = "rle") -> str:
        """The text of a file with this suffix."""
        from ._files.saving import dumps

        with self._pattern.lock.take():
            return dumps(self._pattern, format)

    @abc.abstractmethod
    def to_array(self) -> Bytes:
        """The cells, as a new `uint8` array."""

    @abc.abstractmethod
    def _combined(self: L, other: object, operation: Operation) -> L:
        """A new pattern, or `NotImplemented` if the other is not of the same class."""

    def _check_can_combine(self, other: "Local[P]", plural: str) -> None:
        if self._pattern.rule != other._pattern.rule:
            raise ValueError(f"cannot combine {plural} under {self.rule} and {other.rule}")
        if self.states > 2:
            raise ValueError(
                f"{plural} are combined as sets, and rule {self.rule} has {self.states} states; "
                "assign to a window instead"
            )

    def __or__(self: L, other: L) -> L:
        return self._combined(other, np.bitwise_or)

    def __and__(self: L, other: L) -> L:
        return self._combined(other, np.bitwise_and)

    def __xor__(self: L, other: L) -> L:
        return self._combined(other, np.bitwise_xor)

    def __sub__(self: L, other: L) -> L:
        return self._combined(other, lambda mine, theirs: mine & ~theirs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(
                f"a {type(self).__name__} is packed, so an array of it is always a copy"
            )
        return self.to_array().astype(dtype or np.uint8, copy=False)

    def __str__(self) -> str:
        with self._pattern.lock.take():
            return "\n".join([repr(self), *self._pattern.drawing()])

    def _repr_png_(self) -> bytes:
        from ._files.graphics.pictures import thumbnail

        with self._pattern.lock.take():
            return thumbnail(self._pattern)
