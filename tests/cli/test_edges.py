"""Mixed and twisted edges on the command line."""

import csv

import pytest
from numpy.testing import assert_array_equal

from fastlife import Board, load
from tests.reference import board_after, fate
from tests.support import LOPSIDED, soup

unusual_edges = pytest.mark.parametrize("boundary", ["wrap,dead", ":C9,7"])


@unusual_edges
def test_a_run_keeps_its_rule_and_edges_when_it_resumes(cli, boundary):
    command = f"run --random 0.4 --seed 1 --size 9x7 --rule {LOPSIDED} --boundary {boundary}"
    cli(f"{command} -n 3 --checkpoint c.pbm")
    cli(f"{command} -n 8 --checkpoint c.pbm")
    start = Board.random((7, 9), 0.4, seed=1)
    assert_array_equal(load("c.pbm"), board_after(start, 8, LOPSIDED, boundary))


@unusual_edges
def test_a_sweep_uses_and_records_its_rule_and_edges(cli, boundary):
    board = f"--size 9x7 --rule {LOPSIDED} --boundary {boundary}"
    cli(f"sweep --seed 1 --density 0.4 --runs 3 --max-generations 50 {board} --out d")
    cli("collect d")
    with open("d/results.csv", newline="") as table:
        rows = list(csv.DictReader(table))
    assert [(row["rule"], row["boundary"]) for row in rows] == [(LOPSIDED, boundary)] * 3
    for row in rows:
        start = Board.random((7, 9), 0.4, seed=int(row["seed"]))
        _, _, period, _ = fate(start, 50, LOPSIDED, boundary)
        assert int(row["period"]) == period


def test_a_twisted_board_can_be_resized_only_with_other_edges(cli):
    Board(soup((7, 9)), boundary=":C9,7").save("c.rle")
    assert "for a board of shape (7, 9)" in cli("run c.rle --size 20", status=1)
    assert "20x20, wrap edges" in cli("run c.rle --size 20 --boundary wrap")


def test_a_sweep_with_twisted_edges_can_have_only_their_size(cli):
    command = "sweep --size 9x7,8 --density 1 --runs 1 --seed 1 --boundary :C9,7 --out d"
    assert "for a board of shape" in cli(command, status=1)
