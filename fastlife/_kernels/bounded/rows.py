"""The row layout: a board in ordinary bit order, stepped with shifts.

Packed rows (see `bits`) follow each other without a gap, between two halo rows that hold the
`borders`. Everything that reads or edits a board uses this layout.
"""

import functools
from collections.abc import Callable

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.cells.cpython import drop_gil, retake_gil
from fastlife._kernels.cells.halo_map import ends_of
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import is_slow, rule_table
from fastlife._kernels.counting import Sampler, Sampling, count_run, record, run_of
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import entry_point, helper, inline, kernel, typed_once
from fastlife._kernels.machine.threads import (
    Team,
    chunk_range,
    for_teams,
    in_parallel,
    thread_count,
)
from fastlife._kernels.machine.vector import LANES, aligned, bits_below
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import tuning
from .halos import DOWN, borders_of, fill_halos, with_sides
from .shifts import OPEN, WALLED, Buffers, Geometry, Piece, step_chunk

# A board's state is one array, as each argument of a call takes time: its count of generations, its
# geometry, the addresses of its two buffers, its sums and its rule, its team, borders and masks.
CLOCK, _BUFFERS, _SUMS, _RULE, _SHARES, _LAUNCHER = 0, 13, 15, 16, 17, 18
SUMS_A_THREAD = 3  # two arrays of sums, and one for a chunk's results or its twisted sides


@inline
def geometry_of(s: Ints) -> Geometry:
    """The geometry in a board's state."""
    return Geometry(s[1], s[2], s[3], s[4], s[5], s[6], s[7], s[8], s[9], s[10], s[11], s[12])


@inline
def buffers_of(state: Ints) -> Buffers:
    """The buffers in a board's state, for its next generation."""
    now = state[CLOCK] & 1
    cells, result = words_at(state[_BUFFERS + now]), words_at(state[_BUFFERS + 1 - now])
    return Buffers(cells, result, words_at(state[_SUMS]), state)


@inline
def rule_of(state: Ints) -> Words:
    """The rule's table in a board's state."""
    table: Words = words_at(state[_RULE])
    return table


@helper
def _step_share(part: int, parts: int, b: Buffers, g: Geometry, rule: Words) -> None:
    unit = g.stride if g.in_columns else 8
    first, last = chunk_range((g.size + unit - 1) // unit, part, parts)
    start, stop, at = first * unit, last * unit, SUMS_A_THREAD * g.sums * part
    while start < stop:
        piece = Piece(start, min(start + g.chunk, stop), at, g.origin + start)
        step_chunk(b, with_sides(b, g, piece), piece, rule)
        start += g.chunk


@inline
def _generation(team: Team, state: Ints, g: Geometry) -> None:
    b = buffers_of(state)
    fill_halos(b.cells, g, state)
    in_parallel(team, _step_share, (b, g, rule_of(state)))
    state[CLOCK] += 1


@functools.partial(kernel, nogil=False)
def _run(state: Ints, generations: int) -> None:
    g, team = geometry_of(state), (state[_SHARES], state[_LAUNCHER])
    gil = drop_gil(generations * g.size * 64)
    for _ in range(generations):
        _generation(team, state, g)
    retake_gil(gil)


@helper
def _count_share(part: int, parts: int, state: Ints, w: Sampling, sample: int) -> None:
    g, cells = geometry_of(state), buffers_of(state).cells
    words = (min(w.bottom, g.size // g.stride) - w.top) * g.stride
    start, stop = chunk_range(words // LANES, part, parts)
    spare = words % LANES if part == parts - 1 else 0
    for first, count, lanes in ((start, stop - start, LANES), (stop, min(spare, 1), spare)):
        at = first * LANES
        run = run_of(w, address_of(cells, g.origin + w.top * g.stride + at), at, at, LANES, count)
        record(w, part, sample, count_run(run, bits_below(64 * lanes)))


@for_teams
@typed_once
def _watch(team: Team, state: Ints, w: Sampling) -> None:
    for sample in range(1 - w.fresh, w.samples):
        for _ in range(w.every if sample else 0):
            _generation(team, state, geometry_of(state))
        in_parallel(team, _count_share, (state, w, sample))


@functools.cache
def _entry() -> Callable[..., None]:
    return entry_point(_run, _NOTHING.view(np.int64), 0)


@for_teams
def _step(team: Team, state: Ints, generations: int) -> None:
    state[_SHARES], state[_LAUNCHER] = team
    _entry()(state, generations)


def chunk_words(stride: int) -> int:
    """The most words that `step_chunk` takes."""
    return max(tuning.CHUNK_WORDS // stride & -8, tuning.CHUNK_ROWS) * stride


def _loop_for(stride: int) -> int:
    filled = stride >= tuning.COLUMNS_FILL * (stride + LANES - 1 & -LANES)
    return loops.COLUMNS if filled and LANES <= stride <= tuning.COLUMNS_MOST_WORDS else loops.FLAT


class Rows:
    """A `Layout` of packed rows, with a spare buffer while it is being stepped.

    The kernel counts generations itself, and the count tells which buffer is current, so no
    exception can come between the cells and their generation.
    """

    name = "rows"

    def __init__(self, height: int, width: int, edges: Edges, *, zeroed: bool = True) -> None:
        self.height, self.width, self.edges = height, width, edges
        self.stride = stride = words_for(width)
        self.state = np.zeros(1, np.int64)  # the rest comes with the first step
        self._origin = (2 * stride + 31) & -8
        self._length = 2 * self._origin + height * stride
        self._buffers = [aligned(self._length, zeroed=zeroed), _NOTHING]
        self._sums = _NOTHING
        self._loop = _loop_for(stride)
        self._addressed: tuple[Words, ...] = ()  # the sums and the rule, if the state has them

    @property
    def elapsed(self) -> int:
        """The generations run in this layout."""
        return int(self.state[CLOCK])

    def read(self) -> Words:
        cells = self._buffers[self.state[CLOCK] & 1][self._origin : self._length - self._origin]
        return cells.reshape(self.height, self.stride)

    def glance(self, rows: int) -> tuple[Words, int]:
        return self.read(), 1

    def drop_spare(self) -> None:
        """Give back the second buffer."""
        self._buffers[~self.state[CLOCK] & 1] = _NOTHING

    def _prepare(self) -> None:
        stride, size = self.stride, self.height * self.stride
        chunk = chunk_words(stride)
        beside = 2 if self.edges.across.is_straight else 3  # rows, as a chunk may start inside one
        sums = (min(size + 7, chunk) + beside * stride + 15) & -8
        span, last_bit = stride + LANES, (self.width - 1) % 64
        west, east, keep, fill = ends_of(self.edges.across, self.width)
        sides = OPEN if keep | fill else WALLED, west, east, fill
        in_columns = self._loop == loops.COLUMNS
        geometry = Geometry(
            self._origin, size, stride, last_bit, *sides, chunk, span, sums, in_columns
        )
        masks = np.zeros((3, span), np.uint64)  # a row's first cell, its last, and all of them
        masks[0, ::stride], masks[1, stride - 1 :: stride] = 1, 1 << last_bit
        masks[2], masks[2, stride - 1 :: stride] = ~np.uint64(0), last_word_mask(self.width)
        borders = borders_of(self.edges, (self.height, self.width))
        numbers = np.array([0, *geometry, *[0] * (DOWN - 1 - len(geometry)), *borders], np.int64)
        self._sums_size, self.state = sums, np.concatenate([numbers, masks.ravel().view(np.int64)])

    def scratch(self, threads: int) -> tuple[Words, Words, Ints]:
        """All that stepping needs but the spare: the cells, room for sums, and the state."""
        if self.state.size == 1:
            self._prepare()
        if self._sums.size < (size := SUMS_A_THREAD * self._sums_size * threads):
            self._sums = aligned(size, zeroed=False)
        return self._buffers[self.state[CLOCK] & 1], self._sums, self.state

    def ready(self, threads: int, rule: Words) -> Ints:
        """The state, with the address of everything that so many threads need."""
        _, sums, state = self.scratch(threads)
        if self._buffers[~self.elapsed & 1] is _NOTHING:
            self._addressed = ()
            self._buffers[~self.elapsed & 1] = aligned(self._length, zeroed=False)
        if not (self._addressed and self._addressed[0] is sums and self._addressed[1] is rule):
            self._addressed = ()
            state[_BUFFERS:_SHARES] = [part.ctypes.data for part in (*self._buffers, sums, rule)]
            self._addressed = sums, rule
        return state

    def table(self, rule: Rule, generations: int) -> Words:
        """A rule's table, for a run in this layout."""
        return rule_table(rule, self._loop, generations * 64 * self.height * self.stride)

    def with_blank_spare(self, rule: Rule) -> Ints:
        """As `ready`, with an empty board in the second buffer."""
        self.drop_spare()
        self._addressed = ()
        self._buffers[~self.elapsed & 1] = aligned(self._length)
        return self.ready(1, rule_table(rule))

    def _threads(self, limit: int | None) -> int:
        return thread_count(limit, 64 * self._length // pacing.UPDATES_PER_THREAD)

    def cost(self, limit: int | None) -> int:
        return tuning.ROW_LAYOUT_COST * 64 * self._length // self._threads(limit)

    def advance(
        self, generations: int, rule: Rule, limit: int | None, sampler: Sampler | None = None
    ) -> int:
        threads = self._threads(limit)
        batch = pacing.steps_per_call(
            tuning.ROW_LAYOUT_COST * 64 * self._length, generations, threads
        )
        state = self.ready(threads, self.table(rule, batch))
        if sampler:
            batch, copy = sampler.whole(batch), sampler.activity * self._length
            _watch(threads, state, sampler.open(self, self.elapsed, batch, threads, copy))
            sampler.close(batch)
        else:
            _step(threads, state, batch)
        return batch

    def shortcut(self) -> Callable[[], None] | None:
        """A bare call that runs one more generation like the last, until anything else is run."""
        if self.state[_SHARES] > 1 or is_slow(self._addressed[1], self._loop):
            return None
        return functools.partial(_entry(), self.state, 1)


_NOTHING = np.empty(0, np.uint64)
