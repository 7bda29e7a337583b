"""Random boards. Users publish their seeds, so the mapping here must never change.

With `mix` the SplitMix64 finaliser, G its increment and all arithmetic modulo 2**64, word j of
row r has the key `mix(mix(mix(seed + G) + (r + 1) * G) + (j + 1) * G)`, and its kth draw is
`mix(key + (k + 1) * G)`. Bit b of draws 0 to 31 spells a 32-bit number, first draw highest. The
cell in column 64j + b is alive when that number is below `round(density * 2**32)`.

The 64 comparisons run side by side and stop once all are decided, after about eight draws.
"""

import numpy as np
from numpy.typing import ArrayLike

from fastlife._kernels import pacing
from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.jit import helper
from fastlife._kernels.machine.threads import (
    Team,
    chunk_range,
    in_parallel,
    thread_count,
    with_team,
)
from fastlife._kernels.machine.vector import poke
from fastlife._model.aliases import Ints, Words

from .bits import last_word_mask


@helper
def _fill_rows(part: int, parts: int, words: Words, seeds: Ints, levels: Ints, top: int) -> None:
    count, height, stride = words.shape
    start, stop = chunk_range(count * height, part, parts)
    board, r = divmod(start, height)
    for row in range(start, stop):
        row_key, level = draw(draw(seeds[board], 0), top + r), levels[board]
        for j in range(stride):
            key, alive, undecided = draw(row_key, j), -(level >> 32), -1
            digits, k = level & 0xFFFFFFFF, 0
            while digits and undecided:
                bits, digit = draw(key, k), -(digits >> 31)
                alive |= undecided & digit & ~bits
                undecided &= ~(bits ^ digit)
                digits, k = digits << 1 & 0xFFFFFFFF, k + 1
            poke(words, row * stride + j, alive)
        board, r = (board, r + 1) if r + 1 < height else (board + 1, 0)


@with_team
def _fill(team: Team, words: Words, seeds: Ints, levels: Ints, top: int) -> None:
    in_parallel(team, _fill_rows, (words, seeds, levels, top))


def fill(
    words: Words, width: int, seeds: ArrayLike, densities: ArrayLike, top: int, limit: int | None
) -> None:
    """Fill a stack of packed boards, each from its own seed and density, starting at row `top`."""
    if words.size:
        keys = np.array(seeds, np.uint64).view(np.int64)
        levels = np.rint(np.multiply(densities, 2.0**32)).astype(np.int64)
        _fill(
            thread_count(limit, words.size // pacing.SOUP_WORDS_PER_THREAD),
            words,
            keys,
            levels,
            top,
        )
        words[:, :, -1] &= last_word_mask(width)
