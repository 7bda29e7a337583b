"""`sweep`: settle the runs that a folder lacks."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from fastlife._convert import checks
from fastlife._files.atomic import StrPath
from fastlife._kernels import tuning
from fastlife._kernels.batch.fates import settle_packed
from fastlife._kernels.bounded.bitboard import bytes_needed
from fastlife._kernels.cells import soup
from fastlife._kernels.cells.bits import count_each, words_for
from fastlife._kernels.machine import host
from fastlife._model.rule import DEFAULT_RULE
from fastlife._mpi.world import World
from fastlife._warmup import warm_sweeps

from .design import Chunk, Design, batch_limit
from .folder import Folder


def sweep(
    out: StrPath,
    *,
    sizes: int | Sequence[int | tuple[int, int]],
    densities: float | Iterable[float],
    runs: int,
    seed: int,
    rules: str | Iterable[str] = DEFAULT_RULE,
    boundary: str = "dead",
    max_generations: int = 100_000,
    shard: tuple[int, int] = (0, 1),
    threads: int | None = None,
    comm: Any = None,
) -> int:
    """Settle `runs` random boards for every combination of size, density and rule.

    Each size is a side or a (height, width), and `rules` may be "all". Results go to the folder
    `out`, for `collect`. Calling again does only what is missing. `shard=(i, n)` does the ith of n
    parts, and the ranks of an mpi4py communicator `comm` share the work. Returns how many runs
    this call did.
    """
    world = World(comm)
    design = Design.checked(
        sizes=sizes,
        densities=densities,
        rules=rules,
        runs=runs,
        seed=seed,
        boundary=boundary,
        max_generations=max_generations,
    )
    job = Job(out, design, shard, threads, world)
    return sum(world.gather(world.together(job.run)))


class Job:
    """One process's part of a sweep."""

    def __init__(
        self, out: StrPath, design: Design, shard: Any, threads: int | None, world: World
    ) -> None:
        self._design, self._world = design, world
        world.together(lambda: self._check(shard, threads))
        self._folder = world.from_root(lambda: Folder.prepare(out, design))
        world.compile_once(warm_sweeps)

    def _check(self, shard: Any, threads: int | None) -> None:
        self._limit = self._world.thread_limit(checks.thread_limit(threads))
        if not isinstance(shard, tuple | list) or len(shard) != 2:
            raise TypeError(f"shard must be a pair (index, count), not {shard!r}")
        self._shard, self._shards = (checks.whole(n, "each part of shard") for n in shard)
        if self._shard >= self._shards:
            raise ValueError(f"there is no shard {shard[0]} of {shard[1]}; they count from 0")
        for height, width in self._design.shapes:
            host.require_memory(
                3 * bytes_needed(height, width), f"settling a {height} × {width} board"
            )

    def _is_mine(self, chunk: Chunk) -> bool:
        turn, shard = divmod(chunk.number, self._shards)
        return shard == self._shard and turn % self._world.size == self._world.rank

    @property
    def size(self) -> int:
        """How many runs fall to this process, done or not."""
        return sum(len(chunk.runs) for chunk in self._design.chunks() if self._is_mine(chunk))

    def _missing(self, progress: Callable[[int], object]) -> Iterator[Chunk]:
        for chunk in filter(self._is_mine, self._design.chunks()):
            if self._folder.problem(chunk):
                yield chunk
            else:
                progress(len(chunk.runs))

    def run(self, progress: Callable[[int], object] = lambda runs: None) -> int:
        """Do what is missing, and return how many runs that was."""
        self._folder.remove_drafts()
        missing = self._missing(progress)
        done, wanted, waiting = 0, 0, next(missing, None)
        while waiting:
            batch, count, shape = [waiting], len(waiting.runs), waiting.shape
            while (waiting := next(missing, None)) and waiting.shape == shape:
                if count + len(waiting.runs) > min(wanted, batch_limit(shape)):
                    break
                batch.append(waiting)
                count += len(waiting.runs)
            start = time.monotonic()
            self._settle(batch)
            growth = min(4, tuning.BATCH_SECONDS / (time.monotonic() - start + 1e-6))
            wanted = int(count * max(1, growth)) if waiting and waiting.shape == shape else 0
            done += count
            progress(count)
        return done

    def _settle(self, batch: list[Chunk]) -> None:
        design, (height, width) = self._design, batch[0].shape
        numbers = np.concatenate(
            [np.arange(c.runs.start, c.runs.stop, dtype=np.int64) for c in batch]
        )
        rule, density, repeat = design.split(numbers)
        boards = np.empty((len(numbers), height, words_for(width)), np.uint64)
        seeds = design.seeds((height, width), density, repeat)
        soup.fill(boards, width, seeds, np.take(design.densities, density), 0, self._limit)
        rules = [design.rules[n] for n in (rule if rule[0] < rule[-1] else rule[:1]).tolist()]
        fates, _ = settle_packed(
            boards, width, design.edges, rules, design.max_generations, self._limit
        )
        results = np.vstack([count_each(boards), fates])
        for chunk in batch:
            self._folder.write(chunk, results[:, : len(chunk.runs)])
            results = results[:, len(chunk.runs) :]
