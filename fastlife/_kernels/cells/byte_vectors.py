"""Vectors with a byte for each cell: what the two-pass kernels are made of.

A `Vector` holds `WIDTH` cells. Users' cells may be 1, 2, 4 or 8 bytes wide, and are narrowed as
they are loaded and widened as they are stored. Loads and stores take a count, and touch no cell
past it, so the end of a row needs no scalar loop.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastlife._kernels.machine.processor import BITS, FEATURES, HAS_NEON
from fastlife._kernels.machine.vector import LANES, VECTOR, address, call, primitive, repeat
from fastlife._model.aliases import Cells, Ints

WIDTH = BITS // 8

_I1, _I8, _I32, _I64 = map(ir.IntType, (1, 8, 32, 64))
_BYTES, _WORDS, _WORD = ir.VectorType(_I8, WIDTH), ir.VectorType(_I64, LANES), types.int64
_HAS_MASKS = BITS == 512 and "avx512bw" in FEATURES
_SHUFFLES = {
    (128, "neon"): "llvm.aarch64.neon.tbl1.v16i8",
    (128, "ssse3"): "llvm.x86.ssse3.pshuf.b.128",
    (256, "avx2"): "llvm.x86.avx2.pshuf.b",
    (512, "avx512bw"): "llvm.x86.avx512.pshuf.b.512",
}
_SHUFFLE = next((_SHUFFLES[BITS, name] for name in FEATURES if (BITS, name) in _SHUFFLES), None)


def _kind(builder: Any, cells: Any) -> Any:
    return ir.VectorType(builder.load(cells).type, WIDTH)


def _all(builder: Any, kind: Any, value: Any) -> Any:
    return repeat(builder, builder.trunc(value, kind.element), WIDTH)


def _first(builder: Any, count: Any) -> Any:
    """Emit a mask of the first `count` cells."""
    places = _BYTES(list(range(WIDTH)))
    return builder.icmp_signed("<", places, _all(builder, _BYTES, count))


def _copy(builder: Any, target: Any, source: Any, kind: Any, count: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, count, kind.element.width // 8)


def _load(builder: Any, cells: Any, at: Any, count: Any) -> Any:
    """Emit a load of up to `WIDTH` cells, with zeros after them."""
    kind = _kind(builder, cells)
    pointer, wanted = address(builder, cells, at, kind), _first(builder, count)
    if _HAS_MASKS:
        name = f"llvm.masked.load.v{WIDTH}{kind.element}.p0"
        return call(builder, name, kind, pointer, _I32(1), wanted, kind(None))
    # Reading too far is harmless within a page.
    size, loaded = WIDTH * kind.element.width // 8, cgutils.alloca_once(builder, kind)
    offset = builder.and_(builder.ptrtoint(pointer, _I64), _I64(4095))
    whole = builder.icmp_signed("==", count, _I64(WIDTH))
    in_page = builder.icmp_unsigned("<=", offset, _I64(4096 - size))
    in_page = builder.and_(in_page, builder.icmp_signed(">", count, _I64(0)))
    with builder.if_else(builder.or_(whole, in_page), likely=True) as (safe, unsafe):
        with safe:
            builder.store(builder.load(pointer, align=1), loaded)
        with unsafe:
            _copy(builder, copied := cgutils.alloca_once(builder, kind), pointer, kind, count)
            builder.store(builder.load(copied), loaded)
    return builder.select(wanted, builder.load(loaded), kind(None))


def _store(builder: Any, cells: Any, at: Any, count: Any, values: Any) -> None:
    """Emit a store of the first `count` values."""
    kind = values.type
    pointer = address(builder, cells, at, kind)
    if _HAS_MASKS:
        name = f"llvm.masked.store.v{WIDTH}{kind.element}.p0"
        call(builder, name, ir.VoidType(), values, pointer, _I32(1), _first(builder, count))
        return
    with builder.if_else(builder.icmp_signed("==", count, _I64(WIDTH))) as (whole, part):
        with whole:
            builder.store(values, pointer, align=1)
        with part:
            source = cgutils.alloca_once_value(builder, values)
            _copy_ends(builder, pointer, source, kind.element, count, WIDTH // 2)


def _copy_ends(builder: Any, target: Any, source: Any, cell: Any, count: Any, size: int) -> None:
    """Emit a copy of under `2 * size` cells, as two pieces that overlap. A call would spill."""
    piece, cells = ir.VectorType(cell, size), cell.as_pointer()
    with builder.if_else(builder.icmp_signed(">=", count, _I64(size))) as (enough, fewer):
        with enough:
            for at in (_I64(0), builder.sub(count, _I64(size))):
                to, of = (
                    address(builder, builder.bitcast(p, cells), at, piece) for p in (target, source)
                )
                builder.store(builder.load(of, align=1), to, align=1)
        with fewer:
            if size > 1:
                _copy_ends(builder, target, source, cell, count, size // 2)


def _cells_at(_: Any, board: Any, address: Any) -> Any:
    """`cells_at(board, address)` points at cells of the same type as the board's."""
    kind = types.CPointer(board.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.inttoptr(values[1], context.get_value_type(kind))

    return kind(board, _WORD), generate


cells_at: Callable[[Cells, int], Any] = intrinsic(_cells_at)


@primitive(VECTOR, None, _WORD, _WORD)
def get(builder: Any, cells: Any, at: Any, count: Any) -> Any:
    """The lowest byte of each cell."""
    return builder.bitcast(builder.trunc(_load(builder, cells, at, count), _BYTES), _WORDS)


@primitive(VECTOR, None, _WORD, _WORD, _WORD)
def classified(builder: Any, cells: Any, at: Any, count: Any, one: Any) -> Any:
    """For each cell: 0 if it is 0, 1 if it is `one`, and otherwise 2."""
    values = _load(builder, cells, at, count)
    live = builder.icmp_signed("==", values, _all(builder, values.type, one))
    dead = builder.icmp_signed("==", values, values.type(None))
    others = builder.select(dead, _BYTES(None), _BYTES([2] * WIDTH))
    return builder.bitcast(builder.select(live, _BYTES([1] * WIDTH), others), _WORDS)


@primitive(_WORD, None, _WORD, _WORD, _WORD)
def matches(builder: Any, cells: Any, at: Any, count: Any, value: Any) -> Any:
    """A bit for each cell: whether it holds a value, which must not be 0."""
    values = _load(builder, cells, at, count)
    found = builder.icmp_signed("==", values, _all(builder, values.type, value))
    return builder.zext(builder.bitcast(found, ir.IntType(WIDTH)), _I64)


@primitive(VECTOR, None, _WORD, _WORD, _WORD)
def all_but(builder: Any, cells: Any, at: Any, count: Any, value: Any) -> Any:
    """For each cell: 0 if it is 0 or `value`, and otherwise 1."""
    values = _load(builder, cells, at, count)
    other = builder.icmp_signed("!=", values, _all(builder, values.type, value))
    live = builder.and_(other, builder.icmp_signed("!=", values, values.type(None)))
    return builder.bitcast(builder.zext(live, _BYTES), _WORDS)


@primitive(types.none, None, _WORD, _WORD, VECTOR)
def put(builder: Any, cells: Any, at: Any, count: Any, vector: Any) -> None:
    """Write signed bytes as cells."""
    values = builder.sext(builder.bitcast(vector, _BYTES), _kind(builder, cells))
    _store(builder, cells, at, count, values)


def _by_parity(builder: Any, values: Any, zeros: Any, one: Any) -> Any:
    odd = builder.trunc(values, ir.VectorType(_I1, WIDTH))
    if HAS_NEON:  # where LLVM would widen those bits one by one, unless they come from a table
        lowest = builder.and_(builder.trunc(values, _BYTES), _BYTES([1] * WIDTH))
        masks = call(builder, str(_SHUFFLE), _BYTES, _BYTES([0, -1] * (WIDTH // 2)), lowest)
        odd = builder.icmp_signed("<", masks, _BYTES(None))
    return builder.select(odd, _all(builder, zeros.type, one), zeros)


@primitive(types.none, None, _WORD, _WORD, VECTOR, _WORD, _WORD)
def spell(builder: Any, cells: Any, at: Any, count: Any, vector: Any, zero: Any, one: Any) -> None:
    """Write 0s and 1s as `zero`s and `one`s."""
    kind = _kind(builder, cells)
    values = _by_parity(builder, builder.bitcast(vector, _BYTES), _all(builder, kind, zero), one)
    _store(builder, cells, at, count, values)


@primitive(types.none, None, _WORD, _WORD, _WORD)
def keep_odd(builder: Any, cells: Any, at: Any, count: Any, one: Any) -> None:
    """Turn odd cells into `one`, and even ones into 0."""
    values = _load(builder, cells, at, count)
    _store(builder, cells, at, count, _by_parity(builder, values, values.type(None), one))


@primitive(VECTOR, VECTOR, _WORD, _WORD)
def padded(builder: Any, vector: Any, count: Any, byte: Any) -> Any:
    """A vector with one byte in place of all those after the first `count`."""
    filler, own = _all(builder, _BYTES, byte), builder.bitcast(vector, _BYTES)
    return builder.bitcast(builder.select(_first(builder, count), own, filler), _WORDS)


@primitive(VECTOR, VECTOR, _WORD)
def where_set(builder: Any, vector: Any, byte: Any) -> Any:
    """A vector with one byte in place of all those that are not 0."""
    found = builder.icmp_signed("!=", builder.bitcast(vector, _BYTES), _BYTES(None))
    return builder.bitcast(builder.select(found, _all(builder, _BYTES, byte), _BYTES(None)), _WORDS)


def _window(builder: Any, low: Any, high: Any, start: int) -> Any:
    places = ir.VectorType(_I32, WIDTH)(list(range(start, start + WIDTH)))
    low, high = builder.bitcast(low, _BYTES), builder.bitcast(high, _BYTES)
    return builder.bitcast(builder.shuffle_vector(low, high, places), _WORDS)


@primitive(VECTOR, VECTOR, VECTOR)
def west_of(builder: Any, vector: Any, before: Any) -> Any:
    """Each byte's left-hand neighbour."""
    return _window(builder, before, vector, WIDTH - 1)


@primitive(VECTOR, VECTOR, VECTOR)
def east_of(builder: Any, vector: Any, after: Any) -> Any:
    """Each byte's right-hand neighbour."""
    return _window(builder, vector, after, 1)


def table_of(entries: Sequence[int]) -> Ints:
    """Up to 16 signed bytes, as `look_up` takes them."""
    sixteen = np.array([*entries, *[0] * (16 - len(entries))], np.int8)
    return np.tile(sixteen, WIDTH // 16).view(np.int64)


@primitive(VECTOR, VECTOR, VECTOR)
def look_up(builder: Any, table: Any, indices: Any) -> Any:
    """Each byte replaced by that entry of a table, in one instruction on most processors."""
    table, indices = builder.bitcast(table, _BYTES), builder.bitcast(indices, _BYTES)
    if _SHUFFLE:
        return builder.bitcast(call(builder, _SHUFFLE, _BYTES, table, indices), _WORDS)
    found, indices = _BYTES(None), builder.and_(indices, _BYTES([15] * WIDTH))
    for place in map(_I32, range(WIDTH)):
        entry = builder.extract_element(table, builder.extract_element(indices, place))
        found = builder.insert_element(found, entry, place)
    return builder.bitcast(found, _WORDS)
