"""`Board`: a bounded board that stays packed between calls."""

import os
from typing import Any, get_args

import numpy as np

from ._convert import advanced_indexing, arrays, checks, lists, windows
from ._handle import Bounded, Local, Operation, from_path, from_text, handle
from ._kernels.machine.signals import uninterrupted
from ._model.aliases import Bytes
from ._model.edges import Edges
from ._model.options import Boundary, Device
from ._model.rule import DEFAULT_RULE, Rule, RuleLike
from ._noise import Noise
from ._patterns import shaping
from ._patterns.on_board import OnBoard
from ._patterns.specs import BoardSpec

_PICKLE_VERSION = 2  # which is for the other families of rules; version 1 serves the rest
_DEVICES = get_args(Device)


class Board(Bounded[OnBoard], Local[OnBoard]):
    """A bounded board, made from lists or a 2-D array of states. Life takes one bit a cell.

    Index it as you would a NumPy array, to read or assign. Two boards are equal when their cells,
    rule and boundary are, whatever their generations. `|`, `&`, `^` and `-` combine their cells as
    sets, in a new board with the left one's boundary and generation.
    """

    __module__ = "fastlife"

    def __init__(
        self,
        cells: Any,
        *,
        rule: RuleLike = DEFAULT_RULE,
        boundary: Boundary = "dead",
        alive: float = 1,
    ) -> None:
        own_rule = Rule.parse(rule)
        alive = checks.live_value(alive)
        array = lists.as_board(cells, "cells", own_rule.states, alive)
        self._pattern = OnBoard(array.shape, own_rule, Edges.parse(boundary, array.shape), 0)
        arrays.pack_into(self._pattern.storage.edit(), array, None, alive, own_rule.states)

    @classmethod
    def empty(
        cls, shape: tuple[int, int], *, rule: RuleLike = DEFAULT_RULE, boundary: Boundary = "dead"
    ) -> "Board":
        """A board of dead cells, with a shape of (height, width)."""
        return handle(cls, BoardSpec.checked(shape, rule, boundary).build())

    @classmethod
    def random(
        cls,
        shape: tuple[int, int],
        density: float = 0.5,
        *,
        seed: int | None = None,
        rule: RuleLike = DEFAULT_RULE,
        boundary: Boundary = "dead",
    ) -> "Board":
        """A board whose cells are each alive with probability `density`.

        A cell depends only on the seed, the density and its position, in every release.
        """
        seed = checks.fresh_seed() if seed is None else seed
        spec = BoardSpec.checked(shape, rule, boundary).random(density, seed)
        return handle(cls, spec.build())

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, rule: RuleLike | None = None) -> "Board":
        """A pattern file of any kind, as a board. `rule` overrides the file's.

        A drawing keeps its dead margins, and other unbounded patterns get their bounds.
        """
        return handle(cls, from_path(path, rule, bounded=True).build())

    @classmethod
    def loads(cls, text: str | bytes, *, rule: RuleLike | None = None) -> "Board":
        """Like `load`, given a file's content."""
        return handle(cls, from_text(text, rule, bounded=True).build())

    def paste(self, pattern: Any, at: tuple[int, int] = (0, 0)) -> None:
        """Add the live cells of a `Universe`, a `Board` or an array, with its top left corner `at`.

        They wrap along an axis that does, and otherwise have to fit.
        """
        row, column = checks.integers(at, "at", ("row", "column"))
        if not isinstance(pattern, Local):
            pattern = Board(pattern, rule=self.rule)
        other = pattern._pattern
        with other.lock.take():
            parts = shaping.laid_on(other, (row, column), self.shape, self._pattern.edges)
        for cells in parts:
            cells.check_states(self._pattern.rule)
        with self._pattern.lock.take(), uninterrupted():
            for cells in parts:
                cells.paint(self._pattern.storage.edit(), self.shape[1])

    def step(
        self,
        generations: int = 1,
        # The rest are passed by name. A `*` would say so, and slow a small board's step by 15%.
        noise: Noise | None = None,
        device: Device = "cpu",
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        """Advance in place, on at most `threads` threads. `progress` shows a bar.

        With `device="cuda"`, the cells go to the GPU, and stay there until they are looked at.
        """
        repeats = self._pattern.storage.repeats
        if (
            generations is repeats.generations  # `is`, since True and 1.0 are refused
            and threads is repeats.thread_limit
            and noise is None
            and device == "cpu"
            and not progress
        ):
            lock = self._pattern.lock.inner
            try:  # `with` would take as long as the step
                lock.acquire()
                for _ in repeats.steps:  # taking the first makes the run; `next` is slower
                    return None
            finally:
                try:  # noqa: SIM105
                    lock.release()
                except RuntimeError:  # Ctrl-C came while it was waiting
                    pass
        device_name = checks.choice(device, "device", _DEVICES)
        return self._step(generations, noise, device_name, threads, progress)

    def _window(self, key: Any) -> tuple[tuple[Any, Any], range, range]:
        if len(key) != 2:
            raise IndexError(f"a board has 2 axes, but {len(key)} indices were given")
        ranges = []
        for index, side, name in zip(key, self.shape, ("row", "column"), strict=True):
            if not isinstance(index, slice):
                index = checks.whole(index, f"a {name} index", None)
                if not -side <= index < side:
                    raise IndexError(f"{name} {index} is outside a board of shape {self.shape}")
                index = slice(index, index + 1 or None)
            ranges.append(range(side)[index])
        rows, columns = ranges
        return key, rows, columns

    def __getitem__(self, key: Any) -> Any:
        if advanced_indexing.is_one_cell(self._pattern.shape, key):
            row, column = key
            with self._pattern.lock.take():
                return self._pattern.storage.cell(row, column)
        key = advanced_indexing.without_ellipsis(key)
        if advanced_indexing.is_advanced(key):
            where = advanced_indexing.places(self.shape, key)
            with self._pattern.lock.take():
                return advanced_indexing.read(self._pattern.read(), where)
        key, rows, columns = self._window(key)
        with self._pattern.lock.take():
            return windows.selected(windows.read(self._pattern.read(), rows, columns), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        key = advanced_indexing.without_ellipsis(key)
        if advanced_indexing.is_advanced(key):
            where = advanced_indexing.places(self.shape, key)
            changes = advanced_indexing.changes(where, value, self.shape[1], self.states)
            with self._pattern.lock.take():
                return advanced_indexing.write(self._pattern.storage.edit(), *changes)
        key, rows, columns = self._window(key)
        cells = windows.assigned(value, key, (len(rows), len(columns)), self.states)
        with self._pattern.lock.take():
            return windows.write(self._pattern.storage.edit(rows), rows, columns, cells)

    def to_array(self) -> Bytes:
        """The cells, as a new `uint8` array."""
        return self[:, :]

    def copy(self) -> "Board":
        """An independent board at the same generation."""
        with self._pattern.lock.take():
            return handle(type(self), self._pattern.copy())

    def _combined(self, other: object, operation: Operation) -> "Board":
        if not isinstance(other, Board):
            return NotImplemented
        self._check_can_combine(other, "boards")
        if self.shape != other.shape:
            raise ValueError(
                f"cannot combine boards of shapes {self.shape} and {other.shape}; use paste"
            )
        result = self.copy()
        rows = result._pattern.storage.edit()
        with other._pattern.lock.take():
            rows[:] = operation(rows, other._pattern.read())
        return result

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Board):
            return NotImplemented
        a, b = sorted((self._pattern, other._pattern), key=id)  # one order, so no deadlock
        if (a.shape, a.rule, a.edges) != (b.shape, b.rule, b.edges):
            return False
        with a.lock.take(), b.lock.take():
            pairs = zip(a.bands(), b.bands(), strict=True)
            return all(np.array_equal(ours, theirs) for (_, ours), (_, theirs) in pairs)

    def __getstate__(self) -> tuple[Any, ...]:
        with self._pattern.lock.take():
            rule = self._pattern.rule
            settings = self.shape, rule.definition, self.boundary, self.generation
            version = _PICKLE_VERSION if rule.family else 1
            return version, settings, self._pattern.read().tobytes()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        checks.known_version(state[0], _PICKLE_VERSION, "this pickled Board")
        _, (shape, rule, boundary, generation), data = state
        spec = BoardSpec.checked(shape, rule, boundary)._replace(generation=generation)
        self._pattern = spec.build()
        rows = self._pattern.storage.edit()
        rows[:] = np.frombuffer(data, rows.dtype).reshape(rows.shape)

    def __repr__(self) -> str:
        with self._pattern.lock.take():
            return (
                f"<Board shape={self.shape} rule={self.rule} boundary={self.boundary} "
                f"generation={self.generation} population={self.population}>"
            )
