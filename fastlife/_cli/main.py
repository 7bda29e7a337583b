"""The entry point: pick the command, and turn whatever stops it into a message and a status."""

import argparse
import hashlib
import importlib
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from .arguments import parser

if TYPE_CHECKING:
    from fastlife._mpi.world import World

_MODULES = {"collect": "folders", "warmup": "info"}


class Stopped(BaseException):
    """A signal asked us to stop."""


def _stop(number: int, _: object) -> NoReturn:
    raise Stopped(number)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return the exit status."""
    arguments = parser().parse_args(argv)
    before = signal.signal(signal.SIGTERM, _stop)
    try:
        with warnings.catch_warnings():
            return _launch(arguments)
    except (KeyboardInterrupt, Stopped) as stop:
        return _status(stop)
    finally:
        signal.signal(signal.SIGTERM, before)


def _world(arguments: argparse.Namespace) -> "World":
    """The processes that share this command's work."""
    from fastlife._mpi import launcher
    from fastlife._mpi.world import World

    if getattr(arguments, "no_mpi", True):  # only commands that can use MPI have the flag
        return World()
    sharded = getattr(arguments, "shard", (0, 1)) != (0, 1)  # so each copy can work on its own
    if sharded and not launcher.has_mpi_support():
        return World()
    job = repr(sorted((vars(arguments) | {"threads": None}).items()))
    try:
        return World(launcher.communicator(hashlib.sha256(job.encode()).hexdigest()))
    except launcher.Unusable as error:
        if sharded:
            return World()
        _say(f"error: {error}", not launcher.speaks_for_all())
        raise SystemExit(1) from None


def _launch(arguments: argparse.Namespace) -> int:
    from fastlife._kernels.machine.waiting import PREPARATION
    from fastlife._mpi.world import is_shared

    world = _world(arguments)
    quiet = world.rank > 0
    warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}", quiet)
    PREPARATION.quiet = quiet
    try:
        module = importlib.import_module(
            f"..{_MODULES.get(arguments.command, arguments.command)}", __name__
        )
        status: int = getattr(module, arguments.command)(arguments, world) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has seen enough, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except (ValueError, OSError, MemoryError, ImportError) as error:
        alone = world.size > 1 and not is_shared(error)
        where = f" on rank {world.rank}" * alone
        _say(f"error{where}: {_describe(error)}", quiet and not alone)
        if alone:
            _abort(world, 1)
        return 1
    except Exception:
        if world.size > 1:
            traceback.print_exc()
        _abort(world, 1)
        raise
    except (KeyboardInterrupt, Stopped) as stop:
        _abort(world, _status(stop))
        raise


def _status(stop: BaseException) -> int:
    return 128 + int(stop.args[0] if isinstance(stop, Stopped) else signal.SIGINT)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or "out of memory"


def _say(message: str, quiet: bool) -> None:
    if not quiet:
        # Files and their names are not to be trusted with the terminal.
        shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
        print(f"fastlife: {shown}", file=sys.stderr, flush=True)


def _abort(world: "World", status: int) -> None:
    """End every rank, since the others may be waiting for this one."""
    if world.size > 1:
        world.comm.Abort(status)
