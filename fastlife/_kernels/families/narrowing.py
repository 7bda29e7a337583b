"""Calling `in_place` from Python, for an array of any integers.

Cells that are wider than a byte are narrowed into scratch, stepped there, and widened again.
Adjacent rows are converted as one run, so that a short row wastes no part of a vector.
"""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from fastlife._kernels.cells.byte_vectors import WIDTH
from fastlife._kernels.cells.cpython import drop_gil, retake_gil
from fastlife._kernels.cells.halo_map import Ends, ends_at, ends_of
from fastlife._kernels.cells.masked import emit_load
from fastlife._kernels.cells.strides import Pointer, entry_for_dtype, row_of, rows_are_adjacent
from fastlife._kernels.machine.heap import address_of, allocate, bytes_at, release, start_of
from fastlife._kernels.machine.intrinsics import ANY_ARRAY, I32, primitive
from fastlife._kernels.machine.jit import helper, inline, kernel
from fastlife._kernels.machine.vector import LLVM_VECTOR, VECTOR, store
from fastlife._model.aliases import Cells, Ints
from fastlife._model.errors import UnexpectedCell
from fastlife._model.task import Task

from . import in_place, totals
from .in_place import ByteRows

# The settings are two numbers, the `Ends` of each axis, and then the rule's tables.
_GENERATIONS = 0
_STATES = 1
_DOWN = 2
_ACROSS = _DOWN + len(Ends._fields)
_TABLES = _ACROSS + len(Ends._fields)


def stepper(task: Task) -> Callable[..., None]:
    """A bare call that does a task, or raises `UnexpectedCell` with no cell changed."""
    rule = totals.as_generations(task.rule)
    height, width = task.board_shape
    ends = *ends_of(task.edges.down, height), *ends_of(task.edges.across, width)
    numbers = np.array([task.generations, rule.states, *ends], np.int64)
    settings = np.concatenate([numbers, totals.encoded(rule).view(np.int64)])
    return MethodType(_entry(task.dtype), settings)  # which is quicker than `partial`


@functools.cache
def _entry(dtype: np.dtype[Any]) -> Callable[..., None]:
    run = _run_bytes if dtype.itemsize == 1 else _run_wide
    nothing_to_do = np.zeros(_TABLES + 2 * WIDTH // 8, np.int64)
    nothing_to_do[_STATES] = 2
    return entry_for_dtype(run, dtype, nothing_to_do)


@functools.partial(kernel, nogil=False)
def _run_bytes(settings: Ints, cells: Cells) -> None:
    gil = drop_gil(settings[_GENERATIONS] * cells.size)
    is_good = _advance(settings, in_place.rows_of(cells))
    retake_gil(gil)
    if not is_good:
        raise UnexpectedCell


@functools.partial(kernel, nogil=False)
def _run_wide(settings: Ints, cells: Cells) -> None:
    words = (cells.size + WIDTH) // 8 + 1  # narrowing writes whole vectors
    memory = allocate(words)
    if not memory:
        raise MemoryError("there is no memory left for a copy of the board")
    copy = start_of(memory)
    height, width = cells.shape
    runs, count = (1, height * width) if rows_are_adjacent(cells) else (height, width)

    gil = drop_gil(settings[_GENERATIONS] * cells.size)
    for y in range(runs):
        _narrow(row_of(cells, y), bytes_at(copy + y * count), count)
    is_good = _advance(settings, ByteRows(copy, width, height, width))
    if is_good:
        for y in range(runs):
            _widen(bytes_at(copy + y * count), row_of(cells, y), count)
    retake_gil(gil)
    release(memory, words)
    if not is_good:
        raise UnexpectedCell


@helper
def _advance(settings: Ints, rows: ByteRows) -> bool:
    """Returns False if a cell is bad."""
    down = ends_at(settings, _DOWN)
    across = ends_at(settings, _ACROSS)
    tables = totals.tables_at(address_of(settings, _TABLES))
    generations = settings[_GENERATIONS]
    states = settings[_STATES]
    return in_place.advance(rows, generations, down, across, tables, states, two_states=False)


@inline
def _narrow(cells: Pointer, target: Pointer, count: int) -> None:
    tail = count & -WIDTH
    for x in range(0, tail, WIDTH):
        store(target, x, _load_saturated(cells, x, WIDTH))
    if tail < count:
        store(target, tail, _load_saturated(cells, tail, count - tail))


@inline
def _widen(source: Pointer, cells: Pointer, count: int) -> None:
    for x in range(count):  # LLVM vectorises this
        cells[x] = source[x]


@primitive(VECTOR, ANY_ARRAY, types.int64, types.int64)
def _load_saturated(builder: Any, cells: Any, at: Any, count: Any) -> Any:
    """Cells as signed bytes. One that does not fit becomes a byte that is no state either."""
    values = emit_load(builder, cells, at, count, WIDTH)
    if values.type.element.width == 64:  # AVX2 cannot saturate so wide a lane, but only its halves
        halves = builder.bitcast(values, ir.VectorType(I32, 2 * WIDTH))
        values = builder.bitcast(_emit_halved(builder, halves), ir.VectorType(I32, WIDTH))
    while values.type.element.width > 8:
        values = _emit_halved(builder, values)
    return builder.bitcast(values, LLVM_VECTOR)


def _emit_halved(builder: Any, values: Any) -> Any:
    """Emit lanes of half the width, with signed saturation."""
    bits = values.type.element.width // 2
    count = values.type.count
    for comparison, limit in ("<", (1 << (bits - 1)) - 1), (">", -1 << (bits - 1)):
        limits = values.type([limit] * count)
        values = builder.select(builder.icmp_signed(comparison, values, limits), values, limits)
    return builder.trunc(values, ir.VectorType(ir.IntType(bits), count))
