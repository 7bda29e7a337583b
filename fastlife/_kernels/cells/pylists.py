"""Boards that are lists of lists, read and written by compiled code (see `cpython`).

A list holds an array of its items' addresses, and Python has only one object for each of 0, 1,
False and True. So a row can be read, a vector at a time, as an array of 64-bit cells in which one
address means dead and another means alive. Only the cells that change are written, by the C API.

`board`, `dead` and `alive` are addresses of objects throughout, and `cells` is an array of bytes.
"""

from typing import Any

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.heap import allocate, release, start_of, words_at
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.scalars import leading_zeros, lowest_bit, popcount
from fastlife._model.aliases import Cells

from .byte_vectors import WIDTH, load_other_than, matches, put
from .cpython import ITEMS, LENGTH, TYPE, retain, set_list_item, with_gil


@inline
def _items_of(a_list: int) -> Any:
    """A pointer to the addresses of a list's items."""
    return words_at(words_at(a_list)[ITEMS])


@inline
def _has_shape(board: int, height: int, width: int) -> bool:
    """Whether a plain list holds `height` plain lists, each of `width` items."""
    board_fields = words_at(board)
    if board_fields[LENGTH] != height:
        return False
    for y in range(height):
        row_fields = words_at(_items_of(board)[y])
        if row_fields[TYPE] != board_fields[TYPE] or row_fields[LENGTH] != width:
            return False
    return True


@inline
def _rows_are_distinct(board: int, height: int) -> bool:
    """Whether no row is in the board twice, which a hash table of their addresses finds out."""
    slots = 2 << (64 - leading_zeros(height))  # a power of two, and over twice the height
    memory = allocate(slots)
    if not memory:
        return False
    table = words_at(start_of(memory))
    for slot in range(slots):
        table[slot] = 0

    distinct = True
    for y in range(height):
        row = _items_of(board)[y]
        slot = draw(row, 0) & (slots - 1)
        while table[slot] and table[slot] != row:
            slot = (slot + 1) & (slots - 1)
        distinct &= table[slot] != row
        table[slot] = row
    release(memory, slots)
    return distinct


@with_gil
def read_lists(board: int, dead: int, alive: int, cells: Cells) -> bool:
    """Fill `cells` with 0s and 1s from a plain list.

    Returns False unless its rows are distinct lists, of the right shape, with only the two objects.
    """
    height, width = cells.shape
    if not (_has_shape(board, height, width) and _rows_are_distinct(board, height)):
        return False
    for y in range(height):
        items = _items_of(_items_of(board)[y])
        for x in range(0, width, WIDTH):
            count = min(WIDTH, width - x)
            recognised = matches(items, x, count, dead) | matches(items, x, count, alive)
            if popcount(recognised) != count:
                return False
            put(cells, y * width + x, count, load_other_than(items, x, count, dead))
    return True


@with_gil
def write_lists(board: int, dead: int, alive: int, cells: Cells) -> bool:
    """The reverse of `read_lists`. Returns False if another thread has changed the shape since.

    Only the two objects are replaced. Neither can be freed, so no Python code runs meanwhile.
    """
    height, width = cells.shape
    if not _has_shape(board, height, width):
        return False
    for y in range(height):
        row = _items_of(board)[y]
        items = _items_of(row)
        for x in range(0, width, WIDTH):
            count = min(WIDTH, width - x)
            now_alive = matches(cells, y * width + x, count, 1)
            births = matches(items, x, count, dead) & now_alive
            deaths = matches(items, x, count, alive) & ~now_alive
            flips = births | deaths
            while flips:
                bit = lowest_bit(flips)
                cell = alive if (now_alive >> bit) & 1 else dead
                retain(cell)  # the list takes over this reference
                set_list_item(row, x + bit, cell)
                flips &= flips - 1
    return True
