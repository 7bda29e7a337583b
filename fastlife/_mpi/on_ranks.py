"""One bounded board, split between MPI ranks in bands of rows.

Each rank keeps an ordinary board that holds its own band, and a halo of `depth` rows from
each neighbouring rank:

    halo   depth rows, copied from the rank above
    band   this rank's own rows
    halo   depth rows, copied from the rank below

It steps all of those rows. The outermost row of a halo goes wrong at once, since its neighbours are
missing, but the error moves inwards by only one row in each generation. So the ranks exchange halos
once every `depth` generations, and need not communicate in between. Under a rule with a longer
range the error moves that much faster, and the halo is that much deeper. Under noise, a halo
serves for only one generation, so its own rows need no true draws, even beyond a twisted edge.

A deeper halo means fewer exchanges, but more rows that two ranks both step. For a band of h rows,
the overhead is 2 * depth / h + EXCHANGE_COST / depth, which is least when depth is the square root
of EXCHANGE_COST * h / 2.
"""

import copy
import dataclasses
import math
from collections.abc import Callable, Iterator

import numpy as np

from fastlife._convert import windows
from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.bitboard import bytes_needed
from fastlife._kernels.cells.bits import as_bytes, copy_rows, distance, population
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box, Rows
from fastlife._model.draws import Draws
from fastlife._model.edges import Edges
from fastlife._patterns.fair_lock import FairLock
from fastlife._patterns.on_board import OnBoard
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec, Spec
from fastlife._warmup import warm_boards, warm_families, warm_noise

from .world import ROOT, World, private_duplicate

# What a halo exchange costs, in generations. Most of it is converting the band between layouts.
EXCHANGE_COST = 12

# One `advance` does the work of this many kernel calls. After it, a run makes all its ranks agree
# on whether to stop or to save, and they should not wait for each other often.
CALLS_PER_ADVANCE = 4
FAMILY_CELL_COST = 50  # a typical cell under another family of rules, in cells of Life

# Directions, as steps from one rank to the next.
_ABOVE = -1
_BELOW = 1

# Message tags.
_HALO_GOING_UP = 0
_HALO_GOING_DOWN = 1
_BAND_REQUEST = 2
_BAND_REPLY = 3


def require_bounded(spec: Spec) -> BoardSpec:
    """Refuse a pattern on the infinite plane, which cannot be split into bands."""
    if spec.edges is None:
        raise ValueError(
            "an infinite pattern cannot be split between MPI ranks; "
            "put it on a bounded board (--size), or run one process"
        )
    return spec


class OnRanks(Pattern):
    """This rank's part of a board.

    Making it, advancing, counting and `lead` are collective.
    """

    edges: Edges

    def __init__(self, comm: World, spec: Spec) -> None:
        board = comm.together(lambda: require_bounded(spec))
        super().__init__(board.rule, board.edges)
        self.comm = comm
        self._box = (0, 0, *board.shape)
        self._first_generation = board.generation
        comm.together(self._allocate)
        comm.compile_once(warm_families if self.rule.family else warm_boards)
        self._fill(board)
        self._mpi = private_duplicate(comm.mpi)
        self._halo_valid_until = 0  # in generations since `_first_generation`
        self._has_compiled_noise = False

    # Splitting the board

    def _allocate(self) -> None:
        height, width = self.shape
        if self.comm.size > height:
            raise ValueError(f"{self.comm.size} ranks cannot share a board of only {height} rows")
        if self._has_twisted_halos and not self.edges.across.is_straight:
            raise ValueError(
                f"boundary '{self.edges}' joins each row's ends to other rows, so the board cannot "
                "be split into bands between MPI ranks; run one process"
            )
        thinnest_band = height // self.comm.size
        radius = self.rule.radius
        self.edges.check_radius(radius)
        if self.comm.size > 1 and thinnest_band < radius:
            raise ValueError(
                f"rule {self.rule} has a range of {radius}, so each rank needs that many rows; "
                f"{self.comm.size} ranks cannot share {height}"
            )
        self._halo_life = self._generations_per_exchange(max(1, thinnest_band // radius))
        self._depth = self._halo_life * radius
        size = bytes_needed(thinnest_band + 2 * self._depth, width)
        if self.rule.family:
            size *= 8  # a byte for each bit
        ranks_on_node = len(self.comm.ranks_on_node)
        host.require_memory(size, f"a band of a {height} × {width} board", ranks_on_node)

        halo_above = 0 if self._neighbour(_ABOVE) is None else self._depth
        halo_below = 0 if self._neighbour(_BELOW) is None else self._depth
        self._band = range(halo_above, halo_above + len(self.rows))  # where it lies in `_local`
        self._rows_held = self._band.stop + halo_below
        # The twist is made while exchanging halos, so the local board needs none of its own.
        local_edges = Edges.parse("wrap") if self._has_twisted_halos else self.edges
        self._local = OnBoard((self._rows_held, width), self.rule, local_edges, generation=0)

    def _fill(self, board: BoardSpec) -> None:
        """Make this rank's own rows, and check that the source of the whole board is undamaged."""

        def fill_band() -> int:
            return board.write(self._own(self._local.storage.edit()), self.rows.start)

        checksum = self.comm.sum(self.comm.together(fill_band))
        self.comm.together(lambda: board.verify(checksum))

    @property
    def _has_twisted_halos(self) -> bool:
        """Whether rows are shifted or flipped on their way between the last rank and the first."""
        return self.comm.size > 1 and not self.edges.is_straight

    def _generations_per_exchange(self, most: int) -> int:
        """`most` is how many a halo as deep as the thinnest band would last."""
        is_flipped = self._has_twisted_halos and self.edges.down.kind == "flip"
        if is_flipped and not self.rule.is_symmetric:
            return 1  # a mirror image evolves differently in this rule, so it cannot be stepped
        return min(most, math.isqrt(EXCHANGE_COST * most // 2))

    def _neighbour(self, direction: int) -> int | None:
        """The rank that holds the rows above or below this one's, if another rank does."""
        size = self.comm.size
        rank = self.comm.rank + direction
        if size > 1 and (0 <= rank < size or self.edges.down.joins):
            return rank % size
        return None

    def _rows_of(self, rank: int) -> range:
        height, _ = self.shape
        return range(height * rank // self.comm.size, height * (rank + 1) // self.comm.size)

    @property
    def rows(self) -> range:
        """The rows of the whole board that are this rank's own."""
        return self._rows_of(self.comm.rank)

    def _own(self, words: Rows) -> Rows:
        """The local board without its halos."""
        return words[self._band.start : self._band.stop]

    def read(self) -> Rows:
        """This rank's own rows, which must not be changed."""
        return self._own(self._local.read())

    # What every pattern has

    @property
    def generation(self) -> int:
        return self._first_generation + self._local.generation

    @property
    def engine(self) -> str:
        return self._local.engine

    @property
    def box(self) -> Box:
        return self._box

    def count(self) -> int:
        return self.comm.sum(population(self.read()))

    def skipped(self) -> int:
        # The local count includes the halos, so it is scaled down to the band.
        return self.comm.sum(self._local.skipped() * len(self.rows) // self._rows_held)

    def copy(self) -> "OnRanks":
        duplicate = copy.copy(self)
        duplicate._local = self._local.copy()
        duplicate._halo_valid_until = 0
        duplicate.lock = FairLock()
        return duplicate

    def distance(self, copy: "OnRanks") -> int:
        return self.comm.sum(distance(self.read(), copy.read()))

    # Stepping

    def advance(self, generations: int, thread_limit: int | None) -> int:
        """Every rank completes the same number of generations."""
        if self.draws:
            self._step_with_noise(self.draws.later(self.generation), thread_limit)
            return 1
        count = self._prepare_to_step(generations, at_least=1)
        self._step(count, thread_limit)
        return count

    def _step_with_noise(self, draws: Draws, thread_limit: int | None) -> None:
        if not self._has_compiled_noise:
            self.comm.compile_once(warm_noise)
            self._has_compiled_noise = True
        self._prepare_to_step(1, at_least=1)
        self._halo_valid_until = 0
        self._local.set_noise(dataclasses.replace(draws, top=self.rows.start - self._band.start))
        self._local.run(1, self.comm.thread_limit(thread_limit))

    def advance_counting(self, generations: int, thread_limit: int | None, sampler: Sampler) -> int:
        _, width = self.shape
        if sampler.every > self._halo_life or width == 0 or self.rule.family or self.draws:
            return 0
        count = sampler.whole(self._prepare_to_step(generations, at_least=sampler.every))
        sampler.rows = self._band
        self._step(count, thread_limit, sampler)
        own_counts = sampler.take()
        sampler.add(np.sum(self.comm.gather(own_counts), axis=0))
        return count

    def _step(
        self, generations: int, thread_limit: int | None, sampler: Sampler | None = None
    ) -> None:
        thread_limit = self.comm.thread_limit(thread_limit)
        while generations:
            generations -= self._local.storage.advance(
                generations, self.rule, thread_limit, sampler
            )

    def _prepare_to_step(self, generations: int, at_least: int) -> int:
        """Exchange halos unless they last `at_least` generations more. Return how many to run.

        The answer depends only on what all ranks know, so they agree without communicating.
        """
        if self._local.generation + at_least > self._halo_valid_until:
            self._exchange_halos()
        halo_lasts = self._halo_valid_until - self._local.generation

        height, width = self.shape
        padded_width = width + 64  # a row is rounded up to whole words
        cost = height * padded_width // self.comm.size + pacing.GENERATION_COST
        # Fewer than MAX_DEPTH generations would lose the gain from temporal blocking.
        fewest = tuning.MAX_DEPTH
        if self.rule.family:
            cost *= FAMILY_CELL_COST
            fewest = 1
        in_a_moment = pacing.steps_per_call(cost // CALLS_PER_ADVANCE, generations)
        worthwhile = max(in_a_moment, fewest, at_least)
        return min(worthwhile, generations, halo_lasts)

    def _exchange_halos(self) -> None:
        band = self._band
        depth = self._depth
        # Only the halos are declared as edited, so that tiles of the band can stay asleep.
        self._local.storage.edit(range(band.start))
        words = self._local.storage.edit(range(band.stop, self._rows_held))
        own = self._own(words)
        halo_above = words[: band.start]
        halo_below = words[band.stop :]
        self._send_and_receive(own[:depth], halo_below, _ABOVE, _HALO_GOING_UP)
        self._send_and_receive(own[-depth:], halo_above, _BELOW, _HALO_GOING_DOWN)
        if self._has_twisted_halos:
            if self.comm.rank == 0:
                self._twist(words[:depth], _ABOVE)
            if self.comm.rank == self.comm.size - 1:
                self._twist(words[-depth:], _BELOW)
        self._halo_valid_until = self._local.generation + self._halo_life

    def _send_and_receive(self, rows: Rows, halo: Rows, direction: int, tag: int) -> None:
        """Send rows to the rank in one direction, and fill a halo from the rank in the other."""
        from mpi4py import MPI

        destination, source = (
            MPI.PROC_NULL if rank is None else rank
            for rank in (self._neighbour(direction), self._neighbour(-direction))
        )
        received = np.ascontiguousarray(halo)  # rows of bytes have gaps between them
        self._mpi.Sendrecv(np.ascontiguousarray(rows), destination, tag, received, source, tag)
        halo[:] = received

    def _twist(self, halo: Rows, direction: int) -> None:
        """Shift or flip a halo that has come round from the other end of the board."""
        _, width = self.shape
        columns = self.edges.down.carried(np.arange(width, dtype=np.int64), width or 1, direction)
        copy_rows(halo, as_bytes(halo, width)[:, columns], width)

    # Reading the whole board

    def own_bands(self) -> Iterator[tuple[int, Rows]]:
        _, width = self.shape
        words = self.read()
        for band in windows.bands(len(words), width):
            yield self.rows.start + band.start, words[band]

    def lead(self, action: Callable[[], None]) -> None:
        """Call `action` on the root, while the other ranks send it the rows that it asks for."""

        def act() -> None:
            try:
                action()
            finally:
                for rank in range(1, self.comm.size):
                    self._mpi.send(None, rank, _BAND_REQUEST)  # there are no more requests

        def answer_requests() -> None:
            while band := self._mpi.recv(source=ROOT, tag=_BAND_REQUEST):
                self._mpi.send(self.read()[band], ROOT, _BAND_REPLY)

        self.comm.together(act if self.comm.is_root else answer_requests)

    def bands(self) -> Iterator[tuple[int, Rows]]:
        """Only the root may call this, from an action that was passed to `lead`."""
        _, width = self.shape
        for rank in range(self.comm.size):
            rows = self._rows_of(rank)
            for band in windows.bands(len(rows), width):
                yield rows.start + band.start, self._fetch(rank, band)

    def _fetch(self, rank: int, band: slice) -> Rows:
        if rank == ROOT:
            return self.read()[band]
        self._mpi.send(band, rank, _BAND_REQUEST)
        return self._mpi.recv(source=rank, tag=_BAND_REPLY)
