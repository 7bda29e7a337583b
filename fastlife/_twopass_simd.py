"""The tuned twin of `_twopass.py`: the same two passes, a vector of cells at a time.

Pass one marks a dying cell 2 and a newborn cell -1, and pass two resolves the marks. This version
also takes any rule, edges and dtype, and checks the cells at no cost: each row is checked just
before it is marked, and a bad cell anywhere undoes the marks made so far.

The board is the caller's own memory, seen as signed integers in which a live cell is `one`: 1, or
the bits of 1.0, or whatever the caller chose. `_kernels/cells/marks.py` does the work on each row,
or `lookups.py` beside it if the rule does not go by totals or the edges are twisted.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._kernels import pacing
from ._kernels.cells.byte_vectors import WIDTH
from ._kernels.cells.cpython import drop_gil, retake_gil
from ._kernels.cells.twopass.by_table import lookup_settings, mark_triples, read_triples
from ._kernels.cells.twopass.by_totals import (
    BY_TABLE,
    ONE,
    Pointer,
    mark_pair,
    open_lines,
    recall_row,
    resolve_rows,
    row_of,
    scratch_words,
    settings_for,
    spare_row,
    unmark_rows,
)
from ._kernels.machine import backoff
from ._kernels.machine.fallback import optional
from ._kernels.machine.heap import allocate, release, start_of, words_at
from ._kernels.machine.jit import entry_point, helper, inline, njit, without_threads
from ._kernels.machine.threads import Threaded, chunk_range, prange, signed, threads_in_use
from ._kernels.machine.vector import poke
from ._model.aliases import Cells, Ints, Shape
from ._model.edges import Edges
from ._model.errors import UnexpectedCell
from ._model.rule import Rule

BYTE_COST = 64  # a cell in the two-pass kernels
BARRIER_COST = 3_000_000  # the barriers of one two-pass generation on threads

_CACHE_LINE = 64


@inline
def _mark_by_totals(board: Cells, top: int, bottom: int, scratch: int, settings: Ints) -> int:
    lines, nowhere = open_lines(board, scratch), spare_row(board, scratch, 0)
    above, below = spare_row(board, scratch, 1), spare_row(board, scratch, 2)
    recall_row(board, top - 1, above, settings)
    recall_row(board, bottom, below, settings)

    def source(r: int) -> Pointer:
        return above if r < top else below if r >= bottom else row_of(board, r)

    def target(r: int) -> Pointer:
        return row_of(board, r) if top <= r < bottom else nowhere

    for r in range(top - 4, bottom, 2):  # reading runs two pairs ahead
        rows, ahead = (target(r), target(r + 1)), (source(r + 2), source(r + 3))
        if not mark_pair(board, rows, ahead, lines, settings):
            return max(top, r + 2)
        lines = lines[2], lines[0], lines[1]
    return bottom


@inline
def _mark_by_table(board: Cells, top: int, bottom: int, scratch: int, settings: Ints) -> int:
    lines, spare = open_lines(board, scratch), spare_row(board, scratch, 0)
    for r in range(top - 1, bottom + 1):
        lines = lines[1], lines[2], lines[0]
        if not read_triples(board, r, top <= r < bottom, spare, lines[2], settings):
            return max(top, r - 1)
        if r > top:
            mark_triples(board, r - 1, lines, settings)
    return bottom


@helper
def _mark_rows(board: Cells, top: int, bottom: int, scratch: int, settings: Ints) -> bool:
    """Mark a band of rows, or stop short of a bad cell. The scratch's first word gets the row."""
    if settings[BY_TABLE]:
        reached = _mark_by_table(board, top, bottom, scratch + _CACHE_LINE, settings)
    else:
        reached = _mark_by_totals(board, top, bottom, scratch + _CACHE_LINE, settings)
    poke(words_at(scratch), 0, reached)
    return reached == bottom


@njit(parallel=True)
def parallel(threads: int, settings: Ints, generations: int, board: Cells) -> int:
    """Advance a board, with a band of its rows for each thread. Returns the generations done.

    It stops early if the threads are losing time.
    """
    height, one, size = len(board), settings[ONE], _CACHE_LINE + 8 * scratch_words(board)
    memory = allocate(threads * size // 8)
    if not memory:
        raise MemoryError("there is no memory left for a few rows of scratch")
    scratch, failures = start_of(memory), 0
    gil = drop_gil(generations * height * (board.shape[1] + WIDTH))

    done = 0
    while done < generations:
        clock = backoff.start_loop(threads)
        for band in prange(threads):  # pass one
            began = backoff.read(clock)
            top, bottom = chunk_range(height, signed(band), threads)
            failures += not _mark_rows(board, top, bottom, scratch + size * signed(band), settings)
            backoff.finish_chunk(signed(band), clock, began)
        backoff.finish_loop(threads, clock)

        if failures:
            for n in range(threads):
                first, reached = chunk_range(height, n, threads)[0], words_at(scratch + size * n)[0]
                unmark_rows(board, first, reached, one)
            break

        clock = backoff.start_loop(threads)
        for band in prange(threads):  # pass two
            began = backoff.read(clock)
            top, bottom = chunk_range(height, signed(band), threads)
            resolve_rows(board, top, bottom, one)
            backoff.finish_chunk(signed(band), clock, began)
        backoff.finish_loop(threads, clock)

        done += 1
        if threads > 1 and not backoff.may_use_threads():
            break

    retake_gil(gil)
    release(memory, threads * size // 8)
    if failures:
        raise UnexpectedCell
    return done


serial = without_threads(parallel, nogil=False)


@functools.cache
def machine_code(kernel: Callable[..., int], dtype: np.dtype[Any]) -> Callable[..., int]:
    """A kernel for boards of one dtype, which it sees as signed integers."""
    kind, settings = np.dtype(f"i{dtype.itemsize}"), np.zeros(ONE + 1, np.int64)
    entry = entry_point(kernel, 1, settings, 0, np.zeros((1, 1), kind))
    with optional("arrays without a view of them"):  # which costs more than a small step
        entry(1, settings, 0, np.zeros((1, 1), dtype))
        return entry
    return lambda *arguments: entry(*arguments[:-1], arguments[-1].view(kind))


def warm_parallel(dtype: np.dtype[Any]) -> None:
    """Compile the parallel kernel, which a step would not do during a pause (see `backoff`)."""
    if threads_in_use() > 1:
        machine_code(parallel, dtype)


@functools.lru_cache(maxsize=256)
def settings(rule: Rule, edges: Edges, shape: Shape, one: int) -> Ints:
    """A rule, edges and live value, as the kernels take them."""
    packed = settings_for(rule, edges, shape, one)
    if packed[BY_TABLE]:
        return np.append(packed, lookup_settings(rule, edges, shape))
    return packed


def batch_size(shape: Shape, generations: int, threads: int) -> int:
    """How many of some generations to run in one call."""
    cost = BYTE_COST * shape[0] * (shape[1] + WIDTH)
    return pacing.steps_per_call(cost + BARRIER_COST * (threads > 1), generations)


@functools.cache
def kernel_for(dtype: np.dtype[Any]) -> Threaded[int]:
    """The parallel kernel, with the serial one for whenever threads cannot be used."""

    def on_one_thread(_threads: int, *arguments: Any) -> int:
        return machine_code(serial, dtype)(1, *arguments)

    def on_threads(*arguments: Any) -> int:
        return machine_code(parallel, dtype)(*arguments)

    return Threaded(on_one_thread, on_threads)
