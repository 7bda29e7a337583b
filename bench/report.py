"""Tables from pytest-benchmark's JSON."""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

Entry = dict[str, Any]


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}" if value >= 1e-4 else f"{value:.2e}"


def _spread(ratios: Sequence[float]) -> str:
    return f"{_figure(statistics.median(ratios))} ({_figure(min(ratios))}–{_figure(max(ratios))})"


def _table(heading: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    body = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    lines = [f"## {heading}", "", "| " + " | ".join(columns) + " |", "|---" * len(columns) + "|"]
    return "\n".join([*lines, *body, ""]) if body else ""


def _verdict(entry: Entry) -> tuple[str, str, str, str]:
    values = [entry["value"]] if "value" in entry else entry["ratios"]
    if "at_most" in entry and "ratios" in entry:  # a ratio of times, not of rates
        values = [1 / value for value in values]
    middle, target = statistics.median(values), ""
    if entry.get("at_least"):
        target = f"≥ {entry['at_least']}" + " **missed**" * (middle < entry["at_least"])
    if "at_most" in entry:
        target = f"≤ {entry['at_most']}" + " **missed**" * (middle > entry["at_most"])
    threads = f"{entry['threads']} : {entry['rival_threads']}" if "rival" in entry else ""
    return entry["title"], threads, _spread(values) if len(values) > 1 else _figure(middle), target


def _median(entry: Entry) -> float:
    return statistics.median(entry["ratios"])


def _targets(entries: list[Entry]) -> Iterator[Entry]:
    """The rows with a title, then the `mean` or the `worst` of each group that shares one."""
    yield from (entry for entry in entries if "title" in entry)
    for kind in ("mean", "worst"):
        for title, target in dict.fromkeys(
            tuple(entry[kind]) for entry in entries if kind in entry
        ):
            group = [entry for entry in entries if entry.get(kind, [None])[0] == title]
            row = min(group, key=_median) | {"at_least": target}
            if kind == "mean":
                mean = statistics.geometric_mean(map(_median, group))
                yield row | {"title": f"{title}: geometric mean", "value": mean}
            else:
                yield row | {"title": f"{title}: at worst ({row['case']})"}


def _of(entries: list[Entry], table: str) -> list[Entry]:
    return [entry for entry in entries if entry.get("table") == table]


def by_contender(entries: list[Entry], table: str) -> dict[str, dict[int, Entry]]:
    """A table's entries, by name and then by side."""
    series: dict[str, dict[int, Entry]] = {}
    for entry in _of(entries, table):
        series.setdefault(entry["name"], {})[entry["side"]] = entry
    return series


def work_of(entries: list[Entry], table: str) -> str:
    """What every contender in a table was asked to do."""
    generations = _of(entries, table)[0]["generations"]
    work = "One generation a call" if table == "calls" else f"{generations} generations in one call"
    return f"{work}, from {'settled ash' if table == 'ash' else 'fresh soup'}"


def _contenders(entries: list[Entry], table: str) -> Iterator[str]:
    series = by_contender(entries, table)
    sides = sorted({side for row in series.values() for side in row})
    views = {
        "billions of cell updates a second": lambda entry: _figure(entry["rate"] / 1e9),
        "how many times faster a one-thread `Board` is": lambda entry: _spread(
            [1 / ratio for ratio in entry["ratios"]]
        ),
        "milliseconds to pack or copy, left out of the above": lambda entry: (
            _figure(1e3 * entry["loading"]) if entry["loading"] else ""
        ),
    }
    for heading, show in list(views.items())[: 3 if table == "long" else 2] if series else ():
        rows = (
            [name, row[min(row)]["threads"], *(show(row[n]) if n in row else "" for n in sides)]
            for name, row in series.items()
        )
        columns = ["Contender", "Threads", *(f"{side}²" for side in sides)]
        yield _table(f"{work_of(entries, table)}: {heading}", columns, rows)


def markdown(results: Entry, machine: dict[str, object], skipped: Iterable[str]) -> str:
    """The whole report."""
    entries = [benchmark["extra_info"] for benchmark in results["benchmarks"]]
    ceilings = {e["rival"]: e["rival_rate"] for e in entries if "ceiling" in e}
    patterns = (
        (
            e["case"],
            f"{e['generations']:,}",
            f"{e['threads']} : {e['rival_threads']}",
            _figure(1 / e["rate"]),
            e["rival"],
            _figure(1 / e["rival_rate"]),
            _spread(e["ratios"]),
        )
        for e in _of(entries, "patterns")
    )
    auto = ((e["case"], e["rival"], _spread(e["ratios"])) for e in _of(entries, "auto"))
    loop = (
        (e["side"], e["kernel"], _figure(1e6 * e["side"] ** 2 / e["rate"]), _spread(e["ratios"]))
        for e in _of(entries, "loop")
    )
    sections = [
        "# Benchmark results\n\nRatios are the median (and range) of alternating rounds.\n",
        _table("Machine", ["", ""], machine.items()),
        _table(
            "Targets",
            ["Benchmark", "Threads", "Measured", "Target"],
            map(_verdict, _targets(entries)),
        ),
        _table(
            "Ceilings",
            ["", "Billions of cells a second"],
            ((n, _figure(r / 1e9)) for n, r in ceilings.items()),
        ),
        _table("`step` against the plain loop", ["Side", "Kernel", "µs a call", "Ratio"], loop),
        *(text for table in ("calls", "long", "ash") for text in _contenders(entries, table)),
        _table(
            "Patterns",
            ["File", "Generations", "Threads", "Our seconds", "Peer", "Its seconds", "Ratio"],
            patterns,
        ),
        _table("`auto`", ["Size × generations", "Best forced kernel", "Ratio"], auto),
        _table("Skipped", ["Reason"], ([reason] for reason in skipped)),
    ]
    return "\n".join(filter(None, sections))
