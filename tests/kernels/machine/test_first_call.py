"""The first call, when kernels have yet to be compiled."""

import io
import sys

import pytest

from fastlife._kernels.machine import waiting
from tests.support import python

MISTAKES = {
    "step(image)": "pass alive=255",
    "step(huge)": "cell (2999, 2999) is 7",
    "step(huge, 50)": "cell (2999, 2999) is 7",
    "step(stack)": "cell (0, 0, 0) is 255",
    "step(frozen)": "read-only",
    "evolve(image.T)": "pass alive=255",
    "step(image.tolist())": "pass alive=255",
    "evolve(image.tolist())": "pass alive=255",
    "step([[0, 1], [0]])": "ragged",
    "step([[0] * 3] * 3)": "the same object",
    "step([[0]], rule='x')": "unsupported rule",
    "evolve([[0]], boundary='x')": "boundary",
    "step({(1, 2, 3)})": "pair of integers",
    "step({(1, 2)}, rule='B0/S')": "B0",
    "Board(image)": "is 255",
    "settle(stack)": "is 255",
    "series(image, 1)": "pass alive=255",
    "history(image, 1)": "pass alive=255",
    "loads('3o!', engine='x')": "engine",
    "census(500, seed='k', folder='file')": "is not a census",
    "command('run --random 0.5 --checkpoint c.mc')": "must be a .pbm",
    "command('watch --random 0.5')": "needs a terminal",
}


def test_no_error_waits_for_the_compiler(here):
    (here / "file").touch()
    script = f"""
    import contextlib, sys, numba.core.event, numpy
    from fastlife import *
    from fastlife._cli.main import main

    def command(line):
        with contextlib.redirect_stderr(sys.stdout):
            main(line.split())

    image = numpy.full((9, 9), 255, numpy.uint8)
    stack = numpy.stack([image, image])
    huge = numpy.zeros((3000, 3000), numpy.uint8)
    huge[-1, -1] = 7
    frozen = numpy.broadcast_to(numpy.zeros((9, 9)), (9, 9))
    with numba.core.event.install_recorder("numba:run_pass") as passes:
        for mistake in {list(MISTAKES)}:
            try:
                eval(mistake)
            except (TypeError, ValueError) as error:
                print(error)
    print(len(passes.buffer))
    """
    *messages, compiler_passes = python(script, NUMBA_CACHE_DIR=here / "cache").splitlines()
    assert compiler_passes == "0"
    for message, expected in zip(messages, MISTAKES.values(), strict=True):
        assert expected in message


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "notebook", "lines"),
    [
        pytest.param(Terminal, False, 1, id="a terminal"),
        pytest.param(io.StringIO, True, 1, id="a notebook"),
        pytest.param(io.StringIO, False, 0, id="a log file"),
    ],
)
def test_a_wait_is_explained_once_to_whoever_is_watching(monkeypatch, stream, notebook, lines):
    monkeypatch.setattr(waiting, "PREPARATION", waiting._Preparation())
    monkeypatch.setattr(sys, "stderr", stream())
    if notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    waiting.before_compiling()
    waiting.before_compiling()
    assert sys.stderr.getvalue().count("`fastlife warmup` compiles everything") == lines


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="no pseudo-terminals")
def test_a_script_at_a_terminal_is_told_only_when_it_compiles(tmp_path):
    script = """
    import pty, sys
    pty.spawn([sys.executable, "-c", "import fastlife; fastlife.Board.empty((1, 1)).population"])
    """
    first_run = python(script, NUMBA_CACHE_DIR=tmp_path)
    assert first_run.startswith("fastlife: compiling")
    assert len(first_run.splitlines()) == 1
    second_run = python(script, NUMBA_CACHE_DIR=tmp_path)
    assert not second_run
