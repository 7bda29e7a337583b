"""Python's own objects, as compiled code that holds the GIL sees them.

An object is known by its address, which is what `id` gives. A few fields of its struct are read
directly, but only if a check at import finds them where they are expected (`USABLE`). Every change
to an object goes through Python's C API. A kernel that meets anything unexpected gives up, and
Python code then handles the board.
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
from fastlife._kernels.machine.intrinsics import call, primitive
from fastlife._kernels.machine.jit import inline, typed_once

_WORD = 8  # bytes

# Where the fields of a struct are, in words.
TYPE = object.__basicsize__ // _WORD - 1  # any object's type, which ends its header
LENGTH = TYPE + 1  # a list's or a tuple's length
ITEMS = LENGTH + 1  # the address of a list's array of items


def word_at(address: int, index: int) -> int:
    """One word of memory, for checking from Python where an object keeps something."""
    return ctypes.c_int64.from_address(address + _WORD * index).value


def _layout_is_known() -> bool:
    """Whether the offsets give what the public API does. The one pointer is followed last."""
    a_list = [None, ..., int]
    a_tuple = (None, ...)
    capacity_field = ITEMS + 1  # the last of a list's fields
    capacity = (a_list.__sizeof__() - list.__basicsize__) // _WORD
    return (
        list.__basicsize__ == _WORD * (capacity_field + 1)
        and word_at(id(a_list), TYPE) == id(list)
        and word_at(id(a_list), LENGTH) == len(a_list)
        and word_at(id(a_list), capacity_field) == capacity
        and word_at(id(a_tuple), TYPE) == id(tuple)
        and word_at(id(a_tuple), LENGTH) == len(a_tuple)
        and word_at(word_at(id(a_list), ITEMS), 1) == id(a_list[1])
    )


USABLE = (
    not os.environ.get("_FASTLIFE_NO_STRUCTS")  # with which the tests try the other way
    and sys.implementation.name == "cpython"
    and getattr(sys, "_is_gil_enabled", lambda: True)()  # or an object could change as it is read
    and _layout_is_known()
)

# The decorator for a kernel that touches Python's objects.
with_gil: Callable[..., Callable[..., Any]] = functools.partial(typed_once, nogil=False)

# The C types of the API.
_VOID = ir.VoidType()
_POINTER = ir.IntType(8).as_pointer()
_I32 = ir.IntType(32)
_I64 = ir.IntType(64)


def _c_api(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """A function of Python's C API, for kernels. It takes and returns pointers as addresses."""

    def emit(builder: Any, *numbers: Any) -> Any:
        arguments = [
            builder.inttoptr(number, _POINTER) if parameter == _POINTER else number
            for number, parameter in zip(numbers, parameters, strict=True)
        ]
        value = call(builder, name, result, *arguments)
        if result == _VOID:
            return _I64(0)
        if result == _POINTER:
            return builder.ptrtoint(value, _I64)
        return builder.sext(value, _I64)

    emit.__name__ = name
    return primitive(types.int64, *[types.int64] * len(parameters))(emit)


retain = _c_api("Py_IncRef", _VOID, _POINTER)
let_go = _c_api("Py_DecRef", _VOID, _POINTER)
iterator = _c_api("PyObject_GetIter", _POINTER, _POINTER)
next_item = _c_api("PyIter_Next", _POINTER, _POINTER)
set_list_item = _c_api("PyList_SetItem", _I32, _POINTER, _I64, _POINTER)
add_to_set = _c_api("PySet_Add", _I32, _POINTER, _POINTER)
_new_tuple = _c_api("PyTuple_New", _POINTER, _I64)
_tuple_item = _c_api("PyTuple_GetItem", _POINTER, _POINTER, _I64)
_set_tuple_item = _c_api("PyTuple_SetItem", _I32, _POINTER, _I64, _POINTER)
_new_int = _c_api("PyLong_FromLongLong", _POINTER, _I64)
_int_value = _c_api("PyLong_AsLongLong", _I64, _POINTER)
_current_error = _c_api("PyErr_Occurred", _POINTER)
_clear_error = _c_api("PyErr_Clear", _VOID)
_save_thread = _c_api("PyEval_SaveThread", _POINTER)
_restore_thread = _c_api("PyEval_RestoreThread", _VOID, _POINTER)


@inline
def drop_gil(cell_updates: int) -> int:
    """Let other threads run until `retake_gil`, unless the work is too short to repay that."""
    return _save_thread() if cell_updates > pacing.UPDATES_WITH_GIL else 0


@inline
def retake_gil(thread_state: int) -> None:
    """The reverse of `drop_gil`, given what that returned."""
    if thread_state:
        _restore_thread(thread_state)


@inline
def went_wrong() -> bool:
    """Whether a call to the C API has set an error. The error is then cleared."""
    failed = _current_error() != 0
    _clear_error()
    return failed


@inline
def _type_of(item: int) -> int:
    return int(words_at(item)[TYPE])


@inline
def read_pair(item: int, type_addresses: tuple[int, int]) -> tuple[bool, int, int]:
    """Whether an object is a tuple of two ints that fit in 64 bits, and then their values.

    `type_addresses` are those of `tuple` and `int`.
    """
    tuple_type, int_type = type_addresses
    if _type_of(item) != tuple_type or words_at(item)[LENGTH] != 2:
        return False, 0, 0
    first, second = _tuple_item(item, 0), _tuple_item(item, 1)
    if _type_of(first) != int_type or _type_of(second) != int_type:
        return False, 0, 0
    row, column = _int_value(first), _int_value(second)
    overflowed = (row == -1 or column == -1) and went_wrong()  # -1 is also how the API fails
    return not overflowed, row, column


@inline
def add_pair(cells: int, row: int, column: int) -> bool:
    """Add the tuple `(row, column)` to a set. Returns False if memory ran out."""
    pair = _new_tuple(2)
    first, second = _new_int(row), _new_int(column)
    if not (pair and first and second):
        for made in (pair, first, second):
            let_go(made)  # which ignores a null
        return not went_wrong()
    _set_tuple_item(pair, 0, first)  # the tuple takes over these two references
    _set_tuple_item(pair, 1, second)
    added = add_to_set(cells, pair) == 0
    let_go(pair)
    return added or not went_wrong()
