"""`fastlife sweep`, and what `collect` and `info` say of its folder."""

import os
import re
import time
from argparse import Namespace
from collections.abc import Sequence

from fastlife._files.source import Malformed, Source, lines, on_line
from fastlife._model.rule import Rule
from fastlife._mpi.world import World
from fastlife._sweeps.collecting import collect_sweep
from fastlife._sweeps.design import Design
from fastlife._sweeps.folder import Folder
from fastlife._sweeps.jobs import Job
from fastlife._sweeps.runs import Summary

from . import terminal

_MOST_LISTED = 12


def _rules(words: list[str]) -> list[str]:
    """The rules that `--rule` lists, or that the files which it names do."""
    rules = []
    for word in words:
        if word == "all" or not os.path.exists(word):
            if re.search(r"\.[a-z]+$", word):
                raise ValueError(f"--rule {word} is neither a rule nor a file that exists")
            rules += word.split(",")
            continue
        source, before = Source.of_path(word), len(rules)
        with source.blamed():
            for number, line in lines(source.text()):
                listed = re.findall(r'[^,;\s"]+', re.sub(r"\s*/\s*", "/", line.partition("#")[0]))
                if len(rules) > before or [name.lower() for name in listed] not in (
                    ["rule"],
                    ["rules"],
                ):
                    with on_line(number):
                        rules += (str(Rule.parse(rule)) for rule in listed)
            if len(rules) == before:
                raise Malformed("the file lists no rules")
    return rules


def sweep(arguments: Namespace, world: World) -> None:
    """Do the runs that the folder lacks."""
    design = world.from_root(
        lambda: Design.checked(
            sizes=[size for listed in arguments.size for size in listed],
            densities=[density for listed in arguments.density for density in listed],
            rules=_rules(arguments.rule),
            runs=arguments.runs,
            seed=arguments.seed,
            boundary=arguments.boundary,
            max_generations=arguments.max_generations,
        )
    )
    job = Job(arguments.out, design, arguments.shard, arguments.threads, world)
    start, size = time.monotonic(), job.size
    with terminal.progress_bar(size, "run", world.rank == 0) as bar:
        done = job.run(bar)
    done, size = map(sum, zip(*world.gather((done, size)), strict=True))
    if world.rank == 0:
        counts = {
            "runs done": done,
            "already there": size - done,
            "whole sweep": job.folder.design.total,
        }
        terminal.show(
            counts | {"time": f"{time.monotonic() - start:.1f} s", "folder": arguments.out}
        )


def collect(folder: Folder, out: str, plot: str | None, partial: bool) -> None:
    """Write the table, and print a line for each combination."""
    table = [("rule", "size", "density", "runs", "unsettled", "lifetime", "final density")]
    rows = collect_sweep(folder, out, plot, partial)
    for row in rows:
        size = f"{row['width']}x{row['height']}"
        counts = (str(row[name]) for name in ("density", "runs", "unsettled"))
        means = _mean(row, "lifetime", 1), _mean(row, "final_density", 5)
        table.append((row["rule"], size, *counts, *means))  # type: ignore[arg-type]
    terminal.show_table(table)
    if any(row["unsettled"] == row["runs"] for row in rows):
        print("Where no run settled, the density is that at the last generation.")
    runs, total = sum(row["runs"] for row in rows), folder.design.total
    where = "Every run is" if runs == total else f"{runs:,} of {total:,} runs are done, and"
    print(f"Means of settled runs, with standard errors. {where} in {out}")


def parameters(design: Design) -> dict[str, object]:
    """A sweep's, for people."""
    return {
        "sizes": _some([f"{width}x{height}" for height, width in design.shapes]),
        "densities": _some(design.densities),
        "rules": _some(design.rules),
        "runs": f"{design.runs} of each",
        "seed": design.seed,
        "boundary": str(design.edges),
        "max generations": design.max_generations,
    }


def _some(values: Sequence[object]) -> str:
    more = len(values) - _MOST_LISTED
    return ", ".join(map(str, values[:_MOST_LISTED])) + f" and {more:,} more" * (more > 0)


def _mean(row: Summary, name: str, places: int) -> str:
    return f"{row[name]:.{places}f} +- {row[name + '_error']:.{places}f}".replace("nan", "n/a")
