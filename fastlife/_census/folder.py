"""A census's folder."""

from collections.abc import Iterator

import numpy as np

from fastlife._jobs import folder
from fastlife._kernels.ash.search import SAMPLES
from fastlife._objects.searcher import Haul

from .design import Chunk, Design, chunks_of

_ARRAYS = "codes", "counts", "samples", "unsettled", "growth"


class Folder(folder.Folder[Design, Chunk]):
    """An existing census."""

    KIND = Design

    def chunks(self) -> Iterator[Chunk]:
        return chunks_of(self.manifest.stages)

    def write(self, chunk: Chunk, haul: Haul) -> None:
        """Store a chunk's haul, in an order that depends on nothing else."""
        codes, unsettled = sorted(haul.counts), sorted(haul.unsettled)
        samples = [(haul.samples[code] + [-1] * SAMPLES)[:SAMPLES] for code in codes]
        self.save(
            chunk,
            codes=np.array(codes, "S"),
            counts=np.array([haul.counts[code] for code in codes], "<i8"),
            samples=np.array(samples, "<i8").reshape(-1, SAMPLES),
            unsettled=np.array(unsettled, "<i8"),
            growth=np.array([haul.unsettled[number] or "" for number in unsettled], "S"),
        )

    def read(self, chunk: Chunk) -> Haul:
        codes, counts, samples, unsettled, growth = arrays = self.load(chunk, *_ARRAYS)
        shapes = [(codes.size,)] * 2 + [(codes.size, SAMPLES)] + [(growth.size,)] * 2
        kinds = "".join(array.dtype.kind for array in arrays)
        self.require(chunk, kinds == "SiiiS" and [array.shape for array in arrays] == shapes)
        haul = Haul(len(chunk.runs))
        for code, count, numbers in zip(codes, counts.tolist(), samples.tolist(), strict=True):
            haul.count(code.decode(), count, numbers)
        for number, code in zip(unsettled.tolist(), growth, strict=True):
            haul.unsettled[number] = code.decode() or None
        return haul
