"""Building, editing and shifting planes, at the cost of their distinct squares and not their area.

Clearing and shifting describe the square that they want by a recipe, and say how a recipe splits
into four. Squares are made a level at a time and without recursion, since a plane may be thousands
of levels deep.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from fastlife._kernels.infinite.blocks import NO_BLOCKS, Blocks, Key, clip, erase
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box, Words

from .frozen import Tree
from .mutable import CORNERS, Arena, Square
from .nodes import BLOCK_LEVEL

Recipe = Hashable  # a finished square's name, or any tuple that describes one still to be built


def _build(
    arena: Arena,
    recipe: Recipe,
    level: int,
    split: Callable[[Any, int], Sequence[Recipe]],
    draw: Callable[[list[Any]], Words],
) -> Square:
    """Make a square: `split` gives a recipe's quarters, and `draw` the rows of blocks.

    Equal recipes are built once, so the work follows the pattern's variety and not its area.
    """
    layers, recipes = [], [recipe]
    for side in range(level - 1, BLOCK_LEVEL - 1, -1):
        quarters = [quarter for recipe in recipes for quarter in split(recipe, side)]
        recipes = list(dict.fromkeys(q for q in quarters if isinstance(q, tuple)))
        layers.append((quarters, recipes))
    names = arena.block_names(draw(recipes))
    for quarters, recipes in reversed(layers):
        built = dict(zip(recipes, names.tolist(), strict=True))
        names = arena.intern(np.array([built.get(q, q) for q in quarters], np.int32).reshape(-1, 4))
    return int(names[0]), level


def edit(arena: Arena, box: Box | None, added: Blocks = NO_BLOCKS) -> None:
    """Clear a box, if given, and bring some cells to life."""
    arena.replace_root(lambda: _with_blocks(arena, *_without(arena, box), added))


def _without(arena: Arena, box: Box | None) -> Square:
    def split(recipe: tuple[int, Box], level: int) -> list[Recipe]:
        side, recipes = 1 << level, list[Recipe]()
        for node, (south, east) in zip(arena.quarters(recipe[0]), CORNERS, strict=True):
            part = clip(recipe[1], south * side, east * side, side)
            untouched = not node or part[0] == part[2] or part[1] == part[3]
            recipes.append(node if untouched else 0 if part == (0, 0, side, side) else (node, part))
        return recipes

    def draw(recipes: list[tuple[int, Box]]) -> Words:
        rows = arena.block_rows([node for node, _ in recipes])
        for block, (_, part) in zip(rows, recipes, strict=True):
            erase(block, part)
        return rows

    if box is None:
        return arena.root, arena.level
    half = 1 << arena.level - 1
    return _build(arena, (arena.root, clip(box, -half, -half, 2 * half)), arena.level, split, draw)


def _with_blocks(arena: Arena, root: int, level: int, added: Blocks) -> Square:
    """Trace the blocks' places up to the root, read the squares on those paths, and remake them."""
    if not added.keys:
        return root, level
    reach = max(max(y, x, ~y, ~x) for y, x in added.keys).bit_length()
    root, level = arena.resized(root, level, max(level, reach + BLOCK_LEVEL + 1))
    half = 1 << level - BLOCK_LEVEL - 1
    places: Iterable[Key] = ((y + half, x + half) for y, x in added.keys)
    layers = []  # for each place: where it is among the quarters of the places above
    for _ in range(BLOCK_LEVEL, level):
        above: dict[Key, int] = {}
        slots = [
            4 * above.setdefault((y >> 1, x >> 1), len(above)) + 2 * (y & 1) + (x & 1)
            for y, x in places
        ]
        layers.append(np.array(slots, np.int64))
        places = above
    names, tables = np.array([root], np.int32), []
    for layer in reversed(layers):
        tables.append(arena.table_of(names))
        names = tables[-1].take(layer)
    names = arena.block_names(arena.block_rows(names) | added.words if root else added.words)
    for layer, table in zip(layers, reversed(tables), strict=True):
        table.put(layer, names)
        names = arena.intern(table)
    return int(names[0]), level


def shift(arena: Arena, down: int, across: int) -> None:
    """Move the whole plane."""

    def build() -> Square:
        level = max(arena.level, max(abs(down), abs(across)).bit_length() + 1) + 1
        root, _ = arena.resized(arena.root, arena.level, level + 1)
        # The result is a window on four squares of its own size, at this offset into them.
        y, x = (1 << level - 1) - down, (1 << level - 1) - across

        def split(recipe: tuple[int, ...], level: int) -> list[Recipe]:
            a, b, c, d = map(arena.quarters, recipe)
            grid = a[:2] + b[:2] + a[2:] + b[2:] + c[:2] + d[:2] + c[2:] + d[2:]
            corners = (4 * (s + (y >> level & 1)) + e + (x >> level & 1) for s, e in CORNERS)
            windows = ((*grid[at : at + 2], *grid[at + 4 : at + 6]) for at in corners)
            return [window if any(window) else 0 for window in windows]

        def draw(recipes: list[tuple[int, ...]]) -> Words:
            rows = arena.block_rows([n for recipe in recipes for n in recipe]).reshape(-1, 2, 2, 64)
            rows = rows.swapaxes(1, 2).reshape(-1, 2, 128)[:, :, y % 64 : y % 64 + 64]
            bits = np.uint64(x % 64)
            return rows[:, 0] >> bits | rows[:, 1] << np.uint64(1) << np.uint64(63 - x % 64)

        return _build(arena, tuple(arena.quarters(root)), level, split, draw)

    arena.replace_root(build)


def crop(arena: Arena, box: Box) -> None:
    """Clear all that lies outside a box."""
    (top, left, bottom, right), far = box, 1 << arena.level
    edit(arena, (-far, -far, top, far))
    edit(arena, (bottom, -far, far, far))
    edit(arena, (-far, -far, far, left))
    edit(arena, (-far, right, far, far))


def thawed(tree: Tree, budget: int | None = None) -> Arena:
    """A frozen plane, ready to be changed."""
    arena = Arena(budget or host.default_budget())
    arena.load(tree)
    return arena


def built(parts: Iterable[Blocks], budget: int | None = None) -> Arena:
    """A plane with these cells."""
    arena = Arena(budget or host.default_budget())
    for blocks in parts:
        edit(arena, None, blocks)
    return arena
