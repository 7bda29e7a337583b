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
from fastlife._kernels.cells.halo_map import ends_of, halo_map
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import is_slow, rule_table
from fastlife._kernels.counting import Sampler, Sampling, count_run, record, run_of
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel, typed_once
from fastlife._kernels.machine.processor import CACHE_LINE_WORDS
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import ALONE, Team, chunk_range, for_teams, in_parallel
from fastlife._kernels.machine.vector import LANES, aligned, bits_below
from fastlife._model.aliases import Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import tuning
from .halos import fill_halo_rows, with_side_halos
from .shifts import DEAD_SIDES, LIVE_SIDES, CacheBlock, make_masks, step_block
from .state import (
    ARRAYS_PER_CHUNK,
    STATE,
    Buffers,
    Geometry,
    State,
    StateArray,
    buffers_of,
    geometry_of,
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
def _generation(team: Team, state: State, board: Geometry) -> None:
    buffers = buffers_of(state)
    fill_halo_rows(buffers.cells, board, state)
    in_parallel(team, _step_chunk, (buffers, board, state))
    state.clock += 1


@functools.partial(kernel, nogil=False)
def _run(state_array: StateArray, generations: int) -> None:
    state = state_array[0]
    board = geometry_of(state)
    team = state.chunks, state.launcher
    gil = drop_gil(generations * board.size * 64)
    for _ in range(generations):
        _generation(team, state, board)
    retake_gil(gil)


@functools.cache
def _run_entry() -> Callable[..., None]:
    return entry_point(_run, np.zeros(1, STATE), 0)


@for_teams
def _step(team: Team, rows: "Rows", generations: int) -> None:
    rows.set_team(team)
    _run_entry()(rows.state, generations)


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
                _generation(team, state, geometry_of(state))
        in_parallel(team, _count_chunk, (state, sampling, sample))


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def block_rows(stride: int) -> int:
    """The most rows in a cache block. A multiple of 8 makes each start on a cache line."""
    fitting = tuning.CACHE_BLOCK_WORDS // stride
    return max(fitting - fitting % CACHE_LINE_WORDS, tuning.CACHE_BLOCK_MIN_ROWS)


def _loop_for(stride: int) -> int:
    """Which of the two orders in `shifts` suits rows of so many words."""
    fills_vectors = stride >= tuning.COLUMNS_MIN_FILL * _round_up(stride, LANES)
    if fills_vectors and LANES <= stride <= tuning.COLUMNS_MAX_WORDS:
        return loops.COLUMNS
    return loops.FLAT


class Rows:
    """A `Layout` of packed rows, with a spare buffer while it is being stepped.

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
        # At each end there is room for a halo row, and for vectors that reach past it.
        self._origin = _round_up(2 * self.stride, CACHE_LINE_WORDS) + 3 * CACHE_LINE_WORDS
        self._length = 2 * self._origin + height * self.stride
        self._buffers = [aligned(self._length, zeroed=zeroed), _UNALLOCATED]
        self._loop = _loop_for(self.stride)
        self._team: Team | None = None  # what the state holds, unless it is being changed
        self._sums = _UNALLOCATED
        self._sums_words = 0  # until `_describe` has run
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
        buffer = self._buffers[self.elapsed % 2]
        return buffer[self._origin : self._length - self._origin].reshape(self.height, self.stride)

    def drop_spare(self) -> None:
        """Give back the second buffer."""
        self._table = None
        self._buffers[self._spare] = _UNALLOCATED

    def _geometry(self) -> Geometry:
        stride = self.stride
        size = self.height * stride
        block_words = block_rows(stride) * stride
        # Sums cover a row beyond each end of a cache block, which may itself start inside a row.
        extra_rows = 2 if self.edges.across.is_straight else 3
        summed = min(size + CACHE_LINE_WORDS - 1, block_words) + extra_rows * stride
        across = ends_of(self.edges.across, self.width)
        return Geometry(
            origin=self._origin,
            size=size,
            stride=stride,
            last_bit=(self.width - 1) % 64,
            sides=LIVE_SIDES if across.keep or across.fill else DEAD_SIDES,
            west=across.before,
            east=across.after,
            fill=across.fill,
            block_words=block_words,
            mask_words=stride + LANES,
            sums_words=_round_up(summed, CACHE_LINE_WORDS) + CACHE_LINE_WORDS,
            in_columns=self._loop == loops.COLUMNS,
        )

    def _describe(self) -> None:
        """Fill in the fields of the state that never change."""
        state = self.state[0]
        geometry = self._geometry()
        for name, value in zip(Geometry._fields, geometry, strict=True):
            state[name] = value
        self._masks = make_masks(self.width)
        state["masks"] = self._masks.ctypes.data
        down = ends_of(self.edges.down, self.height)
        state["row_above"], state["row_below"] = down.before, down.after
        state["keep_down"], state["fill_down"] = down.keep, down.fill
        if not self.edges.is_straight:
            self._halo_map = halo_map(self.edges, (self.height, self.width))
            state["halo_map"] = self._halo_map.ctypes.data
            state["twisted_down"] = not self.edges.down.is_straight
            state["twisted_across"] = not self.edges.across.is_straight
        self._sums_words = geometry.sums_words

    def scratch(self, threads: int) -> tuple[Words, Words, StateArray]:
        """All that stepping needs except the spare: the cells, room for sums, and the state."""
        if not self._sums_words:
            self._describe()
        size = ARRAYS_PER_CHUNK * self._sums_words * threads
        if self._sums.size < size:
            self._table = None
            self._sums = aligned(size, zeroed=False)
        return self._buffers[self.elapsed % 2], self._sums, self.state

    def prepare(self, threads: int, table: Words) -> StateArray:
        """The state, holding the address of everything that so many threads need."""
        self.scratch(threads)
        if self._buffers[self._spare] is _UNALLOCATED:
            self._buffers[self._spare] = aligned(self._length, zeroed=False)
        if self._table is not table:
            self._table = None  # in case of Ctrl-C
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
        self._buffers[self._spare] = aligned(self._length)
        return self.prepare(threads=1, table=rule_table(rule))

    def set_team(self, team: Team) -> None:
        """Put a team in the state. That takes longer than a small board's step, so it is kept."""
        if team != self._team:
            self._team = None
            self.state["chunks"], self.state["launcher"] = team
            self._team = team

    def table(self, rule: Rule, generations: int) -> Words:
        """A rule's table, for a run in this layout."""
        return rule_table(rule, self._loop, generations * 64 * self.height * self.stride)

    def _threads(self, thread_limit: int | None) -> int:
        return thread_count(thread_limit, 64 * self._length // pacing.UPDATES_PER_THREAD)

    def cost(self, thread_limit: int | None) -> int:
        return tuning.ROW_CELL_COST * 64 * self._length // self._threads(thread_limit)

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        threads = self._threads(thread_limit)
        cost = tuning.ROW_CELL_COST * 64 * self._length
        batch = pacing.steps_per_call(cost, generations, threads)
        state = self.prepare(threads, self.table(rule, batch))
        if not sampler:
            _step(threads, self, batch)
            return batch
        batch = sampler.whole(batch)
        copy_words = self._length if sampler.activity else 0
        sampling = sampler.open(self, self.elapsed, batch, threads, copy_words)
        _step_and_count(threads, state, sampling)
        sampler.close(batch)
        return batch

    def step_once(self) -> Callable[[], None] | None:
        """A bare call that runs one more generation like the last, until anything else is run.

        There is none for threads, or for a rule that has yet to get its own circuit.
        """
        if self._table is None or self._team != ALONE or is_slow(self._table, self._loop):
            return None
        return functools.partial(_run_entry(), self.state, 1)
