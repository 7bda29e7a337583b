"""`Task`: everything about a request to advance some cells, except the cells themselves."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from .aliases import Shape
from .draws import Draws
from .edges import Edges
from .rule import Rule, most_states

# How an array lies in memory: row by row, column by column, in neither way, or at odd addresses.
# There may be gaps between one board's rows or columns, though not within a stack in C order.
Order = Literal["C", "F", "strided", "unaligned"]


class Task(NamedTuple):
    """A request whose arguments have been checked. By default its cells are bytes of 0 and 1."""

    shape: tuple[int, ...]  # a board's height and width, perhaps after the axes of a stack
    generations: int
    rules: tuple[Rule, ...]  # one, or one for each board of a stack
    edges: Edges
    thread_limit: int | None = None
    kernel: str = "auto"  # the user's choice
    dtype: np.dtype[Any] = np.dtype(np.int8)
    order: Order = "C"
    alive: float = 1  # the value of a live cell
    in_place: bool = True
    resident: bool = False  # whether the cells stay in the back end between calls
    draws: Draws | None = None  # if there is noise

    @property
    def rule(self) -> Rule:
        """The rule of a single board."""
        return self.rules[0]

    @property
    def states(self) -> int:
        """The most that any of its rules has."""
        return most_states(self.rules)

    @property
    def speciality(self) -> str | None:
        """What it needs that ordinary back ends know nothing of: "cuda" or "noise"."""
        if self.kernel == "cuda":
            return "cuda"
        return "noise" if self.draws else None

    @property
    def board_shape(self) -> Shape:
        """The height and width of each board."""
        return self.shape[-2], self.shape[-1]

    @property
    def is_stack(self) -> bool:
        """Whether the array has more axes than one board's."""
        return len(self.shape) > 2

    @property
    def cell_count(self) -> int:
        """The cells of all the boards together."""
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """The memory that they take."""
        return self.cell_count * self.dtype.itemsize

    @property
    def on_bytes(self) -> "Task":
        """The same task, for a contiguous copy with a byte for each cell."""
        return self._replace(dtype=np.dtype(np.int8), order="C", alive=1, in_place=True)

    def for_board(self, n: int) -> "Task":
        """The part of a stack's task that is for one board."""
        rule = self.rules[n % len(self.rules)]
        draws = self.draws and self.draws.of_boards(slice(n, n + 1))
        return self._replace(shape=self.board_shape, rules=(rule,), draws=draws)

    @property
    def transposed(self) -> "Task":
        """The same task, for the transpose of a board in Fortran order."""
        return self._replace(
            shape=self.shape[::-1],
            rules=(self.rule.transposed,),
            edges=self.edges.transposed,
            order="C",
        )
