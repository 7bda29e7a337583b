"""The summary that `run` prints when it ends, for people or as JSON."""

import contextlib
import json
import sys
from argparse import Namespace
from dataclasses import dataclass
from decimal import Decimal

from fastlife._kernels.machine.waiting import PREPARATION
from fastlife._mpi.world import World
from fastlife._patterns.pattern import Pattern

from . import outputs, terminal
from .start import chances_of, needs_seed

_Facts = dict[str, object]


@dataclass
class Work:
    """The stepping that this command has done, which leaves out any before a checkpoint."""

    generations: int = 0
    seconds: float = 0.0


def print_summary(pattern: Pattern, work: Work, arguments: Namespace, comm: World) -> None:
    """Print it on the root. Every rank has to call this, since counting cells is collective."""
    state: _Facts = {"generation": pattern.generation, "population": pattern.count()}
    skipped = pattern.skipped()
    if not comm.is_root:
        return
    settings = _settings(pattern, arguments, comm)
    is_piped = outputs.is_piped(arguments)
    with contextlib.redirect_stdout(sys.stderr if is_piped else sys.stdout):
        if arguments.json:
            print(json.dumps(state | _json_size(pattern) | settings | _json_times(work)))
            return
        size = {"size": terminal.describe_size(pattern)}
        terminal.show(state | size | settings | _speed(pattern, work, skipped))
        if comm.size == 1 and not is_piped and (rows := pattern.drawing()):
            print("", *rows, sep="\n")


def _settings(pattern: Pattern, arguments: Namespace, comm: World) -> _Facts:
    settings: _Facts = {"rule": str(pattern.rule), **chances_of(arguments)}
    if needs_seed(arguments):
        settings["seed"] = arguments.seed
    settings["engine"] = pattern.engine
    if comm.size > 1:
        settings["ranks"] = comm.size
    return settings


def _json_size(pattern: Pattern) -> _Facts:
    height, width = pattern.shape
    return {"width": width, "height": height, "boundary": str(pattern.edges or "infinite")}


def _json_times(work: Work) -> _Facts:
    return {"seconds": round(work.seconds, 6), "compile_seconds": round(PREPARATION.seconds, 6)}


def _speed(pattern: Pattern, work: Work, skipped: int) -> _Facts:
    """The time and the rate, which counts only the cell updates that were really computed."""
    if pattern.edges:
        height, width = pattern.shape
        amount = work.generations * height * width
        unit = "cell updates"
    else:
        amount = work.generations
        unit = "generations"
    rate = Decimal(amount - skipped) / Decimal(work.seconds or 1)  # HashLife can outrun a float
    facts: _Facts = {"time": f"{work.seconds:.3f} s", "rate": f"{rate:.3g} {unit} a second"}
    if skipped:
        percent = (1000 * skipped // amount) / 10  # rounded down, so that it is never 100
        facts["skipped"] = f"{percent}% of the updates, which only repeat and are not in the rate"
    if PREPARATION.compiled:
        facts["compiling"] = f"{PREPARATION.seconds:.1f} s, which is not in the time or the rate"
    return facts
