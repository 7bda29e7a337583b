"""Deciding which chunks of a job this process does.

A job may be divided into shards, such as the tasks of a Slurm job array, and a shard may run on
several MPI ranks. Chunks are dealt out in turn to the shards, and then to each shard's ranks.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from fastlife._convert import checks
from fastlife._mpi.world import World

from .design import C


class Share:
    """This rank's part of a shard, from a user's `shard=(index, count)` and `threads`."""

    def __init__(self, shard: Any, threads: int | None, comm: World) -> None:
        self._comm = comm
        self.limit = comm.thread_limit(checks.thread_limit(threads))
        if not isinstance(shard, tuple | list) or len(shard) != 2:
            raise TypeError(f"shard must be a pair (index, count), not {shard!r}")
        self._index, self._count = (checks.whole(n, "each part of shard") for n in shard)
        if self._index >= self._count:
            raise ValueError(f"there is no shard {self._index} of {self._count}; they count from 0")

    def of(self, chunks: Iterable[C]) -> Iterator[C]:
        """Given all the chunks of a job, in order, yield those that this process does."""
        in_shard = (chunk for n, chunk in enumerate(chunks) if n % self._count == self._index)
        return islice(in_shard, self._comm.rank, None, self._comm.size)
