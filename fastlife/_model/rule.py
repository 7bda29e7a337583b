"""Rule strings. Inside, a rule is a number: bit n is birth on n, and bit 9 + n survival on n."""

import functools
import re
from typing import NoReturn

from fastlife._kernels.twopass import LIFE

DEFAULT = "B3/S23"
COUNT = 1 << 18

_NAMES = {"life": LIFE, "conway": LIFE, "conway'slife": LIFE}
_SPELLINGS = [
    re.compile(r"b(?P<birth>[0-9]*)(?:[/_]?s(?P<survival>[0-9]*)|/)?"),
    re.compile(r"s(?P<survival>[0-9]*)(?:[/_]?b(?P<birth>[0-9]*)|/)?"),
    re.compile(r"(?P<survival>[0-9]*)/(?P<birth>[0-9]*)"),
]
_OTHER_FAMILIES = {
    r".*:.*": "a grid suffix belongs in a file; here, give the boundary and the size themselves",
    r"map.*": "MAP rules are not Life-like",
    r"r[0-9]+,.*": "Larger than Life rules are not supported",
    r"[bs0-9]*/[bs0-9]*/[cg]?[0-9]+": "Generations rules have more than two states",
    r"[bs0-9/]+[hv]": "only the eight-cell neighbourhood is supported",
    r"[bs]?[0-9][-0-9a-z]*(/[-0-9a-z]*)?": "letters make a rule non-totalistic, not Life-like",
}


def parse_rule(text: object) -> int:
    """The number of a two-state Life-like rule, in any usual spelling."""
    if not isinstance(text, str):
        raise TypeError(f"rule must be a string such as 'B3/S23', not {type(text).__name__}")
    return _parse(text)


@functools.lru_cache(maxsize=1024)
def _parse(text: str) -> int:
    plain = "".join(text.lower().split())
    if plain in _NAMES:
        return _NAMES[plain]
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(plain):
            if "9" in plain:
                _refuse(text, "a cell has only 8 neighbours, so 9 cannot appear")
            birth, survival = (set(found[part] or "") for part in ("birth", "survival"))
            return sum(1 << int(n) for n in birth) + sum(512 << int(n) for n in survival)
    reasons = (why for family, why in _OTHER_FAMILIES.items() if re.fullmatch(family, plain[:99]))
    _refuse(text, next(reasons, "expected a two-state Life-like rule such as 'B3/S23'"))


def _refuse(text: str, reason: str) -> NoReturn:
    shown = text if len(text) <= 40 else text[:37] + "..."
    raise ValueError(f"unsupported rule {shown!r}: {reason}")


def format_rule(rule: int) -> str:
    """The standard spelling of a rule."""
    birth, survival = ("".join(str(n) for n in range(9) if rule >> at + n & 1) for at in (0, 9))
    return f"B{birth}/S{survival}"
