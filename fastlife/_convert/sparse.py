"""`Sparse`: the form in which cells move between boards, the plane and files.

Only the 64-cell words that hold a live cell are kept, each with its row and its place in the row.
"""

import operator
import reprlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells.bits import last_word_mask, population
from fastlife._kernels.infinite.blocks import NO_BLOCKS, Blocks
from fastlife._kernels.machine import host
from fastlife._model.aliases import Numbers, Words

from . import coordinates


def exact_array(numbers: list[Any]) -> Numbers:
    """Integers as int64 while there is headroom for arithmetic, and otherwise as they are."""
    array = np.array(numbers, object)
    if array.size and abs(array).max() >= 2**55:
        return array
    return array.astype(np.int64)


def _pair(cell: Any) -> tuple[int, int]:
    try:
        row, column = cell
        return operator.index(row), operator.index(column)
    except (TypeError, ValueError):
        raise TypeError(
            f"a cell must be a (row, column) pair of integers, not {reprlib.repr(cell)}; "
            "for a grid of 0s and 1s, use Universe.from_array"
        ) from None


class Sparse(NamedTuple):
    """Bit b of `words[n]` is the cell at `(top + rows[n], left + 64 * places[n] + b)`."""

    rows: Numbers
    places: Numbers
    words: Words
    top: int = 0
    left: int = 0

    @classmethod
    def of_cells(cls, cells: Iterable[Any]) -> "Sparse":
        """From (row, column) pairs."""
        rows, columns = exact_array(list(map(_pair, cells))).reshape(-1, 2).T
        return cls(rows, columns >> 6, np.uint64(1) << (columns & 63).astype(np.uint64))

    @classmethod
    def of_rows(cls, words: Words, top: int = 0, left: int = 0) -> "Sparse":
        """From packed rows, in reading order."""
        rows, places = np.divmod(np.flatnonzero(words), max(1, words.shape[1]))
        return cls(rows, places, words[rows, places], top, left)

    @classmethod
    def of_blocks(cls, blocks: Blocks) -> "Sparse":
        """From an engine's blocks, in reading order."""
        y, x = min(blocks.keys, default=(0, 0))
        keys = exact_array([(down - y, across - x) for down, across in blocks.keys]).reshape(-1, 2)
        block, row = np.nonzero(blocks.words)
        rows = 64 * keys[block, 0] + row
        places = keys[block, 1]
        order = np.lexsort((places, rows))
        words = blocks.words[block, row][order]
        return cls(rows[order], places[order], words, *coordinates.corner((y, x)))

    def moved(self, down: int, across: int) -> "Sparse":
        """The same cells, somewhere else."""
        return self._replace(top=self.top + down, left=self.left + across)

    def _aligned(self) -> "Sparse":
        """The same cells, with `left` a multiple of 64."""
        shift = self.left & 63
        if not shift:
            return self
        # Each word now lies across two.
        low = self.words << np.uint64(shift)
        high = self.words >> np.uint64(64 - shift)
        words = np.concatenate([low, high])
        rows = np.tile(self.rows, 2)
        places = np.concatenate([self.places, self.places + 1])
        kept = words != 0
        return Sparse(rows[kept], places[kept], words[kept], self.top, self.left - shift)

    def blocks(self, most: int | None = None) -> Blocks:
        """The cells as an engine's blocks, unless they need more than `most`."""
        if not self.words.size:
            return NO_BLOCKS
        rows, places, words, top, left = self._aligned()
        down, remainder = coordinates.block_row(top)
        rows = rows + remainder
        # Number the distinct rows and columns of blocks, and then the distinct pairs of those.
        ys, y = _distinct(rows >> 6)
        xs, x = _distinct(places)
        codes, block = _distinct(y * len(xs) + x)
        if most is not None and len(codes) > most:
            raise ValueError(
                f"the cells cover {len(codes):,} blocks of 64 × 64; the limit is {most:,}"
            )
        host.require_memory(1024 * len(codes), f"a pattern of {len(codes):,} blocks")
        cells = np.zeros((len(codes), 64), np.uint64)
        np.bitwise_or.at(cells.ravel(), 64 * block + (rows & 63).astype(np.int64), words)
        keys = zip(ys[codes // len(xs)].tolist(), xs[codes % len(xs)].tolist(), strict=True)
        return Blocks([(down + y, (left >> 6) + x) for y, x in keys], cells)

    def _within(self, height: int, width: int) -> "Sparse":
        """The cells on a board, with `top` and `left` 0."""
        rows, places, words, top, left = self._aligned()
        if max(abs(top), abs(left)) >= 2**60:
            rows = rows.astype(object)
            places = places.astype(object)
        rows = rows + top
        places = places + (left >> 6)
        last = (width - 1) >> 6
        inside = (rows >= 0) & (rows < height) & (places >= 0) & (places <= last)
        rows = rows[inside].astype(np.int64)
        places = places[inside].astype(np.int64)
        words = words[inside]
        return Sparse(rows, places, np.where(places == last, words & last_word_mask(width), words))

    def _population(self) -> int:
        return population(self.words[None])

    def outside(self, height: int, width: int) -> int:
        """How many of the cells lie off a board of this shape."""
        return self._population() - self._within(height, width)._population()

    def paint(self, words: Words, width: int) -> None:
        """Bring the cells to life in packed rows, dropping any that lie outside."""
        height, stride = words.shape
        inside = self._within(height, width)
        np.bitwise_or.at(words.ravel(), inside.rows * stride + inside.places, inside.words)


def _distinct(numbers: Numbers) -> tuple[Numbers, Numbers]:
    """`np.unique` with the inverse, by counting and not sorting where the range is small."""
    low = numbers.min()
    high = numbers.max()
    if numbers.dtype == object or high - low > 4 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    present = np.bincount(numbers - low) > 0
    return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[numbers - low]
