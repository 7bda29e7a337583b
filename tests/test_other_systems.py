"""What Windows and SMB shares do to files, simulated on Linux."""

import errno
import os
import sys
import tempfile
from pathlib import Path

import pytest

from fastlife import Board, load
from fastlife._cli import run
from fastlife._cli.main import main
from fastlife._files import atomic, locks
from fastlife._kernels.machine import cache

from .reference import R_PENTOMINO, world_after
from .support import execute, mpiexec

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")


def is_open(path):
    descriptors = Path("/proc/self/fd").iterdir()
    return os.path.realpath(path) in map(os.path.realpath, descriptors)


@pytest.fixture
def windows(here, monkeypatch):
    """No open file can be renamed, replaced or deleted. Gives the names that others hold open."""
    held = set()

    def strict(operation):
        def attempt(*paths):
            if any(is_open(path) or os.path.basename(path) in held for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied", os.fspath(paths[0]))
            operation(*paths)

        return attempt

    monkeypatch.setattr(locks, "SUPPORTED", False)
    monkeypatch.setitem(sys.modules, "fcntl", None)
    for name in ("replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, strict(getattr(os, name)))
    monkeypatch.setattr(Path, "unlink", _unlink)  # in Python 3.10 it has its own os.unlink
    return held


def _unlink(path, missing_ok=False):
    if path.exists() or not missing_ok:
        os.unlink(path)


def test_a_protected_folder_is_tried_only_once(tmp_path, monkeypatch):
    """On Windows, `tempfile` takes a refusal for a clash of names, and tries two billion more."""
    attempts = []

    def refuse(path, *_, **__):
        attempts.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(cache, "folders", lambda: [tmp_path])
    with monkeypatch.context() as protected:
        protected.setattr(tempfile, "TMP_MAX", 100)
        protected.setattr(tempfile, "_O_TMPFILE_WORKS", False)
        protected.setattr(tempfile, "_os", type(os)("os"))
        vars(tempfile._os).update(vars(os), name="nt", open=refuse)
        protected.setattr(Path, "write_bytes", refuse)
        assert cache.writable_folder.__wrapped__() is None
    assert len(attempts) == 1
    assert cache.writable_folder.__wrapped__() == tmp_path and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command",
    [
        "run --random 0.5 --seed 1 --size 9 --checkpoint c.pbm -o out.npy -n",
        "run r.rle --checkpoint c.mc --series s.csv --every 2 --activity -n",
        "run r.rle -o r.rle -n",
        "sweep --size 8 --density 0.5 --seed 1 --out d --runs",
    ],
)
def test_windows_is_left_with_no_locks_or_drafts(cli, here, windows, command):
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


def test_ranks_write_where_locks_are_mandatory(here):
    script = """
import builtins, errno, fcntl, os, fastlife
from mpi4py import MPI

def strict_open(path, mode="r", *rest, plain_open=open, **options):
    if isinstance(path, str | os.PathLike) and os.path.isfile(path):
        with plain_open(path, "rb") as other:
            try:
                fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PermissionError(errno.EACCES, "Permission denied") from None
    return plain_open(path, mode, *rest, **options)

board = fastlife.DistributedBoard.random(MPI.COMM_WORLD, (9, 9), seed=1)
builtins.open = strict_open
board.save("b.pbm")
"""
    result = execute([*mpiexec(2), sys.executable, "-c", script])
    assert os.listdir() == ["b.pbm"], result.stderr
    assert load("b.pbm") == Board.random((9, 9), seed=1)


def test_a_draft_for_several_writers_goes_only_when_they_are_dead(here):
    with atomic.replacing_by_name("b.pbm") as living:
        dead = living[: -len("0123abcd.tmp.data")] + "0123abcd.tmp"
        Path(dead).touch()
        Path(dead + ".data").touch()
        atomic.remove_drafts("b.pbm")
    assert os.listdir() == ["b.pbm"]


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
    windows.add("fastlife-pending-s.csv")  # which therefore stays, and gets out of date
    cli(f"{RUN} -n 11")
    windows.clear()
    cli(f"{RUN} -n 12")
    assert (here / "s.csv").read_text() == rows_up_to(12)
    assert list(here.glob("*.csv")) == [here / "s.csv"]


@pytest.mark.parametrize("names", [{"c.mc"}, {"s.csv", "fastlife-pending-s.csv"}])
def test_a_run_outlasts_a_program_that_holds_its_files(cli, here, windows, monkeypatch, names):
    windows.update(names)
    monkeypatch.setattr(run, "warn", lambda message: windows.clear())
    cli(f"{RUN} -n 9")
    assert not windows
    assert load("c.mc").generation == 9 and (here / "s.csv").read_text() == rows_up_to(9)
