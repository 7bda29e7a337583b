"""Building, editing and shifting planes, at the cost of their distinct nodes and not their area.

Clearing and shifting both work from the top down. Each gives a *description* of the square that it
wants, such as "this node with that box cleared", and says how a description splits into those of
four quadrants. Equal descriptions are built only once. All the work is done a level at a time and
without recursion, since a plane may be thousands of levels deep.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from fastlife._kernels.infinite.blocks import NO_BLOCKS, Blocks, Key, clip, erase
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box, Ints, Words

from .frozen import Tree
from .mutable import MutableTree, Root
from .nodes import BLOCK_LEVEL, EMPTY

Description = Hashable  # the id of a square that exists, or a tuple for one that is to be built

_OFFSETS = ((0, 0), (0, 1), (1, 0), (1, 1))  # (y, x) of the quadrants nw, ne, sw and se


def thawed(tree: Tree, max_memory: int | None = None) -> MutableTree:
    """A plane with the cells of a snapshot."""
    plane = MutableTree(max_memory or host.default_budget())
    plane.load(tree)
    return plane


def built(parts: Iterable[Blocks], max_memory: int | None = None) -> MutableTree:
    """A plane with the cells of some blocks."""
    plane = MutableTree(max_memory or host.default_budget())
    for blocks in parts:
        edit(plane, None, blocks)
    return plane


def edit(plane: MutableTree, box: Box | None, added: Blocks = NO_BLOCKS) -> None:
    """Clear a box, if one is given, and bring some cells to life."""
    plane.replace_root(lambda: _with_blocks(plane, *_without(plane, box), added))


def crop(plane: MutableTree, box: Box) -> None:
    """Clear all that lies outside a box."""
    top, left, bottom, right = box
    far = 1 << plane.level
    edit(plane, (-far, -far, top, far))
    edit(plane, (bottom, -far, far, far))
    edit(plane, (-far, -far, far, left))
    edit(plane, (-far, right, far, far))


def shift(plane: MutableTree, down: int, across: int) -> None:
    """Move the whole plane."""
    plane.replace_root(lambda: _shifted(plane, down, across))


def _build(
    plane: MutableTree,
    root: Description,
    level: int,
    split: Callable[[Any, int], Sequence[Description]],
    draw: Callable[[list[Any]], Words],
) -> Root:
    """Make the square that `root` describes.

    `split` turns a description into those of its quadrants, and is told their level. `draw` turns
    descriptions of blocks into their rows.
    """
    layers = []
    wanted = [root]
    for below in reversed(range(BLOCK_LEVEL, level)):
        quadrants = [quadrant for square in wanted for quadrant in split(square, below)]
        wanted = list(dict.fromkeys(square for square in quadrants if isinstance(square, tuple)))
        layers.append((quadrants, wanted))

    ids = plane.intern_blocks(draw(wanted))
    for quadrants, wanted in reversed(layers):
        id_of = dict(zip(wanted, ids.tolist(), strict=True))
        table = np.array([id_of.get(square, square) for square in quadrants], np.int32)
        ids = plane.intern(table.reshape(-1, 4))
    return int(ids[0]), level


def _without(plane: MutableTree, box: Box | None) -> Root:
    """The plane with a box cleared. A description is a node, and the box to clear within it."""

    def split(square: tuple[int, Box], level: int) -> list[Description]:
        parent, cleared = square
        side = 1 << level
        quadrants: list[Description] = []
        for node, (y, x) in zip(plane.quadrants(parent), _OFFSETS, strict=True):
            part = clip(cleared, y * side, x * side, side)
            top, left, bottom, right = part
            if node == EMPTY or top == bottom or left == right:
                quadrants.append(node)
            elif part == (0, 0, side, side):
                quadrants.append(EMPTY)
            else:
                quadrants.append((node, part))
        return quadrants

    def draw(squares: list[tuple[int, Box]]) -> Words:
        rows = plane.block_rows([node for node, _ in squares])
        for block, (_, part) in zip(rows, squares, strict=True):
            erase(block, part)
        return rows

    if box is None:
        return plane.root, plane.level
    half = 1 << (plane.level - 1)
    root = plane.root, clip(box, -half, -half, 2 * half)
    return _build(plane, root, plane.level, split, draw)


def _shifted(plane: MutableTree, down: int, across: int) -> Root:
    """The plane, moved.

    Each square of the result overlaps 2 × 2 of the old squares of its size, and their ids are its
    description. Its offset into them is (y, x), modulo its side.
    """
    distance = max(abs(down), abs(across))
    level = max(plane.level, distance.bit_length() + 1) + 1
    root, _ = plane.resized(plane.root, plane.level, level + 1)
    half = 1 << (level - 1)
    y = half - down
    x = half - across

    def split(square: tuple[int, ...], level: int) -> list[Description]:
        nw, ne, sw, se = map(plane.quadrants, square)
        grid = nw[:2] + ne[:2], nw[2:] + ne[2:], sw[:2] + se[:2], sw[2:] + se[2:]  # 4 × 4
        quadrants: list[Description] = []
        for south, east in _OFFSETS:
            row = south + ((y >> level) & 1)
            column = east + ((x >> level) & 1)
            overlapped = (*grid[row][column : column + 2], *grid[row + 1][column : column + 2])
            quadrants.append(overlapped if any(overlapped) else EMPTY)
        return quadrants

    def draw(squares: list[tuple[int, ...]]) -> Words:
        blocks = plane.block_rows([node for square in squares for node in square])
        # The axes become the square, west or east, and 128 rows.
        rows = blocks.reshape(-1, 2, 2, 64).swapaxes(1, 2).reshape(-1, 2, 128)
        rows = rows[:, :, y % 64 : y % 64 + 64]
        west = rows[:, 0] >> np.uint64(x % 64)
        # A single shift by 64 would be undefined.
        east = (rows[:, 1] << np.uint64(1)) << np.uint64(63 - x % 64)
        return west | east

    return _build(plane, tuple(plane.quadrants(root)), level, split, draw)


def _with_blocks(plane: MutableTree, root: int, level: int, added: Blocks) -> Root:
    """A root with some more live cells. Only the nodes above their blocks are made again."""
    if not added.keys:
        return root, level
    reach = max(max(y, x, ~y, ~x) for y, x in added.keys).bit_length()
    root, level = plane.resized(root, level, max(level, reach + BLOCK_LEVEL + 1))
    paths = _paths_to_root(added.keys, level)

    ids = np.array([root], np.int32)
    tables = []
    for places in reversed(paths):
        table = plane.quadrant_table(ids)
        tables.append(table)
        ids = table.take(places)

    rows = added.words if root == EMPTY else plane.block_rows(ids) | added.words
    ids = plane.intern_blocks(rows)
    for places, table in zip(paths, reversed(tables), strict=True):
        table.put(places, ids)
        ids = plane.intern(table)
    return int(ids[0]), level


def _paths_to_root(keys: Sequence[Key], level: int) -> list[Ints]:
    """The squares that hold some blocks, for each level from the blocks up.

    Each square is given by its place among the quadrants of the squares listed for the next level.
    """
    half = 1 << (level - BLOCK_LEVEL - 1)
    positions: Iterable[Key] = ((y + half, x + half) for y, x in keys)
    paths = []
    for _ in range(BLOCK_LEVEL, level):
        parents: dict[Key, int] = {}
        places = []
        for y, x in positions:
            parent = parents.setdefault((y >> 1, x >> 1), len(parents))
            places.append(4 * parent + 2 * (y & 1) + (x & 1))
        paths.append(np.array(places, np.int64))
        positions = parents
    return paths
