"""Backing off to one thread while threads are losing time, as they do on a busy machine.

A parallel loop ends only when all its threads have arrived. If another process has taken one's
core, the rest spin for a whole time slice: milliseconds, in a loop that should take microseconds.

So every parallel loop is timed, and so is each of its chunks:

    clock = start_loop(chunks)
    for chunk in prange(chunks):
        began = read(clock)
        ...
        finish_chunk(chunk, clock, began)
    finish_loop(chunks, clock)

A loop's loss is how long it waited beyond its busiest thread's work, less the time that the other
threads saved. Threads are not used before a certain moment, the resume time. A loss moves that
later in proportion, so trying threads again costs only a small part of the run. A gain moves it
earlier, even into the past, and that credit lets a quiet machine ride out a stray delay.
"""

import time
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types

from .clocks import cpu_time, wall_time
from .intrinsics import I64, primitive
from .jit import helper, inline

# All times are in nanoseconds.
PAUSE_PER_LOSS = 32  # so that failed tries take about a thirtieth of a run
FORGIVEN_LOSS = 40_000_000  # the most credit that a quiet spell earns: a few time slices
LONGEST_PAUSE = 2_000_000_000  # so that a machine that falls quiet is soon used in full
STALL = 500_000  # a longer wait is for a thread that lost its core, and was not merely asleep
STALL_WEIGHT = 4  # a stall counts so many times, as the spinning threads slow other processes too
SHORT_LOOP = 250_000  # in a shorter loop, reading the CPU clock would cost over a hundredth
SHORT_LOOPS_IN_A_ROW = 3  # after so many, the next loop is expected to be short too

# What times the chunks of a loop.
_NO_CLOCK = 0
_WALL_CLOCK = 1  # is quick to read, but runs on while a thread is off its core
_CPU_CLOCK = 2

# The state is one array of words, which Python and kernels share. Only the thread that holds the
# pool writes these fields, and a stale reading by another thread costs no more than one loop.
_RESUME_TIME = 0
_POOL_SIZE = 1  # how many threads take the chunks
_LOOP_START = 2
_SHORT_LOOPS = 3  # how many in a row there have been
_LONGEST_PAUSE = 4  # tests set this to 0, to be sure of their threads
# After them come the chunks' times, spaced out so that no two threads write to one cache line.
_SPACING_WORDS = 16
_MOST_CHUNKS = 1024  # any more reuse the same words

_WORDS = np.zeros(_SPACING_WORDS * (1 + _MOST_CHUNKS), np.int64)
_STATE = _WORDS.data  # Python indexes a memoryview more quickly than an array
_STATE[_LONGEST_PAUSE] = LONGEST_PAUSE

# Kernels find the state through the linker. One that held its address could not be cached.
_SYMBOL = "fastlife_backoff_state"
binding.add_symbol(_SYMBOL, _WORDS.ctypes.data)


def is_paused() -> bool:
    """Whether threads have lost too much time lately to be used."""
    return time.perf_counter_ns() < _STATE[_RESUME_TIME]


def current_limit(thread_limit: int | None) -> int | None:
    """A caller's limit on threads, or 1 during a pause, so that engines plan for one thread."""
    if thread_limit == 1 or is_paused():
        return 1
    return thread_limit


def set_pool_size(threads: int) -> None:
    """Say how many threads the next loops run on, which may be fewer than their chunks."""
    _STATE[_POOL_SIZE] = threads


@primitive(types.CPointer(types.int64))
def _state(builder: Any) -> Any:
    """The state, for compiled code."""
    module = builder.module
    return module.globals.get(_SYMBOL) or ir.GlobalVariable(module, I64, _SYMBOL)


@inline
def _time_index(chunk: int) -> int:
    """Where in the state a chunk's time goes."""
    return _SPACING_WORDS * (1 + chunk % _MOST_CHUNKS)


@inline
def may_use_threads() -> bool:
    """The opposite of `is_paused`, for compiled code."""
    return bool(wall_time() >= _state()[_RESUME_TIME])


@inline
def start_loop(chunks: int) -> int:
    """Note when a loop begins. Returns the clock with which to time its chunks."""
    if chunks == 1:
        return _NO_CLOCK
    state = _state()
    state[_LOOP_START] = wall_time()
    expected_to_be_short = state[_SHORT_LOOPS] >= SHORT_LOOPS_IN_A_ROW
    return _WALL_CLOCK if expected_to_be_short else _CPU_CLOCK


@inline
def read(clock: int) -> int:
    """The time on one of the clocks."""
    if clock == _NO_CLOCK:
        return 0
    return cpu_time() if clock == _CPU_CLOCK else wall_time()


@inline
def finish_chunk(chunk: int, clock: int, began: int) -> None:
    """Note how long a chunk took."""
    if clock != _NO_CLOCK:
        _state()[_time_index(chunk)] = read(clock) - began


@inline
def finish_loop(chunks: int, clock: int) -> None:
    """Move the resume time by what a loop lost or gained."""
    if clock == _NO_CLOCK:
        return
    state = _state()
    now = wall_time()
    elapsed = now - state[_LOOP_START]
    if elapsed < SHORT_LOOP:
        state[_SHORT_LOOPS] += 1
    else:
        state[_SHORT_LOOPS] = 0

    earliest = now - PAUSE_PER_LOSS * FORGIVEN_LOSS
    latest = now + state[_LONGEST_PAUSE]
    resume_time = max(state[_RESUME_TIME], earliest)
    resume_time += PAUSE_PER_LOSS * _loss(chunks, clock, elapsed)
    state[_RESUME_TIME] = min(resume_time, latest)


@helper
def _loss(chunks: int, clock: int, elapsed: int) -> int:
    """The time that a loop lost by using threads, which is negative if it gained."""
    state = _state()

    # Nothing has stalled in a loop that was as short as expected, and reading the other threads'
    # cache lines would slow it. So its first chunk stands for all.
    was_short = clock == _WALL_CLOCK and elapsed < SHORT_LOOP
    chunks_to_read = 1 if was_short else chunks
    shortest = elapsed
    longest = 0
    total = 0
    for chunk in range(chunks_to_read):
        work = state[_time_index(chunk)]
        shortest = min(shortest, work)
        longest = max(longest, work)
        total += work
    if clock == _WALL_CLOCK:  # the longer times may include a stall, so trust only the shortest
        longest = shortest
        total = chunks * shortest

    threads = state[_POOL_SIZE]
    chunks_per_thread = (chunks + threads - 1) // threads
    busiest_thread = min(total, chunks_per_thread * longest)
    saved = total - busiest_thread
    waited = elapsed - busiest_thread
    if waited > STALL:
        waited *= STALL_WEIGHT
    return waited - saved
