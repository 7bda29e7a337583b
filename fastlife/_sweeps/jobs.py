"""`sweep`: settle the runs that a folder lacks."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from fastlife._files.atomic import StrPath
from fastlife._jobs.share import Share
from fastlife._kernels.batch.fates import races_pay, settle_packed
from fastlife._kernels.bounded.bitboard import bytes_needed
from fastlife._kernels.cells import soup
from fastlife._kernels.cells.bits import count_each, words_for
from fastlife._kernels.machine import host
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import thread_count
from fastlife._model.options import Boundary
from fastlife._model.rule import DEFAULT_RULE, LIFE
from fastlife._mpi.world import World
from fastlife._warmup import warm_sweeps

from .chunks import Block, Chunk, batch_limit
from .design import Design
from .folder import Folder

# Sweeps settle several chunks at a time, which keeps the vectors full, up to about this long.
BATCH_SECONDS = 10
BATCH_GROWTH = 16  # from one batch to the next, at most
FIRST_BATCH_UPDATES, TYPICAL_LIFETIME = 1 << 38, 3000  # in Life; other rules may never settle


def sweep(
    out: StrPath,
    *,
    sizes: int | Sequence[int | tuple[int, int]],
    densities: float | Iterable[float],
    runs: int,
    seed: int,
    rules: str | Iterable[str] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    max_generations: int = 100_000,
    shard: tuple[int, int] = (0, 1),
    threads: int | None = None,
    comm: Any = None,
) -> int:
    """Settle `runs` random boards for every combination of size, density and rule.

    Each size is a side or a (height, width), and `rules` may be "all". Results go to the folder
    `out`, for `collect`. Calling again does only what is missing, and may add runs, sizes,
    densities or rules. `shard=(i, n)` does the ith of n parts, and the ranks of an mpi4py
    communicator `comm` share the work. Returns how many runs this call did.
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
        self._design = design
        self._share = world.together(lambda: Share(shard, threads, world))
        self._limit = self._share.limit
        world.together(self._check)
        self.folder = world.from_root(lambda: Folder.prepare(out, design))
        world.compile_once(warm_sweeps)

    def _check(self) -> None:
        for height, width in self._design.shapes:
            host.require_memory(
                3 * bytes_needed(height, width), f"settling a {height} × {width} board"
            )

    def _wanted(self, block: Block) -> Callable[[Chunk], bool]:
        """Which of a block's chunks have runs that were asked for."""
        asked, own = self._design, block.design
        if asked == self.folder.design:
            return lambda chunk: True
        rules, densities = set(asked.rules), set(asked.densities)
        by_rule = np.array([rule in rules for rule in own.rules], bool)
        by_density = np.array([density in densities for density in own.densities], bool)

        def wanted(chunk: Chunk) -> bool:
            rule, density, repeat = block.split(chunk.numbers)
            found = by_rule[rule] & by_density[density] & (repeat < asked.runs)
            return chunk.shape in asked.shapes and bool(found.any())

        return wanted

    def _mine(self) -> Iterator[Chunk]:
        wanted = {block.tag: self._wanted(block) for block in self.folder.blocks}
        return (c for c in self._share.of(self.folder.chunks()) if wanted[c.block.tag](c))

    @property
    def size(self) -> int:
        """How many runs fall to this process, done or not."""
        return sum(len(chunk.runs) for chunk in self._mine())

    def _missing(self, progress: Callable[[int], object]) -> Iterator[Chunk]:
        for chunk in self._mine():
            if self.folder.problem(chunk):
                yield chunk
            else:
                progress(len(chunk.runs))

    def run(self, progress: Callable[[int], object] = lambda runs: None) -> int:
        """Do what is missing, and return how many runs that was."""
        self.folder.remove_drafts()
        done = 0
        for _, alike in itertools.groupby(
            self._missing(progress), lambda c: (c.block.tag, c.shape)
        ):
            waiting: Chunk | None = next(alike)
            wanted = 0
            while waiting:
                batch, count = [waiting], len(waiting.runs)
                most = min(wanted or self._first_batch(waiting), batch_limit(waiting.shape))
                while (waiting := next(alike, None)) and count + len(waiting.runs) <= most:
                    batch.append(waiting)
                    count += len(waiting.runs)
                start = time.monotonic()
                self._settle(batch)
                growth = BATCH_SECONDS / (time.monotonic() - start + 1e-6)
                wanted = int(count * min(max(1, growth), BATCH_GROWTH))
                done += count
                progress(count)
        return done

    def _first_batch(self, chunk: Chunk) -> int:
        """A guess at how many runs take a moment, or what fills the vectors if that is more."""
        design, (height, width) = chunk.block.design, chunk.shape
        lifetime = design.max_generations
        if design.rules == (LIFE,):
            lifetime = min(lifetime, TYPICAL_LIFETIME)
        full = BITS * thread_count(self._limit, design.runs_a_size) * races_pay(BITS, height, width)
        return max(full, FIRST_BATCH_UPDATES // (height * width * (lifetime + 1)))

    def _settle(self, batch: list[Chunk]) -> None:
        block, (height, width) = batch[0].block, batch[0].shape
        design, numbers = block.design, np.concatenate([chunk.numbers for chunk in batch])
        rule, density, repeat = block.split(numbers)
        boards = np.empty((len(numbers), height, words_for(width)), np.uint64)
        seeds = design.seeds((height, width), density, repeat)
        soup.fill(boards, width, seeds, np.take(design.densities, density), 0, self._limit)
        rules = [design.rules[n] for n in (rule if rule[0] < rule[-1] else rule[:1]).tolist()]
        fates, _ = settle_packed(
            boards, width, design.edges, rules, design.max_generations, self._limit
        )
        results = np.vstack([count_each(boards), fates])
        for chunk in batch:
            self.folder.write(chunk, results[:, : len(chunk.runs)])
            results = results[:, len(chunk.runs) :]
