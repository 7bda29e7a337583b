"""A sweep's parameters, and the seed of each of its boards.

Folders store results but not seeds, so no release may change how `seeds` computes them.
"""

import functools
import hashlib
import math
import numbers
import os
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
from fastlife._patterns.schedule import Schedule

from .rule_ranges import rules_named

MAX_RUNS = 1 << 40
DEFAULT_MAX_GENERATIONS = 100_000
_SEED_MASK = 2**63 - 1  # keeps a seed from being negative as an int64

# The fields by which the runs of one size are numbered, from the slowest to change to the fastest.
AXES = ("rules", "densities", "updates", "births", "deaths")


@dataclass(frozen=True)
class Design(design.Design):
    """A sweep's parameters. The values on each axis are sorted, and have no duplicates."""

    NOUN = "sweep"
    UNITS = "runs"
    VERSION = 3

    shapes: tuple[Shape, ...]  # sorted by width, and then by height
    densities: tuple[float, ...]
    rules: tuple[Rule, ...]
    updates: tuple[float, ...]
    births: tuple[float, ...]
    deaths: tuple[float, ...]
    runs: int  # for each combination
    seed: int
    edges: Edges
    max_generations: int  # which is the length of every run of a sweep over time
    schedule: Schedule | None  # for a sweep over time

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
        max_generations: Any = DEFAULT_MAX_GENERATIONS,
        generations: Any = None,
        every: Any = 1,
        at: Any = None,
        updates: Any = 1,
        births: Any = 0,
        deaths: Any = 0,
    ) -> "Design":
        """Make the parameters from a user's arguments, or from what `described` gave."""
        shapes = {_shape_of(size) for size in _as_list(sizes, "sizes", numbers.Number)}
        rule_names = _as_list(rules, "rules", str | os.PathLike)
        parsed_rules = Rule.every() if rule_names == ["all"] else rules_named(rule_names)
        # The edges are the same for every shape, but they have to be checked against each.
        (edges,) = {Edges.parse(boundary, shape) for shape in shapes}
        cap = min(checks.whole(max_generations, "max_generations"), MAX_CAP)
        schedule = _schedule_of(generations, every, at, cap)
        sweep = cls(
            shapes=tuple(sorted(shapes, key=lambda shape: shape[::-1])),
            densities=_probabilities(densities, "densities", "density"),
            rules=tuple(sorted(set(parsed_rules))),
            updates=_probabilities(updates, "updates", "update"),
            births=_probabilities(births, "births", "birth"),
            deaths=_probabilities(deaths, "deaths", "death"),
            runs=checks.whole(runs, "runs", 1),
            seed=checks.seed_number(seed),
            edges=edges,
            max_generations=schedule.last if schedule else cap,
            schedule=schedule,
        )
        if sweep.has_noise and not schedule:
            raise ValueError("a run with noise has no period to settle to, so give its generations")
        if sweep.total > MAX_RUNS:
            raise ValueError("a sweep is limited to 2^40 runs in all")
        others = [rule for rule in sweep.rules if rule.family]
        edges.check_radius(max((rule.radius for rule in others), default=1))
        if len(set(map(str, others))) < len(others):
            raise ValueError("two different rules have the same name, so a table would mix them up")
        return sweep

    @functools.cached_property
    def described(self) -> dict[str, Any]:
        # The Life-like rules sort first, so if the last rule is one of them, they all are.
        has_every_rule = len(self.rules) == RULE_COUNT and self.rules[-1].is_life_like
        common = {
            "sizes": [list(shape) for shape in self.shapes],
            "densities": list(self.densities),
            "rules": "all" if has_every_rule else [rule.definition for rule in self.rules],
            "runs": self.runs,
            "seed": self.seed,
            "boundary": str(self.edges),
        }
        if not self.schedule:
            return common | {"max_generations": self.max_generations}
        chances = {"updates": self.updates, "births": self.births, "deaths": self.deaths}
        return common | self.schedule.arguments | {name: list(p) for name, p in chances.items()}

    @property
    def version(self) -> int:
        return 3 if self.schedule else 2

    @property
    def has_noise(self) -> bool:
        """Whether any of its runs has."""
        return (self.updates, self.births, self.deaths) != ((1,), (0,), (0,))

    @property
    def axes(self) -> list[tuple[Any, ...]]:
        """The values of each of `AXES`."""
        return [getattr(self, axis) for axis in AXES]

    @property
    def runs_per_size(self) -> int:
        """How many runs each size has."""
        return math.prod(map(len, self.axes)) * self.runs

    @property
    def total(self) -> int:
        return len(self.shapes) * self.runs_per_size

    def _extents(self) -> dict[str, Any]:
        """The parameters that may grow, in forms for which `<=` means "is included in"."""
        axes = dict(zip(AXES, map(set, self.axes), strict=True))
        return {"sizes": set(self.shapes), **axes, "runs": self.runs}

    def joined(self, other: "Design") -> "Design":
        if self.version != other.version:
            raise ValueError(f"its runs are {'sampled over time' if self.schedule else 'settled'}")
        ours = self._extents()
        theirs = other._extents()
        self.require_same(other, *ours)
        extended = [axis for axis in ours if not theirs[axis] <= ours[axis]]
        reduced = [axis for axis in ours if not ours[axis] <= theirs[axis]]
        if not extended:
            return self
        if not reduced:
            return other
        # Each has runs that the other lacks. If they differ on two axes, some combinations of
        # their values are in neither.
        if len({*extended, *reduced}) > 1:
            raise ValueError(
                f"this one adds {' and '.join(extended)} but leaves out some of its "
                f"{' and '.join(reduced)}; a sweep has every combination, so list them all"
            )
        (axis,) = extended
        merged = self.described | {axis: self.described[axis] + other.described[axis]}
        return Design.checked(**merged)

    def seeds(self, shape: Shape, density_index: Ints, repeat: Ints) -> Ints:
        """The seeds of some runs. Neither the rule nor the noise changes a run's seed.

        Each shape and density has its own stream of random numbers, and repeat n takes the nth.
        """
        distinct, positions = np.unique(density_index, return_inverse=True)
        keys = np.array([self._stream_key(shape, self.densities[n]) for n in distinct], np.int64)
        return hashing.draws(keys[positions], repeat) & _SEED_MASK

    def _stream_key(self, shape: Shape, density: float) -> int:
        height, width = shape
        digest = hashlib.sha256(f"{self.seed} {height} {width} {density!r}".encode()).digest()
        return int.from_bytes(digest[:8], "little", signed=True)


def _as_list(values: Any, name: str, item_type: Any) -> list[Any]:
    """An argument that is either one value of `item_type` or several, as a list."""
    if isinstance(values, item_type):
        return [values]
    if not isinstance(values, Iterable):
        raise TypeError(f"{name} must be one value or a list, not {type(values).__name__}")
    items = list(values)
    if not items:
        raise ValueError(f"{name} is empty")
    return items


def _probabilities(values: Any, plural: str, name: str) -> tuple[float, ...]:
    listed = _as_list(values, plural, numbers.Real)
    return tuple(sorted({checks.probability(value, name) for value in listed}))


def _schedule_of(generations: Any, every: Any, at: Any, max_generations: int) -> Schedule | None:
    if generations is None and at is None:
        if every != 1:
            raise ValueError("every is for a sweep over time, so give its generations")
        return None
    if max_generations != DEFAULT_MAX_GENERATIONS:
        raise ValueError("max_generations is for settling, and not for a sweep over time")
    schedule = Schedule.checked(generations, every, at).until_last_sample
    if schedule.last > MAX_CAP:
        raise ValueError(f"a sweep over time is limited to {MAX_CAP:,} generations")
    return schedule


def _shape_of(size: Any) -> Shape:
    """A size is the side of a square, or a pair (height, width)."""
    pair = (size, size) if isinstance(size, numbers.Number) else size
    height, width = checks.dimensions(pair)
    return checks.whole(height, "a height", 1), checks.whole(width, "a width", 1)
