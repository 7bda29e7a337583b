"""`run --checkpoint`: saving a run so that the same command, and no other, resumes it.

A checkpoint is an ordinary pattern file, whose header also has the run's *settings*, as strings:

    input                  "random", or a hash of the input file
    density                only for a random board
    update, birth, death   only if there is noise
    seed                   only for either of those
    size, rule, boundary   as the flags gave them, or "own" if they were left to the input file
    start                  the generation at which the run began, from which -n counts

With --activity, each row of a series compares the cells with those of the row before. So a
checkpoint that falls between two rows needs that earlier sample too. It is kept in a second file,
FILE.sample-N, where N is the number of its row.
"""

import glob
import hashlib
import os
from argparse import Namespace

from fastlife._files import reading, saving
from fastlife._files.disk import atomic
from fastlife._files.source import Source
from fastlife._model.edges import Edges
from fastlife._model.errors import PatternError
from fastlife._model.rule import Rule
from fastlife._mpi.opening import open_collectively
from fastlife._mpi.world import World
from fastlife._mpi.writing import save_collectively
from fastlife._noise import NO_NOISE
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import Spec

from .arguments import CHANCES
from .start import build_pattern, chances_of, initial_spec, needs_seed

_FROM_INPUT = "own"
_NO_NOISE = dict(zip(CHANCES, map(repr, NO_NOISE), strict=True))
_HASH_DIGITS = 16
_READ_BYTES = 1 << 20  # at a time, so that a giant input need not fit in memory


class Checkpoint:
    """Starts a run, or resumes it if the file exists. All the public methods are collective."""

    pattern: Pattern  # as it stands
    start: int  # the generation at which the run first began

    def __init__(self, arguments: Namespace, source: Source, comm: World) -> None:
        self._path = arguments.checkpoint
        self._arguments = arguments
        self._comm = comm
        exists = comm.from_root(lambda: os.path.exists(self._path))
        spec = self._resume(source) if exists else self._begin(source)
        self.start = int(self._settings["start"])
        self._suffix = saving.checkpoint_format(spec)
        comm.together(self._check_suffix)
        self.pattern = build_pattern(spec, arguments.engine, comm)

    def _begin(self, source: Source) -> Spec:
        spec = initial_spec(self._arguments, source, self._comm)
        self._settings = self._comm.from_root(lambda: _settings_of(self._arguments, source))
        self._settings["start"] = str(spec.generation)
        return spec

    def _resume(self, source: Source) -> Spec:
        arguments = self._arguments
        comm = self._comm
        file = open_collectively(comm, Source(self._path))
        content = comm.together(lambda: reading.read(file))
        self._settings = content.run or {}
        comm.together(self._check_is_checkpoint)
        if needs_seed(arguments) and arguments.seed is None and "seed" in self._settings:
            arguments.seed = int(self._settings["seed"])
        comm.from_root(
            lambda: self._check_same_run(
                content.spec, _settings_of(arguments, source, content.spec.rule)
            )
        )
        comm.together(lambda: self._check_not_past_end(content.spec))
        return content.spec

    # Refusing the wrong file

    def _check_is_checkpoint(self) -> None:
        start = self._settings.get("start", "")
        seed = self._settings.get("seed", "0")
        if not (start.isdecimal() and seed.isdecimal()):
            raise ValueError(f"{self._path} exists and is not a checkpoint; it was left as it is")

    def _check_same_run(self, saved: Spec, requested: dict[str, str]) -> None:
        """A flag must agree with the stored setting, or with what the saved pattern really has."""
        actual = {"rule": _rule_text(saved.rule)}
        if saved.edges is not None:
            actual["size"] = _size_text(saved.shape)
            actual["boundary"] = str(saved.edges)
        differences = []
        for name, wanted in (_NO_NOISE | requested).items():
            stored = (_NO_NOISE | self._settings).get(name, wanted)
            if wanted not in (stored, actual.get(name)):
                there = actual.get(name, stored).encode("unicode_escape").decode()
                here = "the file's own" if wanted == _FROM_INPUT else wanted
                differences.append(f"{name} is {there} there, not {here}")
        if differences:
            raise ValueError(f"{self._path} is from a different run: {'; '.join(differences)}")

    def _check_not_past_end(self, saved: Spec) -> None:
        last = int(self._settings["start"]) + self._arguments.generations
        if saved.generation > last:
            raise ValueError(
                f"{self._path} is at generation {saved.generation}, past this run's last, {last}"
            )

    def _check_suffix(self) -> None:
        suffix, _ = saving.format_of(self._path, self._suffix)
        if suffix != self._suffix:
            raise ValueError(
                f"this pattern's checkpoint must be a {self._suffix} file, not {self._path}"
            )

    # Saving, and the sample that may go with it

    def save(self, sample: Pattern | None, sample_number: int) -> None:
        """Replace the file with the pattern as it stands, and keep a sample beside it if given.

        The new sample is written first and the old one is removed last. So whichever checkpoint a
        killed run leaves, the sample that belongs to it is there too.
        """
        comm = self._comm
        sample_path = self._sample_path(sample_number)
        comm.from_root(lambda: atomic.remove_drafts(self._path))
        if sample:
            comm.from_root(lambda: atomic.remove_drafts(sample_path))
            save_collectively(comm, sample, sample_path, self._settings)
        save_collectively(comm, self.pattern, self._path, self._settings)
        comm.from_root(lambda: self._remove_samples(keep=sample_path if sample else None))

    def load_sample(self, number: int, generation: int) -> Pattern:
        """Read the sample that `save` kept, which has to be of this run and this generation."""
        path = self._sample_path(number)

        def read() -> Spec:
            if os.path.exists(path):
                content = reading.read(Source(path))
                if content.run == self._settings and content.spec.generation == generation:
                    return content.spec
            raise ValueError(
                f"--activity needs generation {generation} of this run in {path}; "
                "resume with the same --every and --activity as before"
            )

        return build_pattern(self._comm.together(read), self._arguments.engine, self._comm)

    @property
    def _sample_prefix(self) -> str:
        return f"{self._path}.sample-"

    def _sample_path(self, number: int) -> str:
        return f"{self._sample_prefix}{number}{self._suffix}"

    def _remove_samples(self, keep: str | None) -> None:
        for path in glob.glob(f"{glob.escape(self._sample_prefix)}[0-9]*{self._suffix}"):
            number = path[len(self._sample_prefix) :].removesuffix(self._suffix)
            if number.isdecimal() and path != keep:
                os.remove(path)


def _settings_of(arguments: Namespace, source: Source, saved: Rule | None = None) -> dict[str, str]:
    """The settings that decide a run's cells, which are all but `start`."""
    if arguments.random is None:
        settings = {"input": _hash_of(source)}
    else:
        settings = {"input": "random", "density": repr(arguments.random)}
    if needs_seed(arguments):
        settings["seed"] = str(arguments.seed)
    if chances := chances_of(arguments):
        settings |= _NO_NOISE | {name: repr(chance) for name, chance in chances.items()}
    return settings | {
        "size": _size_text(arguments.size) if arguments.size else _FROM_INPUT,
        "rule": _FROM_INPUT
        if arguments.rule is None
        else _rule_setting(arguments.rule, source, saved),
        "boundary": str(Edges.parse(arguments.boundary)) if arguments.boundary else _FROM_INPUT,
    }


def _rule_setting(flag: str, source: Source, saved: Rule | None) -> str:
    """A checkpoint's own copy of a rule stands in for a file of that name which is not here."""
    try:
        return _rule_text(Rule.parse(flag, source.folder))
    except (ValueError, FileNotFoundError) as error:
        is_missing = not isinstance(error, PatternError)
        if saved and is_missing and str(saved) == os.path.basename(flag).removesuffix(".rule"):
            return _rule_text(saved)
        raise


def _rule_text(rule: Rule) -> str:
    """Its name, with a hash if that does not define it."""
    if not rule.is_from_file:
        return str(rule)
    return f"{rule}:{hashlib.sha256(rule.definition.encode()).hexdigest()[:_HASH_DIGITS]}"


def _hash_of(source: Source) -> str:
    digest = hashlib.sha256()
    with source.stored() as stream:
        while data := stream.read(_READ_BYTES):
            digest.update(data)
    return f"sha256:{digest.hexdigest()[:_HASH_DIGITS]}"


def _size_text(shape: tuple[int, int]) -> str:
    height, width = shape
    return f"{width}x{height}"
