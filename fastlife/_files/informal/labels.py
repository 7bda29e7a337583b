"""Removing a table's labels, which are not cells: its header row and its index column.

pandas writes both unless it is told not to:

    ,0,1,2
    0,0,1,0
    1,0,0,1

A header with words in it has already been skipped as a title. One that only numbers the columns,
as above, is still the first row.
"""

from .fields import Row, indent_of, number_in, split_at_any

INDEX_NAMES = ("", "index", "unnamed: 0", "row", "id")


def counts_up(labels: list[str]) -> bool:
    """Whether some fields count up from 0 or from 1."""
    return any(labels == list(map(str, range(first, first + len(labels)))) for first in (0, 1))


def without_labels(rows: list[Row], raw_lines: list[str], skipped: int) -> list[Row]:
    """Only the cells of the rows that follow the first `skipped` lines of a file."""
    title = raw_lines[skipped - 1] if skipped else ""
    cells = _without_later_index(rows, title)
    if cells is not None:
        return cells
    return _without_numbered_header(_without_first_index(rows, raw_lines, skipped))


def _without_column(rows: list[Row], column: int) -> list[Row]:
    return [Row(number, fields[:column] + fields[column + 1 :]) for number, fields in rows]


def _without_blank_rows(rows: list[Row]) -> list[Row]:
    return [row for row in rows if "".join(row.fields).strip()]


def _without_later_index(rows: list[Row], title: str) -> list[Row] | None:
    """The cells of a table whose index is not its first column, if this is such a table."""
    rows = _without_blank_rows(rows)
    readings = [(split_at_any(title), rows)]
    if rows:
        first_row = rows[0].fields
        if counts_up([name.strip() for name in first_row if number_in(name) is not None]):
            readings.append((first_row, rows[1:]))

    for header, body in readings:
        if not body or any(len(row.fields) != len(header) for row in body):
            continue
        names = [name.strip().lower() for name in header]
        indexes = [column for column, name in enumerate(names) if name in INDEX_NAMES]
        if len(indexes) != 1 or indexes == [0]:
            continue
        (column,) = indexes
        if len(names) == 2 and not names[column]:  # just a title or a row, and an empty field
            continue
        if counts_up([row.fields[column].strip() for row in body]):
            return _without_column(body, column)
    return None


def _first_column(rows: list[Row]) -> list[str]:
    return [fields[0].strip() if len(fields) > 1 else "" for _, fields in rows]


def _is_header_over_index(line: str, body: list[Row], raw_lines: list[str]) -> bool:
    """Whether a line names each column of the body but the first, as pandas saves or prints it."""
    labels = _first_column(body)
    cells_per_row = len(body[0].fields) - 1
    corner, *names = split_at_any(line)
    if not names:  # a printed table, whose corner is only spaces
        is_indented = indent_of(line) > indent_of(raw_lines[body[0].number - 1])
        return is_indented and len(line.split()) == cells_per_row and counts_up(labels)
    corner = corner.strip().lower()
    if corner not in INDEX_NAMES or len(names) != cells_per_row:
        return False
    are_distinct = all(labels) and len(set(labels)) == len(labels)
    return are_distinct and (counts_up(labels) or not corner)


def _without_first_index(rows: list[Row], raw_lines: list[str], skipped: int) -> list[Row]:
    """Drop the first column if it labels the rows, along with any header that is still there."""
    has_zeros = any(field.strip() == "0" for row in rows for field in row.fields)
    if has_zeros:
        rows = _without_blank_rows(rows)  # dead cells are spelled out, so these are not cells
    if not rows:
        return rows

    first, *others = rows
    numbers_columns = counts_up([field.strip() for field in first.fields if field.strip()])
    may_be_header = has_zeros and others and numbers_columns
    if may_be_header and _is_header_over_index(raw_lines[first.number - 1], others, raw_lines):
        return _without_column(others, 0)
    if skipped and _is_header_over_index(raw_lines[skipped - 1], rows, raw_lines):
        return _without_column(rows, 0)
    if len(rows) > 2 and counts_up(_first_column(rows)):  # it reaches 2, which is not a cell
        return _without_column(rows, 0)
    return rows


def _without_numbered_header(rows: list[Row]) -> list[Row]:
    """Drop a first row that numbers the columns. If its corner is empty, drop that column too."""
    if len(rows) < 2:
        return rows
    first, *others = rows
    names = [field.strip() for field in first.fields]
    if names[:1] == [""]:
        names = names[1:]
        others = _without_column(others, 0)
    could_be_cells = set(names) <= {"0", "1"}
    return others if counts_up(names) and not could_be_cells else rows
