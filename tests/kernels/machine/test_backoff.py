"""Backing off from threads on a busy machine. `bench/bench_busy.py` has the times."""

import os
import time

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels.machine import backoff, host, thread_pool
from tests.reference import board_after, fate
from tests.support import live_cells, python, soup

pytestmark = pytest.mark.skipif(host.cores() < 2, reason="one core")

MICROSECOND = 10**3
MILLISECOND = 10**6
HOUR = 3600 * 10**9

WALL = backoff._WALL_CLOCK
CPU = backoff._CPU_CLOCK


def pause():
    backoff._STATE[backoff._LONGEST_PAUSE] = HOUR
    backoff._STATE[backoff._RESUME_TIME] = time.perf_counter_ns() + HOUR


def check_every_engine():
    check_boards()
    check_stacks()
    check_the_plane()


def check_boards():
    cells = soup((300, 400))
    for kernel in ("parallel", "bitpacked"):
        for generations in (1, 3, 30):
            found = fastlife.evolve(cells, generations, kernel=kernel)
            assert_array_equal(found, board_after(cells, generations))


def check_stacks():
    stack = soup((1100, 5, 6))
    frames = fastlife.history(stack, 2)
    assert_array_equal(frames[2], [board_after(board, 2) for board in stack])
    assert_array_equal(fastlife.evolve(stack, 2), frames[2])
    assert_array_equal(fastlife.series(stack, 2).population, frames.sum(axis=(2, 3)))
    lifetimes = fastlife.settle(stack, 50).lifetime
    expected = [lifetime for _, lifetime, *_ in (fate(board, 50) for board in stack[::50])]
    assert lifetimes[::50].tolist() == expected


def check_the_plane():
    cells = np.pad(soup((282, 382)), 9)  # so that nothing reaches the reference's edges
    universe = fastlife.Universe.from_array(cells, engine="tiles")
    universe.step(8)
    assert universe.cells() == live_cells(board_after(cells, 8))


def test_a_pause_keeps_every_engine_off_the_pool(eager_threads, spy):
    entries = spy(thread_pool, "_pool")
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
def finish_loop(chunks, clock):
    backoff.finish_loop(chunks, clock)


@numba.njit
def loss(chunks, clock, elapsed):
    return backoff._loss(chunks, clock, elapsed)


def note_chunk_times(chunk_times, pool_size):
    backoff.set_pool_size(pool_size)
    for chunk, work in enumerate(chunk_times):
        backoff._STATE[backoff._time_index.py_func(chunk)] = work


@pytest.mark.parametrize(
    ("clock", "pool_size", "chunk_times", "elapsed", "expected"),
    [
        pytest.param(WALL, 2, [20, 20], 22, -18, id="quiet"),
        pytest.param(WALL, 2, [20, 20], 100, 60, id="a thread was asleep"),
        pytest.param(WALL, 2, [20, 20], 4020, 15_980, id="a thread came late"),
        pytest.param(WALL, 2, [20, 4020], 4020, 15_980, id="a thread lost its core"),
        pytest.param(CPU, 2, [5000, 5000], 9000, 11_000, id="the same in a long loop"),
        pytest.param(CPU, 2, [9000, 3000], 9000, -3000, id="uneven chunks"),
        pytest.param(CPU, 2, [9000, 0], 9000, 0, id="an empty chunk"),
        pytest.param(CPU, 1, [900] * 8, 7200, 0, id="the user allows one thread"),
        pytest.param(CPU, 8, [5000] * 8, 9000, -19_000, id="one busy core of eight"),
    ],
)
def test_a_loop_loses_what_it_waited_less_what_it_saved(
    clock, pool_size, chunk_times, elapsed, expected
):
    note_chunk_times([work * MICROSECOND for work in chunk_times], pool_size)
    assert loss(len(chunk_times), clock, elapsed * MICROSECOND) == expected * MICROSECOND


def test_a_stray_delay_is_forgiven_and_no_pause_is_for_good():
    backoff._STATE[backoff._LONGEST_PAUSE] = backoff.LONGEST_PAUSE
    note_chunk_times([0, 0], pool_size=2)
    finish_loop(1, backoff._NO_CLOCK)  # to compile it

    def pause_after(stall):
        backoff._STATE[backoff._RESUME_TIME] = 0
        backoff._STATE[backoff._LOOP_START] = time.perf_counter_ns() - stall
        finish_loop(2, CPU)
        return backoff._STATE[backoff._RESUME_TIME] - time.perf_counter_ns()

    assert min(pause_after(2 * MILLISECOND) for _ in range(9)) < 0
    assert 0 < pause_after(HOUR) <= backoff.LONGEST_PAUSE


@pytest.mark.slow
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
