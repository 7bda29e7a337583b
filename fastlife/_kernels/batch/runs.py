"""Runs of a stack: stepping it, and on the way counting each board or filming them all."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning as bounded_tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.cycles import Cycles, look_cost
from fastlife._kernels.bounded.grid import (
    unslice_word,
)
from fastlife._kernels.cells.bits import count_each, words_for
from fastlife._kernels.circuits.tables import coefficients, weight
from fastlife._kernels.counting import Run
from fastlife._kernels.machine import backoff
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import (
    Team,
    chunk_range,
    in_parallel,
    thread_count,
    with_team,
)
from fastlife._kernels.machine.vector import LANES, load, store
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import tuning
from .counters import COUNTER_WORDS, DIGITS, count_boards
from .stacks import (
    GridShape,
    Scratch,
    grid_bytes,
    grid_row,
    grid_shape,
    lend_circuit,
    make_scratch,
    open_scratch,
    read_boards,
    read_rules,
    step_grid,
    worth_slicing,
    write_boards,
)


@inline
def _point_at(starts: Ints, first: int, count: int, spacing: int) -> None:
    for bit in range(BITS):
        starts[bit] = (first + bit) * spacing if first + bit < count else -1


class _Samples(NamedTuple):
    every: int  # or 0 for none
    found: Ints  # a row for each sample, with some words for each board of the whole stack
    first: int  # the number of the call's first board
    cell_words: int  # how many, if they are for its cells; with 0, one word takes its counts


@helper
def _count(s: Scratch, grid: int, shape: GridShape, found: Ints) -> None:
    """Write each board's counts at its `starts`. Grid 2 is the copy, and counters follow it."""
    cells, seen = (
        address_of(s.grids, grid_row(grid, 0, shape)),
        address_of(s.grids, grid_row(2, 0, shape)),
    )
    at, stride = grid_row(3, 0, shape), (shape.width + 2) * LANES
    count_boards(s.grids[at:], Run(cells, seen, seen, LANES, shape.width), shape.height, stride)
    unslice_word(found.view(np.uint64), s.starts, 0, s.grids, at, 2 * DIGITS, s.square)


@helper
def _film(s: Scratch, grid: int, shape: GridShape, found: Ints) -> None:
    """Write each board at its `starts` as one long row, which wastes no bits on narrow boards."""
    word = filled = 0
    for y in range(shape.height):
        for x in range(shape.width):
            store(s.square, filled * LANES, load(s.grids, grid_row(grid, y, shape) + x * LANES))
            filled += 1
            if filled == 64 or (x == shape.width - 1 and y == shape.height - 1):
                unslice_word(found.view(np.uint64), s.starts, word, s.square, 0, filled, s.square)
                word, filled = word + 1, 0


@helper
def _step_groups(
    part: int,
    parts: int,
    packed: Words,
    terms: Words,
    generations: int,
    shape: GridShape,
    memory: Words,
    samples: _Samples,
) -> None:
    scratch, every, each = open_scratch(memory[part]), samples.every, max(1, samples.cell_words)
    count, height, stride = packed.shape
    start, stop = chunk_range((count + BITS - 1) // BITS, part, parts)
    for first in range(start * BITS, stop * BITS, BITS):
        _point_at(scratch.starts, first, count, 1)
        read_rules(terms, scratch.starts, scratch)
        _point_at(scratch.starts, first, count, height * stride)
        read_boards(packed, scratch, 0, shape)
        _point_at(scratch.starts, first, count, each)
        for done in range(generations + 1):
            if done:
                step_grid(scratch.grids, ~done & 1, done & 1, shape, scratch.rule)
            if every and done % every == 0:
                found = samples.found[done // every, samples.first * each :]
                if not samples.cell_words:
                    _count(scratch, done & 1, shape, found)
                elif done:
                    _film(scratch, done & 1, shape, found)
        _point_at(scratch.starts, first, count, height * stride)
        write_boards(packed, scratch, generations & 1, shape)


@with_team
def _step(
    team: Team,
    packed: Words,
    terms: Words,
    generations: int,
    shape: GridShape,
    memory: Words,
    samples: _Samples,
) -> None:
    in_parallel(team, _step_groups, (packed, terms, generations, shape, memory, samples))


_NO_SAMPLES = _Samples(0, np.zeros((0, 0), np.int64), 0, 0)


class Stack:
    """Packed boards, which are advanced in place, under one rule or one each."""

    def __init__(
        self, packed: Words, width: int, edges: Edges, rules: Sequence[Rule], limit: int | None
    ) -> None:
        self._packed, self._edges, self._rules, self._limit = packed, edges, rules, limit
        self._shape, self._terms = grid_shape(packed.shape[1], width, edges), coefficients(rules)
        self._cells = 8 * grid_bytes(packed.shape[1], width)  # of a group
        self._cost = self._cells * weight(rules)  # of its generation
        self._memory = np.zeros((0, 0), np.uint64)

    def worth_slicing(self, generations: int) -> bool:
        """Whether a run is better done in a grid than a board at a time."""
        count, height, stride = self._packed.shape
        setting_up = bounded_tuning.BOARD_CALL_COST / (
            min(generations, 1 << 60) + tuning.SLICING_COST
        )
        single_cost = tuning.LONE_CELL_COST * height * 64 * stride + setting_up
        return worth_slicing(count, height, self._shape.width, single_cost)

    def _parts(self, batch: int, counting: bool) -> Iterator[slice]:
        """Make ready for calls of so many generations, and list the boards that each can take."""
        (count, height, stride), width = self._packed.shape, self._shape.width
        groups = pacing.steps_per_call(self._cost * (batch + 2 * tuning.SLICING_COST), count)
        work = count * (height + 2) * 64 * stride * (batch + tuning.SLICING_COST)
        useful = min(-(-count // BITS), work // pacing.UPDATES_PER_THREAD)
        self._threads = threads = thread_count(self._limit, useful)
        if counting or len(self._memory) < threads:
            spare = counting * (COUNTER_WORDS + (width + 3) * LANES)
            self._memory = make_scratch(threads, 2 + counting, height, width, spare)
        size = groups * threads * BITS
        return (slice(first, first + size) for first in range(0, count, size))

    def _run(self, part: slice, generations: int, samples: _Samples = _NO_SAMPLES) -> None:
        if not backoff.is_paused():
            self._call(self._threads, part, generations, samples)
            return
        size = (part.stop - part.start) // self._threads  # so that each call is as brief as ever
        for first in range(part.start, min(part.stop, len(self._packed)), size):
            self._call(1, slice(first, first + size), generations, samples._replace(first=first))

    def _call(self, threads: int, part: slice, generations: int, samples: _Samples) -> None:
        terms = self._terms if len(self._terms) == 1 else self._terms[part]
        boards = self._packed[part]
        updates = generations * -(-len(boards) // BITS) * self._cells
        self._table = lend_circuit(self._memory, self._rules, updates)
        _step(threads, boards, terms, generations, self._shape, self._memory, samples)

    def step(self, generations: int) -> Words:
        """Advance, and return the boards."""
        if not self.worth_slicing(generations):
            for words, rule in zip(self._packed, itertools.cycle(self._rules), strict=False):
                board = Bitboard.holding(words, self._shape.width, self._edges)
                board.step(generations, rule, self._limit)
                words[:] = board.read()
            return self._packed
        batch = pacing.steps_per_call(self._cost, generations or 1)
        for part in self._parts(batch, False):
            boards, cycles, left = self._packed[part], Cycles(), generations
            cost = self._cost * -(-len(boards) // BITS // self._threads)
            gap = bounded_tuning.PATIENCE * look_cost(boards.size) // cost
            while left:
                most = cycles.allow(generations - left, left, gap, boards.ravel)
                left -= cycles.laps_in(left)
                self._run(part, steps := min(batch, most, left))
                left -= steps
        return self._packed

    def _short_intervals(self, generations: int, every: int) -> int:
        """How many intervals the kernel is to sample itself."""
        short = every <= tuning.LONG_STACK_INTERVAL and pacing.is_short(every, self._cost)
        return generations // every if short and self.worth_slicing(generations) else 0

    def frames(self, generations: int, every: int) -> Iterator[tuple[Words, int]]:
        """Advance. Yields later samples, some at a time, as packed rows and their width."""
        cells = self._shape.height * self._shape.width
        whole = self._short_intervals(generations, every)
        size = len(self._packed) * words_for(cells)
        batch = pacing.steps_per_call(
            self._cost * every, max(1, min(whole, tuning.FILM_WORDS // size))
        )
        found = np.empty((batch + 1 if whole else 0, size), np.int64)
        for start in range(0, whole, batch):
            count = min(batch, whole - start)
            for part in self._parts(count * (every + tuning.SLICING_COST), False):
                self._run(part, count * every, _Samples(every, found, part.start, words_for(cells)))
            yield found[1 : count + 1].view(np.uint64), cells
        for done in range(whole * every, generations, every):
            yield self.step(min(every, generations - done)), self._shape.width

    def sample(self, generations: int, every: int, population: Ints, activity: Ints) -> None:
        """Advance, and fill in a row of each array for each sample."""
        whole = self._short_intervals(generations, every)
        population[0] = count_each(self._packed)
        if whole:
            self._count_in_grids(every, population[: whole + 1], activity[: whole + 1])
        for n, done in enumerate(range(whole * every, generations, every), whole + 1):
            before = self._packed.copy()
            before ^= self.step(min(every, generations - done))
            population[n], activity[n] = count_each(self._packed), count_each(before)

    def _count_in_grids(self, every: int, population: Ints, activity: Ints) -> None:
        batch = pacing.steps_per_call(2 * self._cost * every, len(population) - 1)
        for part in self._parts(2 * batch * every, True):
            for start in range(0, len(population) - 1, batch):
                counts = population[start : start + batch + 1]
                kept = counts[0, part].copy()  # since the kernel has no sample before its first
                self._run(part, (len(counts) - 1) * every, _Samples(every, counts, part.start, 0))
                counts[0, part] = kept
        np.right_shift(population, DIGITS, out=activity)
        population &= (1 << DIGITS) - 1
