"""Numba's thread pool, used safely inside other people's programs.

The pool has three hazards:

- With OpenMP, it kills a forked child that uses it.
- With Numba's "workqueue" layer, it aborts if two Python threads enter it at once.
- When it starts, it fixes `multiprocessing`'s start method and overwrites OpenMP's settings.

So the settings are put back, and all parallel work has a serial way to run as well. `Threaded`
holds the two ways. It takes the serial one for small jobs, and for all jobs while the pool is
unsafe, in use, or losing time (see `backoff`).
"""

import functools
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import numba

from . import backoff, host, jit, numba_internals, openmp

R = TypeVar("R")

prange: Callable[..., range] = numba.prange
signed: Callable[[int], int] = numba.int64  # for the index of a `prange`, which is unsigned

# In Linux's /proc/self/stat.
_FLAGS_FIELD = 6  # counting from the field after the program's name
_FORKED_WITHOUT_EXEC = 0x40

_pool_lock = threading.Lock()
_forked = False


def thread_count(thread_limit: int | None, useful: int) -> int:
    """How many threads to plan for, given the user's limit and how many the job can keep busy."""
    if useful <= 1 or thread_limit == 1 or _forked or _forked_before_import():
        return 1
    return min(useful, thread_limit or useful, host.cores())


def threads_in_use() -> int:
    """How many threads a large job gets."""
    if thread_count(None, useful=2) == 1:
        return 1  # without starting the pool
    return min(_pool().get(), host.cores())


class Threaded(Generic[R]):
    """The serial and parallel forms of a kernel. Its first argument is what `thread_count` gave."""

    def __init__(self, serial: Callable[..., R], parallel: Callable[..., R]) -> None:
        self.serial = serial
        self.parallel = parallel

    def __call__(self, threads: int, *arguments: Any) -> R:
        if threads == 1 or _forked or _pool_lock.locked() or backoff.is_paused():
            return self.serial(threads, *arguments)
        get_count, set_count = _pool()
        with _pool_lock:  # `with`, so that Ctrl-C cannot leave it held
            allowed = get_count()  # the user's own `numba.set_num_threads` is a limit too
            backoff.set_pool_size(min(allowed, threads))
            if allowed <= threads:
                return self.parallel(threads, *arguments)
            try:
                set_count(threads)
                return self.parallel(threads, *arguments)
            finally:
                set_count(allowed)


@functools.cache
def _pool() -> numba_internals.ThreadSetting:
    """Start the pool, leaving the program's settings as they were."""
    with jit.preparing():
        import multiprocessing

        had_no_start_method = multiprocessing.get_start_method(allow_none=True) is None
        with openmp.settings_kept():
            numba.get_num_threads()  # this is what starts it
        host.forget_cores()  # OpenMP has just chosen where to pin its threads
        if had_no_start_method:
            multiprocessing.set_start_method(None, force=True)
    return numba_internals.thread_setting()


def _note_fork() -> None:
    global _forked
    _forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


@functools.cache
def _forked_before_import() -> bool:
    """Whether this process was forked too early for `_note_fork` to be told."""
    try:
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
        flags = int(after_name.split()[_FLAGS_FIELD])
    except (OSError, IndexError, ValueError):  # this is not Linux
        return _forked_by_multiprocessing()
    return bool(flags & _FORKED_WITHOUT_EXEC)


def _forked_by_multiprocessing() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None or multiprocessing.parent_process() is None:
        return False
    return bool(multiprocessing.get_start_method(allow_none=True) != "spawn")
