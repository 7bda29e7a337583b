"""A plane that can change: one square of a store (see `nodes`), within a budget of memory.

The root is centred on the origin, and is no larger than it needs to be. Room is found by growing
the store up to the budget, and then by collecting garbage, which renames every square. So a new
root is made by a function that can be run again from the start.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.infinite import tuning
from fastlife._kernels.infinite.blocks import NO_BLOCKS, Blocks
from fastlife._model.aliases import Box, Words
from fastlife._model.formatting import format_bytes

from . import nodes
from .frozen import Tree
from .nodes import BLOCK_LEVEL, ENTRIES, FIELDS, LEAF_LEVEL, MAX_LEVEL, USED, Ids

CORNERS = ((0, 0), (0, 1), (1, 0), (1, 1))  # of each quarter: is it south, and is it east?
Square = tuple[int, int]  # a name and a level

_MIN_RECORDS = 256
_MIN_LEVEL = BLOCK_LEVEL + 1  # so that the blocks of a centred root lie on multiples of 64


class _NoRoom(Exception):
    """The store is at its budget, and names are in use that a collection would change."""


class Arena:
    """A store and its root. A method that raises `MemoryError` has changed no cell.

    A collection also keeps, and renames, the squares in `pinned`, and the futures with `tag`.
    """

    def __init__(self, budget: int) -> None:
        self.budget, self.collections = budget, 0
        # The store grows fourfold, and the old and the new must fit the budget together.
        records = budget * 4 // 5 // nodes.RECORD_BYTES
        self._most = min(max(records, _MIN_RECORDS), nodes.MAX_RECORDS)
        self.store = nodes.new_store(self._size_above(tuning.FIRST_RECORDS))
        self.root, self.level = 0, _MIN_LEVEL
        self.pinned: Ids = np.zeros(0, np.int32)
        self.tag = nodes.UNTAGGED + 1
        self._tree: Tree | None = None

    # Room

    def _size_above(self, records: int) -> int:
        size = self._most
        while size // 4 > records:
            size //= 4
        return size

    def grow(self) -> bool:
        """Enlarge the store, unless it is at its budget."""
        size = self.store.table.size
        if size < self._most:
            self.store = nodes.grown(self.store, self._size_above(size))
        return size < self._most

    def collect(self, keep_futures: bool = True) -> None:
        """Free some of the store, forgetting futures if need be."""
        self.collections += 1
        store = self.store
        attempts = (True, tuning.FULLEST_WITH_FUTURES), (False, tuning.FULLEST)
        for futures, fullest in attempts[not keep_futures :]:
            roots = np.append(self.pinned, self.root).astype(np.int32)
            moved, pending = np.zeros(store.table.size, np.int32), np.empty(6 * MAX_LEVEL, np.int32)
            nodes.collect(store, roots, futures, self.tag, moved, pending)
            self.pinned[:], self.root = roots[:-1], int(roots[-1])
            used = max(store.counters[USED] + nodes.SPARE, store.counters[ENTRIES] * 4 / 3)
            if used < fullest * store.table.size:
                return
        raise self._out_of_memory()

    def _out_of_memory(self) -> MemoryError:
        return MemoryError(f"the pattern needs more than max_memory, {format_bytes(self.budget)}")

    def with_room(self, build: Callable[[], Square]) -> Square:
        """Make a square, collecting garbage and trying again if it does not fit."""
        for _ in range(2):
            try:
                return build()
            except _NoRoom:
                self.collect(keep_futures=False)
        raise self._out_of_memory()

    # Making squares, which has to be done inside `with_room` or `replace_root`

    def replace_root(self, build: Callable[[], Square]) -> None:
        """Adopt the square that a function makes."""
        self.root, self.level = self.with_room(lambda: self.resized(*build(), _MIN_LEVEL))
        self._tree = None

    def intern(self, contents: NDArray[Any]) -> Ids:
        """The names of squares given by their quarters, or of leaves given by their rows."""
        contents = contents.copy("C").view(np.int32)
        names, done = np.empty(len(contents), np.int32), 0
        while (done := nodes.intern(self.store, contents, names, done)) < len(names):
            if not self.grow():
                raise _NoRoom
        return names

    def resized(self, root: int, level: int, wanted: int) -> Square:
        """A square with empty borders added or stripped, as near to a level as it can be."""
        if wanted >= MAX_LEVEL:
            raise ValueError(f"coordinates and generations are limited to about 2^{MAX_LEVEL - 8}")
        square = np.array([root, level], np.int64)
        while not nodes.resize(self.store, square, wanted):
            if not self.grow():
                raise _NoRoom
        return int(square[0]), int(square[1])

    def block_names(self, rows: Words) -> Ids:
        """The names of blocks given by their rows."""
        halves = np.ascontiguousarray(rows).view(np.uint32)
        leaves = halves.reshape(-1, 2, 32, 2).swapaxes(2, 3).reshape(-1, 32)
        return self.intern(self.intern(leaves).reshape(-1, 4))

    def load(self, tree: Tree) -> None:
        """Replace the plane with a frozen one."""

        def build() -> Square:
            names = self.intern(tree.leaves)
            for table in tree.tables:
                names = self.intern(names[table])
            return int(names[-1]), tree.level

        self.replace_root(build)

    # Reading

    def quarters(self, node: int) -> list[int]:
        """A node's four quarters."""
        return self.store.fields[FIELDS * node : FIELDS * node + 4].tolist()

    def table_of(self, names: Sequence[int] | Ids) -> Ids:
        """A row of four quarters for each of some nodes."""
        return self.store.fields.reshape(-1, FIELDS).take(names, axis=0)[:, :4].copy()

    def _leaf_rows(self, leaves: NDArray[Any]) -> NDArray[np.uint32]:
        records = self.store.fields.view(np.uint32).reshape(-1, FIELDS)
        places = np.arange(4, dtype=np.int64) - leaves[..., None]
        return records.take(places, axis=0).reshape(*leaves.shape, 32)

    def block_rows(self, names: Sequence[int] | Ids) -> Words:
        """The reverse of `block_names`."""
        leaves = self.table_of(names).reshape(-1, 2, 2)
        west, east = self._leaf_rows(leaves.transpose(2, 0, 1))
        return np.stack([west, east], axis=-1).view(np.uint64).reshape(-1, 64)

    def tree(self) -> Tree:
        """The plane, frozen."""
        if self._tree is None:
            most = self.store.counters[USED] + self.level + 4  # with an empty square at each level
            seen, names = np.zeros(most, np.int32), np.empty(most, np.int32)
            table, ends = (
                np.empty((most, 4), np.int32),
                np.empty(self.level - LEAF_LEVEL + 2, np.int64),
            )
            nodes.tabulate(self.store, self.root, seen, names, table, ends)
            *starts, end = ends.tolist()
            table = table[: starts[-1]].copy()
            tables = [table[start:stop] for start, stop in itertools.pairwise(starts)]
            self._tree = Tree(self._leaf_rows(names[starts[-1] : end]), tuple(reversed(tables)))
        return self._tree

    def blocks(self, box: Box | None = None) -> Blocks:
        """The blocks with cells that touch a box, or all of them."""
        if not self.root:
            return NO_BLOCKS
        half = 1 << self.level - 1
        top, left, bottom, right = box or (-half, -half, half, half)
        squares = [(self.root, -half, -half)]
        for level in range(self.level - 1, BLOCK_LEVEL - 1, -1):
            side, parents, squares = 1 << level, squares, []
            above, beside = top - side, left - side
            for node, y, x in parents:
                a, b, c, d = self.quarters(node)
                south, east = y + side, x + side
                for square in (a, y, x), (b, y, east), (c, south, x), (d, south, east):
                    if square[0] and above < square[1] < bottom and beside < square[2] < right:
                        squares.append(square)
        rows = self.block_rows([node for node, _, _ in squares])
        return Blocks([(y >> 6, x >> 6) for _, y, x in squares], rows)
