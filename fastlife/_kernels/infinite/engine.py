"""The interface that the infinite engines share."""

from typing import Protocol

from fastlife._model.aliases import Box

from .blocks import Blocks
from .quadtree.frozen import Tree


class Engine(Protocol):
    """An infinite plane. A method that raises `MemoryError` has changed no cell."""

    name: str
    cost: float  # the work done so far, in typical nanoseconds (see `tuning`)

    def advance(self, generations: int, thread_limit: int | None, max_cost: float = ...) -> int:
        """Work towards so many generations, stopping at about `max_cost`.

        Returns how many generations were completed, which may be none.
        """

    def blocks(self, box: Box | None = None) -> Blocks:
        """The blocks that have live cells and touch a box, or all that have live cells."""

    def edit(self, box: Box | None, added: Blocks) -> None:
        """Clear a box, if one is given, and bring some cells to life in it."""

    def tree(self) -> Tree:
        """A snapshot of the plane. It is a copy, which does not count towards `max_memory`."""

    def copy(self) -> "Engine":
        """An independent engine with the same cells."""

    @property
    def population(self) -> int:
        """The number of live cells."""

    @property
    def bounds(self) -> Box | None:
        """The smallest box that holds every live cell, or None if there are none."""

    @property
    def block_count(self) -> int:
        """About how many blocks have live cells."""
