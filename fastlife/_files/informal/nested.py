"""Lists of lists, and lists of rows as strings: in JSON, or as Python or NumPy prints them."""

import json
import re
from typing import Any

from fastlife._convert import lists
from fastlife._files.content import Content, spec_of_array
from fastlife._files.source import Malformed, Source, blank_top, line_number

from . import drawings, grids, pairs
from .fields import Row

# What may come before and after a printed list, as in `board = np.array(` and `, dtype=uint8)`.
OPENING = re.compile(r"\s*([\w.]+\s*=\s*)?([\w.]+\(\s*)?(?=[\[{])")
_CLOSING = re.compile(r"(,\s*(dtype|shape)=[^]]*)?\)?;?\s*\Z")
_LONGEST_CLOSING = 999  # characters

_ROW = re.compile(r"\[([^][]*)\]")
_ROWS = r"(\[[^][]*\][\s,]*)+"
_ONLY_ROWS = re.compile(rf"\s*(\[\s*{_ROWS}\]|{_ROWS})\s*")  # with or without outer brackets
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")


def read(text: str, source: Source, skipped: int) -> Content:
    """Read the list that starts after the first `skipped` lines."""
    text = _list_alone(blank_top(text, skipped))
    if coordinates := pairs.read(text, source, skipped):
        return coordinates
    try:
        rows = json.loads(text)
    except RecursionError:
        raise Malformed("the lists are nested too deeply", skipped + 1) from None
    except json.JSONDecodeError as error:
        if printed := _read_printed(text, source):
            return printed
        raise Malformed(f"bad JSON: {error.msg}", error.lineno) from None
    if not isinstance(rows, list):
        raise Malformed("this JSON is not a list of rows", skipped + 1)
    # A board's lists hold neither strings nor 255, but a printed grid may.
    if ('"' in text or "255" in text) and (printed := _read_printed(text, source)):
        return printed
    return _content_of_lists(rows, text)


def _list_alone(text: str) -> str:
    """The text without the code around its list. Lines keep their numbers."""
    opening = OPENING.match(text)
    if not opening:
        return text
    text = "\n" * opening[0].count("\n") + text[opening.end() :]
    return text[:-_LONGEST_CLOSING] + _CLOSING.sub("", text[-_LONGEST_CLOSING:])


def _content_of_lists(rows: list[Any], text: str) -> Content:
    try:
        return Content("JSON", spec_of_array(lists.from_lists(rows)))
    except (TypeError, ValueError) as error:
        # The message names "row 2" or "cell (2, 5)". Blame the line where that row opens.
        named = re.search(r"(?:row |\()(\d+)", str(error))
        row = int(named[1]) if named else 0
        openings = [bracket.start() for bracket in re.finditer(r"\[", text)]
        opening = openings[min(row + 1, len(openings) - 1)]  # the first opens the outer list
        raise Malformed(str(error), line_number(text, opening)) from None


def _read_printed(text: str, source: Source) -> Content | None:
    """Read rows in brackets, with commas or spaces between the cells, or a list of quoted rows."""
    if not _ONLY_ROWS.fullmatch(text):
        return None
    rows = _bracketed_rows(text)
    if len(rows) == 1 and re.search("['\"]", text):
        number, strings = rows[0]
        if any(len(string) > 1 for string in strings):
            rows = [Row(number, list(string)) for string in strings]

    symbols = {item or drawings.BLANK for _, items in rows for item in items}
    are_characters = all(len(symbol) == 1 for symbol in symbols)
    if len(symbols) <= 2 and are_characters and not symbols <= set("0123456789"):
        drawn = ["".join(item or drawings.BLANK for item in items) for _, items in rows]
        return drawings.content_of(drawn, source)
    return grids.content_of(rows)


def _bracketed_rows(text: str) -> list[Row]:
    """The items of each innermost list, without their quotes."""
    rows = []
    number = 1
    counted_to = 0
    for row in _ROW.finditer(text):
        number += text.count("\n", counted_to, row.start())
        counted_to = row.start()
        rows.append(Row(number, ["".join(groups) for groups in _ITEM.findall(row[1])]))
    return rows
