"""`python -m bench --compare OLD.json NEW.json`: two runs side by side, such as two commits'."""

import json
import statistics
from pathlib import Path
from typing import Any, NamedTuple

from . import markdown
from .markdown import number

_HOW_TO_READ = """\
Each change is the new number divided by the old, so for speeds and ratios, above 1 is better.
A machine's speed drifts between runs. Where the rival is not fastlife itself, the change in the
ratio against it is the steadier guide."""


class _Measured(NamedTuple):
    """One benchmark's rate and median ratio, or else its figure."""

    rate: float | None
    value: float


def page(old_path: Path, new_path: Path) -> str:
    """Tables of the benchmarks that both runs have."""
    old = _read(old_path)
    new = _read(new_path)
    speeds = []
    figures = []
    for name, before in old.items():
        if name not in new:
            continue
        after = new[name]
        values = [number(before.value), number(after.value), _change(before.value, after.value)]
        if before.rate is None:
            figures.append([name, *values])
        else:
            speeds.append([name, _change(before.rate, after.rate), *values])

    speed_columns = ["Benchmark", "Change in speed", "Old ratio", "New ratio", "Change in ratio"]
    return markdown.paragraphs(
        _HOW_TO_READ,
        markdown.table(speed_columns, speeds),
        markdown.table(["Benchmark", "Old figure", "New figure", "Change"], figures),
        f"Benchmarks in only one of the runs: {len(old.keys() ^ new.keys())}",
    )


def _change(old: float, new: float) -> str:
    return number(new / old) if old else ""


def _read(path: Path) -> dict[str, _Measured]:
    """A run's measurements by name. The suite of older commits writes pytest-benchmark's JSON."""
    try:
        run = json.loads(path.read_text(encoding="utf-8"))
        if "benchmarks" in run:
            return {entry["name"]: _from_notes(entry["extra_info"]) for entry in run["benchmarks"]}
        return {result["benchmark"]: _from_result(result) for result in run["results"]}
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not the JSON of a run") from error


def _from_result(result: dict[str, Any]) -> _Measured:
    if result["figure"] is not None:
        return _Measured(rate=None, value=result["figure"])
    return _Measured(result["ours"]["rate"], statistics.median(result["ratios"]))


def _from_notes(notes: dict[str, Any]) -> _Measured:
    if "value" in notes:
        return _Measured(rate=None, value=notes["value"])
    return _Measured(notes["rate"], statistics.median(notes["ratios"]))
