"""`fastlife census`, and what it and `collect` print about a census."""

import contextlib
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from fastlife._census.design import Design
from fastlife._census.folder import Folder
from fastlife._census.jobs import Census, Job
from fastlife._census.report import Report, rows_of, stored_census
from fastlife._files.disk import atomic
from fastlife._mpi.world import World

from . import terminal

# How many are printed.
_COMMONEST_SHOWN = 20
_RAREST_SHOWN = 10
_SEEDS_SHOWN = 3  # for each object

_STILL_LIFE_PREFIXES = ("xs", "ov_s")  # of apgcodes; the second is for oversized objects


def census(arguments: Namespace, comm: World) -> None:
    """Search the soups, and report on them."""
    design = comm.together(lambda: _requested_census(arguments))
    with contextlib.ExitStack() as cleanup:
        report = comm.together(
            lambda: _checked_report(arguments, cleanup) if comm.is_root else None
        )
        job = Job(arguments.out, design, arguments.shard, arguments.threads, comm)
    start = time.monotonic()
    with terminal.progress_bar(job.size, "soup", visible=comm.is_root) as progress:
        result = job.run(progress)
    searched = comm.sum(job.searched)
    seconds = time.monotonic() - start
    if report is None:  # only the root has one
        return
    report.write(result)
    _show(result)
    facts = {
        "soups done": searched,
        "already there": result.soups - searched,
        "time": f"{seconds:.1f} s, {searched / seconds:,.0f} soups a second",
    }
    if job.folder:
        facts["folder"] = arguments.out
    terminal.show(facts)


def _requested_census(arguments: Namespace) -> Design:
    return Design.checked(
        seed=arguments.seed,
        symmetry=arguments.symmetry,
        rule=arguments.rule,
        first=arguments.first,
        soups=arguments.soups,
    )


def _checked_report(arguments: Namespace, cleanup: contextlib.ExitStack) -> Report:
    """Check that the table and the plot can be written, before any soup is searched.

    They may be inside the census's own folder, which then has to exist for the check. If the census
    does not start after all, `cleanup` removes that folder again.
    """
    if arguments.out:
        Folder.protect(arguments.out, arguments.table, arguments.plot)
        root = Path(arguments.out)
        paths = [Path(path) for path in (arguments.table, arguments.plot) if path]
        if any(atomic.same_file(path.parent, root) for path in paths):
            for folder in reversed([root, *root.parents]):
                if not folder.exists():
                    cleanup.callback(_remove_if_empty, folder)
            root.mkdir(parents=True, exist_ok=True)
    return Report(arguments.table, arguments.plot)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def collect(folder: Folder, table: str, plot: str | None, partial: bool) -> None:
    """Write the table and the plot of a stored census, and print its most notable objects."""
    folder.protect(folder.path, table, plot)
    report = Report(table, plot)
    result = stored_census(folder, partial)
    report.write(result)
    _show(result)
    total = folder.design.total
    done = f"{result.soups:,} of {total:,} soups are done. " if result.soups < total else ""
    print(f"{done}Every object is in {table}")


def _show(result: Census) -> None:
    """Print the commonest objects, the rarest, and the soups that did not settle."""
    kinds = len(result.counts)
    print(f"{result.soups:,} soups left {result.counts.total():,} objects, of {kinds:,} kinds.")
    rows = rows_of(result)
    objects = rows[:kinds]  # commonest first
    unsettled = rows[kinds:]
    rarest_first = objects[_COMMONEST_SHOWN:][::-1]
    # Still lifes are listed apart, or they would crowd out the more interesting finds.
    still = [row for row in rarest_first if row["apgcode"].startswith(_STILL_LIFE_PREFIXES)]
    moving = [row for row in rarest_first if not row["apgcode"].startswith(_STILL_LIFE_PREFIXES)]
    _show_section("The commonest", objects[:_COMMONEST_SHOWN])
    _show_section("The rarest oscillators and spaceships", moving[:_RAREST_SHOWN])
    _show_section("The rarest still lifes", still[:_RAREST_SHOWN])
    _show_section("Soups that did not settle", unsettled)
    print()


def _show_section(title: str, rows: list[dict[str, Any]]) -> None:
    if not rows:
        return
    table = [("count", "frequency", "name", "seeds", "apgcode")]
    for row in rows:
        frequency = "" if row["frequency"] is None else f"{100 * row['frequency']:.4g}%"
        seeds = " ".join(row["samples"][:_SEEDS_SHOWN])
        table.append((f"{row['count']:,}", frequency, row["name"] or "", seeds, row["apgcode"]))
    print(f"\n{title}:")
    terminal.show_table(table)
