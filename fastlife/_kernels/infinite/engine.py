"""The interface that the infinite engines share."""

from typing import Protocol

from fastlife._model.aliases import Box

from .blocks import Blocks
from .quadtree.frozen import Tree


class Engine(Protocol):
    """An infinite plane. A method that raises `MemoryError` has changed no cell."""

    name: str
    cost: float  # the work done so far, in typical nanoseconds

    def advance(self, generations: int, limit: int | None, effort: float = ...) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""

    def blocks(self, box: Box | None = None) -> Blocks:
        """The blocks with cells that touch a box, or all of them."""

    def edit(self, box: Box | None, added: Blocks) -> None:
        """Clear a box, if given, and bring some cells to life in it."""

    def tree(self) -> Tree:
        """The plane, frozen. This is a copy, which the engine's budget does not bound."""

    def copy(self) -> "Engine":
        """An independent engine with the same cells."""

    @property
    def population(self) -> int: ...
    @property
    def bounds(self) -> Box | None: ...
    @property
    def block_count(self) -> int: ...
