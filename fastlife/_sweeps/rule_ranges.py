"""Ranges of Life-like rules, such as `B3/S23..B38/S238`, which stands for four rules."""

import re
from collections.abc import Iterable, Iterator

from fastlife._model.rule import Rule

SEPARATOR = r"\.\.|[-:\N{EN DASH}]"


def rules_named(names: Iterable[object], beside: str | None = None) -> Iterator[Rule]:
    """As `Rule.parse`, for names that may also be ranges."""
    for name in names:
        try:
            rules = [Rule.parse(name, beside)]
        except ValueError:
            ends = _ends_of(str(name))
            if ends is None:
                raise
            rules = Rule.between(*ends)
        yield from rules


def _ends_of(text: str) -> tuple[Rule, Rule] | None:
    """Each separator is tried, since rules have hyphens and dots of their own."""
    for separator in re.finditer(SEPARATOR, text):
        try:
            return Rule.parse(text[: separator.start()]), Rule.parse(text[separator.end() :])
        except ValueError:
            continue
    return None
