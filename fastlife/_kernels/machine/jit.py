"""The decorators that compile our functions, in place of `numba.njit`.

    @kernel       Python calls it. It is compiled on its first call, and then kept on disk.
    @typed_once   A kernel that is quicker to call, because its arguments' types never change.
    @helper       Only other compiled code calls it.
    @inline       A helper that is merged into each caller.

These four release the GIL and run without Numba's runtime. So they cannot allocate arrays, and
work in buffers that their callers own. In return, passing an array costs no reference counting.

A kernel with `prange` loops of its own takes this module's `@njit(parallel=True)`. It has the
runtime, and is entered with the GIL held.
"""

import contextlib
import functools
import threading
import time
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba

from . import cache, numba_internals
from .signals import uninterrupted
from .waiting import PREPARATION, before_compiling

F = TypeVar("F", bound=Callable[..., Any])

_DEFAULT_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",  # no check for division by zero
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no runtime
}
_DOCUMENTED_OPTIONS = ("nogil", "error_model", "parallel")

_JIT_DISABLED = numba.config.DISABLE_JIT
_config_lock = threading.RLock()


def kernel(function: F, **options: bool) -> F:
    """Compile a function that Python calls, and cache it on disk."""
    return cached(_dispatcher(function, options))


def helper(function: F, **options: bool) -> F:
    """Compile a function that only other compiled code calls."""
    dispatcher = _dispatcher(
        function,
        {"no_cpython_wrapper": True, **options},
        **numba_internals.options_to_skip_machine_code(),
    )
    numba_internals.ignore_constant_arguments(dispatcher)
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """Compile a `helper` that is merged into each caller."""
    return helper(function, forceinline=True)


def typed_once(function: F, **options: bool) -> F:
    """Compile a `kernel` for its first call's types, and trust that all later calls have those."""
    compiled = kernel(function, **options)
    entry = None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = entry_point(compiled, *arguments)
        return entry(*arguments)

    return cast(F, call)


def entry_point(compiled: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like the examples. Calling it checks no types.

    Numba's dispatcher takes longer to check them than a small board takes to step. The caller
    answers for the type of every argument, and for the layout of every array.
    """
    return compiled.compile(tuple(map(numba.typeof, examples)))


def njit(*, parallel: bool) -> Callable[[F], F]:
    """A decorator for a `kernel` with `prange` loops of its own. It is entered with the GIL held.

    Numba's parallel loops need its runtime.
    """
    return functools.partial(kernel, parallel=parallel, _nrt=parallel, nogil=False)


def without_threads(compiled: F, **options: bool) -> F:
    """A serial twin of a parallel kernel: the same source, with `prange` as plain `range`."""
    function = compiled.py_func  # type: ignore[attr-defined]
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__qualname__}_without_threads"
    return cast(F, kernel(twin, **options))


def cached(compiled: F) -> F:
    """Give a function from `numba.njit` our disk cache, and shield its compiling from Ctrl-C."""
    cache.attach(compiled, on_miss=before_compiling)
    numba_internals.guard_compiling(compiled, _compiling)
    return compiled


def _dispatcher(function: Callable[..., Any], options: dict[str, Any], **more: Any) -> Any:
    """Numba's wrapper for a function, with those of our options that this Numba knows."""
    accepted = {
        name: value
        for name, value in (_DEFAULT_OPTIONS | options).items()
        if name in _DOCUMENTED_OPTIONS or numba_internals.accepts_option(name)
    }
    with jit_enabled():
        return numba.njit(function, **accepted, **more)


@contextlib.contextmanager
def _compiling() -> Iterator[None]:
    with preparing(), jit_enabled():
        yield


@contextlib.contextmanager
def preparing() -> Iterator[None]:
    """Time a block of Numba's own work, and hold signals back until it ends.

    An exception in the middle of that work could make LLVM free something twice.
    """
    seconds_before = PREPARATION.seconds  # so that a block inside this one is not counted twice
    start = time.perf_counter()
    with uninterrupted():
        yield
        PREPARATION.seconds = seconds_before + time.perf_counter() - start


@contextlib.contextmanager
def jit_enabled() -> Iterator[None]:
    """Override NUMBA_DISABLE_JIT for a block.

    People set it to debug their own code. Ours is vector code, which cannot be interpreted.
    """
    if not _JIT_DISABLED:
        yield
        return
    with _config_lock, uninterrupted():
        before = numba.config.DISABLE_JIT
        numba.config.DISABLE_JIT = 0
        try:
            yield
        except numba.NumbaError as error:
            raise RuntimeError("this kernel cannot be compiled under NUMBA_DISABLE_JIT") from error
        finally:
            numba.config.DISABLE_JIT = before
