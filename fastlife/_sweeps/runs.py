"""Reading a sweep's runs back in the order of its table: by rule, size, density, noise, repeat.

The runs are not stored in that order. But within one section and one size, the stored order agrees
with the table's. So there is a reader for each section and size, which only ever moves forwards,
and the table takes from each in turn. No reader holds more than one chunk in memory.
"""

import itertools
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._files.disk.atomic import StrPath
from fastlife._jobs.folder import Inventory
from fastlife._kernels.machine import host
from fastlife._model.aliases import Ints, Shape

from .chunks import Section
from .design import Design
from .folder import Folder

# The first columns of the table, which are the same for all the repeats of a combination.
Combination = dict[str, Any]
_FIRST_COLUMNS = ("rule", "width", "height", "boundary", "density")
CHANCES = ("update", "birth", "death")  # which follow those, in a sweep over time


class Runs(NamedTuple):
    """The other columns of the table, for some consecutive repeats."""

    run: Ints  # the number of the repeat
    seed: Ints
    initial_population: Ints
    settled: NDArray[np.bool_]
    lifetime: Ints
    period: Ints
    population: Ints


class Samples(NamedTuple):
    """In place of `Runs`, for a sweep over time. Each run has a row for each of its samples."""

    run: Ints
    seed: Ints
    generation: Ints
    population: Ints
    activity: Ints


def columns_of(design: Design) -> tuple[str, ...]:
    """The table's heading."""
    return _FIRST_COLUMNS + (CHANCES + Samples._fields if design.schedule else Runs._fields)


Summary = dict[str, Any]  # of one combination: its fields, its numbers of runs, and their means


def results(folder: StrPath, *, partial: bool = False) -> NDArray[np.void]:
    """A sweep's runs as a structured array, with the rows and columns of `collect`'s table.

    `pandas.DataFrame` takes it as it is. Missing or damaged chunks raise `ValueError`, unless
    `partial` is set, which leaves their runs out.
    """
    inventory = Inventory(Folder(folder)).check(partial)
    design = inventory.folder.design
    dtype = _table_dtype(design)
    length = inventory.runs * (design.schedule.samples if design.schedule else 1)
    host.require_memory(length * dtype.itemsize, f"a table of {length:,} rows")
    table = np.empty(length, dtype)
    filled = 0
    for combination, parts in combinations(inventory):
        for part in parts:
            rows = table[filled : filled + len(part.run)]
            for column, values in (combination | part._asdict()).items():
                rows[column] = values
            filled += len(rows)
    return table


def _table_dtype(design: Design) -> np.dtype[np.void]:
    longest_rule = max(len(str(rule)) for rule in design.rules)
    other_types: dict[str, Any] = {
        "rule": f"U{longest_rule}",
        "boundary": f"U{len(str(design.edges))}",
        **dict.fromkeys(["density", *CHANCES], float),
        "settled": bool,
    }
    return np.dtype([(column, other_types.get(column, np.int64)) for column in columns_of(design)])


def combinations(inventory: Inventory[Folder]) -> Iterator[tuple[Combination, Iterator[Any]]]:
    """Yield each combination with its `Runs` or `Samples`, which must be read before the next."""
    whole = inventory.folder.design
    readers = [_SectionReader(inventory, section) for section in inventory.folder.sections]
    rules, *other_axes = whole.axes
    for rule, shape, density, *chances in itertools.product(rules, whole.shapes, *other_axes):
        height, width = shape
        values = str(rule), width, height, str(whole.edges), density
        combination = dict(zip(_FIRST_COLUMNS, values, strict=True))
        if whole.schedule:
            combination.update(zip(CHANCES, chances, strict=True))
        parts = [reader.take(shape, [rule, density, *chances]) for reader in readers]
        yield combination, itertools.chain(*parts)


class _SectionReader:
    """Hands out the runs of one section, a combination at a time."""

    def __init__(self, inventory: Inventory[Folder], section: Section) -> None:
        design = section.design
        self._axes = [set(values) for values in design.axes]
        self._density_index = {density: index for index, density in enumerate(design.densities)}
        self._readers = {shape: _SizeReader(inventory, section, shape) for shape in design.shapes}

    def take(self, shape: Shape, values: list[Any]) -> Iterator[Runs | Samples]:
        """The section's runs of a shape and a value on each of `AXES`, if it has any."""
        _, density, *_ = values
        if shape in self._readers and all(map(operator.contains, self._axes, values)):
            yield from self._readers[shape].take(self._density_index[density])


class _SizeReader:
    """Hands out one section's runs of one size, in the order in which they are stored."""

    def __init__(self, inventory: Inventory[Folder], section: Section, shape: Shape) -> None:
        self._inventory = inventory
        self._section = section
        self._shape = shape
        self._chunks = section.chunks(shape)
        self._results: Ints | None = None  # of the current chunk, unless it is missing or damaged
        self._length = 0  # of that chunk, in runs
        self._position = 0  # of the next run in it

    def take(self, density_index: int) -> Iterator[Runs | Samples]:
        """Yield the runs of the next combination, in a part for each chunk that has some."""
        repeat = self._section.first_repeat
        end = repeat + self._section.design.runs
        while repeat < end:
            if self._position == self._length:
                self._open_next_chunk()
            count = min(self._length - self._position, end - repeat)
            if self._results is not None:
                stored = self._results[:, self._position : self._position + count]
                repeats = np.arange(repeat, repeat + count, dtype=np.int64)
                yield self._complete(stored, density_index, repeats)
            self._position += count
            repeat += count

    def _open_next_chunk(self) -> None:
        chunk = next(self._chunks)
        is_readable = chunk.name in self._inventory.sound
        self._results = self._inventory.folder.read(chunk) if is_readable else None
        self._length = len(chunk.runs)
        self._position = 0

    def _complete(self, stored: Ints, density_index: int, repeats: Ints) -> Runs | Samples:
        """Add the columns that are computed, and not stored."""
        design = self._section.design
        seeds = design.seeds(self._shape, np.full_like(repeats, density_index), repeats)
        if design.schedule:
            times = design.schedule.times(0)
            population, activity = np.split(stored, 2)
            columns = np.broadcast_arrays(repeats, seeds, times[:, None], population, activity)
            return Samples(*(column.T.ravel() for column in columns))
        initial_population, lifetime, period, population = stored
        settled = period > 0
        return Runs(repeats, seeds, initial_population, settled, lifetime, period, population)
