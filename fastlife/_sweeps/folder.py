"""A sweep's folder."""

from collections.abc import Iterator

import numpy as np

from fastlife._files.atomic import StrPath
from fastlife._jobs import folder
from fastlife._model.aliases import Ints

from .chunks import Chunk, blocks_of, chunks_of
from .design import Design

COLUMNS = ("initial_population", "lifetime", "period", "population")


class Folder(folder.Folder[Design, Chunk]):
    """An existing sweep."""

    KIND = Design

    def __init__(self, path: StrPath) -> None:
        super().__init__(path)
        self.blocks = list(blocks_of(self.manifest.stages, self.manifest.first_version))

    def chunks(self) -> Iterator[Chunk]:
        return (chunk for block in self.blocks for chunk in chunks_of(block, block.design.shapes))

    def write(self, chunk: Chunk, results: Ints) -> None:
        """Store a row for each of `COLUMNS`."""
        self.save(chunk, results=results.astype(np.min_scalar_type(-int(results.max()) - 1)))

    def read(self, chunk: Chunk) -> Ints:
        (results,) = self.load(chunk, "results")
        self.require(chunk, results.shape == (len(COLUMNS), len(chunk.runs)))
        return np.asarray(results, np.int64)
