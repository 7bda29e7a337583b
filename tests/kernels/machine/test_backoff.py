"""Backing off from threads on a busy machine. `bench/bench_busy.py` has the times."""

import os
import time

import numba
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels.machine import backoff, host, threads
from tests.reference import board_after, fate
from tests.support import live_cells, python, soup

pytestmark = pytest.mark.skipif(host.cores() < 2, reason="one core")

MICROSECOND, MILLISECOND = 10**3, 10**6
WALL, CPU = backoff._WALL_CLOCK, backoff._CPU_CLOCK


def pause():
    backoff._STATE[backoff._LONGEST_PAUSE] = 10**12
    backoff._STATE[backoff._RESUME_TIME] = time.perf_counter_ns() + 10**12


def check_every_engine():
    cells = soup((300, 400))
    for kernel in ("parallel", "bitpacked"):
        for generations in (1, 3, 30):
            found = fastlife.evolve(cells, generations, kernel=kernel)
            assert_array_equal(found, board_after(cells, generations))

    stack = soup((1100, 5, 6))
    frames = fastlife.history(stack, 2)
    assert_array_equal(frames[2], [board_after(board, 2) for board in stack])
    assert_array_equal(fastlife.evolve(stack, 2), frames[2])
    assert_array_equal(fastlife.series(stack, 2).population, frames.sum(axis=(2, 3)))
    lifetimes = fastlife.settle(stack, 50).lifetime
    assert lifetimes[::50].tolist() == [fate(board, 50)[1] for board in stack[::50]]

    cells[:9], cells[-9:], cells[:, :9], cells[:, -9:] = 0, 0, 0, 0
    universe = fastlife.Universe.from_array(cells, engine="tiles")
    universe.step(8)
    assert universe.cells() == live_cells(board_after(cells, 8))


def test_a_pause_keeps_every_engine_off_the_pool(eager_threads, spy):
    entries = spy(threads, "_pool")
    pause()
    check_every_engine()
    assert not entries
    backoff._STATE[backoff._RESUME_TIME] = 0
    fastlife.evolve(soup((99, 99)), kernel="parallel")
    assert entries


def test_a_pause_may_begin_in_the_middle_of_a_call(eager_threads, monkeypatch):
    monkeypatch.setattr(backoff, "is_paused", lambda: False)
    pause()
    check_every_engine()


def test_a_kernel_leaves_the_pool_without_waiting_for_python(eager_threads, monkeypatch):
    board = fastlife.Board(soup((300, 400)))
    monkeypatch.setattr(backoff, "is_paused", lambda: False)
    pause()
    last_loop = backoff._STATE[backoff._LOOP_START]
    board.step(50)
    assert backoff._STATE[backoff._LOOP_START] == last_loop


@numba.njit
def finish_loop(parts, clock):
    backoff.finish_loop(parts, clock)


@numba.njit
def loss(parts, clock, elapsed):
    return backoff._loss(parts, clock, elapsed)


def note_shares(shares, pool_size):
    backoff.set_pool_size(pool_size)
    for part, work in enumerate(shares):
        backoff._STATE[backoff._slot.py_func(part)] = work


@pytest.mark.parametrize(
    ("clock", "pool_size", "shares", "elapsed", "expected"),
    [
        pytest.param(WALL, 2, [20, 20], 22, -18, id="quiet"),
        pytest.param(WALL, 2, [20, 20], 100, 60, id="a thread was asleep"),
        pytest.param(WALL, 2, [20, 20], 4020, 15_980, id="a thread came late"),
        pytest.param(WALL, 2, [20, 4020], 4020, 15_980, id="a thread lost its core"),
        pytest.param(CPU, 2, [5000, 5000], 9000, 11_000, id="the same in a long loop"),
        pytest.param(CPU, 2, [9000, 3000], 9000, -3000, id="uneven shares"),
        pytest.param(CPU, 2, [9000, 0], 9000, 0, id="an empty share"),
        pytest.param(CPU, 1, [900] * 8, 7200, 0, id="the user allows one thread"),
        pytest.param(CPU, 8, [5000] * 8, 9000, -19_000, id="one busy core of eight"),
    ],
)
def test_what_a_loop_loses(clock, pool_size, shares, elapsed, expected):
    note_shares([work * MICROSECOND for work in shares], pool_size)
    assert loss(len(shares), clock, elapsed * MICROSECOND) == expected * MICROSECOND


def test_a_stray_delay_is_forgiven_and_no_pause_is_for_good():
    backoff._STATE[backoff._LONGEST_PAUSE] = backoff.LONGEST_PAUSE
    note_shares([0, 0], 2)
    finish_loop(1, backoff._NO_CLOCK)  # to compile it

    def pause_after(stall):
        backoff._STATE[backoff._RESUME_TIME] = 0
        backoff._STATE[backoff._LOOP_START] = time.perf_counter_ns() - stall
        finish_loop(2, CPU)
        return backoff._STATE[backoff._RESUME_TIME] - time.perf_counter_ns()

    assert min(pause_after(2 * MILLISECOND) for _ in range(9)) < 0
    assert 0 < pause_after(3600 * 1000 * MILLISECOND) <= backoff.LONGEST_PAUSE


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="threads cannot be pinned")
def test_threads_that_share_a_core_back_off_and_are_tried_again():
    pytest.importorskip("numba.np.ufunc.omppool", exc_type=ImportError)
    script = """
    import os, time, fastlife
    from fastlife._kernels.machine import backoff

    cells = fastlife.random((1024, 1024), seed=1)
    for kernel in ("parallel", "bitpacked"):
        fastlife.step(cells, kernel=kernel)
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), {min(os.sched_getaffinity(0))})

    for kernel in ("parallel", "bitpacked"):
        while backoff.is_paused():
            time.sleep(0.01)
        for _ in range(500):
            fastlife.step(cells, kernel=kernel)
            if backoff.is_paused():
                print(kernel)
                break
    """
    printed = python(script, NUMBA_THREADING_LAYER="omp", OMP_WAIT_POLICY="active")
    assert printed.split() == ["parallel", "bitpacked"]
