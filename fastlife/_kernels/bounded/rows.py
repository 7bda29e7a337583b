"""The row layout: a board in ordinary bit order, stepped with shifts.

Packed rows (see `bits`) follow each other without a gap, between two halo rows that hold zeros or
the opposite edge. Everything that reads or edits a board uses this layout.

A generation treats the whole board as one long run of words, so any shape fills the vectors. The
first pass shifts each word left and right to sum three cells in a row; the second combines the
sums one row apart. Periodic masks stop carries at the ends of rows.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels import tuning
from fastlife._kernels.cells.bits import last_word_mask, words_for
from fastlife._kernels.circuits import Circuit, add3, next_state, per_circuit
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.threads import Crew, in_parallel, share, thread_count, with_crew
from fastlife._kernels.machine.vector import LANES, aligned, blend, load, peek, poke, splat, store
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges


class _Geometry(NamedTuple):
    origin: int  # the index of the first cell's word
    size: int  # words of cells
    stride: int  # words a row
    last_bit: int
    wraps_down: int
    wraps_across: int
    chunk: int
    span: int  # the length of each mask
    sums: int  # the length of each array of sums


@inline
def _next_phase(phase: int, advance: int, stride: int) -> int:
    phase += advance
    return phase - stride if phase >= stride else phase


class _Buffers(NamedTuple):
    cells: Words
    result: Words
    sums: Words
    masks: Words


class _Chunk(NamedTuple):
    start: int  # words of the board
    stop: int
    at: int  # where this thread's sums lie


@inline
def _sum_rows(b: _Buffers, g: _Geometry, chunk: _Chunk, wrap: bool) -> None:
    """The first pass, over a chunk and a row on either side."""
    cells, stride, at = b.cells, g.stride, chunk.at
    phase, advance = chunk.start % stride, LANES % stride
    for i in range(g.origin + chunk.start - stride, g.origin + chunk.stop + stride, LANES):
        first, last = load(b.masks, phase), load(b.masks, g.span + phase)
        west_edge = east_edge = splat(0)
        if wrap:
            west_edge = load(cells, i + stride - 1) >> g.last_bit
            east_edge = (load(cells, i - stride + 1) & splat(1)) << g.last_bit
        middle = load(cells, i)
        west = middle << 1 | blend(first, west_edge, load(cells, i - 1) >> 63)
        east = middle >> 1 | blend(last, east_edge, load(cells, i + 1) << 63)
        ones, twos = add3(middle, west, east)
        store(b.sums, at, ones)
        store(b.sums, at + g.sums, twos)
        at += LANES
        phase = _next_phase(phase, advance, stride)


@per_circuit
def _combine(circuit: Circuit, b: _Buffers, g: _Geometry, chunk: _Chunk) -> None:
    """The second pass."""
    sums, stride, at = b.sums, g.stride, chunk.at
    phase, advance = chunk.start % stride, LANES % stride
    for i in range(g.origin + chunk.start, g.origin + chunk.stop, LANES):
        above = load(sums, at), load(sums, at + g.sums)
        level = load(sums, at + stride), load(sums, at + stride + g.sums)
        below = load(sums, at + 2 * stride), load(sums, at + 2 * stride + g.sums)
        state = next_state(circuit, above, level, below, load(b.cells, i))
        store(b.result, i, state & load(b.masks, 2 * g.span + phase))
        at += LANES
        phase = _next_phase(phase, advance, stride)


@helper
def _step_share(part: int, parts: int, b: _Buffers, g: _Geometry, rule: Words) -> None:
    first, last = share((g.size + 7) // 8, part, parts)
    for start in range(8 * first, 8 * last, g.chunk):
        chunk = _Chunk(start, min(start + g.chunk, 8 * last), 2 * g.sums * part)
        if g.wraps_across:
            _sum_rows(b, g, chunk, True)
        else:
            _sum_rows(b, g, chunk, False)
        _combine(rule, b, g, chunk)


@inline
def _fill_halos(cells: Words, g: _Geometry) -> None:
    for top in range(g.origin, g.origin + g.stride):
        poke(cells, top - g.stride, peek(cells, top + g.size - g.stride) & -g.wraps_down)
        poke(cells, top + g.size, peek(cells, top) & -g.wraps_down)


@with_crew
def _step(
    crew: Crew,
    generations: int,
    even: Words,
    odd: Words,
    clock: Ints,
    sums: Words,
    masks: Words,
    g: _Geometry,
    rule: Words,
) -> None:
    for _ in range(generations):
        cells, result = (odd, even) if clock[0] & 1 else (even, odd)
        _fill_halos(cells, g)
        in_parallel(crew, _step_share, (_Buffers(cells, result, sums, masks), g, rule))
        clock[0] += 1


class Rows:
    """A `Layout` of packed rows, with a spare buffer while it is being stepped.

    The kernel counts generations itself, and the count tells which buffer is current, so no
    exception can come between the cells and their generation.
    """

    name = "rows"

    def __init__(self, height: int, width: int, edges: Edges, *, zeroed: bool = True) -> None:
        self.height, self.width, self.edges = height, width, edges
        self.stride = stride = words_for(width)
        self.clock = np.zeros(1, np.int64)
        self._origin = (2 * stride + 31) & -8
        self._length = 2 * self._origin + height * stride
        self._buffers = [aligned(self._length, zeroed=zeroed), _NOTHING]
        self._sums = self._masks = _NOTHING

    def read(self) -> Words:
        cells = self._buffers[self.clock[0] & 1][self._origin : self._length - self._origin]
        return cells.reshape(self.height, self.stride)

    def drop_spare(self) -> None:
        """Give back the second buffer."""
        self._buffers[~self.clock[0] & 1] = _NOTHING

    def _prepare(self) -> None:
        stride, size = self.stride, self.height * self.stride
        chunk = (min(size, max(tuning.CHUNK_WORDS, tuning.CHUNK_ROWS * stride)) + 7) & -8
        sums = (chunk + 2 * stride + 15) & -8
        span, last_bit = stride + LANES, (self.width - 1) % 64
        wraps = int(self.edges.wraps_down), int(self.edges.wraps_across)
        self._geometry = _Geometry(self._origin, size, stride, last_bit, *wraps, chunk, span, sums)
        masks = np.zeros((3, span), np.uint64)  # a row's first word, its last word, and its cells
        masks[0, ::stride] = masks[1, stride - 1 :: stride] = masks[2] = ~np.uint64(0)
        masks[2, stride - 1 :: stride] = last_word_mask(self.width)
        self._masks = masks.ravel()

    def advance(self, generations: int, rule: Words, limit: int | None) -> int:
        if self._masks is _NOTHING:
            self._prepare()
        if self._buffers[~self.clock[0] & 1] is _NOTHING:
            self._buffers[~self.clock[0] & 1] = aligned(self._length, zeroed=False)
        updates = 64 * self._length
        threads = thread_count(limit, updates // tuning.UPDATES_PER_THREAD)
        if self._sums.size < 2 * self._geometry.sums * threads:
            self._sums = aligned(2 * self._geometry.sums * threads, zeroed=False)
        batch = tuning.pace(tuning.ROW_LAYOUT_COST * updates, generations, threads)
        _step(
            threads,
            batch,
            *self._buffers,
            self.clock,
            self._sums,
            self._masks,
            self._geometry,
            rule,
        )
        return batch


_NOTHING = np.empty(0, np.uint64)
