"""A pattern's spec: its settings, and the way to make its cells, before any are in memory.

Files are read as specs. So flags can change a rule or an edge before a board is built, and each MPI
rank can build only its own rows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from fastlife._convert import checks, states
from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells import soup
from fastlife._kernels.cells.bits import blank_rows, copy_rows, has_states
from fastlife._model.aliases import Rows, Shape, Words
from fastlife._model.edges import Edges
from fastlife._model.family import MAX_STATES
from fastlife._model.rule import LIFE, Rule

from .on_board import OnBoard
from .on_plane import OnPlane


class BoardSpec(NamedTuple):
    """A board's settings, and the way to make any of its rows.

    `fill(rows, top)` writes the rows from `top` on into zeroed ones, which are packed unless it
    `fills_states`. What it returns, summed over the whole board, goes to `verify`, which raises if
    the source was damaged.
    """

    shape: Shape
    rule: Rule
    edges: Edges
    generation: int = 0
    fill: Callable[[Rows, int], int] = lambda rows, top: 0
    verify: Callable[[int], None] = lambda total: None
    fills_states: bool = False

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

        def fill(rows: Rows, top: int) -> int:
            for cells in parts:
                cells.moved(-top, 0).paint(rows, self.shape[1])
            return 0

        has_any_states = any(cells.states is not None for cells in parts)
        return self._replace(fill=fill, fills_states=has_any_states)

    def write(self, rows: Rows, top: int) -> int:
        """As `fill`, for rows in the form that goes with the rule, which may have been changed."""
        _, width = self.shape
        filled = rows
        if has_states(rows) != self.fills_states:
            filled = blank_rows((len(rows), width), MAX_STATES if self.fills_states else 2)
        checksum = self.fill(filled, top)
        if self.fills_states:
            states.check_highest(filled, self.rule)
        if filled is not rows:
            copy_rows(rows, filled, width)
        return checksum

    def build(self, engine: str = "auto", max_memory: int | None = None) -> OnBoard:
        """The board. For a board, `engine` is one of the values of `kernel=`."""
        board = OnBoard(self.shape, self.rule, self.edges, self.generation, engine)
        self.verify(self.write(board.storage.edit(), 0))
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


def built_to_read(spec: Spec) -> OnBoard | OnPlane:
    """A pattern with a spec's cells, under a stand-in for its rule, which a plane might refuse."""
    rule = Rule.parse(f"//{spec.rule.states}") if spec.rule.states > 2 else LIFE
    return spec._replace(rule=rule).build()
