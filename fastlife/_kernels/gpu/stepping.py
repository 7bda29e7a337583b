"""The GPU's layout, and the kernel that steps it.

A stack is one run of 32-bit words. Each row is a halo word, some *strips* of three words, and a
halo word. Column x is bit `x % 32` of word `1 + x // 32`, and the bits beyond the board are junk
until `fill_halos` writes them.

Each thread goes down one strip of one band of rows, and takes it through several generations on the
way (see `wavefront`). It repeats some of its neighbours' work, and so never has to wait for them.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import cuda
from numba.cuda.extending import register_jitable

from .card import DeviceArray
from .instructions import ALL_CELLS, Word, Words, unrolled
from .wavefront import RING, Wavefront

STRIP_WORDS = RING - 1
_HALO_CELLS = 16
_RIGHT_HALO = (1 << _HALO_CELLS) - 1  # its bits in the ring's halo word
_LEFT_HALO = ALL_CELLS ^ _RIGHT_HALO

_THREADS = 1 << 18  # enough to fill a large card several times over
_LEAST_BAND_ROWS = 16


class Grid(NamedTuple):
    """A stack in this layout, and how a kernel's threads divide it."""

    boards: int
    height: int
    width: int
    stride: int  # words in a row
    columns: int  # threads across a row
    bands: int  # and down a board
    band_rows: int

    @classmethod
    def of(cls, boards: int, height: int, width: int) -> "Grid":
        """With a thread for each strip of a band."""
        strips = -(-width // (32 * STRIP_WORDS))
        return cls(boards, height, width, STRIP_WORDS * strips + 2, 0, 0, 0).divided(strips)

    def divided(self, columns: int) -> "Grid":
        """The same stack, with so many threads across."""
        rows = max(_LEAST_BAND_ROWS, self.boards * self.height * columns // _THREADS)
        return self._replace(columns=columns, bands=-(-self.height // rows), band_rows=rows)

    @property
    def threads(self) -> int:
        """How many have work."""
        return self.boards * self.bands * self.columns


@register_jitable
def share_of(thread: int, grid: Grid) -> tuple[int, int, int, int]:
    """A thread's board and column, and the start and stop of its rows. A spare thread has none."""
    rest, column = divmod(thread, grid.columns)
    board, band = divmod(rest, grid.bands)
    top = band * grid.band_rows
    bottom = min(top + grid.band_rows, grid.height) if board < grid.boards else top
    return board, column, top, bottom


@register_jitable
def first_word(grid: Grid, board: int, y: int) -> int:
    """The index of a row's first cells."""
    return (board * grid.height + y) * grid.stride + 1


@register_jitable
def _cell(words: DeviceArray, row: int, x: int) -> Word:
    return (np.int64(words[row + (x >> 5)]) >> (x & 31)) & 1


@cuda.jit
def fill_halos(words: DeviceArray, grid: Grid, depth: int) -> None:
    """Write so many cells beyond each end of every row of a board that wraps across."""
    y = cuda.grid(1)
    if y >= grid.boards * grid.height:
        return
    row = first_word(grid, 0, y)
    left = right = 0
    x = 0
    for n in range(depth):
        left |= _cell(words, row, grid.width - 1 - x) << (31 - n)
        right |= _cell(words, row, x) << n
        x = x + 1 if x + 1 < grid.width else 0
    words[row - 1] = np.uint32(left)

    last = row + (grid.width >> 5)
    used = grid.width & 31
    two_words = (np.int64(words[last]) & ((1 << used) - 1)) | (right << used)
    words[last] = np.uint32(two_words)
    if used + depth > 32:
        words[last + 1] = np.uint32(two_words >> 32)


@register_jitable
def _cells_below(count: int) -> int:
    return (1 << min(max(count, 0), 32)) - 1


@register_jitable
def _column_masks(strip: int, width: int, wraps: bool) -> Words:
    """The cells of a strip's ring that are on the board."""
    left = _LEFT_HALO if strip or wraps else 0
    count = 32 * RING if wraps else width - 32 * STRIP_WORDS * strip
    return (
        np.uint32(_cells_below(count)),
        np.uint32(_cells_below(count - 32)),
        np.uint32(_cells_below(count - 64)),
        np.uint32((_cells_below(count - 96) & _RIGHT_HALO) | left),
    )


@register_jitable
def _row_mask(y: int, height: int, wraps: bool) -> Words:
    return (np.uint32(ALL_CELLS if wraps or 0 <= y < height else 0),)


# An unsigned index spares Numba's test for a negative one, which takes more work than the load.


@register_jitable
def word_at(words: DeviceArray, at: int) -> Word:
    """One word of a stack."""
    return words[np.uint64(at)]


@register_jitable
def _load(words: DeviceArray, at: int) -> Words:
    left = word_at(words, at - 1) & _LEFT_HALO
    right = word_at(words, at + STRIP_WORDS) & _RIGHT_HALO
    strip = word_at(words, at), word_at(words, at + 1), word_at(words, at + 2)
    return strip + (np.uint32(left | right),)  # noqa: RUF005 - Numba takes no star here


@register_jitable
def _store(words: DeviceArray, at: int, ring: Words) -> None:
    for n in range(STRIP_WORDS):
        words[np.uint64(at + n)] = ring[n]


@functools.lru_cache(maxsize=32)
def kernel_for(wavefront: Wavefront) -> Any:
    """A kernel that writes a later generation, by the wavefront's depth, into a second stack."""
    depth = wavefront.depth
    blank_state = (np.uint32(0),) * wavefront.state_words
    advance = unrolled(wavefront.advance, outputs=2 * RING + wavefront.state_words)

    @cuda.jit
    def step(
        source: DeviceArray, target: DeviceArray, grid: Grid, wraps_down: bool, wraps_across: bool
    ) -> None:
        board, strip, top, bottom = share_of(cuda.grid(1), grid)
        if top == bottom:
            return
        start = first_word(grid, board, 0) + STRIP_WORDS * strip
        size = grid.height * grid.stride
        columns = _column_masks(strip, grid.width, wraps_across)
        state = blank_state

        # Rows are read as on a torus, and the masks then clear any that are beyond a dead edge.
        offset = ((top - depth) % grid.height) * grid.stride
        for y in range(top - depth, bottom + depth, 2):
            upper = _load(source, start + offset)
            offset = offset + grid.stride if offset + grid.stride < size else 0
            lower = _load(source, start + offset)
            offset = offset + grid.stride if offset + grid.stride < size else 0
            rows = _row_mask(y, grid.height, wraps_down) + _row_mask(y + 1, grid.height, wraps_down)

            results = advance(upper + lower + columns + rows + state)
            state = results[8:]
            done = y - depth
            if done >= top:
                _store(target, start + done * grid.stride, results[:4])
                if done + 1 < bottom:
                    _store(target, start + (done + 1) * grid.stride, results[4:8])

    return step
