"""The host's cores, memory and default integer."""

import ast
import os
import sys
from types import SimpleNamespace

import loky
import numba
import pytest

from fastlife._kernels.machine import host
from tests.support import ROOT, python

GIB = 1 << 30


@pytest.mark.parametrize(
    ("quota", "variables", "cores"),
    [
        pytest.param(16, {}, 16, id="everything"),
        pytest.param(5, {}, 5, id="a container"),
        pytest.param(16, {"OMP_NUM_THREADS": "3,1"}, 3, id="OpenMP's limit"),
        pytest.param(16, {"MPI_LOCALNRANKS": "4"}, 4, id="four ranks"),
        pytest.param(2, {"MPI_LOCALNRANKS": "4"}, 1, id="more ranks than cores"),
    ],
)
def test_threads_follow_what_was_granted(monkeypatch, quota, variables, cores):
    monkeypatch.setattr(loky, "cpu_count", lambda: quota)
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(os, "cpu_count", lambda: 16)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 16)
    monkeypatch.setattr(host, "affinity", lambda: set(range(16)))
    monkeypatch.setattr(host, "_guessed_sharing", host._guessed_sharing.__wrapped__)
    assert host.cores.__wrapped__() == cores


def test_a_thread_that_outlives_the_main_one_can_count_cores():
    script = """
    import threading
    from fastlife._kernels.machine import host

    def count():
        threading.main_thread().join()
        print(host.cores() >= 1)

    threading.Thread(target=count).start()
    """
    assert python(script) == "True"


@pytest.mark.slow
@pytest.mark.skipif(len(host.affinity()) < 2, reason="one core")
@pytest.mark.parametrize("before", ["", "import numba; numba.get_num_threads()"])
@pytest.mark.parametrize("pinning", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_pinned_threads_are_still_used(before, pinning):
    pytest.importorskip("numba.np.ufunc.omppool", exc_type=ImportError)
    script = f"""
import os
{before}
from fastlife._kernels.machine.thread_pool import thread_count, threads_in_use
print(min(2, threads_in_use()), thread_count(None, 2), len(os.sched_getaffinity(0)))
"""
    assert python(script, NUMBA_THREADING_LAYER="omp", **pinning) == "2 2 1"


@pytest.mark.skipif(sys.platform == "win32", reason="no control groups")
@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"job/memory.max": "4096\n"}, id="version 2"),
        pytest.param({"job/memory.max": "max\n", "memory.max": "4096\n"}, id="a group above"),
        pytest.param({"memory/job/memory.limit_in_bytes": "4096\n"}, id="version 1"),
    ],
)
def test_memory_is_limited_by_control_groups(tmp_path, monkeypatch, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "membership").write_text("2:memory:/job\n1:cpu,cpuacct:/other\n0::/job\n")
    monkeypatch.setattr(host, "_CGROUPS", tmp_path)
    monkeypatch.setattr(host, "_MEMBERSHIP", tmp_path / "membership")
    assert host._node_memory.__wrapped__() == 4096


def test_ranks_share_a_nodes_memory_but_each_has_its_own_ulimit(monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr(host, "memory", host.memory.__wrapped__)
    monkeypatch.setattr(host, "_node_memory", lambda: 64 * GIB)
    monkeypatch.setattr(resource, "getrlimit", lambda _: (4 * GIB, 4 * GIB))
    host.require_memory(3 * GIB, "a band", processes=16)
    with pytest.raises(MemoryError, match="may use 2 GiB"):
        host.require_memory(3 * GIB, "a band", processes=32)


def test_windows_is_asked_for_its_memory(monkeypatch):
    psutil = SimpleNamespace(virtual_memory=lambda: SimpleNamespace(total=1 << 20))
    monkeypatch.setitem(sys.modules, "psutil", psutil)
    monkeypatch.setattr(host, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(host, "_node_memory", host._node_memory.__wrapped__)
    assert host.memory.__wrapped__() == 1 << 20


# How many positional arguments these functions have if their dtype is among them.
ARGUMENTS_WITH_DTYPE = {"array": 2, "arange": 4, "full": 3, "prod": 3}


def uses_the_default_integer(call):
    function = ast.unparse(call.func)
    if not (function.startswith("np.") or function.endswith(".astype")):
        return False
    arguments = {ast.unparse(argument) for argument in (*call.args, *call.keywords)}
    if arguments & {"int", "dtype=int"}:
        return True
    if any(keyword.arg == "dtype" for keyword in call.keywords):
        return False
    return len(call.args) < ARGUMENTS_WITH_DTYPE.get(function.rpartition(".")[2], 0)


def test_no_array_is_left_to_the_default_integer():
    """On Windows, NumPy 1 makes that 32 bits."""
    found = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "fastlife").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and uses_the_default_integer(node)
    ]
    assert not found
