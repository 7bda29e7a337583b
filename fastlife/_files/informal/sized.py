"""A pattern under a line that gives its size, as in the input of a programming exercise.

The size is a height and a width in either order, on one line or on two; or the side of a square;
or the number of coordinates that follow. Such a line could also be the first row of a grid or the
first of a list of pairs, so it counts as a size only if what follows agrees with it.
"""

import re

from fastlife._files.content import Content
from fastlife._files.formats import plaintext
from fastlife._files.source import Line, Malformed, Source, blank_top, line_start, lines, quoted

from . import drawings, grids, pairs

_SIZE = re.compile(r"([0-9]{1,9})(?:\s*[,;x×\s]\s*([0-9]{1,9}))?[,;]*")
_LONGEST_SIZE = 99  # characters
_MOST_DIGITS = 8  # of a side that has a line of its own
_NO_LINE = Line(0, "")


def read(text: str, source: Source, first: Line) -> Content | None:
    """Read what follows the line `first`, if that line is a size."""
    sides, last_number = _stated_sides(text, first)
    if not sides:
        return None
    rest = blank_top(text, last_number)
    counts_lines = len(sides) == 1 and sides[0] == sum(1 for _ in lines(rest))
    if counts_lines:
        above = text[: line_start(text, last_number)]  # where their header may be
        if listed := pairs.read(above + rest[last_number - 1 :], source, last_number):
            return listed

    content = _read_cells(rest, source, last_number)
    if content is None:
        return None
    stated_shapes = (sides[0], sides[-1]), (sides[-1], sides[0])
    top, left, bottom, right = content.extent or (0, 0, *(content.spec.shape or (0, 0)))
    rows, columns = bottom - top, right - left
    if (rows, columns) in stated_shapes:
        return content
    if _could_be_row(first.text):
        return None
    if content.extent:  # a drawing may leave out dead cells to the right and below
        for height, width in stated_shapes:
            if rows <= height and columns <= width:
                return content._replace(extent=(top, left, top + height, left + width))
    elif columns == 2:  # perhaps the first line was one pair among others
        return None
    cause = f"the size is {quoted(first.text)}, but {rows} rows of {columns} cells follow"
    raise Malformed(cause, last_number)


def _could_be_row(line: str) -> bool:
    return not line.strip("01,; \t")


def _stated_sides(text: str, first: Line) -> tuple[list[int], int]:
    """The one or two numbers of a size, or none; and the number of the size's last line."""
    size = _SIZE.fullmatch(first.text[:_LONGEST_SIZE])
    if not size:
        return [], 0
    sides = [int(side) for side in size.groups() if side]
    following = lines(text, first.number)
    second = next(following, _NO_LINE)
    starts_grid = _could_be_row(first.text + second.text) and len(first.text) == len(second.text)
    if not second.text or starts_grid or min(sides) == 0 or max(sides) == 1:
        return [], 0

    if len(sides) == 1 and second.text.isdecimal() and len(second.text) <= _MOST_DIGITS:
        third = next(following, _NO_LINE)
        second_starts_grid = not (second.text + third.text).strip("01")
        if not second_starts_grid:
            return [*sides, int(second.text)], second.number
    return sides, first.number


def _read_cells(rest: str, source: Source, skipped: int) -> Content | None:
    """The drawing, plaintext or grid in a text whose first `skipped` lines are empty."""
    if drawing := drawings.read(rest, source, skipped=0):
        return drawing
    try:
        if re.search("[O*o]", rest):
            return plaintext.read(rest, source, skipped)
        return grids.read(rest, skipped)
    except Malformed:
        return None
