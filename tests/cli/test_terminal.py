"""`watch`, progress bars and notices, which appear only on a terminal."""

import contextlib
import os
import re
import signal
import subprocess

import pytest

from tests.support import FASTLIFE, environment

INTERRUPTED = 128 + signal.SIGINT
ENTER_ALTERNATE_SCREEN = "\x1b[?1049h\x1b[?25l"
LEAVE_ALTERNATE_SCREEN = "\x1b[?25h\x1b[?1049l"


def on_a_terminal(command, until, **variables):
    """Run until some text shows, then press Ctrl-C. Returns the status and all that was shown."""
    pty = pytest.importorskip("pty")
    termios = pytest.importorskip("termios")
    our_end, their_end = pty.openpty()
    if hasattr(termios, "tcsetwinsize"):
        termios.tcsetwinsize(their_end, (24, 80))
    process = subprocess.Popen(
        FASTLIFE + command.split(),
        stdout=their_end,
        stderr=their_end,
        env=environment(TQDM_NCOLS=80, TQDM_NROWS=24, **variables),
    )
    os.close(their_end)
    shown = b""
    with open(our_end, "rb", buffering=0) as screen:
        while until.encode() not in shown:
            shown += screen.read(4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # raised when the other end closes
            while more := screen.read(4096):
                shown += more
    return process.wait(), shown.decode()


def seconds_shown(label, summary):
    return float(re.search(f"{label} +([0-9.]+) s", summary)[1])


@pytest.mark.slow
def test_watch_restores_the_terminal(cli):
    on_a_terminal("watch glider.rle", until="generation 3")  # so that nothing is left to compile
    status, shown = on_a_terminal("watch glider.rle", until="generation 3")
    assert status == INTERRUPTED
    assert shown.startswith(ENTER_ALTERNATE_SCREEN)
    assert shown.endswith(LEAVE_ALTERNATE_SCREEN)


@pytest.mark.slow
def test_long_work_shows_a_bar_and_stops_cleanly():
    status, shown = on_a_terminal("run --random 0.5 --rule B2/S -n 1e12", until="gen/s")
    assert status == INTERRUPTED
    assert "stopped at generation" in shown
    assert "Traceback" not in shown


@pytest.mark.slow
def test_the_first_run_says_that_it_compiles_and_times_that_apart(tmp_path):
    command = "run --random 0.5 --size 99 -n 9"
    _, first = on_a_terminal(command, until="or the rate", NUMBA_CACHE_DIR=tmp_path)
    assert first.count("fastlife: compiling") == 1
    assert seconds_shown("time", first) < seconds_shown("compiling", first) / 10
    _, second = on_a_terminal(command, until="a second", NUMBA_CACHE_DIR=tmp_path)
    assert "compiling" not in second
