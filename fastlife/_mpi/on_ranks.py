"""One bounded board, split between MPI ranks in bands of rows.

Each rank keeps its band and a halo of `depth` rows on either side as an ordinary packed board, and
steps all of it. The halo's outer edge is wrong, but the damage moves inwards only a row for each
generation. So ranks swap halos once every `depth` generations, and never talk in between.
"""

import copy
import math
from collections.abc import Callable, Iterator

import numpy as np

from fastlife._convert import windows
from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.bitboard import Bitboard, bytes_needed
from fastlife._kernels.cells.bits import distance, population
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box, Words
from fastlife._model.edges import Edges
from fastlife._patterns.fair_lock import FairLock
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec, Spec
from fastlife._warmup import warm_boards

from .world import World, private_twin

# MPI: converting a band between layouts to swap halos, in generations.
EXCHANGE_COST = 12
CALLS_A_VOTE = 4  # calls' worth of work between two votes on signals and checkpoints

_UP, _DOWN, _REQUEST, _REPLY = range(4)  # message tags


class OnRanks(Pattern):
    """This rank's part of a board. Making it, advancing, counting and `lead` are collective."""

    edges: Edges

    def __init__(self, world: World, spec: Spec) -> None:
        board = world.together(lambda: bounded(spec))
        super().__init__(board.rule, board.edges)
        self.world, self._box, self._first_generation = (
            world,
            (0, 0, *board.shape),
            board.generation,
        )
        world.together(self._allocate)
        world.compile_once(warm_boards)
        total = world.together(lambda: board.fill(self._own(self._cells.edit()), self.rows.start))
        total = sum(world.gather(total))
        world.together(lambda: board.verify(total))
        self._comm = private_twin(world.comm)
        self._halo_expires = 0

    def _allocate(self) -> None:
        (height, width), world = self.shape, self.world
        if world.size > height:
            raise ValueError(f"{world.size} ranks cannot share a board of only {height} rows")
        edges, thinnest = self.edges, height // world.size
        self._depth = min(thinnest, math.isqrt(EXCHANGE_COST * thinnest // 2))
        if world.size > 1 and not edges.is_straight:
            if not edges.across.is_straight:
                raise ValueError(
                    f"boundary '{edges}' joins each row's ends to other rows, so the board cannot "
                    "be split into bands between MPI ranks; run one process"
                )
            if edges.down.kind == "flip" and not self.rule.is_symmetric:
                self._depth = 1  # a halo that is back to front cannot be stepped
            edges = Edges.parse("wrap")
        size = bytes_needed(thinnest + 2 * self._depth, width)
        host.require_memory(size, f"a band of a {height} × {width} board", len(world.neighbours))
        self._above = self._depth * (self._neighbour(-1) is not None)
        below = self._depth * (self._neighbour(1) is not None)
        self._held = self._above + len(self.rows) + below
        self._cells = Bitboard(self._held, width, edges)

    def _rows_of(self, rank: int) -> range:
        height, size = self.shape[0], self.world.size
        return range(height * rank // size, height * (rank + 1) // size)

    def _neighbour(self, side: int) -> int | None:
        rank, size = self.world.rank + side, self.world.size
        return rank % size if size > 1 and (self.edges.down.joins or 0 <= rank < size) else None

    @property
    def rows(self) -> range:
        """The rows that this rank holds."""
        return self._rows_of(self.world.rank)

    def _own(self, words: Words) -> Words:
        return words[self._above : self._above + len(self.rows)]

    def read(self) -> Words:
        """This rank's packed rows, which are not to be changed."""
        return self._own(self._cells.read())

    @property
    def generation(self) -> int:
        return self._first_generation + self._cells.elapsed

    @property
    def engine(self) -> str:
        return "bitpacked"

    @property
    def box(self) -> Box:
        return self._box

    def count(self) -> int:
        return sum(self.world.gather(population(self.read())))

    def skipped(self) -> int:
        return sum(self.world.gather(self._cells.skipped * len(self.rows) // self._held))

    def copy(self) -> "OnRanks":
        twin = copy.copy(self)
        twin._cells, twin._first_generation = self._cells.copy(), self.generation
        twin._halo_expires, twin.lock = 0, FairLock()
        return twin

    def distance(self, copy: "OnRanks") -> int:
        return sum(self.world.gather(distance(self.read(), copy.read())))

    def _batch(self, generations: int, least: int) -> int:
        """How many generations every rank is to run, with halos that will last for `least`."""
        height, width = self.shape
        cost = height * (width + 64) // self.world.size + pacing.GENERATION_COST
        count = max(
            pacing.steps_per_call(cost // CALLS_A_VOTE, generations), tuning.MAX_DEPTH, least
        )
        if self._cells.elapsed + least > self._halo_expires:
            self._swap_halos()
        return min(count, generations, self._halo_expires - self._cells.elapsed)

    def advance(self, generations: int, limit: int | None) -> int:
        """Every rank completes the same number."""
        count = self._batch(generations, 1)
        self._cells.step(count, self.rule, self.world.thread_limit(limit))
        return count

    def advance_counting(self, generations: int, limit: int | None, sampler: Sampler) -> int:
        if sampler.every > self._depth or not self.shape[1]:
            return 0
        count = sampler.whole(self._batch(generations, sampler.every))
        sampler.rows = range(self._above, self._above + len(self.rows))
        self._cells.step(count, self.rule, self.world.thread_limit(limit), sampler)
        sampler.add(np.sum(self.world.gather(sampler.take()), axis=0))
        return count

    def _swap_halos(self) -> None:
        from mpi4py import MPI

        words, depth = self._cells.edit(range(self._above)), self._depth
        self._cells.edit(range(self._above + len(self.rows), len(words)))
        own = self._own(words)
        up, down = (MPI.PROC_NULL if (n := self._neighbour(s)) is None else n for s in (-1, 1))
        self._comm.Sendrecv(own[:depth], up, _UP, words[self._above + len(own) :], down, _UP)
        self._comm.Sendrecv(own[-depth:], down, _DOWN, words[: self._above], up, _DOWN)
        if self.world.size > 1 and not self.edges.is_straight:
            if self.world.rank == 0:
                self._twist(words[:depth], -1)
            if self.world.rank == self.world.size - 1:
                self._twist(words[-depth:], 1)
        self._halo_expires = self._cells.elapsed + depth

    def _twist(self, halo: Words, laps: int) -> None:
        """Shift or flip a halo that has come round from the other end of the board."""
        width = self.shape[1]
        columns = self.edges.down.carried(np.arange(width, dtype=np.int64), width or 1, laps)
        halo[:] = windows.pack_bits(windows.unpack_bits(halo)[:, columns])

    def own_bands(self) -> Iterator[tuple[int, Words]]:
        words = self.read()
        for band in windows.bands(len(words), self.shape[1]):
            yield self.rows.start + band.start, words[band]

    def lead(self, action: Callable[[], None]) -> None:
        def lead_or_serve() -> None:
            if self.world.rank:
                while band := self._comm.recv(source=0, tag=_REQUEST):
                    self._comm.send(self.read()[band], 0, _REPLY)
                return
            try:
                action()
            finally:
                for rank in range(1, self.world.size):
                    self._comm.send(None, rank, _REQUEST)

        self.world.together(lead_or_serve)

    def bands(self) -> Iterator[tuple[int, Words]]:
        """For rank 0, within `lead`."""
        for rank in range(self.world.size):
            rows = self._rows_of(rank)
            for band in windows.bands(len(rows), self.shape[1]):
                if rank:
                    self._comm.send(band, rank, _REQUEST)
                words = self._comm.recv(source=rank, tag=_REPLY) if rank else self.read()[band]
                yield rows.start + band.start, words


def bounded(spec: Spec) -> BoardSpec:
    """Refuse what cannot be split into bands."""
    if spec.edges is None:
        raise ValueError(
            "an infinite pattern cannot be split between MPI ranks; "
            "put it on a bounded board (--size), or run one process"
        )
    return spec
