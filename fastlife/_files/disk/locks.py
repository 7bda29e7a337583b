"""Locks that belong to an open file, and so die with their process, however it ends.

They are `flock` locks. Windows has none, but there a file that is open cannot be deleted, which
serves as well. Some network file systems have none either, and there work goes on without them.

`filelock` would not do. `atomic` locks the very file that it is writing, and must tell a lock
that is held from a file system that has no locks.
"""

import contextlib
import enum
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

# Where there is `flock`, a file can also be renamed or deleted while it is open.
SUPPORTED = sys.platform != "win32"

_PATIENCE_SECONDS = 3  # how long to wait, in case the holder is a process on its way out
_POLL_SECONDS = 0.02


class Outcome(enum.Enum):
    """What came of asking for a lock."""

    ACQUIRED = enum.auto()
    REFUSED = enum.auto()  # another process holds it
    UNSUPPORTED = enum.auto()  # the file system has no locks


def lock(file: BinaryIO) -> Outcome:
    """Try to lock a file until it is closed.

    A holder deletes its file before it lets go. So a lock on a file that has lost its name keeps
    nobody out, and counts as refused.
    """
    if not SUPPORTED:
        return Outcome.UNSUPPORTED
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        has_its_name = os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    except (BlockingIOError, FileNotFoundError):
        return Outcome.REFUSED
    except OSError:
        return Outcome.UNSUPPORTED
    return Outcome.ACQUIRED if has_its_name else Outcome.REFUSED


def delete(file: BinaryIO) -> None:
    """Delete an open file, holding any lock on it until it is gone."""
    if not SUPPORTED:
        file.close()
    os.unlink(file.name)


@contextlib.contextmanager
def exclusive(path: Path, refusal: str) -> Iterator[None]:
    """Keep other processes out of a block, or raise `ValueError(refusal)` if one is in it.

    The lock file at `path` means nothing unless it is locked, so a stale one does no harm.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (file := _try_to_claim(path)):
        if time.monotonic() > deadline:
            raise ValueError(refusal)
        time.sleep(_POLL_SECONDS)
    with file:
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                delete(file)


def _try_to_claim(path: Path) -> BinaryIO | None:
    """The lock file, open and ours, or None if another process has it."""
    if not SUPPORTED:
        try:
            path.unlink(missing_ok=True)  # which fails while another process has it open
            return open(path, "xb")
        except (PermissionError, FileExistsError):
            return None
    file = _open_lock_file(path)
    if lock(file) is Outcome.REFUSED:
        file.close()
        return None
    return file


def _open_lock_file(path: Path) -> BinaryIO:
    try:
        return open(path, "ab")
    except PermissionError:  # another user's killed job left it
        return open(path, "rb")
