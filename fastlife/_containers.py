"""Boards in Python's own containers. These have `step` and `evolve`, as a back end has."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _backends
from ._backends.classic import ClassicAtFirst
from ._convert import lists, states
from ._convert.options import Options
from ._model.aliases import Array
from ._model.edges import DEAD_EDGES, Edges
from ._model.rule import Rule


class Lists:
    """Lists of lists are read into an array of bytes, which a back end steps, and written back."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._states = Rule.parse(options.rule).states
        states.check_holder(np.dtype(np.uint8), options.alive, self._states)
        self._step_for = functools.lru_cache(maxsize=8)(self._choose)

    def _choose(self, shape: tuple[int, ...]) -> Callable[[Array], object]:
        task = self._options._replace(alive=1).task(np.empty(shape, np.uint8), in_place=True)
        if ClassicAtFirst.supports(task):
            return ClassicAtFirst(task).step
        return _backends.choose(task)(task).step

    def _step_array(self, cells: Array) -> None:
        self._step_for(cells.shape)(cells)

    def step(self, rows: Any) -> None:
        """Advance them in place."""
        lists.step_lists(self._options.alive, self._states, self._step_array, rows)

    def evolve(self, rows: Any) -> Any:
        """A later board, in new containers of the same kinds."""
        return lists.evolve_lists(self._options.alive, self._states, self._step_array, rows)


class Sets:
    """A set holds the live cells of an infinite board, which has engines of its own."""

    def __init__(self, options: Options) -> None:
        from ._patterns.of_sets import advance_set  # which is slow to import

        edges = Edges.parse(options.boundary)
        names_a_grid = options.boundary[0] == ":"
        if edges != DEAD_EDGES or names_a_grid:
            raise ValueError(
                f"a set of cells is an infinite board, so boundary cannot be '{edges}'"
            )
        if options.alive != 1:
            raise ValueError(
                "a set holds the places of live cells and no values, so alive must be 1"
            )
        if options.kernel == "cuda":
            raise ValueError("a set of cells is an infinite board, which the GPU does not take")
        rule = Rule.parse(options.rule)
        states.check_places_suffice(rule)
        settings = options.generations, rule, options.thread_limit
        self.step = functools.partial(advance_set, *settings, in_place=True)
        self.evolve = functools.partial(advance_set, *settings, in_place=False)
