"""Parallel loops inside kernels: a team of threads, each of which takes a chunk of the work.

    @helper
    def _clear_chunk(chunk, chunks, words):
        start, stop = chunk_range(len(words), chunk, chunks)
        ...

    @with_team
    def clear(team, words):
        in_parallel(team, _clear_chunk, (words,))

    clear(thread_count(thread_limit, useful), words)

A kernel with a `prange` loop of its own needs a serial twin (see `thread_pool`), and that doubles
an already slow compilation. So the large kernels have no `prange`. They call `in_parallel`, which
hands the chunks to the launcher: one small `prange` loop that is compiled once, for all of them.
When threads cannot be used the team has no launcher, and the same kernel takes its chunks in turn.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from . import backoff, numba_internals
from .intrinsics import I64, primitive
from .jit import inline, kernel
from .signals import uninterrupted
from .thread_pool import Threaded, prange, signed, threads_in_use

R = TypeVar("R")

# The number of chunks, and the launcher's address. It is a plain tuple, because Numba's dispatcher
# takes longer over a named one, and kernels keep teams in arrays of words.
Team = tuple[int, int]
_NO_LAUNCHER = 0

ALONE: Team = (1, _NO_LAUNCHER)


@inline
def chunk_count(team: Team) -> int:
    """Into how many chunks a team divides its work."""
    chunks, _launcher = team
    return chunks


@inline
def chunk_range(total: int, chunk: int, chunks: int) -> tuple[int, int]:
    """The start and stop of one chunk of `total` items."""
    return total * chunk // chunks, total * (chunk + 1) // chunks


def with_team(function: Callable[..., R]) -> Threaded[R]:
    """Compile a kernel whose first parameter is a `Team`. Python passes a number of threads."""
    return for_teams(kernel(function))


def for_teams(compiled: Callable[..., R]) -> Threaded[R]:
    """As `with_team`, for a function that is a kernel already."""

    def serial(threads: int, *arguments: Any) -> R:
        return compiled((threads, _NO_LAUNCHER), *arguments)

    def parallel(threads: int, *arguments: Any) -> R:
        return compiled((threads, _launcher_address()), *arguments)

    return Threaded(serial, parallel)


# The launcher

# Both of these are called as C functions, and each takes three words.
_CHUNK_FUNCTION = ir.FunctionType(ir.VoidType(), [I64] * 3)  # chunk, chunks, arguments' address
_LAUNCHER = ir.FunctionType(ir.VoidType(), [I64] * 3)  # as `_launch`


@primitive(types.none, types.int64, types.int64, types.int64, types.int64)
def _run_chunk(builder: Any, function: Any, chunk: Any, chunks: Any, arguments: Any) -> None:
    pointer = builder.inttoptr(function, _CHUNK_FUNCTION.as_pointer())
    builder.call(pointer, (chunk, chunks, arguments))


@functools.partial(kernel, parallel=True, _nrt=True, no_cfunc_wrapper=False)
def _launch(function: int, chunks: int, arguments: int) -> None:
    """Call a chunk function for every chunk. It and its arguments are given by their addresses."""
    if not backoff.may_use_threads():  # a pause has begun since Python called the kernel
        for n in range(chunks):
            _run_chunk(function, n, chunks, arguments)
        return
    clock = backoff.start_loop(chunks)
    for chunk in prange(chunks):
        began = backoff.read(clock)
        _run_chunk(function, chunk, chunks, arguments)
        backoff.finish_chunk(signed(chunk), clock, began)
    backoff.finish_loop(chunks, clock)


@functools.cache
def _launcher_address() -> int:
    """Compile the launcher. If Numba will not give its address, this is `_NO_LAUNCHER`."""
    with uninterrupted():
        return numba_internals.c_function_address(_launch, (types.int64,) * 3)


def warm_launcher() -> None:
    """Compile the launcher, if this process could use it."""
    if threads_in_use() > 1:
        _launcher_address()


# `in_parallel`


def _in_parallel(typing_context: Any, team_type: Any, work_type: Any, arguments_type: Any) -> Any:
    """`in_parallel(team, work, arguments)` calls `work(chunk, chunks, *arguments)` for each chunk.

    The launcher knows nothing of the arguments' types. So they are left on the stack, and it is
    given their address and a small C function that unpacks them and calls `work`.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        team, _work, arguments = values
        on_stack = cgutils.alloca_once_value(builder, arguments)
        function = _define_chunk_function(context, builder.module, work_type, arguments_type)
        if function is None:
            return context.compile_internal(builder, _in_turn, signature, values)
        _emit_launch(builder, team, function, builder.ptrtoint(on_stack, I64))
        return context.get_dummy_value()

    return types.none(team_type, work_type, arguments_type), generate


in_parallel: Callable[[Team, Callable[..., None], tuple[Any, ...]], None] = intrinsic(_in_parallel)


def _define_chunk_function(context: Any, module: Any, work_type: Any, arguments_type: Any) -> Any:
    """Add to a module the C function that runs one chunk. Returns None if Numba does not let us."""
    function = ir.Function(module, _CHUNK_FUNCTION, module.get_unique_name("chunk"))
    chunk, chunks, address = function.args
    builder = ir.IRBuilder(function.append_basic_block())

    pointer = builder.inttoptr(address, context.get_value_type(arguments_type).as_pointer())
    values = (chunk, chunks, *cgutils.unpack_tuple(builder, builder.load(pointer)))
    value_types = (types.int64, types.int64, *arguments_type)
    if not numba_internals.emit_call_from_c(context, builder, work_type, value_types, values):
        function.blocks.clear()  # which leaves a declaration that nothing uses
        return None
    builder.ret_void()
    function.linkage = "internal"
    return function


def _emit_launch(builder: Any, team: Any, function: Any, arguments_address: Any) -> None:
    """Emit a call to the team's launcher, or if it has none, a plain loop over the chunks."""
    chunks, launcher_address = cgutils.unpack_tuple(builder, team)
    with builder.if_else(cgutils.is_null(builder, launcher_address)) as (serial, parallel):
        with serial, cgutils.for_range(builder, chunks) as loop:
            builder.call(function, (loop.index, chunks, arguments_address))
        with parallel:
            launcher = builder.inttoptr(launcher_address, _LAUNCHER.as_pointer())
            builder.call(launcher, (builder.ptrtoint(function, I64), chunks, arguments_address))


def _in_turn(team: Team, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    """`in_parallel` on one thread, in nothing but public Numba."""
    chunks = chunk_count(team)
    for chunk in range(chunks):
        work(chunk, chunks, *arguments)
