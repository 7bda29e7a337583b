"""Numba's thread pool, used safely in other people's programs.

The pool kills a forked child (OpenMP), aborts when two Python threads enter it at once (workqueue)
and, when it starts, fixes `multiprocessing`'s start method and overwrites OpenMP's settings. So
those are put back, and all parallel work has a serial way to run as well. That takes small jobs,
and all jobs while the pool is unsafe or is losing time (see `backoff`).

A kernel with `prange` loops of its own gets a twin (`jit.without_threads`). That doubles an already
slow compilation, so the large kernels (`with_team`) instead call `in_parallel`, which hands each
thread its share through a single small `prange` loop that they all use.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from . import backoff, host, jit, openmp
from .fallback import optional
from .jit import inline, kernel
from .signals import uninterrupted
from .vector import primitive

R = TypeVar("R")
Team = tuple[int, int]  # how many shares, and the address of `_launch`, or 0 to take them in turn

prange: Callable[..., range] = numba.prange
signed: Callable[[int], int] = numba.int64  # for the index of a `prange`, which is unsigned

_pool_lock = threading.Lock()
_forked = False


def _note_fork() -> None:
    global _forked
    _forked = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


@functools.cache
def _forked_before_import() -> bool:
    try:
        flags = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]
        return bool(int(flags) & 0x40)  # Linux's "forked but did not exec"
    except (OSError, IndexError, ValueError):
        processes = sys.modules.get("multiprocessing")
        if processes is None or processes.parent_process() is None:
            return False
        return bool(processes.get_start_method(allow_none=True) != "spawn")


@functools.cache
def _pool() -> tuple[Callable[[], int], Callable[[int], None]]:
    """Start the pool. Returns the ways to get and set how much of it this thread uses."""
    with jit.preparing():
        import multiprocessing

        undecided = multiprocessing.get_start_method(allow_none=True) is None
        with openmp.settings_kept():
            numba.get_num_threads()
        host.forget_cores()  # OpenMP has now chosen its places
        if undecided:
            multiprocessing.set_start_method(None, force=True)
    with optional("quick calls on threads"):  # the public two take a lock between processes
        from numba.np.ufunc.parallel import _get_num_threads, _set_num_threads

        return _get_num_threads, _set_num_threads
    return numba.get_num_threads, numba.set_num_threads


def thread_count(limit: int | None, useful: int) -> int:
    """How many shares to make, given the caller's limit and how many threads they can keep busy."""
    if useful <= 1 or limit == 1 or _forked or _forked_before_import():
        return 1
    return min(useful, limit or useful, host.cores())


def threads_in_use() -> int:
    """How many threads a large job gets."""
    return 1 if thread_count(None, 2) == 1 else min(_pool()[0](), host.cores())


@inline
def chunk_range(total: int, part: int, parts: int) -> tuple[int, int]:
    """The range of `total` items that falls to one of several threads."""
    return total * part // parts, total * (part + 1) // parts


class Threaded(Generic[R]):
    """A kernel whose first argument, from Python, is what `thread_count` gave."""

    def __init__(self, serial: Callable[..., R], parallel: Callable[..., R]) -> None:
        self.serial, self.parallel = serial, parallel

    def __call__(self, threads: int, *arguments: Any) -> R:
        if threads == 1 or _forked or _pool_lock.locked() or backoff.is_paused():
            return self.serial(threads, *arguments)
        get_count, set_count = _pool()
        with _pool_lock:  # `with`, so that Ctrl-C cannot leave it held
            allowed = get_count()  # the user's own setting is a limit too
            backoff.set_pool_size(min(allowed, threads))
            if allowed <= threads:
                return self.parallel(threads, *arguments)
            try:
                set_count(threads)
                return self.parallel(threads, *arguments)
            finally:
                set_count(allowed)


ALONE: Team = (1, 0)


def for_teams(compiled: Callable[..., R]) -> Threaded[R]:
    """Call a kernel whose first parameter is a `Team`, for `in_parallel`."""
    return Threaded(
        lambda threads, *arguments: compiled((threads, 0), *arguments),
        lambda threads, *arguments: compiled((threads, _launch_address()), *arguments),
    )


def with_team(function: Callable[..., R]) -> Threaded[R]:
    """Compile a function `for_teams`."""
    return for_teams(kernel(function))


_WORD, _I64 = numba.types.int64, ir.IntType(64)
_SHARE = ir.FunctionType(ir.VoidType(), [_I64] * 3)  # (part, parts, arguments' address)


@primitive(numba.types.none, _WORD, _WORD, _WORD, _WORD)
def _call_share(builder: Any, function: Any, *arguments: Any) -> None:
    builder.call(builder.inttoptr(function, _SHARE.as_pointer()), arguments)


@functools.partial(kernel, parallel=True, _nrt=True, no_cfunc_wrapper=False)
def _launch(function: int, parts: int, arguments: int) -> None:
    if not backoff.may_use_threads():  # a pause has begun during this kernel's call
        for n in range(parts):
            _call_share(function, n, parts, arguments)
        return
    clock = backoff.start_loop(parts)
    for part in prange(parts):
        began = backoff.read(clock)
        _call_share(function, part, parts, arguments)
        backoff.finish_chunk(signed(part), clock, began)
    backoff.finish_loop(parts, clock)


@functools.cache
def _launch_address() -> int:
    with uninterrupted(), optional("threads"):
        launch: Any = _launch
        launch.compile((_WORD, _WORD, _WORD))
        (compiled,) = launch.overloads.values()
        return int(
            compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name)
        )
    return 0


def _in_turn(team: Team, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    for part in range(team[0]):
        work(part, team[0], *arguments)


def _in_parallel(typing: Any, team: Any, work: Any, arguments: Any) -> Any:
    """`in_parallel(team, work, arguments)` calls `work(part, parts, *arguments)` for each part."""

    def define(context: Any, share: Any, waiting: Any) -> None:
        signature = work.get_call_type(typing, (_WORD, _WORD, *arguments), {})
        inside = ir.IRBuilder(share.append_basic_block())
        unpacked = cgutils.unpack_tuple(
            inside, inside.load(inside.inttoptr(share.args[2], waiting.type))
        )
        given = zip(unpacked, arguments, signature.args[2:], strict=True)
        compiled = work.dispatcher.overloads[signature.args]
        context.add_linking_libs([compiled.library])
        cast = [*share.args[:2], *(context.cast(inside, *argument) for argument in given)]
        context.call_internal_no_propagate(inside, compiled.fndesc, signature, cast)
        inside.ret_void()
        share.linkage = "internal"

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # The arguments wait on the stack, and a small C function unpacks them for each thread.
        waiting = cgutils.alloca_once_value(builder, values[2])
        share = ir.Function(builder.module, _SHARE, builder.module.get_unique_name("share"))
        with optional("threads"):
            define(context, share, waiting)
        if not share.linkage:
            share.blocks.clear()
            return context.compile_internal(builder, _in_turn, signature, values)

        parts, launch = cgutils.unpack_tuple(builder, values[0])
        rest = parts, builder.ptrtoint(waiting, _I64)
        with builder.if_else(cgutils.is_null(builder, launch)) as (in_turn, at_once):
            with in_turn, cgutils.for_range(builder, parts) as loop:
                builder.call(share, (loop.index, *rest))
            with at_once:
                launcher = builder.inttoptr(launch, _SHARE.as_pointer())
                builder.call(launcher, (builder.ptrtoint(share, _I64), *rest))
        return context.get_dummy_value()

    return numba.types.none(team, work, arguments), generate


in_parallel: Callable[[Team, Callable[..., None], tuple[Any, ...]], None] = intrinsic(_in_parallel)


def warm_launcher() -> None:
    """Compile the loop behind `in_parallel`, if this process could use it."""
    if threads_in_use() > 1:
        _launch_address()
