"""How `in_place` checks a board of two states in the same pass that steps it.

The pass changes only the lowest bit of each byte, and writes that bit's old value to a log. So a
bad cell is still bad afterwards, and the log can then put every cell back.

A row has an entry for each of its vectors, the last of which may overlap the one before it. The
rows of a pair are interleaved, an entry at a time. The first pair is the two rows above the board.
"""

from fastlife._kernels.cells.byte_vectors import LOWEST_BITS, WIDTH, nonzero_bytes
from fastlife._kernels.cells.strides import Pointer
from fastlife._kernels.machine.heap import address_of, int16s_at, int32s_at, words_at
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.vector import Vector, blend, splat

log_at = {16: int16s_at, 32: int32s_at, 64: words_at}[WIDTH]  # an entry has a bit for each cell


@inline
def _entries_before(x: int) -> int:
    """Those of a pair of rows, up to the vector that starts at a column."""
    return 2 * ((x + WIDTH - 1) // WIDTH)


@inline
def words_needed(height: int, width: int) -> int:
    """The size of a board's log."""
    return (height // 2 + 2) * _entries_before(width) * WIDTH // 64 + 1


@inline
def of_pair(log: Pointer, y: int, width: int) -> Pointer:
    """The part of a log for the pair that row y is in."""
    return log_at(address_of(log, ((y + 2) >> 1) * _entries_before(width)))


@inline
def replace(pair_log: Pointer, row: int, x: int, cells: Vector, states: Vector) -> Vector:
    """Log a vector of row 0 or 1 of a pair. Returns its cells, with states as their lowest bits."""
    lowest_bits = splat(LOWEST_BITS)
    poke(pair_log, _entries_before(x) + row, nonzero_bytes(cells & lowest_bits))
    return blend(lowest_bits, states, cells)


@inline
def undo_row(log: Pointer, cells: Pointer, y: int, width: int) -> None:
    """Put back the cells of row y."""
    pair_log = of_pair(log, y, width)
    for x in range(width):
        start = min(x & -WIDTH, width - WIDTH)  # of a vector that holds the cell
        entry = peek(pair_log, _entries_before(start) + (y & 1))
        old_bit = (entry >> (x - start)) & 1
        poke(cells, x, (peek(cells, x) & ~1) | old_bit)
