"""Grids of 0s and 1s: run together, spaced, or saved by a spreadsheet.

A field may be any spelling of 0 and 1, of 0 and 255, or of false and true. Empty fields are the
margins of a spreadsheet, unless the grid has no 0 at all, in which case they are its dead cells.
"""

import re

import numpy as np

from fastlife._files.content import Content, spec_of_array
from fastlife._files.source import Line, Malformed, is_comment, lines, quoted

from . import fields, labels
from .fields import Row, is_cell, number_in

_SAMPLE = 2000  # characters from which a line is judged

# A parsed row has one of these bytes for each field.
_DEAD = b"\0"
_ALIVE = b"\1"
_EMPTY = b"\2"


def is_all_numbers(line: str) -> bool:
    """Whether a line is nothing but numbers, runs of 0s and 1s, and separators."""
    tokens = re.split(r'[\s,;|"]+', line[:_SAMPLE])
    if len(line) >= _SAMPLE and len(tokens) > 1:
        tokens.pop()  # the end of the sample may have cut it
    return all(number_in(token) is not None or not token.strip("01") for token in set(tokens))


def has_cells(line: str) -> bool:
    """Whether a line has enough 0s and 1s to be a row of a grid, whatever else is in it."""
    separated = fields.split_at_any(line[:_SAMPLE])
    if len(separated) > 1:
        return any(map(is_cell, separated))
    words = line[:_SAMPLE].split()
    return 2 * sum(map(is_cell, words)) > len(words)


def is_mostly_cells(text: str) -> bool:
    """Whether at least half of the fields in some text are cells, or runs of them."""
    tokens = re.findall(r'[^\s,;|"]+', text)
    cells = [token for token in tokens if is_cell(token) or re.search("[01]{2}", token)]
    return 2 * len(cells) >= len(tokens)


def read(text: str, skipped: int) -> Content:
    """Read the rows after the first `skipped` lines. They have one separator, or none."""
    raw_lines = text.split("\n")
    body = [
        Line(number, raw_lines[number - 1])  # not stripped, since a tab at either end is a field
        for number, line in lines(text, skipped)
        if not is_comment(line)
    ]
    separator = _separator([line.text for line in body])
    rows = [_split(line, separator) for line in body]
    return content_of(labels.without_labels(rows, raw_lines, skipped))


def _separator(body: list[str]) -> str:
    """What separates the fields, or an empty string for white space or nothing."""
    present = (mark for mark in fields.SEPARATORS if any(mark in line for line in body))
    separator = next(present, "")
    if separator != "\t" or all("\t" in line.strip() for line in body):
        return separator
    # Some line has no tab between its fields, so the tabs may be only indentation.
    if any("," in line for line in body):
        return ","
    return "" if any(" " in line.strip() for line in body) else "\t"


def _split(line: Line, separator: str) -> Row:
    found = fields.split(line.text, separator, line.number)
    if len(found) == 1:
        run = found[0].strip()
        if not run.strip("01"):  # cells that are run together
            return Row(line.number, list(run))
    return Row(line.number, found)


class _Spellings(dict[str, int]):
    """The cell that each field stands for, worked out once. One that is not a cell is missing."""

    live_value: float | None = None  # 1 or 255, whichever came first

    def __missing__(self, field: str) -> int:
        value = number_in(field)
        if self.live_value is None and value in fields.LIVE_VALUES:
            self.live_value = value
        if not field.strip():
            self[field] = ord(_EMPTY)
        elif value == 0:
            self[field] = ord(_DEAD)
        elif value is not None and value == self.live_value:
            self[field] = ord(_ALIVE)
        else:
            raise KeyError(field)
        return self[field]


def content_of(rows: list[Row]) -> Content:
    """The board whose cells are the fields of some rows."""
    spellings = _Spellings()
    parsed = []
    for number, row in rows:
        try:
            parsed.append((number, bytes(map(spellings.__getitem__, row))))
        except KeyError as error:
            (field,) = error.args
            place = f"{quoted(field)} in column {row.index(field) + 1}"
            raise Malformed(f"found {place}, but cells must be 0 or 1", number) from None
    if not parsed:
        raise Malformed("the file holds no pattern", line=1)

    if ord(_DEAD) in spellings.values():
        parsed = _without_margins(parsed)
    else:
        parsed = [(number, cells.replace(_EMPTY, _DEAD)) for number, cells in parsed]

    _, first_row = parsed[0]
    width = len(first_row)
    for number, cells in parsed:
        if _EMPTY in cells:
            raise Malformed("a cell is empty, in a grid that writes dead cells as 0", number)
        if len(cells) != width:
            raise Malformed(f"this row has {len(cells)} cells, but the first has {width}", number)
    board = np.frombuffer(b"".join(cells for _, cells in parsed), np.uint8)
    return Content("0/1 grid", spec_of_array(board.reshape(len(parsed), width)))


def _without_margins(rows: list[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    """Numbered rows without empty rows, empty fields at their ends, or empty first columns."""
    rows = [(number, cells.rstrip(_EMPTY)) for number, cells in rows if cells.strip(_EMPTY)]
    margin = min(len(cells) - len(cells.lstrip(_EMPTY)) for _, cells in rows)
    return [(number, cells[margin:]) for number, cells in rows]
