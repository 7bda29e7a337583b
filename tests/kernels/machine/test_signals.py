"""Ctrl-C and other signals during a call."""

import asyncio
import os
import signal
import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe
from fastlife._kernels.bounded import tuning
from fastlife._kernels.machine.signals import uninterrupted
from tests.support import python, soup


def interrupt(action, has_begun=lambda: True):
    def press_ctrl_c():
        time.sleep(0.15)
        while not has_begun():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=press_ctrl_c, daemon=True).start()
        action()


def growing_universe(engine):
    return Universe.from_array(soup((9, 9)), rule="B2/S", engine=engine)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: Board(soup((60, 60)), rule="B2/S"), id="a small board"),
        pytest.param(lambda: Board(soup((999, 999)), rule="B34/S34"), id="a large board"),
        pytest.param(lambda: growing_universe("tiles"), id="tiles"),
        pytest.param(lambda: growing_universe("hashlife"), id="hashlife"),
    ],
)
def test_ctrl_c_leaves_a_true_generation(make):
    make().step(600)  # to compile the kernels
    pattern = make()
    interrupt(lambda: pattern.step(10**15), has_begun=lambda: pattern.generation > 0)

    undisturbed = make()
    undisturbed.step(pattern.generation)
    assert pattern == undisturbed


def test_one_signal_calls_an_event_loops_handler_once():
    async def count():
        calls = []
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, calls.append, 1)
        with uninterrupted():
            signal.raise_signal(signal.SIGINT)
        await asyncio.sleep(0.05)
        return len(calls)

    assert asyncio.run(count()) == 1


@pytest.mark.parametrize("kernel", ["serial", "parallel", "bitpacked"])
def test_ctrl_c_leaves_no_marks(monkeypatch, kernel):
    monkeypatch.setattr(tuning, "LOOK_FOR_CYCLES", 10**16)
    blinker = np.zeros((5, 5), np.int8)
    blinker[2, 1:4] = 1
    blinkers = np.tile(blinker, (60, 60))
    board = fastlife.evolve(blinkers, 100, kernel=kernel)
    interrupt(lambda: fastlife.step(board, 10**15, kernel=kernel))
    is_horizontal = board[2, 1]
    assert_array_equal(board, blinkers if is_horizontal else blinkers.T)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGALRM"])
def test_a_signal_waits_for_numba_to_be_imported_and_a_kernel_to_be_loaded(name):
    script = f"""
import signal, sys, fastlife
signal.signal(signal.{name}, signal.default_int_handler)

def signal_in(module, function):
    def profiler(frame, event, _):
        if frame.f_code.co_name == function and module in frame.f_code.co_filename:
            sys.setprofile(None)
            signal.raise_signal(signal.{name})
    sys.setprofile(profiler)

try:
    signal_in("dispatcher", "<module>")
    fastlife.evolve
except KeyboardInterrupt:
    print("fastlife._facade" in sys.modules)
try:
    from fastlife._kernels.cells.bits import _count
    board = fastlife.Board.empty((1, 1))
    signal_in("ffi", "close")
    board.population
except KeyboardInterrupt:
    print(len(_count.signatures))
print(fastlife.evolve([[1, 1, 1], [0, 0, 0]]))
"""
    assert python(script) == "True\n1\n[[0, 1, 0], [0, 1, 0]]"
