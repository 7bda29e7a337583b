"""Tables with a line for each cell, and other columns beside its row and its column.

    row,column,alive,note
    4,2,1,the head
    4,3,0,

A table with only the two coordinates is left to `pairs`.
"""

import itertools

from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, spec_of_cells
from fastlife._files.source import Malformed, Source, is_comment, lines, quoted

from . import fields, labels, pairs
from .fields import Row, is_cell, number_in

# The names of the row and of the column. Single letters may also be two of a grid's columns.
_WORD_AXES = list(itertools.product(("row", "rows"), ("col", "cols", "column", "columns")))
_LETTER_AXES = [("y", "x"), ("r", "c"), ("i", "j")]
_STATE_NAMES = ("alive", "live", "state", "value", "cell")
_LONGEST_HEADER = 999  # characters


def _separator(header: str) -> str:
    return next((mark for mark in fields.SEPARATORS if mark in header), "")


def _split(line: str, separator: str) -> list[str]:
    return [field.strip() for field in fields.split(line, separator)]


def _names(header: str) -> list[str]:
    return [name.lower() for name in _split(header[:_LONGEST_HEADER], _separator(header))]


def _axes(names: list[str]) -> tuple[str, str] | None:
    return next((axes for axes in _WORD_AXES + _LETTER_AXES if set(axes) <= set(names)), None)


def is_header(line: str) -> bool:
    """Whether a line names a row and a column, perhaps among other things."""
    return _axes(_names(line)) is not None


def read(text: str, source: Source, header_number: int) -> Content | None:
    """Read the table whose header is the line with this number."""
    raw_lines = text.split("\n")
    header = raw_lines[header_number - 1]
    names = _names(header)
    axes = _axes(names)
    if axes is None:
        return None
    separator = _separator(header)
    rows = [
        Row(number, _split(raw_lines[number - 1], separator))
        for number, line in lines(text, header_number)
        if not is_comment(line)
    ]
    rows = [row for row in rows if any(row.fields)]
    if not rows:
        return None

    width = len(rows[0].fields)
    if not separator and header.startswith(" ") and width == len(names) + 1:
        names = ["", *names]  # pandas prints no name over its index
    are_only_pairs = all(sum(map(bool, row.fields)) == 2 for row in rows)
    if width < 3 or width != len(names) or are_only_pairs:
        return None
    state = next((name for name in names if name in _STATE_NAMES), None)
    if axes in _LETTER_AXES and not state and _could_be_grid(rows):
        return None

    row_name, column_name = axes
    cells = []
    for number, values in rows:
        if len(values) != width:
            raise Malformed(f"this row has {len(values)} values, under {width} names", number)
        record = dict(zip(names, values, strict=True))
        cell = pairs.pair_of(record[row_name], record[column_name])
        if cell is None:
            line = raw_lines[number - 1]
            raise Malformed(f"expected a pair of whole numbers, not {quoted(line)}", number)
        if state is None or _is_alive(record[state], state, number):
            cells.append(cell)
    _warn_of_unused([name for name in names if name not in (*axes, state)], source)
    return Content(pairs.FORMAT, spec_of_cells(Sparse.of_cells(cells), source))


def _could_be_grid(rows: list[Row]) -> bool:
    """Whether each column is either an index, or has no numbers but cells."""
    for column in zip(*(row.fields for row in rows), strict=False):
        numbers = (field for field in set(column) if number_in(field) is not None)
        if not (labels.counts_up(list(column)) or all(map(is_cell, numbers))):
            return False
    return True


def _is_alive(field: str, name: str, number: int) -> bool:
    if not is_cell(field):
        raise Malformed(f"found {quoted(field)} under {quoted(name)}, which must be 0 or 1", number)
    return bool(number_in(field))


def _warn_of_unused(names: list[str], source: Source) -> None:
    names = [name for name in names if name not in labels.INDEX_NAMES]
    if names:
        and_others = " and others" if len(names) > 1 else ""
        source.warn(
            f"ignored the column {quoted(names[0])}{and_others}; "
            "a column of dead and live cells has to be headed 'alive' or 'value'"
        )
