"""`Rule`: which cells are born and which survive. Nothing else knows how that is stored."""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import neighbourhoods, notation
from .neighbourhoods import COUNT, Table

DEFAULT_RULE = "B3/S23"
RULE_COUNT = 1 << 18  # of those that are Life-like

# The neighbourhoods that each bit of a Life-like rule's code stands for.
_BY_COUNT = [
    neighbourhoods.of_cell(alive, table)
    for alive in (0, 1)
    for table in neighbourhoods.by_count(neighbourhoods.COUNTED[""])
]


class Rule(NamedTuple):
    """A two-state rule on nine cells. Stored sweeps depend on the order in which rules sort.

    Back ends and shortcuts assume nothing of a rule. They ask for its `states` and `radius`, and
    whether it `is_deterministic`, which is how another family would tell itself from this one.
    """

    # If it is Life-like, bit n: born with n neighbours; bit 9 + n: survives with n.
    # Otherwise RULE_COUNT plus its table.
    code: int

    @staticmethod
    def parse(text: object) -> "Rule":
        """A rule in any usual spelling."""
        if not isinstance(text, str):
            raise TypeError(f"rule must be a string such as 'B3/S23', not {type(text).__name__}")
        return _parse(text)

    @staticmethod
    def of_table(table: Table) -> "Rule":
        """The rule under which these neighbourhoods, and no others, give a live cell."""
        like = Rule(sum(1 << n for n, alike in enumerate(_BY_COUNT) if table & alike))
        return like if like.truth_table == table else Rule(RULE_COUNT + table)

    @staticmethod
    def every() -> Iterator["Rule"]:
        """All the Life-like ones, in order."""
        return map(Rule, range(RULE_COUNT))

    def __str__(self) -> str:
        return _spelled(self)

    @property
    def states(self) -> int:
        """How many states a cell has."""
        return 2

    @property
    def radius(self) -> int:
        """How far away a cell's farthest neighbour is."""
        return 1

    @property
    def is_deterministic(self) -> bool:
        """Whether the same cells always have the same future, which every shortcut rests on."""
        return True

    @property
    def has_truth_table(self) -> bool:
        """Whether a cell's next state is a fixed function of nine bits, as our kernels need."""
        return self.states == 2 and self.radius == 1 and self.is_deterministic

    @property
    def can_sleep(self) -> bool:
        """Whether a region that repeats, along with the cells next to it, will go on repeating."""
        return self.is_deterministic and self.radius == 1

    @property
    def truth_table(self) -> Table:
        """A bit for each of the 512 neighbourhoods, which is set if it gives a live cell."""
        if self.is_life_like:
            return sum(alike for n, alike in enumerate(_BY_COUNT) if (self.code >> n) & 1)
        return self.code - RULE_COUNT

    @property
    def is_life(self) -> bool:
        """Whether this is Conway's rule."""
        return self == LIFE

    @property
    def is_life_like(self) -> bool:
        """Whether it goes only by how many of all eight neighbours are alive."""
        return self.code < RULE_COUNT

    @property
    def is_symmetric(self) -> bool:
        """Whether it cannot tell left from right."""
        return self.is_life_like or neighbourhoods.mirrored(self.truth_table) == self.truth_table

    @property
    def has_b0(self) -> bool:
        """Whether empty space comes to life."""
        return bool(self.code & 1)

    def background(self, generation: int) -> bool:
        """The state that Golly takes empty space to be in, and from which its files differ."""
        full_space_survives = bool(self.truth_table >> (COUNT - 1))
        return self.has_b0 and (full_space_survives or generation % 2 == 1)

    @property
    def transposed(self) -> "Rule":
        """The rule that does to a board's transpose what this one does to the board."""
        return self if self.is_life_like else _transposed(self)


def by_neighbours(rules: Sequence[Rule]) -> NDArray[np.uint8]:
    """The next state under Life-like rules, indexed by state, count of neighbours and rule."""
    codes = np.fromiter((rule.code for rule in rules), np.uint32, len(rules))
    bits = np.arange(18, dtype=np.uint32).reshape(2, 9, 1)
    return ((codes >> bits) & 1).astype(np.uint8)


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Rule:
    return Rule.of_table(notation.parse(text))


@functools.lru_cache(maxsize=1024)
def _spelled(rule: Rule) -> str:
    return notation.spelled(rule.truth_table)


@functools.lru_cache(maxsize=256)
def _transposed(rule: Rule) -> Rule:
    return Rule.of_table(neighbourhoods.transposed(rule.truth_table))


LIFE = Rule.parse(DEFAULT_RULE)
