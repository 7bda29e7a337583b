"""The formats that spell out each cell: plaintext, Life 1.05 and Life 1.06."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from fastlife._convert.sparse import Sparse, exact_array
from fastlife._convert.windows import unpack_bits
from fastlife._files.content import Content, placed
from fastlife._files.golly import Setting, parse_setting
from fastlife._files.source import Malformed, Source, lines, on_line, quoted
from fastlife._kernels.cells import codecs
from fastlife._kernels.cells.bits import words_for
from fastlife._patterns.pattern import Pattern

from .dense import cell_bands, write_table

PICTURE_ROW = re.compile(r"[.O*o]+")
_PAIR = re.compile(r"([-+]?[0-9]+)(?:\s*[,;]\s*|\s+)([-+]?[0-9]+)")
_BITS = str.maketrans(".O*o", "0111")


class _Canvas:
    """Picture rows, gathered as sparse cells."""

    def __init__(self) -> None:
        self._places: list[tuple[int, int]] = []
        self._words: list[bytes] = []

    def draw(self, line: str, number: int, row: int, column: int) -> None:
        if not PICTURE_ROW.fullmatch(line):
            stranger = PICTURE_ROW.sub("", line)[0]
            raise Malformed(f"unexpected {stranger!r} in a row of '.' and 'O' or '*'", number)
        bits = int(line.translate(_BITS)[::-1], 2) << column % 64
        count = (bits.bit_length() + 63) // 64
        self._words.append(bits.to_bytes(8 * count, "little"))
        self._places += ((row, column // 64 + n) for n in range(count))

    def cells(self) -> Sparse:
        words = np.frombuffer(b"".join(self._words), np.uint64)
        rows, places = exact_array(self._places).reshape(-1, 2)[words != 0].T
        return Sparse(rows, places, words[words != 0])


def read_plaintext(text: str, source: Source, skipped: int) -> Content:
    """Read a picture, after `skipped` lines of title. An empty line is a dead row."""
    canvas, row, widths, indents = _Canvas(), 0, set[int](), dict[int, int]()
    top, bottom, described = 0, 0, bool(re.match(r"\s*!", text))
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if number <= skipped or line.startswith(("!", "#")):
            row *= bool(widths)  # empty lines above a comment at the top are not rows
            continue
        if line:
            canvas.draw(line, number, row, 0)
            top, bottom = top if widths or described else row, row + 1
            widths.add(len(line))
            indents.setdefault(len(raw) - len(raw.lstrip()), number)
        row += 1
    if len(indents) > 1 and len(widths) > 1:
        cause = "rows are indented unevenly, so spaces may or may not be dead cells; use '.'"
        raise Malformed(cause, list(indents.values())[1])
    frame = top, 0, bottom, max(widths, default=0)
    return Content("plaintext", placed(canvas.cells(), Setting(), 0, source), frame=frame)


def _pair(text: str, number: int) -> tuple[int, int]:
    if not (found := _PAIR.fullmatch(text.strip())) or len(text) > 9000:
        raise Malformed(f"expected two whole numbers, x and y, not {quoted(text)}", number)
    return int(found[2]), int(found[1])


def _body(text: str, skipped: int) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in lines(text) if number > skipped)


def read_life_105(text: str, source: Source, skipped: int) -> Content:
    """Read blocks of picture rows, each at its own corner."""
    canvas, setting, row, column = _Canvas(), Setting(), 0, 0
    for number, line in _body(text, skipped):
        tag, rest = line[:2].upper(), line[2:].strip()
        if tag == "#P":
            row, column = _pair(rest, number) if rest else (0, 0)
        elif tag == "#R":
            with on_line(number):
                setting = parse_setting(rest, source)
        elif not line.startswith(("#", "!")):
            canvas.draw(line, number, row, column)
            row += 1
    return Content("Life 1.05", placed(canvas.cells(), setting, 0, source))


def read_life_106(text: str, source: Source, skipped: int) -> Content:
    """Read a pair of coordinates for each live cell."""
    cells, setting = set(), Setting()
    for number, line in _body(text, skipped):
        if not line.startswith("#"):
            cells.add(_pair(line, number))
        elif re.fullmatch(r"#R\s+\S*/\S*", line, re.IGNORECASE):
            with on_line(number):
                setting = parse_setting(line[2:], source)
    return Content("Life 1.06", placed(Sparse.of_cells(cells), setting, 0, source))


def write_plaintext(pattern: Pattern, file: BinaryIO) -> int:
    """Write full rows of `.` and `O`. Returns how many words that is."""
    (height, width), bands = cell_bands(pattern, 1)
    file.write(f"!Generation {pattern.generation} of {pattern.rule}\n".encode())
    for band in bands:
        write_table(file, band, b".O", b"", b"", b"\n")
    return height * words_for(width)


def write_life_106(pattern: Pattern, file: BinaryIO) -> int:
    """Write `x y` for each live cell. Returns how many words hold them."""
    file.write(b"#Life 1.06\n")
    words = 0
    for cells in pattern.sparse():
        words += len(cells.words)
        for start in range(0, len(cells.words), codecs.WORDS_AT_ONCE // 8):
            part = slice(start, start + codecs.WORDS_AT_ONCE // 8)
            word, bit = np.nonzero(unpack_bits(cells.words[part, None]))
            rows, columns = cells.rows[part][word], 64 * cells.places[part][word] + bit
            pairs = zip(rows.tolist(), columns.tolist(), strict=True)
            file.write("".join(f"{cells.left + x} {cells.top + y}\n" for y, x in pairs).encode())
    return words
