"""Lists of the live cells' coordinates: `4 5` on each line, or pairs in brackets, as `(4, 5)`.

The row comes first, unless a header such as `x,y` says otherwise. A grid that is two cells wide
looks just the same, so a list with no header must have numbers that cannot be cells.
"""

import re
from decimal import Decimal

from fastlife._convert.sparse import Sparse
from fastlife._files.content import Content, spec_of_cells
from fastlife._files.source import Line, Malformed, Source, is_comment, lines, quoted

FORMAT = "coordinate list"

Pair = tuple[int, int]

_NUMBER = r'"?([-+]?[0-9]{1,1200}(?:\.[0-9]{0,30})?(?:[eE][-+]?[0-9]{1,3})?)"?'
_BETWEEN = r"\s*[,;]\s*|\s+"
_PAIR = re.compile(rf"{_NUMBER}(?:{_BETWEEN}){_NUMBER}")
_BRACKETED = re.compile(rf"[(\[]\s*{_PAIR.pattern}\s*[)\]]")
_TUPLE = re.compile(r"\([^][()]*\)")
_ROW = r"(?:y|rows?|r|i)"
_COLUMN = r"(?:x|col(?:umn)?s?|c|j)"
_ROW_FIRST = re.compile(rf"\W*{_ROW}\W+{_COLUMN}\W*", re.IGNORECASE)
_COLUMN_FIRST = re.compile(rf"\W*{_COLUMN}\W+{_ROW}\W*", re.IGNORECASE)
_SAMPLE = 99  # characters from which a line is judged


def is_header(line: str) -> bool:
    """Whether a line names the two columns of a list."""
    return bool(_ROW_FIRST.fullmatch(line[:_SAMPLE])) or _names_column_first(line)


def _names_column_first(header: str) -> bool:
    return bool(_COLUMN_FIRST.fullmatch(header[:_SAMPLE]))


def _whole_pairs(spelled: list[tuple[str, ...]]) -> list[Pair] | None:
    """Pairs of numbers such as "4" or "4.0e+00" as integers, or None if any has a fraction."""
    pairs = []
    for spellings in spelled:
        first, second = map(Decimal, spellings)
        if first != int(first) or second != int(second):
            return None
        pairs.append((int(first), int(second)))
    return pairs


def _pairs_on(line: str) -> list[Pair] | None:
    """The pairs on a line, or None if it has anything else but punctuation."""
    if bare := _PAIR.fullmatch(line.strip(",;")):
        return _whole_pairs([bare.groups()])
    if _BRACKETED.sub("", line).strip(' \t,;[]{}()"'):
        return None
    return _whole_pairs(_BRACKETED.findall(line))


def pair_of(first: str, second: str) -> Pair | None:
    """Two fields as whole numbers, if they are."""
    found = _PAIR.fullmatch(f"{first},{second}")
    pairs = _whole_pairs([found.groups()]) if found else None
    return pairs[0] if pairs else None


def _is_meant_as_pair(line: str) -> bool:
    """Whether a line under a header has numbers, and is not a row of a wider grid of cells."""
    sample = line[:_SAMPLE]
    if len(re.split(_BETWEEN, sample.strip(",;"))) == 2:
        return bool(re.search("[0-9]", sample))
    return bool(re.search("[2-9]", sample.replace("255", "1")))


def read(text: str, source: Source, skipped: int) -> Content | None:
    """Read a list after the first `skipped` lines, among which may be its header."""
    pairs: list[Pair] = []
    header = ""
    has_tuples = False
    first_line = Line(0, "")
    for number, line in lines(text):
        # A faulty first pair, such as "five,5", will have been taken for a title.
        is_title = number <= skipped and not (header and _is_meant_as_pair(line))
        if is_title or is_comment(line):
            if not pairs and is_header(line):
                header = line
            continue
        found = _pairs_on(line)
        if found is None:
            if header and (pairs or _is_meant_as_pair(line)):
                raise Malformed(f"expected a pair of whole numbers, not {quoted(line)}", number)
            return None
        if not pairs:
            first_line = Line(number, line)
        pairs += found
        has_tuples = has_tuples or bool(_TUPLE.search(line))

    if header and not pairs:
        raise Malformed("there are no coordinates under the header", line=1)
    if not pairs or _is_grid(pairs, looks_like_list=bool(header) or has_tuples):
        return None
    if not header:
        _warn_of_guesses(pairs, first_line, source)
    elif _names_column_first(header):
        pairs = [(row, column) for column, row in pairs]
    return Content(FORMAT, spec_of_cells(Sparse.of_cells(pairs), source))


def _is_grid(pairs: list[Pair], *, looks_like_list: bool) -> bool:
    """Whether some pairs are the rows of a grid. Raises if there is no telling."""
    values = {value for pair in pairs for value in pair}
    has_repeats = len(set(pairs)) < len(pairs)
    if not looks_like_list:
        # Repeats among so few values mean a grid with a wrong cell, which its reader will report.
        return values <= {0, 1} or values <= {0, 255} or (has_repeats and len(values) < 4)
    if has_repeats and values <= {0, 1}:
        raise Malformed(
            "this could be coordinates, but they repeat; for a grid, use no header, and [ ]"
        )
    return False


def _warn_of_guesses(pairs: list[Pair], first_line: Line, source: Source) -> None:
    source.warn("took each line as a cell's row and column; for the reverse, add the header x,y")
    number, line = first_line
    first, *others = pairs
    if _PAIR.fullmatch(line.strip(",;")) and _could_be_size(first, others):
        source.warn(
            f"took line {number}, {quoted(line)}, as a cell, but it bounds all the others; "
            "if it is the board's size, remove it, and give --size"
        )


def _could_be_size(sides: Pair, cells: list[Pair]) -> bool:
    """Whether some cells, counted from 0 or 1, lie on a board with these sides in either order."""
    if not cells:
        return False
    rows, columns = zip(*cells, strict=True)
    if min(rows) < 0 or min(columns) < 0:
        return False
    shapes = sides, sides[::-1]
    return any(max(rows) <= height and max(columns) <= width for height, width in shapes)
