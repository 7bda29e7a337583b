"""Grids of 0s and 1s as text: typed, printed as lists, or saved by a spreadsheet."""

import csv
import json
import re

import numpy as np

from fastlife._convert import lists
from fastlife._files.content import Content
from fastlife._files.formats.dense import spec_of
from fastlife._files.source import Malformed, Source, is_comment, lines, quoted
from fastlife._model.aliases import Bytes

from . import drawings as sketches
from . import pairs

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_BLANK = 2
INDEX_NAMES = ("", "index", "unnamed: 0", "row", "id")
# What may come before a printed list, such as `board = np.array(`.
OPENING = re.compile(r"\s*([\w.]+\s*=\s*)?([\w.]+\(\s*)?(?=[\[{])")
_TOKEN = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")

Row = tuple[int, list[str]]  # a line's number and its cells


def read_nested(text: str, source: Source, skipped: int) -> Content:
    """Read a list of lists, or of rows as strings, in JSON or as Python or NumPy prints one."""
    text = "\n" * skipped + text.split("\n", skipped)[-1]
    if opening := OPENING.match(text):
        text = "\n" * opening[0].count("\n") + text[opening.end() :]
        text = text[:-999] + re.sub(r"(,\s*(dtype|shape)=[^]]*)?\)?;?\s*\Z", "", text[-999:])
    if listed := pairs.read(text, source, skipped):
        return listed
    try:
        rows = json.loads(text)
    except RecursionError:
        raise Malformed("the lists are nested too deeply", skipped + 1) from None
    except json.JSONDecodeError as error:
        if content := _read_printed(text, source):
            return content
        raise Malformed(f"bad JSON: {error.msg}", error.lineno) from None
    if not isinstance(rows, list):
        raise Malformed("this JSON is not a list of rows", skipped + 1)
    if ('"' in text or "255" in text) and (content := _read_printed(text, source)):
        return content
    try:
        return Content("JSON", spec_of(lists.from_lists(rows)))
    except (TypeError, ValueError) as error:
        row_number = int(found[1]) if (found := re.search(r"(?:row |\()(\d+)", str(error))) else 0
        openings = [bracket.start() for bracket in re.finditer(r"\[", text)]
        at = openings[min(row_number + 1, len(openings) - 1)]
        raise Malformed(str(error), text.count("\n", 0, at) + 1) from None


def _read_printed(text: str, source: Source) -> Content | None:
    """Rows in brackets, with commas or spaces between the cells; or a list of quoted rows."""
    rows, number, seen = [], 1, 0
    if re.fullmatch(r"\s*(\[\s*(\[[^][]*\][\s,]*)+\]|(\[[^][]*\][\s,]*)+)\s*", text):
        for row in re.finditer(r"\[([^][]*)\]", text):
            number, seen = number + text.count("\n", seen, row.start()), row.start()
            rows.append((number, ["".join(found) for found in _TOKEN.findall(row[1])]))
    if len(rows) == 1 and any(len(token) > 1 for token in rows[0][1]) and re.search("['\"]", text):
        rows = [(number, list(line)) for line in rows[0][1]]
    symbols = {token or sketches.BLANK for _, tokens in rows for token in tokens}
    if 0 < len(symbols) <= 2 and {*map(len, symbols)} == {1} and symbols - set("0123456789"):
        return sketches.content_of(
            ["".join(t or sketches.BLANK for t in row) for _, row in rows], source
        )
    return Content("0/1 grid", spec_of(_grid(rows))) if rows else None


class _Values(dict[str, int]):
    """The cell that each spelling stands for, worked out once."""

    alive: float | None = None  # 1 or 255, whichever came first

    def __missing__(self, token: str) -> int:
        value = number_in(token)
        self.alive = self.alive or (value if value in (1, 255) else None)
        if token.strip() and (value is None or value not in (0, self.alive)):
            raise KeyError(token)
        self[token] = _BLANK if value is None else int(value > 0)
        return self[token]


def number_in(token: str) -> float | None:
    """The value of a field, if it is a number, true or false."""
    token = token.strip().lower()
    if token in ("true", "false"):
        return token == "true"
    return float(token.replace(",", ".")) if len(token) < 99 and _NUMBER.fullmatch(token) else None


def is_cell(token: str) -> bool:
    """Whether a field is some spelling of a dead or a live cell."""
    return number_in(token) in (0, 1, 255)


def looks_like_grid(line: str) -> bool:
    """Whether a line is nothing but numbers and separators."""
    *whole, last = re.split(r'[\s,;|"]+', line[:2000])
    tokens = set(whole) if whole and len(line) >= 2000 else {*whole, last}
    return all(number_in(token) is not None or not token.strip("01") for token in tokens)


def resembles_grid(line: str) -> bool:
    """Whether a line has enough 0s and 1s to be a row of cells, whatever else is in it."""
    separated = re.split(r"[,;\t|]", line[:2000].replace('"', ""))
    cells = separated if len(separated) > 1 else line[:2000].split()
    count = sum(map(is_cell, cells))
    return count > 0 if len(separated) > 1 else 2 * count > len(cells)


def is_mostly_cells(text: str) -> bool:
    """Whether at least half of the fields in some text are cells, or runs of them."""
    fields = re.findall(r'[^\s,;|"]+', text)
    cells = [field for field in fields if is_cell(field) or re.search("[01]{2}", field)]
    return 2 * len(cells) >= len(fields)


def read_grid(text: str, skipped: int) -> Content:
    """Read rows of 0s and 1s, with any one separator or none."""
    raw = text.split("\n")
    body = [(n, raw[n - 1]) for n, line in lines(text) if n > skipped and not is_comment(line)]
    separator = next(
        (mark for mark in ";\t|," if any(mark in line.strip(" ") for _, line in body)), ""
    )
    if separator == "\t" and any("," in line or " " in line.strip() for _, line in body):
        decimal_commas = all("\t" in line.strip() for _, line in body if line.strip())
        separator = "\t" if decimal_commas else "," if any("," in line for _, line in body) else ""
    body = [(number, line) for number, line in body if line.strip(" \xa0")]
    rows: list[Row] = []
    for number, line in body:
        if separator:
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            except csv.Error as error:
                raise Malformed(str(error), number) from None
        else:
            cells = line.replace('"', "").split()
        runs_together = len(cells) == 1 and not cells[0].strip().strip("01")
        rows.append((number, list(cells[0].strip()) if runs_together else cells))
    table = _without_later_index(rows, raw[skipped - 1] if skipped else "")
    if table is None:
        table = _without_labels(_without_index(rows, raw, skipped))
    return Content("0/1 grid", spec_of(_grid(table)))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def is_count(labels: list[str]) -> bool:
    """Whether some fields count up from 0 or 1."""
    return any(labels == list(map(str, range(first, first + len(labels)))) for first in (0, 1))


def _without_index(rows: list[Row], raw: list[str], skipped: int) -> list[Row]:
    """Drop a table's first column if it numbers the rows, with any header that is still there."""

    def index(body: list[Row]) -> list[str]:
        return [cells[0].strip() if len(cells) > 1 else "" for _, cells in body]

    def is_header(line: str, body: list[Row]) -> bool:
        """Whether it names each column but the first, as pandas saves or prints one."""
        corner, *names = re.split(r"[,;\t|]", line.replace('"', ""))
        if not names:
            indented = _indent(line) > _indent(raw[body[0][0] - 1])
            return indented and len(line.split()) == len(body[0][1]) - 1 and is_count(index(body))
        labels = index(body)
        return (
            corner.strip().lower() in INDEX_NAMES
            and len(names) == len(body[0][1]) - 1
            and all(labels)
            and len(set(labels)) == len(labels)
            and (is_count(labels) or not corner.strip())
        )

    if any(cell.strip() == "0" for _, cells in rows for cell in cells):
        rows = [row for row in rows if "".join(row[1]).strip()]  # which then are not dead cells
    numbered = len(rows) > 1 and is_count([cell.strip() for cell in rows[0][1] if cell.strip()])
    if (
        numbered
        and any(cell.strip() == "0" for _, cells in rows for cell in cells)
        and is_header(raw[rows[0][0] - 1], rows[1:])
    ):
        return [(number, cells[1:]) for number, cells in rows[1:]]
    if rows and (
        (skipped and is_header(raw[skipped - 1], rows)) or (len(rows) > 2 and is_count(index(rows)))
    ):
        return [(number, cells[1:]) for number, cells in rows]
    return rows


def _without_later_index(rows: list[Row], title: str) -> list[Row] | None:
    """The cells of a table whose index is not its first column, if this is one.

    Its header is the last title or, if that numbers the columns, the first row.
    """
    rows = [row for row in rows if "".join(row[1]).strip()]
    readings = [(re.split(r"[,;\t|]", title.replace('"', "")), rows)]
    if rows and is_count([name.strip() for name in rows[0][1] if number_in(name) is not None]):
        readings.append((rows[0][1], rows[1:]))
    for names, body in readings:
        if not body or any(len(cells) != len(names) for _, cells in body):
            continue
        indexes = [n for n, name in enumerate(names) if name.strip().lower() in INDEX_NAMES]
        if len(indexes) != 1 or (at := indexes[0]) == 0:
            continue
        if len(names) == 2 and not names[at].strip():  # a title or a row, with an empty cell
            continue
        if is_count([cells[at].strip() for _, cells in body]):
            return [(number, cells[:at] + cells[at + 1 :]) for number, cells in body]
    return None


def _without_labels(rows: list[Row]) -> list[Row]:
    """Drop a header that numbers the columns, and under an empty corner, the rows' labels."""
    header = [cell.strip() for cell in rows[0][1]] if len(rows) > 1 else []
    for corner in (0, 1):
        labels = header[corner:]
        if is_count(labels) and set(labels) - {"0", "1"} and not any(header[:corner]):
            return [(number, cells[corner:]) for number, cells in rows[1:]]
    return rows


def _grid(rows: list[Row]) -> Bytes:
    values, parsed = _Values(), []
    for number, tokens in rows:
        try:
            parsed.append(bytes(map(values.__getitem__, tokens)))
        except KeyError as error:
            place = f"{quoted(error.args[0])} in column {tokens.index(error.args[0]) + 1}"
            raise Malformed(f"found {place}, but cells must be 0 or 1", number) from None
    if 0 in values.values():  # then blanks are only the margins of a spreadsheet
        kept = [(n, row.rstrip(b"\2")) for (n, _), row in zip(rows, parsed, strict=True)]
        kept = [(n, row) for n, row in kept if row]
        margin = min(len(row) - len(row.lstrip(b"\2")) for _, row in kept)
        kept = [(n, row[margin:]) for n, row in kept]
    else:
        kept = [(n, row.replace(b"\2", b"\0")) for (n, _), row in zip(rows, parsed, strict=True)]
    for number, row in kept:
        if _BLANK in row:
            raise Malformed("a cell is empty, in a grid that writes dead cells as 0", number)
        if len(row) != len(kept[0][1]):
            cause = f"this row has {len(row)} cells, but the first has {len(kept[0][1])}"
            raise Malformed(cause, number)
    if not kept:
        raise Malformed("the file holds no pattern", 1)
    cells = np.frombuffer(b"".join(row for _, row in kept), np.uint8)
    return cells.reshape(len(kept), len(kept[0][1]))
