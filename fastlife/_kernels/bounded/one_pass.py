"""One generation of a user's array, packed, stepped and unpacked in one pass over memory.

A single generation of a large board is bound by memory. So each thread packs a few rows, steps them
and writes them back while they are still in its cache. The packed rows are kept, as the way back if
a bad cell turns up later.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells import packing
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.cells.packing import (
    LOOKING_AHEAD,
    PLAINLY,
    STREAMED,
    finish_streaming,
    pack_rows,
    unpack_rows,
)
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel
from fastlife._kernels.machine.threads import (
    ALONE,
    Team,
    Threaded,
    chunk_range,
    for_teams,
    in_parallel,
)
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Cells, Ints, Words
from fastlife._model.errors import UnexpectedCell
from fastlife._model.task import Task

from .bitboard import Bitboard
from .halos import DOWN, fill_halos
from .rows import SUMS_A_THREAD, chunk_words, geometry_of
from .shifts import Buffers, Geometry, Piece, step_chunk

ONE_PASS_BYTES = 1 << 17  # of the user's cells, packed and unpacked while they are in the cache


class _Boards(NamedTuple):
    source: Cells
    target: Cells
    one: int
    chunk_rows: int
    manner: int  # of unpacking


@helper
def _pass_share(
    part: int, parts: int, boards: _Boards, b: Buffers, g: Geometry, rule: Words
) -> None:
    """Step a band, or stop short of a bad cell. Its first sum is left as the row reached."""
    source, target, one, chunk_rows, manner = boards
    (top, bottom), at = chunk_range(len(source), part, parts), SUMS_A_THREAD * g.sums * part
    out = at + 2 * g.sums
    while top < bottom:
        stop = min(top + chunk_rows, bottom)
        first, end = top + 1, min(stop + 1, bottom - 1)  # the band's outer rows are packed already
        if not pack_rows(source, one, first, end, b.cells, g.origin + first * g.stride, manner):
            break
        step_chunk(b, g, Piece(top * g.stride, stop * g.stride, at, out), rule)
        unpack_rows(target, one, top, stop, b.result, out, manner)
        top = stop
    if manner == STREAMED:
        finish_streaming()
    poke(b.sums, at, top)


@kernel
def _one_pass(
    team: Team, given: tuple[Any, ...], packed: Words, sums: Words, state: Ints, rule: Words
) -> bool:
    boards, g, parts = _Boards(*given), geometry_of(state), team[0]
    source, target, one = boards.source, boards.target, boards.one
    # Neighbours and halos read these rows, so they go before any is changed.
    for edge in range(-2, 2 * parts):
        top, bottom = chunk_range(len(source), edge >> 1, parts)
        r = state[DOWN + (edge & 1)] if edge < 0 else bottom - 1 if edge & 1 else top
        if not pack_rows(source, one, r, r + 1, packed, g.origin + r * g.stride, PLAINLY):
            return True
    fill_halos(packed, g, state)
    in_parallel(team, _pass_share, (boards, Buffers(packed, sums, sums, state), g, rule))

    part = 0
    while part < parts and _reached(sums, g, part) == chunk_range(len(source), part, parts)[1]:
        part += 1
    for undone in range(parts if part < parts else 0):
        top = chunk_range(len(source), undone, parts)[0]
        at = g.origin + top * g.stride
        unpack_rows(target, one, top, _reached(sums, g, undone), packed, at, PLAINLY)
    return part < parts


@inline
def _reached(sums: Words, g: Geometry, part: int) -> int:
    return peek(sums, SUMS_A_THREAD * g.sums * part)


@functools.cache
def _one_pass_for(signed: np.dtype[Any]) -> Threaded[bool]:
    board, words = np.zeros((1, 1), signed), np.zeros(0, np.uint64)
    given = board, board, 1, 1, PLAINLY
    return for_teams(
        entry_point(_one_pass, ALONE, given, words, words, words.view(np.int64), words)
    )


class OnePass:
    """The kernel, set up for a task whose live cells look like `one`."""

    def __init__(self, task: Task, one: int, threads: int) -> None:
        width = task.shape[1]
        most_rows = chunk_words(words_for(width)) // words_for(width)
        self._rows_at_once = min(most_rows, ONE_PASS_BYTES // (width * task.dtype.itemsize) + 1)
        self._manner_in_place = LOOKING_AHEAD if task.nbytes > packing.CACHED_BYTES else PLAINLY
        self._task = task
        self._one = one
        self._threads = threads

    def run(self, bits: Bitboard, source: Cells, target: Cells) -> None:
        """Write the next generation of `source` to `target`, with `bits` as scratch."""
        manner = self._manner_in_place if self._task.in_place else packing.manner_for(target)
        boards = source, target, self._one, self._rows_at_once, manner
        scratch = bits.scratch(self._threads, self._task.rule)
        met_bad_cell = _one_pass_for(target.dtype)(self._threads, boards, *scratch)
        if met_bad_cell:
            raise UnexpectedCell
