"""Rules and edges as a sweep's parameters."""

import csv

import pytest

import fastlife
from fastlife import Board
from tests.reference import fate


def test_sweeps_put_other_rules_after_the_life_like_ones(here):
    rules = ["B2-a/S12", "B36/S23", "B3/S23", "B012345678/S012345678"]
    fastlife.sweep("d", rules=rules, sizes=5, densities=0.5, runs=70, seed=1, max_generations=30)
    runs = fastlife.results("d")
    assert runs["rule"][::70].tolist() == ["B3/S23", "B36/S23", "B012345678/S012345678", "B2-a/S12"]
    for run in runs:
        board = Board.random((5, 5), 0.5, seed=int(run["seed"]))
        _, lifetime, period, _ = fate(board, 30, run["rule"])
        assert (run["lifetime"], run["period"]) == (lifetime, period)


@pytest.mark.parametrize(("name", "separator"), [("t.csv", ","), ("t.tsv", "\t")])
def test_a_pair_of_edges_is_one_field_of_a_table(here, name, separator):
    fastlife.sweep("d", sizes=4, densities=0.5, runs=2, seed=1, boundary=("wrap", "dead"))
    fastlife.collect("d", name)
    rows = csv.DictReader((here / name).read_text().splitlines(), delimiter=separator)
    assert [(row["boundary"], row["run"]) for row in rows] == [
        ("wrap,dead", "0"),
        ("wrap,dead", "1"),
    ]
