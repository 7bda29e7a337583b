"""Other ways to step a dead-edged board, each written as well as its own users would write it."""

from collections import Counter

import numba
import numpy as np
from numpy.typing import NDArray

Cells = NDArray[np.uint8]
Words = NDArray[np.uint64]


def pure_python(board: list[list[int]], generations: int) -> list[list[int]]:
    """The usual two-pass answer to the interview question."""
    height, width = len(board), len(board[0])
    around = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]
    for _ in range(generations):
        for r, row in enumerate(board):
            for c, cell in enumerate(row):
                count = 0
                for down, across in around:
                    y, x = r + down, c + across
                    if 0 <= y < height and 0 <= x < width and board[y][x] > 0:
                        count += 1
                if cell and not 2 <= count <= 3:
                    row[c] = 2
                elif not cell and count == 3:
                    row[c] = -1
        for row in board:
            row[:] = [int(cell in (1, -1)) for cell in row]
    return board


def numpy_slices(board: Cells, generations: int, wrap: bool = False) -> Cells:
    """Sums of three in each direction, on one board or a stack."""
    padded = np.zeros((*board.shape[:-2], board.shape[-2] + 2, board.shape[-1] + 2), np.uint8)
    cells = padded[..., 1:-1, 1:-1]
    cells[...] = board
    for _ in range(generations):
        if wrap:
            padded[..., 0, :], padded[..., -1, :] = padded[..., -2, :], padded[..., 1, :]
            padded[..., 0], padded[..., -1] = padded[..., -2], padded[..., 1]
        columns = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
        count = columns[..., :-2] + columns[..., 1:-1] + columns[..., 2:] - cells
        cells[...] = (count | cells) == 3
    return cells


def scipy_convolve(board: Cells, generations: int) -> Cells:
    """`scipy.ndimage.convolve`."""
    import scipy.ndimage

    kernel = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
    for _ in range(generations):
        count = scipy.ndimage.convolve(board, kernel, mode="constant")
        board = ((count | board) == 3).view(np.uint8)
    return board


def opencv_box_filter(board: Cells, generations: int) -> Cells:
    """`cv2.boxFilter`."""
    import cv2

    for _ in range(generations):
        total = cv2.boxFilter(board, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
        board = (((total - board) | board) == 3).view(np.uint8)
    return board


@numba.njit(cache=True)
def plain_loop(old: Cells, new: Cells) -> None:
    """What anybody writes in Numba in five minutes: from one padded board into another."""
    for r in range(len(old) - 2):
        a, b, c, out = old[r], old[r + 1], old[r + 2], new[r + 1]
        for x in range(len(out) - 2):
            count = a[x] + a[x + 1] + a[x + 2] + b[x] + b[x + 2] + c[x] + c[x + 1] + c[x + 2]
            out[x + 1] = np.uint8(count | b[x + 1]) == 3


def pad(board: Cells) -> tuple[Cells, Cells]:
    """The two boards of `plain_loop`."""
    return np.pad(board, 1), np.pad(board, 1)


def unpad(boards: tuple[Cells, Cells]) -> Cells:
    """The reverse of `pad`."""
    return boards[0][1:-1, 1:-1]


@numba.njit(cache=True)
def _plain_loops(old: Cells, new: Cells, generations: int) -> None:
    for _ in range(generations):
        plain_loop(old, new)
        old, new = new, old


def numba_loop(boards: tuple[Cells, Cells], generations: int) -> tuple[Cells, Cells]:
    """`plain_loop`, again and again."""
    _plain_loops(*boards, generations)
    return boards[::-1] if generations % 2 else boards


def counter(cells: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """The usual answer for an infinite board."""
    around = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]
    counts = Counter((r + down, c + across) for r, c in cells for down, across in around)
    return {cell for cell, count in counts.items() if count == 3 or (count == 2 and cell in cells)}


def pack(board: Cells) -> tuple[Words, int]:
    """Rows of 64-bit words inside a border of empty words, and the width."""
    height, width = board.shape
    octets = np.zeros((height + 2, 8 * ((width + 63) // 64 + 2)), np.uint8)
    octets[1:-1, 8 : 8 + (width + 7) // 8] = np.packbits(board, axis=1, bitorder="little")
    return octets.view(np.uint64), width


def unpack(packed: tuple[Words, int]) -> Cells:
    """The reverse of `pack`."""
    words, width = packed
    return np.unpackbits(words.view(np.uint8)[1:-1, 8:], axis=1, count=width, bitorder="little")


@numba.njit(inline="always")
def _three(west: np.uint64, cells: np.uint64, east: np.uint64) -> tuple[np.uint64, np.uint64]:
    one, top = np.uint64(1), np.uint64(63)
    west, east = cells << one | west >> top, cells >> one | east << top
    return west ^ east ^ cells, (west & east) | ((west ^ east) & cells)


@numba.njit(cache=True)
def _next_words(up: Words, row: Words, down: Words, out: Words) -> None:
    for x in range(len(out)):
        a, aa = _three(up[x], up[x + 1], up[x + 2])
        b, bb = _three(row[x], row[x + 1], row[x + 2])
        c, cc = _three(down[x], down[x + 1], down[x + 2])
        odd, carry = a ^ b ^ c, (a & b) | ((a ^ b) & c)
        twos, fours = aa ^ bb ^ cc, (aa & bb) | ((aa ^ bb) & cc)
        three = odd & (twos ^ carry) & ~fours
        four = ~odd & ~(twos ^ carry) & (fours ^ twos)
        out[x] = three | (four & row[x + 1])


@numba.njit(cache=True)
def numba_bits(packed: tuple[Words, int], generations: int) -> tuple[Words, int]:
    """A bit for each cell, in one long loop that is left to the auto-vectoriser."""
    old, width = packed
    new, stride = np.zeros_like(old), old.shape[1]
    last = ~np.uint64(0) >> np.uint64(-width % 64)
    for _ in range(generations):
        flat, out = old.ravel(), new.ravel()[stride + 1 : -stride - 1]
        _next_words(flat, flat[stride:], flat[2 * stride :], out)
        for row in new:
            row[0], row[-2], row[-1] = 0, row[-2] & last, 0
        old, new = new, old
    return old, width
