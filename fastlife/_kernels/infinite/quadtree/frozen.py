"""A frozen quadtree: a whole plane as a few plain arrays, however many cells it has.

This is how an infinite board is measured, compared, copied, pickled and written as macrocell.
There is a table for each level, from the 32 × 32 leaves up. A row lists four quarters by their
rows in the table below, and row 0 is always the empty square. The root is the last row of the last
table, and is centred on the origin.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.cells.bits import count_each
from fastlife._model.aliases import Box, Numbers

from .nodes import LEAF_LEVEL, Ids


def _exact(numbers: Numbers, bits: int) -> Numbers:
    return numbers.astype(object) if bits > 61 and numbers.dtype != object else numbers


def _totals(counts: Numbers, table: Ids, level: int) -> Numbers:
    """For each row, the sum of its quarters' counts, which is at most 4**level."""
    totals: Numbers = np.add.reduce(_exact(counts, 2 * level).take(table.T))
    return totals


@dataclass(frozen=True, eq=False)
class Tree:
    """Equal planes give equal arrays, if the trees came from `Arena.tree`."""

    leaves: NDArray[np.uint32]
    tables: tuple[Ids, ...]

    @property
    def level(self) -> int:
        """The root's side is 2**level."""
        return LEAF_LEVEL + len(self.tables)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Tree)
            and self.level == other.level
            and all(map(np.array_equal, (self.leaves, *self.tables), (other.leaves, *other.tables)))
        )

    def _grown(self, level: int) -> "Tree":
        """The same plane, with a root of at least this level."""
        tables = list(self.tables)
        for _ in range(level - self.level):
            quarters = tables.pop()[-1]
            inner = np.vstack([np.zeros_like(quarters), np.diag(quarters)[:, ::-1]])
            tables += inner, np.outer([0, 1], np.where(quarters, [1, 2, 3, 4], 0)).astype(np.int32)
        return Tree(self.leaves, tuple(tables))

    def _rearranged(self, cells: Callable[[Any], Any], quarters: list[int]) -> "Tree":
        """The same change to every square: to each leaf's 32 × 32 cells, and to all quarters."""
        bits = np.unpackbits(self.leaves.view(np.uint8), axis=1, bitorder="little")
        bits = cells(bits.reshape(-1, 32, 32)).reshape(bits.shape)
        leaves = np.packbits(bits, axis=1, bitorder="little").view(np.uint32)
        return Tree(leaves, tuple(table.take(quarters, axis=1) for table in self.tables))

    def mirrored(self, axis: int) -> "Tree":
        """The plane with each row r at -1 - r, or each column."""
        return self._rearranged(
            lambda bits: np.flip(bits, axis + 1), [1, 0, 3, 2] if axis else [2, 3, 0, 1]
        )

    def transposed(self) -> "Tree":
        """The plane with rows for columns."""
        return self._rearranged(lambda bits: bits.swapaxes(1, 2), [0, 2, 1, 3])

    def combined(self, other: "Tree", operation: Callable[[Any, Any], Any]) -> "Tree":
        """A bitwise operation of two planes, at the cost of their distinct pairs of squares.

        Squares of the result may be equal or empty without having the same name.
        """
        a, b = self._grown(other.level), other._grown(self.level)
        left, right = (np.array([0, len(tree.tables[-1]) - 1], np.int64) for tree in (a, b))
        tables: list[Ids] = []
        for mine, theirs in zip(a.tables[::-1], b.tables[::-1], strict=True):
            quarters = mine[left].astype(np.int64) << 32 | theirs[right]
            pairs, names = np.unique(quarters.ravel(), return_inverse=True)
            tables.insert(0, names.reshape(-1, 4).astype(np.int32))
            left, right = pairs >> 32, pairs & 0xFFFFFFFF
        return Tree(operation(a.leaves[left], b.leaves[right]), tuple(tables))

    def populations(self) -> Iterator[Numbers]:
        """The live cells of every square, a level at a time from the leaves up."""
        counts = count_each(self.leaves.view(np.uint64)[:, None])
        yield counts
        for level, table in enumerate(self.tables, LEAF_LEVEL + 1):
            counts = _totals(counts, table, level)
            yield counts

    @functools.cached_property
    def population(self) -> int:
        """The number of live cells."""
        *_, counts = self.populations()
        return int(counts[-1])

    @functools.cached_property
    def block_count(self) -> int:
        """The number of 64 × 64 blocks that have cells."""
        counts: Numbers = self.tables[0].max(axis=1).clip(0, 1).astype(np.int64)
        for level, table in enumerate(self.tables[1:], 1):
            counts = _totals(counts, table, level)
        return int(counts[-1])

    @functools.cached_property
    def bounds(self) -> Box | None:
        """The smallest box that holds every live cell."""
        if not self.tables[-1].any():
            return None
        rows = self.leaves != 0
        places = np.arange(32, dtype=np.int64)
        columns = np.bitwise_or.reduce(self.leaves, axis=1)[:, None] >> places & 1
        # The empty margin of each square, at its top, left, bottom and right.
        sides = rows, columns, rows[:, ::-1], columns[:, ::-1]
        margins = np.stack([side.argmax(axis=1) for side in sides], axis=1)
        far_half = np.array([[0, 0, 1, 1], [0, 1, 1, 0], [1, 0, 0, 1], [1, 1, 0, 0]], np.int64)
        for level, table in enumerate(self.tables, LEAF_LEVEL):
            margins = _exact(margins, level + 2)
            margins[0] = 2 << level
            margins = (margins[table] + _exact(far_half, level + 2) * (1 << level)).min(axis=1)
        top, left, bottom, right = (int(margin) - (1 << self.level - 1) for margin in margins[-1])
        return top, left, -bottom, -right

    def density(self, level: int, top: int, left: int, shape: tuple[int, int]) -> NDArray[Any]:
        """The share of live cells in each of a grid of squares of one level, leaves or larger.

        `top` and `left` count squares from the origin.
        """
        if level >= self.level:
            return self._grown(level + 1).density(level, top, left, shape)
        # Each pass refines a grid of names to the part of the next level that is needed.
        names, y, x = np.array([[len(self.tables[-1]) - 1]], np.int32), 0, 0
        top, left = (n + (1 << self.level - level - 1) for n in (top, left))
        for depth in range(self.level - level - 1, -1, -1):
            height, width = names.shape
            names = self.tables[level + depth - LEAF_LEVEL][names].reshape(height, width, 2, 2)
            names = names.swapaxes(1, 2).reshape(2 * height, 2 * width)
            rows = np.arange((top + shape[0] - 1 >> depth) - (top >> depth) + 1, dtype=np.int64)
            columns = np.arange(
                (left + shape[1] - 1 >> depth) - (left >> depth) + 1, dtype=np.int64
            )
            names = _take(
                _take(names, rows, (top >> depth) - 2 * y).T, columns, (left >> depth) - 2 * x
            ).T
            y, x = top >> depth, left >> depth
        counts = list(self.populations())[level - LEAF_LEVEL]
        shares = (counts / (1 << 2 * level)).astype(float)
        return np.where(counts > 0, np.maximum(shares, 1e-30), 0)[names]


def _take(names: Ids, indices: NDArray[Any], offset: int) -> Ids:
    """Some rows of a grid of names, which is empty beyond its edges."""
    indices = indices + max(-len(indices), min(offset, len(names)))
    inside = (indices >= 0) & (indices < len(names))
    return np.where(inside[:, None], names[indices * inside], 0)
