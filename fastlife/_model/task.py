"""A call of `step` or `evolve` on an array, with everything checked and all but the cells known."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .aliases import Shape
from .edges import Edges
from .rule import Rule


class Task(NamedTuple):
    """What to do with contiguous, aligned boards that have cells."""

    shape: Shape
    dtype: np.dtype[Any]
    one: int  # how a live cell looks, seen as a signed integer
    generations: int
    rule: Rule
    edges: Edges
    in_place: bool

    @property
    def size(self) -> int:
        """A board's bytes."""
        return self.shape[0] * self.shape[1] * self.dtype.itemsize

    @property
    def transposed(self) -> "Task":
        """The same task, for the boards' transposes."""
        shape, rule, edges = self.shape[::-1], self.rule.transposed, self.edges.transposed
        return self._replace(shape=shape, rule=rule, edges=edges)


# Does a task to a board; unless that is in place, a second argument is the board to start from.
# It returns something true if a cell is neither 0 nor `one`, and has then changed no cell of those.
Stepper = Callable[..., object]
