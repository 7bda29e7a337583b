"""The row layout: a board in ordinary bit order. All reading and editing goes through it.

Packed rows (see `bits`) follow each other without a gap, between two halo rows (see `halos`). There
are two such buffers, and each generation is written from one into the other by the stencil in
`shifts`. The kernels find all this through the board's `state`.
"""

import functools
from collections.abc import Callable

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.cells.cpython import drop_gil, retake_gil
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.counting import Sampler, Sampling, count_run, record, run_of
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel, typed_once
from fastlife._kernels.machine.processor import CACHE_LINE_WORDS
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import Team, chunk_range, for_teams, in_parallel
from fastlife._kernels.machine.vector import LANES, aligned, bits_below
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import tuning
from .geometry import Description, describe, loop_for, origin_for
from .halos import fill_halo_rows, with_side_halos
from .layout import Layout
from .shifts import CacheBlock, step_block
from .state import (
    ARRAYS_PER_CHUNK,
    STATE,
    Buffers,
    Geometry,
    State,
    StateArray,
    buffers_of,
    geometry_of,
    set_call,
)

_UNALLOCATED = np.empty(0, np.uint64)


@helper
def _step_chunk(chunk: int, chunks: int, buffers: Buffers, board: Geometry, state: State) -> None:
    unit = board.stride if board.in_columns else CACHE_LINE_WORDS
    first, last = chunk_range((board.size + unit - 1) // unit, chunk, chunks)
    start, stop = first * unit, last * unit
    sums_at = ARRAYS_PER_CHUNK * board.sums_words * chunk
    rule = words_at(state.rule)
    while start < stop:
        end = min(start + board.block_words, stop)
        block = CacheBlock(start, end, sums_at, board.origin + start)
        step_block(buffers, with_side_halos(buffers, board, state, block), block, rule)
        start = end


@inline
def next_generation(team: Team, state: State, board: Geometry) -> None:
    """Step from one buffer into the other, which then holds the cells."""
    buffers = buffers_of(state)
    fill_halo_rows(buffers.cells, board, state)
    in_parallel(team, _step_chunk, (buffers, board, state))
    state.clock += 1


@functools.partial(kernel, nogil=False)
def _run(state_array: StateArray) -> None:
    state = state_array[0]
    generations = state.generations
    board = geometry_of(state)
    team = state.chunks, state.launcher
    gil = drop_gil(generations * board.size * 64)
    for _ in range(generations):
        next_generation(team, state, board)
    retake_gil(gil)


@functools.cache
def _run_entry() -> Callable[..., None]:
    return entry_point(_run, np.zeros(1, STATE))


@for_teams
def _step(team: Team, state_array: StateArray, generations: int) -> None:
    set_call(state_array, team, generations)
    _run_entry()(state_array)


@helper
def _count_chunk(chunk: int, chunks: int, state: State, sampling: Sampling, sample: int) -> None:
    board = geometry_of(state)
    cells = buffers_of(state).cells
    top = board.origin + sampling.top * board.stride
    words = (min(sampling.bottom, board.size // board.stride) - sampling.top) * board.stride
    start, stop = chunk_range(words // LANES, chunk, chunks)
    # The last chunk also takes the words that do not fill a vector.
    left_over = words % LANES if chunk == chunks - 1 else 0
    whole_vectors = start, stop - start, LANES
    partial_vector = stop, min(left_over, 1), left_over
    for first, vectors, lanes in (whole_vectors, partial_vector):
        at = first * LANES
        run = run_of(sampling, address_of(cells, top + at), at, at, LANES, vectors)
        record(sampling, chunk, sample, count_run(run, bits_below(64 * lanes)))


@for_teams
@typed_once
def _step_and_count(team: Team, state_array: StateArray, sampling: Sampling) -> None:
    state = state_array[0]
    first_sample = 0 if sampling.fresh else 1
    for sample in range(first_sample, sampling.samples):
        if sample > 0:
            for _ in range(sampling.every):
                next_generation(team, state, geometry_of(state))
        in_parallel(team, _count_chunk, (state, sampling, sample))


class Rows(Layout):
    """Packed rows, with a spare buffer while it is being stepped.

    The kernel counts generations itself, and the count tells which buffer is current, so no
    exception can come between the cells and their generation.
    """

    name = "rows"

    def __init__(self, height: int, width: int, edges: Edges, *, zeroed: bool = True) -> None:
        self.height = height
        self.width = width
        self.edges = edges
        self.stride = words_for(width)
        self.state: StateArray = np.zeros(1, STATE)  # filled in at the first step
        self._clock = self.state["clock"]
        self._origin = origin_for(self.stride)
        self._length = 2 * self._origin + height * self.stride
        self._buffers = [_UNALLOCATED, _UNALLOCATED]
        self._cells: list[Words] = [_UNALLOCATED, _UNALLOCATED]  # the board within each buffer
        self._allocate(0, zeroed=zeroed)
        self.loop = loop_for(self.stride)
        self._sums = _UNALLOCATED
        self._threads_with_sums = 0
        self._description: Description | None = None  # until the first step
        # The rule's table. It is None whenever the addresses in the state may be out of date.
        self._table: Words | None = None

    @property
    def elapsed(self) -> int:
        """The generations run in this layout."""
        return self._clock.item()

    @property
    def _spare(self) -> int:
        """The number of the buffer that does not hold the cells."""
        return 1 - self.elapsed % 2

    def read(self) -> Words:
        return self._cells[self._clock.item() % 2]

    def _allocate(self, number: int, *, zeroed: bool) -> None:
        buffer = aligned(self._length, zeroed=zeroed)
        self._cells[number] = buffer[self._origin : -self._origin].reshape(self.height, self.stride)
        self._buffers[number] = buffer

    def drop_spare(self) -> None:
        """Give back the second buffer."""
        self._table = None
        self._buffers[self._spare] = self._cells[self._spare] = _UNALLOCATED

    def _make_room(self, threads: int) -> None:
        """Describe the board in the state, and allocate sums for so many threads."""
        if threads <= self._threads_with_sums:
            return
        if not self._description:
            description = describe(self.height, self.width, self.edges)
            self.state.view(np.int64)[:] = description.state.view(np.int64)
            self._description = description
        size = ARRAYS_PER_CHUNK * self._description.geometry.sums_words * threads
        self._table = None
        self._sums = aligned(size, zeroed=False)
        self._threads_with_sums = threads

    def scratch(self, threads: int) -> tuple[Words, Words, StateArray]:
        """All that stepping needs except the spare: the cells, room for sums, and the state."""
        self._make_room(threads)
        return self._buffers[self._clock.item() % 2], self._sums, self.state

    def prepare(self, threads: int, table: Words) -> StateArray:
        """The state, holding the address of everything that so many threads need."""
        self._make_room(threads)
        if self._table is not table:
            self._table = None  # in case of Ctrl-C
            if self._buffers[self._spare] is _UNALLOCATED:
                self._allocate(self._spare, zeroed=False)
            state = self.state[0]
            even, odd = self._buffers
            state["even_cells"] = even.ctypes.data
            state["odd_cells"] = odd.ctypes.data
            state["sums"] = self._sums.ctypes.data
            state["rule"] = table.ctypes.data
            self._table = table
        return self.state

    def prepare_with_empty_spare(self, rule: Rule) -> StateArray:
        """As `prepare`, with an empty board in the second buffer."""
        self.drop_spare()  # first, so that there are never three
        self._allocate(self._spare, zeroed=True)
        return self.prepare(threads=1, table=rule_table(rule))

    def table(self, rule: Rule, generations: int) -> Words:
        """A rule's table, for a run in this layout."""
        return rule_table(rule, self.loop, generations * 64 * self.height * self.stride)

    def threads(self, thread_limit: int | None) -> int:
        return thread_count(thread_limit, 64 * self._length // pacing.UPDATES_PER_THREAD)

    def cost(self, thread_limit: int | None) -> int:
        return tuning.ROW_CELL_COST * 64 * self._length // self.threads(thread_limit)

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        threads = self.threads(thread_limit)
        cost = tuning.ROW_CELL_COST * 64 * self._length
        batch = pacing.steps_per_call(cost, generations, threads)
        state = self.prepare(threads, self.table(rule, batch))
        if not sampler:
            self.last_call = functools.partial(_step, threads, state, batch)
            self.last_call()
            if threads == 1:  # the state has all its arguments, so the bare kernel will do now
                self.last_call = functools.partial(_run_entry(), state)
            return batch
        batch = sampler.whole(batch)
        copy_words = self._length if sampler.activity else 0
        sampling = sampler.open(self, self.elapsed, batch, threads, copy_words)
        _step_and_count(threads, state, sampling)
        sampler.close(batch)
        return batch
