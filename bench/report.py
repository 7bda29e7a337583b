"""`report.md`: everything that a run measured, with the targets, for those who tune fastlife."""

from collections.abc import Callable, Iterator

from . import markdown
from .markdown import Line, number
from .results import Result, Run, Subject, Workload

_INTRODUCTION = """\
# Benchmark results

A ratio is the job's speed divided by its rival's: the median (and range) of alternating rounds.
A mean is geometric, and its range is that of its cases. Threads are ours, then the rival's."""


def page(run: Run) -> str:
    """The targets by subject, and then the measurements behind them."""
    text = markdown.paragraphs(
        _INTRODUCTION,
        markdown.machine_section(run),
        *(_subject_section(run, subject) for subject in Subject),
        _ceilings_section(run),
        *_case_sections(run),
        *(section for workload in Workload for section in _size_sections(run, workload)),
        markdown.missing_section(run),
    )
    return text + "\n"


def _subject_section(run: Run, subject: Subject) -> str:
    rows = [
        (line.job, line.row.against, line.threads, line.measured, _target(line))
        for line in markdown.lines(run, subject)
    ]
    columns = ["Job", "Against", "Threads", "Measured", "Target"]
    return markdown.section(subject.value, markdown.table(columns, rows))


def _target(line: Line) -> str:
    row = line.row
    if row.at_least is not None:
        target = f"≥ {number(row.at_least)}"
        met = line.value >= row.at_least
    elif row.at_most is not None:
        target = f"≤ {number(row.at_most)}"
        met = line.value <= row.at_most
    else:
        return ""
    return target if met else f"{target} **missed**"


def _ceilings_section(run: Run) -> str:
    rates = {
        result.rival.name: number(result.rival.rate / 1e9)
        for result in run.results
        if result.rival_is_ceiling
    }
    table = markdown.table(["Ceiling", "Billions of cells a second"], rates.items())
    return markdown.section("Ceilings", table)


def _case_sections(run: Run) -> Iterator[str]:
    """A table of the cases behind each mean and each worst. Those two may share their cases."""
    groups = {
        f"{row.job}, against {row.against}": results
        for row, results in markdown.results_by_row(run).items()
        if row.combine
    }
    columns = ["Case", "Threads", "Our ms a call", "Rival", "Its ms a call", "Ratio"]
    for heading, results in groups.items():
        rows = [
            (
                result.case,
                markdown.threads(result),
                number(1000 * result.ours.seconds),
                result.rival.name,
                number(1000 * result.rival.seconds),
                markdown.median_with_range(result.ratios),
            )
            for result in results
        ]
        yield markdown.section(heading, markdown.table(columns, rows))


def _size_sections(run: Run, workload: Workload) -> Iterator[str]:
    """Tables of every contender at every size. In these results, `ours` is the contender."""
    contenders = run.by_contender(workload)
    points = [result.point for results in contenders.values() for result in results]
    if not points:
        return
    sides = sorted({point.side for point in points})
    columns = ["Contender", "Threads", *(f"{side}²" for side in sides)]

    def section(what: str, show: Callable[[Result], str]) -> str:
        rows = []
        for name, results in contenders.items():
            cells = {result.point.side: show(result) for result in results}
            rows.append([name, results[0].ours.threads, *(cells.get(side, "") for side in sides)])
        return markdown.section(f"{points[0].title}: {what}", markdown.table(columns, rows))

    yield section("billions of cell updates a second", _billions)
    yield section("how many times as fast a `Board` is on one thread", _lead_of_board)
    if workload is Workload.LONG:
        yield section("milliseconds to pack or copy, left out of the above", _loading)


def _billions(result: Result) -> str:
    return number(result.ours.rate / 1e9)


def _lead_of_board(result: Result) -> str:
    return markdown.median_with_range([1 / ratio for ratio in result.ratios])


def _loading(result: Result) -> str:
    seconds = result.point.loading_seconds
    return "" if seconds is None else number(1000 * seconds)
