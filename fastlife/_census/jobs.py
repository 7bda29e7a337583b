"""`census`: search the soups that a folder lacks, and add up all that were asked for."""

import contextlib
import itertools
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fastlife._files.atomic import StrPath
from fastlife._jobs.share import Share
from fastlife._kernels.machine.threads import thread_count
from fastlife._model.options import Symmetry
from fastlife._model.rule import DEFAULT_RULE
from fastlife._mpi.world import World
from fastlife._objects.analysis import ranked
from fastlife._objects.searcher import Haul
from fastlife._warmup import warm_census

from .design import Chunk, Design, chunks_of
from .folder import Folder
from .workers import Crew

# A rule is hopeless if under two of its first soups settle. A small census is done even so.
_TRIAL, _ALWAYS_DONE = 24, 100


class Census(NamedTuple):
    """What some soups became."""

    soups: int
    counts: Counter[str]  # of each apgcode, in the soups that settled
    samples: dict[str, list[str]]  # the first few seeds that make each
    unsettled: dict[str, str | None]  # the other seeds, each with its growth


Census.__module__ = "fastlife"


def census_of(haul: Haul, root: str) -> Census:
    """A haul, with seeds for numbers."""
    counts = ranked(haul.counts)
    samples = {code: [f"{root}{n}" for n in haul.samples[code]] for code in counts}
    unsettled = {f"{root}{n}": growth for n, growth in sorted(haul.unsettled.items())}
    return Census(haul.soups, counts, samples, unsettled)


def census(
    soups: int,
    *,
    seed: str,
    first: int = 0,
    symmetry: Symmetry = "C1",
    rule: str = DEFAULT_RULE,
    folder: StrPath | None = None,
    shard: tuple[int, int] = (0, 1),
    threads: int | None = None,
    comm: Any = None,
) -> Census:
    """Run Catagolue's soups `seed + str(n)`, for `n` from `first`, and count what they leave.

    With a `folder`, calling again does only what is missing, and may add soups. `shard=(i, n)` does
    and returns the ith of n parts, and the ranks of an mpi4py communicator `comm` share the work.
    """
    design = Design.checked(seed=seed, symmetry=symmetry, rule=rule, first=first, soups=soups)
    return Job(folder, design, shard, threads, World(comm)).run()


class Job:
    """One process's part of a census."""

    def __init__(
        self, out: StrPath | None, design: Design, shard: Any, threads: int | None, world: World
    ) -> None:
        self._design, self._world = design, world
        self._share = world.together(lambda: Share(shard, threads, world))
        self._crew = Crew(design, thread_count(self._share.limit, design.total))
        if out is not None:
            world.from_root(lambda: Folder.check(out, design))
        world.compile_once(warm_census)
        world.from_root(self._try_rule)
        self.folder = None if out is None else world.from_root(lambda: Folder.prepare(out, design))
        self.searched = 0  # by this process

    def _try_rule(self) -> None:
        if self._design.total <= _ALWAYS_DONE:
            return
        hauls = (self._crew.haul(range(n, n + 1)) for n in self._design.numbers[:_TRIAL])
        settled = (haul for haul in hauls if not haul.unsettled)
        if len(list(itertools.islice(settled, 2))) < 2:
            raise ValueError(
                f"{self._hopeless}, so its census is limited to {_ALWAYS_DONE} soups at a time"
            )

    @property
    def _hopeless(self) -> str:
        return f"nearly all soups of {self._design.rule} explode or never settle"

    def _mine(self) -> Iterator[tuple[Chunk, range]]:
        """This process's chunks, each with those of its soups that were asked for."""
        asked = self._design.numbers
        for chunk in self._share.of(
            self.folder.chunks() if self.folder else chunks_of([self._design])
        ):
            if part := range(max(chunk.runs.start, asked.start), min(chunk.runs.stop, asked.stop)):
                yield chunk, part

    @property
    def size(self) -> int:
        """How many soups fall to this process, done or not."""
        return sum(len(part) for _, part in self._mine())

    def run(self, progress: Callable[[int], object] = lambda soups: None) -> Census:
        """Do what is missing, and return the census of every rank's soups."""
        total = Haul()
        for haul in self._world.gather(self._world.together(lambda: self._haul(progress))):
            total += haul
        if len(total.unsettled) > max(0.9 * total.soups, 4):
            warnings.warn(self._hopeless, RuntimeWarning, stacklevel=3)
        return census_of(total, self._design.seed)

    def _haul(self, progress: Callable[[int], object]) -> Haul:
        total, folder = Haul(), self.folder

        def missing() -> Iterator[tuple[Chunk, range]]:
            nonlocal total
            for chunk, part in self._mine():
                if folder and part == chunk.runs and not folder.problem(chunk):
                    total += folder.read(chunk)
                    progress(len(part))
                else:
                    yield chunk, part

        if folder:
            folder.remove_drafts()
        chunks, ahead = itertools.tee(missing())
        with contextlib.closing(self._crew.hauls(part for _, part in ahead)) as hauls:
            for chunk, part in chunks:
                haul = Haul()
                while haul.soups < len(part):
                    haul += (more := next(hauls))
                    progress(more.soups)
                if folder and part == chunk.runs:
                    folder.write(chunk, haul)
                total += haul
                self.searched += haul.soups
        return total
