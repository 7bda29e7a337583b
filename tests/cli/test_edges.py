"""Edges on the command line."""

import csv

import pytest
from numpy.testing import assert_array_equal

from fastlife import Board, load
from tests.reference import board_after, fate
from tests.support import LOPSIDED, soup


@pytest.mark.parametrize("boundary", ["wrap,dead", ":C9,7"])
def test_the_command_line(cli, boundary):
    options = f"--size 9x7 --rule {LOPSIDED} --boundary {boundary}"
    for n in (3, 8):  # the second resumes
        cli(f"run --random 0.4 --seed 1 {options} -n {n} --checkpoint c.pbm")
    start = Board.random((7, 9), 0.4, seed=1)
    assert_array_equal(load("c.pbm"), board_after(start, 8, LOPSIDED, boundary))
    cli(f"sweep --seed 1 --density 0.4 --runs 3 --max-generations 50 {options} --out d")
    cli("collect d")
    with open("d/results.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [(row["rule"], row["boundary"]) for row in rows] == [(LOPSIDED, boundary)] * 3
    for row in rows:
        start = Board.random((7, 9), 0.4, seed=int(row["seed"]))
        assert int(row["period"]) == fate(start, 50, LOPSIDED, boundary)[2]


def test_a_twisted_grid_has_just_one_size(cli):
    Board(soup((7, 9)), boundary=":C9,7").save("c.rle")
    assert "for a board of shape (7, 9)" in cli("run c.rle --size 20", 1)
    assert "20x20, wrap edges" in cli("run c.rle --size 20 --boundary wrap")
    assert "for a board of shape" in cli(
        "sweep --size 9x7,8 --density 1 --runs 1 --seed 1 --boundary :C9,7 --out d", 1
    )
