"""`DistributedBoard`, the public class for one bounded board on many MPI ranks.

`OnRanks` holds the cells and steps them. This class checks arguments, and keeps a second thread
from starting a collective call while the first is in one.
"""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from fastlife._convert import checks, windows
from fastlife._files import overrides
from fastlife._files.disk import atomic
from fastlife._files.source import Source
from fastlife._handle import Bounded
from fastlife._model.aliases import Bytes
from fastlife._model.options import Boundary
from fastlife._model.rule import DEFAULT_RULE, RuleLike
from fastlife._noise import Noise
from fastlife._patterns.sampling import Series
from fastlife._patterns.specs import BoardSpec, Spec

from .on_ranks import OnRanks
from .opening import open_collectively
from .world import World
from .writing import save_collectively


class DistributedBoard(Bounded[OnRanks]):
    """A bounded board of which each rank of an mpi4py communicator holds a band of rows.

    Make one with `random` or `load`. Those, `step`, `series`, `population` and `save` are
    collective: every rank must use them, in the same order. An error on any rank while making or
    saving the board is raised on all of them. While one thread is in a collective call, other
    threads may use only the members that are not collective.
    """

    __module__ = "fastlife"

    def __init__(self, comm: World, spec: Spec) -> None:
        self._pattern = OnRanks(comm, spec)
        self._collective_lock = threading.RLock()

    @classmethod
    def random(
        cls,
        comm: Any,
        shape: tuple[int, int],
        density: float = 0.5,
        *,
        seed: int | None = None,
        rule: RuleLike = DEFAULT_RULE,
        boundary: Boundary = "dead",
    ) -> "DistributedBoard":
        """The same board as `Board.random` gives. Each rank makes only its own rows."""
        ranks = _wrap(comm)
        if seed is None:
            seed = ranks.from_root(checks.fresh_seed)

        def random_spec() -> BoardSpec:
            empty = BoardSpec.checked(shape, rule, boundary)
            return empty.random(density, seed, ranks.thread_limit(None))

        return cls(ranks, ranks.together(random_spec))

    @classmethod
    def load(cls, comm: Any, path: atomic.StrPath) -> "DistributedBoard":
        """A bounded pattern from a file. Of PBM and .npy, each rank reads only its own rows."""
        ranks = _wrap(comm)
        source = ranks.together(lambda: Source.of_path(path))
        pinned = open_collectively(ranks, source)
        spec = ranks.together(lambda: overrides.spec(pinned, None))
        return cls(ranks, spec)

    @contextlib.contextmanager
    def _collective(self) -> Iterator[None]:
        """Admit one thread at a time. The calls of two could come in any order on each rank."""
        if not self._collective_lock.acquire(blocking=False):
            raise RuntimeError(
                "another thread is in a collective call on this DistributedBoard; "
                "step, series, population and save must be used by one thread at a time"
            )
        try:
            yield
        finally:
            self._collective_lock.release()

    def _agree_on(self, noise: Noise | None) -> None:
        """Make each rank's noise that of rank 0, since each may have picked its own seed."""
        if isinstance(noise, Noise):
            noise.__setstate__(self._pattern.comm.from_root(noise.__getstate__))

    @property
    def rows(self) -> range:
        """The rows that this rank holds."""
        return self._pattern.rows

    def local_array(self) -> Bytes:
        """This rank's rows, as a new `uint8` array."""
        _, width = self.shape
        with self._pattern.lock.take():
            return windows.read(self._pattern.read(), range(len(self.rows)), range(width))

    @property
    def population(self) -> int:
        """The number of live cells on the whole board."""
        with self._collective():
            return super().population

    def step(
        self,
        generations: int = 1,
        *,
        noise: Noise | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        """Advance in place, on at most `threads` threads in each rank. Rank 0 shows any bar."""
        has_bar = progress and self._pattern.comm.is_root
        with self._collective():
            self._agree_on(noise)
            super().step(generations, noise=noise, threads=threads, progress=has_bar)

    def series(
        self,
        generations: int | None = None,
        *,
        every: int = 1,
        at: Iterable[int] | None = None,
        noise: Noise | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> Series:
        """As `Board.series`. Every rank gets the counts of the whole board."""
        has_bar = progress and self._pattern.comm.is_root
        with self._collective():
            self._agree_on(noise)
            return super().series(
                generations, every=every, at=at, noise=noise, threads=threads, progress=has_bar
            )

    def save(self, path: atomic.StrPath) -> None:
        """Write the whole board, as `Board.save` does. All ranks write a .pbm at once."""
        with self._collective(), self._pattern.lock.take():
            save_collectively(self._pattern.comm, self._pattern, path)

    def __repr__(self) -> str:
        return (
            f"<DistributedBoard shape={self.shape} rows={self.rows} rule={self.rule} "
            f"boundary={self.boundary} generation={self.generation}>"
        )


def _wrap(comm: Any) -> World:
    if comm is None:
        raise TypeError("comm must be an mpi4py communicator, not None")
    return World(comm)
