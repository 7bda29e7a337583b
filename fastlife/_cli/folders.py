"""`fastlife collect`, and `fastlife info` for a job's folder."""

import os
from argparse import Namespace

from fastlife._census.report import Report, stored_census
from fastlife._collect import opened
from fastlife._jobs.folder import Stock
from fastlife._mpi.world import World
from fastlife._sweeps.folder import Folder as Sweep

from . import census, sweep


def collect(arguments: Namespace, _: World) -> None:
    """Write the table, and print a summary."""
    folder = opened(arguments.folder)
    out = arguments.o or os.path.join(arguments.folder, "results.csv")
    if isinstance(folder, Sweep):
        sweep.collect(folder, out, arguments.plot, arguments.partial)
        return
    folder.protect(folder.path, out, arguments.plot)
    Report(out, arguments.plot).write(found := stored_census(folder, arguments.partial))
    census.show(found)
    total = folder.design.total
    done = f"{found.soups:,} of {total:,} soups are done. " * (found.soups < total)
    print(f"{done}Every object is in {out}")


def facts(path: str) -> dict[str, object]:
    """A job's parameters, and how far it has got."""
    stock = Stock(folder := opened(path))
    design, done = folder.design, stock.runs
    return {
        "format": f"{design.NOUN}, version {folder.manifest.version}",
        **(sweep.parameters(folder.design) if isinstance(folder, Sweep) else design.described),
        "done": f"{done} of {design.total} {design.UNITS} ({100 * done // max(design.total, 1)}%)",
        "chunks lacking": stock.lacking,
    }
