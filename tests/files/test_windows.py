"""Locks and open files as on Windows, simulated on Linux."""

import sys

import pytest

from fastlife import Board, load
from fastlife._files.disk import atomic, locks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")


@pytest.mark.parametrize(
    "command",
    [
        "run --random 0.5 --seed 1 --size 9 --checkpoint c.pbm -o out.npy -n",
        "run r.rle --checkpoint c.mc --series s.csv --every 2 --activity -n",
        "run r.rle -o r.rle -n",
        "sweep --size 8 --density 0.5 --seed 1 --out d --runs",
    ],
)
def test_windows_is_left_with_no_lock_files_or_temporary_files(cli, here, windows, command):
    for count in (3, 5, 7):
        cli(f"{command} {count}")
    assert not list(here.rglob(".*"))


@pytest.mark.parametrize("name", ["b.pbm", "b.npy"])
def test_a_loaded_file_is_not_kept_open(windows, name):
    Board.random((9, 9), seed=1).save(name)
    board = load(name)
    board.step()
    board.save(name)
    assert load(name) == board


def test_windows_keeps_a_second_run_out_but_not_for_a_killed_one(here, windows, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 0)
    (here / ".c.pbm.lock").touch()
    with atomic.claimed("c.pbm", "a run"):
        second = atomic.claimed("c.pbm", "a run")
        with pytest.raises(ValueError, match="in use by a run"), second:
            pass
    assert not list(here.iterdir())
