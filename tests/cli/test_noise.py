"""`run` with noise."""

import json

import pytest
from numpy.testing import assert_array_equal

from fastlife import Board, load
from tests.reference_noise import noisy_frames
from tests.support import counts_of
from tests.sweeps.support import read_table

RUN = "run --random 0.4 --size 70x9 --seed 3 --boundary wrap"
NOISE = "--update 0.8 --birth 0.01 --death 0.02"
START = Board.random((9, 70), 0.4, seed=3)
FRAMES = noisy_frames(START, 30, 0.8, 0.01, 0.02, seed=3, boundary="wrap")


@pytest.mark.parametrize("engine", ["auto", "serial"])
def test_a_run_resumes_to_the_same_cells_and_series(cli, engine):
    flags = f"--engine {engine} --checkpoint c.pbm --series s.csv --every 5 --activity"
    for n in (0, 7, 8, 30):
        cli(f"{RUN} {NOISE} {flags} -n {n}")
        assert_array_equal(load("c.pbm"), FRAMES[n])
    rows = read_table("s.csv")
    counts = [[int(row[name]) for row in rows] for name in ("population", "activity")]
    assert_array_equal(counts, counts_of(FRAMES[::5]))


def test_a_file_gets_a_seed_which_is_shown_and_remembered(cli):
    cli(f"{RUN} -n 4 -o start.pbm")
    command = "run start.pbm --update 0.5 --checkpoint c.pbm --json"
    first, second = (json.loads(cli(f"{command} -n {n}")) for n in (3, 9))
    assert (second["seed"], second["update"]) == (first["seed"], 0.5)
    expected = noisy_frames(load("start.pbm"), 9, 0.5, seed=first["seed"], boundary="wrap")
    assert_array_equal(load("c.pbm"), expected[-1])


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("--update 0.8", "", "update is 0.8 there, not 1.0"),
        ("", "--death 0.1", "death is 0.0 there, not 0.1"),
        ("--birth 0.1", "--birth 0.2", "birth is 0.1 there, not 0.2"),
    ],
)
def test_other_noise_is_another_run(cli, here, first, second, message):
    cli(f"{RUN} {first} --checkpoint c.pbm")
    before = (here / "c.pbm").read_bytes()
    assert message in cli(f"{RUN} {second} --checkpoint c.pbm -n 9", status=1)
    assert (here / "c.pbm").read_bytes() == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("r.rle --update 0.9", "takes no noise; put it on a bounded board (--size)"),
        ("--random 0.5 --size 9 --update 90", "update must be between 0 and 1, not 90"),
    ],
)
def test_bad_flags(cli, flags, message):
    assert message in cli(f"run {flags}", status=1)
