"""A plane that can change: one node of a store (see `nodes`), within a limit on memory.

The root is centred on the origin, and is no larger than it needs to be. Room is found by growing
the store up to the limit, and after that by collecting garbage, which changes every id. So a new
root is always made by a function that can be run again from the start.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.infinite.blocks import BLOCK_WORDS, NO_BLOCKS, Blocks
from fastlife._model.aliases import Box, Words
from fastlife._model.formatting import format_bytes

from . import garbage, nodes
from .frozen import Tree
from .nodes import BLOCK_LEVEL, EMPTY, ENTRIES, FIELDS, LEAF_LEVEL, LEAF_SIDE, MAX_LEVEL, USED, Ids

Root = tuple[int, int]  # a node's id and its level

NO_IDS = np.zeros(0, np.int32)

_MIN_LEVEL = BLOCK_LEVEL + 1  # so that the blocks of a centred root lie on multiples of 64
_MIN_RECORDS = 256
_FIRST_RECORDS = 1 << 14  # a store starts with more than this, if its limit allows
_GROWTH = 4  # the factor by which a store grows

# How full a collection may leave the store. Any fuller, and the next would come too soon.
_FULLEST_WITH_RESULTS = 0.6
_FULLEST = 0.9


class _NoRoom(Exception):
    """The store is at its limit, and ids are in use that a collection would change."""


class MutableTree:
    """A store and its root. A method that raises `MemoryError` has changed no cell."""

    def __init__(self, max_memory: int) -> None:
        self.max_memory = max_memory
        # While the store grows, the old one and the new one must fit in memory together.
        records = max_memory * _GROWTH // (_GROWTH + 1) // nodes.RECORD_BYTES
        self._most_records = min(max(records, _MIN_RECORDS), nodes.MAX_RECORDS)
        self.store = nodes.new_store(self._size_above(_FIRST_RECORDS))
        self.root = EMPTY
        self.level = _MIN_LEVEL
        self.pinned: Ids = NO_IDS  # further ids, which a collection keeps and updates in place
        self.tag = nodes.UNTAGGED + 1  # that of the partial results which are worth keeping
        self.collections = 0
        self._snapshot: Tree | None = None

    # Finding room

    def _size_above(self, records: int) -> int:
        """The next size of store. Sizes are chosen so that the last is exactly the limit."""
        size = self._most_records
        while size // _GROWTH > records:
            size //= _GROWTH
        return size

    def grow(self) -> bool:
        """Enlarge the store. Returns False if it is already at its limit."""
        size = self.store.table.size
        if size >= self._most_records:
            return False
        self.store = nodes.grown(self.store, self._size_above(size))
        return True

    def collect(self, *, keep_results: bool = True) -> None:
        """Collect garbage. The nodes' results go too, if too little is freed otherwise."""
        self.collections += 1
        if keep_results and self._collect(keep_results=True) < _FULLEST_WITH_RESULTS:
            return
        if self._collect(keep_results=False) >= _FULLEST:
            raise self._out_of_memory()

    def _collect(self, *, keep_results: bool) -> float:
        """Collect once, and return how full the store is, by the measure of `has_room`."""
        roots = np.append(self.pinned, self.root).astype(np.int32)
        garbage.collect(self.store, roots, keep_results=keep_results, tag=self.tag)
        self.pinned[:] = roots[:-1]
        self.root = int(roots[-1])
        records = self.store.counters[USED] + nodes.SPARE_RECORDS
        slots = self.store.counters[ENTRIES] * 4 / 3
        return max(records, slots) / self.store.table.size

    def _out_of_memory(self) -> MemoryError:
        memory = format_bytes(self.max_memory)
        return MemoryError(f"the pattern needs more than max_memory, {memory}")

    def with_room(self, build: Callable[[], Root]) -> Root:
        """Make a node. If it does not fit, collect garbage and try once more."""
        for _ in range(2):
            try:
                return build()
            except _NoRoom:
                self.collect(keep_results=False)
        raise self._out_of_memory()

    def replace_root(self, build: Callable[[], Root]) -> None:
        """Make a node, as `with_room` does, and adopt it as the plane."""
        self.root, self.level = self.with_room(lambda: self.resized(*build(), _MIN_LEVEL))
        self._snapshot = None

    def load(self, tree: Tree) -> None:
        """Replace the plane with a snapshot."""

        def build() -> Root:
            ids = self.intern(tree.leaves)
            for table in tree.tables:
                ids = self.intern(ids[table])
            return int(ids[-1]), tree.level

        self.replace_root(build)

    # Making squares, which has to be done inside `with_room` or `replace_root`

    def _grow_or_give_up(self) -> None:
        if not self.grow():
            raise _NoRoom

    def intern(self, contents: NDArray[Any]) -> Ids:
        """The ids of nodes that are given by their quadrants, or of leaves given by their rows."""
        contents = contents.copy("C").view(np.int32)
        ids = np.empty(len(contents), np.int32)
        done = 0
        while (done := nodes.intern(self.store, contents, ids, done)) < len(ids):
            self._grow_or_give_up()
        return ids

    def intern_blocks(self, rows: Words) -> Ids:
        """The ids of blocks that are given by their rows."""
        halves = np.ascontiguousarray(rows).view(np.uint32)
        # The axes are the block, north or south, the row, and west or east.
        leaves = halves.reshape(-1, 2, LEAF_SIDE, 2).swapaxes(2, 3).reshape(-1, LEAF_SIDE)
        return self.intern(self.intern(leaves).reshape(-1, 4))

    def resized(self, node: int, level: int, wanted: int) -> Root:
        """A node with empty space added or stripped, to be as near to a level as it can."""
        if wanted >= MAX_LEVEL:
            raise ValueError(f"coordinates and generations are limited to about 2^{MAX_LEVEL - 8}")
        root = np.array([node, level], np.int64)
        while not nodes.resize(self.store, root, wanted):
            self._grow_or_give_up()
        return int(root[nodes.ROOT_ID]), int(root[nodes.ROOT_LEVEL])

    # Reading

    def quadrants(self, node: int) -> list[int]:
        """A node's four quadrants: nw, ne, sw and se."""
        return self.store.fields[FIELDS * node : FIELDS * node + 4].tolist()

    def quadrant_table(self, ids: Sequence[int] | Ids) -> Ids:
        """A row of four quadrants for each of some nodes."""
        return self.store.fields.reshape(-1, FIELDS).take(ids, axis=0)[:, :4].copy()

    def _leaf_rows(self, leaves: NDArray[Any]) -> NDArray[np.uint32]:
        records = self.store.fields.view(np.uint32).reshape(-1, FIELDS)
        indices = -leaves[..., None] + np.arange(nodes.LEAF_RECORDS, dtype=np.int64)
        return records.take(indices, axis=0).reshape(*leaves.shape, LEAF_SIDE)

    def block_rows(self, ids: Sequence[int] | Ids) -> Words:
        """The reverse of `intern_blocks`."""
        leaves = self.quadrant_table(ids).reshape(-1, 2, 2)
        west, east = self._leaf_rows(leaves.transpose(2, 0, 1))
        return np.stack([west, east], axis=-1).view(np.uint64).reshape(-1, BLOCK_WORDS)

    def tree(self) -> Tree:
        """A snapshot of the plane."""
        if self._snapshot is None:
            self._snapshot = self._take_snapshot()
        return self._snapshot

    def _take_snapshot(self) -> Tree:
        most = self.store.counters[USED] + self.level + 4  # with an empty square at each level
        levels = self.level - LEAF_LEVEL + 1
        places = np.zeros(most, np.int32)
        ids = np.empty(most, np.int32)
        table = np.empty((most, 4), np.int32)
        bounds = np.empty(levels + 1, np.int64)
        nodes.tabulate(self.store, self.root, places, ids, table, bounds)

        *starts, end = bounds.tolist()
        first_leaf = starts[-1]
        table = table[:first_leaf].copy()
        tables = [table[start:stop] for start, stop in itertools.pairwise(starts)]
        return Tree(self._leaf_rows(ids[first_leaf:end]), tuple(reversed(tables)))

    def blocks(self, box: Box | None = None) -> Blocks:
        """The blocks that have live cells and touch a box, or all that have live cells."""
        if not self.root:
            return NO_BLOCKS
        half = 1 << (self.level - 1)
        top, left, bottom, right = box or (-half, -half, half, half)
        squares = [(self.root, -half, -half)]  # each with its corner
        for level in reversed(range(BLOCK_LEVEL, self.level)):
            side = 1 << level
            above = top - side
            beside = left - side
            parents = squares
            squares = []
            for parent, north, west in parents:
                nw, ne, sw, se = self.quadrants(parent)
                south = north + side
                east = west + side
                quadrants = (
                    (nw, north, west),
                    (ne, north, east),
                    (sw, south, west),
                    (se, south, east),
                )
                for node, y, x in quadrants:
                    if node and above < y < bottom and beside < x < right:
                        squares.append((node, y, x))
        rows = self.block_rows([node for node, _, _ in squares])
        return Blocks([(y >> BLOCK_LEVEL, x >> BLOCK_LEVEL) for _, y, x in squares], rows)
