"""Vectors with a byte for each cell, which are what the two-pass kernels are made of.

A `Vector` holds `WIDTH` cells. A user's cells may be 1, 2, 4 or 8 bytes wide, so they are narrowed
as they are loaded, and widened as they are stored. Loads and stores take `cells, at, count`: an
array or pointer, the index of the first cell, and how many there are, up to `WIDTH`. Cells past the
count read as 0 and are never written, so the end of a row needs no scalar loop.

Each `@primitive` here emits LLVM code. Kernels call it without its first parameter, the builder.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from fastlife._kernels.machine.intrinsics import address, call, primitive, repeat
from fastlife._kernels.machine.processor import BITS, FEATURES, HAS_NEON
from fastlife._kernels.machine.vector import LANES, VECTOR
from fastlife._model.aliases import Array, Cells

WIDTH = BITS // 8
TABLE_ENTRIES = 16  # in a table for `look_up`
LOWEST_BITS = 0x0101010101010101  # of each byte in a word

_PAGE = 4096  # bytes, the least that any system protects separately

# The types of a primitive's parameters, for Numba.
_CELLS = None  # any array or pointer
_INT = types.int64

# The types of values, for LLVM.
_I1 = ir.IntType(1)
_I32 = ir.IntType(32)
_I64 = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), WIDTH)
_WORDS = ir.VectorType(_I64, LANES)  # the same bits, as a `Vector` holds them

_HAS_MASKED_BYTES = BITS == 512 and "avx512bw" in FEATURES

# The instruction that shuffles bytes, by the width of vectors and the feature that provides it.
_SHUFFLES = {
    (128, "neon"): "llvm.aarch64.neon.tbl1.v16i8",
    (128, "ssse3"): "llvm.x86.ssse3.pshuf.b.128",
    (256, "avx2"): "llvm.x86.avx2.pshuf.b",
    (512, "avx512bw"): "llvm.x86.avx512.pshuf.b.512",
}
_SHUFFLE = next((_SHUFFLES[BITS, name] for name in FEATURES if (BITS, name) in _SHUFFLES), None)


# Loading and storing cells.


@primitive(VECTOR, _CELLS, _INT, _INT)
def load_as_bytes(builder: Any, cells: Any, at: Any, count: Any) -> Any:
    """The lowest byte of each cell."""
    values = _emit_load(builder, cells, at, count)
    return builder.bitcast(builder.trunc(values, _BYTES), _WORDS)


@primitive(VECTOR, _CELLS, _INT, _INT, _INT)
def load_classified(builder: Any, cells: Any, at: Any, count: Any, one: Any) -> Any:
    """For each cell: 0 if it is 0, 1 if it is `one`, and otherwise 2."""
    values = _emit_load(builder, cells, at, count)
    alive = builder.icmp_signed("==", values, _filled(builder, values.type, one))
    dead = builder.icmp_signed("==", values, values.type(None))
    unless_alive = builder.select(dead, _BYTES(None), _BYTES([2] * WIDTH))
    return builder.bitcast(builder.select(alive, _BYTES([1] * WIDTH), unless_alive), _WORDS)


@primitive(VECTOR, _CELLS, _INT, _INT, _INT)
def load_other_than(builder: Any, cells: Any, at: Any, count: Any, value: Any) -> Any:
    """For each cell: 0 if it is 0 or `value`, and otherwise 1."""
    values = _emit_load(builder, cells, at, count)
    not_value = builder.icmp_signed("!=", values, _filled(builder, values.type, value))
    not_zero = builder.icmp_signed("!=", values, values.type(None))
    return builder.bitcast(builder.zext(builder.and_(not_value, not_zero), _BYTES), _WORDS)


@primitive(_INT, _CELLS, _INT, _INT, _INT)
def matches(builder: Any, cells: Any, at: Any, count: Any, value: Any) -> Any:
    """A word with a bit for each cell, which is set if it holds `value`. That must not be 0."""
    values = _emit_load(builder, cells, at, count)
    found = builder.icmp_signed("==", values, _filled(builder, values.type, value))
    return builder.zext(builder.bitcast(found, ir.IntType(WIDTH)), _I64)


@primitive(types.none, _CELLS, _INT, _INT, VECTOR)
def put(builder: Any, cells: Any, at: Any, count: Any, vector: Any) -> None:
    """Write signed bytes as cells."""
    values = builder.sext(builder.bitcast(vector, _BYTES), _vector_type(builder, cells))
    _emit_store(builder, cells, at, count, values)


@primitive(types.none, _CELLS, _INT, _INT, VECTOR, _INT)
def put_states(builder: Any, cells: Any, at: Any, count: Any, vector: Any, one: Any) -> None:
    """Write `one` for each odd byte, and 0 for each even one."""
    states = builder.bitcast(vector, _BYTES)
    values = _one_where_odd(builder, states, _vector_type(builder, cells), one)
    _emit_store(builder, cells, at, count, values)


@primitive(types.none, _CELLS, _INT, _INT, _INT)
def keep_odd(builder: Any, cells: Any, at: Any, count: Any, one: Any) -> None:
    """Turn odd cells into `one`, and even cells into 0, in place."""
    values = _emit_load(builder, cells, at, count)
    _emit_store(builder, cells, at, count, _one_where_odd(builder, values, values.type, one))


def _cells_at(_typing: Any, board: Any, _address: Any) -> Any:
    """`cells_at(board, address)` is a pointer to cells of the same type as the board's."""
    pointer_type = types.CPointer(board.dtype)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        _, location = arguments
        return builder.inttoptr(location, context.get_value_type(pointer_type))

    return pointer_type(board, _INT), generate


cells_at: Callable[[Cells, int], Any] = intrinsic(_cells_at)


# Working on vectors of bytes.


@primitive(VECTOR, VECTOR, _INT, _INT)
def padded(builder: Any, vector: Any, count: Any, byte: Any) -> Any:
    """A vector's first `count` bytes, followed by copies of `byte`."""
    padding = _filled(builder, _BYTES, byte)
    chosen = builder.select(_first_cells(builder, count), builder.bitcast(vector, _BYTES), padding)
    return builder.bitcast(chosen, _WORDS)


@primitive(VECTOR, VECTOR, _INT)
def replace_nonzero(builder: Any, vector: Any, byte: Any) -> Any:
    """A vector with `byte` in place of each byte that is not 0."""
    nonzero = builder.icmp_signed("!=", builder.bitcast(vector, _BYTES), _BYTES(None))
    chosen = builder.select(nonzero, _filled(builder, _BYTES, byte), _BYTES(None))
    return builder.bitcast(chosen, _WORDS)


@primitive(VECTOR, VECTOR, VECTOR)
def west_of(builder: Any, vector: Any, before: Any) -> Any:
    """Each byte's left-hand neighbour. The first is the last byte of the vector `before`."""
    return _window(builder, before, vector, start=WIDTH - 1)


@primitive(VECTOR, VECTOR, VECTOR)
def east_of(builder: Any, vector: Any, after: Any) -> Any:
    """Each byte's right-hand neighbour. The last is the first byte of the vector `after`."""
    return _window(builder, vector, after, start=1)


def table_of(entries: Sequence[int]) -> Array:
    """Up to 16 signed bytes as a table for `look_up`, which needs a copy in each 16 bytes."""
    table = np.zeros((WIDTH // TABLE_ENTRIES, TABLE_ENTRIES), np.int8)
    table[:, : len(entries)] = entries
    return table.ravel()


@primitive(VECTOR, VECTOR, VECTOR)
def look_up(builder: Any, table: Any, indices: Any) -> Any:
    """Each byte replaced by that entry of a table. It is one instruction on most processors."""
    table = builder.bitcast(table, _BYTES)
    indices = builder.bitcast(indices, _BYTES)
    if _SHUFFLE:
        return builder.bitcast(call(builder, _SHUFFLE, _BYTES, table, indices), _WORDS)

    indices = builder.and_(indices, _BYTES([TABLE_ENTRIES - 1] * WIDTH))
    found = _BYTES(None)
    for place in map(_I32, range(WIDTH)):
        entry = builder.extract_element(table, builder.extract_element(indices, place))
        found = builder.insert_element(found, entry, place)
    return builder.bitcast(found, _WORDS)


# The code that the primitives share. To llvmlite, `some_type(None)` is that type's zero.


def _vector_type(builder: Any, cells: Any) -> Any:
    """The type of `WIDTH` such cells, at their full size."""
    return ir.VectorType(builder.load(cells).type, WIDTH)


def _filled(builder: Any, vector_type: Any, value: Any) -> Any:
    """Emit a vector with one value in every cell."""
    return repeat(builder, builder.trunc(value, vector_type.element), WIDTH)


def _first_cells(builder: Any, count: Any) -> Any:
    """Emit a mask of the first `count` cells."""
    places = _BYTES(list(range(WIDTH)))
    return builder.icmp_signed("<", places, _filled(builder, _BYTES, count))


def _window(builder: Any, first: Any, second: Any, start: int) -> Any:
    """Emit the vector that begins `start` bytes into two vectors laid end to end."""
    places = ir.VectorType(_I32, WIDTH)(list(range(start, start + WIDTH)))
    first = builder.bitcast(first, _BYTES)
    second = builder.bitcast(second, _BYTES)
    return builder.bitcast(builder.shuffle_vector(first, second, places), _WORDS)


def _one_where_odd(builder: Any, values: Any, vector_type: Any, one: Any) -> Any:
    """Emit a vector of this type that has `one` for each odd value, and 0 for each even one."""
    if HAS_NEON:  # where LLVM would widen the lowest bits one by one, unless they come from a table
        lowest_bits = builder.and_(builder.trunc(values, _BYTES), _BYTES([1] * WIDTH))
        table = _BYTES([0, -1] * (WIDTH // 2))
        masks = call(builder, str(_SHUFFLE), _BYTES, table, lowest_bits)
        odd = builder.icmp_signed("<", masks, _BYTES(None))
    else:
        odd = builder.trunc(values, ir.VectorType(_I1, WIDTH))
    return builder.select(odd, _filled(builder, vector_type, one), vector_type(None))


def _emit_load(builder: Any, cells: Any, at: Any, count: Any) -> Any:
    """Emit a load of `count` cells at their full size, with zeros after them."""
    vector_type = _vector_type(builder, cells)
    zeros = vector_type(None)
    pointer = address(builder, cells, at, vector_type)
    wanted = _first_cells(builder, count)
    if _HAS_MASKED_BYTES:
        name = f"llvm.masked.load.v{WIDTH}{vector_type.element}.p0"
        alignment = _I32(1)
        return call(builder, name, vector_type, pointer, alignment, wanted, zeros)

    cell_bytes = vector_type.element.width // 8
    loaded = cgutils.alloca_once(builder, vector_type)
    safe = _can_load_whole(builder, pointer, count, WIDTH * cell_bytes)
    with builder.if_else(safe, likely=True) as (directly, through_a_copy):
        with directly:
            builder.store(builder.load(pointer, align=1), loaded)
        with through_a_copy:
            copy = cgutils.alloca_once(builder, vector_type)
            cgutils.raw_memcpy(builder, copy, pointer, count, cell_bytes)
            builder.store(builder.load(copy), loaded)
    return builder.select(wanted, builder.load(loaded), zeros)


def _can_load_whole(builder: Any, pointer: Any, count: Any, vector_bytes: int) -> Any:
    """Emit whether a whole vector can be read. Reading too far is harmless within a page."""
    offset = builder.and_(builder.ptrtoint(pointer, _I64), _I64(_PAGE - 1))
    all_wanted = builder.icmp_signed("==", count, _I64(WIDTH))
    in_one_page = builder.icmp_unsigned("<=", offset, _I64(_PAGE - vector_bytes))
    page_is_ours = builder.icmp_signed(">", count, _I64(0))
    return builder.or_(all_wanted, builder.and_(in_one_page, page_is_ours))


def _emit_store(builder: Any, cells: Any, at: Any, count: Any, values: Any) -> None:
    """Emit a store of the first `count` values."""
    pointer = address(builder, cells, at, values.type)
    cell_type = values.type.element
    if _HAS_MASKED_BYTES:
        name = f"llvm.masked.store.v{WIDTH}{cell_type}.p0"
        alignment = _I32(1)
        call(builder, name, ir.VoidType(), values, pointer, alignment, _first_cells(builder, count))
        return

    with builder.if_else(builder.icmp_signed("==", count, _I64(WIDTH))) as (whole, partial):
        with whole:
            builder.store(values, pointer, align=1)
        with partial:
            on_stack = cgutils.alloca_once_value(builder, values)
            source = builder.bitcast(on_stack, cell_type.as_pointer())
            target = builder.bitcast(pointer, cell_type.as_pointer())
            _emit_short_copy(builder, target, source, count, ir.VectorType(cell_type, WIDTH // 2))


def _emit_short_copy(builder: Any, target: Any, source: Any, count: Any, piece: Any) -> None:
    """Emit a copy of fewer cells than two vectors of the type `piece` hold.

    One piece is copied from each end, and they overlap in the middle. If a piece is too long, one
    of half the length is tried. A call to `memcpy` would force the vectors out of their registers.
    """
    length = _I64(piece.count)
    with builder.if_else(builder.icmp_signed(">=", count, length)) as (fits, too_long):
        with fits:
            for at in (_I64(0), builder.sub(count, length)):
                values = builder.load(address(builder, source, at, piece), align=1)
                builder.store(values, address(builder, target, at, piece), align=1)
        with too_long:
            if piece.count > 1:
                half = ir.VectorType(piece.element, piece.count // 2)
                _emit_short_copy(builder, target, source, count, half)
