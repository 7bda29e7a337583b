"""The order of a sweep's runs, and how they are cut into chunks.

A sweep is made of *sections*, each of which has every combination of some sizes, rules and
densities. A new sweep is one section. When it grows, the added runs become further sections, so
that no old run changes its place. Here a sweep gains both rules and densities:

                old densities   new densities
    old rules   section 0       section 2
    new rules   section 1       section 1

For each size in a section, the runs are numbered by rule, then by density, then by each chance of
any noise, and then by repeat. A chunk is a range of those numbers.

All of this is part of the folder's format, constants included. A chunk's file does not say which
board each result belongs to, so nothing here may change without a new version of the format.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels.cells.bits import words_for
from fastlife._model.aliases import Ints, Shape

from .design import Design

# The most that is held in memory at once.
_MAX_BOARDS = 1 << 16
_MAX_WORDS = 1 << 22  # 32 MiB

# Each size is cut into about this many chunks, so that many processes can share it.
_CHUNKS_PER_SIZE = 256

# A chunk has at least this many runs, unless the boards are so large that fewer than
# _MANY_BOARDS fit in memory. Then even one result is worth a file of its own.
_MIN_RUNS = 64
_MANY_BOARDS = 1024

# A chunk of fewer runs than this takes as long to store as to compute. From version 2 on, chunks
# are enlarged towards it, as long as there are still _MIN_CHUNKS of them.
_EFFICIENT_RUNS = 512
_MIN_CHUNKS = 16

# A run of a sweep over time may be long, so one is enough for a chunk. Its samples are limited.
_MAX_SAMPLES = 1 << 18

_GROWTH_VERSION = 2  # the version of the format in which sweeps began to grow
_TAG_DIGITS = 8  # of each digest, in a tag

# The fields of a sweep that can gain values, with the letter that each adds to a tag.
_AXIS_LETTERS = {
    "shapes": "s",
    "rules": "r",
    "densities": "d",
    "updates": "u",
    "births": "b",
    "deaths": "x",
}


def max_boards_in_memory(shape: Shape) -> int:
    """The most boards of one shape to hold at once."""
    height, width = shape
    fitting = _MAX_WORDS // (height * words_for(width))
    return max(1, min(_MAX_BOARDS, fitting))


class Section(NamedTuple):
    """A part of a sweep that has every combination of its own parameters."""

    design: Design
    first_repeat: int  # above 0 if the section adds repeats to older combinations
    digest: str  # of the stage that added the section
    tag: str  # ends its chunks' names, and is empty for the first section
    version: int  # of the rules by which it is cut into chunks

    def decode(self, numbers: Ints) -> list[Ints]:
        """Turn the numbers of runs into each one's index on each of `AXES`, and then its repeat."""
        lengths = *map(len, self.design.axes), self.design.runs
        *indices, repeat = np.unravel_index(numbers, lengths)
        return [*indices, self.first_repeat + repeat]

    def chunks(self, shape: Shape) -> Iterator["Chunk"]:
        """The chunks of one size, in order."""
        runs = range(self.design.runs_per_size)
        length = self._runs_per_chunk(shape)
        for start in runs[::length]:
            yield Chunk(self, shape, runs[start : start + length])

    def _runs_per_chunk(self, shape: Shape) -> int:
        runs = self.design.runs_per_size
        most = max_boards_in_memory(shape)
        if schedule := self.design.schedule:
            most = min(most, max(1, _MAX_SAMPLES // schedule.samples))
        if schedule or most < _MANY_BOARDS:
            least = 1
        elif self.version == 1:
            least = _MIN_RUNS
        else:
            least = max(_MIN_RUNS, min(_EFFICIENT_RUNS, runs // _MIN_CHUNKS))
        even_split = -(-runs // _CHUNKS_PER_SIZE)  # rounded up
        return min(most, max(least, even_split))


class Chunk(NamedTuple):
    """Consecutive runs of one size in one section."""

    section: Section
    shape: Shape
    runs: range

    @property
    def name(self) -> str:
        """The name of its file."""
        height, width = self.shape
        return f"{width}x{height}-{self.runs.start:012d}{self.section.tag}.npz"

    @property
    def digest(self) -> str:
        """The digest of the stage that added it to the sweep."""
        return self.section.digest

    @property
    def numbers(self) -> Ints:
        """The numbers of its runs, as an array."""
        return np.arange(self.runs.start, self.runs.stop, dtype=np.int64)


def sections_of(stages: Sequence[Design], first_version: int) -> Iterator[Section]:
    """The sections of a sweep that has grown through these stages."""
    first = stages[0]
    yield Section(first, first_repeat=0, digest=first.digest, tag="", version=first_version)
    for old, new in itertools.pairwise(stages):
        yield from _added_sections(old, new)


def _added_sections(old: Design, new: Design) -> Iterator[Section]:
    """Cut the runs that `new` has, and `old` lacks, into sections.

    For each axis in turn, the new values are sliced off as a section, and only the old values
    remain. At the end, what remains differs from `old` only in the number of repeats.
    """
    tag = f"-{old.digest[:_TAG_DIGITS]}{new.digest[:_TAG_DIGITS]}"

    def section(runs: Design, first_repeat: int = 0, letter: str = "") -> Section:
        return Section(runs, first_repeat, new.digest, tag + letter, _GROWTH_VERSION)

    remaining = new
    for axis, letter in _AXIS_LETTERS.items():
        old_values = getattr(old, axis)
        known = set(old_values)
        added = tuple(value for value in getattr(new, axis) if value not in known)
        if added:
            yield section(_replace(remaining, axis, added), letter=letter)
        remaining = _replace(remaining, axis, old_values)
    if new.runs > old.runs:
        yield section(_replace(remaining, "runs", new.runs - old.runs), first_repeat=old.runs)


def _replace(design: Design, field: str, value: Any) -> Design:
    return dataclasses.replace(design, **{field: value})
