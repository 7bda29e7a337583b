"""Operations on single words, for kernels.

Numba turns a mix of signed and unsigned integers into floats. So kernels do all their arithmetic in
`int64`, and reach arrays of other types through `peek` and `poke`. Those take a flat index, and
check no bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import ANY_ARRAY, I8, I32, I64, address, call, primitive

# The arguments of `llvm.prefetch`.
_FOR_READING = I32(0)
_INTO_FIRST_LEVEL_CACHE = I32(3)
_INTO_SECOND_LEVEL_CACHE = I32(2)
_DATA_NOT_CODE = I32(1)

_DEFINED_FOR_ZERO = cgutils.false_bit  # the last argument of `llvm.cttz` and `llvm.ctlz`


def _element_type(builder: Any, array: Any) -> Any:
    return builder.load(array).type  # the optimiser removes this load, whose value is not used


@primitive(types.int64, ANY_ARRAY, types.int64)
def peek(builder: Any, array: Any, index: Any) -> Any:
    """One element, as a signed number."""
    return builder.sext(builder.load(builder.gep(array, [index])), I64)


@primitive(types.none, ANY_ARRAY, types.int64, types.int64)
def poke(builder: Any, array: Any, index: Any, value: Any) -> None:
    """Write one element, dropping any bits that do not fit."""
    narrowed = builder.trunc(value, _element_type(builder, array))
    builder.store(narrowed, builder.gep(array, [index]))


@primitive(types.int64, ANY_ARRAY)
def item_size(builder: Any, array: Any) -> Any:
    """An array's `itemsize`, as a constant that the compiler can fold."""
    return I64(_element_type(builder, array).width // 8)


def _emit_prefetch(builder: Any, array: Any, index: Any, cache: Any) -> None:
    pointer = address(builder, array, index, I8)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _FOR_READING, cache, _DATA_NOT_CODE)


@primitive(types.none, ANY_ARRAY, types.int64)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Start bringing an element's cache line in from memory."""
    _emit_prefetch(builder, array, index, _INTO_SECOND_LEVEL_CACHE)


@primitive(types.none, ANY_ARRAY, types.int64)
def prefetch_to_l1(builder: Any, array: Any, index: Any) -> None:
    """The same, all the way to the nearest cache, for a line that is needed very soon."""
    _emit_prefetch(builder, array, index, _INTO_FIRST_LEVEL_CACHE)


@primitive(types.int64, types.int64)
def popcount(builder: Any, word: Any) -> Any:
    """The number of set bits in a word."""
    return builder.ctpop(word)


@primitive(types.int64, types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of a word's lowest set bit, or 64 if it has none."""
    return builder.cttz(word, _DEFINED_FOR_ZERO)


@primitive(types.int64, types.int64)
def leading_zeros(builder: Any, word: Any) -> Any:
    """How many zeros lie above a word's highest set bit, or 64 if it has none."""
    return builder.ctlz(word, _DEFINED_FOR_ZERO)


@primitive(types.int64, types.int64, types.int64)
def shift_down(builder: Any, word: Any, count: Any) -> Any:
    """A word shifted right, with zeros coming in where `>>` would copy the sign."""
    return builder.lshr(word, count)


@primitive(types.int64, types.int64, types.int64)
def multiply(builder: Any, left: Any, right: Any) -> Any:
    """A product modulo 2**64. Numba's own `*` lets the compiler assume that nothing overflows."""
    return builder.mul(left, right)
