"""Locks on files. They belong to an open file, so they die with their process, however it ends."""

import contextlib
import enum
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

# Where these can be used, a file can also be renamed or deleted while it is open.
SUPPORTED = sys.platform != "win32"

_PATIENCE_SECONDS = 3  # for a process that is on its way out


class Outcome(enum.Enum):
    """What came of asking for a lock."""

    MINE = enum.auto()
    TAKEN = enum.auto()
    UNKNOWN = enum.auto()  # the file system has no locks


def lock(file: BinaryIO) -> Outcome:
    """Lock a file until it is closed. One that has lost its name meanwhile counts as taken."""
    if not SUPPORTED:
        return Outcome.UNKNOWN
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        named = os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    except (BlockingIOError, FileNotFoundError):
        return Outcome.TAKEN
    except OSError:
        return Outcome.UNKNOWN
    return Outcome.MINE if named else Outcome.TAKEN


def delete(file: BinaryIO) -> None:
    """Delete an open file, and hold any lock on it until then."""
    if not SUPPORTED:
        file.close()
    os.unlink(file.name)


def _opened(marker: Path) -> BinaryIO:
    try:
        return open(marker, "ab")
    except PermissionError:  # a colleague's killed job left it
        return open(marker, "rb")


def _claimed(marker: Path) -> BinaryIO | None:
    """The marker, open and ours, unless another process has it."""
    if not SUPPORTED:  # there being open is as good as a lock, since it cannot be deleted
        try:
            marker.unlink(missing_ok=True)
            return open(marker, "xb")
        except (PermissionError, FileExistsError):
            return None
    file = _opened(marker)
    if lock(file) is Outcome.TAKEN:
        file.close()
        return None
    return file


@contextlib.contextmanager
def exclusive(marker: Path, refusal: str) -> Iterator[None]:
    """Keep other processes out of a block, with a marker file that means nothing unless locked."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (file := _claimed(marker)):
        if time.monotonic() > deadline:
            raise ValueError(refusal)
        time.sleep(0.02)
    with file:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                delete(file)
