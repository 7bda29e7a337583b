"""`Board`: a bounded board that stays packed between calls."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ._convert import arrays, checks, lists, windows
from ._handle import Saveable
from ._kernels.bounded.bitboard import Bitboard
from ._model.aliases import Array, Bytes, Words
from ._model.rule import DEFAULT_RULE
from ._patterns.blueprints import Bounded, Plan, fresh_seed
from ._patterns.turns import Turns

_PICKLE_VERSION = 1


class Board(Bounded, Saveable):
    """A bounded board at one bit a cell, made from lists or a 2-D array of 0s and 1s.

    Index it as you would a NumPy array, to read or assign. Two boards are equal when their cells,
    rule and boundary are, whatever their generations.
    """

    __module__ = "fastlife"

    def __init__(self, cells: Any, *, rule: str = DEFAULT_RULE, boundary: str = "dead") -> None:
        array = lists.as_array(cells, "cells")
        if array.ndim != 2:
            raise ValueError(f"cells must have 2 dimensions, but the shape is {array.shape}")
        self._allocate(Plan.checked(array.shape, rule, boundary))
        arrays.pack_into(self._words, array)

    def _allocate(self, plan: Plan) -> None:
        self._shape, self._rule, self._edges = plan.shape, plan.rule, plan.edges
        self._first_generation = plan.generation
        self._packed, self._turns = Bitboard(*plan.shape, plan.edges), Turns()

    @classmethod
    def _from(cls, plan: Plan) -> "Board":
        board = cls.__new__(cls)
        board._allocate(plan)
        plan.verify(plan.fill(board._words, 0))
        return board

    def _bands(self) -> Iterator[tuple[int, Words]]:
        words = self._words
        return ((band.start, words[band]) for band in windows.bands(*self._shape))

    @classmethod
    def empty(
        cls, shape: tuple[int, int], *, rule: str = DEFAULT_RULE, boundary: str = "dead"
    ) -> "Board":
        """A board of dead cells, with a shape of (height, width)."""
        return cls._from(Plan.checked(shape, rule, boundary))

    @classmethod
    def random(
        cls,
        shape: tuple[int, int],
        density: float = 0.5,
        *,
        seed: int | None = None,
        rule: str = DEFAULT_RULE,
        boundary: str = "dead",
    ) -> "Board":
        """A board whose cells are each alive with probability `density`.

        A cell depends only on the seed, the density and its position, in every release.
        """
        seed = fresh_seed() if seed is None else seed
        return cls._from(Plan.checked(shape, rule, boundary).random(density, seed))

    @property
    def _words(self) -> Words:
        return self._packed.edit()

    @property
    def generation(self) -> int:
        """The generation that the cells show."""
        return self._first_generation + self._packed.elapsed

    @property
    def population(self) -> int:
        """The number of live cells."""
        with self._turns.take():
            return self._packed.count()

    def step(self, generations: int = 1, *, threads: int | None = None) -> None:
        """Advance in place, on at most `threads` threads."""
        left, limit = checks.whole(generations, "generations"), checks.thread_limit(threads)
        while left:
            with self._turns.take():
                left -= self._packed.advance(left, self._rule, limit)

    def _window(self, key: Any) -> tuple[tuple[Any, Any], range, range]:
        key = key if isinstance(key, tuple) else (key, slice(None))
        if len(key) != 2:
            raise IndexError(f"a board has 2 axes, but {len(key)} indices were given")
        ranges = []
        for index, side, name in zip(key, self._shape, ("row", "column"), strict=True):
            if not isinstance(index, slice):
                index = checks.whole(index, f"a {name} index", None)
                if not -side <= index < side:
                    raise IndexError(f"{name} {index} is outside a board of shape {self._shape}")
                index = slice(index, index + 1 or None)
            ranges.append(range(side)[index])
        return key, ranges[0], ranges[1]

    def __getitem__(self, key: Any) -> Any:
        key, rows, columns = self._window(key)
        with self._turns.take():
            return windows.selected(windows.read(self._words, rows, columns), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        key, rows, columns = self._window(key)
        cells = windows.assigned(value, key, (len(rows), len(columns)))
        with self._turns.take():
            windows.write(self._words, rows, columns, cells)

    def to_array(self) -> Bytes:
        """The cells, as a new `uint8` array."""
        return self[:, :]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a Board is packed, so an array of it is always a copy")
        return self.to_array().astype(dtype or np.uint8, copy=False)

    def copy(self) -> "Board":
        """An independent board at the same generation."""
        with self._turns.take():
            twin = self._from(self._plan)
            twin._words[:] = self._words
        return twin

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Board):
            return NotImplemented
        if (self._shape, self._rule, self._edges) != (other._shape, other._rule, other._edges):
            return False
        first, second = sorted((self, other), key=id)  # one order, so that `b == a` cannot deadlock
        with first._turns.take(), second._turns.take():
            mine, theirs = self._words, other._words
            return all(np.array_equal(mine[b], theirs[b]) for b in windows.bands(*mine.shape))

    def __getstate__(self) -> tuple[Any, ...]:
        with self._turns.take():
            settings = self._shape, self.rule, self.boundary, self.generation
            return _PICKLE_VERSION, settings, self._words.tobytes()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        checks.known_version(state[0], _PICKLE_VERSION, "this pickled Board")
        *settings, generation = state[1]
        self._allocate(Plan.checked(*settings)._replace(generation=generation))
        self._words.ravel()[:] = np.frombuffer(state[2], "<u8")

    def __repr__(self) -> str:
        with self._turns.take():
            return (
                f"<Board shape={self._shape} rule={self.rule} boundary={self.boundary} "
                f"generation={self.generation} population={self.population}>"
            )
