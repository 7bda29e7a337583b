"""The rules of `totals` on an array of bytes, which is stepped where it lies and in one pass.

It serves runs that are too short to repay setting up a board. A Life-like rule can come here too,
as a Generations rule with two states.

A *sum* counts the live cells among three that are side by side. Three sums, one above another, make
a cell's total. Rows are stepped in pairs, whose totals share two of their three sums:

    row y - 1   its sums are in the first line
    row y       its sums are in the second line    overwritten now
    row y + 1   summed now, into the first line    overwritten now
    row y + 2   summed now, into the second line

Scratch holds those two lines, interleaved a vector at a time, and the halo's top and bottom rows.
A board that is no wider than a vector needs no lines, since its sums fit in registers.

Cells are checked in a pass of their own, or else as they are stepped, with an `undo_log`.
"""

from typing import NamedTuple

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
from fastlife._kernels.cells.halo_map import Ends
from fastlife._kernels.cells.strides import Pointer
from fastlife._kernels.machine.heap import address_of, allocate, bytes_at, release, start_of
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.scalars import peek, prefetch_to_l1
from fastlife._kernels.machine.vector import Vector, has_any, load, splat, store
from fastlife._model.aliases import Cells

from . import totals, tuning, undo_log
from .lanes import at_most, maximum

_ONLY_STATE_1 = 1 << 8  # the bytes 0, 1, 0 and 0, as a table for `look_up`

# Which ends of its row a vector touches.
_NEITHER = 0
_WEST = 1
_EAST = 2
_BOTH = _WEST | _EAST


class ByteRows(NamedTuple):
    """Where a board's cells are."""

    address: int
    stride: int
    height: int
    width: int


class _Board(NamedTuple):
    """A board's rows, and what lies beyond its edges."""

    rows: ByteRows
    top_halo: Pointer
    bottom_halo: Pointer
    across: Ends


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
    log: Pointer
    # These are constants, so that each loop has only the work that it needs.
    two_states: bool
    keeps_log: bool


@inline
def rows_of(cells: Cells) -> ByteRows:
    """Those of an array of bytes, which has no gaps within its rows."""
    height, width = cells.shape
    return ByteRows(address_of(cells, 0), cells.strides[0], height, width)


@inline
def _row(rows: ByteRows, y: int) -> Pointer:
    return bytes_at(rows.address + y * rows.stride)


@inline
def _has_only_states(rows: ByteRows, states: int) -> bool:
    """Whether each byte is a state. It goes backwards, to leave the first rows in the cache."""
    _, stride, height, width = rows
    runs, count = (1, height * width) if stride == width else (height, width)
    highest = splat(0)
    for y in range(runs - 1, -1, -1):
        run = _row(rows, y)
        if count < WIDTH:
            highest = maximum(run, highest, load_as_bytes(run, 0, count))
            continue
        # The vectors at the two ends overlap the others, so that those can be aligned in memory.
        highest = maximum(run, highest, load(run, 0))
        highest = maximum(run, highest, load(run, count - WIDTH))
        x = count - (address_of(run, count) & (WIDTH - 1))
        while x >= 4 * WIDTH:  # unrolled, which LLVM would not do
            x -= 4 * WIDTH
            first = maximum(run, load(run, x), load(run, x + WIDTH))
            second = maximum(run, load(run, x + 2 * WIDTH), load(run, x + 3 * WIDTH))
            highest = maximum(run, highest, maximum(run, first, second))
        while x >= WIDTH:
            x -= WIDTH
            highest = maximum(run, highest, load(run, x))
    last_state = splat((states - 1) * LOWEST_BITS)
    return not has_any(~at_most(_row(rows, 0), highest, last_state))


@inline
def advance(
    rows: ByteRows,
    generations: int,
    down: Ends,
    across: Ends,
    tables: totals.Tables,
    states: int,
    two_states: bool,
) -> bool:
    """Step a board that is not empty. If a cell is not a state, return False and change none."""
    is_large = rows.width > WIDTH and rows.height * rows.width >= tuning.UNDO_LOG_MIN_CELLS
    if two_states and is_large and generations == 1:
        return _run(rows, 1, down, across, tables, two_states, keeps_log=True)
    if not _has_only_states(rows, states):
        return False
    return _run(rows, generations, down, across, tables, two_states, keeps_log=False)


@inline
def _run(
    rows: ByteRows,
    generations: int,
    down: Ends,
    across: Ends,
    tables: totals.Tables,
    two_states: bool,
    keeps_log: bool,
) -> bool:
    """Step a board whose cells have been checked, unless it keeps a log."""
    _, _, height, width = rows
    line = _in_whole_vectors(width)
    words = 4 * line // 8 + (undo_log.words_needed(height, width) if keeps_log else 0)
    memory = allocate(words)
    if not memory:
        raise MemoryError("there is no memory left for scratch")
    top_halo = bytes_at(start_of(memory))
    bottom_halo = bytes_at(start_of(memory) + line)
    lines = bytes_at(start_of(memory) + 2 * line)
    log = undo_log.log_at(start_of(memory) + 4 * line)
    board = _Board(rows, top_halo, bottom_halo, across)

    is_good = True
    for _ in range(generations):
        _fill_halo(top_halo, _row(rows, down.before), width, down)
        _fill_halo(bottom_halo, _row(rows, down.after), width, down)
        if width < WIDTH:
            _step_narrow(board, width, tables, two_states)
        elif width == WIDTH:  # a constant width needs no masks, which gains a third
            _step_narrow(board, WIDTH, tables, two_states)
        else:
            written = _step_wide(board, lines, tables, log, two_states, keeps_log)
            is_good = not (keeps_log and has_any(written & ~splat(LOWEST_BITS)))
    if not is_good:
        for y in range(height):
            undo_log.undo_row(log, _row(rows, y), y, width)
    release(memory, words)
    return is_good


@inline
def _in_whole_vectors(count: int) -> int:
    return (count + WIDTH - 1) & -WIDTH


@inline
def _fill_halo(halo: Pointer, shown: Pointer, width: int, down: Ends) -> None:
    for x in range(0, width, WIDTH):
        kept = load_as_bytes(shown, x, min(WIDTH, width - x)) & splat(down.keep)
        store(halo, x, kept | splat(down.fill & LOWEST_BITS))


@inline
def _with_halo(board: _Board, y: int) -> _Row:
    """Row y, which may be above or below the board."""
    rows, top_halo, bottom_halo, across = board
    if y < 0:
        cells = top_halo
    elif y < rows.height:
        cells = _row(rows, y)
    else:
        cells = bottom_halo
    fill = across.fill & 1
    west = (peek(cells, across.before) & across.keep) | fill
    east = (peek(cells, across.after) & across.keep) | fill
    return _Row(cells, west, east)


@inline
def _step_narrow(board: _Board, width: int, tables: totals.Tables, two_states: bool) -> None:
    """Step a board that is no wider than a vector.

    Each row is written two rows late. A masked store stalls any load within a vector's length of
    it, and on so narrow a board that takes in the next rows.
    """
    above = own = cells = older = newer = splat(0)
    for y in range(-2, board.rows.height + 2):
        following = _with_halo(board, y + 1)
        following_cells, below = _cells_and_sums(following, 0, width, _BOTH, two_states)
        states = totals.next_states(following.cells, tables, cells, above + own + below)
        if y >= 2:
            put(_row(board.rows, y - 2), 0, width, older)
        older, newer = newer, states
        above, own = own, below
        cells = following_cells


@inline
def _step_wide(
    board: _Board,
    lines: Pointer,
    tables: totals.Tables,
    log: Pointer,
    two_states: bool,
    keeps_log: bool,
) -> Vector:
    """Returns the OR of all that was written, as `_step_pair` and `_write` do."""
    written = splat(0)
    for y in range(-2, board.rows.height, 2):  # the first pair serves only to fill the lines
        upper = _with_halo(board, y).cells
        lower = _with_halo(board, y + 1)
        following = _with_halo(board, y + 2)
        pair_log = undo_log.of_pair(log, y, board.rows.width)
        pair = _Pair(upper, lower, following, lines, tables, pair_log, two_states, keeps_log)
        written |= _step_pair(pair, board.rows)
    return written


@inline
def _step_pair(pair: _Pair, rows: ByteRows) -> Vector:
    """A vector is written only once the next has been read, since that needs its last cell."""
    last = rows.width - WIDTH  # the last vector may overlap the one before it
    unwritten = _next_states(pair, 0, _WEST)
    written = splat(0)
    x = 0
    while x + WIDTH < last:
        # The next pair's rows, since a load that spans two cache lines is slow if it misses.
        prefetch_to_l1(pair.lower.cells, x + 2 * rows.stride)
        prefetch_to_l1(pair.following.cells, x + 2 * rows.stride)
        states = _next_states(pair, x + WIDTH, _NEITHER)
        written |= _write(pair, x, unwritten)
        unwritten = states
        x += WIDTH
    states = _next_states(pair, last, _EAST)
    written |= _write(pair, x, unwritten)
    written |= _write(pair, last, states)
    return written


@inline
def _next_states(pair: _Pair, x: int, ends: int) -> tuple[Vector, Vector]:
    """What a vector of each row becomes. That part of the lines moves down two rows."""
    upper_cells = load(pair.upper, x)
    lower_cells, lower_sums = _cells_and_sums(pair.lower, x, WIDTH, ends, pair.two_states)
    _, following_sums = _cells_and_sums(pair.following, x, WIDTH, ends, pair.two_states)

    first_line = 2 * _in_whole_vectors(x)
    second_line = first_line + WIDTH
    shared = load(pair.lines, second_line) + lower_sums
    upper_totals = load(pair.lines, first_line) + shared
    lower_totals = shared + following_sums
    store(pair.lines, first_line, lower_sums)
    store(pair.lines, second_line, following_sums)

    upper = totals.next_states(pair.lines, pair.tables, upper_cells, upper_totals)
    lower = totals.next_states(pair.lines, pair.tables, lower_cells, lower_totals)
    if pair.keeps_log:
        upper = undo_log.replace(pair.log, 0, x, upper_cells, upper)
        lower = undo_log.replace(pair.log, 1, x, lower_cells, lower)
    return upper, lower


@inline
def _cells_and_sums(
    row: _Row, x: int, count: int, ends: int, two_states: bool
) -> tuple[Vector, Vector]:
    here = load_as_bytes(row.cells, x, count)
    west = west_of(here, padded(here, 0, row.west_halo)) if ends & _WEST else load(row.cells, x - 1)
    if ends & _EAST:
        east = east_of(padded(here, count, row.east_halo), padded(here, 0, row.east_halo))
    else:
        east = load(row.cells, x + 1)

    if two_states:
        return here, west + here + east
    is_live = splat(_ONLY_STATE_1)
    return here, look_up(is_live, west) + look_up(is_live, here) + look_up(is_live, east)


@inline
def _write(pair: _Pair, x: int, states: tuple[Vector, Vector]) -> Vector:
    upper, lower = states
    store(pair.upper, x, upper)
    store(pair.lower.cells, x, lower)
    return upper | lower
