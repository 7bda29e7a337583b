"""A sweep's folder.

A chunk's file has one array, `results`, with a column for each run. It has a row for each of
`STORED_MEASURES`, or in a sweep over time, for the population at each sample and then for the
activity at each. It is stored as the narrowest signed integers that can hold it.
"""

from collections.abc import Iterator

import numpy as np

from fastlife._files.disk.atomic import StrPath
from fastlife._jobs import folder
from fastlife._model.aliases import Ints

from .chunks import Chunk, sections_of
from .design import Design

STORED_MEASURES = ("initial_population", "lifetime", "period", "population")


class Folder(folder.Folder[Design, Chunk]):
    """The folder of an existing sweep."""

    KIND = Design

    def __init__(self, path: StrPath) -> None:
        super().__init__(path)
        self.sections = list(sections_of(self.manifest.stages, self.manifest.first_version))

    def chunks(self) -> Iterator[Chunk]:
        for section in self.sections:
            for shape in section.design.shapes:
                yield from section.chunks(shape)

    def write(self, chunk: Chunk, results: Ints) -> None:
        """Store a chunk's results."""
        largest = int(results.max())
        signed_type = np.min_scalar_type(-largest - 1)  # as int8 holds both -128 and 127
        self.save(chunk, results=results.astype(signed_type))

    def read(self, chunk: Chunk) -> Ints:
        (results,) = self.load(chunk, "results")
        schedule = self.design.schedule
        rows = 2 * schedule.samples if schedule else len(STORED_MEASURES)
        self.require(chunk, results.shape == (rows, len(chunk.runs)))
        return np.asarray(results, np.int64)
