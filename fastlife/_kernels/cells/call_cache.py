"""Remembering what to do with a call, in less time than Python takes to ask an array its shape.

A call is known by the addresses of its arguments and of its board's type, and for a 2-D array by
its shape, dtype and flags, read from NumPy's own struct if `is_usable` finds them there. The memo
holds a reference to each of those objects, so that no other can take its address.
"""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, box, models, register_model, unbox

from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.vector import primitive
from fastlife._model.aliases import Ints

from . import cpython

CALLS_BEFORE_MEMO = 2  # a program that steps only once never loads the memo's kernels

# Where an array keeps these, in words. C code compiled against NumPy depends on them too.
_DATA, _AXES, _SIDES, _DTYPE, _FLAGS = (cpython.TYPE + n for n in (1, 2, 3, 6, 7))
_INT_MASK = 0xFFFFFFFF  # the number of axes and the flags are C ints

# An entry is a key, which starts with its objects, and then the object remembered.
_OBJECTS, _KEY, _ENTRY = 8, 11, 12
_NDARRAY, _NONE, _NEXT, _FIRST = range(4)  # the table's header
_ENTRIES = 8


class _ObjectType(types.Type):  # type: ignore[misc]
    """Any Python object, passed to a kernel as its address."""

    def __init__(self) -> None:
        super().__init__("Object")


@register_model(_ObjectType)
class _ObjectModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.IntType(64))


_OBJECT = _ObjectType()
unbox(_ObjectType)(lambda _, item, c: NativeValue(c.builder.ptrtoint(item, ir.IntType(64))))
box(_ObjectType)(lambda _, address, c: c.builder.inttoptr(address, c.pyapi.pyobj))
_address = primitive(types.int64, _OBJECT)(lambda _, item: item)
_object = primitive(_OBJECT, types.int64)(lambda _, address: address)


@inline
def _key(
    table: Ints, board: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any
) -> tuple[int, ...]:
    fields, dtype, height, width, flags = words_at(_address(board)), 0, -1, -1, 0
    kind = fields[cpython.TYPE]
    if kind == table[_NDARRAY] and fields[_AXES] & _INT_MASK == 2:
        height, width = words_at(fields[_SIDES])[0], words_at(fields[_SIDES])[1]
        dtype, flags = fields[_DTYPE], fields[_FLAGS] & _INT_MASK
    given = _address(a), _address(b), _address(c), _address(d), _address(e), _address(f)
    return (*given, kind, dtype, height, width, flags)


@functools.partial(kernel, nogil=False)
def _recall(array: Any, board: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any) -> Any:
    table = words_at(words_at(_address(array))[_DATA])
    key, found = _key(table, board, a, b, c, d, e, f), table[_NONE]
    for entry in range(_FIRST, _FIRST + _ENTRIES * _ENTRY, _ENTRY):
        differences = 0
        for n in range(_KEY):
            differences |= table[entry + n] ^ key[n]
        if not differences:
            found = table[entry + _KEY]
            break
    cpython.retain(found)
    return _object(found)


@functools.partial(kernel, nogil=False)
def _remember(
    table: Ints, value: Any, board: Any, a: Any, b: Any, c: Any, d: Any, e: Any, f: Any
) -> None:
    new = (*_key(table, board, a, b, c, d, e, f), _address(value))
    entry = table[_FIRST + _ENTRY * table[_NEXT] :]
    table[_NEXT] = (table[_NEXT] + 1) % _ENTRIES
    old = (
        entry[0],
        entry[1],
        entry[2],
        entry[3],
        entry[4],
        entry[5],
        entry[6],
        entry[7],
        entry[_KEY],
    )
    for n in range(_ENTRY):
        entry[n] = new[n]
        cpython.retain(new[n] if n < _OBJECTS or n == _KEY else 0)
    for item in old:  # last, since this may run any code
        cpython.let_go(item)


@functools.cache
def is_usable() -> bool:
    """Whether the offsets give what NumPy's public API does. The pointer is followed last."""
    if not cpython.USABLE or np.ndarray.__basicsize__ <= 8 * _FLAGS:
        return False
    probe = np.zeros((3, 5), np.int16)
    field = functools.partial(cpython.word_at, id(probe))
    return (
        field(_DATA) == probe.ctypes.data
        and field(_AXES) & _INT_MASK == probe.ndim
        and field(_DTYPE) == id(probe.dtype)
        and field(_FLAGS) & _INT_MASK == probe.flags.num
        and field(_SIDES) != 0
        and (cpython.word_at(field(_SIDES), 0), cpython.word_at(field(_SIDES), 1)) == probe.shape
    )


class CallCache:
    """The answers to the last few calls with a board and six more arguments."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Start again."""
        self.find: Callable[..., Any] = lambda *_: None
        self._table = np.zeros(_FIRST + _ENTRIES * _ENTRY, np.int64)
        self._table[[_NDARRAY, _NONE]] = id(np.ndarray), id(None)
        self._calls = 0

    def add(self, value: object, board: Any, *arguments: Any) -> None:
        """Have `recall(board, *arguments)` give a value, which must depend only on what is known.

        Other arrays than contiguous 2-D ones, and arguments that can change, are passed over.
        """
        self._calls += 1
        if self._calls < CALLS_BEFORE_MEMO or not is_usable():
            return
        parts = (
            part for given in arguments for part in (given if type(given) is tuple else [given])
        )
        fixed = all(type(part) in (int, float, str, type(None)) for part in parts)
        if fixed and (type(board) is not np.ndarray or (board.ndim == 2 and board.flags.forc)):
            recall, remember = entries()
            remember(self._table, value, board, *arguments)
            self.find = MethodType(recall, self._table)  # which is quicker than `partial`


@functools.cache
def entries() -> tuple[Callable[..., Any], Callable[..., None]]:
    """The two kernels, compiled."""
    table, call = types.int64[::1], [_OBJECT] * 7
    recall: Any = _recall
    remember: Any = _remember
    return recall.compile((_OBJECT, *call)), remember.compile((table, _OBJECT, *call))
