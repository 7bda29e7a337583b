"""Writing a file as its name asks: gzipped or not, and for a table, with which separator."""

import contextlib
import gzip
import os
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import BinaryIO, cast

from . import atomic

# Any other name, such as out.txt or /dev/stdout, gets CSV.
_NOT_TABLES = """
    .7z .arrow .br .bz2 .db .dta .feather .fits .gif .gz .h5 .hdf .hdf5 .htm .html .jpeg .jpg .json
    .jsonl .lz4 .lzma .mat .mc .nc .ndjson .npy .npz .ods .orc .parquet .pbm .pdf .pickle .pkl .png
    .pq .rds .rle .sqlite .sqlite3 .svg .tar .tgz .xls .xlsx .xml .xz .yaml .yml .zarr .zip .zst
""".split()


def suffix_of(path: atomic.StrPath) -> tuple[str, bool]:
    """A name's suffix before any .gz, and whether it has that."""
    name = PurePath(os.fsdecode(path)).name.lower()
    return PurePath("_" + name.removesuffix(".gz")).suffix, name.endswith(".gz")


def compressing(
    path: atomic.StrPath, file: BinaryIO
) -> contextlib.AbstractContextManager[BinaryIO]:
    """A way into an open file that gzips, if the name says so."""
    if suffix_of(path)[1]:
        return cast(BinaryIO, gzip.GzipFile("", "wb", 6, file, mtime=0))
    return contextlib.nullcontext(file)


@contextlib.contextmanager
def replacing(path: atomic.StrPath) -> Iterator[BinaryIO]:
    """`atomic.replacing`, gzipped if the name says so."""
    with atomic.replacing(path) as file, compressing(path, file) as stream:
        yield stream


def check_table(path: atomic.StrPath) -> None:
    """Refuse a name that promises a format in which we do not write tables."""
    if (suffix := suffix_of(path)[0]) in _NOT_TABLES:
        raise ValueError(
            f"cannot write a table as {suffix} to {os.fsdecode(path)}: "
            "use .csv or .tsv, perhaps followed by .gz"
        )


@contextlib.contextmanager
def table(path: atomic.StrPath) -> Iterator[Callable[[bytes], object]]:
    """A function that takes whole lines of CSV, for a file that replaces `path`."""
    check_table(path)
    separator = b"\t" if suffix_of(path)[0] == ".tsv" else b","

    def write(text: bytes) -> None:
        parts = text.split(b'"')
        parts[::2] = (unquoted.replace(b",", separator) for unquoted in parts[::2])
        file.write(b'"'.join(parts))

    with replacing(path) as file:
        yield write
