"""`Universe`: an infinite board."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._convert import arrays, checks, lists, regions, windows
from ._convert.sparse import Sparse
from ._handle import Saveable
from ._kernels import tuning
from ._kernels.infinite.blocks import NO_BLOCKS, Blocks
from ._kernels.infinite.pilot import Pilot
from ._kernels.infinite.quadtree import editing
from ._kernels.infinite.quadtree.frozen import Tree
from ._kernels.machine import host
from ._kernels.machine.signals import uninterrupted
from ._model.aliases import Box, Bytes
from ._model.figures import brief
from ._model.rule import DEFAULT_RULE, Rule
from ._patterns.turns import Turns

ENGINES = ("auto", "tiles", "hashlife")

_PICKLE_VERSION = 1
_LEAST_MEMORY = 1 << 15
_BYTES_PER_LISTED_CELL = 170  # a tuple, two ints and a place in a set


class Universe(Saveable):
    """An infinite board, made from the `(row, column)` pairs of its live cells.

    `engine` is "tiles" (for chaotic patterns), "hashlife" (for regular ones and astronomic times)
    or "auto", which moves between them; it never changes the result. `max_memory` bounds the
    engine's storage in bytes, and defaults to half of what the process may use.

    Index it to read or assign; negative numbers are coordinates, and a missing end of a slice is
    the pattern's edge. Two universes are equal when their cells and rule are.
    """

    __module__ = "fastlife"

    def __init__(
        self,
        cells: Iterable[tuple[int, int]] = (),
        *,
        rule: str = DEFAULT_RULE,
        engine: str = "auto",
        max_memory: int | None = None,
    ) -> None:
        self._rule = Rule.parse(rule)
        if self._rule.has_b0:
            raise ValueError(
                f"rule {self.rule} has B0, which would bring infinitely many cells to life; "
                "use a bounded board"
            )
        self._engine, self._max_memory = checks.choice(engine, "engine", ENGINES), max_memory
        self._budget = host.default_budget()
        if max_memory is not None:
            self._budget = checks.whole(max_memory, "max_memory", _LEAST_MEMORY)
        if not isinstance(cells, Iterable):
            raise lists.wrong_kind(cells, "cells", "(row, column) pairs")
        self._pilot = Pilot(engine, self._rule, self._budget)
        self._generation = 0
        self._turns = Turns()
        self._edit(None, Sparse.of_cells(cells).blocks())

    @classmethod
    def from_array(
        cls,
        array: Any,
        *,
        origin: tuple[int, int] = (0, 0),
        rule: str = DEFAULT_RULE,
        engine: str = "auto",
        max_memory: int | None = None,
    ) -> "Universe":
        """A universe with the cells of a 2-D array, whose first cell is at `origin`."""
        universe = cls(rule=rule, engine=engine, max_memory=max_memory)
        cells = lists.as_array(array, "array")
        if cells.ndim != 2:
            raise ValueError(f"array must have 2 dimensions, but the shape is {cells.shape}")
        if not isinstance(origin, tuple | list | np.ndarray) or len(origin) != 2:
            raise TypeError(f"origin must be a (row, column) pair, not {origin!r}")
        top, left = (checks.whole(n, "each part of origin", None) for n in origin)
        universe._edit(None, regions.from_window(arrays.clean_copy(cells), top, left))
        return universe

    def _edit(self, box: Box | None, added: Blocks) -> None:
        if box or added.keys:
            with self._turns.take(), uninterrupted():
                self._pilot.edit(box and regions.to_engine(box), added)

    def _blocks(self, box: Box | None = None) -> Blocks:
        with self._turns.take():
            return self._pilot.engine.blocks(box and regions.to_engine(box))

    def _block_count(self) -> int:
        with self._turns.take():
            return self._pilot.engine.block_count

    def _tree(self) -> Tree:
        with self._turns.take():
            return self._pilot.engine.tree()

    @property
    def rule(self) -> str:
        """The rule, spelled like "B3/S23"."""
        return str(self._rule)

    @property
    def generation(self) -> int:
        """The generation that the cells show."""
        return self._generation

    @property
    def population(self) -> int:
        """The number of live cells."""
        with self._turns.take():
            return self._pilot.engine.population

    @property
    def bounds(self) -> Box | None:
        """(top, left, bottom, right) of the live cells, the ends exclusive; None if empty."""
        with self._turns.take():
            box = self._pilot.engine.bounds
        return box and regions.to_user(box)

    def step(self, generations: int = 1, *, threads: int | None = None) -> None:
        """Advance in place, on at most `threads` threads."""
        left, limit = checks.whole(generations, "generations"), checks.thread_limit(threads)
        while left:
            left -= self._advance(left, limit)

    def _advance(self, generations: int, limit: int | None) -> int:
        """Work for a moment, and return the generations gained."""
        with self._turns.take(), uninterrupted():
            done = self._pilot.advance(generations, limit)
            self._generation += done
        return done

    def _box(self, key: Any) -> Box:
        if not isinstance(key, tuple) or len(key) != 2:
            raise TypeError("index a Universe with [row, column] or [top:bottom, left:right]")
        spans = []
        for axis, index in enumerate(key):
            if not isinstance(index, slice):
                index = slice(start := checks.whole(index, "a coordinate", None), start + 1)
            if index.step not in (None, 1):
                raise ValueError(f"a window of a Universe cannot have a step of {index.step}")
            edges = [index.start, index.stop]
            if None in edges:
                bounds = (self.bounds or (0, 0, 0, 0))[axis::2]
                edges = [b if e is None else e for e, b in zip(edges, bounds, strict=True)]
            start, stop = (checks.whole(edge, "a coordinate", None) for edge in edges)
            spans.append((start, max(start, stop)))
        (top, bottom), (left, right) = spans
        return top, left, bottom, right

    def _window(self, box: Box) -> Bytes:
        window = regions.blank_window(box)
        if window.size:
            regions.paint(window, box[0], box[1], self._blocks(box))
        return window

    def __getitem__(self, key: Any) -> Any:
        with self._turns.take():
            return windows.selected(self._window(self._box(key)), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        with self._turns.take():
            top, left, bottom, right = box = self._box(key)
            added = NO_BLOCKS
            if not (np.isscalar(value) and value == 0):  # any area at all can be cleared
                arrays.check_array_fits(shape := (bottom - top, right - left))
                added = regions.from_window(windows.assigned(value, key, shape), top, left)
            self._edit(box, added)

    def cells(self) -> set[tuple[int, int]]:
        """The `(row, column)` of every live cell."""
        with self._turns.take():
            count = self.population
            host.require_memory(count * _BYTES_PER_LISTED_CELL, f"a set of {brief(count)} cells")
            blocks = self._blocks()
        return set(regions.to_cells(blocks))

    def to_array(self) -> Bytes:
        """The cells within `bounds`, as a new `uint8` array."""
        with self._turns.take():
            return self._window(self.bounds or (0, 0, 0, 0))

    def copy(self) -> "Universe":
        """An independent universe at the same generation."""
        twin = Universe(rule=self.rule, engine=self._engine, max_memory=self._max_memory)
        with self._turns.take():
            twin._generation = self._generation
            twin._pilot.engine = self._pilot.engine.copy()
        return twin

    def find_period(self, max_generations: int) -> tuple[int, tuple[int, int]] | None:
        """When the pattern as it now stands first comes back, and how far it has then moved.

        Returns `(period, (d_row, d_column))`, or None if that takes over `max_generations`.
        The universe itself does not change.
        """
        periods = range(1, checks.whole(max_generations, "max_generations") + 1)
        now = self.copy()  # which no other thread can step
        population, start, later = now.population, now.bounds or (0, 0, 0, 0), now.copy()
        for period in periods:
            later.step()
            if later.population == population:
                box = later.bounds or (0, 0, 0, 0)
                moves = [new - old for new, old in zip(box, start, strict=True)]
                if moves[:2] == moves[2:] and now._matches(start, later, box):
                    return period, (moves[0], moves[1])
        return None

    def _matches(self, box: Box, other: "Universe", other_box: Box) -> bool:
        if (box[2] - box[0]) * (box[3] - box[1]) <= tuning.SMALL_AREA:
            return np.array_equal(self._window(box), other._window(other_box))
        moved = editing.thawed(self._tree())
        editing.shift(moved, other_box[0] - box[0], other_box[1] - box[1])
        return moved.tree() == other._tree()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Universe):
            return NotImplemented
        return self is other or (self._rule == other._rule and self._tree() == other._tree())

    def __getstate__(self) -> tuple[Any, ...]:
        with self._turns.take():
            tree, generation = self._tree(), self._generation
        settings = {"rule": self.rule, "engine": self._engine, "max_memory": self._max_memory}
        tables = [table.tobytes() for table in tree.tables]
        return _PICKLE_VERSION, settings, generation, tree.leaves.tobytes(), tables

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        checks.known_version(state[0], _PICKLE_VERSION, "this pickled Universe")
        _, settings, generation, leaves, tables = state
        Universe.__init__(self, **settings)
        self._generation = generation
        quarters = tuple(np.frombuffer(table, "<i4").reshape(-1, 4) for table in tables)
        self._pilot.load(Tree(np.frombuffer(leaves, "<u4").reshape(-1, 32), quarters))

    def __repr__(self) -> str:
        with self._turns.take():
            box, generation, population = self.bounds, self._generation, self.population
        bounds = box and f"({', '.join(map(brief, box))})"
        return (
            f"<Universe bounds={bounds} rule={self.rule} "
            f"generation={brief(generation)} population={brief(population)}>"
        )

    __iter__ = None  # or Python would try indices 0, 1, 2, ...
