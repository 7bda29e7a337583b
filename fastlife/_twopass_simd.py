"""The tuned twin of `_twopass.py`: the same two passes, a vector of cells at a time.

Pass one marks a dying cell 2 and a newborn cell -1, and pass two resolves the marks. Each thread
takes one band of rows, and `_kernels/cells/twopass/` does the work on those rows.

This version also takes any rule, edges and dtype. The board is the caller's own memory, seen as
signed integers in which a live cell is `one`: 1, or the bits of 1.0, or whatever the caller chose.

It checks the cells too, with no extra pass. Each row is checked just before it is marked, and since
a mark still says what its cell was, a bad cell anywhere can undo all the marks made so far.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._kernels import pacing
from ._kernels.cells.byte_vectors import WIDTH
from ._kernels.cells.cpython import drop_gil, retake_gil
from ._kernels.cells.strides import entry_for_dtype
from ._kernels.cells.twopass.by_table import mark_by_table
from ._kernels.cells.twopass.by_totals import mark_by_totals
from ._kernels.cells.twopass.resolve import resolve_rows, unmark_rows
from ._kernels.cells.twopass.scratch import band_scratch, scratch_words
from ._kernels.cells.twopass.settings import SETTINGS, settings_for
from ._kernels.machine import backoff
from ._kernels.machine.heap import allocate, release
from ._kernels.machine.jit import helper, inline, njit, without_threads
from ._kernels.machine.thread_pool import Threaded, prange, signed, threads_in_use
from ._kernels.machine.threads import chunk_range
from ._model.aliases import Array, Cells, Shape
from ._model.errors import UnexpectedCell

# What `batch_size` charges, in bit-packed cell updates, which are the unit of `pacing`.
_CELL_COST = 64  # one generation of a cell
_BARRIERS_COST = 3_000_000  # waiting for the threads, twice in a generation


@njit(parallel=True)  # Numba's, with our cache and options (see `jit`)
def parallel(bands: int, settings: Array, generations: int, board: Cells) -> int:
    """Advance a board, with a thread for each band of rows. Returns the generations done.

    That is fewer than were asked for if `backoff`, which times each pass, finds the machine busy.
    """
    memory = allocate(scratch_words(board, bands))
    if not memory:
        raise MemoryError("there is no memory left for a few rows of scratch")
    height, width = board.shape
    gil = drop_gil(generations * height * (width + WIDTH))

    done = 0
    bad_bands = 0
    while done < generations:
        clock = backoff.start_loop(bands)
        for band in prange(bands):  # pass one: mark
            bad_bands += not _mark_band(board, signed(band), bands, settings, memory, clock)
        backoff.finish_loop(bands, clock)

        if bad_bands:
            _unmark_bands(board, bands, settings, memory)
            break

        clock = backoff.start_loop(bands)
        for band in prange(bands):  # pass two: resolve
            _resolve_band(board, signed(band), bands, settings, clock)
        backoff.finish_loop(bands, clock)

        done += 1
        if bands > 1 and done < generations and not backoff.may_use_threads():
            break

    retake_gil(gil)
    release(memory, scratch_words(board, bands))
    if bad_bands:
        raise UnexpectedCell
    return done


serial = without_threads(parallel, nogil=False)


@helper
def _mark_band(
    board: Cells, band: int, bands: int, settings: Array, memory: int, clock: int
) -> bool:
    """Pass one. Returns False if it stopped short of a bad cell."""
    began = backoff.read(clock)
    top, bottom = chunk_range(len(board), band, bands)
    scratch = band_scratch(board, memory, band)
    if settings[0].by_totals:
        first_unmarked = mark_by_totals(board, top, bottom, scratch, settings[0])
    else:
        first_unmarked = mark_by_table(board, top, bottom, scratch, settings[0])
    scratch.first_unmarked[0] = first_unmarked
    backoff.finish_chunk(band, clock, began)
    return first_unmarked == bottom


@inline
def _resolve_band(board: Cells, band: int, bands: int, settings: Array, clock: int) -> None:
    """Pass two."""
    began = backoff.read(clock)
    top, bottom = chunk_range(len(board), band, bands)
    resolve_rows(board, top, bottom, settings[0].one)
    backoff.finish_chunk(band, clock, began)


@helper
def _unmark_bands(board: Cells, bands: int, settings: Array, memory: int) -> None:
    """Undo pass one, as far as it went in each band."""
    for band in range(bands):
        top, _ = chunk_range(len(board), band, bands)
        first_unmarked = band_scratch(board, memory, band).first_unmarked[0]
        unmark_rows(board, top, first_unmarked, settings[0].one)


# The rest is for calling the kernel from Python, which `_backends/simd.py` does.

settings = functools.lru_cache(maxsize=256)(settings_for)


def batch_size(shape: Shape, generations: int, threads: int) -> int:
    """How many of the generations to run in one call, so that Ctrl-C is answered promptly."""
    height, width = shape
    cost = _CELL_COST * height * (width + WIDTH)  # the ends of a row take about one vector more
    if threads > 1:
        cost += _BARRIERS_COST
    return pacing.steps_per_call(cost, generations)


@functools.cache
def machine_code(kernel: Callable[..., int], dtype: np.dtype[Any]) -> Callable[..., int]:
    """`serial` or `parallel`, compiled for boards of one dtype."""
    bands, generations = 1, 0
    return entry_for_dtype(kernel, dtype, bands, np.zeros(1, SETTINGS), generations)


@functools.cache
def kernel_for(dtype: np.dtype[Any]) -> Threaded[int]:
    """The parallel kernel, with the serial one for whenever threads cannot be used."""

    def on_one_thread(_bands: int, *arguments: Any) -> int:
        return machine_code(serial, dtype)(1, *arguments)

    def first_time_on_threads(*arguments: Any) -> int:
        kernel.parallel = machine_code(parallel, dtype)
        return kernel.parallel(*arguments)

    kernel = Threaded(on_one_thread, first_time_on_threads)
    return kernel


def warm_parallel(dtype: np.dtype[Any]) -> None:
    """Compile the parallel kernel, which a step would not do during a pause (see `backoff`)."""
    if threads_in_use() > 1:
        machine_code(parallel, dtype)
