"""`summary.md`: the page for fastlife's users, which the docs include as it stands.

It shows wins and losses alike, and no targets.
"""

from . import charts, markdown
from .results import Run, Subject, Workload

TINY_WARNING = "At tiny sizes only the results mean anything, and not the times."

_HOW_TO_READ = """\
**Speed** is how many times as fast the job runs as what it is compared with, so below 1 it is the
slower of the two. It is the median of alternating rounds, with their range in brackets. A mean is
geometric, and its range is that of its cases. **Threads** are the job's, then those of the other
side. Boards hold random cells and have dead edges, under Life, unless a row says otherwise."""

_CHARTS = {Subject.ONE_GENERATION: Workload.CALLS, Subject.LONG_RUNS: Workload.LONG}


def page(run: Run) -> str:
    """The machine, and then a short table for each subject."""
    text = markdown.paragraphs(
        TINY_WARNING if run.scale == "tiny" else "",
        markdown.machine_section(run),
        _HOW_TO_READ,
        *(_subject_section(run, subject) for subject in Subject),
        markdown.missing_section(run),
    )
    return text + "\n"


def _subject_section(run: Run, subject: Subject) -> str:
    lines = [line for line in markdown.lines(run, subject) if line.row.in_summary]
    ratios = [
        (line.job, line.row.against, line.threads, line.measured)
        for line in lines
        if line.row.against
    ]
    figures = [(line.job, line.measured) for line in lines if not line.row.against]
    return markdown.section(
        subject.value,
        markdown.table(["Job", "Compared with", "Threads", "Speed"], ratios),
        markdown.table(["Quantity", "Measured"], figures),
        _chart_link(run, subject),
    )


def _chart_link(run: Run, subject: Subject) -> str:
    workload = _CHARTS.get(subject)
    if workload is None or not charts.lines_of(run, workload):
        return ""
    return f"![Cell updates a second against board size]({charts.file_name(workload)})"
