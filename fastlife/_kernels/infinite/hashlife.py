"""The HashLife engine: an infinite plane as one square of a store, good for regular patterns.

`nodes` explains the store and `jumps` the algorithm. This module keeps the root, which is centred
on the origin and no larger than it needs to be; finds room, by growing the store up to its budget
and then by collecting garbage; and builds edited planes, a level at a time and without recursion,
since a plane may be thousands of levels deep.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels import tuning
from fastlife._kernels.circuits import rule_table
from fastlife._kernels.machine.vector import aligned
from fastlife._model.aliases import Box, Words
from fastlife._model.figures import format_bytes

from . import jumps
from .blocks import NO_BLOCKS, Blocks, clip, erase
from .quadtree import nodes
from .quadtree.frozen import Tree
from .quadtree.nodes import BLOCK_LEVEL, ENTRIES, FIELDS, MAX_LEVEL, USED, Ids

_QUARTERS = ((0, 0), (0, 1), (1, 0), (1, 1))
_MIN_RECORDS = 256
_MIN_LEVEL = BLOCK_LEVEL + 1  # so that the blocks of a centred root lie on multiples of 64

Recipe = Hashable  # a finished square's name, or any tuple that describes one still to be built


class _NoRoom(Exception):
    """The store is at its budget, and names are in use that a collection would change."""


class HashLife:
    """An engine (see `engine`) made of remembered squares."""

    name = "hashlife"

    def __init__(self, rule: int, budget: int) -> None:
        self.rule, self.budget = rule, budget
        self.cost = 0.0
        self.collections = 0
        # The store grows fourfold, and the old and the new must fit the budget together.
        self._most = min(
            max(budget * 4 // 5 // nodes.RECORD_BYTES, _MIN_RECORDS), nodes.MAX_RECORDS
        )
        self._store = nodes.new_store(self._size_above(1 << 14))
        self._root, self._level = 0, _MIN_LEVEL
        self._tree: Tree | None = None
        self._block = aligned(64)
        self._status = np.zeros(jumps.STATUS, np.int64)
        self._status[jumps.JUMP_TAG] = nodes.UNTAGGED + 1
        self._frames = np.zeros(0, np.int32)
        self._progress = np.zeros((0, 3), np.int64)
        self._jump = self._tagged_jump = 0  # the one under way, and the one that tags refer to

    # Room

    def _size_above(self, records: int) -> int:
        size = self._most
        while size // 4 > records:
            size //= 4
        return size

    def _grow(self) -> bool:
        size = self._store.table.size
        if size < self._most:
            self._store = nodes.grown(self._store, self._size_above(size))
        return size < self._most

    def _collect(self, keep_futures: bool = True) -> None:
        """Free at least a tenth of the store, forgetting futures if need be."""
        self.collections += 1
        store = self._store
        live = (
            self._frames[jumps.FRAME * self._status[jumps.LEVEL] :]
            if self._jump
            else self._frames[:0]
        )
        for futures, fullest in ((True, 0.6), (False, 0.9))[not keep_futures :]:
            roots = np.append(live, self._root).astype(np.int32)
            moved, pending = np.zeros(store.table.size, np.int32), np.empty(6 * MAX_LEVEL, np.int32)
            nodes.collect(store, roots, futures, self._status[jumps.JUMP_TAG], moved, pending)
            live[:], self._root = roots[:-1], int(roots[-1])
            self._frames[: self._frames.size - live.size] = 0
            used = max(store.counters[USED] + 64, store.counters[ENTRIES] * 4 / 3)
            if used < fullest * store.table.size:
                return
        raise self._out_of_memory()

    def _out_of_memory(self) -> MemoryError:
        self._jump = 0
        return MemoryError(f"the pattern needs more than max_memory, {format_bytes(self.budget)}")

    def _replace_root(self, build: Callable[[], tuple[int, int]]) -> None:
        """Adopt a new root and level, collecting garbage and trying again if they do not fit."""
        root, level = self._with_room(lambda: self._resized(*build(), _MIN_LEVEL))
        self._root, self._level, self._tree, self._jump = root, level, None, 0

    def _with_room(self, build: Callable[[], tuple[int, int]]) -> tuple[int, int]:
        for _ in range(2):
            try:
                return build()
            except _NoRoom:
                self._collect(keep_futures=False)
        raise self._out_of_memory()

    def _intern(self, contents: NDArray[Any]) -> Ids:
        """The names of squares given by their quarters, or of leaves given by their rows."""
        contents = contents.copy("C").view(np.int32)
        names, done = np.empty(len(contents), np.int32), 0
        while (done := nodes.intern(self._store, contents, names, done)) < len(names):
            if not self._grow():
                raise _NoRoom
        return names

    def _resized(self, root: int, level: int, wanted: int) -> tuple[int, int]:
        if wanted >= MAX_LEVEL:
            raise ValueError(f"coordinates and generations are limited to about 2^{MAX_LEVEL - 8}")
        square = np.array([root, level], np.int64)
        while not jumps.resize(self._store, square, wanted):
            if not self._grow():
                raise _NoRoom
        return int(square[0]), int(square[1])

    # Stepping

    def advance(self, generations: int, limit: int | None, effort: float = tuning.EFFORT) -> int:
        if not self._root:
            return generations
        if self._jump != generations:
            self._start(generations)
        status = self._status
        status[jumps.COST] = 0
        state = (
            self._frames,
            self._progress,
            status,
            int(effort),
            self._block,
            rule_table(self.rule),
        )
        done = jumps.run(self._store, *state)
        self.cost += int(status[jumps.COST])
        if not done:
            if status[jumps.COST] <= effort and not self._grow():
                self._collect()
            return 0
        top = int(status[jumps.TOP])
        result = jumps.FRAME * (top + 1) + jumps.NODE
        self._replace_root(lambda: (int(self._frames[result]), top - 1))
        return generations

    def _start(self, generations: int) -> None:
        """Set up a jump, in a square so large that nothing can leave its central half."""
        self._jump, steps = 0, generations - 1
        top = max(self._level + 2, steps.bit_length() + 3)
        root, _ = self._with_room(lambda: self._resized(self._root, self._level, top))
        self._frames = np.zeros(jumps.FRAME * (top + 2), np.int32)
        self._frames[jumps.FRAME * top + jumps.NODE] = root
        progress = np.zeros((top + 2, 3), np.int64)
        progress[top : top + 2, 0] = jumps.UNOPENED, jumps.NODE
        progress[3:, 2] = [steps >> bit & 1 for bit in range(top - 1)]
        self._progress = progress
        tag = self._status[jumps.JUMP_TAG] + (generations != self._tagged_jump)
        full_level = (generations & -generations).bit_length() + 1
        self._status[:] = top, top, full_level, (steps & 15) + 1, tag, 0
        self._jump = self._tagged_jump = generations
        self.cost += tuning.JUMP_COST

    # Reading

    def _quarters(self, node: int) -> list[int]:
        return self._store.fields[FIELDS * node : FIELDS * node + 4].tolist()

    def _leaf_rows(self, leaves: NDArray[Any]) -> NDArray[np.uint32]:
        records = self._store.fields.view(np.uint32).reshape(-1, FIELDS)
        return records[np.arange(4, dtype=np.int64) - leaves[..., None]].reshape(*leaves.shape, 32)

    def _block_rows(self, names: Sequence[int]) -> Words:
        leaves = self._store.fields.reshape(-1, FIELDS)[list(names), :4].reshape(-1, 2, 2)
        rows = np.ascontiguousarray(self._leaf_rows(leaves).swapaxes(2, 3))
        return rows.view(np.uint64).reshape(-1, 64)

    def _block_names(self, rows: Words) -> Ids:
        leaves = rows.view(np.uint32).reshape(-1, 2, 32, 2).swapaxes(2, 3).reshape(-1, 32)
        return self._intern(self._intern(leaves).reshape(-1, 4))

    def tree(self) -> Tree:
        """The plane, frozen."""
        if self._tree is None:
            seen, tables = np.zeros(self._store.counters[USED], np.int32), []
            names = np.array([0, self._root] if self._root else [0], np.int32)
            for _ in range(BLOCK_LEVEL, self._level + 1):
                table, found = (
                    np.empty((len(names), 4), np.int32),
                    np.zeros(4 * len(names), np.int32),
                )
                names = found[: 1 + nodes.tabulate(self._store, names, seen, table, found)]
                tables.append(table)
            self._tree = Tree(self._leaf_rows(names), tuple(reversed(tables)))
        return self._tree

    @property
    def population(self) -> int:
        return self.tree().population

    @property
    def bounds(self) -> Box | None:
        return self.tree().bounds

    @property
    def block_count(self) -> int:
        return self.tree().block_count

    def blocks(self, box: Box | None = None) -> Blocks:
        if not self._root:
            return NO_BLOCKS
        half = 1 << self._level - 1
        top, left, bottom, right = box or (-half, -half, half, half)
        squares = [(self._root, -half, -half)]
        for level in range(self._level - 1, BLOCK_LEVEL - 1, -1):
            squares = [
                (quarter, y, x)
                for node, row, column in squares
                for quarter, (south, east) in zip(self._quarters(node), _QUARTERS, strict=True)
                if quarter
                and top - (1 << level) < (y := row + (south << level)) < bottom
                and left - (1 << level) < (x := column + (east << level)) < right
            ]
        rows = self._block_rows([node for node, _, _ in squares])
        return Blocks([(y >> 6, x >> 6) for _, y, x in squares], rows)

    # Building

    def _build(
        self,
        recipe: Recipe,
        level: int,
        split: Callable[[Any, int], Sequence[Recipe]],
        draw: Callable[[list[Any]], Words],
    ) -> tuple[int, int]:
        """Make a square: `split` gives a recipe's quarters, and `draw` the rows of blocks.

        Equal recipes are built once, so the work follows the pattern's variety and not its area.
        """
        layers, recipes = [], [recipe]
        for side in range(level - 1, BLOCK_LEVEL - 1, -1):
            quarters = [quarter for recipe in recipes for quarter in split(recipe, side)]
            recipes = list(dict.fromkeys(q for q in quarters if isinstance(q, tuple)))
            layers.append((quarters, recipes))
        names = self._block_names(draw(recipes))
        for quarters, recipes in reversed(layers):
            built = dict(zip(recipes, names.tolist(), strict=True))
            names = self._intern(
                np.array([built.get(q, q) for q in quarters], np.int32).reshape(-1, 4)
            )
        return int(names[0]), level

    def edit(self, box: Box | None, added: Blocks) -> None:
        self._replace_root(lambda: self._with_blocks(*self._without(box), added))

    def _without(self, box: Box | None) -> tuple[int, int]:
        def split(recipe: tuple[int, Box], level: int) -> list[Recipe]:
            side, recipes = 1 << level, list[Recipe]()
            for node, (south, east) in zip(self._quarters(recipe[0]), _QUARTERS, strict=True):
                part = clip(recipe[1], south * side, east * side, side)
                untouched = not node or part[0] == part[2] or part[1] == part[3]
                recipes.append(
                    node if untouched else 0 if part == (0, 0, side, side) else (node, part)
                )
            return recipes

        def draw(recipes: list[tuple[int, Box]]) -> Words:
            rows = self._block_rows([node for node, _ in recipes])
            for block, (_, part) in zip(rows, recipes, strict=True):
                erase(block, part)
            return rows

        if box is None:
            return self._root, self._level
        half = 1 << self._level - 1
        return self._build(
            (self._root, clip(box, -half, -half, 2 * half)), self._level, split, draw
        )

    def _with_blocks(self, root: int, level: int, added: Blocks) -> tuple[int, int]:
        if not added.keys:
            return root, level
        reach = max(max(y, x, ~y, ~x) for y, x in added.keys).bit_length()
        root, level = self._resized(root, level, max(level, reach + BLOCK_LEVEL + 1))
        half = 1 << level - BLOCK_LEVEL - 1
        order = {(y + half, x + half): n for n, (y, x) in enumerate(added.keys)}
        touched = [set(order)]
        for _ in range(BLOCK_LEVEL + 1, level):
            touched.append({(y >> 1, x >> 1) for y, x in touched[-1]})

        def split(recipe: tuple[int, int, int], level: int) -> list[Recipe]:
            places = [(2 * recipe[1] + south, 2 * recipe[2] + east) for south, east in _QUARTERS]
            return [
                (node, *place) if place in touched[level - BLOCK_LEVEL] else node
                for node, place in zip(self._quarters(recipe[0]), places, strict=True)
            ]

        def draw(recipes: list[tuple[int, int, int]]) -> Words:
            new = added.words[[order[y, x] for _, y, x in recipes]]
            return self._block_rows([node for node, _, _ in recipes]) | new

        return self._build((root, 0, 0), level, split, draw)

    def load(self, tree: Tree) -> None:
        """Replace the plane with a frozen one."""

        def build() -> tuple[int, int]:
            names = self._intern(tree.leaves)
            for table in tree.tables:
                names = self._intern(names[table])
            return int(names[-1]), tree.level

        self._replace_root(build)

    def copy(self) -> "HashLife":
        twin = HashLife(self.rule, self.budget)
        twin.load(self.tree())
        return twin

    def shift(self, down: int, across: int) -> None:
        """Move the whole plane."""

        def build() -> tuple[int, int]:
            level = max(self._level, max(abs(down), abs(across)).bit_length() + 1) + 1
            root, _ = self._resized(self._root, self._level, level + 1)
            # The result is a window on four squares of its own size, at this offset into them.
            y, x = (1 << level - 1) - down, (1 << level - 1) - across

            def split(recipe: tuple[int, ...], level: int) -> list[Recipe]:
                a, b, c, d = map(self._quarters, recipe)
                grid = a[:2] + b[:2] + a[2:] + b[2:] + c[:2] + d[:2] + c[2:] + d[2:]
                corners = (4 * (s + (y >> level & 1)) + e + (x >> level & 1) for s, e in _QUARTERS)
                windows = ((*grid[at : at + 2], *grid[at + 4 : at + 6]) for at in corners)
                return [window if any(window) else 0 for window in windows]

            def draw(recipes: list[tuple[int, ...]]) -> Words:
                rows = self._block_rows([n for recipe in recipes for n in recipe]).reshape(
                    -1, 2, 2, 64
                )
                rows = rows.swapaxes(1, 2).reshape(-1, 2, 128)[:, :, y % 64 : y % 64 + 64]
                bits = np.uint64(x % 64)
                return rows[:, 0] >> bits | rows[:, 1] << np.uint64(1) << np.uint64(63 - x % 64)

            return self._build(tuple(self._quarters(root)), level, split, draw)

        self._replace_root(build)
