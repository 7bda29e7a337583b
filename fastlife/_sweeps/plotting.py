"""The picture of a sweep: lifetimes, final against initial density, and lifetime against size."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from fastlife._files import atomic
from fastlife._jobs.figures import Figure
from fastlife._model.aliases import Ints

from .runs import Summary

_MOST_SERIES = 10  # beyond this, rules and sizes are pooled
_EDGES = np.unique(np.rint(2 ** np.arange(0, 61, 0.25, dtype=float)))
_OTHERS = "others"

Point = tuple[float, float, float]  # x, y and y's error


def _pooled(label: str, series: Collection[str]) -> str:
    return label if label in series or len(series) < _MOST_SERIES else _OTHERS


def _style(label: str) -> dict[str, Any]:
    return {"color": "0.7", "zorder": 0} if label == _OTHERS else {}


def _label(summary: Summary) -> str:
    return "{rule}, {width}×{height}".format(**summary)


class Chart(Figure):
    """Gathers histograms, in memory that does not grow with the runs."""

    def __init__(self, path: atomic.StrPath) -> None:
        super().__init__(path)
        self._counts: dict[str, Any] = defaultdict(lambda: np.zeros(len(_EDGES) - 1))

    def add(self, summary: Summary, lifetimes: Ints) -> None:
        """Count some lifetimes of one combination."""
        self._counts[_pooled(_label(summary), self._counts)] += np.histogram(
            lifetimes.clip(1), _EDGES
        )[0]

    def save(self, summaries: list[Summary]) -> None:
        """Draw and write the picture."""
        drawings = [self._draw_lifetimes, self._draw_densities]
        if len({(summary["width"], summary["height"]) for summary in summaries}) > 1:
            drawings.append(_draw_sizes)
        self.figure.set_size_inches(5.5 * len(drawings), 4.2)
        for draw, axes in zip(drawings, self.figure.subplots(1, len(drawings)), strict=True):
            draw(axes, summaries)
        self.write()

    def _draw_lifetimes(self, axes: Any, summaries: list[Summary]) -> None:
        used = np.flatnonzero(sum(self._counts.values()))
        first, last = (used[0], used[-1] + 1) if used.size else (0, 1)
        for label, counts in self._counts.items():
            shares = counts[first:last] / max(1, counts.sum())
            axes.stairs(shares, _EDGES[first : last + 1], label=label, **_style(label))
        axes.set(xscale="log", xlabel="lifetime (generations)", ylabel="share of settled runs")
        if self._counts:
            axes.legend(frameon=False)

    def _draw_densities(self, axes: Any, summaries: list[Summary]) -> None:
        series = defaultdict(list)
        for summary in summaries:
            point = summary["density"], summary["final_density"], summary["final_density_error"]
            series[_label(summary) if _label(summary) in self._counts else _OTHERS].append(point)
        _draw_series(axes, series)
        if unsettled := [s for s in summaries if 2 * s["unsettled"] > s["runs"]]:
            points = np.transpose([(s["density"], s["unsettled_density"]) for s in unsettled])
            axes.plot(*points, "kx", label="unsettled runs, where most are")
            axes.legend(handles=axes.lines[-1:], frameon=False)
        axes.set(xlabel="initial density", ylabel="mean final density")


def _draw_sizes(axes: Any, summaries: list[Summary]) -> None:
    series: dict[str, list[Point]] = defaultdict(list)
    for summary in summaries:
        if summary["lifetime"] > 0:
            label = "{rule}, density {density}".format(**summary)
            side = math.sqrt(summary["width"] * summary["height"])
            point = side, summary["lifetime"], summary["lifetime_error"]
            series[_pooled(label, series)].append(point)
    _draw_series(axes, {label: sorted(points) for label, points in series.items()})
    axes.set(xlabel="side (square root of the cells)", ylabel="mean lifetime of settled runs")
    if series:
        axes.set(xscale="log", yscale="log")
        sides = sorted({point[0] for points in series.values() for point in points})
        axes.set_xticks(sides[:: len(sides) // 9 + 1], minor=False)
        axes.set_xticks([], minor=True)
        axes.xaxis.set_major_formatter("{x:.0f}")
        axes.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))


def _draw_series(axes: Any, series: dict[str, list[Point]]) -> None:
    for label, points in series.items():
        axes.errorbar(
            *np.transpose(points), fmt="." if _style(label) else ".-", label=label, **_style(label)
        )
