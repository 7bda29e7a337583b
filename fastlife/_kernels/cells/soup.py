"""Random boards. Users publish their seeds, so the mapping here must never change.

Let `mix` be the SplitMix64 finaliser and G its increment, with all arithmetic modulo 2**64.

1. Word j of row r has the key `mix(mix(mix(seed + G) + (r + 1) * G) + (j + 1) * G)`.
2. The kth draw of that word is `mix(key + (k + 1) * G)`.
3. Bit b of draws 0 to 31 spells a 32-bit number, with the first draw as its highest bit.
4. The cell in column 64j + b is alive if that number is below the threshold, which is
   `round(density * 2**32)`.

So a cell depends only on the seed, the density and its position, and any rows can be made alone.
"""

import functools

import numpy as np
from numpy.typing import ArrayLike

from fastlife._kernels import pacing
from fastlife._kernels.machine.hashing import draw, draw_lanes
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import Team, chunk_range, in_parallel, with_team
from fastlife._kernels.machine.vector import LANES, Vector, has_any, load, splat, store, store_lanes
from fastlife._model.aliases import Ints, Words

from .bits import last_word_mask

CERTAIN = 1 << 32  # the threshold of a density of 1
_LOW_32_BITS = CERTAIN - 1

Place = tuple[int, int]  # a row, and a word of it


def thresholds_of(densities: ArrayLike) -> Ints:
    """The threshold for each."""
    return np.rint(np.multiply(densities, float(CERTAIN))).astype(np.int64)


# A vector runs on from the end of one row into the next, so that narrow boards fill it too.


@functools.lru_cache(maxsize=4)
def places_for(row_words: int) -> Ints:
    """The row, and the word of it, for each word of a first row and of a vector after that."""
    return np.stack(np.divmod(np.arange(row_words + LANES, dtype=np.int64), row_words))


@inline
def next_place(places: Ints, place: Place) -> Place:
    """The place that is a vector further on."""
    row, word = place
    _, length = places.shape
    return row + peek(places, word + LANES), peek(places, length + word + LANES)


@inline
def _keys(seed: int, places: Ints, place: Place) -> Vector:
    """The key of each word of the vector that starts at a place."""
    row, word = place
    _, length = places.shape
    row_keys = draw_lanes(splat(draw(seed, 0)), splat(row) + load(places, word))
    return draw_lanes(row_keys, load(places, length + word))


@inline
def alive_among(cells: Vector, seed: int, threshold: int, places: Ints, place: Place) -> Vector:
    """Those of a vector's cells that are alive in a soup.

    Their numbers are compared with the threshold side by side, from the highest bit. The first bit
    in which a number differs decides its cell, so n cells are decided after about log2(n) draws.
    """
    if threshold == CERTAIN or not has_any(cells):
        return cells
    keys = _keys(seed, places, place)
    alive = splat(0)
    undecided = cells
    bits_left = threshold  # once these are 0, no number can still fall below
    k = 0
    while bits_left and has_any(undecided):
        drawn = draw_lanes(keys, splat(k))
        threshold_bit = splat(-(bits_left >> 31))  # repeated for every cell
        differing = undecided & (drawn ^ threshold_bit)
        alive |= differing & threshold_bit
        undecided = undecided ^ differing
        bits_left = (bits_left << 1) & _LOW_32_BITS
        k += 1
    return alive


@helper
def _fill_chunk(
    chunk: int, chunks: int, words: Words, seeds: Ints, thresholds: Ints, tops: Ints, places: Ints
) -> None:
    """Fill some of the stack's rows, which are numbered straight through its boards."""
    boards, height, row_words = words.shape
    row, stop = chunk_range(boards * height, chunk, chunks)
    while row < stop:
        board, y = divmod(row, height)
        end = min(stop, row - y + height)
        place = tops[board] + y, 0
        for at in range(row * row_words, end * row_words, LANES):
            alive = alive_among(splat(-1), seeds[board], thresholds[board], places, place)
            words_left = end * row_words - at
            if words_left < LANES:
                store_lanes(words, at, alive, words_left)
            else:
                store(words, at, alive)
            place = next_place(places, place)
        row = end


@with_team
def _fill(
    team: Team, words: Words, seeds: Ints, thresholds: Ints, tops: Ints, places: Ints
) -> None:
    in_parallel(team, _fill_chunk, (words, seeds, thresholds, tops, places))


def fill(
    words: Words,
    width: int,
    seeds: ArrayLike,
    densities: ArrayLike,
    top: ArrayLike,
    thread_limit: int | None,
) -> None:
    """Fill a packed stack, each board from its own seed and density, starting at its row `top`."""
    if not words.size:
        return
    signed_seeds = np.array(seeds, np.uint64).view(np.int64)
    tops = np.full(len(words), top, np.int64)
    threads = thread_count(thread_limit, words.size // pacing.SOUP_WORDS_PER_THREAD)
    _fill(threads, words, signed_seeds, thresholds_of(densities), tops, places_for(words.shape[-1]))
    words[:, :, -1] &= last_word_mask(width)
