"""Boards that are lists of lists, read and written by compiled code (see `cpython`).

A list holds an array of addresses, and there is only one object for each of 0, 1, False and True,
so a row is read and written as an array of 64-bit cells.
"""

from typing import Any

from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import poke
from fastlife._model.aliases import Cells

from .cpython import ITEMS, LENGTH, TYPE, let_go, retain, with_gil
from .octets import WIDTH, all_but, get, put, spell, tally


@inline
def _row_object(board: int, r: int) -> Any:
    return words_at(words_at(words_at(board)[ITEMS])[r])


@inline
def _row(board: int, r: int, width: int) -> int:
    """The address of a row's items; 0 unless it is there, and is a list like its board."""
    if r >= words_at(board)[LENGTH]:
        return 0
    row = _row_object(board, r)
    return row[ITEMS] if row[TYPE] == words_at(board)[TYPE] and row[LENGTH] == width else 0


@inline
def _read_row(row: int, zero: int, one: int, cells: Cells, r: int) -> bool:
    width, known = cells.shape[1], 0
    for x in range(0, width if row else 0, WIDTH):
        items, count = words_at(row), min(WIDTH, width - x)
        put(cells, r * width + x, count, all_but(items, x, count, zero))
        known += tally(items, x, count, zero) + tally(items, x, count, one)
    return known == width


@with_gil
def read_lists(board: int, zero: int, one: int, cells: Cells) -> bool:
    """Fill `cells`, if a plain list is distinct lists of that shape with only these two objects."""
    height, width = cells.shape
    done = 0
    while done < height and _read_row(_row(board, done, width), zero, one, cells, done):
        poke(_row_object(board, done), LENGTH, 0)  # for a moment, so that it cannot pass again
        done += 1
    for r in range(done):
        poke(_row_object(board, r), LENGTH, width)
    return done == height


@with_gil
def write_lists(board: int, zero: int, one: int, cells: Cells) -> None:
    """The reverse of `read_lists`. Whatever another thread has changed since is left alone."""
    height, width = cells.shape
    gained = 0
    for r in range(height):
        row = _row(board, r, width)
        for x in range(0, width if row else 0, WIDTH):
            items, count, at = words_at(row), min(WIDTH, width - x), r * width + x
            before = tally(items, x, count, one)
            if before + tally(items, x, count, zero) == count:
                spell(items, x, count, get(cells, at, count), zero, one)
                gained += tally(cells, at, count, 1) - before
    for _ in range(abs(gained)):
        retain(one if gained > 0 else zero)
        let_go(zero if gained > 0 else one)
