"""Packing a user's array on a GPU into the layout of `stepping`, and unpacking it.

Cells are reached by their addresses, so any strides will do. A *unit* is what one load or store
moves: eight cells if they are adjacent bytes of 0 and 1, and otherwise one.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import cuda
from numba.cuda.extending import register_jitable

from .card import DeviceArray
from .instructions import Word, memory_access
from .stepping import Grid, first_word, share_of, word_at

# The words of a report on bad cells.
FIRST_BAD = 0  # its number in reading order, or that of its unit's first cell
BAD_VALUE = 1
NO_BAD_CELL = 2**63 - 1

_LOWEST_BITS = 0x0101010101010101


class Cells(NamedTuple):
    """Where a stack's cells are, and how they look as signed integers."""

    address: int
    board_stride: int  # in bytes, as are the next two
    row_stride: int
    cell_stride: int
    one: int  # a live cell
    other_zero: int  # a dead one besides 0, such as -0.0

    def cells_per_unit(self, itemsize: int, width: int) -> int:
        """Eight, if that many bytes can always be moved at once."""
        is_aligned = not any(
            n % 8 for n in (self.address, self.board_stride, self.row_stride, width)
        )
        return 8 if is_aligned and itemsize == self.cell_stride == self.one == 1 else 1


@register_jitable
def _address(cells: Cells, board: int, y: int, x: int) -> int:
    return cells.address + board * cells.board_stride + y * cells.row_stride + x * cells.cell_stride


@register_jitable
def _gathered(eight_bytes: int) -> int:
    """The lowest bit of each byte, together in one."""
    pairs = eight_bytes | (eight_bytes >> 7)
    fours = pairs | (pairs >> 14)
    return (fours | (fours >> 28)) & 0xFF


@register_jitable
def _spread(byte: int) -> int:
    """The reverse."""
    fours = (byte | (byte << 28)) & 0x0000000F0000000F
    pairs = (fours | (fours << 14)) & 0x0003000300030003
    return (pairs | (pairs << 7)) & _LOWEST_BITS


class Kernels(NamedTuple):
    """Those for one kind of unit."""

    pack: Any  # with a thread for each word across
    unpack: Any  # with a thread for each unit across, so that stores are adjacent
    read_bad_cell: Any  # with one thread


@functools.cache
def kernels_for(itemsize: int, cells_per_unit: int) -> Kernels:
    """For cells of so many bytes."""
    peek, poke = memory_access(itemsize * cells_per_unit)
    is_eight = cells_per_unit == 8

    @cuda.jit
    def pack(cells: Cells, words: DeviceArray, grid: Grid, report: DeviceArray) -> None:
        board, column, top, bottom = share_of(cuda.grid(1), grid)
        for y in range(top, bottom):
            word: Word = 0
            first_bad = NO_BAD_CELL
            for bit in range(0, 32, cells_per_unit):
                x = 32 * column + bit
                unit = peek(_address(cells, board, y, x)) if x < grid.width else 0
                if is_eight:
                    word |= _gathered(unit) << bit
                    is_good = (unit & _LOWEST_BITS) == unit
                else:
                    word |= np.int64(unit == cells.one) << bit
                    is_good = (unit == 0) | (unit == cells.one) | (unit == cells.other_zero)
                first_bad = first_bad if is_good else min(first_bad, x)
            words[first_word(grid, board, y) + column] = np.uint32(np.int64(word))
            if first_bad != NO_BAD_CELL:
                number = (board * grid.height + y) * grid.width + first_bad
                cuda.atomic.min(report, FIRST_BAD, number)

    @cuda.jit
    def unpack(cells: Cells, words: DeviceArray, grid: Grid) -> None:
        board, column, top, bottom = share_of(cuda.grid(1), grid)
        x = column * cells_per_unit
        for y in range(top, bottom):
            bits = np.int64(word_at(words, first_word(grid, board, y) + (x >> 5))) >> (x & 31)
            unit = _spread(bits & 0xFF) if is_eight else (bits & 1) * cells.one
            poke(_address(cells, board, y, x), unit)

    @cuda.jit
    def read_bad_cell(cells: Cells, grid: Grid, report: DeviceArray) -> None:
        if cuda.grid(1) == 0:
            row, x = divmod(report[FIRST_BAD], grid.width)
            board, y = divmod(row, grid.height)
            report[BAD_VALUE] = peek(_address(cells, board, y, x))

    return Kernels(pack, unpack, read_bad_cell)
