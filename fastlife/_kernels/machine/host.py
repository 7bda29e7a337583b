"""What this process has really been granted: cores and memory."""

import functools
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numba

from fastlife._model.formatting import format_bytes

from . import openmp

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
_BINDINGS = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")
_LOCAL_RANKS = ("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE")


def _numbers(path: Path) -> list[int]:
    """The numbers in a control file; none if it is absent or says "max"."""
    try:
        return [int(word) for word in path.read_text().split()]
    except (OSError, ValueError):
        return []


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's control groups and all those above them, in version 1 or 2."""
    try:
        lines = _MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, names, group = line.split(":", 2)
        if not names or controller in names.split(","):
            relative = Path(group.lstrip("/"))
            yield from (_CGROUPS / names / part for part in (relative, *relative.parents))


@functools.cache
def _core_quota() -> float:
    quotas = [math.inf]
    for folder in _cgroup_folders("cpu"):
        old_style = _numbers(folder / "cpu.cfs_quota_us") + _numbers(folder / "cpu.cfs_period_us")
        match _numbers(folder / "cpu.max") or old_style:
            case [quota, period] if quota > 0:
                quotas.append(quota / period)
    return min(quotas)


def setting(name: str) -> int | None:
    """The positive number with which an environment variable starts, if any."""
    text = os.environ.get(name, "").partition(",")[0].strip()
    return int(text) if text.isdecimal() and int(text) > 0 else None


@functools.cache
def affinity() -> frozenset[int]:
    """The cores on which this process may run.

    OpenMP can be told to pin threads, and then narrows this thread's own mask to one place.
    """
    if not hasattr(os, "sched_getaffinity"):
        return frozenset(range(os.cpu_count() or 1))
    pinned = openmp.places() if any(map(os.environ.get, _BINDINGS)) else ()
    return frozenset(os.sched_getaffinity(0)).union(pinned)


@functools.cache
def _guessed_sharing() -> int:
    """Under an MPI launcher, a node's ranks share its cores unless each is bound to its own."""
    ranks, mine = next(filter(None, map(setting, _LOCAL_RANKS)), 1), len(affinity())
    return -(-ranks * mine // max(mine, os.cpu_count() or 1))


@functools.cache
def cores(sharing: int = 1) -> int:
    """How many threads to run, if so many processes are known to share these cores."""
    share = int(min(len(affinity()), _core_quota()) / max(sharing, _guessed_sharing()))
    return max(1, min(share, numba.config.NUMBA_NUM_THREADS, setting("OMP_NUM_THREADS") or share))


def forget_cores() -> None:
    """Have `cores` look again."""
    affinity.cache_clear()
    cores.cache_clear()


@functools.cache
def _node_memory() -> int:
    """What this process and its fellows on the machine may use between them."""
    if sys.platform == "win32":
        import psutil

        limits = [psutil.virtual_memory().total]
    else:
        limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory"):
        limits += _numbers(folder / "memory.max") + _numbers(folder / "memory.limit_in_bytes")
    return min(limit for limit in limits if limit > 0)


@functools.cache
def memory(processes: int = 1) -> int:
    """The most bytes that this process may use, as one of several equals on its machine."""
    share = _node_memory() // processes
    if sys.platform == "win32":
        return share
    import resource

    own = resource.getrlimit(resource.RLIMIT_AS)[0]  # `ulimit -v`, which is for each process
    return min(share, own) if own > 0 else share


def default_budget() -> int:
    """What an infinite plane may take, unless its user says otherwise."""
    return memory() // 2


def require_memory(size: int, purpose: str, processes: int = 1) -> None:
    """Refuse an allocation that cannot fit, before it is tried."""
    if size * processes > 1 << 24 and size > memory(processes):
        raise MemoryError(
            f"{purpose} needs {format_bytes(size)}, "
            f"and this process may use {format_bytes(memory(processes))}"
        )
