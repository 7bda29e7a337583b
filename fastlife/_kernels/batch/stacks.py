"""Stacks of small boards, stepped `BITS` at a time in a bit-sliced grid (see `grid`).

Board b of a group is bit b of every vector, so no shape wastes anything, and since the rule table
is made of vectors too, each board can follow its own rule. A grid has a ghost cell all round. A
thread keeps a few grids in its own scratch, and steps from one into another.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels.bounded.grid import (
    SQUARE,
    slice_word,
    step_two_rows,
    unslice_word,
)
from fastlife._kernels.circuits import gates, loops
from fastlife._kernels.circuits.tables import TABLE_WORDS, coefficients, rule_table
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import LANES, aligned, load, peek, poke, splat, store
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import LIFE, Rule

from . import tuning


class GridShape(NamedTuple):
    """The size of every board in a grid, and its edges."""

    height: int
    width: int
    ghosts: Ints  # rows of a ghost's index, and that of the cell it shows, or else -1 - its state


@functools.lru_cache(maxsize=16)
def grid_shape(height: int, width: int, edges: Edges) -> GridShape:
    """A size and edges, as kernels take them. Boards that no grid could hold get no ghosts."""
    ghosts = []
    if height and width and grid_bytes(height, width) <= tuning.MAX_GRID_BYTES:
        places = [(y, x) for y in (-1, height) for x in range(-1, width + 1)]
        for y, x in sorted(places + [(y, x) for y in range(height) for x in (-1, width)]):
            seen = edges.shows(y, x, (height, width))
            if seen or (x == width and width % 2):  # other dead ones are never written to
                source = -1 - seen if isinstance(seen, int) else _index(*seen, width)
                ghosts.append((_index(y, x, width), source))
    return GridShape(height, width, np.array(ghosts, np.int64).reshape(-1, 2))


def _index(y: int, x: int, width: int) -> int:
    return ((y + 1) * (width + 2) + x + 1) * LANES


class Scratch(NamedTuple):
    """One thread's working memory."""

    grids: Words
    rule: Words
    square: Words
    starts: Ints  # where each bit's board lies in the packed stack, or -1


@inline
def grid_row(grid: int, y: int, shape: GridShape) -> int:
    """The index of the first cell in row y of the grid with this number."""
    return ((grid * (shape.height + 3) + y + 1) * (shape.width + 2) + 1) * LANES


def grid_bytes(height: int, width: int) -> int:
    """The size of one grid."""
    return (height + 3) * (width + 2) * BITS // 8


def make_scratch(threads: int, grids: int, height: int, width: int, spare: int = 0) -> Words:
    """A row of memory for each thread, for `open_scratch`."""
    size = (grids * grid_bytes(height, width) // 8 + spare + TABLE_WORDS + SQUARE + BITS + 15) & -8
    return aligned(threads * size).reshape(threads, size)


@inline
def open_scratch(memory: Words) -> Scratch:
    """The parts of one thread's row of memory."""
    rule, grids = SQUARE + BITS, SQUARE + BITS + TABLE_WORDS
    starts = memory[SQUARE:rule].view(np.int64)
    return Scratch(memory[grids:], memory[rule:grids], memory[:SQUARE], starts)


@inline
def _fill_ghosts(words: Words, grid: int, shape: GridShape) -> None:
    corner = grid_row(grid, -1, shape) - LANES
    for n in range(0, shape.ghosts.size, 2):
        source = peek(shape.ghosts, n + 1)
        cells = load(words, corner + source) if source >= 0 else splat(1 + source)
        store(words, corner + peek(shape.ghosts, n), cells)


@helper
def step_grid(words: Words, source: int, target: int, shape: GridShape, rule: Words) -> None:
    """Write one grid's next generation into another."""
    height, width = shape.height, shape.width
    stride = (width + 2) * LANES
    for y in range(0, height, 2):
        old, upper = grid_row(source, y, shape), grid_row(target, y, shape)
        lower = upper + (stride if y + 1 < height else 2 * stride)  # a spare row, past the halo
        rows = old - stride, old, old + stride, old + 2 * stride
        step_two_rows(rule, words, rows, upper, lower, width)
    _fill_ghosts(words, target, shape)


@helper
def read_boards(packed: Words, scratch: Scratch, grid: int, shape: GridShape) -> None:
    """Slice the boards at `scratch.starts` into a grid."""
    height, width = shape.height, shape.width
    for y in range(height):
        row = grid_row(grid, y, shape)
        for x in range(0, width, 64):
            word, at = y * packed.shape[2] + x // 64, row + x * LANES
            slice_word(packed, scratch.starts, word, scratch.grids, at, width - x, scratch.square)
    _fill_ghosts(scratch.grids, grid, shape)


@helper
def write_boards(packed: Words, scratch: Scratch, grid: int, shape: GridShape) -> None:
    """The reverse of `read_boards`."""
    height, width = shape.height, shape.width
    for y in range(height):
        for x in range(0, width, 64):
            word, at = y * packed.shape[2] + x // 64, grid_row(grid, y, shape) + x * LANES
            unslice_word(packed, scratch.starts, word, scratch.grids, at, width - x, scratch.square)


LIFE_TERMS = coefficients([LIFE])[0, 0]


@helper
def read_rules(terms: Words, boards: Ints, scratch: Scratch) -> None:
    """Give each bit the rule of the board with that index, if it has one. Spoils `starts`."""
    life, (rules, words) = True, terms.shape
    for bit in range(BITS):
        rule = boards[bit] if rules > 1 else min(boards[bit], 0)
        scratch.starts[bit] = rule * words
        life &= rule < 0 or terms[rule, 0] == LIFE_TERMS
    for word in range(words):
        at, count = gates.COEFFICIENTS + 64 * word * LANES, 64 if words > 1 else gates.TERMS
        slice_word(terms, scratch.starts, word, scratch.rule, at, count, scratch.square)
    kind = gates.GENERAL if words > 1 else gates.LIFE if life else gates.LIFE_LIKE
    poke(scratch.rule, loops.KIND, kind)


def lend_circuit(memory: Words, rules: Sequence[Rule], updates: int) -> Words | None:
    """If there is just one rule, give threads any code of its own, for as long as this is kept."""
    if len(rules) > 1:
        return None
    table = rule_table(rules[0], loops.GRID, updates)
    memory[:, SQUARE + BITS + loops.GRID] = table[loops.GRID]
    return table


def worth_slicing(count: int, height: int, width: int, single_cost: float) -> bool:
    """Whether a stack is better sliced than taken a board at a time, at a cost in cell updates."""
    sliced = -(-count // BITS) * grid_bytes(height, width) * 8
    return grid_bytes(height, width) <= tuning.MAX_GRID_BYTES and sliced < count * single_cost
