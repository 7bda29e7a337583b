"""Converting between arrays with a number for each cell and packed rows (see `bits`).

An array is seen as signed integers in which a live cell is `one`: 1, or the bits of 1.0, or
whatever the caller chose. Packing compares a vector of cells with `one` and keeps a bit of each
result, and on the way checks that every other cell is 0. Unpacking uses a word as a mask that
chooses between `one` and 0 for 64 cells. The array may have any `strides`.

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
from fastlife._kernels.machine.heap import address_of, allocate, start_of, words_at
from fastlife._kernels.machine.intrinsics import ANY_ARRAY, I8, I32, I64, primitive
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel
from fastlife._kernels.machine.processor import CACHE_LINE_BYTES, HAS_NEON
from fastlife._kernels.machine.scalars import prefetch
from fastlife._kernels.machine.thread_pool import Threaded, thread_count
from fastlife._kernels.machine.threads import ALONE, Team, chunk_range, for_teams, in_parallel
from fastlife._kernels.machine.vector import LANES, VECTOR, Vector, has_any, splat
from fastlife._model.aliases import Cells, Ints, Words

from .byte_vectors import WIDTH
from .masked import emit_load, emit_store, filled, vector_of
from .strides import (
    BUFFER_CELLS,
    Pointer,
    any_view,
    cells_at,
    gather,
    has_gaps,
    prefetch_spaced,
    row_of,
    rows_are_adjacent,
    scatter,
)

CACHED_BYTES = 12 << 20  # a larger array is taken to come from memory, and not from the cache

# Whether `pack_rows` and `unpack_rows` prefetch the rows that follow theirs.
PLAINLY = 0
LOOKING_AHEAD = 1

_INT = types.int64
_NO_WORDS = np.zeros((0, 0), np.uint64)


def pack(cells: Cells, one: int, words: Words, thread_limit: int | None) -> bool:
    """Pack rows. Returns whether every cell was 0 or `one`."""
    threads = thread_count(thread_limit, cells.nbytes // pacing.PACKED_BYTES_PER_THREAD)
    chunk_is_good = np.empty(threads, np.int64)
    _pack_for(cells.dtype)(threads, cells, one, words, chunk_is_good)
    return all(chunk_is_good.tolist())


def unpack(cells: Cells, one: int, words: Words, thread_limit: int | None) -> None:
    """The reverse of `pack`."""
    threads = thread_count(thread_limit, cells.nbytes // pacing.PACKED_BYTES_PER_THREAD)
    _unpack_for(cells.dtype)(threads, cells, one, words)


@functools.cache
def _pack_for(dtype: np.dtype[Any]) -> Threaded[None]:
    flags = np.zeros(1, np.int64)
    return for_teams(entry_point(_pack, ALONE, any_view(dtype), 1, _NO_WORDS, flags))


@functools.cache
def _unpack_for(dtype: np.dtype[Any]) -> Threaded[None]:
    return for_teams(entry_point(_unpack, ALONE, any_view(dtype), 1, _NO_WORDS))


@kernel
def _pack(team: Team, cells: Cells, one: int, words: Words, chunk_is_good: Ints) -> None:
    in_parallel(team, _pack_chunk, (cells, one, words, chunk_is_good))


@kernel
def _unpack(team: Team, cells: Cells, one: int, words: Words) -> None:
    in_parallel(team, _unpack_chunk, (cells, one, words))


@helper
def _pack_chunk(
    chunk: int, chunks: int, cells: Cells, one: int, words: Words, chunk_is_good: Ints
) -> None:
    top, bottom = chunk_range(len(cells), chunk, chunks)
    at = address_of(words, top * words.shape[1])
    chunk_is_good[chunk] = pack_rows(cells, one, top, bottom, at, PLAINLY)


@helper
def _unpack_chunk(chunk: int, chunks: int, cells: Cells, one: int, words: Words) -> None:
    top, bottom = chunk_range(len(cells), chunk, chunks)
    unpack_rows(cells, one, top, bottom, address_of(words, top * words.shape[1]), PLAINLY)


@helper
def pack_rows(cells: Cells, one: int, top: int, bottom: int, at: int, prefetching: int) -> bool:
    """Pack some rows into the words at an address. Returns whether every cell was 0 or `one`."""
    width = cells.shape[1]
    buffer = cells_at(cells, start_of(allocate(BUFFER_CELLS)))
    bad = splat(0)
    for y in range(top, bottom):
        if has_gaps(cells):
            for x in range(0, width, BUFFER_CELLS):
                count = gather(cells, y, x, buffer)
                bad |= _pack_run(buffer, count, one, at + x // 8, PLAINLY, buffer)
        else:
            ahead = _half_row(cells, 2 * bottom + y - top)
            bad |= _pack_run(row_of(cells, y), width, one, at, prefetching, ahead)
        at += 8 * ((width + 63) >> 6)
    return not has_any(bad)


@helper
def unpack_rows(cells: Cells, one: int, top: int, bottom: int, at: int, prefetching: int) -> None:
    """The reverse of `pack_rows`."""
    width = cells.shape[1]
    buffer = cells_at(cells, start_of(allocate(BUFFER_CELLS)))
    in_whole_groups = (width + _group_size(cells) - 1) & -_group_size(cells)
    for y in range(top, bottom):
        if has_gaps(cells):
            for x in range(0, width, BUFFER_CELLS):
                count = min(BUFFER_CELLS, in_whole_groups - x)
                _unpack_run(buffer, count, one, at + x // 8, PLAINLY, buffer)
                if prefetching == LOOKING_AHEAD:  # scattering is so slow that it has time for all
                    prefetch_spaced(cells, y + bottom - top + 1, x)
                scatter(cells, y, x, buffer)
        else:
            # Carry on from where packing left off. That runs one row ahead of unpacking.
            ahead = _half_row(cells, 2 * (bottom + 1) + (bottom - top) + (y - top))
            # Whole groups are the quickest to write, if later rows will overwrite the excess.
            may_overrun = rows_are_adjacent(cells) & (in_whole_groups <= (bottom - y) * width)
            count = in_whole_groups if may_overrun else width
            _unpack_run(row_of(cells, y), count, one, at, prefetching, ahead)
        at += 8 * ((width + 63) >> 6)


@inline
def _pack_run(
    run: Pointer, count: int, one: int, at: int, prefetching: int, ahead: Pointer
) -> Vector:
    """Pack adjacent cells. Returns a vector of zeros, unless one of them is bad."""
    words = words_at(at)
    words[(count - 1) >> 6] = 0  # since groups may not fill the last word
    group = _group_size(run)
    bad = splat(0)
    x = 0
    while x + group <= count:
        if prefetching == LOOKING_AHEAD:
            prefetch(ahead, x >> 1)
        bad |= _pack_group(run, x, group, one, words)
        x += group
    if x < count:
        bad |= _pack_group(run, x, count & (group - 1), one, words)
    return bad


@inline
def _unpack_run(
    run: Pointer, count: int, one: int, at: int, prefetching: int, ahead: Pointer
) -> None:
    words = words_at(at)
    group = _group_size(run)
    x = 0
    while x + group <= count:
        if prefetching == LOOKING_AHEAD:
            prefetch(ahead, x >> 1)
        _unpack_group(run, x, group, one, words)
        x += group
    if x < count:
        _unpack_group(run, x, count - x, one, words)


@inline
def _half_row(cells: Cells, half_rows: int) -> Pointer:
    """The place that is so many half rows from the top of an array."""
    row = row_of(cells, half_rows >> 1)
    return cells_at(cells, address_of(row, (half_rows & 1) * (cells.shape[1] >> 1)))


# The vector instructions. Kernels call each primitive without its first parameter, the builder.


def _group_length(builder: Any, cells: Any) -> int:
    """How many cells are taken at once: a vector of bytes, or up to two cache lines."""
    return min(WIDTH, 2 * CACHE_LINE_BYTES * 8 // builder.load(cells).type.width)


def _bits_of_group(builder: Any, words: Any, x: Any, length: int) -> Any:
    """Emit a pointer to the bits of a packed row from column x."""
    row = builder.bitcast(words, ir.IntType(length).as_pointer())
    return builder.gep(row, [builder.udiv(x, I64(length))])


@primitive(_INT, ANY_ARRAY)
def _group_size(builder: Any, cells: Any) -> Any:
    """`_group_length`, as a constant for kernels."""
    return I64(_group_length(builder, cells))


@primitive(VECTOR, ANY_ARRAY, _INT, _INT, _INT, ANY_ARRAY)
def _pack_group(builder: Any, cells: Any, x: Any, count: Any, one: Any, words: Any) -> Any:
    """Write a bit for each cell, from column x. Returns a vector of zeros, unless one is bad."""
    length = _group_length(builder, cells)
    group = emit_load(builder, cells, x, count, length)
    alive = builder.icmp_signed("==", group, filled(builder, group.type, one))
    bits = builder.bitcast(alive, ir.IntType(length))
    builder.store(bits, _bits_of_group(builder, words, x, length))
    bad = builder.select(alive, group.type(None), group)

    # The group may fill several vectors, which are ORed into one.
    word_count = group.type.element.width * length // 64
    bad_words = builder.bitcast(bad, ir.VectorType(I64, word_count))
    vectors = []
    for first in range(0, word_count, LANES):
        places = ir.VectorType(I32, LANES)(list(range(first, first + LANES)))
        vectors.append(builder.shuffle_vector(bad_words, bad_words, places))
    return functools.reduce(builder.or_, vectors)


@primitive(types.none, ANY_ARRAY, _INT, _INT, _INT, ANY_ARRAY)
def _unpack_group(builder: Any, cells: Any, x: Any, count: Any, one: Any, words: Any) -> None:
    """The reverse of `_pack_group`."""
    length = _group_length(builder, cells)
    alive = _mask_of(builder, builder.load(_bits_of_group(builder, words, x, length)))
    ones = filled(builder, vector_of(builder, cells, length), one)
    emit_store(builder, cells, x, count, builder.select(alive, ones, ones.type(None)))


def _mask_of(builder: Any, bits: Any) -> Any:
    """Emit the bits of a group as a mask."""
    length = bits.type.width
    if not HAS_NEON:
        return builder.bitcast(bits, ir.VectorType(ir.IntType(1), length))
    # With NEON, LLVM would move the bits one by one. So each byte is repeated eight times, and
    # each copy is tested for a different bit.
    word_bytes = builder.bitcast(bits, ir.VectorType(I8, length // 8))
    places = ir.VectorType(I32, length)([n // 8 for n in range(length)])
    repeated = builder.shuffle_vector(word_bytes, word_bytes, places)
    tested = builder.and_(repeated, repeated.type([1 << (n % 8) for n in range(length)]))
    return builder.icmp_signed("!=", tested, repeated.type(None))
