"""`DistributedBoard`: one bounded board on many MPI ranks."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from fastlife._convert import windows
from fastlife._files import amending, atomic
from fastlife._files.source import Source
from fastlife._handle import Bounded
from fastlife._model.aliases import Bytes
from fastlife._model.options import Boundary
from fastlife._model.rule import DEFAULT_RULE
from fastlife._patterns.sampling import Series
from fastlife._patterns.specs import BoardSpec, Spec, fresh_seed

from .on_ranks import OnRanks
from .opening import open_together
from .world import World
from .writing import save_together


class DistributedBoard(Bounded[OnRanks]):
    """A bounded board of which each rank of an mpi4py communicator holds a band of rows.

    Make one with `random` or `load`. Those, `step`, `series`, `population` and `save` are
    collective: every rank must use them, in the same order. An error on any rank while making or
    saving the board is raised on all of them. While one thread is in a collective call, others may
    use the rest.
    """

    __module__ = "fastlife"

    def __init__(self, world: World, spec: Spec) -> None:
        self._pattern, self._in_collective = OnRanks(world, spec), threading.RLock()

    @classmethod
    def random(
        cls,
        comm: Any,
        shape: tuple[int, int],
        density: float = 0.5,
        *,
        seed: int | None = None,
        rule: str = DEFAULT_RULE,
        boundary: Boundary = "dead",
    ) -> "DistributedBoard":
        """The same board as `Board.random` gives."""
        world = _world_of(comm)
        seed = world.from_root(fresh_seed) if seed is None else seed
        spec = world.together(
            lambda: BoardSpec.checked(shape, rule, boundary).random(
                density, seed, world.thread_limit(None)
            )
        )
        return cls(world, spec)

    @classmethod
    def load(cls, comm: Any, path: atomic.StrPath) -> "DistributedBoard":
        """A bounded pattern from a file. Of PBM and .npy, each rank reads only its own rows."""
        world = _world_of(comm)
        source = open_together(world, world.together(lambda: Source.of_path(path)))
        return cls(world, world.together(lambda: amending.spec(source, None)))

    @contextlib.contextmanager
    def _collective(self) -> Iterator[None]:
        """Two threads cannot promise the same order of calls on every rank."""
        if not self._in_collective.acquire(blocking=False):
            raise RuntimeError(
                "another thread is in a collective call on this DistributedBoard; "
                "step, series, population and save must be used by one thread at a time"
            )
        try:
            yield
        finally:
            self._in_collective.release()

    @property
    def rows(self) -> range:
        """The rows that this rank holds."""
        return self._pattern.rows

    def local_array(self) -> Bytes:
        """This rank's rows, as a new `uint8` array."""
        with self._pattern.lock.take():
            return windows.read(self._pattern.read(), range(len(self.rows)), range(self.shape[1]))

    @property
    def population(self) -> int:
        """The number of live cells on the whole board."""
        with self._collective():
            return super().population

    def step(self, generations: int = 1, *, threads: int | None = None) -> None:
        """Advance in place, on at most `threads` threads in each rank."""
        with self._collective():
            super().step(generations, threads=threads)

    def series(self, generations: int, *, every: int = 1, threads: int | None = None) -> Series:
        """As `Board.series`. Every rank gets the counts of the whole board."""
        with self._collective():
            return super().series(generations, every=every, threads=threads)

    def save(self, path: atomic.StrPath) -> None:
        """Write the whole board, as `Board.save` does. All ranks write a .pbm at once."""
        with self._collective(), self._pattern.lock.take():
            save_together(self._pattern.world, self._pattern, path)

    def __repr__(self) -> str:
        return (
            f"<DistributedBoard shape={self.shape} rows={self.rows} rule={self.rule} "
            f"boundary={self.boundary} generation={self.generation}>"
        )


def _world_of(comm: Any) -> World:
    if comm is None:
        raise TypeError("comm must be an mpi4py communicator, not None")
    return World(comm)
