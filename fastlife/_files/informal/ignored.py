"""Saying which lines of a file were passed over, although they may have been meant.

That is any title, and any comment that gives another rule or boundary than the one in use.
"""

import re
from collections.abc import Iterator

from fastlife._files.content import Content
from fastlife._files.source import Source, lines, quoted
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import Rule

from . import pairs

Line = tuple[int, str]  # its number and its text

_START = r"^\W*(?:[CD]\s+)?"  # after any mark of a comment
_RULE = re.compile(
    rf"(?:{_START}rules?(?:tring)?\W*?[:=,;\t]|\brule\s*=)[\s\"']*([^,;\"']+)"
    r"|^#R(?:ULE)?\s+(\S*[/a-z]\S*)$"
    r"|\b(B[0-9][^\s/]*/S[-\w]*|MAP[\w+/]{22,})",
    re.IGNORECASE,
)
_BOUNDARY = re.compile(
    rf"{_START}(?:(?:boundary|boundaries|edges|topology|wrap)\W*?[:=,;\t]\W*(\w+)"
    r"|(?:boundary\s+)?(wrap|torus|toroidal)\W*$)",
    re.IGNORECASE,
)
_EXCELS_HINT = re.compile(r'"?sep=.?"?')
_SEARCHED = 1 << 16  # characters at either end of a file
_LONGEST_LINE = 300
_MOST_SHOWN = 3
_ADVICE = "; for another rule or boundary, give it with the file, as with --rule or --boundary"


def _outer_lines(text: str) -> Iterator[Line]:
    tail = max(_SEARCHED, len(text) - _SEARCHED)
    yield from lines(text[:_SEARCHED])
    above = text.count("\n", 0, tail)
    yield from ((above + number, line) for number, line in lines(text[tail:]))


def _is_rule(spelling: str, rule: Rule) -> bool:
    try:
        return Rule.parse(spelling.partition(":")[0]) == rule
    except ValueError:
        return False


def _other_settings(text: str, source: Source, content: Content) -> list[Line]:
    edges = content.spec.edges or DEAD_EDGES
    rules, boundaries = [], []
    names_its_own_rule = source.spare_rule is not None
    for number, line in _outer_lines(text):
        if found := _RULE.search(line[:_LONGEST_LINE]):
            rules.append((number, line))
            names_its_own_rule |= _is_rule(found[found.lastindex or 0], content.spec.rule)
        found = _BOUNDARY.match(line[:_LONGEST_LINE])
        if found and edges == DEAD_EDGES and (found[1] or found[2]).lower() != "dead":
            boundaries.append((number, line))
    return boundaries if names_its_own_rule else rules + boundaries


def _is_heading(line: str, content: Content) -> bool:
    """Whether a title names the columns of a table, with or without its index."""
    if content.format == pairs.FORMAT:
        return pairs.is_header(line)
    if content.spec.shape is None:
        return False
    names = re.split(r"[,;\t|]" if re.search(r"[,;\t|]", line) else r"\s+", line)
    extra = sum(bool(name.strip(' "')) for name in names) - content.spec.shape[1]
    return extra in (0, 1)


def warn_of_lines(text: str, source: Source, content: Content, titles: list[Line]) -> None:
    """Give one warning, if there are any such lines."""
    if titles and _is_heading(titles[-1][1], content):
        titles = titles[:-1]
    titles = [title for title in titles if not _EXCELS_HINT.fullmatch(title[1])]
    settings = _other_settings(text, source, content)
    ignored = list(dict.fromkeys([*settings, *titles]))
    if not ignored:
        return
    shown = [f"line {number}, {quoted(line)}" for number, line in sorted(ignored[:_MOST_SHOWN])]
    if len(ignored) > _MOST_SHOWN:
        shown.append(f"{len(ignored) - _MOST_SHOWN} more")
    source.warn(f"ignored {' and '.join(shown)}{_ADVICE if settings else ''}")
