"""Runs of a stack under noise, cut into calls that are brief enough to answer Ctrl-C."""

import collections
from collections.abc import Iterator, Sequence

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.batch.base import Stack
from fastlife._kernels.bounded.bitboard import bytes_needed
from fastlife._kernels.bounded.rows import Rows
from fastlife._kernels.bounded.state import StateArray
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._model.aliases import Ints, Words
from fastlife._model.draws import Draws
from fastlife._model.rule import Rule
from fastlife._model.task import Task

from . import stepping


class NoisyStack(Stack):
    """A task's boards, which have some cells, each with its own draws."""

    def __init__(self, task: Task, packed: Words, draws: Draws) -> None:
        height, width = task.board_shape
        super().__init__(packed, width)
        self._rules = task.rules
        self._draws = draws
        host.require_memory(bytes_needed(height, width), f"a {height} × {width} board")
        self._spares = [Rows(height, width, task.edges, zeroed=False)]
        # Life-like rules sort first, so the last rule is among the slowest.
        self._cost = stepping.generation_cost(self._spares[0], max(task.rules))

        # Threads take a board each, unless more of them could share the rows of one.
        useful = self._cost * len(packed) * task.generations // pacing.UPDATES_PER_THREAD
        for_boards = thread_count(task.thread_limit, min(useful, len(packed)))
        for_rows = thread_count(task.thread_limit, self._cost // pacing.UPDATES_PER_THREAD)
        self._threads = max(for_boards, for_rows)
        if for_boards >= for_rows:
            self._spares += [Rows(height, width, task.edges) for _ in range(for_boards - 1)]
        self._states: StateArray = np.concatenate(
            [rows.prepare(for_rows, rule_table(task.rule)) for rows in self._spares]
        )

    def step(self, generations: int) -> Words:
        batch = pacing.steps_per_call(self._cost, generations or 1)
        for done in range(0, generations, batch):
            every = min(batch, generations - done)
            for boards in self._slices(every):
                self._run(boards, samples=1, every=every)
            self._draws = self._draws.later(every)
        return self._packed

    def sample(
        self, count: int, every: int, population: Ints, activity: Ints, *, in_pairs: bool
    ) -> None:
        if in_pairs or pacing.steps_per_call(self._cost, every) < every:
            super().sample(count, every, population, activity, in_pairs=in_pairs)
            return
        batch = pacing.steps_per_call(self._cost * every, count)
        for done in range(0, count, batch):
            samples = min(batch, count - done)
            rows = slice(1 + done, 1 + done + samples)
            for boards in self._slices(samples * every):
                counts = self._run(boards, samples, every)
                population[rows, boards], activity[rows, boards] = counts.T
            self._draws = self._draws.later(samples * every)

    def _slices(self, generations: int) -> Iterator[slice]:
        """The boards that each call can take so far."""
        count = len(self._packed)
        size = pacing.steps_per_call(self._cost * generations, count) * len(self._spares)
        return (slice(first, first + size) for first in range(0, count, size))

    def _run(self, boards: slice, samples: int, every: int) -> Ints:
        packed = self._packed[boards]
        rules = self._rules if len(self._rules) == 1 else self._rules[boards]
        tables = self._tables(rules, samples * every * (len(packed) // len(rules)))
        draws = self._draws.of_boards(boards)
        return stepping.run(self._threads, self._states, packed, tables, draws, samples, every)

    def _tables(self, rules: Sequence[Rule], generations: int) -> list[Words]:
        """The table of each rule, for a run of so many generations each."""
        uses = collections.Counter(rules)
        tables = {rule: self._spares[0].table(rule, n * generations) for rule, n in uses.items()}
        return [tables[rule] for rule in rules]
