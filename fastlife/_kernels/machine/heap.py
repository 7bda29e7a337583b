"""Scratch for one call of a kernel, from the stack or C's heap: far quicker than an array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .jit import inline
from .vector import call, primitive

_BYTE = ir.IntType(8)
_ON_STACK = 448  # words, which with the rest of a frame stay within a page


def _from_heap(builder: Any, words: Any) -> Any:
    return builder.icmp_signed(">", words, words.type(_ON_STACK))


@primitive(types.int64, types.int64)
def allocate(builder: Any, words: Any) -> Any:
    """The address of room for some words, from its `start_of` on, or 0 if there is none."""
    size = builder.add(builder.shl(words, words.type(3)), words.type(64))
    found = cgutils.alloca_once_value(
        builder, cgutils.alloca_once(builder, _BYTE, _ON_STACK * 8 + 64)
    )
    with builder.if_then(_from_heap(builder, words)):
        builder.store(call(builder, "malloc", _BYTE.as_pointer(), size), found)
    return builder.ptrtoint(builder.load(found), words.type)


@primitive(types.none, types.int64, types.int64)
def release(builder: Any, address: Any, words: Any) -> None:
    """The reverse of `allocate`, in the same function."""
    with builder.if_then(_from_heap(builder, words)):
        call(builder, "free", ir.VoidType(), builder.inttoptr(address, _BYTE.as_pointer()))


@primitive(types.CPointer(types.uint64))
def sixteen_words(builder: Any) -> Any:
    """Room on the stack, which the compiler is free to keep in registers."""
    word = ir.IntType(64)
    return builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(word, 16)), word.as_pointer())


@inline
def start_of(address: int) -> int:
    """The first cache line in allocated room."""
    return address + 63 & -64


@primitive(types.CPointer(types.int64), types.int64)
def words_at(builder: Any, address: Any) -> Any:
    """The words at an address, to be indexed."""
    return builder.inttoptr(address, address.type.as_pointer())


@primitive(types.CPointer(types.int8), types.int64)
def bytes_at(builder: Any, address: Any) -> Any:
    """The bytes at an address."""
    return builder.inttoptr(address, _BYTE.as_pointer())


@primitive(types.int64, None, types.int64)
def address_of(builder: Any, words: Any, index: Any) -> Any:
    """The address of an array's element: the reverse of `words_at`."""
    return builder.ptrtoint(builder.gep(words, [index]), index.type)
