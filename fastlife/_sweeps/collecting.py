"""Turning a sweep's chunks into one table, a summary of each combination, and a plot.

A sweep may be far larger than memory, so all three are made in one pass over its runs.
"""

import contextlib
import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np

from fastlife._files.disk import atomic, output
from fastlife._files.disk.atomic import StrPath
from fastlife._jobs.folder import Inventory
from fastlife._patterns.schedule import Schedule

from .folder import Folder
from .means import FateMeans, SampleMeans
from .plotting import SweepPlot, TimePlot
from .runs import Combination, Runs, Samples, Summary, columns_of, combinations


def collect_fates(
    folder: Folder, out: StrPath | None, plot: StrPath | None, partial: bool
) -> list[Summary]:
    """Write a sweep's table and plot, if they are wanted, and summarise each combination."""
    _check_outputs(folder, out, plot)
    figure = None if plot is None else SweepPlot(plot)
    summaries = []
    with _reading(folder, out, partial) as all_runs:
        for combination, parts in all_runs:
            means = FateMeans(combination)
            for runs in parts:
                means.add(runs)
                if figure:
                    figure.add(combination, runs.lifetime[runs.settled])
            if means.runs:
                summaries.append(means.summary())
    if figure:
        figure.save(summaries)
    return summaries


def collect_samples(
    folder: Folder, out: StrPath | None, plot: StrPath | None, partial: bool
) -> list[SampleMeans]:
    """Likewise for a sweep over time."""
    _check_outputs(folder, out, plot)
    figure = None if plot is None else TimePlot(plot)
    times = cast(Schedule, folder.design.schedule).times(0)
    all_means = []
    with _reading(folder, out, partial) as all_runs:
        for combination, parts in all_runs:
            means = SampleMeans(combination, times)
            for samples in parts:
                means.add(samples)
            if means.runs:
                all_means.append(means)
    if figure:
        figure.save(all_means)
    return all_means


def _check_outputs(folder: Folder, out: StrPath | None, plot: StrPath | None) -> None:
    folder.protect(folder.path, out, plot)
    if out is not None:
        output.check_table(out)
        atomic.check_writable(out)


@contextlib.contextmanager
def _reading(
    folder: Folder, out: StrPath | None, partial: bool
) -> Iterator[Iterable[tuple[Combination, Iterator[Any]]]]:
    """The `combinations`, whose rows go to the table `out` as they are read."""
    all_runs = combinations(Inventory(folder).check(partial))
    if out is None:
        yield all_runs
        return

    def written(combination: Combination, parts: Iterator[Any]) -> Iterator[Any]:
        for part in parts:
            write(_csv_rows(combination, part).encode())
            yield part

    with output.table(out) as write:
        write(_csv_line(columns_of(folder.design)).encode())
        yield ((combination, written(combination, parts)) for combination, parts in all_runs)


def _csv_line(fields: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(fields)
    return line.getvalue()


def _csv_rows(combination: Combination, runs: Runs | Samples) -> str:
    """The table's lines for some runs.

    Only their integers differ, so `csv` writes one line as a template. Filling that in is several
    times as fast as passing it every row.
    """
    template = _csv_line([*combination.values(), *["%d"] * len(runs)])
    rows = np.column_stack(runs)
    return (template * len(rows)) % tuple(rows.ravel().tolist())
