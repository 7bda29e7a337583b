"""A bounded board before it is in memory, so that each MPI rank can make just its own rows."""

import abc
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fastlife._convert import checks
from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells import soup
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule


def fresh_seed() -> int:
    """A seed that nobody has used."""
    return int.from_bytes(os.urandom(8), "big")


class Plan(NamedTuple):
    """A board's settings, and the way to make any of its rows.

    `fill(words, top)` writes the rows from `top` on into zeroed words. What it returns, summed
    over the whole board, goes to `verify`, which raises if the source was damaged.
    """

    shape: tuple[int, int]
    rule: Rule
    edges: Edges
    generation: int = 0
    fill: Callable[[Words, int], int] = lambda words, top: 0
    verify: Callable[[int], None] = lambda total: None

    @classmethod
    def checked(cls, shape: Any, rule: object, boundary: object) -> "Plan":
        """An empty board, from a user's arguments."""
        height, width = checks.dimensions(shape)
        return cls((height, width), Rule.parse(rule), Edges.parse(boundary))

    def random(self, density: object, seed: object, limit: int | None = None) -> "Plan":
        """This board, with random cells."""
        settings = [checks.seed_number(seed)], [checks.probability(density)]

        def fill(words: Words, top: int) -> int:
            soup.fill(words[None], self.shape[1], *settings, top, limit)
            return 0

        return self._replace(fill=fill)

    def painted(self, cells: Sparse) -> "Plan":
        """This board, with as many of some cells as lie on it."""

        def fill(words: Words, top: int) -> int:
            cells.moved(-top, 0).paint(words, self.shape[1])
            return 0

        return self._replace(fill=fill)


class Bounded(abc.ABC):
    """What a `Board` and a `DistributedBoard` have in common, which is all that writers need."""

    _shape: tuple[int, int]
    _rule: Rule
    _edges: Edges

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)."""
        return self._shape

    @property
    def rule(self) -> str:
        """The rule, spelled like "B3/S23"."""
        return str(self._rule)

    @property
    def boundary(self) -> str:
        """Either "dead" or "wrap"."""
        return str(self._edges)

    @property
    @abc.abstractmethod
    def generation(self) -> int:
        """The generation that the cells show."""

    @property
    def _plan(self) -> Plan:
        """The settings, without the cells."""
        return Plan(self._shape, self._rule, self._edges, self.generation)

    @abc.abstractmethod
    def _bands(self) -> Iterator[tuple[int, Words]]:
        """The packed rows, a few at a time, each run with the number of its first."""
