"""Warnings and errors for files that may be misread."""

import re

import pytest

from fastlife import PatternError, Universe, loads
from tests.files.support import assert_warned, load_with_warnings
from tests.reference import GLIDER
from tests.support import live_cells

GRID = "0,1,0\n0,0,1\n1,1,1\n"
DRAWING = ".O.\n..O\nOOO\n"
RLE = "x = 3, y = 3\nbo$2bo$3o!\n"


@pytest.mark.parametrize("body", [GRID, DRAWING, "-X-\n--X\nXXX\n"])
@pytest.mark.parametrize(
    "line",
    [
        "boundary,wrap",
        "boundary,wrap,",
        "rule,B36/S23",
        "Rule;HighLife",
        "generation,100",
        "My pattern",
        "#R 23/36",
        "# boundary: wrap",
        "# runs in B36/S23",
        "# torus",
    ],
)
def test_a_line_that_is_ignored_is_named(line, body):
    pattern, messages = load_with_warnings(f"{line}\n{body}")
    assert live_cells(pattern) == GLIDER
    assert pattern.rule == "B3/S23"
    assert_warned(messages, f"ignored line 1, {line!r}")


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("!Rule: B36/S23\n" + DRAWING, 1),
        ("!Name: x\n!Rule: HighLife\n" + DRAWING, 2),
        (DRAWING + "!Rule: 23/36", 4),
        (Universe(GLIDER, rule="B36/S23").dumps("cells"), 1),
        ("boundary: wrap\n" + RLE, 1),
        ("#C rule: B36/S23\n" + RLE, 1),
        (RLE + "rule = B36/S23", 3),
        ("boundary,wrap\n0,1\n1,1\n", 1),
        ("rule,B36/S23\nx,y\n4,5\n", 1),
    ],
)
def test_a_setting_that_is_ignored_is_named_in_any_format(text, number):
    _, messages = load_with_warnings(text)
    assert_warned(messages, f"ignored line {number},")
    assert_warned(messages, "--rule or --boundary")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("!Rule: 23/3\n" + DRAWING, {}),
        ("!Rule: B36/S23\n" + DRAWING, {"rule": "B36/S23"}),
        ("# boundary: dead\n" + GRID, {}),
        ("a,b,c\n" + GRID, {}),
        ("sep=,\n" + GRID, {}),
        ("#R 23/36\n" + RLE, {}),
        ("#C Also in B36/S23\nx = 1, y = 1, rule = Life\no!", {}),
        ("#C boundary: wrap\nx = 1, y = 1, rule = B3/S23:T9,9\no!", {}),
    ],
)
def test_what_changes_nothing_is_not_remarked_on(text, options):
    _, messages = load_with_warnings(text, **options)
    assert messages == []


@pytest.mark.parametrize(
    ("text", "doubtful"),
    [
        ("8 8\n4 2\n4 3\n4 4\n", True),
        ("9,5\n4,2\n4,3\n4,8\n", True),
        ("4 5\n1 2\n4 3\n3 5\n", True),
        ("4 2\n4 3\n4 4\n", False),
        ("8 8\n-4 2\n", False),
        ("row,column\n8,8\n4,2\n", False),
        ("[(8, 8), (4, 2)]", False),
    ],
)
def test_a_first_pair_that_may_be_a_size_is_pointed_out(text, doubtful):
    _, messages = load_with_warnings(text)
    was_pointed_out = any(re.search("took line 1.*bounds all the others", one) for one in messages)
    assert was_pointed_out == doubtful


@pytest.mark.parametrize("line", ["five,1", "five,5", "5 x", "5,", "4,5,6", "1.5;2"])
@pytest.mark.parametrize(("above", "number"), [("", 2), ("7,7\n", 3)])
def test_a_bad_value_under_a_header_is_blamed_on_the_list(above, number, line):
    with pytest.raises(PatternError, match=f"line {number}: expected a pair"):
        loads(f"row,column\n{above}{line}\n4,5\n")


@pytest.mark.parametrize("rows", [["0,1,1"], ["0,1,1", "1,0,0"], ["0,1,1", "1,0,0", "1,1,0"]])
@pytest.mark.parametrize("names", ["a,b,c", "0,1,2"])
@pytest.mark.parametrize("index", ["", "index", "Unnamed: 0"])
def test_a_tables_index_may_come_last(rows, names, index):
    text = f"{names},{index}\n" + "".join(f"{row},{n}\n" for n, row in enumerate(rows))
    board, messages = load_with_warnings(text)
    assert board.dumps("csv").split() == rows
    assert messages == []


@pytest.mark.parametrize(
    ("text", "cells", "warning"),
    [
        ("row,column,value\n4,2,1\n4,3,0\n5,7,1\n", {(4, 2), (5, 7)}, None),
        ("alive;x;y\nTRUE;2;4\nFALSE;3;4\n", {(4, 2)}, None),
        ("row,column,value\n0,1,1\n1,1,0\n", {(0, 1)}, None),
        (",row,column\n0,4,2\n1,5,7\n", {(4, 2), (5, 7)}, None),
        ("row,column,\n4,2,0\n5,7,1\n", {(4, 2), (5, 7)}, None),
        ("row,column,\n4,2,\n5,7,\n", {(4, 2), (5, 7)}, None),
        ("   row  column\n0    4       2\n1    5       7\n", {(4, 2), (5, 7)}, None),
        ('row,column,note\n4,2,"the head, I think"\n5,7,\n', {(4, 2), (5, 7)}, "column 'note'"),
    ],
)
def test_a_list_may_have_more_columns(text, cells, warning):
    universe, messages = load_with_warnings(text)
    assert universe.cells() == cells
    assert_warned(messages, warning)


@pytest.mark.parametrize("text", ["1,\n,1\n", "My pattern,\n1,0\n0,1\n"])
def test_an_empty_last_cell_names_no_index(text):
    board, _ = load_with_warnings(text)
    assert board.to_array().tolist() == [[1, 0], [0, 1]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("body", [GRID, GRID.replace("0", ""), ".,O,.\n.,.,O\nO,O,O\n"])
def test_a_grid_whose_columns_are_letters_is_no_list(body):
    assert live_cells(loads("x,y,z\n" + body)) == GLIDER


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("4,2,1\n4,x,1", "line 3: expected a pair"),
        ("4,2,7", "line 2: found '7' under 'value'"),
        ("4,2,1\n4,3", "line 3: this row has 2 values"),
    ],
)
def test_a_list_with_more_columns_is_checked(rows, message):
    with pytest.raises(PatternError, match=message):
        loads(f"row,column,value\n{rows}")


@pytest.mark.parametrize(
    "text",
    ["5,5,5,6,5,7", "3 4 5\n6 7 8\n", "Prices\n$5.25, $6.99 (each)", "?!%& ()+", "Just words"],
)
def test_a_file_that_fits_no_format_is_told_which_there_are(text):
    with pytest.raises(PatternError, match=r"any known format: .* a pair of coordinates"):
        loads(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,0\n0,7,1", "found '7' in column 2"),
        (".O.\n.?O", "unexpected '?'"),
        ("bo$2bz$3o!", "'z'"),
    ],
)
def test_a_file_that_nearly_fits_one_is_told_its_fault(text, message):
    with pytest.raises(PatternError, match=re.escape(message)):
        loads(text)
