"""One generation of a user's array, packed, stepped and unpacked in one pass over memory.

A single generation of a large board is limited by the speed of memory. So each thread packs a few
rows of its band, steps them, and writes them back while they are still in its cache. The packed
rows are kept, so that the array can be restored if a bad cell turns up further on.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells import packing
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.cells.packing import (
    LOOKING_AHEAD,
    PLAINLY,
    pack_rows,
    unpack_rows,
)
from fastlife._kernels.cells.strides import any_view
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.thread_pool import Threaded
from fastlife._kernels.machine.threads import ALONE, Team, chunk_range, for_teams, in_parallel
from fastlife._model.aliases import Cells, Words
from fastlife._model.errors import UnexpectedCell
from fastlife._model.task import Task

from .bitboard import Bitboard
from .geometry import block_rows
from .halos import fill_halo_rows
from .shifts import CacheBlock, step_block
from .state import ARRAYS_PER_CHUNK, STATE, Buffers, Geometry, State, StateArray, geometry_of

ONE_PASS_BYTES = 1 << 17  # how much of the user's array is taken at once, to stay in the L2 cache


class _Arrays(NamedTuple):
    """The user's arrays, which may be the same one, and how to go through them."""

    source: Cells
    target: Cells
    one: int  # the value of a live cell
    rows_at_once: int
    prefetching: int  # see `packing`


@inline
def _sums_at(board: Geometry, chunk: int) -> int:
    """Where a chunk's scratch starts. When it has finished, that word is the row it reached."""
    return ARRAYS_PER_CHUNK * board.sums_words * chunk


@inline
def _row_address(packed: Words, board: Geometry, y: int) -> int:
    return address_of(packed, board.origin + y * board.stride)


@helper
def _pass_chunk(
    chunk: int, chunks: int, arrays: _Arrays, buffers: Buffers, board: Geometry, rule: Words
) -> None:
    """Step one band, or stop short of a bad cell."""
    source, target, one, rows_at_once, prefetching = arrays
    top, bottom = chunk_range(len(source), chunk, chunks)
    sums_at = _sums_at(board, chunk)
    result_at = sums_at + 2 * board.sums_words  # the array after the sums
    while top < bottom:
        stop = min(top + rows_at_once, bottom)
        # Packing keeps a row ahead of stepping, and the band's outer rows are packed already.
        first, end = top + 1, min(stop + 1, bottom - 1)
        packed_at = _row_address(buffers.cells, board, first)
        if not pack_rows(source, one, first, end, packed_at, prefetching):
            break
        block = CacheBlock(top * board.stride, stop * board.stride, sums_at, result_at)
        step_block(buffers, board, block, rule)
        unpack_rows(target, one, top, stop, address_of(buffers.result, result_at), prefetching)
        top = stop
    poke(buffers.sums, sums_at, top)


@inline
def _pack_shared_rows(
    arrays: _Arrays, packed: Words, board: Geometry, state: State, chunks: int
) -> bool:
    """Pack the rows that halos and neighbouring bands read. Returns false for a bad cell."""
    for chunk in range(chunks + 1):
        if chunk < chunks:
            top, bottom = chunk_range(len(arrays.source), chunk, chunks)
            shared = top, bottom - 1
        else:
            shared = state.row_above, state.row_below
        for y in shared:
            at = _row_address(packed, board, y)
            if not pack_rows(arrays.source, arrays.one, y, y + 1, at, PLAINLY):
                return False
    return True


@kernel
def _one_pass(
    team: Team,
    array_fields: tuple[Any, ...],
    packed: Words,
    sums: Words,
    state_array: StateArray,
    rule: Words,
) -> bool:
    """Returns whether it succeeded. If not, every row that it wrote has the source's cells."""
    arrays = _Arrays(*array_fields)  # a plain tuple is quicker to pass
    state = state_array[0]
    board = geometry_of(state)
    chunks, _ = team
    if not _pack_shared_rows(arrays, packed, board, state, chunks):
        return False
    fill_halo_rows(packed, board, state)
    buffers = Buffers(cells=packed, result=sums, sums=sums, masks=words_at(state.masks))
    in_parallel(team, _pass_chunk, (arrays, buffers, board, rule))

    finished = True
    for chunk in range(chunks):
        _, bottom = chunk_range(len(arrays.source), chunk, chunks)
        finished &= peek(sums, _sums_at(board, chunk)) == bottom
    if not finished:
        for chunk in range(chunks):
            top, _ = chunk_range(len(arrays.source), chunk, chunks)
            reached = peek(sums, _sums_at(board, chunk))
            at = _row_address(packed, board, top)
            unpack_rows(arrays.target, arrays.one, top, reached, at, PLAINLY)
    return finished


@functools.cache
def _one_pass_for(dtype: np.dtype[Any]) -> Threaded[bool]:
    """The kernel for arrays of a signed integer type."""
    cells = any_view(dtype)
    words = np.zeros(0, np.uint64)
    arrays = tuple(_Arrays(cells, cells, one=1, rows_at_once=1, prefetching=PLAINLY))
    return for_teams(entry_point(_one_pass, ALONE, arrays, words, words, np.zeros(1, STATE), words))


class OnePass:
    """The kernel, set up for a task whose live cells look like `one`."""

    def __init__(self, task: Task, one: int, threads: int) -> None:
        _, width = task.shape
        rows_in_cache = ONE_PASS_BYTES // (width * task.dtype.itemsize) + 1
        self._rows_at_once = min(rows_in_cache, block_rows(words_for(width)))
        comes_from_memory = task.nbytes > packing.CACHED_BYTES
        self._prefetching = LOOKING_AHEAD if comes_from_memory and task.in_place else PLAINLY
        self._task = task
        self._one = one
        self._threads = threads

    def run(self, bits: Bitboard, source: Cells, target: Cells) -> None:
        """Write the next generation of `source` to `target`, with `bits` as scratch."""
        arrays = source, target, self._one, self._rows_at_once, self._prefetching
        scratch = bits.scratch(self._threads, self._task.rule)
        succeeded = _one_pass_for(target.dtype)(self._threads, arrays, *scratch)
        if not succeeded:
            raise UnexpectedCell
