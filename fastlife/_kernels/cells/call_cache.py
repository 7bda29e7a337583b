"""Remembering what to do with a call, in less time than Python takes to ask an array its shape.

The cache is a table of words with an entry for each recent call, and a kernel searches it. An entry
is the address of the answer, followed by a key:

    the address of the board's type
    a 2-D array's dtype (by address), flags, shape and strides
    the address of each other argument

The kernel reads an array's fields from NumPy's own struct, provided that `is_usable` finds them
there. Addresses can stand for objects because a table keeps those objects alive, so that no other
can take an address. A table never changes: adding an entry makes a new table, which takes effect in
a single assignment. So neither another thread nor Ctrl-C can find one half written.
"""

import functools
import struct
from collections.abc import Callable
from types import MethodType
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, box, models, register_model, unbox

from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.intrinsics import primitive
from fastlife._kernels.machine.jit import inline, kernel

from . import cpython

_CAPACITY = 8  # entries, which are searched one by one
_IMMUTABLE = frozenset([int, float, str, type(None)])

# Where NumPy keeps an array's fields, in words. C code compiled against NumPy depends on these too.
_DATA = cpython.TYPE + 1
_NDIM = cpython.TYPE + 2
_SHAPE = cpython.TYPE + 3
_STRIDES = cpython.TYPE + 4
_DTYPE = cpython.TYPE + 6
_FLAGS = cpython.TYPE + 7
_C_INT = 0xFFFFFFFF  # a mask for `_NDIM` and `_FLAGS`, which fill only half a word

# The words of a table, in order.
_NDARRAY = 0  # the address of `np.ndarray`
_NONE = 1  # the address of `None`
_ENTRY_COUNT = 2
_FIRST_ENTRY = 3

_NOT_AN_ARRAY = (0, 0, -1, -1, 0, 0)  # in place of a dtype, flags, shape and strides


class _Entry(NamedTuple):
    words: bytes
    kept_alive: tuple[object, ...]  # all that the words have the addresses of


class _Table(np.ndarray[Any, np.dtype[np.int64]]):
    """The words that the kernel searches, together with the entries that they came from."""

    entries: tuple[_Entry, ...]


class CallCache:
    """The answers to the last few calls.

    `find(board, *arguments)` gives what was added for a call like that, or else None.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget every call."""
        self.find: Callable[..., Any] = lambda *_: None
        self._entries: tuple[_Entry, ...] = ()
        self._is_first_call = True

    def add(self, answer: object, board: Any, *arguments: Any) -> None:
        """Remember an answer, which must depend on nothing but the key of the call.

        Arguments that can change, and arrays that are not 2-D, are passed over.
        """
        if self._is_first_call:  # a program that steps only once need never load the kernel
            self._is_first_call = False
            return
        if not (is_usable() and _has_a_key(board) and all(map(_is_immutable, arguments))):
            return
        recent = (_entry(answer, board, arguments), *self._entries)[:_CAPACITY]
        self.find = MethodType(compiled_find(), _table(recent))  # which is quicker than `partial`
        self._entries = recent


def _has_a_key(board: Any) -> bool:
    return type(board) is not np.ndarray or board.ndim == 2


def _is_immutable(argument: Any) -> bool:
    items = argument if type(argument) is tuple else (argument,)
    return _IMMUTABLE.issuperset(map(type, items))


def _entry(answer: object, board: Any, arguments: tuple[Any, ...]) -> _Entry:
    """An answer and its key, which must be the same as `_search` makes."""
    dtype = None
    array_fields: tuple[int, ...] = _NOT_AN_ARRAY
    if type(board) is np.ndarray:
        dtype = board.dtype
        array_fields = (id(dtype), board.flags.num & _C_INT, *board.shape, *board.strides)
    words = _as_words(id(answer), id(type(board)), *array_fields, *map(id, arguments))
    return _Entry(words, kept_alive=(answer, type(board), dtype, arguments))


def _table(recent: tuple[_Entry, ...]) -> _Table:
    header = _as_words(id(np.ndarray), id(None), len(recent))
    words = header + b"".join([entry.words for entry in recent])
    table = np.frombuffer(words, np.int64).view(_Table)
    table.entries = recent
    return table


def _as_words(*numbers: int) -> bytes:
    return struct.pack(f"{len(numbers)}q", *numbers)


@functools.cache
def is_usable() -> bool:
    """Whether the offsets give what NumPy's public API does. Pointers are followed last."""
    if not cpython.USABLE or np.ndarray.__basicsize__ <= 8 * _FLAGS:
        return False
    example = np.zeros((3, 5), np.int16)
    field = functools.partial(cpython.word_at, id(example))
    return (
        field(_DATA) == example.ctypes.data
        and (field(_NDIM) & _C_INT) == example.ndim
        and field(_DTYPE) == id(example.dtype)
        and (field(_FLAGS) & _C_INT) == example.flags.num
        and field(_SHAPE) != 0
        and tuple(cpython.word_at(field(_SHAPE), axis) for axis in range(2)) == example.shape
        and field(_STRIDES) == field(_SHAPE) + 8 * example.ndim  # they share one allocation
        and tuple(cpython.word_at(field(_STRIDES), axis) for axis in range(2)) == example.strides
    )


# A Numba type for any Python object, which goes in and out of a kernel as its bare address.


class _ObjectType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Object")


@register_model(_ObjectType)
class _ObjectModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.IntType(64))


def _unbox(_type: Any, item: Any, context: Any) -> Any:
    return NativeValue(context.builder.ptrtoint(item, ir.IntType(64)))


def _box(_type: Any, address: Any, context: Any) -> Any:
    return context.builder.inttoptr(address, context.pyapi.pyobj)


unbox(_ObjectType)(_unbox)
box(_ObjectType)(_box)
_OBJECT = _ObjectType()
_address_of = primitive(types.int64, _OBJECT)(lambda _builder, item: item)
_object_at = primitive(_OBJECT, types.int64)(lambda _builder, address: address)


# The kernel.


@inline
def _search(table: Any, board: Any, arguments: tuple[Any, ...]) -> int:
    """The address of the answer to a call with any number of arguments, or else of None."""
    fields = words_at(_address_of(board))
    array_fields = _NOT_AN_ARRAY
    if fields[cpython.TYPE] == table[_NDARRAY] and (fields[_NDIM] & _C_INT) == 2:
        shape = words_at(fields[_SHAPE])
        strides = words_at(fields[_STRIDES])
        flags = fields[_FLAGS] & _C_INT
        array_fields = (fields[_DTYPE], flags, shape[0], shape[1], strides[0], strides[1])
    board_key = (fields[cpython.TYPE], *array_fields)

    entry = _FIRST_ENTRY
    for _ in range(table[_ENTRY_COUNT]):
        board_at = entry + 1
        arguments_at = board_at + len(board_key)
        differences = 0
        for n in range(len(board_key)):
            differences |= table[board_at + n] ^ board_key[n]
        for n in range(len(arguments)):
            differences |= table[arguments_at + n] ^ _address_of(arguments[n])
        if not differences:
            return int(table[entry])
        entry = arguments_at + len(arguments)
    return int(table[_NONE])


@functools.partial(kernel, nogil=False)
def _find(
    table: Any,
    board: Any,
    generations: Any,
    rule: Any,
    boundary: Any,
    alive: Any,
    kernel_name: Any,
    threads: Any,
) -> Any:
    """`CallCache.find`. Its parameters are in the order in which the facade passes them.

    Numba's machine code takes a fixed number of arguments. A star-argument would need a Python
    function in front of it, which a small board's step would notice.
    """
    words = words_at(words_at(_address_of(table))[_DATA])
    answer = _search(words, board, (generations, rule, boundary, alive, kernel_name, threads))
    cpython.retain(answer)  # for the caller
    return _object_at(answer)


@functools.cache
def compiled_find() -> Callable[..., Any]:
    """The machine code of `_find`, which is called with no look at its arguments' types."""
    find: Any = _find
    return find.compile((_OBJECT,) * find.py_func.__code__.co_argcount)
