"""Patterns on a bounded board in this process."""

import math
from collections.abc import Iterator

import numpy as np

from fastlife import _backends
from fastlife._convert import windows
from fastlife._convert.sparse import Sparse
from fastlife._kernels import pacing
from fastlife._kernels.bounded import pairs
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.cells.bits import distance, has_states, words_for
from fastlife._kernels.counting import Sampler
from fastlife._model.aliases import Box, Ints, Rows, Shape
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule
from fastlife._model.task import Task

from .pattern import Pattern

_LONG_RUN = 10**9  # generations, for which a board's back end is chosen


class OnBoard(Pattern):
    """A bounded board, which starts dead, in the back end that suits its rule and edges."""

    edges: Edges
    shape: Shape = (0, 0)  # in place of the property, which would slow each read of a cell

    def __init__(
        self, shape: Shape, rule: Rule, edges: Edges, generation: int, kernel: str = "auto"
    ) -> None:
        super().__init__(rule, edges)
        self.shape = shape
        self._first_generation = generation
        self._kernel = kernel
        task = Task(shape, _LONG_RUN, (rule,), edges, kernel=kernel, resident=True)
        self._backend = _backends.choose(task)
        self.storage = self._backend.board(task)

    @property
    def generation(self) -> int:
        return self._first_generation + self.storage.elapsed

    @property
    def engine(self) -> str:
        if self.device != "cpu":
            return self.device
        return self._backend.kernel or ("bytes" if self.rule.family else "bitpacked")

    @property
    def box(self) -> Box:
        return (0, 0, *self.shape)

    def read(self) -> Rows:
        """All the rows, which are not to be changed."""
        return self.storage.read()

    def count(self) -> int:
        return self.storage.count()

    def advance(
        self, generations: int, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        if not self.draws and self.device == "cpu":
            return self.storage.advance(generations, self.rule, thread_limit, sampler)
        kernel = "auto" if self.device == "cpu" else self.device
        draws = self.draws and self.draws.later(self.generation)
        rules = (self.rule,)
        task = Task(self.shape, generations, rules, self.edges, thread_limit, kernel, draws=draws)
        return _backends.choose(task).advance(self.storage, task, sampler)

    def advance_counting(self, generations: int, thread_limit: int | None, sampler: Sampler) -> int:
        height, width = self.shape
        if not (height * width and pacing.is_short(sampler.every, height * width)):
            return 0
        return self.advance(generations, thread_limit, sampler)

    def run_beside(
        self, twin: "OnBoard", every: int, samples: int, thread_limit: int | None
    ) -> Iterator[Ints]:
        """Advance both, and yield their distance at each sample, one or more at a time."""
        ours, theirs = self.storage, twin.storage
        is_plain = not self.draws and pairs.pays(math.prod(self.shape), every, samples)
        if is_plain and isinstance(ours, Bitboard) and isinstance(theirs, Bitboard):
            rows = ours.edit_in_rows(), theirs.edit_in_rows()
            yield from pairs.distances(*rows, self.rule, every, samples, thread_limit)
            return
        for _ in range(samples):
            self.run(every, thread_limit)
            twin.run(every, thread_limit)
            yield np.array([self.distance(twin)], np.int64)

    def skipped(self) -> int:
        return self.storage.skipped

    def copy(self) -> "OnBoard":
        twin = OnBoard(self.shape, self.rule, self.edges, self.generation, self._kernel)
        twin.storage.edit()[:] = self.read()
        return twin

    def distance(self, copy: "OnBoard") -> int:
        return distance(self.read(), copy.read())

    def bands(self) -> Iterator[tuple[int, Rows]]:
        words = self.read()
        return ((band.start, words[band]) for band in windows.bands(*self.shape))

    def sparse(self, box: Box | None = None) -> Iterator[Sparse]:
        top, left, bottom, right = (max(0, edge) for edge in box or self.box)
        rows = self.read()[top:bottom]
        if has_states(rows):
            rows = rows[:, left:right]
        else:
            left -= left % 64
            rows = rows[:, left // 64 : words_for(right)]
        for band in windows.bands(len(rows), 64 * rows.shape[1]):
            yield Sparse.of_rows(rows[band], top + band.start, left)
