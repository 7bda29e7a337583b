"""Compiling and the kernel cache, wherever they are and whatever Numba is like."""

import shutil

import pytest

from fastlife._kernels.machine import cache, jit

from .support import ROOT, python

FIRST_STEP = """
import fastlife, numba.core.event, numpy
with numba.core.event.install_recorder("numba:run_pass") as passes:
    board = fastlife.evolve(numpy.array([[1, 1, 1], [0, 0, 0]]))
    print(board.tolist(), "compiled" if passes.buffer else "cached")
"""
COMPILED, CACHED = (f"[[0, 1, 0], [0, 1, 0]] {how}" for how in ("compiled", "cached"))


def test_a_damaged_or_stale_cache_is_replaced(tmp_path):
    assert python(FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == COMPILED
    (entry,) = tmp_path.glob("*/*")  # only what the call needed
    data = bytearray(entry.read_bytes())
    data[len(data) // 3] ^= 0xFF
    entry.write_bytes(data)
    entry.with_name("fastlife._kernels.gone.kernel-0123-4567.nbc").write_bytes(b"")
    assert python(FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == COMPILED
    assert python(FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == CACHED
    assert list(tmp_path.glob("*/*")) == [entry]


@pytest.mark.parametrize(
    "trouble",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))",
        "import os\ndef refuse(*_, **__): raise PermissionError\nos.makedirs = refuse",
    ],
    ids=["full", "unwritable"],
)
def test_no_cache_can_be_written(tmp_path, trouble):
    never_cached = "\nimport fastlife; fastlife.__version__ = '99'"
    assert python(trouble + never_cached + FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == COMPILED
    assert not list(tmp_path.glob("*/*"))


@pytest.mark.slow
def test_a_read_only_cache_is_used(tmp_path):
    read_only = f"""
import os, sys
def refuse(event, arguments):
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    if writes and str(arguments[0]).startswith(("{tmp_path}/image", "{tmp_path}/fastlife")):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
sys.path.insert(0, "{tmp_path}")
"""
    shutil.copytree(ROOT / "fastlife", tmp_path / "fastlife", ignore=lambda *_: ["__pycache__"])
    writable, home = read_only.replace("sys.addaudithook", ""), tmp_path / "home"
    for folder in (tmp_path / "image", ""):  # a folder of the user's, then the package's own
        variables = {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": home, "HOME": home}
        assert python(writable + FIRST_STEP, **variables) == COMPILED
        assert python(read_only + FIRST_STEP, **variables) == CACHED
    another_release = read_only + "import fastlife; fastlife.__version__ = '99'" + FIRST_STEP
    assert [python(another_release, **variables) for _ in range(2)] == [COMPILED, CACHED]
    assert len(list(home.rglob("*.nbc"))) == 1


def test_an_edit_to_anything_that_compiled_code_imports_changes_the_key(tmp_path, monkeypatch):
    script = """
import importlib, pkgutil, sys, fastlife._kernels as kernels
for module in pkgutil.walk_packages(kernels.__path__, "fastlife._kernels."):
    importlib.import_module(module.name)
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("fastlife.")), sep="\\n")
"""
    shutil.copytree(ROOT / "fastlife", tmp_path / "fastlife", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "fastlife")
    files, keys = python(script).splitlines(), {cache._source_digest.__wrapped__()}
    for file in files:
        with open(file.replace(str(ROOT), str(tmp_path)), "a") as source:
            source.write("#")
        keys.add(cache._source_digest.__wrapped__())
    assert len(keys) == len(files) + 1 > 20
    with pytest.raises(TypeError, match="outside the folders"):
        jit.kernel(lambda: 0)


EACH_KIND = """
import fastlife
from tests.reference import GLIDER, board_after, world_after
from tests.support import soup

for shape, kernel in [((9, 9), "serial"), ((2100, 1100), "bitpacked")]:
    assert (fastlife.evolve(soup(shape), kernel=kernel) == board_after(soup(shape))).all()
"""
LIGHT_KINDS = """
import fastlife
from tests.reference import board_after
from tests.support import soup

assert (fastlife.evolve(soup((9, 9))) == board_after(soup((9, 9)))).all()
assert (fastlife.Board(cells := soup((2100, 1100))).to_array() == cells).all()  # on threads
"""


@pytest.mark.slow
def test_with_jit_disabled_only_the_users_code_is_interpreted(tmp_path):
    script = """
assert fastlife.evolve(GLIDER, 3) == world_after(GLIDER, 3)
fastlife.step(rows := [[1, 1, 1], [0, 0, 0]], kernel="parallel")
import numba
print(rows, type(numba.njit(lambda: 1)).__name__)
"""
    printed = python(EACH_KIND + script, NUMBA_DISABLE_JIT=1, NUMBA_CACHE_DIR=tmp_path)
    assert printed == "[[0, 1, 0], [0, 1, 0]] function"


# `hide` takes something private away from fastlife alone, since Numba needs it too.
HIDE = """
import sys, warnings, numba
from numba.core import codegen, compiler, cpu, registry

def hide(owner, *names):
    original = owner.__getattribute__
    def lookup(self, name):
        if name in names and sys._getframe(1).f_globals["__name__"].startswith("fastlife"):
            raise AttributeError(name)
        return original(self, name)
    owner.__getattribute__ = lookup

warnings.showwarning = lambda message, *_: print(str(message).split(" with Numba")[0])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "lost"),
    [
        (
            "del compiler.CompileResult._reduce\n"
            "hide(codegen.JITCodeLibrary, 'get_pointer_to_function')",
            {"its kernel cache", "threads"},
        ),
        (
            "hide(registry.CPUDispatcher, '_cache', 'get_call_template')\n"
            "hide(cpu.CPUContext, 'call_internal_no_propagate')",
            {"its kernel cache", "all its compiler options", "threads"},
        ),
        (
            "del codegen.CPUCodegen.magic_tuple; cpu.CPUTargetOptions = object",
            {"wide vectors or its kernel cache", "all its compiler options"},
        ),
    ],
    ids=["saving and launching", "dispatchers and calls", "processor and options"],
)
def test_a_changed_numba_costs_speed_alone(tmp_path, changes, lost):
    work = EACH_KIND if "magic_tuple" in changes else LIGHT_KINDS
    script = HIDE + changes + "\nimport os; os.sched_getaffinity = lambda _: {0, 1}" + work
    printed = python(script, NUMBA_CACHE_DIR=tmp_path, NUMBA_NUM_THREADS=2).splitlines()
    assert sorted(printed) == sorted(f"fastlife cannot use {feature}" for feature in lost)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGALRM"])
def test_a_signal_waits_for_numba_to_be_imported_and_a_kernel_to_be_loaded(name):
    script = f"""
import signal, sys, fastlife
signal.signal(signal.{name}, signal.default_int_handler)

def signal_in(module, function):
    def watch(frame, event, _):
        if frame.f_code.co_name == function and module in frame.f_code.co_filename:
            sys.setprofile(None)
            signal.raise_signal(signal.{name})
    sys.setprofile(watch)

try:
    signal_in("dispatcher", "<module>")
    fastlife.evolve
except KeyboardInterrupt:
    print("fastlife._facade" in sys.modules)
try:
    from fastlife._kernels.cells.bits import _count
    board = fastlife.Board.empty((1, 1))
    signal_in("ffi", "close")
    board.population
except KeyboardInterrupt:
    print(len(_count.signatures))
print(fastlife.evolve([[1, 1, 1], [0, 0, 0]]))
"""
    assert python(script) == "True\n1\n[[0, 1, 0], [0, 1, 0]]"


def test_architectures_that_share_a_folder_do_not_share_kernels(monkeypatch):
    """Under NUMBA_CPU_NAME=generic, nothing else tells an ARM node from an x86 one."""
    kernels = cache._SealedCache("kernel", None, print)
    here = kernels._file_name(())
    monkeypatch.setattr(cache.processor, "ARCHITECTURE", "another")
    assert kernels._file_name(()) != here
