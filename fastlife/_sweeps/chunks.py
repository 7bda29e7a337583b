"""The order of a sweep's runs, and how they are cut into chunks.

A sweep is one block of runs, and gains more blocks as it grows. For each size of a block, runs are
numbered through rules, then densities, then repeats, and a chunk is a range of those numbers.
Nothing here may change within a folder version: it decides which stored row belongs to which board.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells.bits import words_for
from fastlife._model.aliases import Ints, Shape

from .design import Design

_BATCH_BOARDS, _BATCH_WORDS = 1 << 16, 1 << 22
_CHUNKS_A_SIZE, _SMALLEST_CHUNK = 256, 64
_FEWEST_CHUNKS, _FULL_CHUNK = 16, 512  # since version 2: less is as slow to store as to run


def batch_limit(shape: Shape) -> int:
    """The most boards of a shape to hold in memory at once."""
    return max(1, min(_BATCH_BOARDS, _BATCH_WORDS // (shape[0] * words_for(shape[1]))))


class Block(NamedTuple):
    """Every combination of some parameters, with the repeats counted from `first`."""

    design: Design
    first: int
    digest: str  # of the whole sweep when the block was made
    tag: str  # for its chunks' names, which the first block does without
    version: int  # of the folder when the block was made

    def split(self, numbers: Ints) -> tuple[Ints, Ints, Ints]:
        """For runs of one size: the index of each one's rule and density, and its repeat."""
        combination, repeat = np.divmod(numbers, self.design.runs)
        rule, density = np.divmod(combination, len(self.design.densities))
        return rule, density, self.first + repeat

    def ranges(self, shape: Shape) -> Iterator[range]:
        """The runs in each chunk of one size."""
        count, most = self.design.runs_a_size, batch_limit(shape)
        full = min(_FULL_CHUNK, count // _FEWEST_CHUNKS) if self.version > 1 else 0
        least = max(_SMALLEST_CHUNK, full) if most >= 1024 else 1  # a large board is worth keeping
        size = min(most, max(least, -(-count // _CHUNKS_A_SIZE)))
        return (range(start, min(count, start + size)) for start in range(0, count, size))


class Chunk(NamedTuple):
    """Some runs of one size."""

    block: Block
    shape: Shape
    runs: range

    @property
    def name(self) -> str:
        """Its file's name."""
        return f"{self.shape[1]}x{self.shape[0]}-{self.runs.start:012d}{self.block.tag}.npz"

    @property
    def digest(self) -> str:
        """That of the whole sweep when it was cut."""
        return self.block.digest

    @property
    def numbers(self) -> Ints:
        """Its runs, as an array."""
        return np.arange(self.runs.start, self.runs.stop, dtype=np.int64)


def blocks_of(stages: Sequence[Design], first_version: int) -> Iterator[Block]:
    """The blocks of a sweep that has had these parameters, each holding the one before."""
    yield Block(stages[0], 0, stages[0].digest, "", first_version)
    for old, new in itertools.pairwise(stages):
        # What is new on one axis, with what is old on those before it and all of those after.
        rest, tag = new, f"-{old.digest[:8]}{new.digest[:8]}"
        for axis in ("shapes", "rules", "densities"):
            had = set(getattr(old, axis))
            added: Any = {axis: tuple(value for value in getattr(new, axis) if value not in had)}
            if added[axis]:
                yield Block(dataclasses.replace(rest, **added), 0, new.digest, f"{tag}{axis[0]}", 2)
            rest = dataclasses.replace(rest, **{axis: getattr(old, axis)})
        if new.runs > old.runs:
            rest = dataclasses.replace(rest, runs=new.runs - old.runs)
            yield Block(rest, old.runs, new.digest, tag, 2)


def chunks_of(block: Block, shapes: Sequence[Shape]) -> Iterator[Chunk]:
    """A block's chunks of some sizes, in order."""
    return (Chunk(block, shape, runs) for shape in shapes for runs in block.ranges(shape))
