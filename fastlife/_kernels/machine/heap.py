"""Scratch for one call of a kernel, from C's heap, which is far quicker than making an array."""

from typing import Any

from llvmlite import ir
from numba import types

from .jit import inline
from .vector import call, primitive

_BYTE_POINTER = ir.IntType(8).as_pointer()


@primitive(types.int64, types.int64)
def allocate(builder: Any, words: Any) -> Any:
    """The address of room for some words, from its `start_of` on, or 0 if there is none."""
    size = builder.add(builder.shl(words, words.type(3)), words.type(64))
    return builder.ptrtoint(call(builder, "malloc", _BYTE_POINTER, size), words.type)


@primitive(types.none, types.int64)
def release(builder: Any, address: Any) -> None:
    """The reverse of `allocate`."""
    call(builder, "free", ir.VoidType(), builder.inttoptr(address, _BYTE_POINTER))


@inline
def start_of(address: int) -> int:
    """The first cache line in allocated room."""
    return address + 63 & -64


@primitive(types.CPointer(types.int64), types.int64)
def words_at(builder: Any, address: Any) -> Any:
    """The words at an address, to be indexed."""
    return builder.inttoptr(address, address.type.as_pointer())
