"""Lists of the live cells' coordinates, as people type or print them."""

import re
from decimal import Decimal

from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, placed
from fastlife._files.golly import Setting
from fastlife._files.source import Malformed, Source, is_comment, lines, quoted

FORMAT = "coordinate list"

_NUMBER = r'"?([-+]?[0-9]{1,1200}(?:\.[0-9]{0,30})?(?:[eE][-+]?[0-9]{1,3})?)"?'
_PAIR = re.compile(rf"{_NUMBER}(?:\s*[,;]\s*|\s+){_NUMBER}")
_BRACKETED = re.compile(rf"[(\[]\s*{_PAIR.pattern}\s*[)\]]")
_ROW, _COLUMN = r"(?:y|rows?|r|i)", r"(?:x|col(?:umn)?s?|c|j)"
_HEADERS = {
    order: re.compile(rf"\W*{first}\W+{second}\W*", re.IGNORECASE)
    for order, first, second in ((1, _ROW, _COLUMN), (-1, _COLUMN, _ROW))
}


def _order(line: str) -> int:
    """1 if a header names the row first, -1 if the column, and 0 for any other line."""
    return next((order for order, header in _HEADERS.items() if header.fullmatch(line[:99])), 0)


def is_header(line: str) -> bool:
    """Whether a line names the columns of a list."""
    return bool(_order(line))


def _pairs(line: str) -> list[tuple[int, int]] | None:
    if found := _PAIR.fullmatch(line.strip(",;")):
        spelled = [found.groups()]
    elif _BRACKETED.sub("", line).strip(' \t,;[]{}()"'):
        return None
    else:
        spelled = _BRACKETED.findall(line)
    numbers = [Decimal(number) for pair in spelled for number in pair]
    if any(number != int(number) for number in numbers):
        return None
    return list(zip(map(int, numbers[::2]), map(int, numbers[1::2]), strict=True))


def pair_of(first: str, second: str) -> tuple[int, int] | None:
    """Two fields as whole numbers, if they are."""
    found = _pairs(f"{first},{second}") if _PAIR.fullmatch(f"{first},{second}") else None
    return found[0] if found else None


def _is_faulty_pair(line: str) -> bool:
    """Whether a line under a header has numbers, and is not a row of a wider grid of cells."""
    two_fields = len(re.split(r"\s*[,;]\s*|\s+", line[:99].strip(",;"))) == 2
    return bool(re.search("[0-9]" if two_fields else "[2-9]", line[:99].replace("255", "1")))


def _could_be_size(first: tuple[int, int], others: list[tuple[int, int]]) -> bool:
    """Whether some cells, counted from 0 or 1, lie on a board with these sides in either order."""
    if not others:
        return False
    rows, columns = zip(*others, strict=True)
    if min(*rows, *columns) < 0:
        return False
    return any(
        max(rows) <= height and max(columns) <= width for height, width in (first, first[::-1])
    )


def read(text: str, source: Source, skipped: int) -> Content | None:
    """Read a list after so many lines, if what is there is one, and not a grid two cells wide."""
    cells: list[tuple[int, int]] = []
    order, tuples = 0, False
    first_pair = 0, ""  # its line
    for number, line in lines(text):
        is_title = number <= skipped and not (order and _is_faulty_pair(line))
        if is_title or is_comment(line):
            order = order if cells else _order(line) or order
        elif (pairs := _pairs(line)) is None:
            if order and (cells or _is_faulty_pair(line)):
                raise Malformed(f"expected a pair of whole numbers, not {quoted(line)}", number)
            return None
        else:
            first_pair = first_pair if cells else (number, line)
            cells += pairs
            tuples |= bool(re.search(r"\([^][()]*\)", line))
    if order and not cells:
        raise Malformed("there are no coordinates under the header", 1)
    values, repeats = {n for cell in cells for n in cell}, len(set(cells)) < len(cells)
    if not cells or (
        not (order or tuples)
        and (values <= {0, 1} or values <= {0, 255} or (repeats and len(values) < 4))
    ):
        return None
    if repeats and values <= {0, 1}:
        raise Malformed(
            "this could be coordinates, but they repeat; for a grid, use no header, and [ ]"
        )
    if not order:
        source.warn(
            "took each line as a cell's row and column; for the reverse, add the header x,y"
        )
        number, line = first_pair
        if _PAIR.fullmatch(line.strip(",;")) and _could_be_size(cells[0], cells[1:]):
            source.warn(
                f"took line {number}, {quoted(line)}, as a cell, but it bounds all the others; "
                "if it is the board's size, remove it, and give --size"
            )
    found = Sparse.of_cells(cell[:: order or 1] for cell in cells)
    return Content(FORMAT, placed(found, Setting(), 0, source))
