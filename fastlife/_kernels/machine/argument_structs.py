"""Calling code that was compiled apart, with the arguments as a parcel of words on the stack.

Tuples are flattened, and an array is just its address. The callee opens the parcel by the
annotations of its parameters, and sees arrays as pointers.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, get_args, get_origin, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.datamodel import default_manager
from numba.extending import intrinsic

from .vector import primitive

_I64 = ir.IntType(64)


def _words(context: Any, builder: Any, kind: Any, value: Any) -> Iterator[Any]:
    if isinstance(kind, types.BaseTuple):
        for part in zip(kind, cgutils.unpack_tuple(builder, value), strict=True):
            yield from _words(context, builder, *part)
    elif isinstance(kind, types.Array):
        yield builder.ptrtoint(context.make_array(kind)(context, builder, value).data, _I64)
    elif isinstance(kind, types.CPointer):
        yield builder.ptrtoint(value, _I64)
    else:
        yield context.cast(builder, value, kind, types.int64)


def _send(_: Any, address: Any, arguments: Any) -> Any:
    """`send(address, arguments)` calls the C function there, with the address of a parcel."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        words = cgutils.pack_array(builder, list(_words(context, builder, arguments, values[1])))
        parcel = builder.ptrtoint(cgutils.alloca_once_value(builder, words), _I64)
        function = ir.FunctionType(ir.VoidType(), [_I64]).as_pointer()
        builder.call(builder.inttoptr(values[0], function), [parcel])
        return context.get_dummy_value()

    return types.none(types.int64, arguments), generate


send: Callable[[int, tuple[Any, ...]], None] = intrinsic(_send)


def _kind(annotation: Any) -> Any:
    """The type that something arrives as."""
    if annotation is int:
        return types.int64
    if get_origin(annotation) is tuple:
        return types.Tuple(list(map(_kind, get_args(annotation))))
    if hasattr(annotation, "_fields"):
        parts = list(map(_kind, get_type_hints(annotation).values()))
        return types.BaseTuple.from_types(parts, annotation)
    while get_args(annotation):  # down to an array's scalar type
        annotation = get_args(annotation)[-1]
    return types.CPointer(numba.from_dtype(np.dtype(annotation)))


def _built(builder: Any, kind: Any, words: Iterator[Any]) -> Any:
    if isinstance(kind, ir.IntType):
        return next(words)
    if isinstance(kind, ir.PointerType):
        return builder.inttoptr(next(words), kind)
    value = kind(ir.Undefined)
    for n, part in enumerate(kind.elements):
        value = builder.insert_value(value, _built(builder, part, words), n)
    return value


def opener(annotations: list[Any]) -> Callable[[int], tuple[Any, ...]]:
    """A function for kernels, from a parcel's address to arguments with these annotations."""
    kind = types.Tuple(list(map(_kind, annotations)))

    def emit(builder: Any, parcel: Any) -> Any:
        first = builder.inttoptr(parcel, _I64.as_pointer())
        words = (builder.load(builder.gep(first, [_I64(n)])) for n in itertools.count())
        return _built(builder, default_manager[kind].get_value_type(), words)

    return primitive(kind, types.int64)(emit)
