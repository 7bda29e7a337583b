"""Finding out whether this process is one rank of a job, and joining the others if it is."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from fastlife._kernels.machine import host
from fastlife._kernels.machine.signals import handled

_MPIEXEC = ("OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_SIZE")
_SIZE_UNTOLD = ("PMIX_RANK", "PMI_PORT")  # these launchers tell it only to MPI itself
_MPI_SUPPORT = (*_MPIEXEC, *_SIZE_UNTOLD, "PMI_SIZE", "I_MPI_PMI_LIBRARY")
_SIZES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_RANKS = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "MV2_COMM_WORLD_RANK", "PMIX_RANK")

_WAY_OUT = "To run each process on its own, add --no-mpi or set FASTLIFE_MPI=0"
_PATIENCE_SECONDS = 10
_WATCHER = """
import select, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
_, seconds, waiting, failed = sys.argv
if not select.select([sys.stdin], [], [], float(seconds))[0]:
    print(waiting, file=sys.stderr, flush=True)
else:  # the other end has gone
    sys.exit(failed)
"""


class Unusable(ValueError):
    """Several copies were started, and they cannot be joined."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}. Stopping, so as not to run separate copies. {_WAY_OUT}")


def _any_set(names: tuple[str, ...]) -> bool:
    return any(name in os.environ for name in names)


def has_mpi_support() -> bool:
    """Whether the launcher offers MPI. Slurm's srun need not."""
    return _any_set(_MPI_SUPPORT)


def speaks_for_all() -> bool:
    """Whether this process should report what every copy will find."""
    return not (has_mpi_support() and any(map(host.setting, _RANKS)))


def _typed_at_a_shell() -> bool:
    """Whether the one task is the shell of `srun --pty`, however many the step counts."""
    if "SLURM_PTY_PORT" not in os.environ or _any_set(_MPIEXEC):
        return False
    # A step that is started from that shell inherits its variables, but not its terminal.
    with contextlib.suppress(OSError), open("/dev/tty", "rb"):
        return os.getpgrp() != os.getsid(0)
    return False


def _launched_size() -> int | None:
    """How many copies a launcher started; None if it does not say."""
    if os.environ.get("FASTLIFE_MPI") == "0" or _typed_at_a_shell():
        return 1
    return next(filter(None, map(host.setting, _SIZES)), None if _any_set(_SIZE_UNTOLD) else 1)


@contextlib.contextmanager
def _watched() -> Iterator[None]:
    """MPI waits with the GIL held, and may abort. So another process has to explain either."""
    waiting = f"fastlife: still waiting for the other MPI ranks to start. {_WAY_OUT}"
    failed = f"fastlife: MPI did not start; {_advice()}. {_WAY_OUT}"
    with contextlib.ExitStack() as stack:
        if os.name == "posix" and speaks_for_all():
            command = [
                sys.executable,
                "-I",
                "-S",
                "-c",
                _WATCHER,
                str(_PATIENCE_SECONDS),
                waiting,
                failed,
            ]
            recorder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
            stack.callback(recorder.kill)
        stack.enter_context(handled([signal.SIGINT, signal.SIGTERM], None))
        yield


def communicator(job: str) -> Any:
    """The launched copies that describe their job in the same words; None if there is no launcher.

    Copies that were given different work, such as a seed or a shard each, are separate jobs.
    """
    size = _launched_size()
    if size == 1:
        return None
    with _watched():
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError, OSError) as error:
            raise Unusable(
                f"started as several processes, but mpi4py cannot be used "
                f"({str(error).splitlines()[0]}); it comes with the 'mpi' extra"
            ) from None
        everyone = MPI.COMM_WORLD
        if size not in (None, everyone.size):
            raise Unusable(f"mpi4py sees {everyone.size} of {size} processes: {_advice()}")
        jobs = everyone.allgather(job)
    return everyone if len(set(jobs)) == 1 else everyone.Split(jobs.index(job))


def _advice() -> str:
    if _any_set(_MPIEXEC) or "SLURM_STEP_NUM_TASKS" not in os.environ:
        return "mpi4py and the launcher must come from the same MPI library"
    return (
        "srun has to be told how to start MPI, with --mpi=pmix for Open MPI or --mpi=pmi2 for "
        "MPICH and its relatives (srun --mpi=list shows what is installed)"
    )
