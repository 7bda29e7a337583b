"""A pattern's spec: its settings, and the way to make its cells, before any are in memory.

Files are read as specs. So flags can change a rule or an edge before a board is built, and each MPI
rank can build only its own rows.
"""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from fastlife._convert import checks
from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells import soup
from fastlife._model.aliases import Shape, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from .on_board import OnBoard
from .on_plane import OnPlane


def fresh_seed() -> int:
    """A seed that nobody has used."""
    return int.from_bytes(os.urandom(8), "big")


class BoardSpec(NamedTuple):
    """A board's settings, and the way to make any of its rows.

    `fill(words, top)` writes the rows from `top` on into zeroed words. What it returns, summed
    over the whole board, goes to `verify`, which raises if the source was damaged.
    """

    shape: Shape
    rule: Rule
    edges: Edges
    generation: int = 0
    fill: Callable[[Words, int], int] = lambda words, top: 0
    verify: Callable[[int], None] = lambda total: None

    @classmethod
    def checked(cls, shape: Any, rule: object, boundary: object) -> "BoardSpec":
        """An empty board, from a user's arguments."""
        height, width = checks.dimensions(shape)
        return cls((height, width), Rule.parse(rule), Edges.parse(boundary, (height, width)))

    def random(self, density: object, seed: object, thread_limit: int | None = None) -> "BoardSpec":
        """This board, with random cells."""
        seeds = [checks.seed_number(seed)]
        densities = [checks.probability(density)]

        def fill(words: Words, top: int) -> int:
            soup.fill(words[None], self.shape[1], seeds, densities, top, thread_limit)
            return 0

        return self._replace(fill=fill)

    def painted(self, *parts: Sparse) -> "BoardSpec":
        """This board, with as many of some cells as lie on it."""

        def fill(words: Words, top: int) -> int:
            for cells in parts:
                cells.moved(-top, 0).paint(words, self.shape[1])
            return 0

        return self._replace(fill=fill)

    def build(self, engine: str = "auto", max_memory: int | None = None) -> OnBoard:
        """The board. For a board, `engine` is one of the values of `kernel=`."""
        board = OnBoard(self.shape, self.rule, self.edges, self.generation, engine)
        self.verify(self.fill(board.storage.edit(), 0))
        return board


class PlaneSpec(NamedTuple):
    """A plane's settings, and the way to put its cells on an empty one."""

    rule: Rule
    generation: int
    fill: Callable[[OnPlane], None]
    shape: None = None
    edges: None = None

    def build(self, engine: str = "auto", max_memory: int | None = None) -> OnPlane:
        """The plane, to be stepped by this engine."""
        plane = OnPlane(self.rule, engine, max_memory, self.generation)
        self.fill(plane)
        return plane


Spec = BoardSpec | PlaneSpec
