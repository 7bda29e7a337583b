"""The plots of sweeps, each of which has a few panels."""

import math
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from fastlife._files.disk import atomic
from fastlife._jobs.figures import Figure
from fastlife._model.aliases import Ints

from .means import SampleMeans
from .runs import CHANCES, Combination, Summary

_MAX_CURVES = 10  # Matplotlib has this many colours, so any more are pooled and drawn in grey
_OTHERS = "others"  # the label of those
_MAX_TIME_CURVES = 200  # curves against time; of more, an even selection is drawn
_MAX_TICKS = 9  # on the axis of sizes
_PANEL_WIDTH = 5.5  # inches
_PANEL_HEIGHT = 4.2
_LEGEND_BESIDE = {
    "frameon": False,
    "fontsize": "small",
    "loc": "upper left",
    "bbox_to_anchor": (1, 1),
}
_LABELLED = ("rule", "width", "height", "density", *CHANCES)  # where they differ between curves

# Four bins for each doubling of the lifetime, as far as whole numbers allow.
_BIN_EDGES = np.unique(np.rint(2 ** np.arange(0, 61, 0.25, dtype=float)))


class _Point(NamedTuple):
    x: float
    y: float
    y_error: float


class SweepPlot(Figure):
    """Lifetimes, the final density against the initial one, and any lifetimes against the size.

    Lifetimes are binned as they are added, so its memory does not grow with the runs.
    """

    def __init__(self, path: atomic.StrPath) -> None:
        super().__init__(path)
        self._histograms: dict[str, Any] = defaultdict(lambda: np.zeros(len(_BIN_EDGES) - 1))

    def add(self, combination: Combination, lifetimes: Ints) -> None:
        """Count the lifetimes of some settled runs."""
        label = _label_or_others(_rule_and_size(combination), self._histograms)
        counts, _ = np.histogram(lifetimes.clip(min=1), _BIN_EDGES)  # a log scale has no 0
        self._histograms[label] += counts

    def save(self, summaries: list[Summary]) -> None:
        """Draw the panels, and write the file."""
        sizes = {(summary["width"], summary["height"]) for summary in summaries}
        count = 3 if len(sizes) > 1 else 2
        self.figure.set_size_inches(_PANEL_WIDTH * count, _PANEL_HEIGHT)
        lifetime_axes, density_axes, *size_axes = self.figure.subplots(ncols=count)
        self._draw_lifetimes(lifetime_axes)
        self._draw_densities(density_axes, summaries)
        for axes in size_axes:
            _draw_sizes(axes, summaries)
        self.write()

    def _draw_lifetimes(self, axes: Any) -> None:
        used_bins = np.flatnonzero(sum(self._histograms.values()))
        start, stop = (used_bins[0], used_bins[-1] + 1) if used_bins.size else (0, 1)
        for label, counts in self._histograms.items():
            fractions = counts[start:stop] / max(1, counts.sum())
            axes.stairs(fractions, _BIN_EDGES[start : stop + 1], label=label, **_style(label))
        axes.set(xscale="log", xlabel="lifetime (generations)", ylabel="share of settled runs")
        if self._histograms:
            axes.legend(frameon=False)

    def _draw_densities(self, axes: Any, summaries: list[Summary]) -> None:
        curves = defaultdict(list)
        for summary in summaries:
            # The curves match the histograms, so that one legend serves both panels.
            label = _rule_and_size(summary)
            if label not in self._histograms:
                label = _OTHERS
            curves[label].append(
                _Point(summary["density"], summary["final_density"], summary["final_density_error"])
            )
        _draw_curves(axes, curves)

        mostly_unsettled = [row for row in summaries if 2 * row["unsettled"] > row["runs"]]
        if mostly_unsettled:
            initial = [row["density"] for row in mostly_unsettled]
            final = [row["unsettled_density"] for row in mostly_unsettled]
            crosses = axes.plot(initial, final, "kx", label="unsettled runs, where most are")
            axes.legend(handles=crosses, frameon=False)
        axes.set(xlabel="initial density", ylabel="mean final density")


class TimePlot(Figure):
    """Density against time, and the final density against each chance that is swept."""

    def save(self, all_means: list[SampleMeans]) -> None:
        """Draw the panels, and write the file."""
        combinations = [means.combination for means in all_means]
        varied = [name for name in _LABELLED if len({each[name] for each in combinations}) > 1]
        swept = [name for name in CHANCES if name in varied] or ["density"]
        self.figure.set_size_inches(_PANEL_WIDTH * (1 + len(swept)), _PANEL_HEIGHT)
        time_axes, *final_axes = self.figure.subplots(ncols=1 + len(swept))
        _draw_against_time(time_axes, all_means, varied)
        for axes, name in zip(final_axes, swept, strict=True):
            _draw_finals(axes, all_means, name, [other for other in varied if other != name])
        self.write()


def _draw_against_time(axes: Any, all_means: list[SampleMeans], varied: list[str]) -> None:
    """The colours run through the combinations in order, so the legend needs only some."""
    from matplotlib import colormaps

    drawn = _evenly_chosen(all_means, _MAX_TIME_CURVES)
    lines = []
    for n, means in enumerate(drawn):
        density, _ = means.density
        colour = colormaps["viridis"](n / len(drawn))
        lines += axes.plot(means.times, density, c=colour, label=_label(means.combination, varied))
    axes.set_xscale("symlog", linthresh=1, linscale=0.3)  # which has a place for generation 0
    axes.set(xlim=(0, None), ylim=(0, None), xlabel="generation", ylabel="mean density")
    if varied:
        axes.legend(handles=_evenly_chosen(lines, _MAX_CURVES), **_LEGEND_BESIDE)


def _draw_finals(axes: Any, all_means: list[SampleMeans], swept: str, varied: list[str]) -> None:
    curves: dict[str, list[_Point]] = defaultdict(list)
    for means in all_means:
        density, error = means.density
        label = _label_or_others(_label(means.combination, varied), curves)
        curves[label].append(_Point(means.combination[swept], density[-1], error[-1]))
    _draw_curves(axes, curves)
    name = f"chance of {swept}" if swept in CHANCES else "initial density"
    axes.set(xlabel=name, ylabel="mean final density")
    if varied:
        axes.legend(**_LEGEND_BESIDE)


def _label(combination: Combination, names: list[str]) -> str:
    return ", ".join(f"{name} {combination[name]}" for name in names)


def _evenly_chosen(items: list[Any], most: int) -> list[Any]:
    places = np.linspace(0, len(items) - 1, min(most, len(items)), dtype=np.int64)
    return [items[place] for place in places]


def _draw_sizes(axes: Any, summaries: list[Summary]) -> None:
    curves: dict[str, list[_Point]] = defaultdict(list)
    for summary in summaries:
        if summary["lifetime"] > 0:
            label = _label_or_others(f"{summary['rule']}, density {summary['density']}", curves)
            side = math.sqrt(summary["width"] * summary["height"])
            curves[label].append(_Point(side, summary["lifetime"], summary["lifetime_error"]))
    _draw_curves(axes, {label: sorted(points) for label, points in curves.items()})
    axes.set(xlabel="side (square root of the cells)", ylabel="mean lifetime of settled runs")
    if not curves:
        return
    axes.set(xscale="log", yscale="log")
    sides = sorted({point.x for points in curves.values() for point in points})
    tick_spacing = len(sides) // _MAX_TICKS + 1
    axes.set_xticks(sides[::tick_spacing], minor=False)
    axes.set_xticks([], minor=True)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.legend(**_LEGEND_BESIDE)


def _draw_curves(axes: Any, curves: dict[str, list[_Point]]) -> None:
    for label, points in curves.items():
        x, y, y_error = np.transpose(points)
        line_format = "." if label == _OTHERS else ".-"  # pooled points are not joined up
        axes.errorbar(x, y, y_error, fmt=line_format, label=label, **_style(label))


def _rule_and_size(summary: Summary) -> str:
    return f"{summary['rule']}, {summary['width']}×{summary['height']}"


def _label_or_others(label: str, labels_in_use: Collection[str]) -> str:
    has_own_curve = label in labels_in_use or len(labels_in_use) < _MAX_CURVES
    return label if has_own_curve else _OTHERS


def _style(label: str) -> dict[str, Any]:
    return {"color": "0.7", "zorder": 0} if label == _OTHERS else {}
