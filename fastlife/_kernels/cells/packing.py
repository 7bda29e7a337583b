"""Converting between arrays with a number for each cell and packed rows (see `bits`).

An array is seen as signed integers in which a live cell is `one`: 1, or the bits of 1.0, or
whatever the caller chose. Packing compares a vector of cells with `one` and keeps a bit of each
result, and on the way checks that every other cell is 0. Unpacking uses a word as a mask that
chooses between `one` and 0 for 64 cells.

Both are limited by the speed of memory. A caller that works through a large array a few rows at a
time, packing them and then unpacking them, can have the next rows prefetched meanwhile. Packing
fetches the first half of those and unpacking the second, so that memory is never idle.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from fastlife._kernels import pacing
from fastlife._kernels.machine.intrinsics import ANY_ARRAY, address, primitive, repeat
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import CACHE_LINE_BYTES, HAS_NEON
from fastlife._kernels.machine.scalars import item_size, peek, poke, prefetch
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import Team, chunk_range, in_parallel, with_team
from fastlife._kernels.machine.vector import LANES, VECTOR, has_any, splat
from fastlife._model.aliases import Cells, Ints, Words

CACHED_BYTES = 12 << 20  # a larger array is taken to come from memory, and not from the cache

# Whether `pack_rows` and `unpack_rows` prefetch the rows that follow theirs.
PLAINLY = 0
LOOKING_AHEAD = 1

# How many cells are compared at once. With NEON, 64 wide cells would not fit in the registers.
_GROUP = 16 if HAS_NEON else 64


_INT = types.int64


def pack(cells: Cells, one: int, words: Words, thread_limit: int | None) -> bool:
    """Pack contiguous rows. Returns whether every cell was 0 or `one`."""
    threads = thread_count(thread_limit, cells.nbytes // pacing.BYTES_PER_THREAD)
    read_only = cells.view()  # so that one compilation serves writable and read-only arrays
    read_only.flags.writeable = False
    chunk_is_good = np.empty(threads, np.int64)
    _pack(threads, read_only, one, words, chunk_is_good)
    return all(chunk_is_good.tolist())


def unpack(cells: Cells, one: int, words: Words, thread_limit: int | None) -> None:
    """The reverse of `pack`."""
    threads = thread_count(thread_limit, cells.nbytes // pacing.BYTES_PER_THREAD)
    _unpack(threads, cells, one, words)


@with_team
def _pack(team: Team, cells: Cells, one: int, words: Words, chunk_is_good: Ints) -> None:
    in_parallel(team, _pack_chunk, (cells, one, words, chunk_is_good))


@with_team
def _unpack(team: Team, cells: Cells, one: int, words: Words) -> None:
    in_parallel(team, _unpack_chunk, (cells, one, words))


@helper
def _pack_chunk(
    chunk: int, chunks: int, cells: Cells, one: int, words: Words, chunk_is_good: Ints
) -> None:
    top, bottom = chunk_range(len(cells), chunk, chunks)
    chunk_is_good[chunk] = pack_rows(cells, one, top, bottom, words, top * words.shape[1], PLAINLY)


@helper
def _unpack_chunk(chunk: int, chunks: int, cells: Cells, one: int, words: Words) -> None:
    top, bottom = chunk_range(len(cells), chunk, chunks)
    unpack_rows(cells, one, top, bottom, words, top * words.shape[1], PLAINLY)


@helper
def pack_rows(
    cells: Cells, one: int, top: int, bottom: int, words: Words, at: int, prefetching: int
) -> bool:
    """Pack some rows into the words from `at` on. Returns whether every cell was 0 or `one`."""
    width = cells.shape[1]
    whole_words = width >> 6
    row_words = (width + 63) >> 6
    bad_in_groups = splat(0)
    bad_in_tails = 0
    for y in range(top, bottom):
        first_cell = y * width
        first_word = at + (y - top) * row_words
        for group in range(whole_words * (64 // _GROUP)):
            x = group * _GROUP
            if prefetching == LOOKING_AHEAD:
                _prefetch_at_half_speed(cells, bottom * width, (y - top) * width + x)
            alive = _equal_bits(cells, first_cell + x, one)
            bad_in_groups |= _bad_cells(cells, first_cell + x, one)
            _put_group(words, first_word, group, alive)
        if whole_words < row_words:
            alive, bad = _pack_tail(cells, y, one)
            bad_in_tails |= bad
            poke(words, first_word + whole_words, alive)
    return not (bad_in_tails or has_any(bad_in_groups))


@inline
def _pack_tail(cells: Cells, y: int, one: int) -> tuple[int, int]:
    """The last word of a row that does not fill it, and a word that is 0 unless a cell is bad."""
    width = cells.shape[1]
    tail_width = width & 63
    start = (y + 1) * width - tail_width
    alive = dead = 0
    if start + 64 <= cells.size:  # reading on into the next row is harmless
        for bit in range(0, 64, _GROUP):
            alive |= _equal_bits(cells, start + bit, one) << bit
            dead |= _equal_bits(cells, start + bit, 0) << bit
    else:
        for bit in range(tail_width):
            cell = cells[y, width - tail_width + bit]
            alive |= int(cell == one) << bit
            dead |= int(cell == 0) << bit
    in_row = (1 << tail_width) - 1
    return alive & in_row, ~(alive | dead) & in_row


@helper
def unpack_rows(
    cells: Cells, one: int, top: int, bottom: int, words: Words, at: int, prefetching: int
) -> None:
    """The reverse of `pack_rows`."""
    width = cells.shape[1]
    whole_words = width >> 6
    row_words = (width + 63) >> 6
    for y in range(top, bottom):
        first_cell = y * width
        first_word = at + (y - top) * row_words
        if prefetching == LOOKING_AHEAD:
            # Carry on from where packing left off. That runs one row ahead of unpacking.
            next_rows = (bottom + 1) * width
            progress = ((bottom - top) + (y - top)) * width
            for j in range(whole_words):
                _prefetch_at_half_speed(cells, next_rows, progress + 64 * j)
                _spread(cells, first_cell + 64 * j, peek(words, first_word + j), one)
        else:
            for j in range(whole_words):
                _spread(cells, first_cell + 64 * j, peek(words, first_word + j), one)

        if whole_words < row_words:
            tail = peek(words, first_word + whole_words)
            if first_cell + 64 * row_words <= bottom * width:  # later rows overwrite the excess
                _spread(cells, first_cell + 64 * whole_words, tail, one)
            else:
                for x in range(64 * whole_words, width):
                    cells[y, x] = one if (tail >> (x & 63)) & 1 else 0


@inline
def _prefetch_at_half_speed(cells: Cells, start: int, progress: int) -> None:
    """Prefetch 32 cells after `start`, for every 64 by which the caller's `progress` grows."""
    at = start + (progress >> 1)
    for line in range((item_size(cells) + 1) // 2):
        prefetch(cells, at + line * CACHE_LINE_BYTES // item_size(cells))


# The vector instructions. Kernels call each primitive without its first parameter, the builder.


def _filled(builder: Any, cells: Any, value: Any, count: int) -> Any:
    """Emit a vector of `count` such cells, all with one value."""
    return repeat(builder, builder.trunc(value, builder.load(cells).type), count)


def _compare_group(builder: Any, cells: Any, at: Any, value: Any) -> tuple[Any, Any]:
    """Emit a load of a group of cells, and a mask of those that hold `value`."""
    wanted = _filled(builder, cells, value, _GROUP)
    group = builder.load(address(builder, cells, at, wanted.type), align=1)
    return group, builder.icmp_signed("==", group, wanted)


@primitive(_INT, ANY_ARRAY, _INT, _INT)
def _equal_bits(builder: Any, cells: Any, at: Any, value: Any) -> Any:
    """A bit for each cell of a group, which is set if it holds `value`."""
    _, equal = _compare_group(builder, cells, at, value)
    return builder.zext(builder.bitcast(equal, ir.IntType(_GROUP)), ir.IntType(64))


@primitive(VECTOR, ANY_ARRAY, _INT, _INT)
def _bad_cells(builder: Any, cells: Any, at: Any, one: Any) -> Any:
    """A vector that is all zeros, unless some cell of a group is neither 0 nor `one`."""
    group, alive = _compare_group(builder, cells, at, one)
    bad = builder.select(alive, group.type(None), group)

    # The group may fill several vectors, which are ORed into one.
    word_count = group.type.element.width * _GROUP // 64
    words = builder.bitcast(bad, ir.VectorType(ir.IntType(64), word_count))
    vectors = []
    for first in range(0, word_count, LANES):
        places = ir.VectorType(ir.IntType(32), LANES)(list(range(first, first + LANES)))
        vectors.append(builder.shuffle_vector(words, words, places))
    return functools.reduce(builder.or_, vectors)


@primitive(types.none, ANY_ARRAY, _INT, _INT, _INT)
def _put_group(builder: Any, words: Any, first_word: Any, group: Any, bits: Any) -> None:
    """Write the bits of one group of the row that starts at `first_word`."""
    row = address(builder, words, first_word, ir.IntType(_GROUP))
    builder.store(builder.trunc(bits, ir.IntType(_GROUP)), builder.gep(row, [group]))


def _mask_of(builder: Any, word: Any) -> Any:
    """Emit a word's 64 bits as a mask."""
    if not HAS_NEON:
        return builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    # With NEON, LLVM would move the bits one by one. So each byte is repeated eight times, and
    # each copy is tested for a different bit.
    word_bytes = builder.bitcast(word, ir.VectorType(ir.IntType(8), 8))
    places = ir.VectorType(ir.IntType(32), 64)([n // 8 for n in range(64)])
    repeated = builder.shuffle_vector(word_bytes, word_bytes, places)
    tested = builder.and_(repeated, repeated.type([1 << (n % 8) for n in range(64)]))
    return builder.icmp_signed("!=", tested, repeated.type(None))


@primitive(types.none, ANY_ARRAY, _INT, _INT, _INT)
def _spread(builder: Any, cells: Any, at: Any, word: Any, one: Any) -> None:
    """Write 64 cells from the bits of a word."""
    ones = _filled(builder, cells, one, 64)
    values = builder.select(_mask_of(builder, word), ones, ones.type(None))
    builder.store(values, address(builder, cells, at, ones.type), align=1)
