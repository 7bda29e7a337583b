"""`fastlife census`, and a census's table on the terminal."""

import contextlib
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from fastlife._census.design import Design
from fastlife._census.folder import Folder
from fastlife._census.jobs import Census, Job
from fastlife._census.report import Report, rows_of
from fastlife._files import atomic
from fastlife._mpi.world import World

from . import terminal

_COMMONEST, _RAREST, _SEEDS = 20, 10, 3  # how many are shown


def census(arguments: Namespace, world: World) -> None:
    """Search the soups, and report on them."""
    names = "seed", "symmetry", "rule", "first", "soups"
    design = world.together(lambda: Design.checked(**{n: getattr(arguments, n) for n in names}))
    with contextlib.ExitStack() as afterwards:
        report = world.together(lambda: None if world.rank else _report(arguments, afterwards))
        job = Job(arguments.out, design, arguments.shard, arguments.threads, world)
    start = time.monotonic()
    with terminal.progress_bar(job.size, "soup", world.rank == 0) as bar:
        found = job.run(bar)
    searched, seconds = sum(world.gather(job.searched)), time.monotonic() - start
    if report:
        report.write(found)
        show(found)
        facts = {"soups done": searched, "already there": found.soups - searched}
        timing = f"{seconds:.1f} s, {searched / seconds:,.0f} soups a second"
        terminal.show(facts | {"time": timing} | ({"folder": arguments.out} if job.folder else {}))


def _report(arguments: Namespace, afterwards: contextlib.ExitStack) -> Report:
    """Its files may be in the census's own folder, which then has to be there to check them.

    Folders that are made for that are removed `afterwards`, if they are still empty.
    """
    if arguments.out:
        Folder.protect(arguments.out, arguments.o, arguments.plot)
        root = Path(arguments.out)
        folders = (Path(path).parent for path in (arguments.o, arguments.plot) if path)
        if any(atomic.same_file(folder, root) for folder in folders):
            for folder in reversed([root, *root.parents]):
                if not folder.exists():
                    afterwards.callback(_remove_if_empty, folder)
            root.mkdir(parents=True, exist_ok=True)
    return Report(arguments.o, arguments.plot)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def show(found: Census) -> None:
    """Print the commonest objects, the rarest, and the soups that did not settle."""
    rows, kinds = rows_of(found), len(found.counts)
    common, rest, unsettled = rows[:kinds][:_COMMONEST], rows[_COMMONEST:kinds], rows[kinds:]
    print(f"{found.soups:,} soups left {found.counts.total():,} objects, of {kinds:,} kinds.")
    # Among the rarest, what moves or changes is the better find.
    lively = [row for row in rest if not row["apgcode"].startswith(("xs", "ov_s"))]
    still = [row for row in rest if row["apgcode"].startswith(("xs", "ov_s"))]
    _section("The commonest", common)
    _section("The rarest oscillators and spaceships", lively[::-1][:_RAREST])
    _section("The rarest still lifes", still[::-1][:_RAREST])
    _section("Soups that did not settle", unsettled)
    print()


def _section(title: str, rows: list[dict[str, Any]]) -> None:
    table = [("count", "frequency", "name", "seeds", "apgcode")]
    for row in rows:
        share = "" if row["frequency"] is None else f"{100 * row['frequency']:.4g}%"
        seeds = " ".join(row["samples"][:_SEEDS])
        table.append((f"{row['count']:,}", share, row["name"] or "", seeds, row["apgcode"]))
    if rows:
        print(f"\n{title}:")
        terminal.show_table(table)
