"""`Rule`: which cells are born and which survive. Nothing else knows how that is stored."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

DEFAULT_RULE = "B3/S23"
RULE_COUNT = 1 << 18

_NAMES = {
    "life": DEFAULT_RULE,
    "conway": DEFAULT_RULE,
    "conwayslife": DEFAULT_RULE,
    "highlife": "B36/S23",
    "dayandnight": "B3678/S34678",
    "daynight": "B3678/S34678",
    "seeds": "B2/S",
    "lifewithoutdeath": "B3/S012345678",
    "maze": "B3/S12345",
    "mazectric": "B3/S1234",
    "2x2": "B36/S125",
    "move": "B368/S245",
    "morley": "B368/S245",
    "diamoeba": "B35678/S5678",
    "replicator": "B1357/S1357",
    "34life": "B34/S34",
    "anneal": "B4678/S35678",
    "coral": "B3/S45678",
}
_SPELLINGS = [
    re.compile(r"b(?P<birth>[0-9]*)(?:[/_]?s(?P<survival>[0-9]*)|/)?"),
    re.compile(r"s(?P<survival>[0-9]*)(?:[/_]?b(?P<birth>[0-9]*)|/)?"),
    re.compile(r"(?P<survival>[0-9]*)/(?P<birth>[0-9]*)"),
]
_OTHER_FAMILIES = {
    r".*:.*": "a grid suffix belongs in a file; here, give the boundary and the size themselves",
    r"tlife": "it is B3/S2-i34q, which is non-totalistic, not Life-like",
    r"map.*": "MAP rules are not Life-like",
    r"r[0-9]+,.*": "Larger than Life rules are not supported",
    r"[bs0-9]*/[bs0-9]*/[cg]?[0-9]+": "Generations rules have more than two states",
    r"[bs0-9/]+[hv]": "only the eight-cell neighbourhood is supported",
    r"[bs]?[0-9][-0-9a-z]*(/[-0-9a-z]*)?": "letters make a rule non-totalistic, not Life-like",
}


class Rule(NamedTuple):
    """A two-state Life-like rule. Stored sweeps depend on the order in which rules sort."""

    code: int  # bit n: born with n neighbours; bit 9 + n: survives with n

    @staticmethod
    def parse(text: object) -> "Rule":
        """A rule in any usual spelling."""
        if not isinstance(text, str):
            raise TypeError(f"rule must be a string such as 'B3/S23', not {type(text).__name__}")
        return _parse(text)

    @staticmethod
    def every() -> Iterator["Rule"]:
        """All `RULE_COUNT` of them, in order."""
        return map(Rule, range(RULE_COUNT))

    def __str__(self) -> str:
        birth, survival = ("".join(str(n) for n in range(9) if self.lives(a, n)) for a in (0, 1))
        return f"B{birth}/S{survival}"

    def lives(self, alive: int, neighbours: int) -> bool:
        """Whether a cell is alive in the next generation."""
        return bool(self.code >> 9 * alive + neighbours & 1)

    @property
    def is_life(self) -> bool:
        """Whether this is Conway's rule."""
        return self == LIFE

    @property
    def has_b0(self) -> bool:
        """Whether empty space comes to life."""
        return self.lives(0, 0)

    def background(self, generation: int) -> bool:
        """The state that Golly takes empty space to be in, and from which its files differ."""
        return self.has_b0 and (self.lives(1, 8) or generation % 2 == 1)

    @property
    def transposed(self) -> "Rule":
        """The rule that does to a board's transpose what this one does to the board."""
        return self


def outcomes(rules: Sequence[Rule]) -> NDArray[np.uint8]:
    """`Rule.lives` for many rules at once, indexed by state, neighbours and rule."""
    codes = np.fromiter((rule.code for rule in rules), np.uint32, len(rules))
    return (codes >> np.arange(18, dtype=np.uint32).reshape(2, 9, 1) & 1).astype(np.uint8)


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> Rule:
    plain = "".join(text.lower().split())
    if (name := re.sub("[-_'&]", "", plain)) in _NAMES:
        return _parse(_NAMES[name])
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(plain):
            if "9" in plain:
                _refuse(text, "a cell has only 8 neighbours, so 9 cannot appear")
            birth, survival = (set(found[part] or "") for part in ("birth", "survival"))
            return Rule(sum(1 << int(n) for n in birth) + sum(512 << int(n) for n in survival))
    reasons = (why for family, why in _OTHER_FAMILIES.items() if re.fullmatch(family, plain[:99]))
    _refuse(text, next(reasons, "expected a two-state Life-like rule such as 'B3/S23'"))


def _refuse(text: str, reason: str) -> NoReturn:
    shown = text if len(text) <= 40 else text[:37] + "..."
    raise ValueError(f"unsupported rule {shown!r}: {reason}")


LIFE = Rule.parse(DEFAULT_RULE)
