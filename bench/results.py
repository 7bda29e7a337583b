"""What a run records: a `Result` for each benchmark, which names the rows that show it.

Every ratio is fastlife's speed divided by its rival's, so above 1 is a win. A figure is anything
else that is measured, such as bits of memory for each cell.
"""

import dataclasses
import enum
import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


class Subject(str, enum.Enum):
    """The headings of the report and the summary, in order."""

    ONE_GENERATION = "One generation"
    LONG_RUNS = "Long runs"
    RULES = "Rules and edges"
    FAMILIES = "More states and a longer range"
    STACKS = "Stacks"
    SAMPLING = "Sampling"
    SLEEPING = "Sleeping"
    PLANE = "The plane"
    SOUPS = "Soups"
    GPU = "The GPU"
    BUSY = "Busy machines"
    RESOURCES = "Memory and start-up"


class Combine(str, enum.Enum):
    """How a row that several benchmarks share makes one number of their ratios."""

    MEAN = "geometric mean"
    WORST = "worst"


@dataclass(frozen=True)
class Row:
    """A line of a table, and its target. A missed target is reported, and fails nothing."""

    subject: Subject
    job: str
    against: str = ""  # the rival; a figure has none
    unit: str = ""  # of a figure
    at_least: float | None = None
    at_most: float | None = None
    combine: Combine | None = None
    in_summary: bool = True  # false for rows that only help to tune fastlife

    def mean(self, at_least: float | None = None) -> "Row":
        """This row, showing the geometric mean of the cases that share it."""
        return dataclasses.replace(self, combine=Combine.MEAN, at_least=at_least)

    def worst(self, at_least: float | None = None) -> "Row":
        """This row, showing the worst of the cases that share it."""
        return dataclasses.replace(self, combine=Combine.WORST, at_least=at_least)


class Workload(str, enum.Enum):
    """The jobs that every contender does at every size."""

    CALLS = "calls"  # one generation a call, from fresh soup
    LONG = "long"  # many generations in one call, from fresh soup
    ASH = "ash"  # the same, from settled ash


@dataclass(frozen=True)
class Point:
    """A result's place in the tables and charts of speed against size."""

    workload: Workload
    side: int
    generations: int
    loading_seconds: float | None  # to pack or copy the board, which the rate leaves out

    @property
    def title(self) -> str:
        """What every contender was asked to do."""
        if self.workload is Workload.CALLS:
            return "One generation a call, from fresh soup"
        start = "settled ash" if self.workload is Workload.ASH else "fresh soup"
        return f"{self.generations} generations in one call, from {start}"


@dataclass(frozen=True)
class Speed:
    """How one trial did, in its median round."""

    name: str
    threads: str
    seconds: float  # for one call
    rate: float  # work a second


@dataclass(frozen=True)
class Result:
    """What one benchmark measured: either two speeds and their ratios, or a figure."""

    benchmark: str  # pytest's name for it, by which two runs are matched
    rows: Sequence[Row] = ()
    case: str = ""  # what sets it apart from others that share its rows
    ours: Speed | None = None
    rival: Speed | None = None
    ratios: Sequence[float] = ()  # one for each round
    figure: float | None = None
    point: Point | None = None
    rival_is_ceiling: bool = False

    @property
    def value(self) -> float:
        """The figure, or the median ratio."""
        return statistics.median(self.ratios) if self.figure is None else self.figure


@dataclass(frozen=True)
class Run:
    """Everything that one `python -m bench` found."""

    machine: dict[str, object]
    scale: str
    results: list[Result]
    skipped: list[str]  # why, such as a peer that is missing
    failed: list[str]  # benchmarks that raised an error or gave a wrong answer

    def save(self, path: Path) -> None:
        """Write it as JSON, for `--compare`."""
        path.write_text(json.dumps(dataclasses.asdict(self), indent=1), encoding="utf-8")

    def by_contender(self, workload: Workload) -> dict[str, list[Result]]:
        """Each contender's results for a workload, from the smallest board to the largest."""
        found: dict[str, list[Result]] = {}
        for result in self.results:
            if result.point and result.point.workload is workload:
                found.setdefault(result.ours.name, []).append(result)
        for results in found.values():
            results.sort(key=lambda result: result.point.side)
        return found
