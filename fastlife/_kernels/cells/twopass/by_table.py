"""Pass one for any rule and any edges, by looking up each cell's whole neighbourhood.

A rule is a table of 512 bits, with one for each state of a 3 × 3 square. Each row is read into a
line of scratch as triples: a cell's triple is itself and the cells on either side, as a number from
0 to 7. The triples above, level with and below a cell then make up its index in the table:

    above   level   below
    q q e   e e e   b b b       q chooses a quarter of the table,
                                e a byte of that quarter, and b a bit of that byte.

A vector lookup has only 16 entries, which is one quarter. So each cell is looked up in all four
quarters, and masks keep the right answer.
"""

from fastlife._kernels.cells.byte_vectors import (
    LOWEST_BITS,
    WIDTH,
    load_classified,
    look_up,
    put,
    replace_nonzero,
)
from fastlife._kernels.cells.halo_map import seen_at
from fastlife._kernels.cells.strides import Pointer, row_of
from fastlife._kernels.machine.heap import address_of, bytes_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.vector import has_any, load, splat, store
from fastlife._model.aliases import Cells

from .scratch import Lines, Scratch
from .settings import BORN_IF_DEAD, QUARTERS, SURVIVES_IF_ALIVE, Settings

_LIVES = BORN_IF_DEAD | SURVIVES_IF_ALIVE  # the case of a cell that will be alive, whatever it is


@inline
def mark_by_table(board: Cells, top: int, bottom: int, scratch: Scratch, settings: Settings) -> int:
    """Mark a band. Returns the first row left unmarked, which is `bottom` unless a cell is bad."""
    spare_row, _, _ = scratch.spare_rows
    states = bytes_at(address_of(spare_row, 0) + WIDTH)  # with room before it for the west halo
    lines = scratch.lines
    for y in range(top - 1, bottom + 1):  # read row y, and mark the row above it
        in_band = top <= y < bottom
        if not _read_states(board, y, in_band, states, settings):
            return max(top, y - 1)
        lines = Lines(lines.middle, lines.bottom, lines.top)
        _write_triples(states, board.shape[1], lines.bottom)
        if y > top:
            _mark_row(board, y - 1, lines, settings)
    return bottom


@inline
def _read_states(board: Cells, y: int, in_band: bool, states: Pointer, settings: Settings) -> bool:
    """Read a row and its two halo cells as 0s and 1s. Returns whether it had no bad cell.

    A row outside the band may have marks, or lie beyond an edge. It is read a cell at a time, and
    the band that owns those cells checks them.
    """
    width = board.shape[1]
    if not in_band:
        for x in range(-1, width + 1):
            poke(states, x, _was_alive(board, y, x, settings))
        return True

    bits_seen = splat(0)
    for x in range(0, width, WIDTH):
        cells = load_classified(row_of(board, y), x, min(WIDTH, width - x), settings.one)
        store(states, x, cells)
        bits_seen |= cells
    for x in (-1, width):
        poke(states, x, _was_alive(board, y, x, settings))
    return not has_any(bits_seen & ~splat(LOWEST_BITS))


@helper
def _was_alive(board: Cells, y: int, x: int, settings: Settings) -> int:
    """The state, before any marks, of a place on the board or in its halo."""
    height, width = board.shape
    row, column_or_state = seen_at(settings.halo_map, y, x, height, width)
    if row < 0:
        return column_or_state
    cell = peek(row_of(board, row), column_or_state)
    return int(cell != 0 and cell != settings.newborn)


@inline
def _write_triples(states: Pointer, width: int, line: Pointer) -> None:
    for x in range(0, width, WIDTH):
        west = load(states, x - 1)
        middle = load(states, x)
        east = load(states, x + 1)
        store(line, x, (west << 2) | (middle << 1) | east)


@inline
def _mark_row(board: Cells, y: int, lines: Lines, settings: Settings) -> None:
    """Mark row y, whose triples are in the middle line."""
    width = board.shape[1]
    for x in range(0, width, WIDTH):
        above = load(lines.top, x)
        level = load(lines.middle, x)
        entry = ((above & splat(LOWEST_BITS)) << 3) | level

        table_byte = splat(0)
        for quarter in range(0, QUARTERS * WIDTH, WIDTH):
            mask = look_up(load(settings.quarter_masks, quarter), above)
            table_byte |= mask & look_up(load(settings.quarters, quarter), entry)

        below = load(lines.bottom, x)
        next_state = table_byte & look_up(load(settings.bit_of_triple, 0), below)
        is_alive = (level >> 1) & splat(LOWEST_BITS)
        cases = replace_nonzero(next_state, _LIVES) | is_alive
        marks = look_up(load(settings.mark_of_case, 0), cases)
        put(row_of(board, y), x, min(WIDTH, width - x), marks)
