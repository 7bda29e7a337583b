"""One bounded board, split between MPI ranks in bands of rows.

Each rank keeps its band and a halo of `depth` rows on either side as an ordinary packed board, and
steps all of it. The halo's outer edge is wrong, but the damage moves inwards only a row for each
generation. So ranks swap halos once every `depth` generations, and never talk in between.
"""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any

from fastlife._convert import checks, windows
from fastlife._files import atomic, loading, saving
from fastlife._files.source import Source
from fastlife._kernels import tuning
from fastlife._kernels.bounded.bitboard import Bitboard, bytes_needed
from fastlife._kernels.cells.bits import count_each
from fastlife._kernels.machine import host
from fastlife._model.aliases import Bytes, Words
from fastlife._model.rule import DEFAULT_RULE
from fastlife._patterns.blueprints import Bounded, Plan, fresh_seed
from fastlife._patterns.turns import Turns
from fastlife._warmup import warm_boards

from .extents import write_pbm
from .world import World, private_twin

_UP, _DOWN, _REQUEST, _REPLY = range(4)  # message tags


class DistributedBoard(Bounded):
    """A bounded board of which each rank of an mpi4py communicator holds a band of rows.

    Make one with `random` or `load`. Those, `step`, `population` and `save` are collective: every
    rank must use them, in the same order. An error on any rank while making or saving the board is
    raised on all of them. While one thread is in a collective call, others may use the rest.
    """

    __module__ = "fastlife"

    def __init__(self, world: World, plan: Plan) -> None:
        self._world, self._turns, self._in_collective = world, Turns(), threading.RLock()
        self._shape, self._rule, self._edges = plan.shape, plan.rule, plan.edges
        self._first_generation = plan.generation
        world.together(self._allocate)
        world.compile_once(warm_boards)
        total = sum(world.gather(world.together(lambda: plan.fill(self._own, self.rows.start))))
        world.together(lambda: plan.verify(total))
        self._comm = private_twin(world.comm)
        self._halo_expires = 0

    def _allocate(self) -> None:
        (height, width), world = self._shape, self._world
        if world.size > height:
            raise ValueError(f"{world.size} ranks cannot share a board of only {height} rows")
        thinnest = height // world.size
        self._depth = min(thinnest, math.isqrt(tuning.EXCHANGE_COST * thinnest // 2))
        size = bytes_needed(thinnest + 2 * self._depth, width)
        host.require_memory(size, f"a band of a {height} × {width} board", len(world.neighbours))
        self._above = self._depth * (self._neighbour(-1) is not None)
        below = self._depth * (self._neighbour(1) is not None)
        self._packed = Bitboard(self._above + len(self.rows) + below, width, self._edges)

    @classmethod
    def random(
        cls,
        comm: Any,
        shape: tuple[int, int],
        density: float = 0.5,
        *,
        seed: int | None = None,
        rule: str = DEFAULT_RULE,
        boundary: str = "dead",
    ) -> "DistributedBoard":
        """The same board as `Board.random` gives."""
        world = _world_of(comm)
        seed = world.from_root(fresh_seed) if seed is None else seed
        plan = world.together(lambda: Plan.checked(shape, rule, boundary).random(density, seed))
        return cls(world, plan)

    @classmethod
    def load(cls, comm: Any, path: atomic.StrPath) -> "DistributedBoard":
        """A bounded pattern from a file. Of PBM and .npy, each rank reads only its own rows."""
        world = _world_of(comm)
        return cls(
            world, world.together(lambda: bounded(loading.read(Source.of_path(path)).pattern))
        )

    @contextlib.contextmanager
    def _collective(self) -> Iterator[None]:
        """Two threads cannot promise the same order of calls on every rank."""
        if not self._in_collective.acquire(blocking=False):
            raise RuntimeError(
                "another thread is in a collective call on this DistributedBoard; "
                "step, population and save must be used by one thread at a time"
            )
        try:
            yield
        finally:
            self._in_collective.release()

    def _rows_of(self, rank: int) -> range:
        height, size = self._shape[0], self._world.size
        return range(height * rank // size, height * (rank + 1) // size)

    def _neighbour(self, side: int) -> int | None:
        rank, size = self._world.rank + side, self._world.size
        return rank % size if size > 1 and (self._edges.wraps_down or 0 <= rank < size) else None

    @property
    def rows(self) -> range:
        """The rows that this rank holds."""
        return self._rows_of(self._world.rank)

    @property
    def _own(self) -> Words:
        return self._packed.edit()[self._above : self._above + len(self.rows)]

    def local_array(self) -> Bytes:
        """This rank's rows, as a new `uint8` array."""
        with self._turns.take():
            return windows.read(self._own, range(len(self.rows)), range(self._shape[1]))

    @property
    def generation(self) -> int:
        """The generation that the cells show."""
        return self._first_generation + self._packed.elapsed

    @property
    def population(self) -> int:
        """The number of live cells on the whole board."""
        with self._collective(), self._turns.take():
            return sum(self._world.gather(int(count_each(self._own[None])[0])))

    def step(self, generations: int = 1, *, threads: int | None = None) -> None:
        """Advance in place, on at most `threads` threads in each rank."""
        left, limit = checks.whole(generations, "generations"), checks.thread_limit(threads)
        with self._collective():
            while left:
                with self._turns.take():
                    if self._packed.elapsed == self._halo_expires:
                        self._swap_halos()
                    most = min(left, self._halo_expires - self._packed.elapsed)
                    left -= self._packed.advance(most, self._rule, limit)

    def _swap_halos(self) -> None:
        from mpi4py import MPI

        words, own, depth = self._packed.edit(), self._own, self._depth
        up, down = (MPI.PROC_NULL if (n := self._neighbour(s)) is None else n for s in (-1, 1))
        self._comm.Sendrecv(own[:depth], up, _UP, words[self._above + len(own) :], down, _UP)
        self._comm.Sendrecv(own[-depth:], down, _DOWN, words[: self._above], up, _DOWN)
        self._halo_expires += depth

    def save(self, path: atomic.StrPath) -> None:
        """Write the whole board, as `Board.save` does. All ranks write a .pbm at once."""
        with self._collective(), self._turns.take():
            self._save(path, None)

    def _save(self, path: atomic.StrPath, run: dict[str, str] | None) -> None:
        world = self._world
        kind = world.together(lambda: saving.format_of(path, ".pbm" if run else None))
        if kind == (".pbm", False) and not world.from_root(lambda: atomic.is_stream(path)):
            rows = [self._rows_of(rank) for rank in range(world.size)]
            write_pbm(world, path, self._plan, run, rows, self._own)
        else:
            self._on_root(lambda: saving.save(self, path, run))

    def _on_root(self, action: Callable[[], None]) -> None:
        """Run something on rank 0, while the other ranks answer its calls to `_bands`."""

        def lead_or_serve() -> None:
            if self._world.rank:
                while band := self._comm.recv(source=0, tag=_REQUEST):
                    self._comm.send(self._own[band], 0, _REPLY)
                return
            try:
                action()
            finally:
                for rank in range(1, self._world.size):
                    self._comm.send(None, rank, _REQUEST)

        self._world.together(lead_or_serve)

    def _bands(self) -> Iterator[tuple[int, Words]]:
        for rank in range(self._world.size):
            rows = self._rows_of(rank)
            for band in windows.bands(len(rows), self._shape[1]):
                if rank:
                    self._comm.send(band, rank, _REQUEST)
                words = self._comm.recv(source=rank, tag=_REPLY) if rank else self._own[band]
                yield rows.start + band.start, words

    def __repr__(self) -> str:
        return (
            f"<DistributedBoard shape={self._shape} rows={self.rows} rule={self.rule} "
            f"boundary={self.boundary} generation={self.generation}>"
        )


def _world_of(comm: Any) -> World:
    if comm is None:
        raise TypeError("comm must be an mpi4py communicator, not None")
    return World(comm)


def bounded(pattern: object) -> Plan:
    """Refuse what cannot be split into bands."""
    if not isinstance(pattern, Plan):
        raise ValueError(
            "an infinite pattern cannot be split between MPI ranks; "
            "put it on a bounded board (--size), or run one process"
        )
    return pattern
