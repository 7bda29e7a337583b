"""Turning a sweep's chunks into one table, a summary of each combination, and a plot.

A sweep may be far larger than memory, so all three are made in one pass over its runs.
"""

import contextlib
import csv
import io
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastlife._files.disk import atomic, output
from fastlife._jobs.folder import Inventory

from .folder import Folder
from .plotting import SweepPlot
from .runs import COLUMNS, Combination, Runs, Summary, combinations


def collect_sweep(
    folder: Folder, out: atomic.StrPath | None, plot: atomic.StrPath | None, partial: bool
) -> list[Summary]:
    """Write a sweep's table and plot, if they are wanted, and summarise each combination."""
    folder.protect(folder.path, out, plot)
    if out is not None:
        output.check_table(out)
        atomic.check_writable(out)
    figure = None if plot is None else SweepPlot(plot)
    inventory = Inventory(folder).check(partial)

    summaries = []
    with contextlib.nullcontext() if out is None else output.table(out) as write:
        if write:
            write(_csv_line(COLUMNS).encode())
        for combination, parts in combinations(inventory):
            statistics = _Statistics(combination)
            for runs in parts:
                statistics.add(runs)
                if figure:
                    figure.add(combination, runs.lifetime[runs.settled])
                if write:
                    write(_csv_rows(combination, runs).encode())
            if statistics.runs:
                summaries.append(statistics.summary())
    if figure:
        figure.save(summaries)
    return summaries


def _csv_line(fields: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(fields)
    return line.getvalue()


def _csv_rows(combination: Combination, runs: Runs) -> str:
    """The table's lines for some runs.

    Only their integers differ, so `csv` writes one line as a template. Filling that in is several
    times as fast as passing it every row.
    """
    template = _csv_line([*combination, *["%d"] * len(Runs._fields)])
    rows = np.column_stack(runs)
    return (template * len(rows)) % tuple(rows.ravel().tolist())


class _Statistics:
    """The running means of one combination."""

    def __init__(self, combination: Combination) -> None:
        self._combination = combination
        self._lifetime = _Mean()
        self._settled_density = _Mean()
        self._unsettled_density = _Mean()
        self.runs = 0

    def add(self, runs: Runs) -> None:
        density = runs.population / (self._combination.width * self._combination.height)
        self._lifetime.add(runs.lifetime[runs.settled])
        self._settled_density.add(density[runs.settled])
        self._unsettled_density.add(density[~runs.settled])
        self.runs += len(density)

    def summary(self) -> Summary:
        any_settled = self._settled_density.count > 0
        final_density = self._settled_density if any_settled else self._unsettled_density
        return {
            **self._combination._asdict(),
            "runs": self.runs,
            "unsettled": self._unsettled_density.count,
            **self._lifetime.fields("lifetime"),
            **final_density.fields("final_density"),
            **self._unsettled_density.fields("unsettled_density"),
        }


class _Mean:
    """A mean and its standard error, updated an array at a time by Chan's pairwise formula."""

    def __init__(self) -> None:
        self.count = 0
        self._mean = 0.0
        self._squares = 0.0  # the sum of squared differences from the mean

    def add(self, values: Any) -> None:
        count = len(values)
        if not count:
            return
        mean = float(values.mean())
        squares = float(((values - mean) ** 2).sum())
        shift = mean - self._mean
        total = self.count + count
        self._squares += squares + shift**2 * self.count * count / total
        self._mean += shift * count / total
        self.count = total

    def fields(self, name: str) -> Summary:
        """The mean and its error, as fields of a summary. Either is NaN with too few values."""
        mean = self._mean if self.count else math.nan
        error = math.nan
        if self.count > 1:
            variance = self._squares / (self.count - 1)
            error = math.sqrt(variance / self.count)
        return {name: mean, f"{name}_error": error}
