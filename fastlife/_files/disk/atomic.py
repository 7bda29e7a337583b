"""Replacing a file so that it is whole or unchanged: write a temporary file, sync it, rename it.

The temporary file for `out.rle` lies beside it, as `.out.rle.<machine>-<random>.tmp`.

A writer that is killed leaves its temporary file behind, for a later job to delete, and a living
writer holds a lock on it. But some file systems have no locks, or keep them to one machine. That is
why the name says which machine made the file. Where a lock proves nothing, a file is deleted only
after it has lain untouched for a while.
"""

import contextlib
import errno
import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from . import locks

StrPath = str | os.PathLike[str]

_TEMP_NAME = re.compile(
    r"(?P<stem>\..*)\.(?:(?P<machine>[0-9a-f]{8})-)?[0-9a-f]{8}\.tmp", re.DOTALL
)
_DATA_SUFFIX = ".data"  # see `replacing_by_name`
_LONGEST_STEM = 200  # bytes, which leaves room for the rest within the usual limit of 255
_ABANDONED_SECONDS = 3600


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well. Pipes are written directly."""
    if is_stream(path):
        with open(path, "wb") as stream:
            yield stream
        return
    with errors_naming(path), _temp_file(path) as file:
        yield file
        sync(file)
        if not locks.SUPPORTED:
            file.close()  # Windows cannot rename an open file
        _publish(file.name, path)


@contextlib.contextmanager
def replacing_by_name(path: StrPath) -> Iterator[str]:
    """Like `replacing`, for several writers that each open and sync the file for themselves.

    On an SMB share, a lock on that file would shut them out. So the lock is held on an empty
    temporary file, and the data goes into a second one beside it.
    """
    with errors_naming(path), _temp_file(path) as locked:
        data_file = Path(locked.name + _DATA_SUFFIX)
        try:
            data_file.touch(exist_ok=False)
            yield str(data_file)
            _publish(str(data_file), path)
        finally:
            with contextlib.suppress(OSError):
                data_file.unlink()


def check_writable(path: StrPath) -> None:
    """Raise now what writing would raise later."""
    if not is_stream(path):
        with errors_naming(path), _temp_file(path):
            pass


def claimed(path: StrPath, holder: str) -> contextlib.AbstractContextManager[None]:
    """A block in which no other process has claimed this file. `holder` says what one would be."""
    check_writable(path)
    refusal = f"{os.fsdecode(path)} is in use by {holder}, which is still running"
    return locks.exclusive(_hidden_beside(path, ".lock"), refusal)


def sync(file: BinaryIO) -> None:
    """Wait until what was written is on the disk."""
    file.flush()
    os.fsync(file.fileno())


@contextlib.contextmanager
def errors_naming(path: StrPath) -> Iterator[None]:
    """Make errors name the file that the user asked for, and not its temporary file."""
    try:
        yield
    except OSError as error:
        if error.errno is not None:
            error.filename = os.fspath(path)
            del error.filename2
        raise


def is_held_open(error: OSError) -> bool:
    """Whether an error is what Windows or SMB gives for a file that another program has open."""
    return isinstance(error, PermissionError) or error.errno == errno.EBUSY


def is_stream(path: StrPath) -> bool:
    """Whether a path is a pipe or a device, which cannot be replaced."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def same_file(first: StrPath, second: StrPath) -> bool:
    """Whether two names lead to one file, which need not exist yet."""
    with contextlib.suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def remove_drafts(path: StrPath) -> None:
    """Delete the temporary files that killed writers of this file left behind."""
    stem = _hidden_beside(path, suffix="")
    remove_drafts_in(stem.parent, stem.name)


def remove_drafts_in(folder: Path, stem: str | None = None) -> None:
    """Delete the temporary files that killed writers left in a folder, or those with one stem."""
    for temp in folder.glob(".*.tmp"):
        name = _TEMP_NAME.fullmatch(temp.name)
        if name and stem in (None, name["stem"]):
            with contextlib.suppress(OSError):
                _remove_if_abandoned(temp, made_here=name["machine"] in (None, _this_machine()))


def _remove_if_abandoned(temp: Path, *, made_here: bool) -> None:
    with open(temp, "r+b") as file:
        outcome = locks.lock(file)
        if outcome is locks.Outcome.REFUSED:
            return
        data_file = Path(f"{temp}{_DATA_SUFFIX}")
        written = data_file if data_file.exists() else temp
        is_old = time.time() - written.stat().st_mtime > _ABANDONED_SECONDS
        writer_is_dead = made_here and outcome is locks.Outcome.ACQUIRED
        if writer_is_dead or is_old:
            data_file.unlink(missing_ok=True)
            locks.delete(file)


def _this_machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def _hidden_beside(path: StrPath, suffix: str) -> Path:
    """A hidden name that belongs with a file, in the folder where that file really is."""
    target = Path(os.path.realpath(path))
    stem = os.fsencode(target.name)[:_LONGEST_STEM].decode(errors="ignore")
    return target.with_name(f".{stem}{suffix}")


@contextlib.contextmanager
def _temp_file(path: StrPath) -> Iterator[BinaryIO]:
    """A new, locked file beside `path`, which is deleted unless the block renames it."""
    if os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    while True:
        temp = _hidden_beside(path, f".{_this_machine()}-{os.urandom(4).hex()}.tmp")
        try:
            with open(str(temp), "xb") as file:
                # A job that is tidying up may lock the new file first. Then try another name.
                if locks.lock(file) is not locks.Outcome.REFUSED:
                    yield file
                    return
        finally:
            with contextlib.suppress(OSError):
                temp.unlink()


def _publish(temp: str, path: StrPath) -> None:
    """Give a synced temporary file its real name, and the permissions of any file it replaces."""
    target = os.path.realpath(path)
    with contextlib.suppress(OSError):
        shutil.copymode(target, temp)
    os.replace(temp, target)
    with contextlib.suppress(OSError):  # not every system can sync a folder
        folder = os.open(os.path.dirname(target), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
