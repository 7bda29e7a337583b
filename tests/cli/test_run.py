"""`fastlife run`."""

import io
import json
import os
import re
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from fastlife import Board, load
from tests.reference import GLIDER, R_PENTOMINO, board_after, moved, world_after
from tests.support import live_cells


@pytest.mark.parametrize("flags", ["", "--size 2048", "--engine hashlife", "--engine tiles"])
def test_the_summary_has_the_true_population_on_any_engine(cli, flags):
    result = cli(f"run r.rle -n 1103 {flags}")
    assert re.search(
        r"generation +1103\npopulation +116\nsize .*engine .*time .*rate", result, re.S
    )


@pytest.mark.parametrize(
    ("text", "n"), [("0", 0), ("1e9", 10**9), ("2^40", 2**40), ("4e30", 4 * 10**30)]
)
def test_generations_may_be_written_as_powers(cli, text, n):
    summary = json.loads(cli(f"run glider.rle -n {text} --json -o out.mc"))
    assert (summary["generation"], summary["population"]) == (n, 5)
    assert load("out.mc").cells() == moved(GLIDER, n // 4, n // 4)


@pytest.mark.parametrize("engine", ["auto", "serial", "parallel", "bitpacked"])
def test_a_random_board_reports_the_seed_that_rebuilds_it(cli, engine):
    flags = f"--size 70x30 --rule 23/36 --boundary wrap --engine {engine} --threads 2"
    summary = json.loads(cli(f"run --random 0.3 -n 9 {flags} -o out.npy --json"))
    start = Board.random((30, 70), 0.3, seed=summary["seed"])
    assert_array_equal(np.load("out.npy"), board_after(start, 9, "B36/S23", "wrap"))
    assert summary["generation"] == 9


def test_a_pattern_is_read_from_standard_input_and_a_small_result_is_drawn(cli, monkeypatch):
    glider = io.BytesIO(b"[[0,1,0],[0,0,1],[1,1,1],[0,0,0]]")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(glider))
    assert cli("run -").endswith("\n\n...\nO.O\n.OO\n.O.\n")


def test_a_pattern_may_be_given_by_its_apgcode(cli):
    assert "population  3" in cli("run --pattern xp2_7")


def test_size_centres_a_pattern(cli):
    cli("run glider.rle --size 8x5 -n 0 -o small.rle")
    assert live_cells(load("small.rle")) == moved(GLIDER, 1, 3)
    cli("run small.rle --size 100x7 -n 0 -o large.rle")
    assert live_cells(load("large.rle")) == moved(GLIDER, 2, 49)


def test_a_series_has_a_row_for_each_interval_and_for_the_end(cli, here):
    cli("run r.rle -n 25 --every 10 --series s.csv")
    rows = [f"{n},{len(world_after(R_PENTOMINO, n))}" for n in (0, 10, 20, 25)]
    assert (here / "s.csv").read_text().split() == ["generation,population", *rows]


def test_a_gif_keeps_its_view_still_while_a_glider_crosses_it(cli):
    cli("run glider.rle -n 40 --every 4 -o g.gif")
    gif = Image.open("g.gif")
    corners = []
    for frame in range(gif.n_frames):
        gif.seek(frame)
        dark_pixels = np.argwhere(np.asarray(gif.convert("L")) < 128)
        corners.append(dark_pixels.min(axis=0))
    assert np.diff(corners, axis=0).tolist() == [[16, 16]] * 10


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("run", 2, "FILE --random --pattern is required"),
        ("run r.rle -n 1.5", 2, "whole number"),
        ("run r.rle -n -1", 2, "whole number"),
        ("run r.rle -n 9^999999999", 2, "whole number"),
        ("run r.rle -n nan", 2, "whole number"),
        ("run r.rle --size 0", 2, "at least 1"),
        ("run missing.rle", 1, "missing.rle: No such file"),
        ("run .", 1, "Is a directory"),
        ("run long.rle --size 40", 1, "5000x1, and does not fit --size 40x40"),
        ("run r.rle --rule B9", 1, "unsupported rule 'B9'"),
        ("run r.rle --rule B0/S", 1, "B0"),
        ("run r.rle --boundary wrap", 1, "needs --size"),
        ("run r.rle --seed 1", 1, "--seed is for --random"),
        ("run r.rle --size 9 --engine tiles", 1, "takes --engine"),
        ("run --random 2", 1, "density"),
        ("run --random 0.5 --size 1e9", 1, "needs"),
        ("run --random 0.5 -n 1e18 -o nowhere/x.rle", 1, "nowhere/x.rle: No such file"),
        ("run --random 0.5 -n 1e18 --series nowhere/s.csv", 1, "nowhere/s.csv"),
        ("run --random 0.5 -n 1e18 -o x.doc", 1, "must end in"),
        ("run r.rle -n 1e6 --every 1 -o x.gif", 1, "1000 frames"),
        ("run r.rle --series r.rle", 1, "different files"),
        ("watch r.rle", 1, "needs a terminal"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(cli, here, command, status, message):
    (here / "long.rle").write_text("x = 5000, y = 1\n5000o!")
    before = sorted(os.listdir())
    assert message in cli(command, status)
    assert sorted(os.listdir()) == before


def test_the_rate_leaves_out_skipped_work(cli):
    summary = cli("run --random 0.4 --size 99 -n 1e15")
    facts = dict(line.split(maxsplit=1) for line in summary.splitlines())
    assert facts["skipped"].startswith("99.9%")
    assert float(facts["rate"].split()[0]) < 1e14
