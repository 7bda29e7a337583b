"""Reading and writing a list of lists through Python's C API, with the GIL held.

There is only one object for each of 0, 1, False and True, so a cell is known by its address, which
is what `id` gives. Anything else makes `read` give up, and the board goes the general way.
"""

import functools
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from fastlife._kernels.machine.jit import kernel
from fastlife._kernels.machine.vector import call, peek, poke, primitive
from fastlife._model.aliases import Cells

_OBJECT, _SIZE = ir.IntType(8).as_pointer(), ir.IntType(64)
_WORD = types.int64

_with_gil: Callable[[Callable[..., Any]], Callable[..., Any]] = functools.partial(
    kernel, nogil=False
)


@primitive(_WORD, _WORD)
def _length(builder: Any, row: Any) -> Any:
    return call(builder, "PyList_Size", _SIZE, builder.inttoptr(row, _OBJECT))


@primitive(_WORD, _WORD, _WORD)
def _item(builder: Any, row: Any, index: Any) -> Any:
    item = call(builder, "PyList_GetItem", _OBJECT, builder.inttoptr(row, _OBJECT), index)
    return builder.ptrtoint(item, _SIZE)


@primitive(types.none, _WORD, _WORD, _WORD)
def _set_item(builder: Any, row: Any, index: Any, item: Any) -> None:
    row, item = builder.inttoptr(row, _OBJECT), builder.inttoptr(item, _OBJECT)
    call(builder, "Py_IncRef", ir.VoidType(), item)
    call(builder, "PyList_SetItem", ir.IntType(32), row, index, item)


@primitive(types.none)
def _clear_error(builder: Any) -> None:
    """The calls above refuse what is not a list, and indices out of range, by setting an error."""
    call(builder, "PyErr_Clear", ir.VoidType())


@_with_gil
def read(board: int, zero: int, one: int, cells: Cells) -> bool:
    """Fill `cells`, if the board is lists of that shape that hold only these two objects."""
    height, width = cells.shape
    for r in range(height):
        row = _item(board, r)
        if not row or _length(row) != width:
            _clear_error()
            return False
        strangers = False
        for c in range(width):
            cell = _item(row, c)
            poke(cells, r * width + c, cell == one)
            strangers |= (cell != one) & (cell != zero)
        if strangers:
            return False
    return True


@_with_gil
def write(board: int, zero: int, one: int, cells: Cells) -> None:
    """The reverse of `read`."""
    height, width = cells.shape
    for r in range(height):
        row = _item(board, r)
        for c in range(width if row else 0):
            _set_item(row, c, one if peek(cells, r * width + c) else zero)
    _clear_error()
