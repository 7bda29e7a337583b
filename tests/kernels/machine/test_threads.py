"""The thread pool in programs that fork or have threads and settings of their own."""

import ctypes.util

import pytest

from fastlife._kernels.machine import host
from tests.support import python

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


@pytest.mark.slow
@both_layers
@pytest.mark.parametrize("before", ["work()", "import numba; numba.get_num_threads()"])
def test_forked_children_can_step_boards(layer, before):
    script = f"""
{before}
import multiprocessing
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(work, range(2)).get(200))
child = os.fork()
if child == 0:
    os._exit(0 if work() else 1)
_, status = os.waitpid(child, 0)
print(status)
"""
    assert on_layer(layer, script) == "[True, True]\n0"


@both_layers
def test_several_python_threads_can_step_boards_at_once(layer):
    script = """
from concurrent.futures import ThreadPoolExecutor
print(all(ThreadPoolExecutor(4).map(work, range(40))))
"""
    assert on_layer(layer, script) == "True"


def test_a_small_step_starts_no_pool_and_imports_no_extras():
    script = """
import sys, numba, fastlife
fastlife.step([[1]])
print(numba.np.ufunc.parallel._is_initialized, {"PIL", "loky", "mpi4py", "tqdm"} & set(sys.modules))
"""
    assert python(script) == "False set()"


@pytest.mark.slow
def test_the_users_settings_are_left_alone():
    script = """
import multiprocessing, numba, fastlife
settings = dict(vars(numba.config))
assert work()
print(multiprocessing.get_start_method(allow_none=True), settings == vars(numba.config))
for count in (1, 3):
    numba.set_num_threads(count)
    fastlife.evolve(BOARD, kernel="parallel", threads=2)
    print(numba.get_num_threads())
"""
    assert python(WORK + script, NUMBA_NUM_THREADS=3) == "None True\n1\n3"


@pytest.mark.slow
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
