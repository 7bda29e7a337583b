"""Guessing the format of text that has no header to show it.

`_GUESSES`, at the end, is the whole method: the readers in the order in which they are tried, each
with the condition on which it is tried at all.
"""

import contextlib
import re
from collections.abc import Callable, Iterator

from fastlife._files.content import Content
from fastlife._files.formats import dialects, life_1_0x, plaintext, rle
from fastlife._files.source import Line, Malformed, Source, line_number, line_start, quoted

from . import columns, drawings, grids, pairs, sized

_RLE_SYMBOLS = re.compile(r"[\s0-9bo$.ABO]*(!.*)?")
_DBLIFE_COUNT_OR_COMMAND = re.compile(r"^[^!#\n]*([0-9][.O*o]|@!)", re.MULTILINE)

# A reader's complaint about a faulty text is shown only if a sample of it has this share of the
# format's own symbols. Otherwise the complaint would mislead, and the text fits no format.
_SAMPLE = 10_000  # characters
_PLAUSIBLE_RLE = 0.8
_PLAUSIBLE_PLAINTEXT = 0.5


class Document:
    """A text, as a head of titles and comments, and a body that starts at the line `first`.

    A reader that finds that some of the titles were its own lines removes them from `titles`.
    """

    def __init__(
        self, text: str, source: Source, fence_line: int, titles: list[Line], first: Line | None
    ) -> None:
        self.text = text
        self.source = source
        self.fence_line = fence_line  # that of the Markdown fence above the titles, or 0
        self.titles = titles
        self.skipped = titles[-1].number if titles else fence_line  # the lines up to the last title

        self.has_body = first is not None
        self.first = first or Line(0, ".")  # a head with no body may still be an empty pattern
        self.body_offset = line_start(text, self.first.number)
        self.head = text[: self.body_offset] if first else text
        self.sample = text[len(self.head) : len(self.head) + _SAMPLE]

        # Comments that start with `!` belong to plaintext and dblife, and `#P` to Life 1.05.
        self.has_bang_comment = bool(re.search(r"^[ \t]*!", self.head, re.MULTILINE))
        self.has_position_comment = bool(re.search(r"^[ \t]*#P", self.head, re.MULTILINE))

    def keep_titles_to(self, number: int) -> None:
        """Forget the titles after the line with this number."""
        self.titles = [title for title in self.titles if title.number <= number]


def read(document: Document) -> Content:
    """Read a document with the first reader that accepts it."""
    for applies, reader in _GUESSES:
        if applies(document) and (content := reader(document)):
            return content
    raise AssertionError("the last guess always applies")


def is_title(line: str) -> bool:
    """Whether a line is words, and not a row of cells, not even a damaged one."""
    if "$" in line or line[0] in ".*" or grids.has_cells(line) or drawings.could_be_cells(line):
        return False
    strange_symbols = set(line) - set(".*Oob0123456789")
    if len(strange_symbols) <= 1 or not any(map(str.isalpha, line)):
        return False
    return not (_is_bare_rle(line) or grids.is_all_numbers(line))


def _is_bare_rle(line: str) -> bool:
    if not _RLE_SYMBOLS.fullmatch(line) or plaintext.ROW.fullmatch(line):
        return False
    return bool(re.search("[b$!]|[0-9]o", line))


# The conditions.


def _is_free_form(document: Document) -> bool:
    """Whether nothing in the head is the start of a standard format, even one cut short."""
    is_cut_after_one_character = document.text == "#"
    is_rle = document.head.startswith("#CXRLE") or is_cut_after_one_character
    return not (is_rle or document.has_position_comment)


def _may_be_pairs(document: Document) -> bool:
    return _is_free_form(document) and not document.has_bang_comment


def _is_only_words(document: Document) -> bool:
    if document.has_body:
        return False
    may_be_empty_pattern = document.has_bang_comment or document.has_position_comment
    return bool(document.titles) or not may_be_empty_pattern


def _starts_as_rle(document: Document) -> bool:
    line = document.first.text
    return not document.has_bang_comment and not grids.is_all_numbers(line) and _is_bare_rle(line)


def _starts_as_grid(document: Document) -> bool:
    line = document.first.text
    if document.has_bang_comment:
        return False
    return line[0] in '01"' or grids.is_all_numbers(line) or grids.has_cells(line)


def _has_rle_row_end(document: Document) -> bool:
    return "$" in document.first.text


def _is_life_105(document: Document) -> bool:
    return document.has_position_comment


def _is_dblife(document: Document) -> bool:
    if not document.has_bang_comment:
        return False
    return bool(_DBLIFE_COUNT_OR_COMMAND.search(document.text, document.body_offset))


def _always(document: Document) -> bool:
    return True


# The readers.


def _read_sized(document: Document) -> Content | None:
    return sized.read(document.text, document.source, document.first)


def _read_columns(document: Document) -> Content | None:
    header = next((title for title in document.titles if columns.is_header(title.text)), None)
    if header is None:
        return None
    content = columns.read(document.text, document.source, header.number)
    if content:
        document.keep_titles_to(header.number - 1)
    return content


def _read_pairs(document: Document) -> Content | None:
    return pairs.read(document.text, document.source, document.skipped)


def _read_drawing(document: Document) -> Content | None:
    """Rows in two letters look like titles, so first try skipping only the wordy ones."""
    wordy = [title.number for title in document.titles if drawings.is_wordy(title.text)]
    last_wordy = max(wordy, default=document.fence_line)
    for skipped in sorted({last_wordy, document.skipped}):
        if content := drawings.read(document.text, document.source, skipped):
            document.keep_titles_to(skipped)
            return content
    return None


def _refuse(document: Document) -> Content:
    if document.titles:
        raise _fits_no_format(document.titles[0])
    raise Malformed("the file holds no pattern", line=1)


def _read_rle(document: Document) -> Content:
    return rle.read(document.text, document.source, document.body_offset)


def _read_grid(document: Document) -> Content:
    with _complaining_only_if(grids.is_mostly_cells(document.sample), document):
        content = grids.read(document.text, document.skipped)
    _warn_of_row_taken_as_comment(document)
    return content


def _read_doubtful_rle(document: Document) -> Content:
    runs, _, _ = document.sample.partition("!")
    with _complaining_only_if(_share("[0-9bo$.A-X]", runs) >= _PLAUSIBLE_RLE, document):
        return _read_rle(document)


def _read_life_105(document: Document) -> Content:
    return life_1_0x.read_105(document.text, document.source, document.skipped)


def _read_dblife(document: Document) -> Content:
    # Its commands, such as `3k1h@!`, look like titles.
    document.titles = [title for title in document.titles if not title.text.endswith("@!")]
    return dialects.read_dblife(document.text, document.source, document.skipped)


def _read_plaintext(document: Document) -> Content:
    is_mostly_rows = _share("[.O*o]", document.sample) >= _PLAUSIBLE_PLAINTEXT
    with _complaining_only_if(document.has_bang_comment or is_mostly_rows, document):
        content = plaintext.read(document.text, document.source, document.skipped)
    _warn_of_row_taken_as_comment(document)
    return content


def _fits_no_format(line: Line) -> Malformed:
    return Malformed(
        f"not a pattern in any known format: {quoted(line.text)}. Those are a grid of 0s and 1s, a "
        "drawing in two symbols, a pair of coordinates on each line, RLE, Life 1.05 and 1.06, "
        "macrocell, an image and a NumPy array",
        line.number,
    )


@contextlib.contextmanager
def _complaining_only_if(is_plausible: bool, document: Document) -> Iterator[None]:
    """Let a reader's complaint through only if the text is much like that reader's format."""
    try:
        yield
    except Malformed:
        if is_plausible:
            raise
        raise _fits_no_format(document.first) from None


def _share(symbol: str, sample: str) -> float:
    """How much of some text, apart from white space, matches a pattern for one character."""
    visible = "".join(sample.split())
    return len(re.findall(symbol, visible)) / max(1, len(visible))


def _warn_of_row_taken_as_comment(document: Document) -> None:
    """Warn of the first line such as `#..#`, which may have been meant as cells."""
    for found in re.finditer(r"^[ \t]*(#.*)", document.text, re.MULTILINE):
        comment = found[1]
        is_ruled_line = not comment.strip("#-=~_* \t")
        starts_with_word = re.match(r"#+ [^ ]{2}", comment)
        if not is_ruled_line and not starts_with_word and drawings.could_be_cells(comment):
            number = line_number(document.text, found.start())
            message = f"took line {number}, {quoted(comment)}, as a comment and not as cells"
            document.source.warn(message)
            return


_GUESSES: list[tuple[Callable[[Document], bool], Callable[[Document], Content | None]]] = [
    # These judge the whole text, and return None to pass it on.
    (_is_free_form, _read_sized),  # 3 3, and then the cells
    (_is_free_form, _read_columns),  # row,column,alive
    (_may_be_pairs, _read_pairs),  # 4 5
    (_is_free_form, _read_drawing),  # -X-
    # From here on, the first condition that holds decides, and its reader succeeds or raises.
    (_is_only_words, _refuse),
    (_starts_as_rle, _read_rle),  # bo$2bo$3o!
    (_starts_as_grid, _read_grid),  # 0,1,0
    (_has_rle_row_end, _read_doubtful_rle),  # bo$2bz$3o!
    (_is_life_105, _read_life_105),  # #P 0 0
    (_is_dblife, _read_dblife),  # 2.O
    (_always, _read_plaintext),  # .O.
]
