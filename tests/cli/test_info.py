"""`fastlife info`, for a pattern file and for this machine."""

import json
import re

from fastlife import Board, pattern
from tests.support import soup


def test_a_file_is_described(cli):
    Board(soup((4, 9)), rule="B2/S", boundary="wrap").save("b.mc")
    facts = dict(line.split(maxsplit=1) for line in cli("info b.mc").splitlines())
    assert facts == {
        "format": "macrocell",
        "rule": "B2/S",
        "size": "9x4, wrap edges",
        "population": str(soup((4, 9)).sum()),
        "generation": "0",
    }


def test_a_file_is_described_as_json(cli):
    assert json.loads(cli("info glider.rle --json"))["rule"] == "B3/S23"


def test_with_no_file_the_machine_is_described(cli):
    assert re.search(r"features .*\nthreads +\d.*\ncache +/", cli("info"), re.S)


def test_analyse_shows_the_lifespan_and_the_objects(cli):
    shown = cli("info r.rle --analyse")
    assert "lifespan          1103" in shown
    assert "6 xq4_153 (glider)" in shown


def test_analyse_as_json_has_every_field_of_the_analysis(cli):
    facts = json.loads(cli("info r.rle --analyse --json"))
    assert facts.items() >= pattern("R-pentomino").analyse()._asdict().items()


def test_analyse_says_that_a_gun_grows(cli):
    pattern("Gosper gun").save("gun.rle")
    assert "it is growing" in cli("info gun.rle --analyse")


def test_analyse_refuses_a_torus(cli):
    Board.empty((3, 3), boundary="wrap").save("torus.rle")
    assert "wrap edges" in cli("info torus.rle --analyse", status=1)


def test_analyse_needs_a_file(cli):
    assert "needs a pattern" in cli("info --analyse", status=1)
