"""Saving patterns and loading them again."""

import os
import pickle
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from PIL import Image

from fastlife import Board, Universe, load
from tests.reference import ACORN, GLIDER, board_after, moved
from tests.support import (
    LOPSIDED,
    TWISTS,
    boundaries,
    fitted,
    live_cells,
    random_rule,
    rules,
    rules_without_b0,
    seeds,
    sides,
    soup,
)

needs_golly = pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")

# Plaintext does not keep a rule, so loading warns of the comment in which we mention it.
ignore_our_plaintext_comment = pytest.mark.filterwarnings(
    r"ignore:\w\.cells. ignored line 1, '!Generation [^']*'; for another rule:UserWarning"
)


def assert_loads_as(name, pattern):
    loaded = load(name)
    assert loaded == pattern
    assert loaded.generation == pattern.generation


@ignore_our_plaintext_comment
@given(seeds, rules_without_b0, st.integers(0, 3), st.sampled_from([0, -77, 2**62, -(10**30)]))
@settings(max_examples=20)
def test_universes_survive_a_round_trip(here, seed, rule, n, origin):
    universe = Universe.from_array(
        soup((1 + seed % 70, 131), seed), origin=(origin, 9 - origin), rule=rule
    )
    universe.step(n)
    assert universe.generation == n
    for name in ("u.rle", "u.mc", "U.RLE.gz"):
        universe.save(name)
        assert_loads_as(name, universe)
    universe.save("u.lif")
    assert load("u.lif").cells() == universe.cells()
    if universe.population:  # an empty one has no bounds to make an array of
        for name in ("u.cells", "u.npy", "u.pbm", "u.json", "u.csv"):
            universe.save(name)
            assert_array_equal(load(name).to_array(), universe.to_array())


@ignore_our_plaintext_comment
@given(sides, sides, seeds, rules, boundaries, st.integers(0, 3))
@settings(max_examples=25)
def test_boards_survive_a_round_trip(here, height, width, seed, rule, boundary, n):
    board = Board(soup((height, width), seed), rule=rule, boundary=boundary)
    board.step(n)
    assert board.generation == n
    for name in ("b.rle", "b.mc", "b.pbm", "b.pbm.gz"):
        board.save(name)
        assert_loads_as(name, board)
    for name in ("b.npy", "b.npy.gz", "b.json", "b.csv"):
        board.save(name)
        assert load(name) == Board(board)
    for name in ("b.cells", "b.lif"):
        board.save(name)
        assert load(name).cells() == live_cells(board)
    _, _, from_rule_on = (here / "b.rle").read_text().partition("rule")
    _, *body_lines = from_rule_on.splitlines()
    assert max(map(len, body_lines)) <= 70
    assert_array_equal(np.load("b.npy"), board)
    assert_array_equal(np.asarray(Image.open("b.pbm")) == 0, board)


FAR_APART = GLIDER | moved(ACORN, 2**40, -(2**50))


@pytest.mark.parametrize("name", ["u.rle", "u.mc", "u.lif"])
def test_sparse_formats_hold_empty_and_far_flung_universes(here, name):
    for cells in (set(), FAR_APART):
        Universe(cells).save(name)
        assert load(name).cells() == cells
    assert os.listdir() == [name]


def test_plaintext_refuses_a_far_flung_universe_and_leaves_the_old_file(here):
    Universe().save("u.cells")
    with pytest.raises(ValueError, match="limited to 2\\^32"):
        Universe(FAR_APART).save("u.cells")
    assert load("u.cells").cells() == set()
    assert os.listdir() == ["u.cells"]


def test_an_unknown_suffix_or_a_missing_folder_is_refused(here):
    with pytest.raises(ValueError, match="must end in"):
        Universe().save("u.doc")
    with pytest.raises(FileNotFoundError, match=r"missing/u\.rle"):
        Universe().save("missing/u.rle")


@needs_golly
@pytest.mark.parametrize(
    "name",
    [
        "p.rle",
        "p.mc",
        "p.cells",
        "p.lif",
        pytest.param("p.rle.gz", marks=pytest.mark.slow),
        "p.mc.gz",
    ],
)
def test_golly_reads_what_we_write(here, name):
    cells = soup((41, 70), 2)
    cases = [Universe.from_array(cells, origin=(-9, 100))]
    if "rle" in name or "mc" in name:
        cases += [Board(cells), Board(cells, boundary="wrap", rule="B36/S23")]
    if "rle" in name:
        cases.append(Board(cells, boundary="wrap", rule="B013/S23"))
    for pattern in cases:
        pattern.save(name)
        pattern.step(100)
        algorithm = "HashLife" if "mc" in name else "QuickLife"
        command = ["bgolly", "-a", algorithm, "-m", "100", name]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        assert output.splitlines()[-1] == f"100: {pattern.population:,}"


@pytest.mark.parametrize("kind", ["rle", "cells", "lif", "mc", "json", "csv"])
def test_dumps_gives_the_files_text_which_loads_as_either_class(here, kind):
    for pattern in (Universe(GLIDER), Board(Universe(GLIDER))):
        pattern.save(f"p.{kind}")
        text = pattern.dumps(kind)
        assert text == (here / f"p.{kind}").read_text()
        assert Universe.loads(text) == Universe.load(f"p.{kind}") == Universe(GLIDER)
        assert Board.loads(text, rule="Maze") == Board(Universe(GLIDER), rule="B3/S12345")


def test_dumps_refuses_a_binary_format():
    with pytest.raises(ValueError, match="format must be one of 'rle'"):
        Board(Universe(GLIDER)).dumps("png")


@needs_golly
@pytest.mark.parametrize("kind", [*TWISTS, "wrap", "dead"])
def test_golly_steps_what_we_write_as_the_reference_does(here, kind):
    families = ["MAP", "MAP", "", "V", "H"]
    for seed, family in enumerate(families, 5 * len(kind)):
        shape, boundary = fitted(kind, 12 + seed % 2, 18 + seed % 2)
        rule = random_rule(seed, family)
        cells = soup(shape, seed)
        Board(cells, rule=rule, boundary=boundary).save("in.rle")
        subprocess.run("bgolly -q -q -a HashLife -m 4 -o out.mc in.rle".split(), check=True)
        assert_array_equal(load("out.mc"), board_after(cells, 4, rule, boundary))


@pytest.mark.parametrize("kind", ["klein", "alive", "mirror", "wrap,dead", *TWISTS])
def test_edges_and_rules_survive_saving(here, kind):
    shape, boundary = fitted(kind, 6, 8)
    board = Board(soup(shape), rule=LOPSIDED, boundary=boundary)
    assert pickle.loads(pickle.dumps(board)) == board
    assert Board(board.to_array(), rule=board.rule, boundary=board.boundary) == board
    for name in ("b.pbm", "b.rle", "b.mc"):
        board.save(name)
        assert load(name) == board
