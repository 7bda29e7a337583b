"""Patterns on a bounded board in this process."""

from collections.abc import Iterator

import numpy as np

from fastlife import _twopass_simd as twopass
from fastlife._convert import arrays, windows
from fastlife._convert.sparse import Sparse
from fastlife._kernels import pacing
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.cells.bits import distance, population
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine.threads import thread_count
from fastlife._model.aliases import Box, Cells, Shape, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule
from fastlife._model.task import Task

from .pattern import Pattern


class OnBoard(Pattern):
    """A board at a bit for each cell, which starts dead."""

    edges: Edges

    def __init__(self, shape: Shape, rule: Rule, edges: Edges, generation: int) -> None:
        super().__init__(rule, edges)
        self.cells = Bitboard(*shape, edges)
        self._box, self._first_generation = (0, 0, *shape), generation

    @property
    def generation(self) -> int:
        return self._first_generation + self.cells.elapsed

    @property
    def engine(self) -> str:
        return "bitpacked"

    @property
    def box(self) -> Box:
        return self._box

    def read(self) -> Words:
        """All the packed rows, which are not to be changed."""
        return self.cells.read()

    def count(self) -> int:
        return population(self.read())

    def advance(self, generations: int, limit: int | None) -> int:
        return self.cells.advance(generations, self.rule, limit)

    def advance_counting(self, generations: int, limit: int | None, sampler: Sampler) -> int:
        height, width = self.shape
        if not (height * width and pacing.is_short(sampler.every, height * width)):
            return 0
        return self.cells.advance(generations, self.rule, limit, sampler)

    def skipped(self) -> int:
        return self.cells.skipped

    def copy(self) -> "OnBoard":
        twin = OnBoard(self.shape, self.rule, self.edges, self.generation)
        twin.cells.edit()[:] = self.read()
        return twin

    def distance(self, copy: "OnBoard") -> int:
        return distance(self.read(), copy.read())

    def bands(self) -> Iterator[tuple[int, Words]]:
        words = self.read()
        return ((band.start, words[band]) for band in windows.bands(*self.shape))

    def sparse(self, box: Box | None = None) -> Iterator[Sparse]:
        top, left, bottom, right = (max(0, edge) for edge in box or self.box)
        words = self.read()[top:bottom, left >> 6 : right + 63 >> 6]
        for band in windows.bands(len(words), 64 * words.shape[1]):
            yield Sparse.of_rows(words[band], top + band.start, left & -64)


class OnBytes(OnBoard):
    """A board that a two-pass kernel steps, at a byte for each cell. It is packed to be read."""

    def __init__(
        self, shape: Shape, rule: Rule, edges: Edges, generation: int, kernel: str
    ) -> None:
        super().__init__(shape, rule, edges, generation)
        self._kernel = kernel
        self._bytes: Cells | None = None

    @property
    def engine(self) -> str:
        return self._kernel

    def read(self) -> Words:
        if self._bytes is not None:
            arrays.pack_into(self.cells.edit(), self._bytes)
        return super().read()

    def advance_counting(self, generations: int, limit: int | None, sampler: Sampler) -> int:
        return 0

    def advance(self, generations: int, limit: int | None) -> int:
        if 0 in self.shape:
            return super().advance(generations, limit)
        if self._bytes is None:
            self._bytes = windows.read(self.read(), *map(range, self.shape)).view(np.int8)
        threads = thread_count(limit, self.shape[0]) if self._kernel == "parallel" else 1
        done = twopass.brief_run(self.shape, generations, threads)
        task = Task(self.shape, self._bytes.dtype, 1, done, self.rule, self.edges, True)
        if twopass.stepper(task, threads)(self._bytes):
            raise MemoryError
        self._first_generation += done
        return done
