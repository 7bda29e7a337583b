"""`collect`: a sweep's chunks as one table, with a summary and a plot."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fastlife._files import atomic, output
from fastlife._model.aliases import Ints

from .folder import Folder

HEADER = (
    "rule,width,height,boundary,density,run,seed,"
    "initial_population,settled,lifetime,period,population"
)
Summary = dict[str, Any]

_MOST_NAMED = 20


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


class _Reader:
    """The stored rows of one size, handed out in order."""

    def __init__(self, folder: Folder, shape: tuple[int, int]) -> None:
        self._chunks = (folder.read(c) for c in folder.design.chunks() if c.shape == shape)
        self._left = np.empty((0, 0), np.int64)

    def take(self, count: int) -> Iterator[Ints]:
        while count:
            if not self._left.size:
                self._left = next(self._chunks)
            piece, self._left = self._left[:, :count], self._left[:, count:]
            count -= piece.shape[1]
            yield piece


def _check_complete(folder: Folder) -> None:
    problems = filter(None, map(folder.problem, folder.design.chunks()))
    if named := list(itertools.islice(problems, _MOST_NAMED)):
        more = sum(1 for _ in problems)
        heading = (
            f"{folder.path} lacks {len(named) + more:,} chunks; run the sweep again to make them"
        )
        raise ValueError("\n  ".join([heading, *named, *[f"and {more:,} more"] * bool(more)]))


def _summaries(
    folder: Folder,
    table: Callable[[bytes], object] | None,
    on_lifetimes: Callable[[Summary, Ints], None],
) -> Iterator[Summary]:
    design = folder.design
    readers = {shape: _Reader(folder, shape) for shape in design.shapes}
    combinations = itertools.product(design.rules, design.shapes, enumerate(design.densities))
    for rule, (height, width), (index, density) in combinations:
        summary: Summary = {"rule": str(rule), "width": width, "height": height}
        summary |= {"boundary": str(design.edges), "density": density}
        start = ",".join(map(str, summary.values()))
        lifetime, final, done = _Mean(), _Mean(), 0
        for initial, lifetimes, periods, populations in readers[height, width].take(design.runs):
            settled, repeats = periods > 0, np.arange(done, done + len(periods), dtype=np.int64)
            done += len(periods)
            lifetime.add(lifetimes[settled])
            final.add(populations[settled] / (height * width))
            on_lifetimes(summary, lifetimes[settled])
            if table:
                seeds = design.seeds((height, width), np.full_like(repeats, index), repeats)
                rows = np.transpose(
                    [repeats, seeds, initial, settled, lifetimes, periods, populations]
                )
                lines = (start + ",%d" * 7 + "\n") * len(rows)
                table((lines % tuple(rows.ravel().tolist())).encode())
        summary |= {"runs": done, "unsettled": done - lifetime.count}
        yield summary | lifetime.named("lifetime") | final.named("final_density")


def collect(
    folder: atomic.StrPath, out: atomic.StrPath | None = None, *, plot: atomic.StrPath | None = None
) -> list[Summary]:
    """Summarise a finished sweep, writing each run to the CSV file `out` and a picture to `plot`.

    Returns a dict for each combination: rule, width, height, boundary, density, runs, unsettled,
    and over the settled runs the mean lifetime and final_density, with their standard errors as
    lifetime_error and final_density_error. Missing or damaged chunks raise `ValueError`.
    """
    sweep, chart = Folder(folder), None
    for path in filter(None, (out, plot)):
        sweep.protect(path)
    if out is not None:
        output.check_table(out)
        atomic.check_writable(out)
    if plot is not None:
        from .plotting import Chart

        chart = Chart(plot)
    _check_complete(sweep)
    with contextlib.nullcontext() if out is None else output.table(out) as table:
        if table:
            table(HEADER.encode() + b"\n")
        summaries = list(_summaries(sweep, table, chart.add if chart else lambda *_: None))
    if chart:
        chart.save(summaries)
    return summaries
