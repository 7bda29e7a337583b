"""The host's cores, memory and default integer."""

import ast
import os
import re
import sys
from types import SimpleNamespace

import numba
import pytest

from fastlife._kernels.machine import host
from tests.support import ROOT, python


@pytest.mark.parametrize(
    ("files", "variables", "cores"),
    [
        ({}, {}, 16),
        ({}, {"OMP_NUM_THREADS": "3,1"}, 3),
        ({}, {"MPI_LOCALNRANKS": "4"}, 4),
        ({"job/cpu.max": "max 100000", "cpu.max": "250000 100000"}, {}, 2),
        (
            {
                "cpu,cpuacct/job/cpu.cfs_quota_us": "5000",
                "cpu,cpuacct/job/cpu.cfs_period_us": "1000",
            },
            {},
            5,
        ),
    ],
)
def test_threads_follow_what_was_granted(tmp_path, monkeypatch, files, variables, cores):
    for name, text in (files | {"membership": "1:cpu,cpuacct:/job\n0::/job"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 16)
    monkeypatch.setattr(host, "affinity", lambda: set(range(16)))
    monkeypatch.setattr(host, "_CGROUPS", tmp_path)
    monkeypatch.setattr(host, "_MEMBERSHIP", tmp_path / "membership")
    for cached in ("cores", "_core_quota", "_guessed_sharing"):
        monkeypatch.setattr(host, cached, getattr(host, cached).__wrapped__)
    assert host.cores() == cores


@pytest.mark.skipif(len(host.affinity()) < 2, reason="one core")
@pytest.mark.parametrize("before", ["", "import numba; numba.get_num_threads()"])
@pytest.mark.parametrize("binding", ["OMP_PROC_BIND=true", "OMP_PLACES=threads"])
def test_pinned_threads_are_still_used(before, binding):
    pytest.importorskip("numba.np.ufunc.omppool", exc_type=ImportError)
    script = f"""
import os
{before}
from fastlife._kernels.machine.threads import thread_count, threads_in_use
print(min(2, threads_in_use()), thread_count(None, 2), len(os.sched_getaffinity(0)))
"""
    assert python(script, NUMBA_THREADING_LAYER="omp", **dict([binding.split("=")])) == "2 2 1"


def test_ranks_share_a_nodes_memory_but_each_has_its_own_ulimit(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(host, "memory", host.memory.__wrapped__)
    monkeypatch.setattr(host, "_node_memory", lambda: 64 << 30)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (4 << 30, 4 << 30))
    host.require_memory(3 << 30, "a band", 16)
    with pytest.raises(MemoryError, match="may use 2 GiB"):
        host.require_memory(3 << 30, "a band", 32)


def test_windows_is_asked_for_its_memory(monkeypatch):
    psutil = SimpleNamespace(virtual_memory=lambda: SimpleNamespace(total=1 << 20))
    monkeypatch.setitem(sys.modules, "psutil", psutil)
    monkeypatch.setattr(host, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(host, "_node_memory", host._node_memory.__wrapped__)
    assert host.memory.__wrapped__() == 1 << 20


def test_no_array_is_left_to_the_default_integer():
    """On Windows, NumPy 1 makes that 32 bits."""
    dtype_position = {"array": 2, "arange": 4, "full": 3, "prod": 3}
    found = []
    for path in (ROOT / "fastlife").rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(call, ast.Call) and re.match(r"np\.|.*\.astype$", ast.unparse(call.func)):
                given = [*map(ast.unparse, call.args), *map(ast.unparse, call.keywords)]
                named = any(word.startswith("dtype=") for word in given)
                missing = len(call.args) < dtype_position.get(getattr(call.func, "attr", ""), 0)
                if (missing and not named) or {"int", "dtype=int"} & set(given):
                    found.append(f"{path.name}:{call.lineno}")
    assert not found
