"""Boards that are lists of lists, read and written by compiled code (see `cpython`).

A list holds an array of addresses, and there is only one object for each of 0, 1, False and True,
so a row is read as an array of 64-bit cells. The cells that change are written by Python's C API.
"""

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.heap import allocate, release, start_of, words_at
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import leading_zeros, lowest_bit, popcount
from fastlife._model.aliases import Cells

from .byte_vectors import WIDTH, all_but, matches, put
from .cpython import ITEMS, LENGTH, TYPE, retain, set_list_item, with_gil


@inline
def _item(sequence: int, index: int) -> int:
    return int(words_at(words_at(sequence)[ITEMS])[index])


@inline
def _has_shape(board: int, height: int, width: int) -> bool:
    """Whether a plain list holds so many plain lists of this length."""
    if words_at(board)[LENGTH] != height:
        return False
    for r in range(height):
        row = words_at(_item(board, r))
        if row[TYPE] != words_at(board)[TYPE] or row[LENGTH] != width:
            return False
    return True


@inline
def _rows_are_distinct(board: int, height: int) -> bool:
    """Whether no row is there twice, by a hash table of their addresses."""
    size = 2 << (64 - leading_zeros(height))
    memory = allocate(size)
    if not memory:
        return False
    seen = words_at(start_of(memory))
    for slot in range(size):
        seen[slot] = 0
    distinct = True
    for r in range(height):
        row = _item(board, r)
        slot = draw(row, 0) & (size - 1)
        while seen[slot] and seen[slot] != row:
            slot = (slot + 1) & (size - 1)
        distinct &= seen[slot] != row
        seen[slot] = row
    release(memory, size)
    return distinct


@with_gil
def read_lists(board: int, zero: int, one: int, cells: Cells) -> bool:
    """Fill `cells`, if a plain list is distinct lists of that shape with only these two objects."""
    height, width = cells.shape
    if not (_has_shape(board, height, width) and _rows_are_distinct(board, height)):
        return False
    for r in range(height):
        items = words_at(words_at(_item(board, r))[ITEMS])
        for x in range(0, width, WIDTH):
            count = min(WIDTH, width - x)
            known = matches(items, x, count, zero) | matches(items, x, count, one)
            if popcount(known) != count:
                return False
            put(cells, r * width + x, count, all_but(items, x, count, zero))
    return True


@with_gil
def write_lists(board: int, zero: int, one: int, cells: Cells) -> bool:
    """The reverse of `read_lists`, unless another thread has changed the board's shape since.

    Only those two objects are replaced. Neither can be freed, so no Python code runs meanwhile.
    """
    height, width = cells.shape
    if not _has_shape(board, height, width):
        return False
    for r in range(height):
        row = _item(board, r)
        items = words_at(words_at(row)[ITEMS])
        for x in range(0, width, WIDTH):
            count = min(WIDTH, width - x)
            alive = matches(cells, r * width + x, count, 1)
            births = matches(items, x, count, zero) & alive
            deaths = matches(items, x, count, one) & ~alive
            flips = births | deaths
            while flips:
                place = lowest_bit(flips)
                cell = one if (alive >> place) & 1 else zero
                retain(cell)
                set_list_item(row, x + place, cell)
                flips &= flips - 1
    return True
