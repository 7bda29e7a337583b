"""Finding out whether this process is one rank of a job, and joining the others if it is.

Importing mpi4py starts MPI, which is slow, and can hang or abort when there is no suitable
launcher. So we first look for the environment variables that launchers such as mpiexec and Slurm's
srun set, and import mpi4py only if they show that several processes were started.
"""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

from fastlife._kernels.machine import host
from fastlife._kernels.machine.signals import handled

# The mpiexec of Open MPI, MPICH or MVAPICH sets one of these.
_MPIEXEC_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_SIZE")
# A launcher that sets one of these may tell the number of processes only to MPI itself.
_HIDDEN_SIZE_VARIABLES = ("PMIX_RANK", "PMI_PORT")
_MPI_VARIABLES = (*_MPIEXEC_VARIABLES, *_HIDDEN_SIZE_VARIABLES, "PMI_SIZE", "I_MPI_PMI_LIBRARY")
_SIZE_VARIABLES = (
    "OMPI_COMM_WORLD_SIZE",
    "PMI_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "SLURM_STEP_NUM_TASKS",
)
_RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "MV2_COMM_WORLD_RANK", "PMIX_RANK")

_HOW_TO_RUN_ALONE = "To run each process on its own, add --no-mpi or set FASTLIFE_MPI=0"

_SLOW_START_SECONDS = 10  # after this long, the user is told what we are waiting for

# Nothing is ever written to the watchdog's input, which is ready only when its parent has died.
_WATCHDOG_SCRIPT = """
import select, signal, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
_, seconds, waiting, failed = sys.argv
parent_died, _, _ = select.select([sys.stdin], [], [], float(seconds))
if parent_died:
    sys.exit(failed)
print(waiting, file=sys.stderr, flush=True)
"""


class CannotJoin(ValueError):
    """Several processes were started, and MPI cannot connect them."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}. Stopping, so as not to run separate copies. {_HOW_TO_RUN_ALONE}"
        )


def join(job: str) -> Any:
    """Return an mpi4py communicator of the launched processes that pass the same `job`.

    Processes that were given different work, such as a seed or a shard each, are separate jobs.
    The result is None if this process was started on its own.
    """
    size = _launched_size()
    if size == 1:
        return None
    with _watchdog():
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError, OSError) as error:
            reason = str(error).splitlines()[0]
            raise CannotJoin(
                f"started as several processes, but mpi4py cannot be used ({reason}); "
                "it comes with the 'mpi' extra"
            ) from None
        everyone = MPI.COMM_WORLD
        if size is not None and size != everyone.size:
            raise CannotJoin(f"mpi4py sees {everyone.size} of {size} processes: {_advice()}")
        jobs = everyone.allgather(job)
    if len(set(jobs)) == 1:
        return everyone
    return everyone.Split(color=jobs.index(job))


def has_mpi_support() -> bool:
    """Whether the launcher offers MPI, which Slurm's srun does not by default."""
    return _any_is_set(_MPI_VARIABLES)


def should_report() -> bool:
    """Whether this process should report a failure to join. Under MPI, only rank 0 does."""
    is_later_rank = any(host.setting(name) for name in _RANK_VARIABLES)
    return not (has_mpi_support() and is_later_rank)


def _any_is_set(variables: tuple[str, ...]) -> bool:
    return any(name in os.environ for name in variables)


def _launched_size() -> int | None:
    """How many processes the launcher started, or None if it does not say."""
    if os.environ.get("FASTLIFE_MPI") == "0" or _is_typed_in_srun_shell():
        return 1
    for name in _SIZE_VARIABLES:
        if size := host.setting(name):
            return size
    return None if _any_is_set(_HIDDEN_SIZE_VARIABLES) else 1


def _is_typed_in_srun_shell() -> bool:
    """Whether we were run from the shell of `srun --pty`, and are alone whatever Slurm counts."""
    if "SLURM_PTY_PORT" not in os.environ or _any_is_set(_MPIEXEC_VARIABLES):
        return False
    # A job step that is started from that shell inherits its variables, but not its terminal.
    # An interactive shell also gives each command a process group of its own.
    with contextlib.suppress(OSError), open("/dev/tty", "rb"):
        return os.getpgrp() != os.getsid(0)
    return False


@contextlib.contextmanager
def _watchdog() -> Iterator[None]:
    """Tell the user if MPI hangs or aborts while it starts.

    MPI holds the GIL while it waits, and an abort ends this process. So only another process can
    print the message. Python's signal handlers could not run either, so they are set aside.
    """
    waiting = f"fastlife: still waiting for the other MPI ranks to start. {_HOW_TO_RUN_ALONE}"
    failed = f"fastlife: MPI did not start; {_advice()}. {_HOW_TO_RUN_ALONE}"
    with contextlib.ExitStack() as cleanup:
        if os.name == "posix" and should_report():
            isolated_python = [sys.executable, "-I", "-S", "-c", _WATCHDOG_SCRIPT]
            command = [*isolated_python, str(_SLOW_START_SECONDS), waiting, failed]
            watchdog = cleanup.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE))
            cleanup.callback(watchdog.kill)
        cleanup.enter_context(handled([signal.SIGINT, signal.SIGTERM], None))
        yield


def _advice() -> str:
    """The likeliest cure, when MPI does not connect the processes."""
    if _any_is_set(_MPIEXEC_VARIABLES) or "SLURM_STEP_NUM_TASKS" not in os.environ:
        return "mpi4py and the launcher must come from the same MPI library"
    return (
        "srun has to be told how to start MPI, with --mpi=pmix for Open MPI or --mpi=pmi2 for "
        "MPICH and its relatives (srun --mpi=list shows what is installed)"
    )
