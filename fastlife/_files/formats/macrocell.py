"""Golly's macrocell format: a quadtree, which goes to and from HashLife without being expanded.

A file's smallest squares are 8 × 8 and the engine's are 32 × 32. In between, a square is handled
as one integer, with 32 bits for each row.
"""

import functools
import itertools
import re
import warnings
from typing import BinaryIO

import numpy as np

from fastlife._convert import coordinates
from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, placed
from fastlife._files.golly import (
    Setting,
    as_stored,
    edges_comment,
    format_setting,
    grid_corner,
    parse_setting,
    stored_cells,
    with_own_edges,
)
from fastlife._files.source import Malformed, Source, lines, quoted
from fastlife._kernels.infinite.quadtree import editing
from fastlife._kernels.infinite.quadtree.frozen import Tree
from fastlife._kernels.infinite.quadtree.nodes import BLOCK_LEVEL, LEAF_LEVEL, MAX_LEVEL
from fastlife._model.aliases import Numbers, Words
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec, PlaneSpec

from . import checkpoint as stamp

WINDOW_SIDE = 2048  # of a tree, to blocks

MAX_DEPTH = MAX_LEVEL - 1
_ANNOUNCED = re.compile(r"\s*\[M2\] \(fastlife, ([0-9]{1,18}) nodes\)")
_NODE = re.compile(r"([0-9]{1,9})" + r"\s+([0-9]{1,18})" * 4)
_BITS = str.maketrans(".*", "01")


class _Nodes:
    """The squares read so far. Up to a leaf they are integers, and above it rows of a table."""

    def __init__(self) -> None:
        self.levels, self.values = [0], [0]
        self.leaves = [bytes(128)]
        self.tables: dict[int, list[list[int]]] = {}
        self.used = bytearray(b"\1")  # whether each is part of a later one

    def add(self, level: int, value: int) -> None:
        if level == LEAF_LEVEL:
            self.leaves.append(value.to_bytes(128, "little"))
            value = len(self.leaves) - 1
        self.levels.append(level)
        self.values.append(value)
        self.used.append(False)

    def add_picture(self, line: str) -> None:
        rows = line.removesuffix("$").split("$")
        if line.strip(".*$") or len(rows) > 8 or max(map(len, rows)) > 8:
            raise ValueError(f"expected at most 8 rows of 8 '.' or '*', not {quoted(line)}")
        bits = (int(row.translate(_BITS)[::-1] or "0", 2) << 32 * y for y, row in enumerate(rows))
        self.add(3, sum(bits))

    def add_node(self, level: int, names: list[int], history: bool) -> None:
        if not 1 <= level <= MAX_DEPTH:
            raise ValueError(f"level {level} is outside the limit of 1 to {MAX_DEPTH}")
        if level == 1 and max(names) > (5 if history else 1):
            raise ValueError(f"state {max(names)} has no meaning in a two-state rule")
        for name in names if level > 1 else ():
            if name and (name >= len(self.levels) or self.levels[name] != level - 1):
                raise ValueError(f"node {name} is not an earlier node of level {level - 1}")
            self.used[name] = True
        a, b, c, d = quarters = [self.values[name] if level > 1 else name & 1 for name in names]
        if level <= LEAF_LEVEL:
            half = 1 << level - 1
            self.add(level, a | b << half | c << 32 * half | d << 33 * half)
        else:
            table = self.tables.setdefault(level, [[0] * 4])
            table.append(quarters)
            self.add(level, len(table) - 1)

    def root(self) -> Tree | Sparse:
        level, value = self.levels[-1], self.values[-1]
        if level <= LEAF_LEVEL:
            leaf = self.leaves[value] if level == LEAF_LEVEL else value.to_bytes(128, "little")
            rows, half = np.frombuffer(leaf, "<u4").astype(np.uint64), (1 << level) // 2
            top, left, _, _ = coordinates.to_user((-half, -half, half, half))
            return Sparse.of_rows(rows[:, None], top, left)
        tables = (self.tables.get(k, [[0] * 4]) for k in range(BLOCK_LEVEL, level + 1))
        leaves = np.frombuffer(b"".join(self.leaves), "<u4").reshape(-1, 32)
        return Tree(leaves, tuple(np.array(table, np.int32) for table in tables))


def read(text: str, source: Source, skipped: int) -> Content:
    """Read the lines after `[M2]`."""
    nodes, setting, generation, run = _Nodes(), Setting(), 0, None
    for number, line in lines(text):
        try:
            if number <= skipped:
                continue
            if line[0] in ".*$":
                nodes.add_picture(line)
            elif found := _NODE.fullmatch(line):
                level, *names = map(int, found.groups())
                nodes.add_node(level, names, setting.history)
            elif line[:2].upper() == "#R":
                setting = parse_setting(line[2:], source)
            elif line[:2].upper() == "#G":
                if not re.fullmatch(r"[0-9][0-9,]*", line[2:].strip()):
                    raise ValueError(f"cannot read {quoted(line[2:])} as a generation")
                generation = int(line[2:].replace(",", ""))
            elif line[0] != "#":
                raise ValueError(f"expected a leaf or five numbers, not {quoted(line)}")
            elif stamped := stamp.parse(line[3:]):
                _, run, total = stamped
                stamp.verify(total, stamp.digest(text.replace(f"={total:016x}\n", f"={0:016x}\n")))
        except ValueError as error:
            raise Malformed(str(error), number) from None

    announced, orphans = _ANNOUNCED.match(text), not all(nodes.used[:-1])
    if announced and (len(nodes.levels) <= int(announced[1]) or orphans):
        raise Malformed(f"the file is cut short: it should have {announced[1]} nodes", 1)
    if orphans and "#FRAME" not in text:  # each frame of a timeline is a root
        warnings.warn(
            f"{source.name}: seems to be cut short, as some nodes are never used", stacklevel=2
        )
    root, setting = nodes.root(), with_own_edges(setting, text)
    if isinstance(root, Sparse):
        return Content("macrocell", placed(root, setting, generation, source), run)
    if not setting.grid:
        spec = PlaneSpec(setting.rule, generation, lambda plane: plane.selector.load(root))
        return Content("macrocell", spec, run)
    return Content("macrocell", _tree_on_grid(root, setting, generation, source.name))


def _tree_on_grid(tree: Tree, setting: Setting, generation: int, name: str) -> BoardSpec:
    """A board that is painted a window at a time, since a tiny tree can fill a huge one."""
    assert setting.grid
    (top, left), (height, width) = grid_corner(setting.grid), setting.grid
    arena = editing.thawed(tree)
    editing.crop(arena, coordinates.to_engine((top, left, top + height, left + width)))

    def fill(words: Words, first: int) -> int:
        north, west, south, east = coordinates.to_user(arena.tree().bounds or (0, 0, 0, 0))
        north, south = max(north, top + first), min(south, top + first + len(words))
        down = max(WINDOW_SIDE, WINDOW_SIDE**2 // max(64, east - west))
        across = WINDOW_SIDE**2 // min(max(64, south - north), WINDOW_SIDE)
        for y, x in itertools.product(range(north, south, down), range(west, east, across)):
            blocks = arena.blocks(coordinates.to_engine((y, x, y + down, x + across)))
            Sparse.of_blocks(blocks).moved(-top - first, -left).paint(words, width)
        return 0

    spec = BoardSpec(setting.grid, setting.rule, setting.edges, generation, fill)
    return as_stored(spec, tree.population - arena.tree().population, name)


@functools.cache
def _row_text(bits: int) -> str:
    return f"{bits:08b}"[::-1].rstrip("0").replace("0", ".").replace("1", "*") + "$"


def _node_lines(tree: Tree) -> list[str]:
    """The squares of every level, smallest first, numbered from 1."""
    # A leaf is 32 rows of 4 bytes. Regroup those as quarters of quarters of 8 rows of one byte.
    octets = tree.leaves.view(np.uint8).reshape(-1, 2, 2, 8, 2, 2).transpose(0, 1, 4, 2, 5, 3)
    # At both levels the empty square is present, and sorts first.
    eights, names = np.unique(np.ascontiguousarray(octets).view(np.uint64), return_inverse=True)
    sixteens, leaves = np.unique(names.reshape(-1, 4), axis=0, return_inverse=True)
    rows = eights.view(np.uint8).reshape(-1, 8)[1:].tolist()
    text = ["".join(map(_row_text, square)).rstrip("$") + "$" for square in rows]
    before = 0
    tables: list[Numbers] = [sixteens, leaves.reshape(-1, 4), *tree.tables]
    for level, table in enumerate(tables, 4):
        numbers, before = np.where(table, table + before, 0)[1:].tolist(), len(text)
        text += (f"{level} {a} {b} {c} {d}" for a, b, c, d in numbers)
    return text


def write(pattern: Pattern, file: BinaryIO, run: dict[str, str] | None = None) -> None:
    """Write the tree. A checkpoint, which has a `run`, is stamped with a checksum."""
    tree = pattern.tree() or editing.built(c.blocks() for c in stored_cells(pattern)).tree()
    nodes = _node_lines(tree)
    head = f"[M2] (fastlife, {len(nodes)} nodes)\n"
    head += f"#R {format_setting(pattern)}\n#G {pattern.generation}\n{edges_comment(pattern)}"
    body = "".join(line + "\n" for line in nodes)
    if run:
        total = stamp.digest(f"{head}#C {stamp.stamp({}, run, 0)}\n{body}")
        head += f"#C {stamp.stamp({}, run, total)}\n"
    file.write((head + body).encode())
