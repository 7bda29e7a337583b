import ctypes
import errno
import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Test workers share the cores, so idle OpenMP threads must not spin on them.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

if not shutil.which("nvidia-smi"):
    os.environ.setdefault("NUMBA_ENABLE_CUDASIM", "1")

gc.set_threshold(100_000)  # Numba's compiler makes a great many objects


@pytest.fixture(autouse=True)
def fresh_plans():
    """The facade remembers choices that tests change the tuning of."""
    from fastlife._backends.base import _cheapest
    from fastlife._facade import _EVOLUTIONS, _STEPS

    _cheapest.cache_clear()
    _STEPS.clear()
    _EVOLUTIONS.clear()


@pytest.fixture(autouse=True)
def no_deferrals():
    """Which kernels step lists would otherwise depend on what is in the cache."""
    from fastlife._backends.classic import ClassicAtFirst
    from fastlife._convert import lists

    lists.IN_PYTHON.is_over = ClassicAtFirst.deferral.is_over = True


@pytest.fixture(autouse=True)
def steady_threads():
    """Test workers share the cores, and threads that backed off would go untested."""
    from fastlife._kernels.machine import backoff

    backoff._STATE[backoff._RESUME_TIME] = 0
    backoff._STATE[backoff._LONGEST_PAUSE] = 0


@pytest.fixture
def no_bands(monkeypatch):
    """Give small boards to the bit-packed kernels of large ones."""
    from fastlife._kernels.bounded import tuning

    monkeypatch.setattr(tuning, "BANDED_WORDS", 0)


@pytest.fixture
def eager_threads(monkeypatch, no_bands):
    """Use threads however small the job."""
    from fastlife._kernels import pacing
    from fastlife._kernels.bounded import tuning as bounded_tuning
    from fastlife._kernels.families import tuning as families_tuning
    from fastlife._kernels.infinite import tuning as infinite_tuning

    for module in (pacing, bounded_tuning, families_tuning, infinite_tuning):
        for name in vars(module):
            if name.endswith("_PER_THREAD"):
                monkeypatch.setattr(module, name, 1)


@pytest.fixture
def eager_circuits(monkeypatch):
    """Compile each rule's own gates at once, after a brief search. Lists the loops compiled."""
    from fastlife._kernels.circuits import search, tables

    for name in ("LIFE_LIKE_PATIENCE", "GENERAL_PATIENCE"):
        monkeypatch.setattr(tables, name, 0)
    monkeypatch.setattr(search, "SEARCH_EFFORT", 2000)
    compiled, template = [], tables.template
    monkeypatch.setattr(tables, "template", lambda loop: compiled.append(loop) or template(loop))
    tables._kept.cache_clear()
    yield compiled
    tables._kept.cache_clear()


@pytest.fixture
def spy(monkeypatch):
    """`spy(owner, name)` gives a list that gains the arguments of each call of that function."""

    def watch(owner, name):
        calls, original = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or original(*a, **k))
        return calls

    return watch


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def patterns():
    if "FASTLIFE_PATTERNS" not in os.environ:
        pytest.skip("FASTLIFE_PATTERNS does not name a folder of real pattern files")
    return Path(os.environ["FASTLIFE_PATTERNS"])


@pytest.fixture
def cli(here, capsys):
    """Run a command in a folder with two patterns. Returns its output, or its error message."""
    from fastlife._cli.main import main

    (here / "glider.rle").write_text("x = 3, y = 3\nbo$2bo$3o!")
    (here / "r.rle").write_text("x = 3, y = 3\nb2o$2o$bo!")

    def run(command, status=0):
        try:
            found = main(command.split())
        except SystemExit as stop:
            found = stop.code
        output, errors = capsys.readouterr()
        assert found == status, errors
        return errors if status else output

    return run


@pytest.fixture
def eager_tiles(monkeypatch, no_bands):
    """Move to tiles at once, however small or busy the board, and stay there."""
    from fastlife._kernels.bounded import bitboard, tuning

    monkeypatch.setattr(tuning, "SMALL_WORDS", 0)
    monkeypatch.setattr(tuning, "PATIENCE", 0)
    monkeypatch.setattr(bitboard, "tiled_cost", lambda *_: 0)
    monkeypatch.setattr(bitboard.Tiled, "costs_more_than", lambda *_: False)


@pytest.fixture
def eager_slicing(monkeypatch, no_bands):
    from fastlife._kernels.bounded import tuning

    monkeypatch.setattr(tuning, "CONVERSION_CALLS_COST", 0)


@pytest.fixture
def junk(here):
    """Have glibc fill new and freed memory with bits that are wrong as cells, names and indices."""
    perturb, mallopt = -6, getattr(ctypes.pythonapi, "mallopt", lambda *_: None)
    mallopt(perturb, 0x81)
    yield
    mallopt(perturb, 0)


def is_open(path):
    descriptors = Path("/proc/self/fd").iterdir()
    return os.path.realpath(path) in map(os.path.realpath, descriptors)


@pytest.fixture
def windows(here, monkeypatch):
    """No open file can be renamed, replaced or deleted. Gives the names that others hold open."""
    from fastlife._files.disk import locks

    held = set()

    def strict(operation):
        def attempt(*paths):
            if any(is_open(path) or os.path.basename(path) in held for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied", os.fspath(paths[0]))
            operation(*paths)

        return attempt

    monkeypatch.setattr(locks, "SUPPORTED", False)
    monkeypatch.setitem(sys.modules, "fcntl", None)
    for name in ("replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, strict(getattr(os, name)))
    monkeypatch.setattr(Path, "unlink", _unlink)  # in Python 3.10 it has its own os.unlink
    return held


def _unlink(path, missing_ok=False):
    if path.exists() or not missing_ok:
        os.unlink(path)
