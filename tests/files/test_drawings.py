"""Reading patterns as people type, print and export them."""

import csv
import io
import random
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import fastlife
from fastlife import Board, PatternError, Universe, load, loads
from tests.reference import GLIDER, picture
from tests.support import live_cells, soup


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
