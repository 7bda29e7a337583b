"""The kernel cache, wherever it is and whatever state it is in."""

import errno
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from fastlife._kernels.machine import cache, jit
from tests.support import ROOT, python

FIRST_STEP = """
import fastlife, numba.core.event, numpy
with numba.core.event.install_recorder("numba:run_pass") as passes:
    board = fastlife.evolve(numpy.array([[1, 1, 1], [0, 0, 0]]))
    print(board.tolist(), "compiled" if passes.buffer else "cached")
"""
COMPILED = "[[0, 1, 0], [0, 1, 0]] compiled"
CACHED = "[[0, 1, 0], [0, 1, 0]] cached"


def copy_the_package(folder):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "fastlife", folder / "fastlife", ignore=ignored)


@pytest.mark.slow
def test_a_damaged_or_stale_cache_is_replaced(tmp_path):
    assert python(FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == COMPILED
    (entry,) = tmp_path.glob("*/*")  # only what the call needed

    data = bytearray(entry.read_bytes())
    data[len(data) // 3] ^= 0xFF
    entry.write_bytes(data)
    stale = entry.with_name("fastlife._kernels.gone.kernel-0123-4567.nbc")
    stale.touch()

    assert python(FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == COMPILED
    assert python(FIRST_STEP, NUMBA_CACHE_DIR=tmp_path) == CACHED
    assert list(tmp_path.glob("*/*")) == [entry]


def test_loading_a_cached_kernel_does_not_import_the_compiler():
    python(FIRST_STEP)
    script = FIRST_STEP + "import sys; print('numba.np.arraymath' in sys.modules)"
    assert python(script).splitlines() == [CACHED, "False"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "trouble",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))",
        "import os\ndef refuse(*_, **__): raise PermissionError\nos.makedirs = refuse",
    ],
    ids=["full", "unwritable"],
)
def test_kernels_run_when_no_cache_can_be_written(tmp_path, trouble):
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
    copy_the_package(tmp_path)
    writable = read_only.replace("sys.addaudithook", "")
    home = tmp_path / "home"
    for folder in (tmp_path / "image", ""):  # a folder of the user's, then the package's own
        variables = {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": home, "HOME": home}
        assert python(writable + FIRST_STEP, **variables) == COMPILED
        assert python(read_only + FIRST_STEP, **variables) == CACHED

    # What the read-only cache lacks goes to the user's home.
    another_release = read_only + "import fastlife; fastlife.__version__ = '99'" + FIRST_STEP
    assert python(another_release, **variables) == COMPILED
    assert python(another_release, **variables) == CACHED
    assert len(list(home.rglob("*.nbc"))) == 1


def test_an_edit_to_anything_that_compiled_code_imports_changes_the_key(tmp_path, monkeypatch):
    script = """
import importlib, pkgutil, sys, fastlife._kernels as kernels
for module in pkgutil.walk_packages(kernels.__path__, "fastlife._kernels."):
    if ".gpu" not in module.name:  # whose kernels are not cached
        importlib.import_module(module.name)
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("fastlife.")), sep="\\n")
"""
    monkeypatch.setattr(cache, "_PACKAGE", copy_the_package(tmp_path))
    files = python(script).splitlines()
    keys = {cache._source_digest.__wrapped__()}
    for file in files:
        with open(file.replace(str(ROOT), str(tmp_path)), "a") as source:
            source.write("#")
        keys.add(cache._source_digest.__wrapped__())
    assert len(keys) == len(files) + 1 > 20


def test_a_kernel_outside_the_watched_folders_is_refused():
    with pytest.raises(TypeError, match="outside the folders"):
        jit.kernel(lambda: 0)


def test_architectures_that_share_a_folder_do_not_share_kernels(monkeypatch):
    """Under NUMBA_CPU_NAME=generic, nothing else tells an ARM node from an x86 one."""
    kernels = cache._KernelFiles("kernel")
    here = kernels.file_name(signature=())
    monkeypatch.setattr(cache.processor, "ARCHITECTURE", "another")
    assert kernels.file_name(signature=()) != here


@pytest.mark.skipif(sys.platform != "linux", reason="open files are found in /proc")
def test_a_protected_folder_is_tried_only_once(tmp_path, monkeypatch):
    """On Windows, `tempfile` takes a refusal for a clash of names, and tries two billion more."""
    attempts = []

    def refuse(path, *_, **__):
        attempts.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(cache, "folders", lambda: [tmp_path])
    with monkeypatch.context() as protected:
        protected.setattr(tempfile, "TMP_MAX", 100)
        protected.setattr(tempfile, "_O_TMPFILE_WORKS", False)
        protected.setattr(tempfile, "_os", type(os)("os"))
        vars(tempfile._os).update(vars(os), name="nt", open=refuse)
        protected.setattr(Path, "write_bytes", refuse)
        assert cache.writable_folder.__wrapped__() is None
    assert len(attempts) == 1
    assert cache.writable_folder.__wrapped__() == tmp_path
    assert not list(tmp_path.iterdir())
