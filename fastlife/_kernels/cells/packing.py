"""Between arrays with a number for each cell and rows with a bit for each, 64 cells at a time.

Arrays are seen as in `twopass`: as signed integers in which a live cell is `one`.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from fastlife._kernels import pacing
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import HAS_NEON
from fastlife._kernels.machine.threads import (
    Team,
    chunk_range,
    in_parallel,
    thread_count,
    with_team,
)
from fastlife._kernels.machine.vector import (
    LANES,
    VECTOR,
    address,
    has_any,
    item_size,
    peek,
    poke,
    prefetch,
    primitive,
    repeat,
    splat,
)
from fastlife._model.aliases import Cells, Ints, Words

# What the facade chooses by, in typical nanoseconds. A word is 64 cells, and `_BYTE` costs are for
# each byte of a cell. `bench_auto` shows how well they choose.
CACHED_BYTES = 12 << 20  # a larger array comes from memory


PACK_AHEAD = 1024  # cells to prefetch while packing
# Arrays this large have left the cache, so results are written around it.
STREAMING_BYTES, STREAMING_WIDTH = 1 << 25, 1024

# Ways to unpack: into the cache; around it; or into it while fetching as many rows again.
PLAINLY, STREAMED, LOOKING_AHEAD = range(3)

# How many cells are compared at once. With NEON, 64 wide ones would not fit in the registers.
_GROUP = 16 if HAS_NEON else 64


def _cells_of(builder: Any, cells: Any, value: Any, count: int) -> Any:
    """Emit a vector of so many cells, all with one value."""
    return repeat(builder, builder.trunc(value, builder.load(cells).type), count)


@primitive(types.int64, None, types.int64, types.int64)
def _equal(builder: Any, cells: Any, index: Any, value: Any) -> Any:
    """A bit for each cell of a group: whether it holds `value`."""
    wanted = _cells_of(builder, cells, value, _GROUP)
    found = builder.load(address(builder, cells, index, wanted.type), align=1)
    bits = builder.bitcast(builder.icmp_signed("==", found, wanted), ir.IntType(_GROUP))
    return builder.zext(bits, ir.IntType(64))


@primitive(VECTOR, None, types.int64, types.int64)
def _others(builder: Any, cells: Any, index: Any, value: Any) -> Any:
    """A vector that has a bit set if any cell of a group is neither 0 nor `value`."""
    wanted = _cells_of(builder, cells, value, _GROUP)
    found = builder.load(address(builder, cells, index, wanted.type), align=1)
    others = builder.select(builder.icmp_signed("==", found, wanted), wanted.type(None), found)
    count = wanted.type.element.width * _GROUP // 64
    words = builder.bitcast(others, ir.VectorType(ir.IntType(64), count))
    starts = range(0, count, LANES)
    places = (ir.VectorType(ir.IntType(32), LANES)(list(range(n, n + LANES))) for n in starts)
    return functools.reduce(builder.or_, (builder.shuffle_vector(words, words, p) for p in places))


@primitive(types.none, None, types.int64, types.int64, types.int64)
def _put_group(builder: Any, words: Any, index: Any, group: Any, bits: Any) -> None:
    """Write the bits of one group of the row that starts at a word."""
    row = address(builder, words, index, ir.IntType(_GROUP))
    builder.store(builder.trunc(bits, ir.IntType(_GROUP)), builder.gep(row, [group]))


@inline
def _equal_word(cells: Cells, index: int, value: int) -> int:
    """`_equal`, for 64 cells."""
    word = 0
    for first in range(0, 64, _GROUP):
        word |= _equal(cells, index + first, value) << first
    return word


def _bits_of(builder: Any, word: Any) -> Any:
    """Emit a word's bits as a mask."""
    if not HAS_NEON:
        return builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    # There LLVM would move them one by one. So each byte is repeated, and tested for each bit.
    octets = builder.bitcast(word, ir.VectorType(ir.IntType(8), 8))
    places = ir.VectorType(ir.IntType(32), 64)([n // 8 for n in range(64)])
    repeated = builder.shuffle_vector(octets, octets, places)
    tested = builder.and_(repeated, repeated.type([1 << (n % 8) for n in range(64)]))
    return builder.icmp_signed("!=", tested, repeated.type(None))


def _emit_spread(builder: Any, cells: Any, index: Any, word: Any, one: Any) -> Any:
    """Write 64 cells from the bits of a word."""
    ones = _cells_of(builder, cells, one, 64)
    values = builder.select(_bits_of(builder, word), ones, ones.type(None))
    return builder.store(values, address(builder, cells, index, ones.type), align=1)


_spread = primitive(types.none, None, types.int64, types.int64, types.int64)(_emit_spread)


@primitive(types.none, None, types.int64, types.int64, types.int64)
def _stream(builder: Any, *arguments: Any) -> None:
    """`_spread` to an address divisible by 16, straight to memory without first reading it."""
    written = _emit_spread(builder, *arguments)
    written.align = 16
    written.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))


@primitive(types.none)
def finish_streaming(builder: Any) -> None:
    """Wait for streamed cells to reach memory."""
    builder.fence("seq_cst")


@inline
def _fetch_half(cells: Cells, twice_at: int) -> None:
    """Prefetch 32 cells. Packing rows fetches half of the next rows, and unpacking the rest."""
    for line in range((item_size(cells) + 1) // 2):
        prefetch(cells, (twice_at >> 1) + line * 64 // item_size(cells))


@helper
def pack_rows(
    cells: Cells, one: int, top: int, bottom: int, words: Words, at: int, manner: int
) -> bool:
    """Pack some rows into words from `at` on. Returns whether every cell was 0 or `one`."""
    width = cells.shape[1]
    whole, stride, strangers = width >> 6, width + 63 >> 6, 0
    first, others = at - top * stride, splat(0)
    for r in range(top, bottom):
        for group in range(whole * (64 // _GROUP)):
            x = group * _GROUP
            if manner == LOOKING_AHEAD:
                _fetch_half(cells, (bottom + r - top) * width + bottom * width + x)
            else:
                prefetch(cells, r * width + x + PACK_AHEAD)
            live = _equal(cells, r * width + x, one)
            others |= _others(cells, r * width + x, one)
            _put_group(words, first + r * stride, group, live)
        if whole < stride:
            at, inside, live = r * width + 64 * whole, (1 << (width & 63)) - 1, 0
            if at + 64 <= cells.size:  # reading on into the next row is harmless
                live = _equal_word(cells, at, one) & inside
                strangers |= ~(live | _equal_word(cells, at, 0)) & inside
            else:
                for c in range(64 * whole, width):
                    live |= np.int64(cells[r, c] == one) << (c & 63)
                    strangers |= (cells[r, c] != one) & (cells[r, c] != 0)
            poke(words, first + r * stride + whole, live)
    return not (strangers or has_any(others))


@helper
def unpack_rows(
    cells: Cells, one: int, top: int, bottom: int, words: Words, at: int, manner: int
) -> None:
    """The reverse of `pack_rows`."""
    stream = manner == STREAMED
    width = cells.shape[1]
    whole, stride = width >> 6, width + 63 >> 6
    for r in range(top, bottom):
        start, first = r * width, at + (r - top) * stride
        if stream:
            for j in range(whole):
                _stream(cells, start + 64 * j, peek(words, first + j), one)
        elif manner == LOOKING_AHEAD:
            for j in range(whole):
                _fetch_half(cells, (3 * bottom + r - 2 * top + 2) * width + 64 * j)
                _spread(cells, start + 64 * j, peek(words, first + j), one)
        else:
            for j in range(whole):
                _spread(cells, start + 64 * j, peek(words, first + j), one)
        if whole < stride:
            word = peek(words, first + whole)
            if (
                start + 64 * stride <= bottom * width and not stream
            ):  # later rows overwrite the rest
                _spread(cells, start + 64 * whole, word, one)
            else:
                for c in range(64 * whole, width):
                    cells[r, c] = one * (word >> (c & 63) & 1)


@helper
def _pack_share(part: int, parts: int, cells: Cells, one: int, words: Words, bad: Ints) -> None:
    top, bottom = chunk_range(len(cells), part, parts)
    bad[part] = not pack_rows(cells, one, top, bottom, words, top * words.shape[1], PLAINLY)


@helper
def _unpack_share(part: int, parts: int, cells: Cells, one: int, words: Words, manner: int) -> None:
    top, bottom = chunk_range(len(cells), part, parts)
    unpack_rows(cells, one, top, bottom, words, top * words.shape[1], manner)
    finish_streaming()


@with_team
def _pack(team: Team, cells: Cells, one: int, words: Words, bad: Ints) -> None:
    in_parallel(team, _pack_share, (cells, one, words, bad))


@with_team
def _unpack(team: Team, cells: Cells, one: int, words: Words, manner: int) -> None:
    in_parallel(team, _unpack_share, (cells, one, words, manner))


def threads_for(size: int, limit: int | None) -> int:
    """How many threads are worth waking to pack so many bytes."""
    return thread_count(limit, size // pacing.BYTES_PER_THREAD)


def read_only(cells: Cells) -> Cells:
    """A view for a kernel that only reads, so that one compilation serves both kinds of array."""
    cells = cells.view()
    cells.flags.writeable = False
    return cells


def manner_for(cells: Cells) -> int:
    """How to unpack cells that have not just been read."""
    large = cells.nbytes >= STREAMING_BYTES and cells.shape[1] >= STREAMING_WIDTH
    return STREAMED if large and (cells.ctypes.data | cells.strides[0]) % 16 == 0 else PLAINLY


def pack(cells: Cells, one: int, words: Words, limit: int | None) -> bool:
    """Pack contiguous rows. Returns whether every cell was 0 or `one`."""
    bad = np.empty(threads_for(cells.nbytes, limit), np.int64)
    _pack(len(bad), read_only(cells), one, words, bad)
    return not any(bad.tolist())


def unpack(cells: Cells, one: int, words: Words, limit: int | None) -> None:
    """The reverse of `pack`."""
    _unpack(threads_for(cells.nbytes, limit), cells, one, words, manner_for(cells))
