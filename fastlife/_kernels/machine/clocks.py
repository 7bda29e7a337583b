"""Clocks for compiled code, in nanoseconds. Neither needs the GIL."""

import sys
import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .intrinsics import I32, I64, call, primitive

_NANOSECONDS_PER_SECOND = 10**9


def _emit_wall_time(builder: Any) -> Any:
    if sys.version_info < (3, 13):
        return call(builder, "_PyTime_GetPerfCounter", I64)
    result = cgutils.alloca_once(builder, I64)
    call(builder, "PyTime_PerfCounterRaw", I32, result)
    return builder.load(result)


@primitive(types.int64)
def wall_time(builder: Any) -> Any:
    """The same clock as `time.perf_counter_ns`."""
    return _emit_wall_time(builder)


@primitive(types.int64)
def cpu_time(builder: Any) -> Any:
    """How long this thread has run. Windows counts that too coarsely, so it gets the wall time."""
    if not hasattr(time, "CLOCK_THREAD_CPUTIME_ID"):
        return _emit_wall_time(builder)
    timespec = cgutils.alloca_once(builder, ir.ArrayType(I64, 2))
    call(builder, "clock_gettime", I32, I32(time.CLOCK_THREAD_CPUTIME_ID), timespec)
    seconds, nanoseconds = cgutils.unpack_tuple(builder, builder.load(timespec))
    return builder.add(builder.mul(seconds, I64(_NANOSECONDS_PER_SECOND)), nanoseconds)
