"""A sweep's parameters, and the boards that they stand for, which no release may change."""

import functools
import hashlib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastlife._convert import checks
from fastlife._jobs import design
from fastlife._kernels.batch.fates import MAX_CAP
from fastlife._kernels.machine import hashing
from fastlife._model.aliases import Ints, Shape
from fastlife._model.edges import Edges
from fastlife._model.rule import RULE_COUNT, Rule

MAX_RUNS = 1 << 40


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
class Design(design.Design):
    """A sweep's parameters, sorted and without repeats."""

    NOUN, UNITS, VERSION = "sweep", "runs", 2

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
        (edges,) = {Edges.parse(boundary, shape) for shape in shapes}
        sweep = cls(
            tuple(sorted(shapes, key=lambda shape: shape[::-1])),
            tuple(
                sorted(set(map(checks.probability, _listed(densities, "densities", numbers.Real))))
            ),
            tuple(sorted(set(parsed))),
            checks.whole(runs, "runs", 1),
            checks.seed_number(seed),
            edges,
            min(checks.whole(max_generations, "max_generations"), MAX_CAP),
        )
        if sweep.total > MAX_RUNS:
            raise ValueError("a sweep is limited to 2^40 runs in all")
        return sweep

    @functools.cached_property
    def described(self) -> dict[str, Any]:
        every_rule = len(self.rules) == RULE_COUNT and self.rules[-1].is_life_like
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
        return len(self.shapes) * self.runs_a_size

    def _axes(self) -> dict[str, Any]:
        return {
            "sizes": set(self.shapes),
            "densities": set(self.densities),
            "rules": set(self.rules),
            "runs": self.runs,
        }

    def joined(self, other: "Design") -> "Design":
        here, there = self.described, other.described
        mine, theirs = self._axes(), other._axes()
        self.require_same(other, *mine)
        more = [name for name in mine if not theirs[name] <= mine[name]]
        fewer = [name for name in mine if not mine[name] <= theirs[name]]
        if not (more and fewer):
            return other if more else self
        if len({*more, *fewer}) > 1:
            raise ValueError(
                f"this one adds {' and '.join(more)} but leaves out some of its "
                f"{' and '.join(fewer)}; a sweep has every combination, so list them all"
            )
        return Design.checked(**here | {more[0]: here[more[0]] + there[more[0]]})

    def seeds(self, shape: Shape, density: Ints, repeat: Ints) -> Ints:
        """The seeds of runs. Rules do not enter, so all rules meet the same boards."""
        used, which = np.unique(density, return_inverse=True)
        texts = (f"{self.seed} {shape[0]} {shape[1]} {self.densities[n]!r}" for n in used)
        keys = b"".join(hashlib.sha256(text.encode()).digest()[:8] for text in texts)
        return hashing.draws(np.frombuffer(keys, "<i8")[which], repeat) & (2**63 - 1)
