"""Between arrays with a number for each cell and rows with a bit for each, 64 cells at a time.

Arrays are seen as in `twopass`: as signed integers in which a live cell is `one`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from fastlife._kernels import tuning
from fastlife._kernels.machine.jit import helper
from fastlife._kernels.machine.threads import Crew, in_parallel, share, thread_count, with_crew
from fastlife._kernels.machine.vector import address, peek, poke, prefetch, primitive, repeat
from fastlife._model.aliases import Cells, Ints, Words


def _sixty_four(builder: Any, cells: Any, value: Any) -> Any:
    return repeat(builder, builder.trunc(value, builder.load(cells).type), 64)


@primitive(types.int64, None, types.int64, types.int64)
def _equal(builder: Any, cells: Any, index: Any, value: Any) -> Any:
    """A bit for each of 64 cells: whether it holds `value`."""
    wanted = _sixty_four(builder, cells, value)
    found = builder.load(address(builder, cells, index, wanted.type), align=1)
    return builder.bitcast(builder.icmp_signed("==", found, wanted), ir.IntType(64))


def _emit_spread(builder: Any, cells: Any, index: Any, word: Any, one: Any) -> Any:
    """Write 64 cells from the bits of a word."""
    ones = _sixty_four(builder, cells, one)
    bits = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    values = builder.select(bits, ones, ones.type(None))
    return builder.store(values, address(builder, cells, index, ones.type), align=1)


_spread = primitive(types.none, None, types.int64, types.int64, types.int64)(_emit_spread)


@primitive(types.none, None, types.int64, types.int64, types.int64)
def _stream(builder: Any, *arguments: Any) -> None:
    """`_spread` to an address divisible by 16, straight to memory without first reading it."""
    written = _emit_spread(builder, *arguments)
    written.align = 16
    written.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))


@primitive(types.none)
def _finish_streaming(builder: Any) -> None:
    builder.fence("seq_cst")


@helper
def _pack_rows(part: int, parts: int, cells: Cells, one: int, words: Words, bad: Ints) -> None:
    top, bottom = share(len(cells), part, parts)
    width, stride = cells.shape[1], words.shape[1]
    whole, strangers = width >> 6, 0
    for r in range(top, bottom):
        for j in range(whole):
            prefetch(cells, r * width + 64 * j + tuning.PACK_AHEAD)
            live = _equal(cells, r * width + 64 * j, one)
            strangers |= ~(live | _equal(cells, r * width + 64 * j, 0))
            poke(words, r * stride + j, live)
        if whole < stride:
            at, inside, live = r * width + 64 * whole, (1 << (width & 63)) - 1, 0
            if at + 64 <= cells.size:  # reading on into the next row is harmless
                live = _equal(cells, at, one) & inside
                strangers |= ~(live | _equal(cells, at, 0)) & inside
            else:
                for c in range(64 * whole, width):
                    live |= np.int64(cells[r, c] == one) << (c & 63)
                    strangers |= (cells[r, c] != one) & (cells[r, c] != 0)
            poke(words, r * stride + whole, live)
    bad[part] = strangers


@helper
def _unpack_rows(part: int, parts: int, cells: Cells, one: int, words: Words, stream: bool) -> None:
    top, bottom = share(len(cells), part, parts)
    width, stride = cells.shape[1], words.shape[1]
    whole = width >> 6
    for r in range(top, bottom):
        start, first = r * width, r * stride
        if stream:
            for j in range(whole):
                _stream(cells, start + 64 * j, peek(words, first + j), one)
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
    _finish_streaming()


@with_crew
def _pack(crew: Crew, cells: Cells, one: int, words: Words, bad: Ints) -> None:
    in_parallel(crew, _pack_rows, (cells, one, words, bad))


@with_crew
def _unpack(crew: Crew, cells: Cells, one: int, words: Words, stream: bool) -> None:
    in_parallel(crew, _unpack_rows, (cells, one, words, stream))


def _threads(cells: Cells, limit: int | None) -> int:
    return thread_count(limit, cells.nbytes // tuning.PACKED_BYTES_PER_THREAD)


def pack(cells: Cells, one: int, words: Words, limit: int | None) -> bool:
    """Pack contiguous rows. Returns whether every cell was 0 or `one`."""
    cells = cells.view()
    cells.flags.writeable = False  # so that one compilation serves both kinds of array
    bad = np.empty(_threads(cells, limit), np.int64)
    _pack(len(bad), cells, one, words, bad)
    return not any(bad.tolist())


def unpack(cells: Cells, one: int, words: Words, limit: int | None) -> None:
    """The reverse of `pack`."""
    large = cells.nbytes >= tuning.STREAMING_BYTES and cells.shape[1] >= tuning.STREAMING_WIDTH
    stream = large and (cells.ctypes.data | cells.strides[0]) % 16 == 0
    _unpack(_threads(cells, limit), cells, one, words, stream)
