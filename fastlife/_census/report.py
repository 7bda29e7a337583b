"""A census as a table: rows for Python, a CSV file, and a picture of the objects."""

import csv
import io
from collections import defaultdict
from typing import Any

from fastlife._classics import object_name
from fastlife._files.disk import atomic, output
from fastlife._jobs.folder import Inventory
from fastlife._objects.searcher import Haul

from .folder import Folder
from .jobs import Census, census_of
from .picture import Picture

_COLUMNS = ("apgcode", "name", "count", "frequency", "samples")
_UNSETTLED = "unsettled"  # stands for the apgcode of soups that neither settle nor grow linearly


def rows_of(census: Census) -> list[dict[str, Any]]:
    """A row for each object, commonest first, and then one for each kind of unsettled soup."""
    total = census.counts.total()
    rows = [
        _row(code, count, frequency=count / total, seeds=census.samples[code])
        for code, count in census.counts.items()
    ]
    unsettled = defaultdict(list)
    for seed, growth in census.unsettled.items():
        unsettled[growth or _UNSETTLED].append(seed)
    for code, seeds in sorted(unsettled.items()):
        rows.append(_row(code, len(seeds), frequency=None, seeds=seeds))
    return rows


def _row(code: str, count: int, frequency: float | None, seeds: list[str]) -> dict[str, Any]:
    values = (code, object_name(code), count, frequency, seeds)
    return dict(zip(_COLUMNS, values, strict=True))


def stored_census(folder: Folder, partial: bool) -> Census:
    """The census of all that a folder holds. An unfinished one is refused, unless `partial`."""
    inventory = Inventory(folder).check(partial)
    total = Haul()
    for chunk in folder.chunks():
        if chunk.name in inventory.sound:
            total.add_haul(folder.read(chunk))
    return census_of(total, folder.design.seed)


class Report:
    """The files that were asked for. Their paths are checked at once, before any work is done."""

    def __init__(self, table: atomic.StrPath | None, plot: atomic.StrPath | None) -> None:
        if table is not None:
            output.check_table(table)
            atomic.check_writable(table)
        self._table = table
        self._picture = None if plot is None else Picture(plot)

    def write(self, census: Census) -> None:
        """Write each of the files."""
        rows = rows_of(census)
        if self._table is not None:
            with output.table(self._table) as write:
                write(_as_csv(rows).encode())
        if self._picture is not None:
            self._picture.save(rows)


def _as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        seeds = " ".join(row["samples"])
        writer.writerow(row | {"samples": _escape_formula(seeds)})
    return text.getvalue()


def _escape_formula(field: str) -> str:
    """Put a quote before a field that a spreadsheet would otherwise run as a formula."""
    if field.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + field
    return field
