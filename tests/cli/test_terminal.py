"""`watch`, progress bars and notices at a terminal."""

import os
import re
import signal
import subprocess

import pytest

from tests.support import FASTLIFE, environment


def on_a_terminal(command, wait_for, **variables):
    """Run until some text shows, then press Ctrl-C. Returns the status and all that was shown."""
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    ours, theirs = pty.openpty()
    if hasattr(termios, "tcsetwinsize"):
        termios.tcsetwinsize(theirs, (24, 80))
    process = subprocess.Popen(
        FASTLIFE + command.split(),
        stdout=theirs,
        stderr=theirs,
        env=environment(TQDM_NCOLS=80, TQDM_NROWS=24, **variables),
    )
    os.close(theirs)
    shown = b""
    with open(ours, "rb", 0) as screen:
        while wait_for.encode() not in shown:
            shown += screen.read(4096)
        process.send_signal(signal.SIGINT)
        try:
            while piece := screen.read(4096):
                shown += piece
        except OSError:  # the other end has closed
            pass
    return process.wait(), shown.decode()


def test_watch_restores_the_terminal(cli):
    on_a_terminal("watch glider.rle", "generation 3")  # so that it has nothing left to compile
    status, shown = on_a_terminal("watch glider.rle", "generation 3")
    assert status == 130
    assert shown.startswith("\x1b[?1049h\x1b[?25l") and shown.endswith("\x1b[?25h\x1b[?1049l")


def test_long_work_shows_a_bar():
    status, shown = on_a_terminal("run --random 0.5 --rule B2/S -n 1e12", "gen/s")
    assert status == 130
    assert "stopped at generation" in shown and "Traceback" not in shown


def test_the_first_run_says_that_it_compiles_and_times_that_apart(tmp_path):
    command = "run --random 0.5 --size 99 -n 9"
    _, first = on_a_terminal(command, "or the rate", NUMBA_CACHE_DIR=tmp_path)
    stepping, compiling = (
        float(re.search(f"{n} +([0-9.]+) s", first)[1]) for n in ("time", "compiling")
    )
    assert first.count("fastlife: compiling") == 1 and stepping < compiling / 10
    assert "compiling" not in on_a_terminal(command, "a second", NUMBA_CACHE_DIR=tmp_path)[1]
