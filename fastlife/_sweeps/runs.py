"""A sweep's stored runs, read back in the order of its table: by rule, size, density and run."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._files.atomic import StrPath
from fastlife._jobs.folder import Stock
from fastlife._kernels.machine import host
from fastlife._model.aliases import Ints, Shape

from .chunks import Block, chunks_of
from .folder import Folder

MEASURES = ("run", "seed", "initial_population", "settled", "lifetime", "period", "population")

Summary = dict[str, Any]  # of the runs of one combination


class Combination(NamedTuple):
    """What some runs have in common. With `MEASURES`, these are the table's columns."""

    rule: str
    width: int
    height: int
    boundary: str
    density: float


class _Reader:
    """One block's runs of one size, handed out in order."""

    def __init__(self, folder: Folder, block: Block, shape: Shape, sound: set[str]) -> None:
        self._block, self._shape = block, shape
        self._chunks = (
            (len(chunk.runs), folder.read(chunk) if chunk.name in sound else None)
            for chunk in chunks_of(block, [shape])
        )
        self._left = 0
        self._results: Ints | None = None

    def take(self, density: int) -> Iterator[Ints]:
        """The runs of the next combination, a few at a time, as a row for each of `MEASURES`."""
        design, done = self._block.design, 0
        while done < design.runs:
            if not self._left:
                self._left, self._results = next(self._chunks)
            count = min(self._left, design.runs - done)
            if self._results is not None:
                initial, lifetime, period, population = self._results[:, -self._left :][:, :count]
                repeats = self._block.first + done + np.arange(count, dtype=np.int64)
                seeds = design.seeds(self._shape, np.full_like(repeats, density), repeats)
                yield np.stack([repeats, seeds, initial, period > 0, lifetime, period, population])
            self._left, done = self._left - count, done + count


def combinations(stock: Stock[Folder]) -> Iterator[tuple[Combination, Iterator[Ints]]]:
    """Each combination with its runs, which must be read before the next is asked for."""
    whole, parts = stock.folder.design, []
    for block in stock.folder.blocks:
        design = block.design
        readers = {s: _Reader(stock.folder, block, s, stock.sound) for s in design.shapes}
        parts.append((set(design.rules), readers, {d: n for n, d in enumerate(design.densities)}))
    for rule, shape, density in itertools.product(whole.rules, whole.shapes, whole.densities):
        pieces = [
            readers[shape].take(densities[density])
            for rules, readers, densities in parts
            if rule in rules and shape in readers and density in densities
        ]
        yield (
            Combination(str(rule), shape[1], shape[0], str(whole.edges), density),
            itertools.chain(*pieces),
        )


def results(folder: StrPath, *, partial: bool = False) -> NDArray[np.void]:
    """A sweep's runs as a structured array, with the rows and columns of `collect`'s table.

    `pandas.DataFrame` takes it as it is. Missing or damaged chunks raise `ValueError`, unless
    `partial` is set, which leaves their runs out.
    """
    stored = Stock(Folder(folder)).check(partial)
    design = stored.folder.design
    kinds: dict[str, Any] = dict.fromkeys(Combination._fields + MEASURES, np.int64)
    kinds |= {"rule": f"U{max(len(str(rule)) for rule in design.rules)}", "density": float}
    kinds |= {"boundary": f"U{len(str(design.edges))}", "settled": bool}
    dtype = np.dtype(list(kinds.items()))
    host.require_memory(stored.runs * dtype.itemsize, f"a table of {stored.runs:,} runs")
    table = left = np.empty(stored.runs, dtype)
    for combination, pieces in combinations(stored):
        for piece in pieces:
            rows, left = left[: piece.shape[1]], left[piece.shape[1] :]
            for name, values in zip(kinds, (*combination, *piece), strict=True):
                rows[name] = values
    return table
