"""`Rule`: which cells are born and which survive. Nothing else knows how that is stored."""

import functools
import operator
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import neighbourhoods, notation
from .family import Family
from .neighbourhoods import COUNT, Table

DEFAULT_RULE = "B3/S23"
RULE_COUNT = 1 << 18  # of those that are Life-like
_OTHER_FAMILY = 1 << (COUNT + 1)  # a code that sorts after all others

RuleLike = str | os.PathLike[str]  # a spelling, a name, or a .rule file

# The neighbourhoods that each bit of a Life-like rule's code stands for.
_BY_COUNT = [
    neighbourhoods.of_cell(alive, table)
    for alive in (0, 1)
    for table in neighbourhoods.by_count(neighbourhoods.COUNTED[""])
]


class Rule(NamedTuple):
    """A two-state rule on nine cells, or one of another `family`.

    Back ends assume nothing of a rule, and ask for its `states` and `radius`. Stored sweeps depend
    on the order in which rules sort.
    """

    # If it is Life-like, bit n: born with n neighbours; bit 9 + n: survives with n.
    # If it has any other truth table, RULE_COUNT plus that.
    code: int
    family: Family | None = None

    @staticmethod
    def parse(text: object, beside: str | None = None) -> "Rule":
        """A rule in any usual spelling, a .rule file, or a `definition`.

        The file for a name is looked for first in the folder `beside`.
        """
        if type(text) is not str:
            if isinstance(text, RuleName):
                return text.rule
            if isinstance(text, os.PathLike):
                return _from_file(text)
            if not isinstance(text, str):
                kind = type(text).__name__
                raise TypeError(f"rule must be a string such as 'B3/S23', not {kind}")
        try:
            return _parse(text)
        except notation.Fault as fault:
            return _from_elsewhere(text, beside) or notation.refuse(text, fault)

    @staticmethod
    def of_table(table: Table) -> "Rule":
        """The rule under which these neighbourhoods, and no others, give a live cell."""
        like = Rule(sum(1 << n for n, alike in enumerate(_BY_COUNT) if table & alike))
        return like if like.truth_table == table else Rule(RULE_COUNT + table)

    @staticmethod
    def every() -> Iterator["Rule"]:
        """All the Life-like ones, in order."""
        return map(Rule, range(RULE_COUNT))

    @staticmethod
    def between(first: "Rule", last: "Rule") -> list["Rule"]:
        """Those with all the births and survivals of one, and none that the other lacks."""
        least, most = sorted((first, last))
        if not most.is_life_like:
            raise ValueError(f"a range of rules needs Life-like ends, which {most} is not")
        if least.code & ~most.code:
            raise ValueError(
                f"no rule is between {first} and {last}, as each has a count that the other lacks"
            )
        return [
            Rule(code)
            for code in range(least.code, most.code + 1)
            if ((code & most.code) | least.code) == code
        ]

    def __str__(self) -> str:
        return self.family.name if self.family else _spelled(self)

    @property
    def definition(self) -> str:
        """Text that `parse` takes on any machine: a spelling, or the text of a .rule file."""
        return self.family.definition if self.family else str(self)

    @property
    def is_from_file(self) -> bool:
        """Whether its name alone does not define it."""
        return bool(self.family and self.family.definition != self.family.name)

    @property
    def states(self) -> int:
        """How many states a cell has."""
        return self.family.states if self.family else 2

    @property
    def radius(self) -> int:
        """How far away a cell's farthest neighbour is."""
        return self.family.radius if self.family else 1

    @property
    def has_truth_table(self) -> bool:
        """Whether it is a function of nine bits, as the two-state kernels need."""
        return self.family is None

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
        """Whether it is known not to tell left from right."""
        if self.family:
            return False
        return self.is_life_like or neighbourhoods.mirrored(self.truth_table) == self.truth_table

    @property
    def has_b0(self) -> bool:
        """Whether empty space comes to life."""
        return self.family.has_b0 if self.family else bool(self.code & 1)

    def background(self, generation: int) -> bool:
        """The state that Golly takes empty space to be in, and from which its files differ."""
        if self.family:
            return False
        full_space_survives = bool(self.truth_table >> (COUNT - 1))
        return self.has_b0 and (full_space_survives or generation % 2 == 1)

    @property
    def transposed(self) -> "Rule":
        """The rule that does to a board's transpose what this one does to the board."""
        return self if self.is_life_like else _transposed(self)


class RuleName(str):
    """A rule's standard spelling, which `Rule.parse` takes back even if its file is elsewhere."""

    rule: Rule

    @classmethod
    def of(cls, rule: Rule) -> str:
        """A plain string, unless the rule is from a file."""
        if not rule.is_from_file:
            return str(rule)
        name = cls(rule)
        name.rule = rule
        return name

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def most_states(rules: Sequence[Rule]) -> int:
    """The number of states that a stack under these rules has to hold."""
    families = filter(None, map(operator.attrgetter("family"), rules))
    return max((family.states for family in families), default=2)


def by_neighbours(rules: Sequence[Rule]) -> NDArray[np.uint8]:
    """The next state under Life-like rules, indexed by state, count of neighbours and rule."""
    codes = np.fromiter((rule.code for rule in rules), np.uint32, len(rules))
    bits = np.arange(18, dtype=np.uint32).reshape(2, 9, 1)
    return ((codes >> bits) & 1).astype(np.uint8)


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Rule:
    word = notation.word_for(text)
    try:
        return Rule.of_table(notation.table_of(word))
    except notation.Fault:
        from . import generations, larger_than_life  # only now, so that Life does not pay for them

        family = larger_than_life.parse(word) or generations.parse(word)
        if family is None:
            raise
    if isinstance(family, generations.Generations) and family.states == 2:
        return Rule.of_table(family.truth_table)
    return Rule(_OTHER_FAMILY, family)


def _from_file(path: RuleLike) -> Rule:
    from . import rule_files

    return Rule(_OTHER_FAMILY, rule_files.read(path))


def _from_elsewhere(text: str, beside: str | None) -> Rule | None:
    """The rule of a .rule file, given its text, its path or its name."""
    from . import rule_files

    if text.lstrip().startswith("@RULE"):
        return Rule(_OTHER_FAMILY, rule_files.parse(text))
    path = text if text.lower().endswith(".rule") else rule_files.find(text.strip(), beside)
    return _from_file(path) if path else None


@functools.lru_cache(maxsize=1024)
def _spelled(rule: Rule) -> str:
    return notation.spelled(rule.truth_table)


@functools.lru_cache(maxsize=256)
def _transposed(rule: Rule) -> Rule:
    return Rule.of_table(neighbourhoods.transposed(rule.truth_table))


LIFE = Rule.parse(DEFAULT_RULE)
