"""The entry point: parse the arguments, run a command, and turn any failure into a message.

Heavy modules are imported only after the arguments are parsed, so that `--help` and mistakes of
usage are answered at once.
"""

import hashlib
import os
import pkgutil
import signal
import sys
import traceback
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from . import status
from .arguments import UNSHARDED, parser

if TYPE_CHECKING:
    from fastlife._mpi.world import World

# Each command's module and function. The function may return an exit status.
_COMMANDS = {
    "run": "run:run",
    "watch": "watch:watch",
    "info": "info:info",
    "warmup": "info:warmup",
    "sweep": "sweep:sweep",
    "census": "census:census",
    "collect": "folders:collect",
}

# These mean bad input or a lack of resources, so they are shown without a traceback.
_EXPECTED_ERRORS = (ValueError, OSError, MemoryError, ImportError)


class _Terminated(BaseException):
    """Raised on SIGTERM, as `KeyboardInterrupt` is on SIGINT, so that files are cleaned up."""


def _raise_terminated(number: int, frame: object) -> NoReturn:
    raise _Terminated


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    arguments = parser().parse_args(argv)
    previous_handler = signal.signal(signal.SIGTERM, _raise_terminated)
    try:
        with warnings.catch_warnings():
            return _run_reporting_errors(arguments, _communicator_for(arguments))
    except (KeyboardInterrupt, _Terminated) as interruption:
        return _status_after(interruption)
    finally:
        signal.signal(signal.SIGTERM, previous_handler)


def _communicator_for(arguments: Namespace) -> "World":
    """The processes that share this command's work."""
    from fastlife._mpi import launcher
    from fastlife._mpi.world import World

    command_can_use_mpi = "no_mpi" in arguments
    if not command_can_use_mpi or arguments.no_mpi:
        return World()
    # A process that was given a shard can do it alone, if there turns out to be no MPI.
    is_sharded = "shard" in arguments and arguments.shard != UNSHARDED
    if is_sharded and not launcher.has_mpi_support():
        return World()
    try:
        return World(launcher.join(_job_digest(arguments)))
    except launcher.CannotJoin as error:
        if is_sharded:
            return World()
        if launcher.should_report():
            _say(f"error: {error}")
        raise SystemExit(status.FAILURE) from None


def _job_digest(arguments: Namespace) -> str:
    """A hash that is the same for processes with the same arguments, apart from --threads."""
    settings = vars(arguments) | {"threads": None}
    return hashlib.sha256(repr(sorted(settings.items())).encode()).hexdigest()


def _run_command(arguments: Namespace, comm: "World") -> int:
    from fastlife._kernels.machine.waiting import PREPARATION

    def show_warning(message: object, *details: object, **options: object) -> None:
        if comm.is_root:
            _say(f"warning: {message}")

    warnings.showwarning = show_warning
    PREPARATION.quiet = not comm.is_root
    command = pkgutil.resolve_name(f"{__package__}.{_COMMANDS[arguments.command]}")
    exit_status = command(arguments, comm) or status.SUCCESS
    sys.stdout.flush()  # a closed pipe has to show itself here, and not while Python exits
    return exit_status


def _run_reporting_errors(arguments: Namespace, comm: "World") -> int:
    """Run the command. If this rank alone fails, end the others, which may be waiting for it."""
    from fastlife._mpi.world import is_raised_on_every_rank

    try:
        return _run_command(arguments, comm)
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return status.BROKEN_PIPE
    except _EXPECTED_ERRORS as error:
        if comm.size > 1 and not is_raised_on_every_rank(error):
            _say(f"error on rank {comm.rank}: {_describe(error)}")
            comm.mpi.Abort(status.FAILURE)
        elif comm.is_root:
            _say(f"error: {_describe(error)}")
        return status.FAILURE
    except Exception:
        if comm.size > 1:
            traceback.print_exc()
            comm.mpi.Abort(status.FAILURE)
        raise
    except (KeyboardInterrupt, _Terminated) as interruption:
        if comm.size > 1:
            comm.mpi.Abort(_status_after(interruption))
        raise


def _status_after(interruption: BaseException) -> int:
    number = signal.SIGTERM if isinstance(interruption, _Terminated) else signal.SIGINT
    return status.stopped_by(number)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or "out of memory"  # Python's own MemoryError has no message


def _say(message: str) -> None:
    """Print a message. It may quote a file, or a file's name, so control characters are escaped."""
    shown = "".join(map(_escaped, message))
    print(f"fastlife: {shown}", file=sys.stderr, flush=True)


def _escaped(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return character.encode("unicode_escape").decode()
