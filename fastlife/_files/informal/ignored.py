"""The warning about lines that were passed over, although their writer may have meant them.

Those are any title, and any comment that gives another rule or boundary than the one in use.
"""

import re
from collections.abc import Iterator

from fastlife._files.content import Content
from fastlife._files.source import Line, Source, lines, quoted
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.rule import Rule

from . import pairs
from .fields import ANY_SEPARATOR

_COMMENT_MARK = r"^\W*(?:[CD]\s+)?"  # such as `!`, `//` or `#C`, or none
# In both of these, the one group that matches is the setting's value.
_RULE = re.compile(
    rf"(?:{_COMMENT_MARK}rules?(?:tring)?\W*?[:=,;\t]|\brule\s*=)[\s\"']*([^,;\"']+)"  # Rule: 23/36
    r"|^#R(?:ULE)?\s+(\S*[/a-z]\S*)$"  # #R 23/36
    r"|\b(B[0-9][^\s/]*/S[-\w]*|MAP[\w+/]{22,})",  # B36/S23, anywhere in the line
    re.IGNORECASE,
)
_BOUNDARY = re.compile(
    rf"{_COMMENT_MARK}(?:"
    r"(?:boundary|boundaries|edges|topology|wrap)\W*?[:=,;\t]\W*(\w+)"  # boundary: wrap
    r"|(?:boundary\s+)?(wrap|torus|toroidal)\W*$"  # torus
    r")",
    re.IGNORECASE,
)
_EXCELS_SEPARATOR_LINE = re.compile(r'"?sep=.?"?')
# A line of RLE or of a drawing. It cannot be a setting, and is slow to search for one.
_ONLY_CELLS = re.compile(r"[0-9bo$!.*O]+")
_SEARCHED = 1 << 16  # characters at either end of a file, which is where settings are written
_LONGEST_LINE = 300  # characters that are searched
_MOST_SHOWN = 3  # lines
_ADVICE = "; for another rule or boundary, give it with the file, as with --rule or --boundary"


def warn_of_lines(text: str, source: Source, content: Content, titles: list[Line]) -> None:
    """Give one warning, if there are any such lines."""
    if titles and _is_table_header(titles[-1].text, content):
        titles = titles[:-1]
    titles = [title for title in titles if not _EXCELS_SEPARATOR_LINE.fullmatch(title.text)]
    settings = _unused_settings(text, source, content)
    ignored = list(dict.fromkeys([*settings, *titles]))
    if not ignored:
        return
    shown = [f"line {number}, {quoted(line)}" for number, line in sorted(ignored[:_MOST_SHOWN])]
    if len(ignored) > _MOST_SHOWN:
        shown.append(f"{len(ignored) - _MOST_SHOWN} more")
    advice = _ADVICE if settings else ""
    source.warn(f"ignored {' and '.join(shown)}{advice}")


def _is_table_header(line: str, content: Content) -> bool:
    """Whether a title names the columns of a table, with or without its index."""
    if content.format == pairs.FORMAT:
        return pairs.is_header(line)
    if content.spec.shape is None:
        return False
    _, width = content.spec.shape
    names = ANY_SEPARATOR.split(line) if ANY_SEPARATOR.search(line) else line.split()
    names = [name for name in names if name.strip(' "')]
    return len(names) in (width, width + 1)


def _unused_settings(text: str, source: Source, content: Content) -> list[Line]:
    """The lines that give a rule or a boundary that is not in use."""
    rules = []
    boundaries = []
    # If the user gave a rule, or any line names the one in use, then others are only mentioned.
    rule_is_intended = source.fallback_rule is not None or bool(content.spec.rule.family)
    has_default_edges = content.spec.edges in (None, DEAD_EDGES)
    for line in _outer_lines(text):
        if rule := _RULE.search(line.text[:_LONGEST_LINE]):
            rules.append(line)
            rule_is_intended |= _spells(_value(rule), content.spec.rule)
        boundary = _BOUNDARY.match(line.text[:_LONGEST_LINE])
        if boundary and has_default_edges and _value(boundary).lower() != "dead":
            boundaries.append(line)
    return boundaries if rule_is_intended else rules + boundaries


def _outer_lines(text: str) -> Iterator[Line]:
    yield from _lines_with_words(text[:_SEARCHED])
    tail = max(_SEARCHED, len(text) - _SEARCHED)
    if last_lines := _lines_with_words(text[tail:]):
        lines_above = text.count("\n", 0, tail)
        for number, line in last_lines:
            yield Line(lines_above + number, line)


def _lines_with_words(text: str) -> list[Line]:
    return [line for line in lines(text) if not _ONLY_CELLS.fullmatch(line.text)]


def _value(setting: re.Match[str]) -> str:
    return next(filter(None, setting.groups()))


def _spells(text: str, rule: Rule) -> bool:
    name, _, _ = text.partition(":")
    try:
        return Rule.parse(name) == rule
    except ValueError:
        return False
