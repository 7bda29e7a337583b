"""Patterns as people type, print and export them."""

import csv
import io
import random
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import fastlife
from fastlife import Board, PatternError, Universe, load, loads

from .reference import GLIDER, picture
from .support import live_cells, soup


def drawn(dead, alive, between="", end=""):
    return lambda cells: "".join(
        between.join((dead, alive)[c] for c in row) + end + "\n" for row in cells
    )


def table(cells, names=None, separator=",", corner=""):
    header = separator.join([corner, *(names or map(str, range(cells.shape[1])))])
    return "\n".join(
        [header, *(separator.join(map(str, [n, *row])) for n, row in enumerate(cells))]
    )


def named(cells):
    return [f"c{n}" for n in range(cells.shape[1])]


def listed(template, header=""):
    return lambda cells: (
        header + "".join(template.format(*cell) for cell in sorted(live_cells(cells)))
    )


def binary(save):
    def write(cells):
        save(file := io.BytesIO(), cells)
        return file.getvalue()

    return write


def image(kind, mode="L"):
    return binary(
        lambda file, cells: Image.fromarray(255 - 255 * cells).convert(mode).save(file, kind)
    )


PAIRS = [
    ".#",
    "-X",
    " *",
    " 1",
    " #",
    "_x",
    "░█",
    "⬜⬛",
    "0#",
    ".@",
    "bo",
    ".$",
    ".1",
    " O",
    "0X",
    "□■",
]
STYLES = {
    **{
        f"{pair}{between}": drawn(*pair, between)
        for pair in PAIRS
        for between in ("", " ", ",", "\t")
    },
    "trimmed": lambda cells: "\n".join(
        line.rstrip() for line in drawn(" ", "#")(cells).split("\n")
    ),
    "sheet": drawn("", "X", ";"),
    "255": drawn("0", "255", ","),
    "titled": lambda cells: "My pattern\n# by me\n" + drawn(".", "#")(cells),
    "sized": lambda cells: "{} {}\n".format(*cells.shape) + drawn(".", "*")(cells),
    "sized grid": lambda cells: "{1}x{0}\n".format(*cells.shape) + drawn("0", "1", " ")(cells),
    "sized drawing": lambda cells: "{}\n{}\n".format(*cells.shape) + drawn("-", "#")(cells),
    "fenced": lambda cells: f"# Notes\n\nIt is:\n\n```text\n{drawn('.', '#')(cells)}```\nNice.",
    "pandas": table,
    "pandas names": lambda cells: table(cells, named(cells)),
    "pandas index": lambda cells: table(cells, named(cells), ";", "index"),
    "pandas printed": lambda cells: table(cells, None, "  ", " "),
    "list": lambda cells: f"board = {cells.tolist()}",
    "bools": lambda cells: str(cells.astype(bool).tolist()),
    "array": repr,
    "floats": lambda cells: str(cells.astype(float)),
    "strings": lambda cells: str(drawn(".", "#")(cells).split()),
    "characters": lambda cells: str(np.where(cells, "X", " ").tolist()),
    "x,y": listed("{1},{0}\n", "x,y\n"),
    "savetxt": listed("{:.18e} {:.18e}\n", "Cells,,\n,,\nr c\n"),
    "pandas gaps": lambda cells: table(cells, named(cells)).replace("\n1,", "\n,,\n1,"),
    "row col": listed("{} {}\n", "# row col\n"),
    "tuples": lambda cells: str(live_cells(cells)),
    "npz": binary(np.savez_compressed),
    "npy": binary(lambda file, cells: np.save(file, 255 * cells)),
    **{kind: image(kind) for kind in ("PNG", "GIF", "BMP", "TIFF", "PPM")},
    "1-bit PNG": image("PNG", "1"),
}


def cropped(world):
    return Universe(world).to_array().tolist()


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.filterwarnings("ignore")
def test_each_style_comes_back_exactly_or_is_refused(style):
    chance, refusals = random.Random(style), 0
    for seed in range(40):
        cells = soup((chance.randint(1, 9), chance.randint(2, 12)), seed, chance.uniform(0.2, 0.6))
        cells[chance.randrange(len(cells)), chance.randrange(cells.shape[1])] = 1
        try:
            found = Board.loads(STYLES[style](cells))
        except PatternError:
            refusals += 1
        else:
            assert cropped(live_cells(found)) == cropped(live_cells(cells)), STYLES[style](cells)
    assert refusals < (25 if style[0] == style[-1] == " " else 10)


@pytest.mark.parametrize(
    ("text", "world", "warning"),
    [
        ("4 5\n4 6\n", {(4, 5), (4, 6)}, "row and column"),
        ("[[4, 5], [4, 6]]", {(4, 5), (4, 6)}, "row and column"),
        ("2\n4 5\n4 6\n", {(4, 5), (4, 6)}, "row and column"),
        ("DLD\nDDD\n", {(0, 1)}, "took 'L' as alive"),
        ("oOo\nooo\n", {(0, 1)}, "took 'O' as alive"),
        ("#..#\n.O..\n", {(0, 1)}, "took line 1"),
        ("x = 3, y = 3\nbo$2bo$3", {(0, 1), (1, 2)}, "cut short"),
        ("  ██\n    ██\n██████", GLIDER, "two characters"),
        ("#####\n# A glider\n#####\n.O\n..O\nOOO", GLIDER, None),
        ("#MCell 4.00\n#GAME Life\n#RULE 23/3\n#D x\n#L .A$..\n#L A$3A", GLIDER, None),
        ("! by Bell\n3k1h@!\n.O\n2.O\n\n3O\n", picture(".O ..O . OOO"), None),
    ],
)
def test_doubts_are_voiced(text, world, warning):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        assert Universe.loads(text).cells() == world
    assert [warning in str(one.message) for one in heard] == [True] * bool(warning)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("010$\n001$\n111$", "not RLE"),
        ("x = 3, y = 3\n010\n001\n111", "not RLE"),
        ("* *\n* *\n", "alternate columns"),
        ("-X-\n.O.\n", "unexpected '-'"),
        ("#. #\n..#.\n", "third symbol"),
        ("2 2\n.#.\n..#\n###", "the size is '2 2', but 3 rows"),
        ("x,y\n0,0\n#DIV/0!,1\n", "line 3: expected a pair"),
        ("x,y\n0.5,1\n", "line 2: expected a pair"),
        ("x,y\n", "no coordinates"),
        ("0,1,0\n0,255,0", "found '255'"),
        ("local g = golly()\nlocal p = [[\n2o$2o!\n]]", "a script"),
        ('import golly\nrle = """\n2o$2o!\n"""', "a script"),
        ("<html>\n<pre>\n.O\n</pre>", "a script or a document"),
        ("A heading\n---------\n", "line"),
        ("```\n.O\n```\n```\nOO\n```", "several code blocks"),
        ("#MCell 4.00\n#GAME Generations\n#RULE 23/3/4\n#L A", "game 'Generations'"),
        ("!\n3O\n5k@!\nO", "dblife's commands"),
        pytest.param(binary(lambda file, _: np.savez(file, [[1]], [[0]]))(0), "2 arrays", id="npz"),
        pytest.param(image("JPEG")(soup((20, 20))), "more than two colours", id="jpeg"),
        pytest.param(image("PNG")(soup((20, 20)))[:-40], "damaged", id="short png"),
        pytest.param(b"P5 9000 9000 255\n", "limit of", id="huge image"),
    ],
)
def test_refusals(data, message):
    with pytest.raises(PatternError, match=message):
        loads(data)


def test_a_drawing_keeps_its_margins_on_a_board():
    for text in ("\n.....\n###..\n.....\n\n", "\n.....\nOOO\n.\n", "3 5\n.\n###\n"):
        assert Board.loads(text).to_array().tolist() == [[0] * 5, [1, 1, 1, 0, 0], [0] * 5]
    assert Board.loads("x = 9, y = 9\n2$2b3o!").shape == (1, 3)


def test_mcell_boards():
    board = loads("#MCell 4.00\n#RULE 23/36\n#BOARD 9x5\n#WRAP 1\n#L 3A")
    assert (board.shape, board.boundary, board.rule) == ((5, 9), "wrap", "B36/S23")
    assert live_cells(board) == {(2, 3), (2, 4), (2, 5)}


@pytest.mark.parametrize("shape", [(6, 9), (100, 40), (300, 250), (400, 600)])
def test_our_own_pictures(here, shape):
    board = Board(soup(shape))
    for name, scale in (("a.png", None), ("a.gif", None), ("a.png", 1), ("a.png", 3)):
        board.save(name, scale=scale)
        assert load(name) == board
    board.save("a.png")
    Image.open("a.png").save("early.png")  # which drops the note of its scale
    assert load("early.png") == board
    board.save("a.png", scale=0.5)
    with pytest.raises(PatternError, match="shaded"):
        load("a.png")


def test_flags_rescue_a_file(cli, here):
    (here / "odd.rle").write_text("x = 3, y = 1, rule = MyRule:T9,9\n3o!")
    assert "unsupported rule 'MyRule'" in cli("run odd.rle", 1)
    assert "B3678/S34678" in cli("run odd.rle --rule Day&Night")
    assert load("odd.rle", rule="high life") == loads("x = 3, y = 1, rule = HighLife:T9,9\n3o!")
    (here / "b0.rle").write_text("x = 3, y = 1, rule = B03/S23\n3o!")
    assert "--size" in cli("run b0.rle", 1)
    cli("run b0.rle --size 5 -o b0.pbm")
    assert_array_equal(
        load("b0.pbm"), fastlife.evolve(np.pad([[1] * 3], (2, 2))[:, 1:-1], rule="B03/S23")
    )


@pytest.mark.filterwarnings("ignore")
def test_peoples_files(patterns):
    folder = Path(patterns).parent / "inputs"
    if not folder.is_dir():
        pytest.skip("no folder of inputs beside the patterns")
    with open(folder / "expected.tsv", newline="") as file:
        for name, cells, _ in csv.reader(file, delimiter="\t"):
            if not cells.strip("#./"):
                found = Universe.load(folder / name).to_array()
                assert "/".join(drawn(".", "#")(found).split()) == cells, name


def warnings_of(text, **options):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        pattern = loads(text, **options)
    return pattern, [str(one.message) for one in heard]


GRID, DRAWING, RLE = "0,1,0\n0,0,1\n1,1,1\n", ".O.\n..O\nOOO\n", "x = 3, y = 3\nbo$2bo$3o!\n"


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
    pattern, heard = warnings_of(f"{line}\n{body}")
    assert live_cells(pattern) == GLIDER and pattern.rule == "B3/S23"
    assert len(heard) == 1 and f"ignored line 1, {line!r}" in heard[0]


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
    (heard,) = warnings_of(text)[1]
    assert f"ignored line {number}," in heard and "--rule or --boundary" in heard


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
    assert not warnings_of(text, **options)[1]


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
    heard = warnings_of(text)[1]
    assert any("took line 1" in one and "bounds all the others" in one for one in heard) == doubtful


@pytest.mark.parametrize("line", ["five,1", "five,5", "5 x", "5,", "4,5,6", "1.5;2"])
@pytest.mark.parametrize("above", ["", "7,7\n"])
def test_a_bad_value_under_a_header_is_blamed_on_the_list(above, line):
    with pytest.raises(PatternError, match=f"line {2 + bool(above)}: expected a pair"):
        loads(f"row,column\n{above}{line}\n4,5\n")


@pytest.mark.parametrize("rows", [["0,1,1"], ["0,1,1", "1,0,0"], ["0,1,1", "1,0,0", "1,1,0"]])
@pytest.mark.parametrize("names", ["a,b,c", "0,1,2"])
@pytest.mark.parametrize("index", ["", "index", "Unnamed: 0"])
def test_a_tables_index_may_come_last(rows, names, index):
    text = f"{names},{index}\n" + "".join(f"{row},{n}\n" for n, row in enumerate(rows))
    board, heard = warnings_of(text)
    assert board.dumps("csv").split() == rows and not heard


@pytest.mark.parametrize(
    ("text", "world", "warning"),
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
def test_a_list_may_have_more_columns(text, world, warning):
    universe, heard = warnings_of(text)
    assert universe.cells() == world
    assert [warning in one for one in heard] == [True] * bool(warning)


@pytest.mark.parametrize("text", ["1,\n,1\n", "My pattern,\n1,0\n0,1\n"])
def test_an_empty_last_cell_names_no_index(text):
    assert warnings_of(text)[0].to_array().tolist() == [[1, 0], [0, 1]]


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
