"""Stacks of small boards, stepped `BITS` at a time in a bit-sliced grid (see `grid`).

Board b of a group is bit b of every vector, so no shape wastes anything, and since the rule table
is made of vectors too, each board can follow its own rule. A grid has a ghost cell all round. A
thread keeps a few grids in its own scratch, and steps from one into another.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels import tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.cycles import Cycles, look_cost
from fastlife._kernels.bounded.grid import (
    SQUARE,
    copy_vectors,
    slice_word,
    step_two_rows,
    unslice_word,
)
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.circuits import TABLE_WORDS, TERMS, coefficients
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import Crew, in_parallel, share, thread_count, with_crew
from fastlife._kernels.machine.vector import LANES, aligned, load, poke, splat, store
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import LIFE, Rule


class GridShape(NamedTuple):
    """The size of every board in a grid, and whether their edges wrap."""

    height: int
    width: int
    wraps_down: int
    wraps_across: int


def grid_shape(height: int, width: int, edges: Edges) -> GridShape:
    """A size and edges, as kernels take them."""
    return GridShape(height, width, int(edges.wraps_down), int(edges.wraps_across))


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


def make_scratch(threads: int, grids: int, height: int, width: int) -> Words:
    """A row of memory for each thread, for `open_scratch`."""
    size = (grids * grid_bytes(height, width) // 8 + TABLE_WORDS + SQUARE + BITS + 15) & -8
    return aligned(threads * size).reshape(threads, size)


@inline
def open_scratch(memory: Words) -> Scratch:
    """The parts of one thread's row of memory."""
    rule, grids = SQUARE + BITS, SQUARE + BITS + TABLE_WORDS
    starts = memory[SQUARE:rule].view(np.int64)
    return Scratch(memory[grids:], memory[rule:grids], memory[:SQUARE], starts)


@inline
def _fill_ghosts(words: Words, row: int, shape: GridShape) -> None:
    end, wrap = row + shape.width * LANES, splat(-shape.wraps_across)
    store(words, row - LANES, load(words, end - LANES) & wrap)
    store(words, end, load(words, row) & wrap)


@inline
def _fill_halos(words: Words, grid: int, shape: GridShape) -> None:
    """Wrap the top and bottom edges. With dead edges, the halo rows just stay zero."""
    height, width = shape.height, shape.width
    if shape.wraps_down:
        top, bottom = grid_row(grid, 0, shape) - LANES, grid_row(grid, height - 1, shape) - LANES
        stride = (width + 2) * LANES
        copy_vectors(words, top, bottom + stride, width + 2)
        copy_vectors(words, bottom, top - stride, width + 2)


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
        _fill_ghosts(words, upper, shape)
        _fill_ghosts(words, lower, shape)
    _fill_halos(words, target, shape)


@helper
def read_boards(packed: Words, scratch: Scratch, grid: int, shape: GridShape) -> None:
    """Slice the boards at `scratch.starts` into a grid."""
    height, width = shape.height, shape.width
    for y in range(height):
        row = grid_row(grid, y, shape)
        for x in range(0, width, 64):
            word, at = y * packed.shape[2] + x // 64, row + x * LANES
            slice_word(packed, scratch.starts, word, scratch.grids, at, width - x, scratch.square)
        _fill_ghosts(scratch.grids, row, shape)
    _fill_halos(scratch.grids, grid, shape)


@helper
def write_boards(packed: Words, scratch: Scratch, grid: int, shape: GridShape) -> None:
    """The reverse of `read_boards`."""
    height, width = shape.height, shape.width
    for y in range(height):
        for x in range(0, width, 64):
            word, at = y * packed.shape[2] + x // 64, grid_row(grid, y, shape) + x * LANES
            unslice_word(packed, scratch.starts, word, scratch.grids, at, width - x, scratch.square)


LIFE_TERMS = coefficients([LIFE])[0]


@helper
def read_rules(terms: Words, boards: Ints, scratch: Scratch) -> None:
    """Give each bit the rule of the board with that index, if it has one. Spoils `starts`."""
    life = True
    for bit in range(BITS):
        board = boards[bit]
        scratch.starts[bit] = board if terms.size > 1 else min(board, 0)
        life &= board < 0 or terms[scratch.starts[bit]] == LIFE_TERMS
    slice_word(terms, scratch.starts, 0, scratch.rule, 0, TERMS, scratch.square)
    poke(scratch.rule, TERMS * LANES, life)


@inline
def _point_at(starts: Ints, first: int, count: int, spacing: int) -> None:
    for bit in range(BITS):
        starts[bit] = (first + bit) * spacing if first + bit < count else -1


@helper
def _step_groups(
    part: int,
    parts: int,
    packed: Words,
    terms: Words,
    generations: int,
    shape: GridShape,
    memory: Words,
) -> None:
    scratch = open_scratch(memory[part])
    count, height, stride = packed.shape
    start, stop = share((count + BITS - 1) // BITS, part, parts)
    for first in range(start * BITS, stop * BITS, BITS):
        _point_at(scratch.starts, first, count, 1)
        read_rules(terms, scratch.starts, scratch)
        _point_at(scratch.starts, first, count, height * stride)
        read_boards(packed, scratch, 0, shape)
        for generation in range(generations):
            step_grid(scratch.grids, generation & 1, ~generation & 1, shape, scratch.rule)
        write_boards(packed, scratch, generations & 1, shape)


@with_crew
def _step(
    crew: Crew, packed: Words, terms: Words, generations: int, shape: GridShape, memory: Words
) -> None:
    in_parallel(crew, _step_groups, (packed, terms, generations, shape, memory))


def worth_slicing(count: int, height: int, width: int, single_cost: float) -> bool:
    """Whether a stack is better sliced than taken a board at a time, at a cost in cell updates."""
    sliced = -(-count // BITS) * grid_bytes(height, width) * 8
    return grid_bytes(height, width) <= tuning.MAX_GRID_BYTES and sliced < count * single_cost


def step_stack(
    packed: Words,
    width: int,
    edges: Edges,
    rules: Sequence[Rule],
    generations: int,
    limit: int | None,
) -> None:
    """Advance packed boards in place, under one rule or one each."""
    count, height, _ = packed.shape
    setting_up = tuning.BOARD_CALL_COST / (generations + tuning.SLICING_COST)
    single_cost = tuning.LONE_CELL_COST * height * 64 * words_for(width) + setting_up
    if not worth_slicing(count, height, width, single_cost):
        for words, rule in zip(packed, itertools.cycle(rules), strict=False):
            board = Bitboard.holding(words, width, edges)
            board.step(generations, rule, limit)
            words[:] = board.read()
        return
    group_cost = 8 * grid_bytes(height, width)
    batch = tuning.pace(group_cost, generations or 1)
    groups = tuning.pace(group_cost * (batch + 2 * tuning.SLICING_COST), count)
    work = count * (height + 2) * 64 * words_for(width) * (batch + tuning.SLICING_COST)
    threads = thread_count(limit, min(-(-count // BITS), work // tuning.UPDATES_PER_THREAD))
    memory, terms = make_scratch(threads, 2, height, width), coefficients(rules)
    for first in range(0, count, groups * threads * BITS):
        part = slice(first, first + groups * threads * BITS)
        own_terms = terms if terms.size == 1 else terms[part]
        cycles, left = Cycles(), generations
        gap = (
            tuning.PATIENCE
            * look_cost(packed[part].size)
            // (group_cost * min(groups, -(-count // BITS)))
        )
        while left:
            most = cycles.allow(generations - left, left, gap, packed[part].ravel)
            left -= cycles.laps_in(left)
            steps = min(batch, most, left)
            _step(threads, packed[part], own_terms, steps, grid_shape(height, width, edges), memory)
            left -= steps
