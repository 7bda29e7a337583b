"""Writing a file as its name asks: gzipped or not, and for a table, with commas or tabs."""

import contextlib
import gzip
import os
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO, cast

from . import atomic

_GZIP_LEVEL = 6  # the default of the gzip program; Python's is 9, which is much slower

# Any other name, such as out.txt or /dev/stdout, gets CSV.
_NOT_TABLES = """
    .7z .arrow .br .bz2 .db .dta .feather .fits .gif .gz .h5 .hdf .hdf5 .htm .html .jpeg .jpg .json
    .jsonl .lz4 .lzma .mat .mc .nc .ndjson .npy .npz .ods .orc .parquet .pbm .pdf .pickle .pkl .png
    .pq .rds .rle .sqlite .sqlite3 .svg .tar .tgz .xls .xlsx .xml .xz .yaml .yml .zarr .zip .zst
""".split()


def suffix_of(path: atomic.StrPath) -> tuple[str, bool]:
    """A name's suffix before any .gz, in lower case, and whether it ends in .gz."""
    name = PurePath(os.fsdecode(path)).name.lower()
    with_stem = "_" + name.removesuffix(".gz")  # so that the name ".rle" has a suffix too
    return PurePath(with_stem).suffix, name.endswith(".gz")


def compressing(
    path: atomic.StrPath, file: BinaryIO
) -> contextlib.AbstractContextManager[BinaryIO]:
    """A stream into an open file, which gzips if `path` says so."""
    _, is_gzipped = suffix_of(path)
    if not is_gzipped:
        return contextlib.nullcontext(file)
    # With no name and no time in the header, equal content gives equal files.
    stream = gzip.GzipFile(filename="", mode="wb", compresslevel=_GZIP_LEVEL, fileobj=file, mtime=0)
    return cast(BinaryIO, stream)


@contextlib.contextmanager
def replacing(path: atomic.StrPath) -> Iterator[BinaryIO]:
    """`atomic.replacing`, gzipped if the name says so."""
    with atomic.replacing(path) as file, compressing(path, file) as stream:
        yield stream


def check_table(path: atomic.StrPath) -> None:
    """Refuse a name that promises a format in which we do not write tables."""
    suffix, _ = suffix_of(path)
    if suffix in _NOT_TABLES:
        raise ValueError(
            f"cannot write a table as {suffix} to {os.fsdecode(path)}: "
            "use .csv or .tsv, perhaps followed by .gz"
        )


@contextlib.contextmanager
def table(path: atomic.StrPath) -> Iterator[Callable[[bytes], object]]:
    """A function that adds CSV text to a file that replaces `path`.

    The text may come in pieces that end anywhere, except inside quotes.
    """
    check_table(path)
    suffix, _ = suffix_of(path)
    with replacing(path) as file:
        if suffix == ".tsv":
            yield lambda text: file.write(_with_tabs(text))
        else:
            yield file.write


def _with_tabs(csv_text: bytes) -> bytes:
    """Change each comma that is not inside quotes to a tab."""
    pieces = csv_text.split(b'"')
    pieces[::2] = [unquoted.replace(b",", b"\t") for unquoted in pieces[::2]]
    return b'"'.join(pieces)
