"""Clocks for compiled code, in nanoseconds. Neither needs the GIL."""

import sys
import time
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from .vector import call, primitive

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _emit_wall_time(builder: Any) -> Any:
    if sys.version_info < (3, 13):
        return call(builder, "_PyTime_GetPerfCounter", _I64)
    result = cgutils.alloca_once(builder, _I64)
    call(builder, "PyTime_PerfCounterRaw", _I32, result)
    return builder.load(result)


@primitive(types.int64)
def wall_time(builder: Any) -> Any:
    """The same clock as `time.perf_counter_ns`."""
    return _emit_wall_time(builder)


@primitive(types.int64)
def cpu_time(builder: Any) -> Any:
    """How long this thread has run. Windows counts that too coarsely, and gets the wall time."""
    if not hasattr(time, "CLOCK_THREAD_CPUTIME_ID"):
        return _emit_wall_time(builder)
    timespec = cgutils.alloca_once(builder, ir.ArrayType(_I64, 2))
    call(builder, "clock_gettime", _I32, _I32(time.CLOCK_THREAD_CPUTIME_ID), timespec)
    seconds, nanoseconds = cgutils.unpack_tuple(builder, builder.load(timespec))
    return builder.add(builder.mul(seconds, _I64(10**9)), nanoseconds)
