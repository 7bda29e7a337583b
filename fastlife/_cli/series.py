"""`run --series`: the counts that a run notes down along the way."""

import itertools
import tempfile
from argparse import Namespace

from fastlife._files import output
from fastlife._files.source import Source
from fastlife._model.aliases import Numbers
from fastlife._mpi.world import World
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.watching import Watcher


class Series:
    """Rows wait in a nameless file, and are published whole, always before a checkpoint is."""

    def __init__(self, pattern: Pattern, arguments: Namespace, every: int, world: World) -> None:
        self._pattern, self._path, self._every, self._world = (
            pattern,
            arguments.series,
            every,
            world,
        )
        self.watcher = Watcher(pattern, every, activity=arguments.activity)
        self._columns = (b"generation", b"population", b"activity")[: 2 + arguments.activity]
        self._rows = tempfile.TemporaryFile()  # noqa: SIM115 - open for as long as the run
        self._rows.write(b",".join(self._columns) + b"\n")

    def resume(self, generations: range) -> None:
        """Keep the published rows for exactly these generations, and drop any later ones."""

        def copy() -> None:
            with Source(self._path).opened() as published:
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

        self._world.from_root(copy)

    def record(self, counts: Numbers) -> None:
        """Add a row for each new sample, of which the last is the pattern as it stands."""
        first = self._pattern.generation - self._every * (len(counts) - 1)
        row = b",".join([b"%d"] * len(self._columns)) + b"\n"
        times = itertools.count(first, self._every)
        columns = counts.T[: len(self._columns) - 1].tolist()
        self._rows.writelines(row % values for values in zip(times, *columns, strict=False))

    def publish(self) -> None:
        """Replace the file with the rows so far."""

        def write() -> None:
            self._rows.seek(0)
            with output.table(self._path) as add:
                while text := self._rows.read(1 << 20):
                    add(text)

        self._world.from_root(write)

    def close(self) -> None:
        """Give up the waiting rows."""
        self._rows.close()
