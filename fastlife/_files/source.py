"""Where a pattern's bytes come from, and the text that they spell however they were saved."""

import codecs
import contextlib
import gzip
import io
import os
import re
import reprlib
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO, cast

from fastlife._convert.foreign import warn
from fastlife._model.errors import PatternError
from fastlife._model.formatting import format_bytes
from fastlife._model.rule import Rule

MAX_TEXT_BYTES = 1 << 30
MAX_LINES = 1 << 25
FREE_EXPANSION, EXPANSION_RATIO = 1 << 26, 50  # gzipped text may reach the larger of these
FREE_LINES, LINES_A_BYTE = 1 << 20, 4  # and so may its lines

_VISIBLE = re.compile(r"\S")


class Malformed(ValueError):
    """What is wrong with a file, and on which line. `Source.blamed` adds the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


@contextlib.contextmanager
def on_line(number: int) -> Iterator[None]:
    """Blame a line for any `ValueError` that names none."""
    try:
        yield
    except ValueError as error:
        raise Malformed(str(error), getattr(error, "line", None) or number) from None


def quoted(text: str) -> str:
    """Some of a file, made short and safe to show."""
    return reprlib.repr(text)


def lines(text: str) -> Iterator[tuple[int, str]]:
    """The number of each line that is not blank, and its text without white space at either end."""
    end, number = 0, 1
    while found := _VISIBLE.search(text, end):
        start = found.start()
        number += text.count("\n", end, start)
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        yield number, text[start:end].rstrip()


def is_comment(line: str) -> bool:
    """Whether a line starts with `#`, and is not a row that starts with a spreadsheet's error."""
    return line[:1] == "#" and not re.match(
        r"#(N/A|NULL!|DIV/0!|VALUE!|REF!|NAME\?|NUM!|ERROR!)", line
    )


def _most_text(gzipped_size: int | None) -> tuple[int, int]:
    """The most bytes and lines that a text may have, given its size if it is gzipped."""
    if gzipped_size is None:
        return MAX_TEXT_BYTES, MAX_LINES
    return (
        min(MAX_TEXT_BYTES, max(FREE_EXPANSION, EXPANSION_RATIO * gzipped_size)),
        min(MAX_LINES, max(FREE_LINES, LINES_A_BYTE * gzipped_size)),
    )


def check_text(size: int, line_count: int, gzipped_size: int | None = None) -> None:
    """Refuse a text that is past the limits. Writers ask this too."""
    most_bytes, most_lines = _most_text(gzipped_size)
    what = "the text" + " that this gzip file expands to" * (gzipped_size is not None)
    if size > most_bytes:
        raise Malformed(f"{what} is over the limit of {format_bytes(most_bytes)}")
    if line_count > most_lines:
        raise Malformed(f"{what} is over the limit of {most_lines:,} lines")


def _read_past(stream: BinaryIO, limit: int) -> bytes:
    """All of a stream, or enough to show that it is longer than a limit."""
    pieces, size = [], 0
    while size <= limit and (piece := stream.read(1 << 24)):
        pieces.append(piece)
        size += len(piece)
    return b"".join(pieces)


class _HeldFile(io.FileIO):
    """A file that stays open until the last `Source` that holds it is gone."""

    def __del__(self) -> None:
        self.close()


@dataclass(frozen=True)
class Source:
    """A file on disk, or bytes under a name. It can be opened many times."""

    name: str
    data: bytes | None = None
    spare_rule: Rule | None = None  # for a file whose own rule is unknown
    held: _HeldFile | None = None  # see `pinned`

    @classmethod
    def of_stream(cls, name: str, stream: BinaryIO) -> "Source":
        """What a pipe holds."""
        if len(data := _read_past(stream, MAX_TEXT_BYTES)) > MAX_TEXT_BYTES:
            limit = format_bytes(MAX_TEXT_BYTES)
            raise PatternError(f"{name}: the input is over the limit of {limit}")
        return cls(name, data)

    @classmethod
    def of_path(cls, path: str | os.PathLike[str]) -> "Source":
        """A file, which is read at once only if it cannot be read twice."""
        name = os.fsdecode(path)
        with open(name, "rb") as stream:
            return cls(name) if os.path.isfile(name) else cls.of_stream(name, stream)

    def pinned(self) -> "Source":
        """A source that holds the file open, and so goes on reading it if another takes its name.

        Its streams share one position, so only the latest may be read.
        """
        if self.data is not None or self.held:
            return self
        return replace(self, held=_HeldFile(self.name))

    def was_replaced(self) -> bool:
        """Whether another file has taken the name since this source was `pinned`."""
        if not self.held:
            return False
        with open(self.name, "rb") as named:  # unlike `os.stat`, this makes NFS ask its server
            return not os.path.sameopenfile(named.fileno(), self.held.fileno())

    @property
    def stored_size(self) -> int:
        """The size before any decompression."""
        if self.data is not None:
            return len(self.data)
        return os.stat(self.held.fileno() if self.held else self.name).st_size

    def stored(self) -> BinaryIO:
        """The bytes as they are."""
        if self.held:
            self.held.seek(0)
            return open(self.held.fileno(), "rb", closefd=False)
        return open(self.name, "rb") if self.data is None else io.BytesIO(self.data)

    @contextlib.contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        """The content, decompressed if need be."""
        with self.blamed(), self.stored() as stream:
            compressed = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            yield cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if compressed else stream

    def require(self, stream: BinaryIO, size: int) -> None:
        """Refuse a header that promises more bytes than can follow it."""
        most = self.stored_size * (1100 if isinstance(stream, gzip.GzipFile) else 1)
        if stream.tell() + size > most:
            raise Malformed(f"the file is cut short: its cells need {size:,} bytes")

    def finish(self, stream: BinaryIO) -> bool:
        """Whether anything follows the cells. Only at its end is a gzip file's checksum checked."""
        if not isinstance(stream, gzip.GzipFile):
            return bool(stream.read(1))
        if len(rest := _read_past(stream, FREE_EXPANSION)) > FREE_EXPANSION:
            raise Malformed(f"what follows the cells is over {format_bytes(FREE_EXPANSION)}")
        return bool(rest)

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn any complaint about the content into a `PatternError`."""
        try:
            yield
        except PatternError:
            raise
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise PatternError(f"{self.name}: damaged gzip data ({error})") from None
        except ValueError as error:
            line = getattr(error, "line", None)
            raise PatternError(f"{self.name}{f', line {line}' if line else ''}: {error}") from None

    def warn(self, message: str) -> None:
        """Tell the user of a doubt about the content."""
        warn(f"{self.name}: {message}")

    def expanded(self) -> bytes:
        """The whole content, within the limits on the size of text."""
        with self.opened() as stream:
            gzipped_size = self.stored_size if isinstance(stream, gzip.GzipFile) else None
            data = _read_past(stream, _most_text(gzipped_size)[0])
            check_text(len(data), 0, gzipped_size)
            return data

    def text(self) -> str:
        """The content with LF line ends and no byte-order mark."""
        with self.opened() as stream:
            gzipped_size = self.stored_size if isinstance(stream, gzip.GzipFile) else None
            data = self.expanded()
            wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            try:
                text = data.decode("utf-16" if wide else "utf-8-sig")
            except UnicodeDecodeError:
                text = data.removeprefix(codecs.BOM_UTF8).decode("latin-1")
            text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\r\n", "\n")
            text = text.replace("\r\n", "\n").replace("\r", "\n")
            rows = max(text.count("\n"), text.count("[") - 1)  # a list costs as much as a line
            check_text(0, rows, gzipped_size)
            return text
