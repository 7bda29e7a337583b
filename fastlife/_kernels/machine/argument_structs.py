"""Calling separately compiled code, of which a kernel knows only the address.

Every such function has the same C signature: it takes the address of a struct on the caller's
stack, which holds the real arguments as 64-bit words. An integer is one word, an array is only its
address, and a tuple is its members in order.

The callee learns the struct's layout from the annotations of its parameters. It sees each array as
a pointer, so it can index an array but cannot ask its shape.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .intrinsics import I64, array_data

_TAKES_STRUCT = ir.FunctionType(ir.VoidType(), [I64])


def _call_with_struct(typing_context: Any, address_type: Any, arguments_type: Any) -> Any:
    """`call_with_struct(address, arguments)` packs a tuple, and calls the C function there."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, arguments = values
        words = list(_emit_flattened(context, builder, arguments_type, arguments))
        struct = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, words))
        function = builder.inttoptr(address, _TAKES_STRUCT.as_pointer())
        builder.call(function, [builder.ptrtoint(struct, I64)])
        return context.get_dummy_value()

    return types.none(types.int64, arguments_type), generate


call_with_struct: Callable[[int, tuple[Any, ...]], None] = intrinsic(_call_with_struct)


def _emit_flattened(context: Any, builder: Any, numba_type: Any, value: Any) -> Iterator[Any]:
    """Emit the words that stand for a value."""
    if isinstance(numba_type, types.BaseTuple):
        members = cgutils.unpack_tuple(builder, value)
        for member_type, member in zip(numba_type, members, strict=True):
            yield from _emit_flattened(context, builder, member_type, member)
    elif isinstance(numba_type, types.Array):
        yield builder.ptrtoint(array_data(context, builder, numba_type, value), I64)
    elif isinstance(numba_type, types.CPointer):
        yield builder.ptrtoint(value, I64)
    else:
        yield context.cast(builder, value, numba_type, types.int64)


def struct_reader(annotations: list[Any]) -> Callable[[int], tuple[Any, ...]]:
    """A function for kernels, from a struct's address to arguments with these annotations."""
    arguments_type = types.Tuple([_received_type(annotation) for annotation in annotations])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (address,) = values
        struct = builder.inttoptr(address, I64.as_pointer())
        words = (builder.load(builder.gep(struct, [I64(n)])) for n in itertools.count())
        return _emit_rebuilt(builder, context.get_value_type(arguments_type), words)

    def read_struct(typing_context: Any, address_type: Any) -> Any:
        return arguments_type(types.int64), generate

    return intrinsic(read_struct)


def _received_type(annotation: Any) -> Any:
    """The Numba type in which an argument with this annotation reaches the callee."""
    if annotation is int:
        return types.int64
    if get_origin(annotation) is tuple:
        return types.Tuple([_received_type(member) for member in get_args(annotation)])
    if hasattr(annotation, "_fields"):  # a named tuple
        fields = [_received_type(field) for field in get_type_hints(annotation).values()]
        return types.BaseTuple.from_types(fields, annotation)

    # An array's annotation is `ndarray[shape, dtype[scalar]]`.
    scalar = annotation
    while get_args(scalar):
        scalar = get_args(scalar)[-1]
    return types.CPointer(numba.from_dtype(np.dtype(scalar)))


def _emit_rebuilt(builder: Any, llvm_type: Any, words: Iterator[Any]) -> Any:
    """Emit a value from as many of the next words as it takes: the reverse of `_emit_flattened`."""
    if isinstance(llvm_type, ir.IntType):
        return next(words)
    if isinstance(llvm_type, ir.PointerType):
        return builder.inttoptr(next(words), llvm_type)
    value = llvm_type(ir.Undefined)
    for n, member_type in enumerate(llvm_type.elements):
        value = builder.insert_value(value, _emit_rebuilt(builder, member_type, words), n)
    return value
