"""Telling a file's format from its content, and handing it to that format's reader.

Formats that name themselves come first. Anything else is a body below some titles and comments, and
is judged whole. A line that could be cells is never skipped without a word.
"""

import contextlib
import re
from collections.abc import Iterator

from fastlife._convert import apgcodes

from . import pbm, rle
from .content import Content
from .formats import apgcode, dense, dialects, images, macrocell
from .formats import plaintext as drawings
from .informal import columns, grids, ignored, pairs
from .informal import drawings as sketches
from .source import Malformed, Source, is_comment, lines, quoted

_NAMED = {
    r"\[M2\]": macrocell.read,
    r"#\s*Life\s+1\.05": drawings.read_life_105,
    r"#\s*Life\s+1\.06": drawings.read_life_106,
    r"#MCell": dialects.read_mcell,
}
_BARE_RLE = re.compile(r"[\s0-9bo$.ABO]*(!.*)?")
_FENCE = re.compile(r"^[ \t]*(?:```|~~~[a-z]).*", re.MULTILINE)
_PROGRAM = re.compile(
    r"(local|import|def|function|use|my|var|let|const) +[\w$@].*[=(;.]|import \w+$|from \S+ import "
    r"|[\w.]+ *= *([\w.]+\(|\[\[|[\"']{3})|<[!?]?[A-Za-z]+[ >]|\\[a-z]+[{\[]|%PDF|#!/|#include"
)
_SIZE = re.compile(r"([0-9]{1,9})(?:\s*[,;x×\s]\s*([0-9]{1,9}))?[,;]*")
_MOST_TITLE_LINES = 20
_SAMPLE = 10_000  # characters from which to judge whether a guess at the format was plausible


def read(source: Source) -> Content:
    """Parse a file, which stays open for as long as the content may still need it."""
    source = source.pinned()
    with source.opened() as stream:
        start = stream.read(16)
    if start.startswith(b"\x93NUMPY"):
        return dense.read_npy(source)
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        return images.read_npz(source)
    if re.match(rb"P4[\s#]", start):
        return pbm.read(source)
    if re.match(images.MAGIC, start, re.DOTALL):
        return images.read_image(source)
    with source.blamed():
        text = source.text()
        titles: list[ignored.Line] = []
        content = _read_text(text, source, titles)
    ignored.warn_of_lines(text, source, content, titles)
    return content


def _is_title(line: str) -> bool:
    """Whether a line is words, and not a damaged row of cells that must not be skipped."""
    if (
        "$" in line
        or line[0] in ".*"
        or grids.resembles_grid(line)
        or sketches.could_be_cells(line)
    ):
        return False
    return len(set(line) - set(".*Oob0123456789")) > 1 and any(map(str.isalpha, line))


def _read_text(text: str, source: Source, titles: list[ignored.Line], skipped: int = 0) -> Content:
    """Skip comments and titles up to the first line that shows the format. Notes the titles."""
    for number, line in lines(text):
        if number <= skipped:
            continue
        for opening, reader in _NAMED.items():
            if line[:1] in "#[" and re.match(opening, line, re.IGNORECASE):
                return reader(text, source, number)
        if _FENCE.match(line):
            titles.clear()  # the words round a code block are plainly not part of it
            return _read_fenced(text, source, titles, number)
        if grids.OPENING.match(line):
            return grids.read_nested(text, source, number - 1)
        if _PROGRAM.match(line[:999]):
            raise Malformed(
                f"this is a script or a document, not a pattern: {quoted(line)}", number
            )
        if line[0] == "!" or is_comment(line) or (titles and not line.strip(',;"')):
            continue
        if rle.HEADER.match(line):
            return rle.read(text, source, _offset(text, number))
        if apgcodes.is_one(line) and not _next_line(text, number)[0]:  # or else it is a title
            return apgcode.read(source, number, line)
        if re.match(r"P1(\s|#|$)", line) and not titles:
            return pbm.read_plain(text)
        if not _is_title(line) or _is_bare_rle(line) or grids.looks_like_grid(line):
            return _read_body(text, source, skipped, titles, (number, line))
        if len(titles) == _MOST_TITLE_LINES:
            break
        if re.match(r"rule\s*[=:]", line, re.IGNORECASE):
            cause = "a rule belongs on the header line: 'x = 3, y = 3, rule = B3/S23'"
            raise Malformed(cause, number)
        titles.append((number, line))
    return _read_body(text, source, skipped, titles, None)


def _read_fenced(text: str, source: Source, titles: list[ignored.Line], number: int) -> Content:
    fences = list(_FENCE.finditer(text))
    if len(fences) > 2:
        raise Malformed("this is a document with several code blocks, not a pattern", number)
    return _read_text(text[: fences[1].start()] if fences[1:] else text, source, titles, number)


def _read_body(
    text: str,
    source: Source,
    start: int,
    titles: list[tuple[int, str]],
    first: tuple[int, str] | None,
) -> Content:
    """Read what has no header. `first` is the first line that is neither a title nor a comment."""
    skipped = titles[-1][0] if titles else start
    head = text[: _offset(text, first[0])] if first else text
    blocks, described = (
        bool(re.search(rf"^[ \t]*{mark}", head, re.MULTILINE)) for mark in ("#P", "!")
    )
    if not (blocks or head.startswith("#CXRLE") or text == "#"):  # which are other formats' starts
        if first and (content := _read_under_size(text, source, *first)):
            return content
        headers = (number for number, line in titles if columns.is_header(line))
        if (header := next(headers, 0)) and (content := columns.read(text, source, header)):
            titles[:] = [title for title in titles if title[0] < header]
            return content
        if not described and (content := pairs.read(text, source, skipped)):
            return content
        words = max((number for number, line in titles if sketches.is_wordy(line)), default=start)
        for above in dict.fromkeys((words, skipped)):  # rows of two letters look like titles
            if content := sketches.read(text, source, above):
                titles[:] = [title for title in titles if title[0] <= above]
                return content
    if first is None and titles:
        raise _fits_no_format(*titles[0])
    if first is None and not (described or blocks):
        raise Malformed("the file holds no pattern", 1)

    number, line = first or (0, ".")
    if not described and not grids.looks_like_grid(line) and _is_bare_rle(line):
        return rle.read(text, source, _offset(text, number))
    sample = text[len(head) : len(head) + _SAMPLE]
    if not described and (
        grids.looks_like_grid(line) or line[0] in '01"' or grids.resembles_grid(line)
    ):
        with _only_a_guess(grids.is_mostly_cells(sample), number, line):
            content = grids.read_grid(text, skipped)
    elif "$" in line:
        with _only_a_guess(_share("[0-9bo$.A-X]", sample.partition("!")[0]) >= 0.8, number, line):
            return rle.read(text, source, _offset(text, number))
    elif blocks:
        return drawings.read_life_105(text, source, skipped)
    elif described and re.search(
        r"^[^!#\n]*([0-9][.O*o]|@!)", text[_offset(text, number) :], re.MULTILINE
    ):
        titles[:] = [title for title in titles if not title[1].endswith("@!")]  # its commands
        return dialects.read_dblife(text, source, skipped)
    else:
        with _only_a_guess(described or _share("[.O*o]", sample) >= 0.5, number, line):
            content = drawings.read_plaintext(text, source, skipped)
    _warn_of_skipped_rows(text, source)
    return content


def _fits_no_format(number: int, line: str) -> Malformed:
    return Malformed(
        f"not a pattern in any known format: {quoted(line)}. Those are a grid of 0s and 1s, a "
        "drawing in two symbols, a pair of coordinates on each line, RLE, Life 1.05 and 1.06, "
        "macrocell, an image and a NumPy array",
        number,
    )


@contextlib.contextmanager
def _only_a_guess(plausible: bool, number: int, line: str) -> Iterator[None]:
    """Keep a reader's complaint only if the file is much like its format."""
    try:
        yield
    except Malformed:
        if plausible:
            raise
        raise _fits_no_format(number, line) from None


def _share(symbol: str, sample: str) -> float:
    """How much of some text, apart from white space, matches a pattern for one character."""
    visible = "".join(sample.split())
    return len(re.findall(symbol, visible)) / max(1, len(visible))


def _next_line(text: str, number: int) -> tuple[int, str]:
    return next((row for row in lines(text) if row[0] > number), (0, ""))


def _read_under_size(text: str, source: Source, number: int, line: str) -> Content | None:
    """Read what follows a line with its height and width, its side, or its number of cells."""
    size, (after, below) = _SIZE.fullmatch(line[:99]), _next_line(text, number)
    sides = [int(n) for n in size.groups() if n] if size else []
    like_a_row = not (line + below).strip("01,; \t") and len(line) == len(below)
    if not (sides and below and all(sides)) or like_a_row or max(sides) == 1:
        return None
    second = len(sides) == 1 and below.isdecimal() and len(below) < 9
    if second and (below + _next_line(text, after)[1]).strip("01"):
        sides, number = [*sides, int(below)], after
    rest = "\n" * number + text.split("\n", number)[-1]
    if (
        len(sides) == 1
        and sides[0] == sum(1 for _ in lines(rest))
        and (
            listed := pairs.read(text[: _offset(text, number)] + rest[number - 1 :], source, number)
        )
    ):
        return listed
    (height, width), content = (sides * 2)[:2], sketches.read(rest, source, 0)
    if not content:
        try:
            if re.search("[O*o]", rest):
                content = drawings.read_plaintext(rest, source, number)
            else:
                content = grids.read_grid(rest, number)
        except Malformed:
            return None
    top, left, bottom, right = content.frame or (0, 0, *(content.spec.shape or (0, 0)))
    rows, columns = bottom - top, right - left
    if (rows, columns) in ((height, width), (width, height)):
        return content
    if not line.strip("01,; \t"):
        return None
    if not content.frame:  # perhaps it was a cell, among others
        if columns == 2:
            return None
    elif rows <= height and columns <= width:
        return content._replace(frame=(top, left, top + height, left + width))
    elif rows <= width and columns <= height:
        return content._replace(frame=(top, left, top + width, left + height))
    raise Malformed(
        f"the size is {quoted(line)}, but {rows} rows of {columns} cells follow", number
    )


def _warn_of_skipped_rows(text: str, source: Source) -> None:
    for found in re.finditer(r"^[ \t]*(#.*)", text, re.MULTILINE):
        if (
            found[1].strip("#-=~_* \t")
            and sketches.could_be_cells(found[1])
            and not re.match(r"#+ [^ ]{2}", found[1])
        ):
            number = text.count("\n", 0, found.start()) + 1
            source.warn(f"took line {number}, {quoted(found[1])}, as a comment and not as cells")
            return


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
