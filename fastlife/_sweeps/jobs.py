"""`sweep`: do the runs that a folder lacks.

Boards are run many at a time, one in each bit of a vector, and a board that settles hands its
place to the next. The vectors only run empty at the end, while the longest-lived boards finish. So
several chunks are run together, as one *batch*. Nothing is stored until a batch ends, which is
why batches are kept to a few seconds: the first is a guess, and the rest follow from its speed.
"""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from fastlife._files.disk.atomic import StrPath
from fastlife._jobs.share import Share
from fastlife._kernels.batch.fates import lockstep_pays
from fastlife._kernels.bounded.bitboard import bytes_needed
from fastlife._kernels.machine import host
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.noise.stepping import NOISY_CELL_COST
from fastlife._model.formatting import brief
from fastlife._model.options import Boundary
from fastlife._model.rule import DEFAULT_RULE, LIFE, RuleLike
from fastlife._mpi.world import World
from fastlife._progress import Progress, progress_bar
from fastlife._warmup import warm_noise, warm_sweeps

from .chunks import Chunk, Section, max_boards_in_memory
from .design import DEFAULT_MAX_GENERATIONS, Design
from .folder import Folder
from .measuring import measure

BATCH_SECONDS = 10  # about the most work that an interruption should lose
MAX_BATCH_GROWTH = 16  # a factor from one batch to the next, in case the last was unusually quick

# For guessing the size of the first batch.
FIRST_BATCH_UPDATES = 1 << 38  # cell updates, which take a second or so
TYPICAL_LIFETIME = 3000  # generations, in Life; in another rule a board may never settle

_COPIES_WHILE_RUNNING = 3  # of one board, in memory at once
_MAX_BATCH_SAMPLES = 1 << 23  # in a sweep over time
_SAMPLE_BYTES = 40  # its two counts, their copy, and its generation


def sweep(
    out: StrPath,
    *,
    sizes: int | Sequence[int | tuple[int, int]],
    densities: float | Iterable[float],
    runs: int,
    seed: int,
    rules: RuleLike | Iterable[RuleLike] = DEFAULT_RULE,
    boundary: Boundary = "dead",
    max_generations: int = DEFAULT_MAX_GENERATIONS,
    generations: int | None = None,
    every: int = 1,
    at: Iterable[int] | None = None,
    updates: float | Iterable[float] = 1,
    births: float | Iterable[float] = 0,
    deaths: float | Iterable[float] = 0,
    shard: tuple[int, int] = (0, 1),
    threads: int | None = None,
    comm: Any = None,
    progress: bool = False,
) -> int:
    """Settle `runs` random boards for every combination of size, density and rule.

    Each size is a side or a (height, width). `rules` may be "all", and may have ranges such as
    "B3/S23..B38/S238". With `generations` or `at`, runs are sampled as by `series` and not settled,
    and `updates`, `births` and `deaths` list the chances of a `Noise` to combine with the rest.

    Results go to the folder `out`, for `collect`. Calling again does only what is missing, and may
    add runs, or values to any list. `shard=(i, n)` does the ith of n parts, and the ranks of an
    mpi4py communicator `comm` share the work. Returns how many runs this call did.
    """
    ranks = World(comm)
    design = Design.checked(
        sizes=sizes,
        densities=densities,
        rules=rules,
        runs=runs,
        seed=seed,
        boundary=boundary,
        max_generations=max_generations,
        generations=generations,
        every=every,
        at=at,
        updates=updates,
        births=births,
        deaths=deaths,
    )
    job = Job(out, design, shard, threads, ranks)
    with progress_bar(job.size if progress else 0, "run", ranks.is_root) as report:
        done_here = ranks.together(lambda: job.run(report))
    return ranks.sum(done_here)


class Job:
    """One process's part of a sweep. Making it is collective, and running it is not."""

    def __init__(
        self, out: StrPath, design: Design, shard: Any, threads: int | None, comm: World
    ) -> None:
        self._requested = design  # the folder may have other runs besides
        self._shard = comm.together(lambda: Share(shard, threads, comm))
        self._thread_limit = self._shard.limit
        comm.together(self._check_memory)
        self.folder = comm.from_root(lambda: Folder.prepare(out, design))
        comm.compile_once(warm_noise if design.has_noise else warm_sweeps)

    def _check_memory(self) -> None:
        for height, width in self._requested.shapes:
            size = _COPIES_WHILE_RUNNING * bytes_needed(height, width)
            host.require_memory(size, f"running a {height} × {width} board")
        if schedule := self._requested.schedule:
            count = schedule.samples
            host.require_memory(_SAMPLE_BYTES * count, f"a run of {brief(count)} samples")

    @property
    def size(self) -> int:
        """How many runs belong to this process, whether they are done or not."""
        return sum(len(chunk.runs) for chunk in self._own_chunks())

    def run(self, progress: Progress) -> int:
        """Do this process's missing runs, and return how many there were."""
        self.folder.remove_drafts()
        missing = self._missing_chunks(progress)
        groups = itertools.groupby(missing, key=lambda chunk: (chunk.section.tag, chunk.shape))
        return sum(self._run_in_batches(chunks, progress) for _, chunks in groups)

    # Which chunks to do

    def _missing_chunks(self, progress: Progress) -> Iterator[Chunk]:
        for chunk in self._own_chunks():
            if self.folder.problem(chunk):
                yield chunk
            else:
                progress(len(chunk.runs))

    def _own_chunks(self) -> Iterator[Chunk]:
        """The chunks that fall to this process, and that have at least one requested run."""
        chunks = self._shard.of(self.folder.chunks())
        if self._requested == self.folder.design:
            return chunks
        tests = {section.tag: self._request_test(section) for section in self.folder.sections}
        return (chunk for chunk in chunks if tests[chunk.section.tag](chunk))

    def _request_test(self, section: Section) -> Callable[[Chunk], bool]:
        """Make a function that says whether a chunk of this section has any requested run."""
        requested = self._requested
        axes = zip(section.design.axes, map(set, requested.axes), strict=True)
        wanted = [np.array([value in asked for value in values], bool) for values, asked in axes]

        def has_requested_run(chunk: Chunk) -> bool:
            if chunk.shape not in requested.shapes:
                return False
            *indices, repeat = section.decode(chunk.numbers)
            tests = [is_wanted[index] for is_wanted, index in zip(wanted, indices, strict=True)]
            return bool(np.all([*tests, repeat < requested.runs], axis=0).any())

        return has_requested_run

    # Doing them

    def _run_in_batches(self, chunks: Iterator[Chunk], progress: Progress) -> int:
        """Do one or more chunks of the same section and size. Returns how many runs they have."""
        first = next(chunks)
        memory_limit = max_boards_in_memory(first.shape)
        if schedule := self._requested.schedule:
            memory_limit = min(memory_limit, _MAX_BATCH_SAMPLES // schedule.samples)
        target = self._first_batch_size(first)
        batch = [first]
        runs = len(first.runs)
        done = 0
        for chunk in chunks:
            if runs + len(chunk.runs) > min(target, memory_limit):
                start = time.perf_counter()
                self._do(batch)
                target = _next_batch_size(runs, time.perf_counter() - start)
                progress(runs)
                done += runs
                batch = []
                runs = 0
            batch.append(chunk)
            runs += len(chunk.runs)
        self._do(batch)
        progress(runs)
        return done + runs

    def _first_batch_size(self, chunk: Chunk) -> int:
        """Guess how many runs take a moment, but take enough to fill every thread's vectors."""
        design = chunk.section.design
        height, width = chunk.shape
        if design.rules[-1].family:  # those sort last, and their speeds differ too much to guess
            return 1
        lifetime = design.max_generations
        if design.rules == (LIFE,) and not design.schedule:
            lifetime = min(lifetime, TYPICAL_LIFETIME)
        runs = FIRST_BATCH_UPDATES // (height * width * (lifetime + 1))
        threads = thread_count(self._thread_limit, design.runs_per_size)
        if design.has_noise:
            return max(runs // NOISY_CELL_COST, threads)
        return max(runs, BITS * threads) if lockstep_pays(BITS, height, width) else runs

    def _do(self, batch: list[Chunk]) -> None:
        """Do the runs of a batch, and store each chunk's results."""
        numbers = np.concatenate([chunk.numbers for chunk in batch])
        results = measure(batch[0].section, batch[0].shape, numbers, self._thread_limit)
        start = 0
        for chunk in batch:
            stop = start + len(chunk.runs)
            self.folder.write(chunk, results[:, start:stop])
            start = stop


def _next_batch_size(runs: int, seconds: float) -> int:
    """How many runs to take next, after so many took so long. It is never fewer."""
    if seconds * MAX_BATCH_GROWTH <= BATCH_SECONDS:
        return runs * MAX_BATCH_GROWTH
    return max(runs, int(runs * BATCH_SECONDS / seconds))
