"""The commands and their flags. This imports nothing heavy, so `--help` is instant."""

import argparse
import math
import re
from decimal import Decimal, InvalidOperation
from typing import get_args

from fastlife import __version__
from fastlife._model.edges import SIDES, Edges
from fastlife._model.options import Symmetry

RANDOM_SIDE = 1024
_MOST_DIGITS = 1200
_MOST_DENSITIES = 100_000
_EDGES = f"{', '.join(SIDES)}, two as in wrap,dead, klein, or a grid such as :T12+3,10"


def count(text: str) -> int:
    """A whole number such as 1000, 1e9 or 2^40."""
    plain = text.strip().replace("_", "")
    try:
        if power := re.fullmatch(r"([0-9]{1,9})(?:\^|\*\*)([0-9]{1,9})", plain):
            base, exponent = map(int, power.groups())
            if exponent * math.log10(base or 1) < _MOST_DIGITS:
                return int(base**exponent)
        elif 0 <= (number := Decimal(plain)) < 10**_MOST_DIGITS and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise argparse.ArgumentTypeError(
        f"expected a whole number from 0 to 1e{_MOST_DIGITS}, like 1000, 1e9 or 2^40, not {text!r}"
    )


def positive(text: str) -> int:
    """A `count` of at least 1."""
    if not (number := count(text)):
        raise argparse.ArgumentTypeError("expected at least 1")
    return number


def seconds(text: str) -> float:
    """A time that is not negative."""
    if not float(text) >= 0:
        raise argparse.ArgumentTypeError(f"expected a number of seconds, not {text!r}")
    return float(text)


def size(text: str) -> tuple[int, int]:
    """N or WxH, as (height, width)."""
    sides = re.split("[xX×]", text)
    if len(sides) > 2 or not all(sides):
        raise argparse.ArgumentTypeError(f"expected N or WxH, not {text!r}")
    return positive(sides[-1]), positive(sides[0])


def sizes(text: str) -> list[tuple[int, int]]:
    """Sizes with commas between."""
    return list(map(size, text.split(",")))


def densities(text: str) -> list[float]:
    """Numbers, and ranges START:STOP:STEP that include STOP, with commas between."""
    found: list[Decimal] = []
    try:
        for item in text.split(","):
            match list(map(Decimal, item.split(":"))):
                case [single]:
                    found.append(single)
                case [start, stop, step] if step > 0 <= stop - start < step * _MOST_DENSITIES:
                    found += (start + n * step for n in range(int((stop - start) // step) + 1))
                case _:
                    raise InvalidOperation
    except ArithmeticError:
        raise argparse.ArgumentTypeError(
            f"expected the likes of 0.3,0.5 or 0.1:0.9:0.1, in under {_MOST_DENSITIES:,} steps, "
            f"not {text!r}"
        ) from None
    return list(map(float, found))


def window(text: str) -> tuple[int, ...]:
    """TOP,LEFT,BOTTOM,RIGHT."""
    edges = [edge.strip() for edge in text.split(",")]
    if len(edges) != 4:
        raise argparse.ArgumentTypeError(f"expected TOP,LEFT,BOTTOM,RIGHT, not {text!r}")
    return tuple(-count(edge[1:]) if edge.startswith("-") else count(edge) for edge in edges)


def boundary(text: str) -> str:
    """Any spelling of some edges. Whether it suits the size is checked later."""
    try:
        Edges.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return "".join(text.split())


def shard(text: str) -> tuple[int, int]:
    """I/N."""
    found = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not found or int(found[1]) >= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 0 to N-1, not {text!r}")
    return int(found[1]), int(found[2])


def _add_pattern(command: argparse.ArgumentParser) -> None:
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "file", nargs="?", metavar="FILE", help="a pattern, or - for standard input"
    )
    source.add_argument("--random", type=float, metavar="DENSITY", help="start from a random board")
    source.add_argument("--pattern", metavar="NAME", help="start from a classic, such as acorn")
    add = command.add_argument
    add("--size", type=size, metavar="N|WxH", help=f"a board of this size (random: {RANDOM_SIDE})")
    add("--seed", type=count, metavar="S", help="for --random (default: a new one, which is shown)")
    add("--rule", metavar="R", help="a rule or its name (default: the file's, or B3/S23)")
    add("--boundary", type=boundary, metavar="B", help=f"{_EDGES} (default: the file's, or dead)")
    engines = "auto", "tiles", "hashlife", "bitpacked", "serial", "parallel"
    add("--engine", choices=engines, default="auto", metavar="E", help=", ".join(engines))
    _add_threads(command)


def _add_threads(command: argparse.ArgumentParser) -> None:
    command.add_argument("--threads", type=positive, metavar="T", help="use at most T threads")


def _add_no_mpi(command: argparse.ArgumentParser) -> None:
    command.add_argument("--no-mpi", action="store_true", help="work alone, under any launcher")


def _add_sharing(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--shard", type=shard, default=(0, 1), metavar="I/N", help="do part I of N, from 0")
    _add_threads(command)
    _add_no_mpi(command)


def parser() -> argparse.ArgumentParser:
    """The whole command line."""
    top = argparse.ArgumentParser("fastlife", description="Conway's Game of Life, exact and fast.")
    top.add_argument("--version", action="version", version=f"fastlife {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # An abbreviation that works today could be ambiguous after a flag is added.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    run = command("run", "Advance a pattern or a random board.")
    _add_pattern(run)
    add = run.add_argument
    add(
        "-n",
        type=count,
        default=1,
        metavar="GENERATIONS",
        help="like 1000, 1e9 or 2^40 (default: 1)",
    )
    add(
        "-o",
        metavar="OUT",
        help="write the result in the format of its suffix; - is standard output",
    )
    add("--format", metavar="F", help="for -o -: a suffix such as cells (default: rle)")
    add("--window", type=window, metavar="TOP,LEFT,BOTTOM,RIGHT", help="what a picture shows")
    add("--scale", type=float, metavar="X", help="pixels a cell; below 1 shades by density")
    add("--fps", type=float, metavar="N", help="a GIF's frames a second (default: 12.5)")
    run._negative_number_matcher = re.compile(r"-[0-9]")  # a window may start with one
    add("--every", type=positive, metavar="K", help="generations between series rows or GIF frames")
    add("--json", action="store_true", help="print the summary as one JSON object")
    add("--series", metavar="FILE.csv", help="write the population every K generations")
    add("--activity", action="store_true", help="add the cells that differ from the row before")
    add("--checkpoint", metavar="FILE", help="save to, and resume from, a .pbm (board) or .mc file")
    add("--checkpoint-every", type=seconds, default=300, metavar="SECONDS", help="(default: 300)")
    _add_no_mpi(run)

    info = command("info", "Describe a pattern file, a job's folder, or this machine.")
    info.add_argument("file", nargs="?", metavar="FILE|DIR")
    info.add_argument("--analyse", action="store_true", help="find what the pattern becomes")
    info.add_argument("--json", action="store_true", help="print one JSON object")

    watch = command("watch", "Animate a pattern in the terminal, until Ctrl-C.")
    _add_pattern(watch)
    watch.add_argument("-n", type=count, metavar="GENERATIONS", help="stop after so many")
    watch.add_argument("--every", type=positive, default=1, metavar="K", help="generations a frame")

    sweep = command("sweep", "Settle many random boards, resumably.")
    add = sweep.add_argument
    add("--size", type=sizes, required=True, nargs="+", metavar="N|WxH", help="like 32,64x48")
    add(
        "--density",
        type=densities,
        required=True,
        nargs="+",
        metavar="D",
        help="0.3,0.5 or 0.1:0.9:0.1",
    )
    add("--rule", default=["B3/S23"], nargs="+", metavar="R", help="rules, a file of them, or all")
    add("--runs", type=positive, required=True, metavar="N", help="boards for each combination")
    add("--seed", type=count, required=True, metavar="S", help="decides every board")
    add("--out", required=True, metavar="DIR", help="the folder for the results")
    add("--boundary", type=boundary, default="dead", metavar="B", help=f"{_EDGES} (default: dead)")
    add("--max-generations", type=count, default=100_000, metavar="N", help="(default: 100000)")
    _add_sharing(sweep)

    census = command("census", "Run Catagolue's soups, and count the objects that they leave.")
    add = census.add_argument
    add("--soups", type=positive, required=True, metavar="N", help="how many")
    add("--seed", required=True, metavar="ROOT", help="each soup's seed is this and its number")
    add("--first", type=count, default=0, metavar="N", help="the first soup's number (default: 0)")
    add("--symmetry", choices=get_args(Symmetry), default="C1", metavar="S", help="C1, D8_1, ...")
    add("--rule", default="B3/S23", metavar="R", help="a rule or its name (default: B3/S23)")
    add("--out", metavar="DIR", help="a folder for the results, to resume from and collect")
    add("-o", metavar="FILE.csv", help="write every object to a table")
    add("--plot", metavar="FILE.png", help="draw the objects")
    _add_sharing(census)

    collect = command("collect", "Summarise a sweep or a census, and write it as one table.")
    collect.add_argument("folder", metavar="DIR")
    collect.add_argument("-o", metavar="FILE.csv", help="the table (default: DIR/results.csv)")
    collect.add_argument(
        "--plot", metavar="FILE.png", help="draw lifetimes and densities, or objects"
    )
    collect.add_argument("--partial", action="store_true", help="take what is done so far")

    command("warmup", "Compile every kernel now, for later runs.")
    return top
