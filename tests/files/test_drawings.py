"""Reading patterns as people type, print and export them."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import fastlife
from fastlife import Board, PatternError, Universe, load, loads
from tests.files.support import assert_warned, bytes_of, load_with_warnings
from tests.reference import GLIDER, cornered, picture
from tests.support import live_cells, soup

# A style is a function from an array of cells to a file's content.


def drawn(dead, alive, between=""):
    """The style with a symbol for each cell."""

    def write(cells):
        rows = (between.join(alive if cell else dead for cell in row) for row in cells)
        return "".join(row + "\n" for row in rows)

    return write


def table(cells, names=None, separator=",", corner=""):
    """A table with a header and an index, as pandas writes it."""
    header = [corner, *(names or range(cells.shape[1]))]
    rows = [header, *([index, *row] for index, row in enumerate(cells))]
    return "\n".join(separator.join(map(str, row)) for row in rows)


def column_names(cells):
    return [f"c{n}" for n in range(cells.shape[1])]


def listed(template, header=""):
    """The style with a line for each live cell, made from its row and its column."""

    def write(cells):
        return header + "".join(template.format(*cell) for cell in sorted(live_cells(cells)))

    return write


def image(kind, mode="L"):
    """The style with a black pixel for each live cell."""

    def write(cells):
        return bytes_of(Image.fromarray(255 - 255 * cells).convert(mode).save, kind)

    return write


DEAD_AND_ALIVE = [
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
        for pair in DEAD_AND_ALIVE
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
    "pandas names": lambda cells: table(cells, column_names(cells)),
    "pandas index": lambda cells: table(cells, column_names(cells), ";", "index"),
    "pandas printed": lambda cells: table(cells, None, "  ", " "),
    "list": lambda cells: f"board = {cells.tolist()}",
    "bools": lambda cells: str(cells.astype(bool).tolist()),
    "array": repr,
    "floats": lambda cells: str(cells.astype(float)),
    "strings": lambda cells: str(drawn(".", "#")(cells).split()),
    "characters": lambda cells: str(np.where(cells, "X", " ").tolist()),
    "x,y": listed("{1},{0}\n", "x,y\n"),
    "savetxt": listed("{:.18e} {:.18e}\n", "Cells,,\n,,\nr c\n"),
    "pandas gaps": lambda cells: table(cells, column_names(cells)).replace("\n1,", "\n,,\n1,"),
    "row col": listed("{} {}\n", "# row col\n"),
    "tuples": lambda cells: str(live_cells(cells)),
    "npz": lambda cells: bytes_of(np.savez_compressed, cells),
    "npy": lambda cells: bytes_of(np.save, 255 * cells),
    **{kind: image(kind) for kind in ("PNG", "GIF", "BMP", "TIFF", "PPM")},
    "1-bit PNG": image("PNG", "1"),
}

# Where spaces are both the dead cells and the spacing, a small drawing is often ambiguous.
REFUSAL_LIMITS = {f"{pair} ": 25 for pair in DEAD_AND_ALIVE if pair.startswith(" ")}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.filterwarnings("ignore")
def test_each_style_comes_back_exactly_or_is_refused(style):
    chance = random.Random(style)
    refusals = 0
    for seed in range(40):
        height, width = chance.randint(1, 9), chance.randint(2, 12)
        cells = soup((height, width), seed, chance.uniform(0.2, 0.6))
        cells[chance.randrange(height), chance.randrange(width)] = 1
        content = STYLES[style](cells)
        try:
            found = Board.loads(content)
        except PatternError:
            refusals += 1
        else:
            assert cornered(live_cells(found)) == cornered(live_cells(cells)), content
    assert refusals < REFUSAL_LIMITS.get(style, 10)


@pytest.mark.parametrize(
    ("text", "cells", "warning"),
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
def test_a_warning_says_which_reading_was_taken_if_there_are_two(text, cells, warning):
    universe, messages = load_with_warnings(text, Universe.loads)
    assert universe.cells() == cells
    assert_warned(messages, warning)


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
        ("#MCell 4.00\n#GAME Margolus\n#RULE 23/3/4\n#L A", "game 'Margolus'"),
        ("!\n3O\n5k@!\nO", "dblife's commands"),
        pytest.param(bytes_of(np.savez, [[1]], [[0]]), "2 arrays", id="npz"),
        pytest.param(image("JPEG")(soup((20, 20))), "more than two colours", id="jpeg"),
        pytest.param(image("PNG")(soup((20, 20)))[:-40], "damaged", id="short png"),
        pytest.param(b"P5 9000 9000 255\n", "limit of", id="huge image"),
    ],
)
def test_ambiguous_text_and_other_kinds_of_file_are_refused(data, message):
    with pytest.raises(PatternError, match=message):
        loads(data)


def test_a_drawing_keeps_its_margins_on_a_board():
    for text in ("\n.....\n###..\n.....\n\n", "\n.....\nOOO\n.\n", "3 5\n.\n###\n"):
        assert Board.loads(text).to_array().tolist() == [[0] * 5, [1, 1, 1, 0, 0], [0] * 5]


def test_rle_is_cropped_to_its_cells_on_a_board():
    assert Board.loads("x = 9, y = 9\n2$2b3o!").shape == (1, 3)


def test_an_mcell_file_gives_its_size_edges_and_rule():
    board = loads("#MCell 4.00\n#RULE 23/36\n#BOARD 9x5\n#WRAP 1\n#L 3A")
    assert board.shape == (5, 9)
    assert board.boundary == "wrap"
    assert board.rule == "B36/S23"
    assert live_cells(board) == {(2, 3), (2, 4), (2, 5)}


@pytest.mark.parametrize("shape", [(6, 9), (100, 40), (300, 250), (400, 600)])
def test_our_own_pictures_load_as_the_board_unless_shaded(here, shape):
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


def test_a_given_rule_rescues_a_file_whose_own_is_unknown(cli, here):
    (here / "odd.rle").write_text("x = 3, y = 1, rule = MyRule:T9,9\n3o!")
    assert "unsupported rule 'MyRule'" in cli("run odd.rle", 1)
    assert "B3678/S34678" in cli("run odd.rle --rule Day&Night")
    assert load("odd.rle", rule="high life") == loads("x = 3, y = 1, rule = HighLife:T9,9\n3o!")


def test_a_size_rescues_a_file_whose_rule_has_b0(cli, here):
    (here / "b0.rle").write_text("x = 3, y = 1, rule = B03/S23\n3o!")
    assert "--size" in cli("run b0.rle", 1)
    cli("run b0.rle --size 5 -o b0.pbm")
    centred = np.zeros((5, 5), int)
    centred[2, 1:4] = 1
    assert_array_equal(load("b0.pbm"), fastlife.evolve(centred, rule="B03/S23"))


@pytest.mark.filterwarnings("ignore")
def test_real_files_in_informal_styles_load_as_drawn(patterns):
    folder = Path(patterns).parent / "inputs"
    if not folder.is_dir():
        pytest.skip("no folder of inputs beside the patterns")
    with open(folder / "expected.tsv", newline="") as file:
        for name, cells, _ in csv.reader(file, delimiter="\t"):
            if not cells.strip("#./"):
                found = Universe.load(folder / name).to_array()
                assert "/".join(drawn(".", "#")(found).split()) == cells, name
