"""The commands and their flags. This imports neither NumPy nor Numba, so `--help` is instant."""

import re
from argparse import ArgumentParser
from typing import get_args

from fastlife import __version__
from fastlife._model.edges import SIDES
from fastlife._model.options import Device, Symmetry

from .values import (
    boundary,
    count,
    densities,
    positive,
    seconds,
    shard,
    size,
    sizes,
    spacing,
    window,
)

RANDOM_SIDE = 1024  # of a random board that is given no --size
UNSHARDED = (0, 1)  # shard 0 of 1, which is the whole job
# The flags of noise, in the order of `Noise`'s own arguments, with their defaults.
CHANCES = {
    "update": (1, "the chance that a cell takes the rule's result"),
    "birth": (0, "the chance that a dead cell then comes alive"),
    "death": (0, "the chance that a live cell then dies"),
}

_ENGINES = ("auto", "tiles", "hashlife", "bitpacked", "serial", "parallel")
_EDGES_HELP = f"{', '.join(SIDES)}, two as in wrap,dead, klein, or a grid such as :T12+3,10"


def parser() -> ArgumentParser:
    """The parser of the whole command line."""
    top = ArgumentParser("fastlife", description="Conway's Game of Life, exact and fast.")
    top.add_argument("--version", action="version", version=f"fastlife {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        # An abbreviation that works today could become ambiguous when a flag is added.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _define_run(command("run", "Advance a pattern or a random board."))
    _define_info(command("info", "Describe a pattern file, a job's folder, or this machine."))
    _define_watch(command("watch", "Animate a pattern in the terminal, until Ctrl-C."))
    _define_sweep(command("sweep", "Settle or sample many random boards, resumably."))
    _define_census(
        command("census", "Run Catagolue's soups, and count the objects that they leave.")
    )
    _define_collect(command("collect", "Summarise a sweep or a census, and write it as one table."))
    command("warmup", "Compile every kernel now, for later runs.")
    return top


def _define_run(command: ArgumentParser) -> None:
    _add_pattern_flags(command)
    add = command.add_argument
    add("-n", dest="generations", type=count, default=1, help="like 1000, 1e9 or 2^40 (default: 1)")
    add(
        "-o",
        dest="output",
        metavar="OUT",
        help="write the result in the format of its suffix; - is standard output",
    )
    add("--format", metavar="F", help="for -o -: a suffix such as cells (default: rle)")
    add("--window", type=window, metavar="TOP,LEFT,BOTTOM,RIGHT", help="what a picture shows")
    add("--scale", type=float, metavar="X", help="pixels a cell; below 1 shades by density")
    add("--fps", type=float, metavar="N", help="a GIF's frames a second (default: 12.5)")
    add("--every", type=positive, metavar="K", help="generations between series rows or GIF frames")
    add("--device", choices=get_args(Device), default="cpu", help="(default: %(default)s)")
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--series", metavar="FILE.csv", help="write the population every K generations")
    add("--activity", action="store_true", help="add the cells that differ from the row before")
    add(
        "--checkpoint",
        metavar="FILE",
        help="save to, and resume from, a .mc file, or a board's .pbm or .pgm",
    )
    add(
        "--checkpoint-every",
        type=seconds,
        default=300,
        metavar="SECONDS",
        help="(default: %(default)s)",
    )
    _add_no_mpi(command)
    # Otherwise argparse would take a window such as -5,-5,5,5 for a flag.
    command._negative_number_matcher = re.compile(r"-[0-9]")


def _define_info(command: ArgumentParser) -> None:
    add = command.add_argument
    add("file", nargs="?", metavar="FILE|DIR")
    add("--analyse", action="store_true", help="find what the pattern becomes")
    add("--json", action="store_true", help="print one JSON object")


def _define_watch(command: ArgumentParser) -> None:
    _add_pattern_flags(command)
    add = command.add_argument
    add("-n", dest="generations", type=count, help="stop after so many")
    add("--every", type=positive, default=1, metavar="K", help="generations a frame")


def _define_sweep(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--size", type=sizes, required=True, nargs="+", metavar="N|WxH", help="like 32,64x48")
    add(
        "--density",
        type=densities,
        required=True,
        nargs="+",
        metavar="D",
        help="0.3,0.5 or 0.1:0.9:0.1",
    )
    add(
        "--rule",
        default=["B3/S23"],
        nargs="+",
        metavar="R",
        help="rules, ranges like B3/S23..B38/S238, a file of them, or all",
    )
    add("--runs", type=positive, required=True, metavar="N", help="boards for each combination")
    add("--seed", type=count, required=True, metavar="S", help="decides every board")
    add("--out", required=True, metavar="DIR", help="the folder for the results")
    add(
        "--boundary",
        type=boundary,
        default="dead",
        metavar="B",
        help=f"{_EDGES_HELP} (default: %(default)s)",
    )
    add_length = command.add_mutually_exclusive_group().add_argument
    add_length(
        "--max-generations", type=count, default=100_000, metavar="N", help="(default: %(default)s)"
    )
    add_length("--generations", type=count, metavar="N", help="sample each run, and do not settle")
    add("--every", type=spacing, default=1, metavar="K|log", help="between samples (default: 1)")
    for name, (default, meaning) in CHANCES.items():
        add(
            f"--{name}",
            type=densities,
            default=[[default]],
            nargs="+",
            metavar="P",
            help=f"{meaning}, listed like densities (default: {default})",
        )
    _add_job_flags(command)


def _define_census(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--soups", type=positive, required=True, metavar="N", help="how many")
    add("--seed", required=True, metavar="ROOT", help="each soup's seed is this and its number")
    add(
        "--first",
        type=count,
        default=0,
        metavar="N",
        help="the first soup's number (default: %(default)s)",
    )
    add("--symmetry", choices=get_args(Symmetry), default="C1", metavar="S", help="C1, D8_1, ...")
    add("--rule", default="B3/S23", metavar="R", help="a rule or its name (default: %(default)s)")
    add("--out", metavar="DIR", help="a folder for the results, to resume from and collect")
    add("-o", dest="table", metavar="FILE.csv", help="write every object to a table")
    add("--plot", metavar="FILE.png", help="draw the objects")
    _add_job_flags(command)


def _define_collect(command: ArgumentParser) -> None:
    add = command.add_argument
    add("folder", metavar="DIR")
    add("-o", dest="table", metavar="FILE.csv", help="the table (default: DIR/results.csv)")
    add("--plot", metavar="FILE.png", help="draw lifetimes and densities, or objects")
    add("--partial", action="store_true", help="take what is done so far")


# Flags that several commands have


def _add_pattern_flags(command: ArgumentParser) -> None:
    """Which pattern to start from, and how to step it."""
    add = command.add_mutually_exclusive_group(required=True).add_argument
    add("file", nargs="?", metavar="FILE", help="a pattern, or - for standard input")
    add("--random", type=float, metavar="DENSITY", help="start from a random board")
    add("--pattern", metavar="NAME", help="start from a classic, such as acorn")

    add = command.add_argument
    add("--size", type=size, metavar="N|WxH", help=f"a board of this size (random: {RANDOM_SIDE})")
    add(
        "--seed", type=count, metavar="S", help="for --random and noise (default: a new one, shown)"
    )
    add(
        "--rule",
        metavar="R",
        help="a rule, its name or its .rule file (default: the file's, or B3/S23)",
    )
    add(
        "--boundary",
        type=boundary,
        metavar="B",
        help=f"{_EDGES_HELP} (default: the file's, or dead)",
    )
    for name, (default, meaning) in CHANCES.items():
        add(f"--{name}", type=float, metavar="P", help=f"{meaning} (default: {default})")
    add("--engine", choices=_ENGINES, default="auto", metavar="E", help="%(choices)s")
    _add_threads(command)


def _add_job_flags(command: ArgumentParser) -> None:
    """How a sweep or a census is divided between processes and threads."""
    add = command.add_argument
    add("--shard", type=shard, default=UNSHARDED, metavar="I/N", help="do part I of N, from 0")
    _add_threads(command)
    _add_no_mpi(command)


def _add_threads(command: ArgumentParser) -> None:
    command.add_argument("--threads", type=positive, metavar="T", help="use at most T threads")


def _add_no_mpi(command: ArgumentParser) -> None:
    command.add_argument("--no-mpi", action="store_true", help="work alone, under any launcher")
