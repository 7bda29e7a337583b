"""Splitting a line of a table into fields, and reading a field as a cell."""

import csv
import re
from typing import NamedTuple

from fastlife._files.source import Malformed

SEPARATORS = ";\t|,"  # the comma is last, because beside any other it is a decimal comma
ANY_SEPARATOR = re.compile(f"[{SEPARATORS}]")
LIVE_VALUES = (1, 255)

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 98  # characters


class Row(NamedTuple):
    """A row of a table, and the number of its line."""

    number: int
    fields: list[str]


def split(line: str, separator: str, number: int | None = None) -> list[str]:
    """The fields of a line of CSV. If `separator` is empty, white space separates them."""
    if not separator:
        return line.replace('"', "").split()
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise Malformed(str(error), number) from None


def split_at_any(line: str) -> list[str]:
    """The fields of a line whose separator is not known yet."""
    return ANY_SEPARATOR.split(line.replace('"', ""))


def number_in(field: str) -> float | None:
    """The value of a field, if it is a number, true or false."""
    field = field.strip().lower()
    if field in ("true", "false"):
        return field == "true"
    if len(field) <= _LONGEST_NUMBER and _NUMBER.fullmatch(field):
        return float(field.replace(",", "."))
    return None


def is_cell(field: str) -> bool:
    """Whether a field is some spelling of a dead or a live cell."""
    return number_in(field) in (0, *LIVE_VALUES)


def indent_of(line: str) -> int:
    """How many characters of white space a line starts with."""
    return len(line) - len(line.lstrip())
