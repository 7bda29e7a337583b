"""LLVM code that loads and stores the first `count` cells of a vector, for the ends of rows.

AVX-512 has masks for that. Elsewhere a load reads the whole vector if it safely can, and a store
goes by way of the stack. To llvmlite, `some_type(None)` is that type's zero.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from fastlife._kernels.machine.intrinsics import I32, I64, address, call, repeat
from fastlife._kernels.machine.processor import BITS, FEATURES

_PAGE = 4096  # bytes, the least that any system protects separately
HAS_MASKED_BYTES = BITS == 512 and "avx512bw" in FEATURES


def vector_of(builder: Any, cells: Any, length: int) -> Any:
    """The type of so many of an array's cells, at their full size."""
    return ir.VectorType(builder.load(cells).type, length)


def filled(builder: Any, vector_type: Any, value: Any) -> Any:
    """Emit a vector with one value in every cell."""
    return repeat(builder, builder.trunc(value, vector_type.element), vector_type.count)


def first_cells(builder: Any, vector_type: Any, count: Any) -> Any:
    """Emit a mask of a vector's first `count` cells."""
    places = vector_type(list(range(vector_type.count)))
    return builder.icmp_signed("<", places, filled(builder, vector_type, count))


def emit_load(builder: Any, cells: Any, at: Any, count: Any, length: int) -> Any:
    """Emit a vector of `length` cells, with zeros after the first `count`."""
    vector_type = vector_of(builder, cells, length)
    zeros = vector_type(None)
    pointer = address(builder, cells, at, vector_type)
    wanted = first_cells(builder, vector_type, count)
    if HAS_MASKED_BYTES:
        name = f"llvm.masked.load.v{length}{vector_type.element}.p0"
        alignment = I32(1)
        return call(builder, name, vector_type, pointer, alignment, wanted, zeros)

    cell_bytes = vector_type.element.width // 8
    loaded = cgutils.alloca_once(builder, vector_type)
    safe = _can_load_whole(builder, pointer, count, length, cell_bytes)
    with builder.if_else(safe, likely=True) as (directly, through_a_copy):
        with directly:
            builder.store(builder.load(pointer, align=1), loaded)
        with through_a_copy:
            copy = cgutils.alloca_once(builder, vector_type)
            cgutils.raw_memcpy(builder, copy, pointer, count, cell_bytes)
            builder.store(builder.load(copy), loaded)
    return builder.select(wanted, builder.load(loaded), zeros)


def _can_load_whole(builder: Any, pointer: Any, count: Any, length: int, cell_bytes: int) -> Any:
    """Emit whether a whole vector can be read. Reading too far is harmless within a page."""
    offset = builder.and_(builder.ptrtoint(pointer, I64), I64(_PAGE - 1))
    all_wanted = builder.icmp_signed("==", count, I64(length))
    in_one_page = builder.icmp_unsigned("<=", offset, I64(_PAGE - length * cell_bytes))
    page_is_ours = builder.icmp_signed(">", count, I64(0))
    return builder.or_(all_wanted, builder.and_(in_one_page, page_is_ours))


def emit_masked_store(builder: Any, pointer: Any, values: Any, wanted: Any) -> None:
    """Emit a store that leaves the other cells alone. It is slow without `HAS_MASKED_BYTES`."""
    name = f"llvm.masked.store.v{values.type.count}{values.type.element}.p0"
    alignment = I32(1)
    call(builder, name, ir.VoidType(), values, pointer, alignment, wanted)


def emit_store(builder: Any, cells: Any, at: Any, count: Any, values: Any) -> None:
    """Emit a store of the first `count` values."""
    pointer = address(builder, cells, at, values.type)
    cell_type = values.type.element
    length = values.type.count
    if HAS_MASKED_BYTES:
        emit_masked_store(builder, pointer, values, first_cells(builder, values.type, count))
        return

    with builder.if_else(builder.icmp_signed("==", count, I64(length))) as (whole, partial):
        with whole:
            builder.store(values, pointer, align=1)
        with partial:
            on_stack = cgutils.alloca_once_value(builder, values)
            source = builder.bitcast(on_stack, cell_type.as_pointer())
            target = builder.bitcast(pointer, cell_type.as_pointer())
            _emit_short_copy(builder, target, source, count, ir.VectorType(cell_type, length // 2))


def _emit_short_copy(builder: Any, target: Any, source: Any, count: Any, piece: Any) -> None:
    """Emit a copy of fewer cells than two vectors of the type `piece` hold.

    One piece is copied from each end, and they overlap in the middle. If a piece is too long, one
    of half the length is tried. A call to `memcpy` would force the vectors out of their registers.
    """
    length = I64(piece.count)
    with builder.if_else(builder.icmp_signed(">=", count, length)) as (fits, too_long):
        with fits:
            for at in (I64(0), builder.sub(count, length)):
                values = builder.load(address(builder, source, at, piece), align=1)
                builder.store(values, address(builder, target, at, piece), align=1)
        with too_long:
            if piece.count > 1:
                half = ir.VectorType(piece.element, piece.count // 2)
                _emit_short_copy(builder, target, source, count, half)
