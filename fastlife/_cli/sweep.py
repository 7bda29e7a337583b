"""`fastlife sweep`, and what `collect` and `info` print about a sweep's folder."""

import itertools
import os
import re
import time
from argparse import Namespace
from collections.abc import Sequence

from fastlife._files.source import Malformed, Source, lines, on_line
from fastlife._model.rule import RuleName
from fastlife._mpi.world import World
from fastlife._sweeps.collecting import collect_fates, collect_samples
from fastlife._sweeps.design import Design
from fastlife._sweeps.folder import Folder
from fastlife._sweeps.jobs import Job
from fastlife._sweeps.means import SampleMeans
from fastlife._sweeps.rule_ranges import SEPARATOR, rules_named
from fastlife._sweeps.runs import CHANCES, Summary

from . import terminal

_MAX_VALUES_LISTED = 12  # of one parameter, by `info`
_STEPS_IN_A_DECADE = (100, 125, 160, 200, 250, 315, 400, 500, 630, 800)  # for --every log
_HEADINGS = (["rule"], ["rules"])  # a file of rules may begin with one, as a spreadsheet's would
# Larger than Life, whose own commas do not separate rules.
_WITH_COMMAS = (
    r"R[0-9]+,C[0-9]+,(?:M[01],)?S[-.,0-9]*,B[-.,0-9]*?(?:,N[^,;\s\"]+|(?=,[^-0-9N]|[;\s\"]|$))"
    r"|[0-9]+(?:,[0-9]+){4}"
)


def sweep(arguments: Namespace, comm: World) -> None:
    """Do the runs that the folder lacks."""
    design = comm.from_root(lambda: _requested_sweep(arguments))
    job = Job(arguments.out, design, arguments.shard, arguments.threads, comm)
    start = time.monotonic()
    own_runs = job.size
    with terminal.progress_bar(own_runs, "run", visible=comm.is_root) as progress:
        done_here = job.run(progress)
    done = comm.sum(done_here)
    requested = comm.sum(own_runs)
    if comm.is_root:
        facts = {
            "runs done": done,
            "already there": requested - done,
            "whole sweep": job.folder.design.total,
            "time": f"{time.monotonic() - start:.1f} s",
            "folder": arguments.out,
        }
        terminal.show(facts)


def _requested_sweep(arguments: Namespace) -> Design:
    # Each of these flags takes several words, and each word may be a list.
    return Design.checked(
        sizes=itertools.chain(*arguments.size),
        densities=itertools.chain(*arguments.density),
        rules=[rule for word in arguments.rule for rule in _rules_named_by(word)],
        runs=arguments.runs,
        seed=arguments.seed,
        boundary=arguments.boundary,
        max_generations=arguments.max_generations,
        updates=itertools.chain(*arguments.update),
        births=itertools.chain(*arguments.birth),
        deaths=itertools.chain(*arguments.death),
        **_samples(arguments.generations, arguments.every),
    )


def _samples(generations: int | None, every: int | str) -> dict[str, object]:
    if every != "log" or generations is None:
        return {"generations": generations, "every": every}
    decades = range(len(str(generations)))
    times = (10**decade * step // 100 for decade in decades for step in _STEPS_IN_A_DECADE)
    return {"at": [0, *(each for each in times if each < generations), generations]}


def _rules_named_by(word: str) -> list[str]:
    """A word after --rule is "all", the name of a file, or rules with commas between them."""
    if word.lower().endswith(".rule"):
        return word.split(",")
    if word != "all" and os.path.exists(word):
        return _read_rules(word)
    has_file_suffix = re.search(r"(?<!\.)\.[a-z]+$", word)
    if has_file_suffix:
        raise ValueError(f"--rule {word} is neither a rule nor a file that exists")
    return re.findall(rf"{_WITH_COMMAS}|[^,]+", word, re.IGNORECASE) or [word]


def _read_rules(path: str) -> list[str]:
    rules: list[str] = []
    source = Source.of_path(path)
    with source.blamed():
        for number, line in lines(source.text()):
            names = _words_of(line)
            is_heading = not rules and [name.lower() for name in names] in _HEADINGS
            if not is_heading:
                with on_line(number):
                    rules += map(RuleName.of, rules_named(names, source.folder))
        if not rules:
            raise Malformed("the file lists no rules")
    return rules


def _words_of(line: str) -> list[str]:
    """Split a line of rules at commas, semicolons, quotes and spaces. A # starts a comment."""
    text, *_ = re.split("(?<!,[Nn])#", line)  # N# is a shape
    text = re.sub(rf"\s*(/|{SEPARATOR})\s*", r"\1", text)  # "B3 / S23" is one rule
    return re.findall(rf'{_WITH_COMMAS}|[^,;\s"]+', text, re.IGNORECASE)


def collect(folder: Folder, table: str, plot: str | None, partial: bool) -> None:
    """Write the table and the plot, and print a line for each combination."""
    if folder.design.schedule:
        all_means = collect_samples(folder, table, plot, partial)
        heading = ["rule", "size", "density", *CHANCES, "runs", "final density"]
        terminal.show_table([heading, *map(_row_over_time, all_means)])
        done = sum(means.runs for means in all_means)
        meaning = f"Means at generation {folder.design.max_generations}"
    else:
        summaries = collect_fates(folder, table, plot, partial)
        heading = ["rule", "size", "density", "runs", "unsettled", "lifetime", "final density"]
        terminal.show_table([heading, *map(_table_row, summaries)])
        if any(summary["unsettled"] == summary["runs"] for summary in summaries):
            print("Where no run settled, the density is that at the last generation.")
        done = sum(summary["runs"] for summary in summaries)
        meaning = "Means of settled runs"
    total = folder.design.total
    which = "Every run is" if done == total else f"{done:,} of {total:,} runs are done, and"
    print(f"{meaning}, with standard errors. {which} in {table}")


def _start_of_row(fields: Summary, *others: str) -> list[str]:
    size = f"{fields['width']}x{fields['height']}"
    return [fields["rule"], size, *(str(fields[name]) for name in ("density", *others))]


def _row_over_time(means: SampleMeans) -> list[str]:
    density, error = means.density
    final_density = _with_error(density[-1], error[-1], decimals=5)
    return [*_start_of_row(means.combination, *CHANCES), str(means.runs), final_density]


def _table_row(summary: Summary) -> list[str]:
    return [
        *_start_of_row(summary, "runs", "unsettled"),
        _with_error(summary["lifetime"], summary["lifetime_error"], decimals=1),
        _with_error(summary["final_density"], summary["final_density_error"], decimals=5),
    ]


def _with_error(mean: float, error: float, decimals: int) -> str:
    return f"{mean:.{decimals}f} +- {error:.{decimals}f}".replace("nan", "n/a")


def describe(design: Design) -> dict[str, object]:
    """A sweep's parameters, as `info` shows them."""
    common: dict[str, object] = {
        "sizes": _short_list([f"{width}x{height}" for height, width in design.shapes]),
        "densities": _short_list(design.densities),
        "rules": _short_list(design.rules),
        "runs": f"{design.runs} of each",
        "seed": design.seed,
        "boundary": str(design.edges),
    }
    if not design.schedule:
        return common | {"max generations": design.max_generations}
    return common | {
        "generations": design.max_generations,
        "samples": design.schedule.samples,
        "updates": _short_list(design.updates),
        "births": _short_list(design.births),
        "deaths": _short_list(design.deaths),
    }


def _short_list(values: Sequence[object]) -> str:
    listed = ", ".join(map(str, values[:_MAX_VALUES_LISTED]))
    unlisted = len(values) - _MAX_VALUES_LISTED
    return f"{listed} and {unlisted:,} more" if unlisted > 0 else listed
