"""Which runs a sweep has, in which order, and how they are cut into chunks.

For each size, runs are numbered through rules, then densities, then repeats, and a chunk is a
range of those numbers. Nothing here may change within a folder version: it decides which stored
row belongs to which board.
"""

import functools
import hashlib
import numbers
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastlife._convert import checks
from fastlife._kernels.batch.fates import MAX_CAP
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.machine import hashing
from fastlife._model.aliases import Ints
from fastlife._model.edges import Edges
from fastlife._model.rule import RULE_COUNT, Rule

MAX_RUNS = 1 << 40
_BATCH_BOARDS, _BATCH_WORDS = 1 << 16, 1 << 22
_CHUNKS_A_SIZE, _SMALLEST_CHUNK = 256, 64


class Chunk(NamedTuple):
    """Some runs of one size."""

    number: int
    shape: tuple[int, int]
    runs: range

    @property
    def name(self) -> str:
        """Its file's name."""
        return f"{self.shape[1]}x{self.shape[0]}-{self.runs.start:012d}.npz"


def batch_limit(shape: tuple[int, int]) -> int:
    """The most boards of a shape to hold in memory at once."""
    return max(1, min(_BATCH_BOARDS, _BATCH_WORDS // (shape[0] * words_for(shape[1]))))


def _listed(values: Any, name: str, single: Any) -> list[Any]:
    if not isinstance(values, single | Iterable):
        raise TypeError(f"{name} must be one value or a list, not {type(values).__name__}")
    if not (items := [values] if isinstance(values, single) else list(values)):
        raise ValueError(f"{name} is empty")
    return items


def _shape(size: Any) -> tuple[int, int]:
    height, width = checks.dimensions((size, size) if isinstance(size, numbers.Number) else size)
    return checks.whole(height, "a height", 1), checks.whole(width, "a width", 1)


@dataclass(frozen=True)
class Design:
    """A sweep's parameters, sorted and without repeats."""

    shapes: tuple[tuple[int, int], ...]
    densities: tuple[float, ...]
    rules: tuple[Rule, ...]
    runs: int
    seed: int
    edges: Edges
    max_generations: int

    @classmethod
    def checked(
        cls,
        *,
        sizes: Any,
        densities: Any,
        rules: Any,
        runs: Any,
        seed: Any,
        boundary: Any,
        max_generations: Any,
    ) -> "Design":
        """From a user's arguments, or from `described`."""
        shapes = set(map(_shape, _listed(sizes, "sizes", numbers.Number)))
        spellings = _listed(rules, "rules", str)
        parsed = Rule.every() if spellings == ["all"] else map(Rule.parse, spellings)
        design = cls(
            tuple(sorted(shapes, key=lambda shape: shape[::-1])),
            tuple(
                sorted(set(map(checks.probability, _listed(densities, "densities", numbers.Real))))
            ),
            tuple(sorted(set(parsed))),
            checks.whole(runs, "runs", 1),
            checks.seed_number(seed),
            Edges.parse(boundary),
            min(checks.whole(max_generations, "max_generations"), MAX_CAP),
        )
        if design.total > MAX_RUNS:
            raise ValueError("a sweep is limited to 2^40 runs in all")
        return design

    @functools.cached_property
    def described(self) -> dict[str, Any]:
        """The parameters as JSON holds them."""
        every_rule = len(self.rules) == RULE_COUNT
        return {
            "sizes": [list(shape) for shape in self.shapes],
            "densities": list(self.densities),
            "rules": "all" if every_rule else list(map(str, self.rules)),
            "runs": self.runs,
            "seed": self.seed,
            "boundary": str(self.edges),
            "max_generations": self.max_generations,
        }

    @property
    def runs_a_size(self) -> int:
        """How many runs each size has."""
        return len(self.rules) * len(self.densities) * self.runs

    @property
    def total(self) -> int:
        """How many runs there are."""
        return len(self.shapes) * self.runs_a_size

    def chunks(self) -> Iterator[Chunk]:
        """Every chunk, in order."""
        number, count = 0, self.runs_a_size
        for shape in self.shapes:
            most = batch_limit(shape)
            least = _SMALLEST_CHUNK if most >= 1024 else 1  # each large board is worth keeping
            size = min(most, max(least, -(-count // _CHUNKS_A_SIZE)))
            for start in range(0, count, size):
                yield Chunk(number, shape, range(start, min(count, start + size)))
                number += 1

    def split(self, numbers: Ints) -> tuple[Ints, Ints, Ints]:
        """For runs of one size: the index of each one's rule and density, and its repeat."""
        combination, repeat = np.divmod(numbers, self.runs)
        rule, density = np.divmod(combination, len(self.densities))
        return rule, density, repeat

    def seeds(self, shape: tuple[int, int], density: Ints, repeat: Ints) -> Ints:
        """The seeds of runs. Rules do not enter, so all rules meet the same boards."""
        used, which = np.unique(density, return_inverse=True)
        texts = (f"{self.seed} {shape[0]} {shape[1]} {self.densities[n]!r}" for n in used)
        keys = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
        return hashing.draws(np.frombuffer(keys, "<i8")[which], repeat) & (2**63 - 1)
