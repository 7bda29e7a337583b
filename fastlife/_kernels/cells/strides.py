"""Users' 2-D arrays with any strides, so that a view is stepped where it lies.

A row is reached through a pointer, so rows may be any distance apart, as in a window or a flipped
array. The cells within a row may be apart too, as in one channel of an image. Their **spacing** is
then not 1, and they are gathered into a small buffer to be read, and scattered from it afterwards.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from fastlife._kernels.machine.fallback import optional
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.intrinsics import ANY_ARRAY, I8, I32, address, primitive
from fastlife._kernels.machine.jit import entry_point, inline
from fastlife._kernels.machine.processor import CACHE_LINE_BYTES
from fastlife._kernels.machine.scalars import item_size, poke, prefetch
from fastlife._kernels.machine.vector import LLVM_VECTOR, VECTOR, load, store
from fastlife._model.aliases import Array, Cells

from .byte_vectors import WIDTH
from .masked import HAS_MASKED_BYTES, emit_masked_store

Pointer = Any  # to cells

# The spacing of one channel of an image.
_RGB = 3
_RGBA = 4

BUFFER_CELLS = 384  # of up to a word each, which `allocate` takes from the stack


def any_view(dtype: np.dtype[Any]) -> Array:
    """An example for `entry_point`, which makes a kernel take arrays with any strides."""
    return np.zeros((2, 4), dtype)[:, ::2]


def entry_for_dtype(
    kernel: Callable[..., Any], dtype: np.dtype[Any], *examples: Any
) -> Callable[..., Any]:
    """An `entry_point` whose last argument is an array of this dtype, seen as signed integers.

    Making that view of a board takes longer than stepping a small one. So the board is passed as it
    is, provided that Numba accepts any dtype of the right size. That is tried with one dead cell,
    and with the examples as the other arguments.
    """
    integers = np.dtype(f"i{dtype.itemsize}")
    entry = entry_point(kernel, *examples, any_view(integers))
    with optional("arrays without a view of them"):
        entry(*examples, np.zeros((1, 1), dtype))
        return entry

    def through_a_view(*arguments: Any) -> Any:
        *others, cells = arguments
        return entry(*others, cells.view(integers))

    return through_a_view


def _cells_at(_typing: Any, cells: Any, _address: Any) -> Any:
    """`cells_at(cells, address)` is a pointer to cells of the same type."""
    pointer_type = types.CPointer(cells.dtype)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        _, location = arguments
        return builder.inttoptr(location, context.get_value_type(pointer_type))

    return pointer_type(cells, types.int64), generate


cells_at: Callable[[Cells, int], Pointer] = intrinsic(_cells_at)


@inline
def row_of(cells: Cells, y: int) -> Pointer:
    """The first cell of a row."""
    return cells_at(cells, address_of(cells, 0) + y * cells.strides[0])


@inline
def rows_are_adjacent(cells: Cells) -> bool:
    """Whether each row, if its spacing is 1, starts where the last one ends."""
    return cells.strides[0] == cells.shape[1] * item_size(cells)


@inline
def has_gaps(cells: Cells) -> bool:
    """Whether the spacing is other than 1."""
    return cells.strides[1] != item_size(cells)


def _every_nth_byte(spacing: int) -> Callable[..., Any]:
    """A load of `WIDTH` bytes that are so far apart. It also reads the gap after the last."""

    @primitive(VECTOR, ANY_ARRAY, types.int64)
    def load_spaced(builder: Any, row: Any, at: Any) -> Any:
        span = builder.load(address(builder, row, at, ir.VectorType(I8, spacing * WIDTH)), align=1)
        places = ir.VectorType(I32, WIDTH)(list(range(0, spacing * WIDTH, spacing)))
        return builder.bitcast(builder.shuffle_vector(span, span, places), LLVM_VECTOR)

    return load_spaced


def _to_every_nth_byte(spacing: int) -> Callable[..., Any]:
    """The reverse, as a store whose mask leaves out the gaps."""

    @primitive(types.none, ANY_ARRAY, types.int64, VECTOR)
    def store_spaced(builder: Any, row: Any, at: Any, vector: Any) -> None:
        span = range(spacing * WIDTH)
        cells = builder.bitcast(vector, ir.VectorType(I8, WIDTH))
        places = ir.VectorType(I32, len(span))([n // spacing for n in span])
        wanted = ir.VectorType(ir.IntType(1), len(span))([int(n % spacing == 0) for n in span])
        spread = builder.shuffle_vector(cells, cells, places)
        emit_masked_store(builder, address(builder, row, at, spread.type), spread, wanted)

    return store_spaced


_load_rgb = _every_nth_byte(_RGB)
_load_rgba = _every_nth_byte(_RGBA)
_store_rgb = _to_every_nth_byte(_RGB)
_store_rgba = _to_every_nth_byte(_RGBA)


@inline
def _spaced_from(cells: Cells, y: int, x: int) -> tuple[Pointer, int, int]:
    """A pointer to a cell, the spacing, and how many cells from there on a buffer would take."""
    spacing = cells.strides[1] // item_size(cells)
    first = cells_at(cells, address_of(row_of(cells, y), x * spacing))
    return first, spacing, min(BUFFER_CELLS, cells.shape[1] - x)


@inline
def gather(cells: Cells, y: int, x: int, buffer: Pointer) -> int:
    """Fill a buffer from a place in a row, or up to the row's end. Returns how many cells."""
    source, spacing, count = _spaced_from(cells, y, x)
    done = 0
    if item_size(cells) == 1 and _RGB <= spacing <= _RGBA:
        # A row's last cell is left for the loop below, since no gap need follow it.
        done = min(count, cells.shape[1] - x - 1) & -WIDTH
        for n in range(0, done, WIDTH):
            at = n * spacing
            store(buffer, n, _load_rgb(source, at) if spacing == _RGB else _load_rgba(source, at))
    for n in range(done, count):
        buffer[n] = source[n * spacing]
    return count


@inline
def prefetch_spaced(cells: Cells, y: int, x: int) -> None:
    """Prefetch what `gather` would read, which need not be in the array."""
    source, spacing, count = _spaced_from(cells, y, x)
    for n in range(0, count, CACHE_LINE_BYTES // _RGBA):
        prefetch(source, n * spacing)


@inline
def scatter(cells: Cells, y: int, x: int, buffer: Pointer) -> None:
    """The reverse of `gather`. It never rewrites a gap, which another thread may be using."""
    target, spacing, count = _spaced_from(cells, y, x)
    if HAS_MASKED_BYTES and item_size(cells) == 1 and _RGB <= spacing <= _RGBA:
        _store_masked(target, spacing, count, buffer)
    elif spacing == _RGB:  # once inlined, a constant spacing saves an addition for every store
        _store_spaced(target, _RGB, count, buffer)
    elif spacing == _RGBA:
        _store_spaced(target, _RGBA, count, buffer)
    else:
        _store_spaced(target, spacing, count, buffer)


@inline
def _store_masked(target: Pointer, spacing: int, count: int, buffer: Pointer) -> None:
    for n in range(0, count & -WIDTH, WIDTH):
        if spacing == _RGB:
            _store_rgb(target, n * spacing, load(buffer, n))
        else:
            _store_rgba(target, n * spacing, load(buffer, n))
    for n in range(count & -WIDTH, count):
        target[n * spacing] = buffer[n]


@inline
def _store_spaced(target: Pointer, spacing: int, count: int, buffer: Pointer) -> None:
    """Stores set the pace, so long as there is only one load for each word of cells."""
    size = item_size(target)
    in_a_word = 8 // size
    for first in range(0, count & -in_a_word, in_a_word):
        word = words_at(address_of(buffer, first))[0]
        for n in range(in_a_word):
            poke(target, (first + n) * spacing, word >> (8 * size * n))
    for n in range(count & -in_a_word, count):
        target[n * spacing] = buffer[n]
