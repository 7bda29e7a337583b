"""Analysing a pattern from the command line."""

import json

import fastlife
from fastlife import pattern


def test_the_command_line(cli, here):
    shown = cli("info r.rle --analyse")
    assert "lifespan          1103" in shown and "6 xq4_153 (glider)" in shown
    found = json.loads(cli("info r.rle --analyse --json"))
    assert found.items() >= pattern("R-pentomino").analyse()._asdict().items()
    assert json.loads(cli("info glider.rle --json"))["rule"] == "B3/S23"
    pattern("Gosper gun").save("gun.rle")
    assert "it is growing" in cli("info gun.rle --analyse")
    assert "population  3" in cli("run --pattern xp2_7")
    fastlife.Board.empty((3, 3), boundary="wrap").save("torus.rle")
    assert "wrap edges" in cli("info torus.rle --analyse", 1)
    assert "needs a pattern" in cli("info --analyse", 1)
