"""Tables with a line for each cell, and other columns beside its row and its column."""

import csv

from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, placed
from fastlife._files.golly import Setting
from fastlife._files.source import Malformed, Source, is_comment, lines, quoted

from . import grids, pairs

_SPELT_OUT = [
    (row, column) for row in ("row", "rows") for column in ("col", "cols", "column", "columns")
]
_LETTERS = [("y", "x"), ("r", "c"), ("i", "j")]  # which may also be two of a grid's columns
_STATES = ("alive", "live", "state", "value", "cell")


def _fields(line: str, separator: str) -> list[str]:
    if not separator:
        return line.replace('"', "").split()
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise Malformed(str(error)) from None
    return [field.strip() for field in fields]


def _separator(header: str) -> str:
    return next((mark for mark in ";\t|," if mark in header), "")


def _names(header: str) -> list[str]:
    return [name.lower() for name in _fields(header[:999], _separator(header))]


def _axes(names: list[str]) -> tuple[str, str] | None:
    """The names of the row and of the column."""
    return next((axes for axes in _SPELT_OUT + _LETTERS if set(axes) <= set(names)), None)


def is_header(line: str) -> bool:
    """Whether a line names a row and a column, among other things."""
    return _axes(_names(line)) is not None


def _could_be_grid(rows: list[grids.Row]) -> bool:
    """Whether no column, unless it is an index, has a number that is not a cell."""
    for column in zip(*(fields for _, fields in rows), strict=False):
        numbers = (field for field in set(column) if grids.number_in(field) is not None)
        if not (grids.is_count(list(column)) or all(map(grids.is_cell, numbers))):
            return False
    return True


def _is_alive(field: str, name: str, number: int) -> bool:
    if not grids.is_cell(field):
        raise Malformed(f"found {quoted(field)} under {quoted(name)}, which must be 0 or 1", number)
    return bool(grids.number_in(field))


def read(text: str, source: Source, number: int) -> Content | None:
    """Read the table whose header is on this line, if it is one."""
    raw = text.split("\n")
    header = raw[number - 1]
    names, separator = _names(header), _separator(header)
    axes = _axes(names)
    if axes is None:
        return None
    body = ((n, raw[n - 1]) for n, line in lines(text) if n > number and not is_comment(line))
    rows = [(n, fields) for n, line in body if any(fields := _fields(line, separator))]
    if not rows or len(rows[0][1]) < 3:
        return None
    if not separator and header[0] == " " and len(rows[0][1]) == len(names) + 1:
        names = ["", *names]  # as pandas prints its index
    if len(names) != len(rows[0][1]) or all(sum(map(bool, f)) == 2 for _, f in rows):
        return None
    state = next((name for name in names if name in _STATES), None)
    if axes in _LETTERS and not state and _could_be_grid(rows):
        return None

    cells = []
    for n, fields in rows:
        if len(fields) != len(names):
            raise Malformed(f"this row has {len(fields)} values, under {len(names)} names", n)
        values = dict(zip(names, fields, strict=True))
        place = pairs.pair_of(values[axes[0]], values[axes[1]])
        if place is None:
            raise Malformed(f"expected a pair of whole numbers, not {quoted(raw[n - 1])}", n)
        if state is None or _is_alive(values[state], state, n):
            cells.append(place)
    unused = [name for name in names if name not in (*axes, state, *grids.INDEX_NAMES)]
    if unused:
        source.warn(
            f"ignored the column {quoted(unused[0])}{' and others' * (len(unused) > 1)}; "
            "a column of dead and live cells has to be headed 'alive' or 'value'"
        )
    return Content(pairs.FORMAT, placed(Sparse.of_cells(cells), Setting(), 0, source))
