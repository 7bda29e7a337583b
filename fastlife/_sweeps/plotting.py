"""The picture of a sweep: the distribution of lifetimes, and final against initial density."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from fastlife._files import atomic
from fastlife._model.aliases import Ints

_FORMATS = (".png", ".svg", ".pdf")
_MOST_SERIES = 10  # beyond this, rules and sizes are pooled
_EDGES = np.unique(np.rint(2 ** np.arange(0, 61, 0.25, dtype=float)))


def _label(summary: dict[str, Any]) -> str:
    return "{rule}, {width}×{height}".format(**summary)


class Chart:
    """Gathers histograms, in memory that does not grow with the runs."""

    def __init__(self, path: atomic.StrPath) -> None:
        try:
            from matplotlib.figure import Figure
        except ImportError:
            raise ImportError(
                "plotting needs matplotlib, which comes with the 'plot' extra"
            ) from None
        if Path(path).suffix.lower() not in _FORMATS:
            raise ValueError(f"the plot's name must end in {', '.join(_FORMATS)}, not {path}")
        atomic.check_writable(path)
        self._path, self._figure = Path(path), Figure(figsize=(11, 4.2), layout="constrained")
        self._counts: dict[str, Any] = defaultdict(lambda: np.zeros(len(_EDGES) - 1))

    def add(self, summary: dict[str, Any], lifetimes: Ints) -> None:
        """Count some lifetimes of one combination."""
        label = _label(summary)
        pooled = label not in self._counts and len(self._counts) >= _MOST_SERIES
        self._counts["others" if pooled else label] += np.histogram(lifetimes.clip(1), _EDGES)[0]

    def save(self, summaries: list[dict[str, Any]]) -> None:
        """Draw and write the picture."""
        lifetimes, densities = self._figure.subplots(1, 2)
        series = defaultdict(list)
        for summary in summaries:
            point = summary["density"], summary["final_density"], summary["final_density_error"]
            series[_label(summary) if _label(summary) in self._counts else "others"].append(point)
        used = np.flatnonzero(sum(self._counts.values()))
        first, last = (used[0], used[-1] + 1) if used.size else (0, 1)
        for label, counts in self._counts.items():
            colour = {"color": "0.7", "zorder": 0} if label == "others" else {}
            shares = counts[first:last] / max(1, counts.sum())
            lifetimes.stairs(shares, _EDGES[first : last + 1], label=label, **colour)
            x, y, error = np.transpose(series[label])
            densities.errorbar(x, y, error, fmt="." if colour else ".-", **colour)
        lifetimes.set(xscale="log", xlabel="lifetime (generations)", ylabel="share of settled runs")
        densities.set(xlabel="initial density", ylabel="mean final density")
        lifetimes.legend(frameon=False)
        with atomic.replacing(self._path) as file:
            self._figure.savefig(file, format=self._path.suffix[1:].lower(), dpi=120)
