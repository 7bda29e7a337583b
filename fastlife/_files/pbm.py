"""Portable bitmaps, which are also a board's checkpoints. `docs/files.md` has the layout.

Cells stream in bands, and the checksum is a sum over rows, so any number of processes can read or
write their own rows of one file.
"""

import re
from typing import BinaryIO

import numpy as np

from fastlife._convert.windows import bands
from fastlife._kernels.cells import codecs
from fastlife._kernels.cells.bits import last_word_mask
from fastlife._model.aliases import Words
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import LIFE
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec

from .content import Content
from .formats import checkpoint as stamp
from .formats import dense
from .source import Malformed, Source, on_line

_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_HEADER = re.compile(rb"P[14]%s([0-9]{1,18})%s([0-9]{1,18})(?:#[^\r\n]*)?\s" % (_GAP, _GAP))
_LONGEST_HEADER = 1 << 16


def row_bytes(width: int) -> int:
    """The size of a row in the file."""
    return (width + 7) // 8


def header(board: Pattern, run: dict[str, str] | None, cells_checksum: int) -> bytes:
    """All that comes before the cells."""
    fields = {
        "rule": board.rule,
        "boundary": board.edges,
        "generation": board.generation,
    }

    def text(checksum: int) -> str:
        return f"P4\n# {stamp.stamp(fields, run, checksum)}\n{board.shape[1]} {board.shape[0]}\n"

    return text(stamp.digest(text(0)) + cells_checksum).encode()


def checksum(words: Words, top: int) -> int:
    """Some rows' share of the checksum."""
    return int(codecs.checksum(words, top * words.shape[1]))


def encoded(words: Words, width: int) -> memoryview:
    """Packed rows as the file holds them."""
    mirrored = np.empty_like(words)
    codecs.mirror(words, mirrored)
    return mirrored.view(np.uint8)[:, : row_bytes(width)].ravel().data


def write(pattern: Pattern, file: BinaryIO, run: dict[str, str] | None = None) -> None:
    """Write a board with its settings, or a universe's bounds as plain cells."""
    if pattern.edges is None:
        (height, width), cells = dense.cell_bands(pattern)
        file.write(f"P4\n{width} {height}\n".encode())
        for band in cells:
            file.write(np.packbits(band, axis=1).tobytes())
        return
    file.write(header(pattern, run, sum(checksum(w, top) for top, w in pattern.bands())))
    for _, words in pattern.bands():
        file.write(encoded(words, pattern.shape[1]))


def read_plain(text: str) -> Content:
    """Read the text form, P1."""
    text = text.lstrip() + "\n"
    found = _header(text[:_LONGEST_HEADER].encode("latin-1", "replace"))
    height, width = int(found[2]), int(found[1])
    body = "".join(re.sub("#.*", "", text[found.end() :]).split())
    if len(body) != height * width or body.strip("01") or not body:
        raise Malformed(f"expected {width} × {height} digits, each 0 or 1, after the header", 1)
    cells = np.frombuffer(body.encode(), np.uint8).reshape(height, width)
    return Content("PBM", dense.spec_of(cells - 48))


def _header(start: bytes) -> re.Match[bytes]:
    if not (found := _HEADER.match(start)):
        raise Malformed("the PBM header needs a width and a height", 1)
    return found


def read(source: Source) -> Content:
    """Read the binary form, P4."""
    return Content("PBM", *read_board(source))


def read_board(source: Source) -> tuple[BoardSpec, dict[str, str] | None]:
    """A P4 file's board and run. Without our stamp it is plain cells, under Life."""
    with source.opened() as stream:
        found = _header(stream.read(_LONGEST_HEADER))
        height, width, head = int(found[2]), int(found[1]), found[0].decode("latin-1")
        stream.seek(found.end())
        source.require(stream, height * row_bytes(width))
        spec, run, expected = BoardSpec((height, width), LIFE, DEAD_EDGES), None, None
        with on_line(2):
            if stamped := next(filter(None, map(stamp.parse, re.findall("# ?(.*)", head))), None):
                fields, run, total = stamped
                spec = BoardSpec.checked(
                    spec.shape, fields.get("rule", ""), fields.get("boundary", "")
                )
                spec = spec._replace(generation=int(fields.get("generation", "")))
                expected = total - stamp.digest(head.replace(f"={total:016x}\n", f"={0:016x}\n"))

    def fill(words: Words, top: int) -> int:
        total, size = 0, row_bytes(width)
        with source.opened() as stream:
            stream.seek(found.end() + top * size)
            for band in bands(len(words), width):
                part = words[band]
                if len(data := stream.read(len(part) * size)) < len(part) * size:
                    raise Malformed("the file is cut short")
                part.view(np.uint8)[:, :size] = np.frombuffer(data, np.uint8).reshape(-1, size)
                codecs.mirror(part, part)
                total += checksum(part, top + band.start)
                part[:, -1] &= last_word_mask(width)
            if top + len(words) == height and source.finish(stream) and expected is not None:
                raise Malformed("the checkpoint was altered: there is data after its cells")
        return total

    def verify(total: int) -> None:
        if expected is not None:
            with source.blamed():
                stamp.verify(expected, total)

    return spec._replace(fill=fill, verify=verify), run
