"""Living in other people's programs: forks, threads, Ctrl-C and limits."""

import ast
import asyncio
import ctypes.util
import os
import re
import signal
import sys
import threading
import tracemalloc
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe
from fastlife._kernels import tuning
from fastlife._kernels.machine import host
from fastlife._kernels.machine.signals import uninterrupted

from .support import ROOT, python, soup

both_layers = pytest.mark.parametrize("layer", ["omp", "workqueue"])

WORK = """
import numpy, os
from tests.reference import board_after
from tests.support import soup
BOARD = soup((1100, 1100))
EXPECTED = board_after(BOARD, 2)

def work(_=None):
    import fastlife
    results = (fastlife.evolve(BOARD, 2, kernel=kernel) for kernel in ("parallel", "bitpacked"))
    return all((result == EXPECTED).all() for result in results)
"""


def on_layer(layer, script):
    if layer == "omp":
        pytest.importorskip("numba.np.ufunc.omppool", exc_type=ImportError)
    return python(WORK + script, NUMBA_THREADING_LAYER=layer, NUMBA_NUM_THREADS=2)


@both_layers
@pytest.mark.parametrize("before", ["work()", "import numba; numba.get_num_threads()"])
def test_forked_children(layer, before):
    script = f"""
{before}
import multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(work, range(2)).get(200))
if not (child := os.fork()):
    os._exit(not work())
print(os.waitpid(child, 0)[1])
"""
    assert on_layer(layer, script) == "[True, True]\n0"


@both_layers
def test_concurrent_threads(layer):
    script = """
from concurrent.futures import ThreadPoolExecutor
print(all(ThreadPoolExecutor(4).map(work, range(40))))
"""
    assert on_layer(layer, script) == "True"


def test_the_users_settings_are_left_alone():
    script = """
import multiprocessing, sys, numba, fastlife
settings = dict(vars(numba.config))
fastlife.step([[1]])
print(numba.np.ufunc.parallel._is_initialized, {"PIL", "tqdm", "mpi4py"} & set(sys.modules))
assert work()
print(multiprocessing.get_start_method(allow_none=True), settings == vars(numba.config))
for count in (1, 3):
    numba.set_num_threads(count)
    fastlife.evolve(BOARD, kernel="parallel", threads=2)
    print(numba.get_num_threads())
"""
    assert python(WORK + script, NUMBA_NUM_THREADS=3) == "False set()\nNone True\n1\n3"


@pytest.mark.skipif(len(host.affinity()) < 2, reason="one core")
@pytest.mark.skipif(not ctypes.util.find_library("gomp"), reason="no GNU OpenMP")
def test_the_hosts_openmp_settings_are_left_alone():
    script = """
import ctypes, ctypes.util, numba
openmp = ctypes.CDLL(ctypes.util.find_library("gomp"))
openmp.omp_set_num_threads(1)
openmp.omp_set_max_active_levels(1)
assert work()
print(numba.threading_layer(), openmp.omp_get_max_threads(), openmp.omp_get_max_active_levels())
"""
    assert on_layer("omp", script) == "omp 1 1"


def interrupt(action):
    threading.Timer(0.15, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        action()


@pytest.mark.parametrize(
    "make",
    [
        lambda: Board(soup((60, 60)), rule="B2/S"),
        lambda: Board(soup((999, 999)), rule="B34/S34"),
        *(
            lambda e=e: Universe.from_array(soup((9, 9)), rule="B2/S", engine=e)
            for e in ("tiles", "hashlife")
        ),
    ],
)
def test_ctrl_c_leaves_a_true_generation(make):
    make().step(600)
    pattern, again = make(), make()
    interrupt(lambda: pattern.step(10**15))
    again.step(pattern.generation)
    assert pattern.generation > 0 and pattern == again


def test_one_signal_calls_an_event_loops_handler_once():
    async def count():
        calls = []
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, calls.append, 1)
        with uninterrupted():
            signal.raise_signal(signal.SIGINT)
        await asyncio.sleep(0.05)
        return len(calls)

    assert asyncio.run(count()) == 1


@pytest.mark.parametrize("kernel", ["serial", "parallel", "bitpacked"])
def test_ctrl_c_leaves_no_marks(monkeypatch, kernel):
    monkeypatch.setattr(tuning, "LOOK_FOR_CYCLES", 10**16)
    blinkers = np.tile([[0] * 5, [0] * 5, [0, 1, 1, 1, 0], [0] * 5, [0] * 5], (60, 60)).astype("i1")
    board = fastlife.evolve(blinkers, 100, kernel=kernel)
    interrupt(lambda: fastlife.step(board, 10**15, kernel=kernel))
    assert_array_equal(board if board[2, 1] else board.T, blinkers)


@pytest.mark.parametrize("kernel", ["serial", "parallel"])
def test_two_pass_kernels_need_no_second_board(kernel):
    board = fastlife.evolve(soup((999, 999)), kernel=kernel)
    tracemalloc.start()
    fastlife.step(board, kernel=kernel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 999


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
