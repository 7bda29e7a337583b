"""Cell updates a second against board size: one generation a call, and long runs."""

from pathlib import Path

from .report import Entry, by_contender, work_of


def draw(results: Entry, folder: Path) -> None:
    """Write `calls.png` and `long.png`, on logarithmic axes. A contender has one colour in both."""
    from matplotlib import colormaps
    from matplotlib.figure import Figure

    entries = [benchmark["extra_info"] for benchmark in results["benchmarks"]]
    names = dict.fromkeys(
        name for table in ("long", "calls") for name in by_contender(entries, table)
    )
    blues = iter(zip(colormaps["Blues"]([1.0, 0.45, 0.6, 0.7, 0.8, 0.9]), "osv^DP", strict=True))
    others = iter(colormaps["tab10"].colors[1:] * 9)
    styles = {
        name: dict(zip(("color", "marker"), next(blues), strict=True), lw=2, ms=4)
        if name.startswith("fastlife")
        else {"color": next(others), "marker": ".", "lw": 1.2, "ls": "--"}
        for name in names
    }
    for table in ("calls", "long"):
        if not (series := by_contender(entries, table)):
            continue
        figure = Figure(figsize=(9, 4.4), layout="constrained")
        axes = figure.subplots()
        for name, row in sorted(series.items(), key=lambda item: -item[1][max(item[1])]["rate"]):
            threads = next(iter(row.values()))["threads"]
            label = (
                f"{name.removesuffix(', all threads')} ({threads} thread{'s' * (threads != '1')})"
            )
            rates = [row[side]["rate"] for side in sorted(row)]
            axes.loglog(sorted(row), rates, label=label, **styles[name])
        sides = sorted({side for row in series.values() for side in row})
        axes.set_xticks(sides, [f"{side}²" for side in sides])
        axes.set_xticks([], minor=True)
        axes.set(xlabel="board size", ylabel="cell updates a second", title=work_of(entries, table))
        axes.grid(color="0.92")
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(folder / f"{table}.png", dpi=100)
