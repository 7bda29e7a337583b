"""A census's folder, which stores the haul of each chunk as five arrays.

    codes      the apgcode of each object, in order
    counts     how many of each there were
    samples    a row for each, with the numbers of the first soups that make it, padded with -1
    unsettled  the numbers of the soups that did not settle, in order
    growth     the `yl` code of each of those, or an empty string

Everything is sorted, so a file does not depend on how the work was divided.
"""

from collections.abc import Iterator

import numpy as np

from fastlife._jobs import folder
from fastlife._kernels.ash.workspace import NO_SOUP, SAMPLES
from fastlife._model.aliases import Array
from fastlife._objects.searcher import Haul

from .design import Chunk, Design, chunks_of

_TEXT = np.dtype("S")
_INTEGER = np.dtype("<i8")


class Folder(folder.Folder[Design, Chunk]):
    """An existing census."""

    KIND = Design

    def chunks(self) -> Iterator[Chunk]:
        return chunks_of(self.manifest.stages)

    def write(self, chunk: Chunk, haul: Haul) -> None:
        """Store a chunk's haul."""
        codes = sorted(haul.counts)
        samples = np.full((len(codes), SAMPLES), NO_SOUP, _INTEGER)
        for row, code in zip(samples, codes, strict=True):
            soups = haul.samples[code]
            row[: len(soups)] = soups
        unsettled = sorted(haul.unsettled)
        self.save(
            chunk,
            codes=np.array(codes, _TEXT),
            counts=np.array([haul.counts[code] for code in codes], _INTEGER),
            samples=samples,
            unsettled=np.array(unsettled, _INTEGER),
            growth=np.array([haul.unsettled[number] or "" for number in unsettled], _TEXT),
        )

    def read(self, chunk: Chunk) -> Haul:
        arrays = self.load(chunk, "codes", "counts", "samples", "unsettled", "growth")
        codes, counts, samples, unsettled, growth = arrays

        def require(array: Array, kind: str, *shape: int) -> None:
            self.require(chunk, array.dtype.kind == kind and array.shape == shape)

        require(codes, _TEXT.kind, codes.size)
        require(counts, _INTEGER.kind, codes.size)
        require(samples, _INTEGER.kind, codes.size, SAMPLES)
        require(unsettled, _INTEGER.kind, growth.size)
        require(growth, _TEXT.kind, growth.size)

        haul = Haul(soups=len(chunk.runs))
        for code, count, soups in zip(codes, counts.tolist(), samples.tolist(), strict=True):
            haul.add_object(code.decode(), count, soups)
        for number, code in zip(unsettled.tolist(), growth, strict=True):
            haul.unsettled[number] = code.decode() or None
        return haul
