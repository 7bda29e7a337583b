"""Drawings in any two symbols: run together, spaced, or in the cells of a spreadsheet.

Everything is judged from the whole drawing, never a line at a time. A line that starts with `#` is
a row if that leaves two symbols in all, and otherwise a comment.
"""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from fastlife._convert.sparse import Sparse
from fastlife._convert.windows import pack_bits
from fastlife._files.content import Content, placed
from fastlife._files.golly import Setting
from fastlife._files.source import Malformed, Source

Row = tuple[int, str]  # a line's number and its text

BLANK = " "
# From surely dead to surely alive. Of two symbols, the later is alive, and any other is in between.
_DEAD, _ALIVE = " .·_-\u2013\u2014~□▢○◌◦◻⬜⚪░0b", "+oOAxX1@*#▒▓■▪●•◼⬛⚫█"
_SEPARATORS = ",;\t|"
_IGNORED = str.maketrans({"\ufe0f": None, "\xa0": BLANK, "\u3000": BLANK, '"': None})
_WORD_AFTER_MARK = re.compile(r"\s*(//|[#!]+ *[^\W\dOoXxb_])")
_SURELY_SPACED = 12  # cells that all lie in alternate columns
_MOST_LINES, _MOST_CELLS = 1 << 20, 1 << 30


def _symbols(line: str) -> set[str]:
    return set(line.translate(_IGNORED)) - set(BLANK + _SEPARATORS)


def could_be_cells(line: str) -> bool:
    """Whether a line has only symbols that people draw with."""
    return _symbols(line) <= set(_DEAD + _ALIVE)


def is_wordy(line: str) -> bool:
    """Whether a line has too many symbols to be a row."""
    return len(_symbols(line)) > 2


def _is_remark(line: str) -> bool:
    return line.lstrip().startswith(("#", "!", "//"))


def _rank(symbol: str) -> int:
    return _DEAD.find(symbol) - len(_DEAD) if symbol in _DEAD else _ALIVE.find(symbol) + 1


def _trimmed(rows: list[Row]) -> list[Row]:
    """Without blank lines at either end, unless they are full rows of dead spaces."""
    width = max((len(line) for _, line in rows), default=0)
    drawn = [n for n, (_, line) in enumerate(rows) if line.strip() or len(line) == width > 0]
    return rows[drawn[0] : drawn[-1] + 1] if drawn else []


def _body(text: str, skipped: int) -> tuple[list[Row], set[str]] | None:
    """The rows and their symbols, if there are at most two."""
    rows, symbols, of_remarks = [], set[str](), set[str]()
    if text.count("\n") > _MOST_LINES:
        return None
    for number, line in enumerate(text.split("\n")[skipped:], skipped + 1):
        if _is_remark(line):
            if is_wordy(line) or _WORD_AFTER_MARK.match(line):
                continue
            of_remarks |= _symbols(line)
        elif len(symbols := symbols | _symbols(line)) > 2:
            return None
        rows.append((number, line.translate(_IGNORED)))
    every = symbols | of_remarks
    hash_is_alive = "#" in every and all(_rank(symbol) < 0 for symbol in every - {"#"})
    if len(every) <= 2 and (every == symbols or hash_is_alive):
        return _trimmed(rows), every
    return _trimmed([row for row in rows if not _is_remark(row[1])]), symbols


def _is_grid_of_ones(lines: list[str]) -> bool:
    """Whether rows with no 0 are a grid, and not a drawing in which spaces are dead."""
    text = "\n".join(lines)
    if re.search("[,;|]", text):
        return True
    drawn = [line.rstrip() for line in lines if line.strip()]
    gapless = text.strip().count("\n") + 1 == len(drawn)
    return gapless and ("\t" in text or (len(set(drawn)) == 1 and "  " not in drawn[0].strip()))


def _is_anothers(rows: list[Row], symbols: set[str]) -> bool:
    """Whether this is plaintext, a grid of numbers or RLE, which have their own readers."""
    if symbols & set("23456789[]") or (symbols & set("$!") and symbols & set("obA01")):
        return True
    if "0" in symbols and symbols <= set("01"):
        return True
    lines = [line.rstrip() for _, line in rows if line.strip()]
    aligned = len({len(line) - len(line.lstrip()) for line in lines}) == 1
    if symbols == {"1"}:
        return _is_grid_of_ones([line for _, line in rows])
    if any(re.search(f"[ {_SEPARATORS}]", line.strip()) for line in lines):
        return False
    return symbols <= set(".O*o") and ("." in symbols or (aligned and len(symbols) == 1))


def _from_cells(rows: list[Row]) -> list[Row] | None:
    """The rows without a spreadsheet's separators. None if a cell has several symbols."""
    lines = [line for _, line in rows]
    separator = next(
        (mark for mark in ";|,\t" if any(mark in line.lstrip("\t ") for line in lines)), ""
    )
    if not separator and not any("\t" in line for line in lines):
        return rows
    split = [[cell.strip() or BLANK for cell in line.split(separator or "\t")] for line in lines]
    if any(len(cell) > 1 for cells in split for cell in cells):
        return None if separator else [(n, line.expandtabs()) for n, line in rows]
    return [(number, "".join(cells)) for (number, _), cells in zip(rows, split, strict=True)]


def _without_spaces(rows: list[Row]) -> list[Row]:
    """Rows that spell out their dead cells, so that spaces are only layout, or are an error."""
    gaps = {len(gap) for _, line in rows for gap in re.findall(r"(?<=\S) *(?=\S)", line)}
    if len(gaps) > 1:
        number = next((n for n, line in rows if BLANK in line.strip()), rows[0][0])
        raise Malformed("spaces or empty cells are a third symbol, in a drawing of two", number)
    stripped = [(number, line.replace(BLANK, "")) for number, line in rows]
    indents = {len(line) - len(line.lstrip()): number for number, line in rows if line.strip()}
    if len(indents) > 1 and len({len(line) for _, line in stripped if line}) > 1:
        cause = "rows are indented unevenly, so spaces may or may not be dead cells"
        raise Malformed(cause, list(indents.values())[1])
    return stripped


def _with_blanks(rows: list[Row], symbol: str, source: Source) -> list[Row]:
    """Rows of one symbol among spaces, each cell of which may take one column or two."""
    columns = [x for _, line in rows for x, mark in enumerate(line) if mark == symbol]
    if len(set(columns)) > 1 and len({x & 1 for x in columns}) == 1:
        if len(columns) < _SURELY_SPACED:
            raise Malformed(
                f"{symbol!r} is only in alternate columns, so the spaces may be dead cells or only "
                "spacing; write dead cells as '.'",
                rows[0][0],
            )
        source.warn("took every other column as spacing, since it has no cells")
        return [(number, line[columns[0] & 1 :: 2]) for number, line in rows]
    return rows


def _undoubled(rows: list[Row], source: Source) -> list[Row]:
    """Terminals' blocks are often drawn in twos, to be square."""
    lines = [line.rstrip() for _, line in rows]
    if sum(line.count("█") for line in lines) < 2 * 5 or any(
        line[::2] != line[1::2] for line in lines
    ):
        return rows
    source.warn("took each two characters as one cell")
    return [(number, line[::2]) for number, line in rows]


def live_symbol(cells: Iterable[str], source: Source) -> str | None:
    """Which of one or two symbols is alive. Where custom does not say, it is the rarer."""
    counts = Counter(cells)
    *others, last = sorted(counts, key=lambda symbol: (_rank(symbol), -counts[symbol], symbol))
    if not others:
        return None if _rank(last) < 0 else last
    if others[0] != BLANK and not _rank(others[0]) < 0 <= _rank(last):
        source.warn(f"took {last!r} as alive, and {others[0]!r} as dead")
    return last


def content_of(rows: list[str], source: Source) -> Content:
    """The pattern of rows with a character for each cell, and at most two kinds."""
    width = max(map(len, rows))
    if len(rows) * width > _MOST_CELLS:
        raise Malformed("the drawing is over the limit of 2^30 cells")
    alive, cells = live_symbol("".join(rows), source), np.zeros((len(rows), width), bool)
    for row, line in zip(cells, rows if alive else (), strict=False):
        row[: len(line)] = np.frombuffer(line.encode("utf-32-le", "replace"), "<u4") == ord(
            alive or BLANK
        )
    spec = placed(Sparse.of_rows(pack_bits(cells)), Setting(), 0, source)
    return Content("drawing", spec, frame=(0, 0, len(rows), width))


def _is_prose(rows: list[Row], symbols: set[str], skipped: int) -> bool:
    """Whether this is more likely short words, or a line under a heading."""
    lines, lowest = [line.strip() for _, line in rows if line.strip()], min(map(_rank, symbols))
    if len(symbols) == 2:
        return lowest >= 0 and len(set(map(len, lines))) > 1
    solid = not any(BLANK in line for line in lines)
    return solid and (lowest == 0 or (lowest < 0 and (skipped > 0 or min(symbols).isalnum())))


def read(text: str, source: Source, skipped: int) -> Content | None:
    """Read a drawing after so many lines, if what is there is one."""
    rows, symbols = _body(text, skipped) or ([], set())
    if not symbols or _is_anothers(rows, symbols):
        if symbols == {"1"} and "1 1" in rows[0][1]:
            source.warn("took the spaces as spacing, and not as dead cells")
        return None
    if (cells := _from_cells(rows)) is None:
        return None
    if len(symbols) == 2:
        cells = _without_spaces(cells)
    if _is_prose(cells, symbols, skipped):
        return None
    if len(symbols) == 1 and cells is rows:
        cells = _with_blanks(rows, min(symbols), source)
    return content_of([line for _, line in _undoubled(cells, source)], source)
