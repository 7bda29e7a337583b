"""Which chunks fall to a process."""

from collections.abc import Iterable, Iterator
from typing import Any

from fastlife._convert import checks
from fastlife._mpi.world import World

from .design import C


class Share:
    """One rank's part of one shard. Chunks are dealt to the shards in turn, and then to ranks."""

    def __init__(self, shard: Any, threads: int | None, world: World) -> None:
        self.world = world
        self.limit = world.thread_limit(checks.thread_limit(threads))
        if not isinstance(shard, tuple | list) or len(shard) != 2:
            raise TypeError(f"shard must be a pair (index, count), not {shard!r}")
        self._shard, self._shards = (checks.whole(n, "each part of shard") for n in shard)
        if self._shard >= self._shards:
            raise ValueError(f"there is no shard {shard[0]} of {shard[1]}; they count from 0")

    def of(self, chunks: Iterable[C]) -> Iterator[C]:
        """Those of all a job's chunks."""
        for number, chunk in enumerate(chunks):
            turn, shard = divmod(number, self._shards)
            if shard == self._shard and turn % self.world.size == self.world.rank:
                yield chunk
