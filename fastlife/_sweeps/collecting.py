"""A sweep's chunks as one table, with a summary and a plot."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from fastlife._files import atomic, output
from fastlife._jobs.folder import Stock
from fastlife._model.aliases import Ints

from .folder import Folder
from .runs import MEASURES, Combination, Summary, combinations


class _Mean:
    """A mean and its standard error, gathered a batch at a time."""

    def __init__(self) -> None:
        self.count, self._mean, self._squares = 0, 0.0, 0.0

    def add(self, values: Any) -> None:
        if count := len(values):
            mean, total = float(values.mean()), self.count + count
            shift = mean - self._mean
            self._squares += (
                float(((values - mean) ** 2).sum()) + shift**2 * self.count * count / total
            )
            self._mean, self.count = self._mean + shift * count / total, total

    def named(self, name: str) -> Summary:
        variance = self._squares / (self.count - 1) if self.count > 1 else math.nan
        error = math.sqrt(variance / self.count) if self.count else math.nan
        return {name: self._mean if self.count else math.nan, f"{name}_error": error}


def _summaries(
    stored: Stock[Folder],
    table: Callable[[bytes], object] | None,
    on_lifetimes: Callable[[Summary, Ints], None],
) -> Iterator[Summary]:
    for combination, pieces in combinations(stored):
        summary, cells = combination._asdict(), combination.width * combination.height
        fields = (f'"{field}"' if "," in field else field for field in map(str, combination))
        line = ",".join([*fields, *["%d"] * len(MEASURES)]) + "\n"
        lifetime, final, at_cap = _Mean(), _Mean(), _Mean()
        for piece in pieces:
            *_, lifetimes, periods, populations = piece
            settled = periods > 0
            lifetime.add(lifetimes[settled])
            final.add(populations[settled] / cells)
            at_cap.add(populations[~settled] / cells)
            on_lifetimes(summary, lifetimes[settled])
            if table:
                table((line * len(periods) % tuple(piece.T.ravel().tolist())).encode())
        if runs := final.count + at_cap.count:
            summary |= {"runs": runs, "unsettled": at_cap.count} | lifetime.named("lifetime")
            summary |= (final if final.count else at_cap).named("final_density")
            yield summary | at_cap.named("unsettled_density")


def collect_sweep(
    sweep: Folder, out: atomic.StrPath | None, plot: atomic.StrPath | None, partial: bool
) -> list[Summary]:
    """Write a sweep's table and plot, and return a summary of each combination."""
    chart = None
    sweep.protect(sweep.path, out, plot)
    if out is not None:
        output.check_table(out)
        atomic.check_writable(out)
    if plot is not None:
        from .plotting import Chart

        chart = Chart(plot)
    stored = Stock(sweep).check(partial)
    with contextlib.nullcontext() if out is None else output.table(out) as table:
        if table:
            table(",".join(Combination._fields + MEASURES).encode() + b"\n")
        summaries = list(_summaries(stored, table, chart.add if chart else lambda *_: None))
    if chart:
        chart.save(summaries)
    return summaries
