"""Python's own objects, as compiled code that holds the GIL sees them.

An object is known by its address, which is what `id` gives. A few fields of its struct are read
directly, if a check finds them where we expect (`USABLE`). Every change goes through the C API.
Anything unexpected makes a reader give up, and the board goes the general way.
"""

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from fastlife._kernels import pacing
from fastlife._kernels.machine.heap import words_at
from fastlife._kernels.machine.jit import inline, typed_once
from fastlife._kernels.machine.vector import call, primitive

_OBJECT, _I32, _I64 = ir.IntType(8).as_pointer(), ir.IntType(32), ir.IntType(64)
_WORD = types.int64

# Where an object keeps its type, and a list its length and items, in words.
TYPE, LENGTH = object.__basicsize__ // 8 - 1, object.__basicsize__ // 8
ITEMS = LENGTH + 1


def word_at(address: int, index: int) -> int:
    """One word of memory, for checking where an object keeps something."""
    return ctypes.c_int64.from_address(address + 8 * index).value


def _layout_is_known() -> bool:
    """Whether the offsets give what the public API does. No pointer is followed until the last."""
    items, pair = [None, ..., int], (None, ...)
    capacity = (items.__sizeof__() - list.__basicsize__) // 8
    return (
        list.__basicsize__ == 8 * (ITEMS + 2)
        and word_at(id(items), TYPE) == id(list)
        and word_at(id(items), LENGTH) == len(items)
        and word_at(id(items), ITEMS + 1) == capacity
        and word_at(id(pair), TYPE) == id(tuple)
        and word_at(id(pair), LENGTH) == len(pair)
        and word_at(word_at(id(items), ITEMS), 1) == id(...)
    )


# Without the GIL another thread could change an object while it is read. The variable is for tests.
USABLE = (
    not os.environ.get("_FASTLIFE_NO_STRUCTS")
    and sys.implementation.name == "cpython"
    and getattr(sys, "_is_gil_enabled", lambda: True)()
    and _layout_is_known()
)

with_gil: Callable[..., Callable[..., Any]] = functools.partial(typed_once, nogil=False)


def _api(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """A function of Python's C API, with addresses as numbers."""

    def emit(builder: Any, *words: Any) -> Any:
        pairs = zip(words, parameters, strict=True)
        given = (builder.inttoptr(w, kind) if kind == _OBJECT else w for w, kind in pairs)
        value = call(builder, name, result, *given)
        if result == ir.VoidType():
            return _I64(0)
        return builder.ptrtoint(value, _I64) if result == _OBJECT else builder.sext(value, _I64)

    emit.__name__ = name
    return primitive(_WORD, *[_WORD] * len(parameters))(emit)


retain = _api("Py_IncRef", ir.VoidType(), _OBJECT)
let_go = _api("Py_DecRef", ir.VoidType(), _OBJECT)
_failed = _api("PyErr_Occurred", _OBJECT)
_clear_error = _api("PyErr_Clear", ir.VoidType())
iterator = _api("PyObject_GetIter", _OBJECT, _OBJECT)
next_item = _api("PyIter_Next", _OBJECT, _OBJECT)
_tuple_item = _api("PyTuple_GetItem", _OBJECT, _OBJECT, _I64)
_new_tuple = _api("PyTuple_New", _OBJECT, _I64)
_set_tuple_item = _api("PyTuple_SetItem", _I32, _OBJECT, _I64, _OBJECT)
set_list_item = _api("PyList_SetItem", _I32, _OBJECT, _I64, _OBJECT)
_value_of = _api("PyLong_AsLongLong", _I64, _OBJECT)
_new_int = _api("PyLong_FromLongLong", _OBJECT, _I64)
add_to_set = _api("PySet_Add", _I32, _OBJECT, _OBJECT)
_save_thread = _api("PyEval_SaveThread", _OBJECT)
_restore_thread = _api("PyEval_RestoreThread", ir.VoidType(), _OBJECT)


@inline
def drop_gil(cell_updates: int) -> int:
    """Let other threads run until `retake_gil`, unless the work is too short to repay that."""
    return _save_thread() if cell_updates > pacing.UPDATES_WITH_GIL else 0


@inline
def retake_gil(dropped: int) -> None:
    """The reverse of `drop_gil`, given what that returned."""
    if dropped:
        _restore_thread(dropped)


@inline
def _is(item: int, kind: int) -> bool:
    return bool(words_at(item)[TYPE] == kind)


@inline
def read_pair(item: int, kinds: tuple[int, int]) -> tuple[bool, int, int]:
    """Whether an object is a tuple of two 64-bit ints, given those two types, and their values."""
    if not (_is(item, kinds[0]) and words_at(item)[LENGTH] == 2):
        return False, 0, 0
    first, second = _tuple_item(item, 0), _tuple_item(item, 1)
    if not (_is(first, kinds[1]) and _is(second, kinds[1])):
        return False, 0, 0
    row, column = _value_of(first), _value_of(second)
    return not ((row == -1 or column == -1) and went_wrong()), row, column


@inline
def add_pair(pairs: int, row: int, column: int) -> bool:
    """Add a tuple to a set, unless memory runs out."""
    pair, first, second = _new_tuple(2), _new_int(row), _new_int(column)
    if not (pair and first and second):
        for made in (pair, first, second):
            let_go(made)
        return not went_wrong()
    _set_tuple_item(pair, 0, first)
    _set_tuple_item(pair, 1, second)
    added = add_to_set(pairs, pair) == 0
    let_go(pair)
    return added or not went_wrong()


@inline
def went_wrong() -> bool:
    """Whether a call has set an error, which is then forgotten."""
    failed = _failed() != 0
    _clear_error()
    return failed
