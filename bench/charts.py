"""Charts of cell updates a second against board size: one generation a call, and long runs."""

from pathlib import Path
from typing import NamedTuple

from .contenders import BY_NAME
from .internals import VECTOR_NAME
from .results import Result, Run, Workload

MOST_LINES = 6  # more cannot be told apart


class Style(NamedTuple):
    """How a contender is drawn. It looks the same in every chart."""

    label: str
    colour: str
    marker: str
    line: str = "dashed"


# The colours are Okabe and Ito's, which colour-blind readers can tell apart.
_STYLES = {
    "fastlife step": Style("fastlife.step on an array", "#56B4E9", "s", "solid"),
    "fastlife Board": Style(f"fastlife.Board, {VECTOR_NAME}", "#56B4E9", "D", "solid"),
    "fastlife Board, all threads": Style(f"fastlife.Board, {VECTOR_NAME}", "#0072B2", "o", "solid"),
    "lifealg": Style("lifealg, AVX2", "#D55E00", "^"),
    "plain bit-packed Numba": Style("Plain bit-packed Numba", "#009E73", "v"),
    "plain Numba": Style("Plain Numba loop", "#E69F00", "P"),
    "bgolly QuickLife": Style("Golly's QuickLife", "#CC79A7", "X"),
    "OpenCV boxFilter": Style("OpenCV boxFilter", "#CC79A7", "*"),
    "NumPy slices": Style("NumPy slices", "#777777", "."),
}

# fastlife as its users call it, and then the best peers. A user's own displace the last of these.
CHARTED = {
    Workload.CALLS: [
        "fastlife step",
        "fastlife Board, all threads",
        "plain bit-packed Numba",
        "plain Numba",
        "OpenCV boxFilter",
        "NumPy slices",
    ],
    Workload.LONG: [
        "fastlife Board, all threads",
        "fastlife Board",
        "lifealg",
        "plain bit-packed Numba",
        "plain Numba",
        "bgolly QuickLife",
    ],
}


def file_name(workload: Workload) -> str:
    """The name of a workload's chart."""
    return f"{workload.value}.png"


def lines_of(run: Run, workload: Workload) -> list[list[Result]]:
    """The results along each line of a chart."""
    measured = run.by_contender(workload)
    guests = [name for name in measured if name not in BY_NAME]
    regulars = [name for name in CHARTED[workload] if name in measured]
    return [measured[name] for name in [*guests, *regulars][:MOST_LINES]]


def draw(run: Run, folder: Path) -> None:
    """Write each chart that the run has results for."""
    for workload in CHARTED:
        lines = lines_of(run, workload)
        if lines:
            _draw_chart(lines, folder / file_name(workload))


def _draw_chart(lines: list[list[Result]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 4.4), layout="constrained")
    axes = figure.subplots()
    # The legend is in the order of the lines' right-hand ends.
    for index, results in enumerate(sorted(lines, key=lambda line: -line[-1].ours.rate)):
        contender = results[0].ours
        style = _STYLES.get(contender.name) or Style(contender.name, "black", f"${index + 1}$")
        threads = "1 thread" if contender.threads == "1" else f"{contender.threads} threads"
        axes.loglog(
            [result.point.side for result in results],
            [result.ours.rate / 1e9 for result in results],
            label=f"{style.label}\n({threads})",
            color=style.colour,
            marker=style.marker,
            linestyle=style.line,
            linewidth=2,
        )

    points = [result.point for results in lines for result in results]
    sides = sorted({point.side for point in points})
    axes.set_xticks(sides, [f"{side}²" for side in sides])
    axes.set_xticks([], minor=True)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(title=points[0].title, xlabel="Board size", ylabel="Billions of cell updates a second")
    axes.grid(color="0.92")
    figure.legend(loc="outside right center", frameon=False, labelspacing=1.2, handlelength=3)
    figure.savefig(path, dpi=100)
