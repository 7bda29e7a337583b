"""Run-length encoding, with Golly's `#CXRLE` line for position and generation."""

import re
from typing import BinaryIO

import numpy as np

from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells import codecs
from fastlife._model.aliases import Bytes
from fastlife._patterns.pattern import Pattern

from .content import Content, placed
from .golly import (
    Setting,
    edges_comment,
    format_setting,
    grid_corner,
    parse_setting,
    stored_cells,
    with_own_edges,
)
from .source import Malformed, Source, lines, on_line, quoted

HEADER = re.compile(r"^[^\S\n]*x[^\S\n]*=.*", re.IGNORECASE | re.MULTILINE)
_FIELDS = re.compile(
    r"x\s*=\s*(-?[0-9]+)[\s,;]*y\s*=\s*(-?[0-9]+)[\s,;]*(?:rule\s*=\s*(.*))?", re.IGNORECASE
)
_COUNTS_ALONE = re.compile(r"[\s$]*[0-9][\s$0-9]*(!.*)?", re.DOTALL)
# A file may paint one word of 64 cells for each of its characters, and this many more.
_FREE_WORDS = 1 << 21


def read(text: str, source: Source, start: int) -> Content:
    """Read RLE whose header, or if it has none whose body, begins at `start`."""
    position, generation, rule, at_top = None, 0, None, True
    for number, line in lines(text[:start]):
        with on_line(number):
            if at_top and line[:6].upper() == "#CXRLE":
                position, generation = _extended(line, position, generation)
            elif line.startswith("#"):
                at_top = False
                if line[:2] == "#r" or re.fullmatch(r"#R\s+\S*/\S*", line):
                    rule = None if re.fullmatch(r"#r[-\s0-9]+", line) else (number, line[2:])

    declared, number = (0, 0), text.count("\n", 0, start) + 1
    if header := HEADER.match(text, start):
        with on_line(number):
            if not (fields := _FIELDS.fullmatch(header[0].strip())):
                raise ValueError(f"expected a header like 'x = 3, y = 3', not {quoted(header[0])}")
            declared, start = (int(fields[2]), int(fields[1])), header.end()
        if fields[3]:
            rule = number, fields[3].rstrip(",;")
    setting = Setting()
    if rule:
        with on_line(rule[0]):
            setting = parse_setting(rule[1], source)
        setting = with_own_edges(setting, text[:start])

    cells, covered = decode(body := text[start:], number, setting.history)
    dangling = bool(covered) and body.rstrip()[-1:].isdigit()
    if (
        not cells.words.size
        and _COUNTS_ALONE.fullmatch(body)
        and (dangling or not header or re.search(r"(?<![0-9])0", body))
    ):
        raise Malformed(
            "this has counts and no cells, so it is not RLE; "
            "for rows of 0s and 1s, leave out any header, '$' and '!'",
            number,
        )
    # People leave out the last mark, but programs that write a position never do.
    if covered and (dangling or position or covered[0] < declared[0] or covered[1] < declared[1]):
        source.warn("seems to be cut short, as it stops before its '!'")
    if position is None and setting.grid:
        fits = all(0 < side <= room for side, room in zip(declared, setting.grid, strict=True))
        position = grid_corner(declared if fits else setting.grid)
    return Content("RLE", placed(cells.moved(*position or (0, 0)), setting, generation, source))


def _extended(
    line: str, position: tuple[int, int] | None, generation: int
) -> tuple[tuple[int, int] | None, int]:
    for key, value in re.findall(r"(pos|gen)\s*=\s*([^\s,]*(?:\s*,\s*[^\s,]*)*)", line.lower()):
        if key == "gen" and re.fullmatch(r"[0-9][0-9,]*", value):
            generation = int(value.replace(",", ""))
        elif key == "pos" and (pair := re.fullmatch(r"([-+]?[0-9]+)\s*,\s*([-+]?[0-9]+)", value)):
            position = int(pair[2]), int(pair[1])
        else:
            raise ValueError(f"cannot read {quoted(value)} as {key.title()}")
    return position, generation


def _meanings(body: str, history: bool) -> Bytes:
    letters = {codecs.DEAD: "b.", codecs.ALIVE: "oAxy"}
    if history:
        letters = {codecs.DEAD: "b.BD", codecs.ALIVE: "oACE"}
    elif re.match(r"[\s0-9$B]*O[\s0-9$BO]*(!|\Z)", body):  # typed in capitals
        letters = {codecs.DEAD: "B", codecs.ALIVE: "O"}
    letters |= {codecs.SPACE: " \t\n\f\v\xa0", codecs.DIGIT: "0123456789", codecs.COMMENT: "#"}
    meanings = np.zeros(256, np.uint8)
    for meaning, characters in (letters | {codecs.NEXT_ROW: "$", codecs.END: "!"}).items():
        meanings[list(map(ord, characters))] = meaning
    return meanings


def decode(body: str, first_line: int, history: bool) -> tuple[Sparse, tuple[int, int] | None]:
    """The cells, and if the body has no closing mark, the height and width that it covers."""
    out = np.empty((3, len(body) + _FREE_WORDS), np.int64)
    text = np.frombuffer(body.encode("latin-1", "replace"), np.uint8)
    outcome, at, used, height, width = codecs.decode_runs(text, _meanings(body, history), out)
    if outcome == codecs.END:
        rows, places, words = out[:, :used]
        cells = Sparse(rows, places, words.view(np.uint64))
        return cells, (height, width) if at == len(text) else None
    if outcome == codecs.TOO_FAR:
        cause = "a run count goes past the limit of 2^58 rows or columns"
    elif outcome == codecs.TOO_MANY:
        cause = f"a run count goes past this file's limit of {64 * out.shape[1]:,} live cells"
    elif "B" <= body[at] <= "X" or re.match("[p-w][A-X]", body[at : at + 2]):
        cause = f"{body[at]!r} is a higher cell state, with no meaning in a two-state rule"
    else:
        cause = f"unexpected {body[at]!r} in RLE, which has counts, 'b', 'o', '$' and '!'"
    raise Malformed(cause, first_line + body.count("\n", 0, at))


def write(pattern: Pattern, file: BinaryIO) -> int:
    """Write a board as its whole grid, and a universe as its bounds. Returns how many words."""
    if pattern.edges is None:
        top, left, bottom, right = pattern.box
        height, width = bottom - top, right - left
        if max(height, width) > codecs.FARTHEST:
            raise ValueError("RLE holds at most 2^58 rows and columns; save as macrocell (.mc)")
    else:
        (top, left), (height, width) = grid_corner(pattern.shape), pattern.shape
    file.write(
        f"#CXRLE Pos={left},{top} Gen={pattern.generation}\n{edges_comment(pattern)}".encode()
    )
    file.write(f"x = {width}, y = {height}, rule = {format_setting(pattern)}\n".encode())

    state, words = np.zeros(codecs.STATE_SIZE, np.int64), 0
    out = np.empty(codecs.WORDS_AT_ONCE * codecs.RUN_BYTES_PER_WORD, np.uint8)
    for cells in stored_cells(pattern):
        words += len(cells.words)
        rows = (cells.rows + (cells.top - top)).astype(np.int64)
        columns = (64 * cells.places + (cells.left - left)).astype(np.int64)
        for start in range(0, len(rows), codecs.WORDS_AT_ONCE):
            part = slice(start, start + codecs.WORDS_AT_ONCE)
            size = codecs.encode_runs(
                rows[part], columns[part], cells.words[part], state, out, False
            )
            file.write(out[:size].data)
    size = codecs.encode_runs(state[:0], state[:0], np.empty(0, np.uint64), state, out, True)
    file.write(out[:size].tobytes() + b"!\n")
    return words
