"""Packed rows, the form in which cells pass between the bounded engines and everything else.

A row is `ceil(width / 64)` words, column c is bit `c % 64` of word `c // 64`, and spare bits are 0.
"""

import numpy as np

from fastlife._kernels.machine.jit import kernel
from fastlife._kernels.machine.vector import peek, popcount
from fastlife._model.aliases import Ints, Words

# How much is expanded at once.
BAND_CELLS = 1 << 22  # to bytes


def words_for(width: int) -> int:
    """How many words a row takes."""
    return (width + 63) >> 6


def last_word_mask(width: int) -> np.uint64:
    """The bits of a row's last word that are cells."""
    return np.uint64((2 << (width - 1) % 64) - 1)


@kernel
def _count(words: Words, size: int, counts: Ints) -> None:
    for n in range(len(counts)):
        total = 0
        for i in range(n * size, (n + 1) * size):
            total += popcount(peek(words, i))
        counts[n] = total


def count_each(boards: Words) -> Ints:
    """The population of each board in a packed stack."""
    counts = np.empty(len(boards), np.int64)
    _count(boards.ravel(), boards.shape[1] * boards.shape[2], counts)
    return counts


def population(words: Words) -> int:
    """The live cells of one packed board."""
    return int(count_each(words[None])[0])


def distance(a: Words, b: Words) -> int:
    """In how many cells two packed boards differ."""
    rows = max(1, BAND_CELLS // 64 // max(1, a.shape[1]))
    return sum(population(a[r : r + rows] ^ b[r : r + rows]) for r in range(0, len(a), rows))
