"""The two-pass kernels' work on rows, a vector of cells at a time (see `byte_vectors`).

Each cell is read once, a little before it is marked, into three lines of scratch that say which
cells were alive. Those give the sums of columns of three, and three such sums, side by side, are a
cell's total with itself counted. Two table lookups turn the total into a Life-like rule's mark.
Rows go in pairs, which share two thirds of their sums.
"""

from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells.byte_vectors import (
    WIDTH,
    all_but,
    cells_at,
    classified,
    east_of,
    get,
    keep_odd,
    look_up,
    padded,
    put,
    spell,
    table_of,
    west_of,
)
from fastlife._kernels.cells.halo_map import Ends, ends_at, ends_of
from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    has_any,
    item_size,
    load,
    peek,
    poke,
    splat,
    store,
)
from fastlife._model.aliases import Cells, Ints, Shape
from fastlife._model.edges import Edges
from fastlife._model.rule import LIFE, Rule, by_neighbours

DYING, NEWBORN = 2, -1
_OTHER_NEWBORN = -3  # for boards whose live cells look like -1, as 255 does
ONES = 0x0101010101010101

# The settings of a run travel as one array, since each argument of a call takes time.
_FATES, MARKS = 0, LANES
ONE, NEWBORN_MARK, BY_TABLE, _DOWN, _ACROSS, MORE = (2 * LANES + n for n in (0, 1, 2, 3, 7, 11))


def settings_for(rule: Rule, edges: Edges, shape: Shape, one: int) -> Ints:
    """The settings for boards whose live cells look like `one`. Those of `lookups` may follow."""
    newborn = _OTHER_NEWBORN if one == NEWBORN else NEWBORN
    by_table = not (rule.is_life_like and edges.is_straight)
    born, survives = by_neighbours([LIFE if by_table else rule])[..., 0].tolist()
    # A total gives what a dead cell and a live one would become. Add the cell, and look again.
    fates = [2 * dead + 4 * live for dead, live in zip([*born, 0], [0, *survives], strict=True)]
    marks = [(1 if n & 4 else DYING) if n & 1 else (newborn if n & 2 else 0) for n in range(8)]
    ends = *ends_of(edges.down, shape[0]), *ends_of(edges.across, shape[1])
    numbers = np.array([one, newborn, by_table, *ends], np.int64)
    return np.concatenate([table_of(fates), table_of(marks), numbers])


Pointer = Any  # to the first cell of a row, or the first word of a line
Pair = tuple[Pointer, Pointer]
Lines = tuple[Pointer, Pointer, Pointer]  # of the row above a pair, and of the pair


@inline
def _line_words(board: Cells) -> int:
    """A vector for what lies to the west, then the row and what lies to its east."""
    return (board.shape[1] // WIDTH + 2) * LANES


@inline
def scratch_words(board: Cells) -> int:
    """What a band needs: three lines, and three rows like the board's."""
    return 3 * (1 + item_size(board)) * _line_words(board)


@inline
def open_lines(board: Cells, scratch: int) -> Lines:
    """The lines, in the scratch at this address."""
    size = 8 * _line_words(board)
    return words_at(scratch), words_at(scratch + size), words_at(scratch + 2 * size)


@inline
def spare_row(board: Cells, scratch: int, number: int) -> Pointer:
    """One of the three rows in the scratch."""
    return cells_at(board, scratch + 8 * _line_words(board) * (3 + number * item_size(board)))


@inline
def row_of(board: Cells, r: int) -> Pointer:
    """One of the board's rows."""
    return cells_at(board, np.int64(board.ctypes.data) + r * board.shape[1] * item_size(board))


@helper
def recall_row(board: Cells, r: int, copy: Pointer, settings: Ints) -> None:
    """Copy a row beyond a band as it was before any marks, or the boundary."""
    (height, width), ends = board.shape, ends_at(settings, _DOWN)
    row = row_of(board, ends.before if r < 0 else ends.after if r == height else r)
    for x in range(0, width, WIDTH):
        alive = splat(ends.fill)
        if 0 <= r < height or ends.keep:
            alive = all_but(row, x, min(WIDTH, width - x), settings[NEWBORN_MARK])
        spell(copy, x, WIDTH, alive, 0, settings[ONE])


class _Column(NamedTuple):
    """A vector's width of a pair of rows."""

    upper_sums: Vector
    lower_sums: Vector
    upper: Vector
    lower: Vector


@inline
def _slide(lines: Lines, at: int, first: Vector, second: Vector) -> _Column:
    """Take a column out of the lines, and put in the next two rows."""
    above, upper, lower = load(lines[0], at), load(lines[1], at), load(lines[2], at)
    store(lines[0], at, first)
    store(lines[1], at, second)
    shared = upper + lower
    return _Column(above + shared, shared + first, upper, lower)


@inline
def _mark(rows: Pair, x: int, count: int, tables: Pair, around: tuple[_Column, ...]) -> None:
    (west, now, east), (fates, marks) = around, tables
    upper = west_of(now.upper_sums, west.upper_sums) + east_of(now.upper_sums, east.upper_sums)
    lower = west_of(now.lower_sums, west.lower_sums) + east_of(now.lower_sums, east.lower_sums)
    put(rows[0], x, count, look_up(marks, look_up(fates, upper + now.upper_sums) | now.upper))
    put(rows[1], x, count, look_up(marks, look_up(fates, lower + now.lower_sums) | now.lower))


@inline
def _read(ahead: Pair, x: int, count: int, one: int, plain: bool) -> tuple[Vector, Vector]:
    if plain:
        return get(ahead[0], x, count), get(ahead[1], x, count)
    return classified(ahead[0], x, count, one), classified(ahead[1], x, count, one)


@inline
def _ghost(row: Pointer, x: int, ends: Ends) -> bool:
    return peek(row, x) | ends.fill != 0


@inline
def _mark_pair(
    rows: Pair, ahead: Pair, lines: Lines, width: int, settings: Ints, plain: bool
) -> bool:
    one, ends, rest = settings[ONE], ends_at(settings, _ACROSS), width & WIDTH - 1
    tables, end, zero = (load(settings, _FATES), load(settings, MARKS)), width - rest, splat(0)
    nothing = west = last = _Column(zero, zero, zero, zero)

    # The ends first: the part vector, and what lies beyond each edge.
    first, second = _read(ahead, end, rest, one, plain) if rest else (zero, zero)
    seen = first | second
    if ends.keep | ends.fill:
        first = padded(first, rest, _ghost(ahead[0], ends.after, ends))
        second = padded(second, rest, _ghost(ahead[1], ends.after, ends))
        ghosts = _ghost(ahead[0], ends.before, ends), _ghost(ahead[1], ends.before, ends)
        west = _slide(lines, 0, padded(zero, 0, ghosts[0]), padded(zero, 0, ghosts[1]))
    if ends.keep | ends.fill | rest:
        last = _slide(lines, LANES + (end >> 3), first, second)

    if end:
        first, second = _read(ahead, 0, WIDTH, one, plain)
        now, x = _slide(lines, LANES, first, second), WIDTH
        seen |= first | second
        while x < end:
            first, second = _read(ahead, x, WIDTH, one, plain)
            east = _slide(lines, LANES + (x >> 3), first, second)
            _mark(rows, x - WIDTH, WIDTH, tables, (west, now, east))
            west, now, x = now, east, x + WIDTH
            seen |= first | second
        _mark(rows, end - WIDTH, WIDTH, tables, (west, now, last))
        west = now
    if rest:
        _mark(rows, end, rest, tables, (west, last, nothing))
    return not has_any(seen & ~splat(ONES))


@inline
def mark_pair(board: Cells, rows: Pair, ahead: Pair, lines: Lines, settings: Ints) -> bool:
    """Mark two rows, while reading the two that lie `ahead` into the first two lines.

    Returns whether each cell of those was 0 or `one`.
    """
    if item_size(board) == 1 and settings[ONE] == 1:  # these cells need no translating
        return _mark_pair(rows, ahead, lines, board.shape[1], settings, True)
    return _mark_pair(rows, ahead, lines, board.shape[1], settings, False)


@inline
def resolve_rows(board: Cells, top: int, bottom: int, one: int) -> None:
    """Pass two. The marks of cells that live on are odd."""
    start, at = top * board.shape[1], bottom * board.shape[1]
    # Backwards, since the last rows marked are the likeliest to be in the cache, and aligned.
    ragged = min(at - start, (np.int64(board.ctypes.data) // item_size(board) + at) & WIDTH - 1)
    at -= ragged
    keep_odd(board, at, ragged, one)
    while at - start >= 4 * WIDTH and item_size(board) == 1 and one == 1:
        for _ in range(4):
            at -= WIDTH
            store(board, at, load(board, at) & splat(ONES))
    while at - start >= WIDTH:
        at -= WIDTH
        keep_odd(board, at, WIDTH, one)
    keep_odd(board, start, at - start, one)


@helper
def unmark_rows(board: Cells, top: int, bottom: int, one: int) -> None:
    """The reverse of pass one."""
    for at in range(top * board.shape[1], bottom * board.shape[1]):
        poke(board, at, one if peek(board, at) > 0 else 0)
