"""Boards as lists of lists: into bytes and back, keeping the rows and the type of their cells."""

import collections
import itertools
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.cells import cpython
from fastlife._model.aliases import Array

from .arrays import bad_cell, check_numeric, check_writable, unmasked

Nested = Sequence[Any]

_INTS, _BOOLS = (id(0), id(1)), (id(False), id(True))


def from_lists(rows: Nested, *, in_place: bool = False) -> NDArray[np.int8]:
    """A new array of the cells, after checking everything about the rows."""
    plain = set(map(type, rows)) <= {list}
    if not plain:
        for number, row in enumerate(rows):
            _check_row(number, row, in_place)
    if len(set(map(len, rows))) > 1:
        ragged = next(r for r, row in enumerate(rows) if len(row) != len(rows[0]))
        raise ValueError(
            f"the board is ragged: row {ragged} has {len(rows[ragged])} cells, "
            f"but row 0 has {len(rows[0])}"
        )
    shape = len(rows), len(rows[0]) if rows else 0
    if in_place and shape[1] and len(set(map(id, rows))) < len(rows):
        _refuse_shared_rows(rows)
    try:
        data = bytearray().join(map(bytearray, rows if plain else map(list, rows)))
        if not data.translate(None, b"\0\1"):
            return np.ndarray(shape, np.int8, data)
    except (TypeError, ValueError):
        pass  # floats, or something wrong that the loop below will name
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if not (isinstance(cell, numbers.Real | np.bool_) and cell in (0, 1)):
                raise bad_cell((r, c), cell)
    return np.array(rows, np.int8).reshape(shape)


def step_lists(rows: list[Any], advance: Callable[[Array], None]) -> None:
    """Update a board through an array, in compiled code if it is all ints or all bools."""
    if rows and type(first := rows[0]) is list and first and len(set(map(id, rows))) == len(rows):
        spelling = _BOOLS if type(first[0]) is bool else _INTS
        cells = np.empty((len(rows), len(first)), np.int8)
        if cpython.read(id(rows), *spelling, cells):
            advance(cells)
            cpython.write(id(rows), *spelling, cells)
            return
    cells = from_lists(rows, in_place=True)
    advance(cells)
    # One call, which Ctrl-C cannot split.
    everything = itertools.repeat(slice(None))
    collections.deque(map(operator.setitem, rows, everything, _values(rows, cells)), 0)


def _check_row(number: int, row: object, in_place: bool) -> None:
    if isinstance(row, np.ndarray) and row.ndim == 1:
        check_numeric(row)
        if in_place:
            check_writable(row)
    elif not isinstance(row, list | tuple):
        raise TypeError(f"row {number} must be a list of cells, not {type(row).__name__}")
    elif in_place and isinstance(row, tuple):
        raise TypeError(f"row {number} is a tuple, which cannot be stepped in place; use evolve")


def _refuse_shared_rows(rows: Nested) -> None:
    first_seen: dict[int, int] = {}
    for number, row in enumerate(rows):
        if (first := first_seen.setdefault(id(row), number)) != number:
            raise ValueError(
                f"rows {first} and {number} are the same object, as [[0] * n] * m makes them; "
                "build the board with [[0] * n for _ in range(m)]"
            )


def _values(rows: Nested, cells: Array) -> list[list[Any]]:
    """The cells as lists, each of the same type as the first cell in its old row."""
    if not cells.size:
        return [[] for _ in rows]
    kinds = {type(row[0]) for row in rows}
    if kinds == {int}:
        return cells.tolist()
    if kinds == {bool}:
        return cells.view(bool).tolist()
    return [list(map(type(row[0]), new)) for row, new in zip(rows, cells.tolist(), strict=True)]


def new_lists(rows: Nested, cells: Array) -> Nested:
    """The cells in new containers of the same kinds as `rows`."""
    board = [
        new
        if isinstance(row, list)
        else tuple(new)
        if isinstance(row, tuple)
        else np.array(new, row.dtype)
        for row, new in zip(rows, _values(rows, cells), strict=True)
    ]
    return tuple(board) if isinstance(rows, tuple) else board


def as_array(board: Any, name: str = "a board") -> Array:
    """Lists, tuples or anything with `__array__`, as an array that is only read."""
    if isinstance(board, list | tuple):
        return from_lists(board)
    if not hasattr(board, "__array__"):
        raise wrong_kind(board, name, "a list of lists or an array")
    array = unmasked(board)
    check_numeric(array)
    return array


def wrong_kind(board: object, name: str, expected: str) -> TypeError:
    """The error for something that is not a board."""
    hint = " (step works in place and returns nothing; evolve returns a board)" * (board is None)
    kind = "None" if board is None else type(board).__name__
    return TypeError(f"{name} must be {expected}, not {kind}{hint}")
