"""Runs whose files another program holds open, as on Windows."""

import sys

import pytest

from fastlife import load
from fastlife._cli import run
from fastlife._cli.main import main
from tests.reference import R_PENTOMINO, world_after

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")


RUN = "run r.rle --checkpoint c.mc --series s.csv --checkpoint-every 0"


def rows_up_to(last):
    counts = (f"{n},{len(world_after(R_PENTOMINO, n))}\n" for n in range(last + 1))
    return "generation,population\n" + "".join(counts)


def test_a_series_that_is_open_in_a_spreadsheet_loses_nothing(cli, here, windows, capsys):
    cli(f"{RUN} -n 2")
    windows.add("s.csv")
    for last in (5, 9):
        assert main(f"{RUN} -n {last}".split()) == 0
        assert "the rows so far are in fastlife-pending-s.csv" in capsys.readouterr().err
        assert load("c.mc").generation == last
        assert (here / "fastlife-pending-s.csv").read_text() == rows_up_to(last)
    assert (here / "s.csv").read_text() == rows_up_to(2)

    windows.clear()
    windows.add("fastlife-pending-s.csv")  # so it cannot be removed, and goes out of date
    cli(f"{RUN} -n 11")
    windows.clear()
    cli(f"{RUN} -n 12")
    assert (here / "s.csv").read_text() == rows_up_to(12)
    assert list(here.glob("*.csv")) == [here / "s.csv"]


@pytest.mark.parametrize("names", [{"c.mc"}, {"s.csv", "fastlife-pending-s.csv"}])
def test_a_run_outlasts_a_program_that_holds_its_files(cli, here, windows, monkeypatch, names):
    windows.update(names)
    # The other program lets go as soon as the user is warned.
    monkeypatch.setattr(run, "warn", lambda message: windows.clear())
    cli(f"{RUN} -n 9")
    assert not windows
    assert load("c.mc").generation == 9
    assert (here / "s.csv").read_text() == rows_up_to(9)
