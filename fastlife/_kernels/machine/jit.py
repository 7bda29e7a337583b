"""How kernels are compiled. Nothing is, until its first call, and `cache` then keeps the result."""

import contextlib
import functools
import threading
import time
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba

from . import cache
from .fallback import optional
from .numba_internals import PIPELINE
from .signals import uninterrupted
from .waiting import PREPARATION, before_compiling

F = TypeVar("F", bound=Callable[..., Any])

# Kernels work in buffers that their callers own, so they skip Numba's reference counting.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_DOCUMENTED_OPTIONS = ("nogil", "error_model", "parallel")

_JIT_DISABLED = numba.config.DISABLE_JIT
_config_lock = threading.RLock()


@contextlib.contextmanager
def jit_enabled() -> Iterator[None]:
    """People set NUMBA_DISABLE_JIT for their own code. Ours is vector code, and has to compile."""
    if not _JIT_DISABLED:
        yield
        return
    with _config_lock, uninterrupted():
        before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        except numba.core.errors.NumbaError as error:
            raise RuntimeError("this kernel cannot be compiled under NUMBA_DISABLE_JIT") from error
        finally:
            numba.config.DISABLE_JIT = before


@contextlib.contextmanager
def preparing() -> Iterator[None]:
    """A block of Numba's own work, in which an exception could make LLVM free something twice."""
    before, start = PREPARATION.seconds, time.perf_counter()
    with uninterrupted():
        yield
        PREPARATION.seconds = before + time.perf_counter() - start


@functools.cache
def _accepted(option: str) -> bool:
    if option in _DOCUMENTED_OPTIONS:
        return True
    with optional("all its compiler options"):
        return getattr(numba.core.cpu.CPUTargetOptions, option) is not None
    return False


def _dispatcher(function: Callable[..., Any], options: dict[str, Any], **more: Any) -> Any:
    options = {name: value for name, value in (_OPTIONS | options).items() if _accepted(name)}
    with jit_enabled():
        return numba.njit(function, **options, **more)


def helper(function: F, **options: bool) -> F:
    """A function that only other compiled code calls."""
    dispatcher = _dispatcher(function, {"no_cpython_wrapper": True, **options}, **PIPELINE)
    with optional("all its compiler options"):
        resolve = dispatcher.get_call_template
        # Numba would compile it again for every constant argument, and LLVM folds those anyway.
        dispatcher.get_call_template = lambda given, *rest: resolve(_general(given), *rest)
    return cast(F, dispatcher)


def inline(function: F) -> F:
    """A `helper` that is merged into each caller."""
    return helper(function, forceinline=True)


def _general(kinds: Any) -> tuple[Any, ...]:
    tuples, unliteral = (numba.types.Tuple, numba.types.UniTuple), numba.types.unliteral
    return tuple(tuples[0](_general(k)) if type(k) in tuples else unliteral(k) for k in kinds)


def kernel(function: F, **options: bool) -> F:
    """A function that Python calls, cached on disk."""
    return cached(_dispatcher(function, options))


def cached(compiled: F) -> F:
    """Give one of Numba's functions our disk cache, and shield its compiling from Ctrl-C."""
    dispatcher: Any = compiled
    cache.attach(dispatcher, dispatcher.py_func, before_compiling)
    compile_or_load = dispatcher.compile

    def guarded(signature: Any) -> Any:
        with preparing(), jit_enabled():
            return compile_or_load(signature)

    dispatcher.compile = guarded
    return compiled


def njit(*, parallel: bool) -> Callable[[F], F]:
    """Numba's `njit`, for a `kernel` with `prange` loops of its own. It starts with the GIL."""
    return functools.partial(kernel, parallel=parallel, _nrt=parallel, nogil=False)


def without_threads(compiled: F, **options: bool) -> F:
    """The same source as an `njit(parallel=True)` kernel, with `prange` as plain `range`."""
    function = compiled.py_func  # type: ignore[attr-defined]
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__qualname__}_without_threads"
    return cast(F, kernel(twin, **options))


def entry_point(compiled: Any, *examples: Any) -> Callable[..., Any]:
    """A kernel's machine code for arguments like these, to be called with no look at their types.

    Numba's dispatcher takes longer over that than a small board takes to step. The caller answers
    for the type of every argument, and the layout of every array.
    """
    return compiled.compile(tuple(map(numba.typeof, examples)))


def typed_once(function: F, **options: bool) -> F:
    """A `kernel` whose arguments we always make alike, so that only the first call's are typed."""
    compiled = kernel(function, **options)

    def call(*arguments: Any) -> Any:
        if not entries:
            entries.append(entry_point(compiled, *arguments))
        return entries[0](*arguments)

    entries: list[Callable[..., Any]] = []
    return cast(F, call)
