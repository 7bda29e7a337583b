"""A census's parameters, and how its soups are cut into chunks, which a folder version fixes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fastlife._convert import checks
from fastlife._jobs import design
from fastlife._model.rule import Rule
from fastlife._objects.soups import checked_seed, checked_symmetry
from fastlife._patterns.on_plane import check_rule

MOST_SOUPS, _LAST_SOUP = 1 << 40, 10**18
_CHUNKS, _SMALLEST_CHUNK, _LARGEST_CHUNK = 256, 1000, 1_000_000
_FEWEST_CHUNKS = 16  # so that even a small census can be shared


@dataclass(frozen=True)
class Design(design.Design):
    """Some consecutive soups of one root."""

    NOUN, UNITS, VERSION = "census", "soups", 1

    seed: str
    symmetry: str
    rule: Rule
    numbers: range

    @classmethod
    def checked(cls, *, seed: Any, symmetry: Any, rule: Any, first: Any, soups: Any) -> "Design":
        """From a user's arguments, or from `described`."""
        first, soups = checks.whole(first, "first"), checks.whole(soups, "soups")
        if soups > MOST_SOUPS or first + soups > _LAST_SOUP:
            raise ValueError("a census is limited to 2^40 soups, with numbers below 10^18")
        check_rule(rule := Rule.parse(rule))
        return cls(
            checked_seed(seed), checked_symmetry(symmetry), rule, range(first, first + soups)
        )

    @property
    def described(self) -> dict[str, Any]:
        fixed = {"seed": self.seed, "symmetry": self.symmetry, "rule": str(self.rule)}
        return fixed | {"first": self.numbers.start, "soups": self.total}

    @property
    def total(self) -> int:
        return len(self.numbers)

    def joined(self, other: "Design") -> "Design":
        self.require_same(other, "first", "soups")
        here, there = self.numbers, other.numbers
        both = range(min(here.start, there.start), max(here.stop, there.stop))
        if len(both) > len(here) + len(there):
            raise ValueError(
                f"it has {len(here):,} soups from number {here.start:,}, and these leave a gap"
            )
        grown = self.described | {"first": both.start, "soups": len(both)}
        return self if both == here else self.checked(**grown)


class Chunk(NamedTuple):
    """Some consecutive soups."""

    digest: str
    runs: range

    @property
    def name(self) -> str:
        """Its file's name."""
        return f"soups-{self.runs.start:012d}.npz"


def chunks_of(stages: Sequence[Design]) -> Iterator[Chunk]:
    """The chunks of a census that has had these parameters, each holding the one before."""
    had = stages[0].numbers[:0]
    for stage in stages:
        for new in range(stage.numbers.start, had.start), range(had.stop, stage.numbers.stop):
            least = min(_SMALLEST_CHUNK, len(new) // _FEWEST_CHUNKS + 1)
            size = min(max(least, -(-len(new) // _CHUNKS)), _LARGEST_CHUNK)
            yield from (Chunk(stage.digest, new[n : n + size]) for n in range(0, len(new), size))
        had = stage.numbers
