"""The rules of `totals`, in a user's own array and in one pass over it.

It serves runs that are too short to repay copying the array, and `step` inside `@njit`, to which a
Life-like rule is a Generations rule with two states.

A *sum* counts the live cells among three that are side by side. Three sums, one above another, make
a cell's total. Rows are stepped in pairs, whose totals share two of their three sums:

    row y - 1   its sums are in the first line
    row y       its sums are in the second line    overwritten now
    row y + 1   summed now, into the first line    overwritten now
    row y + 2   summed now, into the second line

Scratch holds those two lines, interleaved a vector at a time, and the halo's top and bottom rows.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells.byte_vectors import (
    LOWEST_BITS,
    WIDTH,
    east_of,
    load_as_bytes,
    look_up,
    padded,
    put,
    west_of,
)
from fastlife._kernels.cells.halo_map import Ends, ends_at, ends_of
from fastlife._kernels.cells.strides import Pointer, cells_at, entry_for_dtype, row_of
from fastlife._kernels.machine.heap import address_of, allocate, bytes_at, release, start_of
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.scalars import item_size, peek
from fastlife._kernels.machine.vector import Vector, load, splat, store
from fastlife._model.aliases import Array, Cells, Ints
from fastlife._model.task import Task

from . import totals

# The settings are the `Ends` of each axis, and then the rule's tables.
_DOWN = 0
_ACROSS = len(Ends._fields)
_TABLES = 2 * len(Ends._fields)

_ONLY_STATE_1 = 1 << 8  # the bytes 0, 1, 0 and 0, as a table for `look_up`

# Which ends of its row a vector touches.
_NEITHER = 0
_WEST = 1
_EAST = 2
_BOTH = _WEST | _EAST


class _Row(NamedTuple):
    """A row of cells, and the states that lie beyond its ends."""

    cells: Pointer
    west_halo: int
    east_halo: int


class _Pair(NamedTuple):
    """What it takes to step two rows."""

    upper: Pointer
    lower: _Row
    following: _Row
    lines: Pointer
    tables: totals.Tables
    two_states: bool  # a constant, so that Life pays nothing for other states


@inline
def advance(
    cells: Cells,
    generations: int,
    down: Ends,
    across: Ends,
    tables: totals.Tables,
    two_states: bool,
) -> None:
    """Step an array in which every cell is a state, and which is not empty."""
    height, width = cells.shape
    line_bytes = _in_whole_vectors(width)
    row_bytes = line_bytes * item_size(cells)
    words = 2 * (row_bytes + line_bytes) // 8
    memory = allocate(words)
    if not memory:
        raise MemoryError("there is no memory left for a few rows of scratch")
    top_halo = cells_at(cells, start_of(memory))
    bottom_halo = cells_at(cells, start_of(memory) + row_bytes)
    lines = bytes_at(start_of(memory) + 2 * row_bytes)

    def row_at(y: int) -> Pointer:
        if y < 0:
            return top_halo
        return row_of(cells, y) if y < height else bottom_halo

    for _ in range(generations):
        _fill_halo(top_halo, row_of(cells, down.before), width, down)
        _fill_halo(bottom_halo, row_of(cells, down.after), width, down)
        for y in range(-2, height, 2):  # the first pair serves only to fill the lines
            lower = _with_halo(row_at(y + 1), across)
            following = _with_halo(row_at(y + 2), across)
            _step_pair(_Pair(row_at(y), lower, following, lines, tables, two_states), width)
    release(memory, words)


@inline
def _in_whole_vectors(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


@inline
def _fill_halo(halo: Pointer, shown: Pointer, width: int, down: Ends) -> None:
    for x in range(0, width, WIDTH):
        kept = load_as_bytes(shown, x, min(WIDTH, width - x)) & splat(down.keep)
        put(halo, x, WIDTH, kept | splat(down.fill & LOWEST_BITS))


@inline
def _with_halo(cells: Pointer, across: Ends) -> _Row:
    fill = across.fill & 1
    west = (peek(cells, across.before) & across.keep) | fill
    east = (peek(cells, across.after) & across.keep) | fill
    return _Row(cells, west, east)


@inline
def _step_pair(pair: _Pair, width: int) -> None:
    """A vector is written only once the next has been read, since that needs its last cell."""
    if width == WIDTH:  # a constant count needs no masks, which gains a third
        _write(pair, 0, WIDTH, _next_states(pair, 0, WIDTH, _BOTH))
        return
    if width < WIDTH:
        _write(pair, 0, width, _next_states(pair, 0, width, _BOTH))
        return

    last = width - WIDTH  # the last vector may overlap the one before it
    unwritten = _next_states(pair, 0, WIDTH, _WEST)
    x = 0
    while x + WIDTH < last:
        states = _next_states(pair, x + WIDTH, WIDTH, _NEITHER)
        _write(pair, x, WIDTH, unwritten)
        unwritten = states
        x += WIDTH
    states = _next_states(pair, last, WIDTH, _EAST)
    _write(pair, x, WIDTH, unwritten)
    _write(pair, last, WIDTH, states)


@inline
def _next_states(pair: _Pair, x: int, count: int, ends: int) -> tuple[Vector, Vector]:
    """What `count` cells of both rows become. That part of the lines moves down two rows."""
    upper_cells = load_as_bytes(pair.upper, x, count)
    lower_cells = load_as_bytes(pair.lower.cells, x, count)
    lower_sums = _sums(pair.lower, x, count, ends, pair.two_states)
    following_sums = _sums(pair.following, x, count, ends, pair.two_states)

    first_line = 2 * _in_whole_vectors(x)
    second_line = first_line + WIDTH
    shared = load(pair.lines, second_line) + lower_sums
    upper_totals = load(pair.lines, first_line) + shared
    lower_totals = shared + following_sums
    store(pair.lines, first_line, lower_sums)
    store(pair.lines, second_line, following_sums)

    upper = totals.next_states(pair.lines, pair.tables, upper_cells, upper_totals)
    lower = totals.next_states(pair.lines, pair.tables, lower_cells, lower_totals)
    return upper, lower


@inline
def _sums(row: _Row, x: int, count: int, ends: int, two_states: bool) -> Vector:
    here = load_as_bytes(row.cells, x, count)
    if ends & _WEST:
        west = west_of(here, padded(here, 0, row.west_halo))
    else:
        west = load_as_bytes(row.cells, x - 1, WIDTH)
    if ends & _EAST:
        east = east_of(padded(here, count, row.east_halo), padded(here, 0, row.east_halo))
    else:
        east = load_as_bytes(row.cells, x + 1, WIDTH)

    if two_states:
        return west + here + east
    is_live = splat(_ONLY_STATE_1)
    return look_up(is_live, west) + look_up(is_live, here) + look_up(is_live, east)


@inline
def _write(pair: _Pair, x: int, count: int, states: tuple[Vector, Vector]) -> None:
    upper, lower = states
    put(pair.upper, x, count, upper)
    put(pair.lower.cells, x, count, lower)


@kernel
def _run(settings: Ints, generations: int, cells: Cells) -> None:
    down = ends_at(settings, _DOWN)
    across = ends_at(settings, _ACROSS)
    tables = totals.tables_at(address_of(settings, _TABLES))
    advance(cells, generations, down, across, tables, two_states=False)


@functools.cache
def _entry(dtype: np.dtype[Any]) -> Callable[..., None]:
    no_generations = 0
    return entry_for_dtype(_run, dtype, np.zeros(1, np.int64), no_generations)


def stepper(task: Task) -> Callable[[Array], None]:
    """A call that does a task, for an array in which every cell is a state."""
    rule = task.rule.family
    assert totals.supports(rule)
    height, width = task.board_shape
    ends = [*ends_of(task.edges.down, height), *ends_of(task.edges.across, width)]
    settings = np.concatenate([np.array(ends, np.int64), totals.encoded(rule).view(np.int64)])
    return functools.partial(_entry(task.dtype), settings, task.generations)
