"""Numbers, tables and rows as Markdown, for the report, the summary and comparisons."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .results import Combine, Result, Row, Run, Subject


def number(value: float) -> str:
    """A number to three significant digits, with no exponent unless it is huge or minute."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,g}"


def with_range(middle: float, values: Sequence[float]) -> str:
    """A number, followed by the range of the values that it stands for, if there are several."""
    if len(values) < 2:
        return number(middle)
    return f"{number(middle)} ({number(min(values))}–{number(max(values))})"


def median_with_range(values: Sequence[float]) -> str:
    """Such as `1.5 (1.2–1.9)`."""
    return with_range(statistics.median(values), values)


def threads(result: Result) -> str:
    """Our threads and then the rival's, such as `all : 1`. A figure has none."""
    return f"{result.ours.threads} : {result.rival.threads}" if result.ours else ""


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table, or nothing if it has no rows."""
    body = [_table_line(row) for row in rows]
    if not body:
        return ""
    return "\n".join([_table_line(columns), "|---" * len(columns) + "|", *body])


def _table_line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def paragraphs(*texts: str) -> str:
    """The texts that are not empty, with blank lines between them."""
    return "\n\n".join(text for text in texts if text)


def section(heading: str, *texts: str) -> str:
    """Some texts under a heading, or nothing if they are all empty."""
    body = paragraphs(*texts)
    return f"## {heading}\n\n{body}" if body else ""


def machine_section(run: Run) -> str:
    """The machine, and the size of the run."""
    facts = [*run.machine.items(), ("size of run", run.scale)]
    return section("The machine", table(["", ""], facts))


def missing_section(run: Run) -> str:
    """What the run did not measure, and why."""
    reasons = [*run.skipped, *(f"`{benchmark}` failed" for benchmark in run.failed)]
    return section("Not measured", "\n".join(f"- {reason}" for reason in reasons))


class Line(NamedTuple):
    """A row with its measurement filled in."""

    row: Row
    job: str
    threads: str
    value: float
    measured: str  # the value, with its range or its unit


def results_by_row(run: Run) -> dict[Row, list[Result]]:
    """Each row, in the order of the run, with the results that share it."""
    found: dict[Row, list[Result]] = {}
    for result in run.results:
        for row in result.rows:
            found.setdefault(row, []).append(result)
    return found


def lines(run: Run, subject: Subject) -> list[Line]:
    """The lines of one subject's table."""
    found = []
    for row, results in results_by_row(run).items():
        if row.subject is not subject:
            continue
        if row.combine is Combine.MEAN:
            found.append(_mean_line(row, results))
        elif row.combine is Combine.WORST:
            found.append(_worst_line(row, results))
        else:
            found += [_plain_line(row, result) for result in results]
    return found


def _plain_line(row: Row, result: Result) -> Line:
    measured = f"{with_range(result.value, result.ratios)} {row.unit}".rstrip()
    return Line(row, row.job, threads(result), result.value, measured)


def _mean_line(row: Row, results: list[Result]) -> Line:
    values = [result.value for result in results]
    mean = statistics.geometric_mean(values)
    job = f"{row.job}: mean of {len(results)}"
    return Line(row, job, threads(results[0]), mean, with_range(mean, values))


def _worst_line(row: Row, results: list[Result]) -> Line:
    worst = min(results, key=lambda result: result.value)
    job = f"{row.job}: {worst.case}"
    if len(results) > 1:
        job = f"{row.job}: worst of {len(results)} ({worst.case})"
    return _plain_line(row, worst)._replace(job=job)
