"""Runs of a stack: stepping it, counting each of its boards, or recording their frames.

This is the Python around the kernel in `groups`. It cuts a run into calls that are brief enough to
answer Ctrl-C, each of which takes a slice of the stack through a batch of generations. Boards that
are too few or too large for a grid go one at a time through `Bitboard` instead.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning as bounded_tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.bounded.cycles import CycleFinder, check_cost
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import coefficients, weight
from fastlife._kernels.machine import backoff
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import stacks, tuning
from .base import Stack
from .counters import DIGITS
from .groups import NO_SAMPLES, Samples, make_memory, step_groups


class SlicedStack(Stack):
    """A stack with a board in each bit of a vector, under one rule or under one each."""

    def __init__(
        self,
        packed: Words,
        width: int,
        edges: Edges,
        rules: Sequence[Rule],
        thread_limit: int | None,
    ) -> None:
        super().__init__(packed, width)
        _, height, _ = packed.shape
        self._edges = edges
        self._rules = rules
        self._thread_limit = thread_limit
        self._shape = stacks.grid_shape(height, width, edges)
        self._terms = coefficients(rules)
        self._group_cells = 8 * stacks.grid_bytes(height, width)
        self._group_cost = self._group_cells * weight(rules)  # of one generation
        self._threads = 1
        self._memory = np.zeros((0, 0), np.uint64)

    def step(self, generations: int) -> Words:
        if not self.is_quicker_together(generations):
            self._step_one_at_a_time(generations)
            return self._packed
        batch = pacing.steps_per_call(self._group_cost, generations or 1)
        for boards in self._plan_calls(batch):
            self._step_slice(boards, generations, batch)
        return self._packed

    def frames(self, count: int, every: int) -> Iterator[tuple[Words, int]]:
        if self._samples_in_kernel(count, every):
            return self._frames_in_kernel(count, every)
        return super().frames(count, every)

    def sample(
        self, count: int, every: int, population: Ints, activity: Ints, *, in_pairs: bool
    ) -> None:
        if not self._samples_in_kernel(count, every):
            super().sample(count, every, population, activity, in_pairs=in_pairs)
            return
        self._count_in_kernel(Samples(every, population, frame_words=0, in_pairs=in_pairs))
        # The kernel left each activity in the upper half of its population's word.
        np.right_shift(population[1:], DIGITS, out=activity[1:])
        population &= (1 << DIGITS) - 1

    def is_quicker_together(self, generations: int) -> bool:
        count, height, stride = self._packed.shape
        generations = min(generations, 1 << 60)  # which a float can hold
        setting_up = bounded_tuning.BOARD_CALL_COST / (generations + tuning.SLICING_GENERATIONS)
        lone_cost = tuning.LONE_CELL_COST * height * 64 * stride + setting_up
        return stacks.worth_slicing(count, height, self._width, lone_cost)

    def _step_one_at_a_time(self, generations: int) -> None:
        for n, words in enumerate(self._packed):
            board = Bitboard.holding(words, self._width, self._edges)
            board.step(generations, self._rules[n % len(self._rules)], self._thread_limit)
            words[:] = board.read()

    def _step_slice(self, boards: slice, generations: int, batch: int) -> None:
        """Advance some boards a batch at a time, and skip whole periods once they all repeat."""
        cells = self._packed[boards]
        cost = self._group_cost * -(-stacks.group_count(len(cells)) // self._threads)
        interval = bounded_tuning.PATIENCE * check_cost(cells.size) // cost
        cycles = CycleFinder()
        left = generations
        while left:
            until_check = left
            if left >= bounded_tuning.LOOK_FOR_CYCLES:
                until_check = cycles.check_if_due(generations - left, left, interval, cells.ravel)
            left -= cycles.skippable(left)
            steps = min(batch, until_check, left)
            self._run(boards, steps)
            left -= steps

    def _samples_in_kernel(self, count: int, every: int) -> bool:
        """Whether the kernel should take the samples itself."""
        is_short = every <= tuning.LONG_INTERVAL and pacing.is_short(every, self._group_cost)
        return is_short and self.is_quicker_together(count * every)

    def _frames_in_kernel(self, frames: int, every: int) -> Iterator[tuple[Words, int]]:
        """As `frames`, with each board as one long row."""
        cells = self._shape.height * self._width
        stack_words = len(self._packed) * words_for(cells)
        fitting = max(1, tuning.FRAME_BUFFER_WORDS // stack_words)
        batch = pacing.steps_per_call(self._group_cost * every, min(frames, fitting))
        found = np.empty((batch + 1, stack_words), np.int64)
        samples = Samples(every, found, frame_words=words_for(cells))
        for start in range(0, frames, batch):
            count = min(batch, frames - start)
            for boards in self._plan_calls(count * (every + tuning.SLICING_GENERATIONS)):
                self._run(boards, count * every, samples)
            yield found[1 : count + 1].view(np.uint64), cells

    def _count_in_kernel(self, samples: Samples) -> None:
        """Fill in all but the first row of counts. Counting about doubles the work."""
        every = samples.every
        intervals = len(samples.found) - 1
        batch = pacing.steps_per_call(2 * self._group_cost * every, intervals)
        for boards in self._plan_calls(2 * batch * every, counting=True):
            for start in range(0, intervals, batch):
                counts = samples.found[start : start + batch + 1]
                first = counts[0, boards].copy()  # which the kernel would give a wrong activity
                self._run(boards, (len(counts) - 1) * every, samples._replace(found=counts))
                counts[0, boards] = first

    def _plan_calls(self, batch: int, *, counting: bool = False) -> Iterator[slice]:
        """Get ready for calls of so many generations, and list the boards that each can take."""
        count, height, stride = self._packed.shape
        work = count * (height + 2) * 64 * stride * (batch + tuning.SLICING_GENERATIONS)
        useful = min(stacks.group_count(count), work // pacing.UPDATES_PER_THREAD)
        self._threads = thread_count(self._thread_limit, useful)
        if counting or len(self._memory) < self._threads:
            self._memory = make_memory(self._threads, height, self._width, counting=counting)
        group_cost = self._group_cost * (batch + 2 * tuning.SLICING_GENERATIONS)
        size = pacing.steps_per_call(group_cost, count) * self._threads * BITS
        return (slice(first, first + size) for first in range(0, count, size))

    def _run(self, boards: slice, generations: int, samples: Samples = NO_SAMPLES) -> None:
        if not backoff.is_paused():
            self._call(self._threads, boards, generations, samples)
            return
        # Threads are paused, so take their chunks one by one, and each call is as brief as ever.
        size = (boards.stop - boards.start) // self._threads
        for first in range(boards.start, min(boards.stop, len(self._packed)), size):
            self._call(1, slice(first, first + size), generations, samples)

    def _call(self, threads: int, boards: slice, generations: int, samples: Samples) -> None:
        packed = self._packed[boards]
        terms = self._terms if len(self._terms) == 1 else self._terms[boards]
        updates = generations * stacks.group_count(len(packed)) * self._group_cells
        self._table = stacks.install_circuit(self._memory, self._rules, loops.GRID, updates)
        step_groups(
            threads, packed, boards.start, terms, generations, self._shape, self._memory, samples
        )
