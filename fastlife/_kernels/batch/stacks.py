"""Stacks of small boards, stepped `BITS` at a time in a bit-sliced grid (see `grid`).

Board b of a group is bit b of every vector, so no shape of board wastes anything. The rule's table
is made of vectors too, so each board can follow its own rule.

Each thread keeps a few numbered grids in its own scratch, and steps from one into another. A grid
has a halo all round it, and one spare row after that. Since the halo is filled from a list, edges
of any kind take the same code.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels.bounded.grid import (
    SQUARE_WORDS,
    FourRows,
    slice_word,
    step_and_compare_two_rows,
    step_two_rows,
    unslice_word,
)
from fastlife._kernels.circuits import gates, loops
from fastlife._kernels.circuits.tables import TABLE_WORDS, coefficients, rule_table
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS, CACHE_LINE_WORDS
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.vector import LANES, Vector, aligned, load, splat, store
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import LIFE, Rule

from . import tuning

# In place of the index of the cell that a halo cell shows, for one that never changes.
_DEAD = -1
_ALIVE = -2

# Where the parts of a `Scratch` begin in a thread's memory. The square comes first.
_STARTS = SQUARE_WORDS
_RULE = _STARTS + BITS
_GRIDS = _RULE + TABLE_WORDS

_LIFE_TERMS = coefficients([LIFE])[0, 0]


class GridShape(NamedTuple):
    """The size of every board in a grid, and its edges."""

    height: int
    width: int
    halo: Ints  # pairs of indices from the grid's corner: a halo cell, and the cell that it shows


class Scratch(NamedTuple):
    """One thread's working memory."""

    grids: Words
    rule: Words  # a table like `rule_table`'s, with a rule in each bit
    square: Words  # for transposing, and for comparing
    starts: Ints  # where each bit's board lies in the packed stack, or `NO_BOARD`


def grid_bytes(height: int, width: int) -> int:
    """The size of one grid."""
    return (height + 3) * (width + 2) * BITS // 8


def group_count(boards: int) -> int:
    """How many grids it takes to hold so many boards."""
    return -(-boards // BITS)


def worth_slicing(count: int, height: int, width: int, lone_cost: float) -> bool:
    """Whether a stack is better sliced than taken a board at a time, at this cost for each."""
    groups = group_count(count)
    size = grid_bytes(height, width)
    return size <= tuning.MAX_GRID_BYTES and groups * size * 8 < count * lone_cost


def _halo(height: int, width: int, edges: Edges) -> list[tuple[int, int]]:
    def index(y: int, x: int) -> int:
        return ((y + 1) * (width + 2) + x + 1) * LANES

    above_and_below = [(y, x) for y in (-1, height) for x in range(-1, width + 1)]
    beside = [(y, x) for y in range(height) for x in (-1, width)]
    halo = []
    for y, x in sorted(above_and_below + beside):
        seen = edges.shows(y, x, (height, width))
        if not isinstance(seen, int):
            halo.append((index(y, x), index(*seen)))
        elif seen:
            halo.append((index(y, x), _ALIVE))
        elif x == width and width % 2:  # stepping writes to no other halo cell
            halo.append((index(y, x), _DEAD))
    return halo


@functools.lru_cache(maxsize=16)
def grid_shape(height: int, width: int, edges: Edges) -> GridShape:
    """A size and edges, as kernels take them. Boards that no grid could hold get no halo."""
    fits = height and width and grid_bytes(height, width) <= tuning.MAX_GRID_BYTES
    halo = _halo(height, width, edges) if fits else []
    return GridShape(height, width, np.array(halo, np.int64).reshape(-1, 2))


def make_scratch(threads: int, grids: int, height: int, width: int, spare_words: int = 0) -> Words:
    """A row of zeroed memory for each thread, for `open_scratch`."""
    words = _GRIDS + grids * grid_bytes(height, width) // 8 + spare_words
    cache_lines = -(-words // CACHE_LINE_WORDS) + 1  # a load may end just after the last grid
    return aligned(threads * cache_lines * CACHE_LINE_WORDS).reshape(threads, -1)


@inline
def open_scratch(memory: Words) -> Scratch:
    """The parts of one thread's row of memory."""
    return Scratch(
        grids=memory[_GRIDS:],
        rule=memory[_RULE:_GRIDS],
        square=memory[:_STARTS],
        starts=memory[_STARTS:_RULE].view(np.int64),
    )


@inline
def grid_row(grid: int, y: int, shape: GridShape) -> int:
    """The index of the first cell in row y of the grid with this number."""
    return ((grid * (shape.height + 3) + y + 1) * (shape.width + 2) + 1) * LANES


@inline
def _fill_halo(words: Words, grid: int, shape: GridShape) -> None:
    corner = grid_row(grid, -1, shape) - LANES
    for n in range(0, shape.halo.size, 2):
        source = peek(shape.halo, n + 1)
        # Adding 1 turns `_DEAD` into all zeros and `_ALIVE` into all ones.
        cells = load(words, corner + source) if source >= 0 else splat(source + 1)
        store(words, corner + peek(shape.halo, n), cells)


@inline
def _rows_to_step(source: int, target: int, y: int, shape: GridShape) -> tuple[FourRows, int, int]:
    """The rows that stepping rows y and y + 1 reads, and the two that it writes."""
    stride = (shape.width + 2) * LANES
    old = grid_row(source, y, shape)
    upper = grid_row(target, y, shape)
    # With an odd height, the last pair's lower result goes past the halo, to the spare row.
    lower = upper + (stride if y + 1 < shape.height else 2 * stride)
    return (old - stride, old, old + stride, old + 2 * stride), upper, lower


@helper
def step_grid(words: Words, source: int, target: int, shape: GridShape, rule: Words) -> None:
    """Write one grid's next generation into another."""
    for y in range(0, shape.height, 2):
        rows, upper, lower = _rows_to_step(source, target, y, shape)
        step_two_rows(rule, words, rows, upper, lower, shape.width)
    _fill_halo(words, target, shape)


@helper
def step_and_compare(scratch: Scratch, source: int, target: int, shape: GridShape) -> Vector:
    """As `step_grid`. Returns a mask of the bits in which the target is as it was before."""
    words, rule, in_each_row, _ = scratch
    changed = splat(0)
    for y in range(0, shape.height, 2):
        rows, upper, lower = _rows_to_step(source, target, y, shape)
        step_and_compare_two_rows(rule, words, rows, upper, lower, shape.width, in_each_row)
        changed |= load(in_each_row, 0)
        if y + 1 < shape.height:
            changed |= load(in_each_row, LANES)
    _fill_halo(words, target, shape)
    return ~changed


@helper
def read_boards(packed: Words, scratch: Scratch, grid: int, shape: GridShape) -> None:
    """Slice the boards at `scratch.starts` into a grid."""
    _, _, stride = packed.shape
    for y in range(shape.height):
        for x in range(0, shape.width, 64):
            word = y * stride + x // 64
            at = grid_row(grid, y, shape) + x * LANES
            cells = shape.width - x
            slice_word(packed, scratch.starts, word, scratch.grids, at, cells, scratch.square)
    _fill_halo(scratch.grids, grid, shape)


@helper
def write_boards(packed: Words, scratch: Scratch, grid: int, shape: GridShape) -> None:
    """The reverse of `read_boards`."""
    _, _, stride = packed.shape
    for y in range(shape.height):
        for x in range(0, shape.width, 64):
            word = y * stride + x // 64
            at = grid_row(grid, y, shape) + x * LANES
            cells = shape.width - x
            unslice_word(packed, scratch.starts, word, scratch.grids, at, cells, scratch.square)


@helper
def read_rules(terms: Words, boards: Ints, scratch: Scratch) -> None:
    """Give each bit the rule of its board, if it has one. This overwrites `scratch.starts`.

    `terms` is the `coefficients` of one rule for all the boards, or of one rule for each.
    """
    rules, words = terms.shape
    all_life = True
    for bit in range(BITS):
        rule = boards[bit] if rules > 1 else min(boards[bit], 0)  # negative for no board
        scratch.starts[bit] = rule * words
        all_life &= rule < 0 or terms[rule, 0] == _LIFE_TERMS
    is_general = words > 1
    count = 64 if is_general else gates.TERMS
    for word in range(words):
        at = gates.COEFFICIENTS + 64 * word * LANES
        slice_word(terms, scratch.starts, word, scratch.rule, at, count, scratch.square)
    if is_general:
        poke(scratch.rule, loops.KIND, gates.GENERAL)
    elif all_life:
        poke(scratch.rule, loops.KIND, gates.LIFE)
    else:
        poke(scratch.rule, loops.KIND, gates.LIFE_LIKE)


def install_circuit(memory: Words, rules: Sequence[Rule], loop: int, updates: int) -> Words | None:
    """If there is just one rule, and it has a circuit of its own, have every thread use that.

    The cell updates count towards compiling one. Its code lives as long as the result is kept.
    """
    if len(rules) > 1:
        return None
    table = rule_table(rules[0], loop, updates)
    memory[:, _RULE + loop] = table[loop]
    return table
