"""The formats with a number for each cell: reading `.npy`, and writing that, JSON and CSV."""

import io
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from fastlife._convert import arrays
from fastlife._convert.windows import bands, pack_bits, unpack_bits
from fastlife._files.content import Content
from fastlife._files.source import Malformed, Source, check_text
from fastlife._model.aliases import Array, Bytes, Words
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.formatting import brief
from fastlife._model.rule import LIFE
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec

MAX_UNIVERSE_AREA = 1 << 32

_LONGEST_NPY_HEADER = 1 << 16


def spec_of(cells: Array) -> BoardSpec:
    def fill(words: Words, top: int) -> int:
        for band in bands(len(words), cells.shape[1]):
            words[band] = pack_bits(cells[top:][band])
        return 0

    return BoardSpec((cells.shape[0], cells.shape[1]), LIFE, DEAD_EDGES, fill=fill)


def _clean(cells: Array, corner: tuple[int, int]) -> Array:
    return arrays.clean_copy(cells, corner, 255 if cells.max(initial=0) == 255 else None)


def read_npy(source: Source) -> Content:
    """Read a 2-D array of numbers, a band at a time. Nothing is ever unpickled."""
    with source.opened() as stream:
        head = io.BytesIO(stream.read(_LONGEST_NPY_HEADER))
        try:
            version_1 = npy.read_magic(head) == (1, 0)
            reader = npy.read_array_header_1_0 if version_1 else npy.read_array_header_2_0
            shape, fortran, dtype = reader(head)
        except Exception:  # NumPy evaluates the header, which can go wrong in any way
            raise Malformed("the .npy header is damaged or cut short") from None
        if dtype.kind not in "biuf":
            raise Malformed(f"cells must be bools, integers or floats, not dtype {dtype}")
        if not all(type(side) is int and 0 <= side < 10**18 for side in shape):
            raise Malformed("the .npy header is damaged: its shape is impossible")
        if len(shape) != 2:
            raise Malformed(f"a board has 2 dimensions, but the array's shape is {shape}")
        (height, width), start = shape, stream.seek(head.tell())
        source.require(stream, height * width * dtype.itemsize)

    def read(stream: BinaryIO, first: int, count: int) -> Array:
        stream.seek(start + first * dtype.itemsize)
        if len(data := stream.read(count * dtype.itemsize)) < count * dtype.itemsize:
            raise Malformed("the file is cut short")
        return np.frombuffer(data, dtype)

    def fill(words: Words, top: int) -> int:
        with source.opened() as stream:
            if fortran:  # whole columns follow each other, so take a word's worth at a time
                for left in range(0, width, 64):
                    columns = range(left, min(width, left + 64))
                    cells = np.stack(
                        [read(stream, c * height + top, len(words)) for c in columns]
                    ).T
                    words[:, left // 64] = pack_bits(_clean(cells, (top, left)))[:, 0]
            for band in bands(0 if fortran else len(words), width):
                first, count = top + band.start, band.stop - band.start
                cells = read(stream, first * width, count * width).reshape(count, width)
                words[band] = pack_bits(_clean(cells, (first, 0)))
            if top + len(words) == height:
                source.finish(stream)
        return 0

    return Content(".npy", BoardSpec((height, width), LIFE, DEAD_EDGES, fill=fill))


def cell_bands(pattern: Pattern, text_bytes: int = 0) -> tuple[tuple[int, int], Iterator[Bytes]]:
    """The shape of a board or of a universe's bounds, and its cells a few rows at a time.

    A text format says how many bytes a cell takes, to be refused at once if that is too many.
    """
    height, width = pattern.shape
    if pattern.edges is None and not height:
        return (1, 1), iter([np.zeros((1, 1), np.uint8)])
    if pattern.edges is None and height * width > MAX_UNIVERSE_AREA:
        raise ValueError(
            f"the pattern spans {brief(width)} × {brief(height)} cells, and this format is "
            "limited to 2^32; save as RLE (.rle) or macrocell (.mc)"
        )
    if text_bytes:
        check_text(height * width * text_bytes, height)
    return (height, width), (unpack_bits(words)[:, :width] for _, words in pattern.bands())


def write_table(
    file: BinaryIO, cells: Bytes, marks: bytes, before: bytes, between: bytes, after: bytes
) -> None:
    """Write each row as `before`, the cells' marks with a separator `between`, and `after`."""
    row = before + between.join([b"?"] * cells.shape[1]) + after
    text = np.tile(np.frombuffer(row, np.uint8), (len(cells), 1))
    text[:, len(before) : len(row) - len(after) : len(between) + 1] = np.frombuffer(marks, "u1")[
        cells
    ]
    file.write(text.data)


def write_npy(pattern: Pattern, file: BinaryIO) -> None:
    """Write an array of `uint8`."""
    shape, cells = cell_bands(pattern)
    npy.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})
    for band in cells:
        file.write(band.tobytes())


def write_csv(pattern: Pattern, file: BinaryIO) -> None:
    """Write 0s and 1s with commas."""
    for band in cell_bands(pattern, 2)[1]:
        write_table(file, band, b"01", b"", b",", b"\n")


def write_json(pattern: Pattern, file: BinaryIO) -> None:
    """Write a list of lists, a row to a line."""
    opening = b"[["
    for band in cell_bands(pattern, 2)[1]:
        write_table(file, band[:1], b"01", opening, b",", b"]")
        opening = b",\n ["
        if len(band) > 1:
            write_table(file, band[1:], b"01", opening, b",", b"]")
    file.write(b"]\n")
