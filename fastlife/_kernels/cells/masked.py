"""LLVM code that loads and stores the first `count` cells of a vector, for the ends of rows.

AVX-512 has masks for that. Elsewhere a load reads the whole vector if it safely can, and a store
goes by way of the stack. To llvmlite, `some_type(None)` is that type's zero.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from fastlife._kernels.machine.intrinsics import I32, I64, address, call, repeat
from fastlife._kernels.machine.processor import BITS, FEATURES

WIDTH = BITS // 8
_BYTES = ir.VectorType(ir.IntType(8), WIDTH)

_PAGE = 4096  # bytes, the least that any system protects separately
_HAS_MASKED_BYTES = BITS == 512 and "avx512bw" in FEATURES


def vector_of(builder: Any, cells: Any) -> Any:
    """The type of `WIDTH` such cells, at their full size."""
    return ir.VectorType(builder.load(cells).type, WIDTH)


def filled(builder: Any, vector_type: Any, value: Any) -> Any:
    """Emit a vector with one value in every cell."""
    return repeat(builder, builder.trunc(value, vector_type.element), WIDTH)


def first_cells(builder: Any, count: Any) -> Any:
    """Emit a mask of the first `count` cells."""
    places = _BYTES(list(range(WIDTH)))
    return builder.icmp_signed("<", places, filled(builder, _BYTES, count))


def emit_load(builder: Any, cells: Any, at: Any, count: Any) -> Any:
    """Emit a load of `count` cells at their full size, with zeros after them."""
    vector_type = vector_of(builder, cells)
    zeros = vector_type(None)
    pointer = address(builder, cells, at, vector_type)
    wanted = first_cells(builder, count)
    if _HAS_MASKED_BYTES:
        name = f"llvm.masked.load.v{WIDTH}{vector_type.element}.p0"
        alignment = I32(1)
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
    offset = builder.and_(builder.ptrtoint(pointer, I64), I64(_PAGE - 1))
    all_wanted = builder.icmp_signed("==", count, I64(WIDTH))
    in_one_page = builder.icmp_unsigned("<=", offset, I64(_PAGE - vector_bytes))
    page_is_ours = builder.icmp_signed(">", count, I64(0))
    return builder.or_(all_wanted, builder.and_(in_one_page, page_is_ours))


def emit_store(builder: Any, cells: Any, at: Any, count: Any, values: Any) -> None:
    """Emit a store of the first `count` values."""
    pointer = address(builder, cells, at, values.type)
    cell_type = values.type.element
    if _HAS_MASKED_BYTES:
        name = f"llvm.masked.store.v{WIDTH}{cell_type}.p0"
        alignment = I32(1)
        call(builder, name, ir.VoidType(), values, pointer, alignment, first_cells(builder, count))
        return

    with builder.if_else(builder.icmp_signed("==", count, I64(WIDTH))) as (whole, partial):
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
