"""Objects that threads share."""

import copy
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe, load
from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning as bounded_tuning
from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.infinite import tuning
from fastlife._patterns.fair_lock import FairLock
from tests.reference import GLIDER, board_after, world_after
from tests.support import layout, live_cells, soup


@pytest.fixture
def short_slices(monkeypatch):
    """Have threads change places as often as they can."""
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", 1)
    monkeypatch.setattr(tuning, "EFFORT", 1000)
    advance = Bitboard.advance
    monkeypatch.setattr(Bitboard, "advance", lambda *given: time.sleep(1e-3) or advance(*given))
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def read_during(run, read, is_enough):
    """What `read` gave until that `is_enough`, while another thread repeated `run`.

    Neither thread has to be quick, since each goes on for as long as the other needs.
    """
    seen = []
    stop = threading.Event()

    def repeat():
        while not stop.is_set():
            run()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            while not (running.done() or is_enough(seen)):
                seen.append(read())
        finally:
            stop.set()
        running.result()
    return seen


def test_a_thread_that_waits_goes_before_one_that_comes_back():
    lock = FairLock()
    turns = []

    def take_turn(name):
        with lock.take():
            turns.append(name)

    with ThreadPoolExecutor(1) as pool:
        with lock.take():
            pool.submit(take_turn, "reader")
            while not lock._queue._turnstile.locked():
                time.sleep(1e-3)
        take_turn("stepper")
    assert turns == ["reader", "stepper"]


def test_a_progress_display_changes_nothing():
    board = Board.random((2048, 2048), 0.375, seed=1, boundary="wrap")
    undisturbed = board.copy()
    read_during(
        lambda: board.step(5000, threads=1),
        lambda: board.population,
        lambda seen: seen and board.generation >= 4000,
    )
    undisturbed.step(5000)
    assert undisturbed.population == 127_132
    undisturbed.step(board.generation - 5000)
    assert board == undisturbed


def saved_and_loaded(pattern):
    pattern.save("p.rle")
    return load("p.rle")


def pickled(pattern):
    return pickle.loads(pickle.dumps(pattern))


@pytest.mark.parametrize("snapshot", [Board.copy, copy.copy, pickled, saved_and_loaded])
def test_a_boards_reader_sees_whole_generations(here, short_slices, snapshot):
    states = [soup((300, 400))]
    board = Board(states[0], boundary="wrap")
    snapshot(board).step(20)
    seen = read_during(
        lambda: board.step(120),
        lambda: (snapshot(board), board.to_array()),
        lambda seen: len({twin.generation for twin, _ in seen if twin.generation % 120}) > 2,
    )
    for _ in range(board.generation):
        states.append(board_after(states[-1], boundary="wrap"))
    whole = {state.tobytes() for state in states}
    for twin, cells in seen:
        assert_array_equal(twin, states[twin.generation])
        assert cells.tobytes() in whole
    assert_array_equal(board, states[-1])


@pytest.mark.parametrize("engine", ["tiles", "hashlife"])
def test_a_universes_reader_sees_whole_generations(here, short_slices, engine):
    glider = Universe(GLIDER, engine=engine)
    phases = [Universe(world_after(GLIDER, n)).to_array().tolist() for n in range(4)]

    def read():
        assert glider.to_array().tolist() in phases and glider[:, :].tolist() in phases
        assert glider.find_period(4) == (4, (1, 1))
        twin = saved_and_loaded(glider)
        assert twin.to_array().tolist() == phases[twin.generation % 4]
        return twin.generation

    read_during(lambda: glider.step(1001), read, lambda seen: len(set(seen)) >= 8)


@pytest.mark.parametrize("make", [Board, Universe.from_array])
def test_steps_from_several_threads_add_up(short_slices, make):
    cells = np.pad(soup((200, 200)), 90)
    shared = make(cells)
    list(ThreadPoolExecutor(4).map(shared.step, [1, 20, 2, 30, 13, 1, 15]))
    found = shared.cells() if isinstance(shared, Universe) else live_cells(shared)
    assert (found, shared.generation) == (live_cells(board_after(cells, 82)), 82)


def test_opposite_comparisons_do_not_deadlock(short_slices):
    a = Board(soup((99, 99)))
    b = Board(soup((99, 99)))
    pairs = [(a, b), (b, a)] * 500
    assert all(ThreadPoolExecutor(4).map(lambda pair: pair[0] == pair[1], pairs, timeout=60))


def test_the_kept_scratch_serves_one_call_at_a_time(short_slices):
    cases = [(soup((300, 300), seed), n) for seed in range(4) for n in (1, 14)]
    expected = [board_after(*case) for case in cases]
    results = ThreadPoolExecutor(4).map(
        lambda case: fastlife.evolve(*case, kernel="bitpacked"), cases * 25
    )
    assert_array_equal(list(results), expected * 25)


def test_ctrl_c_never_leaves_the_lock_held():
    board = Board(soup((8, 8)))
    board.step()
    lock = board._pattern.lock
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for _ in range(60):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 1e-3)
                while True:
                    with lock.take(), lock.take():
                        pass
                    board.step()
            assert not lock.inner._is_owned() and not lock._queue._turnstile.locked()
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_a_small_board_is_read_between_frames(short_slices, monkeypatch):
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", 1 << 32)  # so that steps are bare calls
    board = Board.empty((5, 5))
    blinker = [[[2, 1], [2, 2], [2, 3]], [[1, 2], [2, 2], [3, 2]]]
    board[2, 1:4] = 1
    board.step()
    seen = read_during(
        lambda: [board.step() for _ in range(1000)],
        board.copy,
        lambda seen: len({twin.generation for twin in seen}) > 200,
    )
    assert board.generation % 1000 == 1
    assert all(np.argwhere(twin).tolist() == blinker[twin.generation % 2] for twin in seen)


@pytest.mark.parametrize(
    ("side", "call"),
    [(512, lambda board: board.step(50, threads=1)), (4096, lambda board: board.population)],
    ids=["a run in a ring", "a count of slices"],
)
def test_a_long_kernel_call_lets_other_threads_run(monkeypatch, side, call):
    monkeypatch.setattr(bounded_tuning, "PATIENCE", 1 << 60)  # so that it stays sliced
    board = Board.random((side, side), seed=1)
    board.step(50, threads=1)
    for _ in range(3):  # after which no call sets anything up
        call(board)
    start = threading.Event()
    before = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that no thread is made to give up the GIL
    try:
        with ThreadPoolExecutor(1) as pool:
            other = pool.submit(start.wait)
            start.set()
            for _ in range(10_000):
                call(board)
                if has_run := other.done():
                    break
    finally:
        sys.setswitchinterval(before)
    assert (layout(board), has_run) == ("sliced", True)
