"""Save b.pbm as if on an SMB share, where a file that is locked cannot be opened again."""

import builtins
import errno
import fcntl
import os

from mpi4py import MPI

from fastlife import DistributedBoard

plain_open = open


def open_unless_locked(path, mode="r", *rest, **options):
    if isinstance(path, str | os.PathLike) and os.path.isfile(path):
        with plain_open(path, "rb") as other:
            try:
                fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PermissionError(errno.EACCES, "Permission denied") from None
    return plain_open(path, mode, *rest, **options)


if __name__ == "__main__":
    board = DistributedBoard.random(MPI.COMM_WORLD, (9, 9), seed=1)
    builtins.open = open_unless_locked
    board.save("b.pbm")
