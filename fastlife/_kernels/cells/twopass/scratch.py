"""The working memory of pass one: a few rows for each band, and never a second board.

A band's scratch is laid out as follows.

    one cache line      how far the band has been marked
    three lines         with a byte for each cell, whatever the board's dtype
    three spare rows    with cells of the board's own dtype

The lines are a window on three consecutive rows, as they were before any marks. Moving the window
down overwrites the oldest lines and changes their order, so nothing is copied between them.
"""

from typing import NamedTuple

from fastlife._kernels.cells.byte_vectors import WIDTH
from fastlife._kernels.cells.strides import Pointer, cells_at
from fastlife._kernels.machine.heap import bytes_at, start_of, words_at
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.processor import CACHE_LINE_BYTES
from fastlife._kernels.machine.scalars import item_size
from fastlife._model.aliases import Cells

_WORD = 8  # bytes


class Lines(NamedTuple):
    """The window, from its highest row to its lowest."""

    top: Pointer
    middle: Pointer
    bottom: Pointer


class Scratch(NamedTuple):
    """Where the parts of one band's scratch are."""

    first_unmarked: Pointer  # to one word, for the row at which pass one stopped
    lines: Lines
    spare_rows: tuple[Pointer, Pointer, Pointer]


@inline
def _sizes(board: Cells) -> tuple[int, int, int]:
    """The bytes of a line, of a spare row, and of a band's whole scratch."""
    # Besides a row's whole vectors, there is one for its west halo, and one for the rest of the row
    # with its east halo.
    line = (board.shape[1] // WIDTH + 2) * WIDTH
    row = line * item_size(board)
    return line, row, CACHE_LINE_BYTES + 3 * line + 3 * row


@inline
def scratch_words(board: Cells, bands: int) -> int:
    """How many words to `allocate` for all the bands."""
    _, _, band_size = _sizes(board)
    return bands * band_size // _WORD


@inline
def band_scratch(board: Cells, memory: int, band: int) -> Scratch:
    """One band's part of the memory that was allocated."""
    line, row, band_size = _sizes(board)
    start = start_of(memory) + band * band_size
    lines = start + CACHE_LINE_BYTES
    rows = lines + 3 * line
    return Scratch(
        words_at(start),
        Lines(bytes_at(lines), bytes_at(lines + line), bytes_at(lines + 2 * line)),
        (cells_at(board, rows), cells_at(board, rows + row), cells_at(board, rows + 2 * row)),
    )
