"""Backing off to one thread while threads are losing time, as they do on a busy machine.

A parallel loop ends only when all its threads have arrived. If another process has one's core, the
rest spin for a whole time slice: milliseconds, in a loop that should take microseconds.

So every parallel loop is timed, and so is each thread's share of it. The loop's loss is how long it
waited beyond its longest share, less the time that the other shares saved. A loss puts off the next
use of threads in proportion, so that trying them again costs little. A gain brings it forward,
which lets a quiet machine ride out a stray delay.

    clock = start_loop(threads)
    for part in prange(threads):
        began = read(clock)
        ...
        finish_chunk(part, clock, began)
    finish_loop(threads, clock)
"""

import time
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types

from .clocks import cpu_time, wall_time
from .jit import helper, inline
from .vector import primitive

# Backing off from threads on a busy machine. Times are in nanoseconds.
PAUSE_PER_LOSS = 32
FORGIVEN_LOSS = 40_000_000  # after a long enough spell without any
LONGEST_PAUSE = 2_000_000_000
STALL = 500_000  # a longer wait is for a thread that has lost its core, and not just been asleep
STALL_WEIGHT = 4  # the threads that spin meanwhile slow other processes too
SHORT_LOOP = 100_000
SHORT_LOOPS_IN_A_ROW = 3  # after which the next loop is expected to be short

_NO_CLOCK, _WALL_CLOCK, _CPU_CLOCK = range(3)

# The state is one array of words. Only the thread that holds the pool writes these, and a stale
# reading by another costs no more than one loop.
_RESUME_TIME = 0  # before which threads are not used
_POOL_SIZE = 1  # how many threads take the shares
_LOOP_START = 2
_SHORT_LOOPS = 3  # how many in a row there have been
_LONGEST_PAUSE = 4  # which tests set to 0, to be sure of their threads
# Then comes the time of each share, in a cache line of its own.
_LINE_WORDS = 16
_MOST_SHARES = 1024

_WORDS = np.zeros(_LINE_WORDS * (1 + _MOST_SHARES), np.int64)
_STATE = _WORDS.data  # which Python indexes sooner than an array
_STATE[_LONGEST_PAUSE] = LONGEST_PAUSE
_SYMBOL = "fastlife_backoff_state"  # a kernel that knew the address could not be cached
binding.add_symbol(_SYMBOL, _WORDS.ctypes.data)


@primitive(types.CPointer(types.int64))
def _state(builder: Any) -> Any:
    module = builder.module
    return module.globals.get(_SYMBOL) or ir.GlobalVariable(module, ir.IntType(64), _SYMBOL)


@inline
def _slot(part: int) -> int:
    return _LINE_WORDS * (1 + part % _MOST_SHARES)


@inline
def may_use_threads() -> bool:
    """The opposite of `is_paused`, for compiled code."""
    return bool(wall_time() >= _state()[_RESUME_TIME])


@inline
def start_loop(parts: int) -> int:
    """Returns the clock for timing the shares. The CPU clock is too slow to read in short loops."""
    if parts == 1:
        return _NO_CLOCK
    state = _state()
    state[_LOOP_START] = wall_time()
    return _WALL_CLOCK if state[_SHORT_LOOPS] >= SHORT_LOOPS_IN_A_ROW else _CPU_CLOCK


@inline
def read(clock: int) -> int:
    """Nanoseconds on one of the clocks."""
    if clock == _NO_CLOCK:
        return 0
    return cpu_time() if clock == _CPU_CLOCK else wall_time()


@inline
def finish_chunk(part: int, clock: int, began: int) -> None:
    """Note how long a share took."""
    if clock != _NO_CLOCK:
        _state()[_slot(part)] = read(clock) - began


@helper
def _loss(parts: int, clock: int, elapsed: int) -> int:
    """The time that a loop lost, which is negative if it gained."""
    state = _state()
    shortest = elapsed
    longest = total = 0
    # Reading the other threads' cache lines would slow a short loop, in which nothing has stalled.
    as_expected = clock == _WALL_CLOCK and elapsed < SHORT_LOOP
    for part in range(1 if as_expected else parts):
        work = state[_slot(part)]
        shortest = min(shortest, work)
        longest = max(longest, work)
        total += work
    if clock == _WALL_CLOCK:  # which ran on while a thread was off its core
        longest = shortest
        total = parts * shortest
    shares_each = (parts + state[_POOL_SIZE] - 1) // state[_POOL_SIZE]
    busiest = min(total, shares_each * longest)
    wait = elapsed - busiest
    if wait > STALL:
        wait *= STALL_WEIGHT
    return wait - (total - busiest)


@inline
def finish_loop(parts: int, clock: int) -> None:
    """Move the end of the pause by what a loop lost or gained."""
    if clock == _NO_CLOCK:
        return
    state = _state()
    now = wall_time()
    elapsed = now - state[_LOOP_START]
    state[_SHORT_LOOPS] = state[_SHORT_LOOPS] + 1 if elapsed < SHORT_LOOP else 0
    resume = max(state[_RESUME_TIME], now - PAUSE_PER_LOSS * FORGIVEN_LOSS)
    resume += PAUSE_PER_LOSS * _loss(parts, clock, elapsed)
    state[_RESUME_TIME] = min(resume, now + state[_LONGEST_PAUSE])


def set_pool_size(threads: int) -> None:
    """Say how many threads the next loops run on, which may be fewer than their shares."""
    _STATE[_POOL_SIZE] = threads


def is_paused() -> bool:
    """Whether threads have lost too much time lately to be used now."""
    return time.perf_counter_ns() < _STATE[_RESUME_TIME]


def current_limit(limit: int | None) -> int | None:
    """A caller's limit on threads, or 1 during a pause, so that engines plan for one thread."""
    return 1 if limit == 1 or is_paused() else limit
