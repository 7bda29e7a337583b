"""The commands that take the folder of either kind of job: `collect`, and `info DIR`."""

import os
from argparse import Namespace

from fastlife._collect import open_job
from fastlife._jobs.folder import Inventory
from fastlife._mpi.world import World
from fastlife._sweeps.folder import Folder as SweepFolder

from . import census, sweep


def collect(arguments: Namespace, comm: World) -> None:
    """Write a job's table, and print a summary of it."""
    folder = open_job(arguments.folder)
    table = arguments.table or os.path.join(arguments.folder, "results.csv")
    if isinstance(folder, SweepFolder):
        sweep.collect(folder, table, arguments.plot, arguments.partial)
    else:
        census.collect(folder, table, arguments.plot, arguments.partial)


def describe(path: str) -> dict[str, object]:
    """A job's parameters, and how far it has got."""
    folder = open_job(path)
    inventory = Inventory(folder)
    design = folder.design
    if isinstance(folder, SweepFolder):
        settings = sweep.describe(folder.design)
    else:
        settings = design.described
    percent = 100 * inventory.runs // max(design.total, 1)
    return {
        "format": f"{design.NOUN}, version {folder.manifest.version}",
        **settings,
        "done": f"{inventory.runs} of {design.total} {design.UNITS} ({percent}%)",
        "chunks lacking": inventory.lacking,
    }
