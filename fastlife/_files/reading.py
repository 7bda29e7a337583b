"""Telling a file's format from its content, and handing it to that format's reader."""

import re

from . import dense, drawings, grids, macrocell, pbm, rle
from .content import Content
from .source import Malformed, Source, lines, quoted

_NAMED = {
    r"\[M2\]": macrocell.read,
    r"#\s*Life\s+1\.05": drawings.read_life_105,
    r"#\s*Life\s+1\.06": drawings.read_life_106,
}
_BARE_RLE = re.compile(r"[\s0-9bo$.ABO]*(!.*)?")
_NOT_PATTERNS = {
    b"\x89PNG": "PNG",
    b"GIF8": "GIF",
    b"\xff\xd8\xff": "JPEG",
    b"PK\3\4": "zip or .xlsx",
}
_MOST_TITLE_LINES = 20


def read(source: Source) -> Content:
    """Parse a file."""
    with source.opened() as stream:
        start = stream.read(8)
        for magic, kind in _NOT_PATTERNS.items():
            if start.startswith(magic):
                raise Malformed(f"this is a {kind} file, not a pattern", 1)
    if start.startswith(b"\x93NUMPY"):
        return dense.read_npy(source)
    if re.match(rb"P4[\s#]", start):
        return pbm.read(source)
    with source.blamed():
        return _read_text(source.text(), source)


def _is_title(line: str) -> bool:
    """Whether a line is words, and not a damaged row of cells that must not be skipped."""
    if "$" in line or line[0] in ".*" or grids.resembles_grid(line):
        return False
    return len(set(line) - set(".*Oob0123456789")) > 1 and any(map(str.isalpha, line))


def _read_text(text: str, source: Source) -> Content:
    """Skip comments and titles up to the first line that shows the format."""
    titles: list[tuple[int, str]] = []
    blocks = described = False
    for number, line in lines(text):
        for opening, reader in _NAMED.items():
            if line[:1] in "#[" and re.match(opening, line, re.IGNORECASE):
                return reader(text, source, number)
        skipped = titles[-1][0] if titles else 0
        if line[0] == "!" or grids.is_comment(line):
            blocks |= line[:2] == "#P"
            described |= line[:1] == "!"
        elif rle.HEADER.match(line):
            return rle.read(text, source, _offset(text, number))
        elif re.match(r"P1(\s|#|$)", line) and not titles:
            return pbm.read_plain(text)
        elif line[0] == "[":
            return grids.read_nested(text, number - 1)
        elif grids.looks_like_grid(line) and not described:
            return grids.read_grid(text, skipped)
        elif _is_bare_rle(line) and not described:
            return rle.read(text, source, _offset(text, number))
        elif not _is_title(line):
            if (line[0] in '01"' or grids.resembles_grid(line)) and not described:
                return grids.read_grid(text, skipped)
            if "$" in line:
                return rle.read(text, source, _offset(text, number))
            reader = drawings.read_life_105 if blocks else drawings.read_plaintext
            return reader(text, source, skipped)
        elif len(titles) == _MOST_TITLE_LINES:
            break
        elif re.match(r"rule\s*[=:]", line, re.IGNORECASE):
            raise Malformed(
                "a rule belongs on the header line: 'x = 3, y = 3, rule = B3/S23'", number
            )
        else:
            titles.append((number, line))
    if titles:
        raise Malformed(f"not a pattern in any known format: {quoted(titles[0][1])}", titles[0][0])
    if described or blocks:
        return (drawings.read_life_105 if blocks else drawings.read_plaintext)(text, source, 0)
    raise Malformed("the file holds no pattern", 1)


def _is_bare_rle(line: str) -> bool:
    if not _BARE_RLE.fullmatch(line):
        return False
    return not drawings.PICTURE_ROW.fullmatch(line) and bool(re.search("[b$!]|[0-9]o", line))


def _offset(text: str, number: int) -> int:
    """Where a line starts."""
    at = 0
    for _ in range(number - 1):
        at = text.index("\n", at) + 1
    return at
