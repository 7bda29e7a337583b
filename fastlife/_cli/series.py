"""`run --series`: the counts that a run notes down along the way."""

import contextlib
import itertools
import os
import tempfile
from argparse import Namespace

from fastlife._convert.foreign import warn
from fastlife._files import atomic, output
from fastlife._files.source import Source
from fastlife._model.aliases import Numbers
from fastlife._mpi.world import World
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.sampling import Recorder


class Series:
    """Rows wait in a nameless file, and are published whole, always before a checkpoint is.

    On Windows a file that a spreadsheet has open cannot be replaced. The rows then go to a stand-in
    beside it, so that the checkpoint can still be saved, and resumed from.
    """

    def __init__(self, pattern: Pattern, arguments: Namespace, every: int, world: World) -> None:
        self._pattern, self._path, self._every, self._world = (
            pattern,
            arguments.series,
            every,
            world,
        )
        folder, name = os.path.split(self._path)
        self._stand_in = os.path.join(folder, f"fastlife-pending-{name}")
        self.recorder = Recorder(pattern, every, activity=arguments.activity)
        self._columns = (b"generation", b"population", b"activity")[: 2 + arguments.activity]
        self._rows = tempfile.TemporaryFile()  # noqa: SIM115 - open for as long as the run
        self._rows.write(b",".join(self._columns) + b"\n")

    def resume(self, generations: range) -> None:
        """Keep the published rows for exactly these generations, and drop any later ones."""

        def copy_either() -> None:
            start = self._rows.tell()
            with contextlib.suppress(OSError, ValueError):
                return self._copy(self._stand_in, generations)
            self._rows.seek(start)
            self._rows.truncate()
            self._copy(self._path, generations)

        self._world.from_root(copy_either)

    def _copy(self, path: str, generations: range) -> None:
        with Source(path).opened() as published:
            published.readline()
            for generation in generations:
                line = published.readline().replace(b"\t", b",")
                whole = line.count(b",") + 1 == len(self._columns) and line.endswith(b"\n")
                if not (whole and line.startswith(b"%d," % generation)):
                    raise ValueError(
                        f"there is no row for generation {generation}, so it cannot be "
                        "continued; resume with the same --series, --every and --activity, "
                        "or without them"
                    )
                self._rows.write(line)

    def record(self, counts: Numbers) -> None:
        """Add a row for each new sample, of which the last is the pattern as it stands."""
        first = self._pattern.generation - self._every * (len(counts) - 1)
        row = b",".join([b"%d"] * len(self._columns)) + b"\n"
        times = itertools.count(first, self._every)
        columns = counts.T[: len(self._columns) - 1].tolist()
        self._rows.writelines(row % values for values in zip(times, *columns, strict=False))

    def publish(self) -> None:
        """Replace the file with the rows so far."""
        self._world.from_root(self._write_either)

    def _write_either(self) -> None:
        try:
            self._write(self._path)
        except OSError as error:
            if not atomic.is_held_open(error) or atomic.is_stream(self._path):
                raise
            self._write(self._stand_in)
            warn(
                f"cannot replace {self._path}, which may be open in another program "
                f"({error.strerror}), so the rows so far are in {self._stand_in}"
            )
        else:
            with contextlib.suppress(OSError):
                os.remove(self._stand_in)

    def _write(self, path: str) -> None:
        self._rows.seek(0)
        try:
            with output.table(path) as add:
                while text := self._rows.read(1 << 20):
                    add(text)
        finally:
            self._rows.seek(0, os.SEEK_END)

    def close(self) -> None:
        """Give up the waiting rows."""
        self._rows.close()
