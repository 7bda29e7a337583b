"""Writing a file so that it is whole or not there: write a draft, sync it, rename it.

A killed writer leaves its draft behind, for a later job to delete. A living one holds a lock on it.
Some file systems have no locks, or keep them to one machine, so a draft's name also says which
machine made it, and where a lock proves nothing the draft must have lain untouched for a while.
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

_DRAFT = re.compile(r"(?P<stem>\..*)\.(?:(?P<machine>[0-9a-f]{8})-)?[0-9a-f]{8}\.tmp", re.DOTALL)
_UNLOCKED = ".data"  # see `replacing_by_name`
_ABANDONED_SECONDS = 3600


def _this_machine() -> str:
    return f"{zlib.crc32(os.fsencode(platform.node())):08x}"


def _beside(path: StrPath, ending: str) -> Path:
    """A hidden name that belongs with a file."""
    target = Path(os.path.realpath(path))
    return target.with_name(f".{os.fsencode(target.name)[:200].decode(errors='ignore')}{ending}")


@contextlib.contextmanager
def _draft(path: StrPath) -> Iterator[BinaryIO]:
    """A new, locked file beside `path`, which is deleted unless the block renames it."""
    if os.path.isdir(path):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    while True:
        draft = _beside(path, f".{_this_machine()}-{os.urandom(4).hex()}.tmp")
        try:
            with open(str(draft), "xb") as file:
                if locks.lock(file) is not locks.Outcome.TAKEN:  # by a job that was tidying up
                    yield file
                    return
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def _publish(draft: str, path: StrPath) -> None:
    """Give a synced draft its real name."""
    target = os.path.realpath(path)
    with contextlib.suppress(OSError):
        shutil.copymode(target, draft)
    os.replace(draft, target)
    with contextlib.suppress(OSError):  # not every system can sync a folder
        folder = os.open(os.path.dirname(target), os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def sync(file: BinaryIO) -> None:
    """Wait until what was written is on the disk."""
    file.flush()
    os.fsync(file.fileno())


@contextlib.contextmanager
def errors_naming(path: StrPath) -> Iterator[None]:
    """Blame the file that the user asked for, and not its draft."""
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


@contextlib.contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well. Pipes are written directly."""
    if is_stream(path):
        with open(path, "wb") as stream:
            yield stream
        return
    with errors_naming(path), _draft(path) as file:
        yield file
        sync(file)
        if not locks.SUPPORTED:
            file.close()
        _publish(file.name, path)


@contextlib.contextmanager
def replacing_by_name(path: StrPath) -> Iterator[str]:
    """As `replacing`, for writers that each open the draft, and sync it, for themselves.

    On SMB shares a lock shuts them out. So it is held on an empty file beside the draft.
    """
    with errors_naming(path), _draft(path) as locked:
        draft = Path(locked.name + _UNLOCKED)
        try:
            draft.touch(exist_ok=False)
            yield str(draft)
            _publish(str(draft), path)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()


def same_file(a: StrPath, b: StrPath) -> bool:
    """Whether two names lead to one file, which need not exist yet."""
    with contextlib.suppress(OSError):
        return os.path.samefile(a, b)
    return os.path.normcase(os.path.realpath(a)) == os.path.normcase(os.path.realpath(b))


def check_writable(path: StrPath) -> None:
    """Raise now what writing would raise later."""
    if not is_stream(path):
        with errors_naming(path), _draft(path):
            pass


def claimed(path: StrPath, holder: str) -> contextlib.AbstractContextManager[None]:
    """A block in which no other process has claimed this file."""
    check_writable(path)
    refusal = f"{os.fsdecode(path)} is in use by {holder}, which is still running"
    return locks.exclusive(_beside(path, ".lock"), refusal)


def remove_drafts(path: StrPath) -> None:
    """Delete what killed writers of this file left behind."""
    stem = _beside(path, "")
    remove_drafts_in(stem.parent, stem.name)


def remove_drafts_in(folder: Path, stem: str | None = None) -> None:
    """Delete what killed writers left in a folder, of any file or of one."""
    for draft in folder.glob(".*.tmp"):
        if (name := _DRAFT.fullmatch(draft.name)) and stem in (None, name["stem"]):
            with contextlib.suppress(OSError), open(draft, "r+b") as file:
                outcome, here = locks.lock(file), name["machine"] in (None, _this_machine())
                unlocked = Path(f"{draft}{_UNLOCKED}")
                written = unlocked if unlocked.exists() else draft
                idle = time.time() - written.stat().st_mtime > _ABANDONED_SECONDS
                if outcome is not locks.Outcome.TAKEN and (
                    idle or (here and outcome is locks.Outcome.MINE)
                ):
                    unlocked.unlink(missing_ok=True)
                    locks.delete(file)
