"""A snapshot of a quadtree: a whole plane as a few plain arrays, however many cells it has.

This is how an infinite board is measured, compared, copied, pickled and written as macrocell.

The leaves are an array with 32 rows of 32 bits for each. Every level above them has a table, with
a row for each node. The row lists the quadrants nw, ne, sw and se, by their indices in the level
below. Index 0 is always the empty square. The root is the last row of the last table, and is
centred on the origin.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.cells.bits import count_each
from fastlife._model.aliases import Box, Numbers, Shape

from .nodes import LEAF_LEVEL, LEAF_SIDE, NE, NW, SE, SW, Ids

_SAFE_BITS = 61  # numbers up to this size can be added in an int64
_LEAST_DENSITY = 1e-30  # for a square that has any live cells, however large it is

# Whether each quadrant is in the half that is far from its parent's top, left, bottom and right.
_IS_FAR = np.array([[0, 0, 1, 1], [0, 1, 1, 0], [1, 0, 0, 1], [1, 1, 0, 0]], np.int64)


@dataclass(frozen=True, eq=False)
class Tree:
    """A snapshot. Equal planes have equal arrays, if both came from `MutableTree.tree`."""

    leaves: NDArray[np.uint32]
    tables: tuple[Ids, ...]  # from the level above the leaves up to the root

    @property
    def level(self) -> int:
        """The root's side is 2**level."""
        return LEAF_LEVEL + len(self.tables)

    @property
    def _root(self) -> int:
        return len(self.tables[-1]) - 1

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Tree)
            and self.level == other.level
            and np.array_equal(self.leaves, other.leaves)
            and all(map(np.array_equal, self.tables, other.tables))
        )

    # New trees

    def _grown(self, level: int) -> "Tree":
        """The same plane, with a root of at least this level."""
        tables = list(self.tables)
        for _ in range(level - self.level):
            # Each quadrant of the root goes into the innermost corner of a new node.
            quadrants = tables.pop()[-1]
            new_nodes = np.zeros((5, 4), np.int32)
            new_nodes[[1, 2, 3, 4], [SE, SW, NE, NW]] = quadrants
            new_root = np.zeros((2, 4), np.int32)
            new_root[1] = np.where(quadrants, [1, 2, 3, 4], 0)
            tables += new_nodes, new_root
        return Tree(self.leaves, tuple(tables))

    def _rearranged(self, move_cells: Callable[[Any], Any], order: list[int]) -> "Tree":
        """The tree with every leaf's cells moved, and every node's quadrants in a new order."""
        bits = np.unpackbits(self.leaves.view(np.uint8), axis=1, bitorder="little")
        moved = move_cells(bits.reshape(-1, LEAF_SIDE, LEAF_SIDE)).reshape(bits.shape)
        leaves = np.packbits(moved, axis=1, bitorder="little").view(np.uint32)
        return Tree(leaves, tuple(table.take(order, axis=1) for table in self.tables))

    def mirrored(self, axis: int) -> "Tree":
        """The plane with each row r moved to -1 - r for axis 0, or each column for axis 1."""
        order = [NE, NW, SE, SW] if axis else [SW, SE, NW, NE]
        return self._rearranged(lambda leaves: np.flip(leaves, axis + 1), order)

    def transposed(self) -> "Tree":
        """The plane with its rows and columns exchanged."""
        return self._rearranged(lambda leaves: leaves.swapaxes(1, 2), [NW, SW, NE, SE])

    def combined(self, other: "Tree", operation: Callable[[Any, Any], Any]) -> "Tree":
        """A bitwise operation on two planes, at the cost of their distinct pairs of squares.

        Squares of the result may be equal, or empty, without having the same index.
        """
        left_tree = self._grown(other.level)
        right_tree = other._grown(self.level)
        # The pairs of squares that lie on top of each other at the present level.
        left = np.array([0, left_tree._root], np.int64)
        right = np.array([0, right_tree._root], np.int64)
        tables: list[Ids] = []
        levels = zip(reversed(left_tree.tables), reversed(right_tree.tables), strict=True)
        for left_table, right_table in levels:
            pairs = (left_table[left].astype(np.int64) << 32) | right_table[right]
            distinct, indices = np.unique(pairs.ravel(), return_inverse=True)
            tables.insert(0, indices.reshape(-1, 4).astype(np.int32))
            left = distinct >> 32
            right = distinct & 0xFFFFFFFF
        return Tree(operation(left_tree.leaves[left], right_tree.leaves[right]), tuple(tables))

    # Measurements

    def populations(self) -> Iterator[Numbers]:
        """The number of live cells in every square, a level at a time from the leaves up."""
        counts = count_each(self.leaves.view(np.uint64)[:, None])
        yield counts
        for level, table in enumerate(self.tables, LEAF_LEVEL + 1):
            counts = _totals(counts, table, level)
            yield counts

    @functools.cached_property
    def population(self) -> int:
        """The number of live cells."""
        *_, counts = self.populations()
        return int(counts[self._root])

    @functools.cached_property
    def block_count(self) -> int:
        """The number of 64 × 64 blocks that have live cells."""
        blocks, *above = self.tables
        counts: Numbers = np.where(blocks.any(axis=1), 1, 0).astype(np.int64)
        for height, table in enumerate(above, 1):
            counts = _totals(counts, table, height)
        return int(counts[self._root])

    @functools.cached_property
    def bounds(self) -> Box | None:
        """The smallest box that holds every live cell, or None if there are none."""
        if not self.tables[-1].any():
            return None
        # A square's margins are its empty space at the top, left, bottom and right.
        live_rows = self.leaves != 0
        column_masks = np.bitwise_or.reduce(self.leaves, axis=1)
        live_columns = (column_masks[:, None] >> np.arange(LEAF_SIDE, dtype=np.int64)) & 1
        sides = live_rows, live_columns, live_rows[:, ::-1], live_columns[:, ::-1]
        margins = np.stack([side.argmax(axis=1) for side in sides], axis=1)
        for level, table in enumerate(self.tables, LEAF_LEVEL):
            margins = _wide_enough(margins, level + 2)
            margins[0] = 2 << level  # so that the empty square is never the nearest
            offsets = _wide_enough(_IS_FAR, level + 2) * (1 << level)
            margins = (margins[table] + offsets).min(axis=1)
        top, left, bottom, right = map(int, margins[self._root])
        half = 1 << (self.level - 1)
        return top - half, left - half, half - bottom, half - right

    def density(self, level: int, top: int, left: int, shape: Shape) -> NDArray[Any]:
        """The fraction of cells that are alive in each of a grid of squares, leaves or larger.

        `top` and `left` count squares of that level from the origin.
        """
        if level >= self.level:
            return self._grown(level + 1).density(level, top, left, shape)
        counts = list(self.populations())[level - LEAF_LEVEL]
        fractions = (counts / 4**level).astype(float)
        densities = np.where(counts > 0, np.maximum(fractions, _LEAST_DENSITY), 0)
        return densities[self._squares_in(level, top, left, shape)]

    def _squares_in(self, level: int, top: int, left: int, shape: Shape) -> Ids:
        """The indices of a grid of squares of a level below the root's."""
        half = 1 << (self.level - level - 1)
        top += half
        left += half
        height, width = shape
        # Each pass splits the grid's squares into quadrants, and keeps those that are needed.
        grid = np.array([[self._root]], np.int32)
        y, x = 0, 0  # of the grid's corner, in its own squares from the root's corner
        for levels_left in reversed(range(self.level - level)):
            rows, columns = grid.shape
            quadrants = self.tables[level + levels_left - LEAF_LEVEL][grid]
            quadrants = quadrants.reshape(rows, columns, 2, 2)
            grid = quadrants.swapaxes(1, 2).reshape(2 * rows, 2 * columns)
            first_y, last_y = top >> levels_left, (top + height - 1) >> levels_left
            first_x, last_x = left >> levels_left, (left + width - 1) >> levels_left
            grid = _take_rows(grid, first_y - 2 * y, last_y - first_y + 1)
            grid = _take_rows(grid.T, first_x - 2 * x, last_x - first_x + 1).T
            y, x = first_y, first_x
        return grid


def _wide_enough(numbers: Numbers, bits: int) -> Numbers:
    """The numbers as Python ints, if an int64 might not hold so many bits."""
    if bits > _SAFE_BITS and numbers.dtype != object:
        return numbers.astype(object)
    return numbers


def _totals(counts: Numbers, table: Ids, level: int) -> Numbers:
    """For each node of a table, the sum of its quadrants' counts, which is at most 4**level."""
    totals: Numbers = np.add.reduce(_wide_enough(counts, 2 * level).take(table.T))
    return totals


def _take_rows(grid: Ids, start: int, count: int) -> Ids:
    """Some consecutive rows of a grid, which is empty beyond its edges."""
    start = max(-count, min(start, len(grid)))  # so that it fits an int64
    rows = np.arange(start, start + count, dtype=np.int64)
    inside = (rows >= 0) & (rows < len(grid))
    taken = np.zeros((count, grid.shape[1]), np.int32)
    taken[inside] = grid[rows[inside]]
    return taken
