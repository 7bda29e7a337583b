"""Plaintext (`.cells`): comments that start with `!`, and then rows of `.` and `O`.

!Name: Glider
.O
..O
OOO
"""

import re
from typing import BinaryIO

import numpy as np

from fastlife._convert.sparse import Sparse, exact_array
from fastlife._files.content import Content, spec_of_cells
from fastlife._files.source import Malformed, Source
from fastlife._kernels.cells.bits import words_for
from fastlife._patterns.pattern import Pattern

from . import dense

ROW = re.compile(r"[.O*o]+")
_AS_BINARY = str.maketrans(".O*o", "0111")


class Canvas:
    """Gathers rows of `.` and `O` or `*`, drawn anywhere on the plane, as sparse cells."""

    def __init__(self) -> None:
        self._words: list[bytes] = []
        self._places: list[tuple[int, int]] = []  # each word's row, and its place in that row

    def draw(self, line: str, number: int, row: int, column: int = 0) -> None:
        """Add the line with this number, with its first cell at a row and a column."""
        if not ROW.fullmatch(line):
            unexpected = ROW.sub("", line)[0]
            raise Malformed(f"unexpected {unexpected!r} in a row of '.' and 'O' or '*'", number)
        first_place, shift = divmod(column, 64)
        bits = int(line.translate(_AS_BINARY)[::-1], 2) << shift  # the first cell is the lowest
        word_count = (bits.bit_length() + 63) // 64
        self._words.append(bits.to_bytes(8 * word_count, "little"))
        self._places += ((row, first_place + n) for n in range(word_count))

    def cells(self) -> Sparse:
        """All that has been drawn."""
        words = np.frombuffer(b"".join(self._words), np.uint64)
        has_cells = words != 0
        rows, places = exact_array(self._places).reshape(-1, 2)[has_cells].T
        return Sparse(rows, places, words[has_cells])


def read(text: str, source: Source, skipped: int) -> Content:
    """Read the rows after the first `skipped` lines. An empty line is a dead row."""
    canvas = Canvas()
    widths: set[int] = set()
    first_line_with_indent: dict[int, int] = {}
    # Empty lines above the cells are a margin in a proper file, which starts with a comment.
    keeps_top_margin = re.match(r"\s*!", text)
    row = 0
    top, bottom = 0, 0
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.strip()
        if number <= skipped or line.startswith(("!", "#")):
            if not widths:
                row = 0  # empty lines above a comment at the top are not rows
            continue
        if line:
            canvas.draw(line, number, row)
            if not widths and not keeps_top_margin:
                top = row
            bottom = row + 1
            widths.add(len(line))
            indent = len(raw_line) - len(raw_line.lstrip())
            first_line_with_indent.setdefault(indent, number)
        row += 1

    if len(first_line_with_indent) > 1 and len(widths) > 1:
        _, first_uneven, *_ = first_line_with_indent.values()
        cause = "rows are indented unevenly, so spaces may or may not be dead cells; use '.'"
        raise Malformed(cause, first_uneven)
    extent = top, 0, bottom, max(widths, default=0)
    return Content("plaintext", spec_of_cells(canvas.cells(), source), extent=extent)


def write(pattern: Pattern, file: BinaryIO) -> int:
    """Write full rows. Returns how many words of 64 cells they make."""
    (height, width), bands = dense.cell_bands(pattern, text_bytes_per_cell=1)
    file.write(f"!Generation {pattern.generation} of {pattern.rule}\n".encode())
    for band in bands:
        dense.write_rows(file, band, symbols=b".O")
    return height * words_for(width)
