"""Small jobs on lists do not wait for the vector kernels to compile."""

import pytest

import fastlife
from fastlife import _twopass_simd
from fastlife._backends import Backend
from fastlife._backends.classic import ClassicAtFirst, ClassicSerial
from fastlife._convert import lists
from fastlife._kernels.cells import pylists
from fastlife._kernels.machine import cache
from fastlife._kernels.machine.deferral import Deferral
from tests.reference import board_after
from tests.support import needs_structs, python, soup


def never_compiled():
    pass


@pytest.fixture
def cold(monkeypatch):
    """As if the cache were empty, and compiling took a fifth of a millisecond."""
    monkeypatch.setattr(ClassicAtFirst, "deferral", Deferral(never_compiled, 200_000))
    monkeypatch.setattr(lists, "IN_PYTHON", Deferral(never_compiled, 200_000))


def test_a_first_step_on_lists_compiles_only_the_classic(tmp_path):
    script = "import fastlife; print(fastlife.evolve([[1, 1], [1, 0]]))"
    assert python(script, NUMBA_CACHE_DIR=tmp_path) == "[[1, 1], [1, 1]]"
    compiled = [path.name.partition("-")[0] for path in tmp_path.rglob("*.nbc")]
    assert compiled == ["fastlife._twopass.step_without_threads"]


@needs_structs
def test_the_quick_kernels_take_over_once_jobs_have_added_up(cold, spy):
    classic_steps, quick_reads = spy(ClassicSerial, "step"), spy(pylists, "read_lists")
    rows = (cells := soup((20, 20))).tolist()
    for _ in range(100):
        fastlife.step(rows)
    assert rows == board_after(cells, 100).tolist()
    assert 10 < len(classic_steps) < 90
    assert 10 < len(quick_reads) < 100


@pytest.mark.parametrize(
    "options",
    [{"generations": 10**12}, {"rule": "B36/S23"}, {"boundary": "wrap"}, {"kernel": "bitpacked"}],
    ids=str,
)
def test_other_jobs_go_straight_to_them(cold, spy, options):
    made = spy(Backend, "__init__")
    assert fastlife.evolve([[0] * 3], **options) == [[0] * 3]
    assert not any(isinstance(backend, ClassicSerial) for backend, _ in made)


@needs_structs
def test_nothing_is_put_off_for_a_kernel_that_is_in_the_cache():
    fastlife.step([[0]])
    assert not cache.has_code_for(never_compiled)
    for kernel in (_twopass_simd.serial, pylists.read_lists):
        assert not Deferral(kernel, 1e9).allows(1)
