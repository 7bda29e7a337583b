"""`run --series`: a table with a row of counts for each sample of a run.

New rows collect in a temporary file. From time to time they are *published*, which replaces the
user's file with the whole table so far. That always happens just before a checkpoint is saved, so
a resumed run finds every row that it needs, and drops any from after its checkpoint.

On Windows, a file that a spreadsheet has open cannot be replaced. The rows are then published to a
fallback file beside it, so that the checkpoint can still be saved and resumed from.
"""

import contextlib
import csv
import io
import itertools
import os
import tempfile
from collections.abc import Iterable

from fastlife._convert.foreign import warn
from fastlife._files.disk import atomic, output
from fastlife._files.source import Source
from fastlife._model.aliases import Numbers
from fastlife._mpi.world import World

_COPY_BYTES = 1 << 20  # at a time, since a long series need not fit in memory


class SeriesFile:
    """The rows of a series, on their way to `path`. `resume` and `publish` are collective."""

    def __init__(self, path: str, every: int, activity: bool, comm: World) -> None:
        self._path = path
        self._every = every
        self._comm = comm
        folder, name = os.path.split(path)
        self._fallback_path = os.path.join(folder, f"fastlife-pending-{name}")
        self._measures = ["population", "activity"] if activity else ["population"]
        self._rows = tempfile.TemporaryFile()  # noqa: SIM115 - open for as long as the run
        self._append([["generation", *self._measures]])

    def close(self) -> None:
        """Discard the temporary file."""
        self._rows.close()

    def record(self, counts: Numbers, last_generation: int) -> None:
        """Add a row for each pair of counts. The last pair is of `last_generation`."""
        first_generation = last_generation - self._every * (len(counts) - 1)
        generations = itertools.count(first_generation, self._every)
        columns = counts.T[: len(self._measures)].tolist()
        self._append(zip(generations, *columns, strict=False))

    def _append(self, rows: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        self._rows.write(text.getvalue().encode())

    # Resuming

    def resume(self, generations: range) -> None:
        """Take over the published rows for exactly these generations, and drop any later ones."""
        self._comm.from_root(lambda: self._resume(generations))

    def _resume(self, generations: range) -> None:
        end_of_header = self._rows.tell()
        try:
            self._copy_rows(self._fallback_path, generations)
        except (OSError, ValueError):  # usually there is no fallback file, or it is out of date
            self._rows.seek(end_of_header)
            self._rows.truncate()
            self._copy_rows(self._path, generations)

    def _copy_rows(self, path: str, generations: range) -> None:
        with Source(path).opened() as published:
            published.readline()  # the header
            for generation in generations:
                line = published.readline().replace(b"\t", b",")
                is_complete = line.count(b",") == len(self._measures) and line.endswith(b"\n")
                if not (is_complete and line.startswith(b"%d," % generation)):
                    raise ValueError(
                        f"there is no row for generation {generation}, so it cannot be "
                        "continued; resume with the same --series, --every and --activity, "
                        "or without them"
                    )
                self._rows.write(line)

    # Publishing

    def publish(self) -> None:
        """Replace the file with the rows so far."""
        self._comm.from_root(self._publish)

    def _publish(self) -> None:
        try:
            self._write_to(self._path)
        except OSError as error:
            if not atomic.is_held_open(error) or atomic.is_stream(self._path):
                raise
            self._write_to(self._fallback_path)
            warn(
                f"cannot replace {self._path}, which may be open in another program "
                f"({error.strerror}), so the rows so far are in {self._fallback_path}"
            )
        else:
            with contextlib.suppress(OSError):
                os.remove(self._fallback_path)

    def _write_to(self, path: str) -> None:
        self._rows.seek(0)
        try:
            with output.table(path) as write:
                while text := self._rows.read(_COPY_BYTES):
                    write(text)
        finally:
            self._rows.seek(0, os.SEEK_END)
