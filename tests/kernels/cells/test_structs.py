"""CPython's and NumPy's structs are read only if their fields are where we expect them."""

import pytest

from fastlife._kernels.cells import call_cache, cpython
from tests.support import needs_structs, python


@needs_structs
def test_the_offsets_are_right_for_this_python_and_numpy():
    assert cpython.USABLE
    assert call_cache.is_usable()


@needs_structs
@pytest.mark.parametrize("shift", [-1, 1])
@pytest.mark.parametrize("name", ["TYPE", "LENGTH", "ITEMS"])
def test_a_wrong_offset_in_cpython_is_noticed(monkeypatch, name, shift):
    monkeypatch.setattr(cpython, name, getattr(cpython, name) + shift)
    assert not cpython._layout_is_known()


@needs_structs
@pytest.mark.parametrize("name", ["_DATA", "_NDIM", "_SHAPE", "_DTYPE", "_FLAGS"])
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

    # Calling any of the kernels that read structs would now fail.
    call_cache.entries = pylists.read_lists = sets._flip = None
    array = soup((9, 9))
    rows = array.tolist()
    for _ in range(3):
        fastlife.step(rows)
        fastlife.step(array)
    print(rows == array.tolist() == board_after(soup((9, 9)), 3).tolist())
    print(sorted(fastlife.evolve({(0, 0), (0, 1), (0, 2)})))
    """
    assert python(script) == "True\n[(-1, 1), (0, 1), (1, 1)]"
