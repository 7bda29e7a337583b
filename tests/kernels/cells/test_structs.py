"""Reading CPython's and NumPy's structs only where they are as we expect."""

import pytest

from fastlife._kernels.cells import call_cache, cpython
from tests.support import needs_structs, python


@needs_structs
def test_the_offsets_are_right_here():
    assert cpython.USABLE and call_cache.is_usable()


@needs_structs
@pytest.mark.parametrize("shift", [-1, 1])
@pytest.mark.parametrize("name", ["TYPE", "LENGTH", "ITEMS"])
def test_a_wrong_offset_in_cpython_is_noticed(monkeypatch, name, shift):
    monkeypatch.setattr(cpython, name, getattr(cpython, name) + shift)
    assert not cpython._layout_is_known()


@needs_structs
@pytest.mark.parametrize("name", ["_DATA", "_AXES", "_SIDES", "_DTYPE", "_FLAGS"])
def test_a_wrong_offset_in_numpy_is_noticed(monkeypatch, name):
    monkeypatch.setattr(call_cache, name, getattr(call_cache, name) + 1)
    assert not call_cache.is_usable.__wrapped__()


def test_no_struct_is_read_without_the_gil():
    script = """
    import sys
    sys._is_gil_enabled = lambda: False
    import fastlife
    from fastlife._kernels.cells import call_cache, pylists
    from fastlife._kernels.infinite import sets
    from tests.reference import board_after
    from tests.support import soup

    call_cache.entries = pylists.read_lists = sets._flip = None
    rows, array = soup((9, 9)).tolist(), soup((9, 9))
    for _ in range(3):
        fastlife.step(rows)
        fastlife.step(array)
    print(rows == array.tolist() == board_after(soup((9, 9)), 3).tolist())
    print(sorted(fastlife.evolve({(0, 0), (0, 1), (0, 2)})))
    """
    assert python(script) == "True\n[(-1, 1), (0, 1), (1, 1)]"
