"""A census as rows: for Python, for a CSV file, and for a sheet of drawings."""

import csv
import io
from typing import Any

from fastlife._classics import object_name
from fastlife._files import atomic, output
from fastlife._jobs.folder import Stock
from fastlife._objects.searcher import Haul

from .folder import Folder
from .jobs import Census, census_of

COLUMNS = ("apgcode", "name", "count", "frequency", "samples")
UNSETTLED = "unsettled"  # stands for the apgcode of soups that have none


def rows_of(census: Census) -> list[dict[str, Any]]:
    """A row for each object, commonest first; then one for each kind of unsettled soup."""
    total, kinds = census.counts.total(), dict[str, list[str]]()
    rows = [(code, n, n / total, census.samples[code]) for code, n in census.counts.items()]
    for seed, growth in census.unsettled.items():
        kinds.setdefault(growth or UNSETTLED, []).append(seed)
    others = [(code, len(seeds), None, seeds) for code, seeds in sorted(kinds.items())]
    return [
        dict(zip(COLUMNS, (code, object_name(code), *rest), strict=True))
        for code, *rest in (*rows, *others)
    ]


def stored_census(folder: Folder, partial: bool) -> Census:
    """All that a folder has."""
    stock, haul = Stock(folder).check(partial), Haul()
    for chunk in folder.chunks():
        if chunk.name in stock.sound:
            haul += folder.read(chunk)
    return census_of(haul, folder.design.seed)


class Report:
    """The files that were asked for, which are checked before there is anything to write."""

    def __init__(self, table: atomic.StrPath | None, plot: atomic.StrPath | None) -> None:
        self._table, self._sheet = table, None
        if table is not None:
            output.check_table(table)
            atomic.check_writable(table)
        if plot is not None:
            from .picture import Sheet

            self._sheet = Sheet(plot)

    def write(self, census: Census) -> None:
        """Write them."""
        rows = rows_of(census)
        if self._table is not None:
            lines = csv.DictWriter(text := io.StringIO(), COLUMNS, lineterminator="\n")
            lines.writeheader()
            lines.writerows(row | {"samples": _as_text(" ".join(row["samples"]))} for row in rows)
            with output.table(self._table) as write:
                write(text.getvalue().encode())
        if self._sheet:
            self._sheet.save(rows)


def _as_text(field: str) -> str:
    """A field that a spreadsheet will not run as a formula."""
    return "'" * field.lstrip().startswith(("=", "+", "-", "@")) + field
