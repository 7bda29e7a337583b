"""The cores and memory that this process has really been granted.

That is often less than the machine has. A container or a batch scheduler sets limits, and the ranks
of an MPI job share a node.
"""

import contextlib
import functools
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numba

from fastlife._model.formatting import format_bytes

from . import openmp

# Any of these can have OpenMP pin its threads to cores.
_PINNING_VARIABLES = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY")
# MPI launchers say in one of these how many ranks are on this node.
_RANK_VARIABLES = ("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "MV2_COMM_WORLD_LOCAL_SIZE")

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")

_ALWAYS_FITS = 1 << 24  # bytes, for which it is not worth reading the limits


def setting(name: str) -> int | None:
    """The positive number with which an environment variable starts, if any."""
    first = os.environ.get(name, "").partition(",")[0].strip()
    if first.isdecimal() and int(first) > 0:
        return int(first)
    return None


# Cores


@functools.cache
def cores(sharing: int = 1) -> int:
    """How many threads to run, if `sharing` processes are known to have the same cores."""
    processes = max(sharing, _guessed_sharing())
    threads = min(_granted_cores() // processes, numba.config.NUMBA_NUM_THREADS)
    if requested := setting("OMP_NUM_THREADS"):
        threads = min(threads, requested)
    return max(1, threads)


@functools.cache
def affinity() -> frozenset[int]:
    """The cores on which this process may run."""
    if not hasattr(os, "sched_getaffinity"):
        return frozenset(range(os.cpu_count() or 1))
    allowed = frozenset(os.sched_getaffinity(0))
    if _openmp_may_pin():  # and then it has narrowed this thread's own mask to one place
        return allowed.union(openmp.pinned_cores())
    return allowed


def forget_cores() -> None:
    """Have `cores` and `affinity` look again."""
    affinity.cache_clear()
    cores.cache_clear()


def _granted_cores() -> int:
    """How many cores the affinity and a container's CPU quota allow."""
    try:
        import loky
    except RuntimeError:  # it cannot be imported by a thread that has outlived the main one
        return len(affinity())
    with _unpinned():
        return int(loky.cpu_count())


def _openmp_may_pin() -> bool:
    return hasattr(os, "sched_setaffinity") and any(map(os.environ.get, _PINNING_VARIABLES))


@contextlib.contextmanager
def _unpinned() -> Iterator[None]:
    """Give this thread the whole process's affinity for a block."""
    if not _openmp_may_pin():
        yield
        return
    own_mask = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, affinity())
        yield
    finally:
        os.sched_setaffinity(0, own_mask)


@functools.cache
def _guessed_sharing() -> int:
    """How many MPI ranks have the same cores: all on the node, unless each is bound to its own."""
    ranks = next(filter(None, map(setting, _RANK_VARIABLES)), 1)
    own_cores = len(affinity())
    node_cores = max(own_cores, os.cpu_count() or 1)
    return math.ceil(ranks * own_cores / node_cores)


# Memory


def require_memory(size: int, purpose: str, processes: int = 1) -> None:
    """Refuse an allocation that cannot fit, before it is tried. Each of `processes` makes one."""
    if size * processes > _ALWAYS_FITS and size > memory(processes):
        raise MemoryError(
            f"{purpose} needs {format_bytes(size)}, "
            f"and this process may use {format_bytes(memory(processes))}"
        )


def default_budget() -> int:
    """How many bytes an infinite plane may take, unless its user says otherwise."""
    return memory() // 2


@functools.cache
def memory(processes: int = 1) -> int:
    """The most bytes that this process may use, as one of several equals on its machine."""
    fair_part = _node_memory() // processes
    if sys.platform == "win32":
        return fair_part
    import resource

    ulimit, _hard_limit = resource.getrlimit(resource.RLIMIT_AS)  # `ulimit -v`, for each process
    return min(fair_part, ulimit) if ulimit > 0 else fair_part


@functools.cache
def _node_memory() -> int:
    """How many bytes this process and its fellows on the machine may use between them."""
    if sys.platform == "win32":
        import psutil

        physical = psutil.virtual_memory().total
    else:
        physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(limit for limit in (physical, *_cgroup_memory_limits()) if limit > 0)


def _cgroup_memory_limits() -> Iterator[int]:
    """The limits of this process's control groups on Linux, and of all the groups above them.

    psutil does not read these, and they are how containers and Slurm limit a job.
    """
    try:
        memberships = _MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _number, controllers, path = membership.split(":", 2)
        if not controllers:  # version 2
            file_name = "memory.max"
        elif "memory" in controllers.split(","):
            file_name = "memory.limit_in_bytes"
        else:
            continue
        group = Path(path.lstrip("/"))
        for level in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):  # it is missing, or says "max"
                yield int((_CGROUPS / controllers / level / file_name).read_text())
