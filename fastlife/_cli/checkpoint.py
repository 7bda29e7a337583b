"""`run --checkpoint`: a file that knows which run it belongs to, so that only that run resumes."""

import glob
import hashlib
import os
from argparse import Namespace

from fastlife._files import atomic, reading, saving
from fastlife._files.content import Content
from fastlife._files.source import Source
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule
from fastlife._mpi.opening import open_together
from fastlife._mpi.world import World
from fastlife._mpi.writing import save_together
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import Spec

from .start import first_spec, realise

_OWN = "own"  # a setting that was left to the input file


def _identity(arguments: Namespace, source: Source) -> dict[str, str]:
    """The settings that decide a run's cells."""
    if arguments.random is not None:
        origin = {"input": "random", "density": repr(arguments.random), "seed": str(arguments.seed)}
    else:
        digest = hashlib.sha256()
        with source.stored() as stream:
            while piece := stream.read(1 << 20):
                digest.update(piece)
        origin = {"input": f"sha256:{digest.hexdigest()[:16]}"}
    return origin | {
        "size": "{1}x{0}".format(*arguments.size) if arguments.size else _OWN,
        "rule": _OWN if arguments.rule is None else str(Rule.parse(arguments.rule)),
        "boundary": str(Edges.parse(arguments.boundary)) if arguments.boundary else _OWN,
    }


class Checkpoint:
    """Starts or resumes a run: `pattern` is where it stands, and `start` where it began."""

    def __init__(self, arguments: Namespace, source: Source, world: World) -> None:
        self._path, self._arguments, self._world = arguments.checkpoint, arguments, world
        self.resumed = world.from_root(lambda: os.path.exists(self._path))
        if self.resumed:
            spec = self._resume(source)
        else:
            spec = first_spec(arguments, source, world)
            self._run = world.from_root(lambda: _identity(arguments, source))
            self._run["start"] = str(spec.generation)
        self.start = int(self._run["start"])
        self._suffix = saving.checkpoint_format(spec)
        world.together(self._check_suffix)
        self.pattern = realise(spec, arguments, world)

    def _resume(self, source: Source) -> Spec:
        arguments, world = self._arguments, self._world
        saved = open_together(world, Source(self._path))
        content = world.together(lambda: reading.read(saved))
        self._run = content.run or {}
        world.together(self._check_fields)
        if arguments.random is not None and arguments.seed is None and "seed" in self._run:
            arguments.seed = int(self._run["seed"])
        world.from_root(lambda: self._check_run(content, _identity(arguments, source)))
        return content.spec

    def _check_fields(self) -> None:
        if not (self._run.get("start", "").isdecimal() and self._run.get("seed", "0").isdecimal()):
            raise ValueError(f"{self._path} exists and is not a checkpoint; it was left as it is")

    def _check_run(self, content: Content, wanted: dict[str, str]) -> None:
        pattern = content.spec
        actual = {"rule": str(pattern.rule)}
        if pattern.edges is not None:
            actual |= {"size": "{1}x{0}".format(*pattern.shape), "boundary": str(pattern.edges)}
        differences = [
            f"{name} is {ascii(actual.get(name, stored))[1:-1]} there, not "
            + ("the file's own" if value == _OWN else value)
            for name, value in wanted.items()
            if value not in (stored := self._run.get(name, value), actual.get(name))
        ]
        if differences:
            raise ValueError(f"{self._path} is from a different run: {'; '.join(differences)}")
        if pattern.generation > (last := int(self._run["start"]) + self._arguments.n):
            raise ValueError(
                f"{self._path} is at generation {pattern.generation}, past this run's last, {last}"
            )

    def _check_suffix(self) -> None:
        if saving.format_of(self._path, self._suffix)[0] != self._suffix:
            raise ValueError(
                f"this pattern's checkpoint must be a {self._suffix} file, not {self._path}"
            )

    def _sample_path(self, number: int | str) -> str:
        return f"{self._path}.sample-{number}{self._suffix}"

    def sample(self, number: int, generation: int) -> Pattern:
        """The sample that `save` kept."""
        path = self._sample_path(number)

        def read() -> Content:
            content = reading.read(Source(path)) if os.path.exists(path) else None
            if not content or (content.run, content.spec.generation) != (
                self._run,
                generation,
            ):
                raise ValueError(
                    f"--activity needs generation {generation} of this run in {path}; "
                    "resume with the same --every and --activity as before"
                )
            return content

        return realise(self._world.together(read).spec, self._arguments, self._world)

    def save(self, number: int, sample: Pattern | None) -> None:
        """Replace the file with the pattern as it stands.

        Between two samples, activity needs the earlier one too. It goes first, to a file that bears
        its number, so whichever checkpoint a killed run leaves has its own beside it.
        """
        world, kept = self._world, self._sample_path(number) if sample else None
        world.from_root(lambda: atomic.remove_drafts(self._path))
        if sample and kept:
            world.from_root(lambda: atomic.remove_drafts(kept))
            save_together(world, sample, kept, self._run)
        save_together(world, self.pattern, self._path, self._run)
        world.from_root(lambda: self._remove_samples(kept))

    def _remove_samples(self, kept: str | None) -> None:
        start, _, end = self._sample_path("|").rpartition("|")
        for path in glob.glob(f"{glob.escape(start)}[0-9]*{end}"):
            if path != kept and path[len(start) : -len(end)].isdecimal():
                os.remove(path)
