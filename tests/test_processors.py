"""The kernels, compiled for processors other than this one."""

import platform
import re

import numpy as np
import pytest

from fastlife._kernels.machine import processor

from .reference import next_board
from .support import python

x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="not x86-64")

BOUNDED = """
import fastlife
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels import tuning
from tests.reference import board_after
from tests.support import beside_locked_pages, layout, live_cells, soup

cells = soup((401, 333))
rules = "B3/S23", "B3/S23", "B3678/S01478", "B2-a/S12"
for rule, boundary in zip(rules, ("dead", "wrap", "mirror", "klein")):
    for n in (2, 14):
        result = fastlife.evolve(cells, n, rule=rule, boundary=boundary, threads=1)
        assert (result == board_after(cells, n, rule, boundary)).all()
for width in (1, 15, 16, 33, 64, 65, 150):
    for dtype, alive, boundary in [("u1", 1, "dead"), ("u1", 255, "wrap"), ("f8", 1, "wrap")]:
        for board in beside_locked_pages((5, width), dtype):
            board[:] = alive * soup((5, width))
            fastlife.step(board, 2, alive=alive, boundary=boundary, kernel="serial")
            assert (board == alive * board_after(soup((5, width)), 2, "B3/S23", boundary)).all()
    fastlife.step(rows := soup((5, width)).tolist(), kernel="serial")
    assert rows == board_after(soup((5, width))).tolist()
print(BITS)
"""
WATCHING = """
for shape, density, n in [((401, 333), 0.4, 60), ((300, 1100), 0.002, 20)]:
    tuning.PATIENCE = 0
    board = fastlife.Board(start := soup(shape, 1, density), boundary="wrap")
    before = board_after(start, n - 1, boundary="wrap")
    found, after = board.series(n, threads=1), board_after(before, boundary="wrap")
    assert layout(board) == ("strips" if density > 0.1 else "patches")
    assert (found.population[-1], found.activity[-1]) == (after.sum(), (before != after).sum())
    assert (board.to_array() == after).all()
"""
THE_REST = """
stack = soup((600, 5, 7))
assert (fastlife.evolve(stack, 3, threads=1) == [board_after(b, 3) for b in stack]).all()
cells[:20], cells[-20:], cells[:, :20], cells[:, -20:] = 0, 0, 0, 0
for engine in ("tiles", "hashlife"):
    universe = fastlife.Universe.from_array(cells, engine=engine)
    universe.step(19)
    assert universe.cells() == live_cells(board_after(cells, 19))
universe = fastlife.Universe.from_array(cells, engine="tiles")
tuning.SHORTEST_SPRINT, tuning.SPRINT_PATIENCE = 4, 1e-9
universe.step(16)
assert universe._pattern.pilot.engine._sprint
assert universe.cells() == live_cells(board_after(cells, 16))
tuning.GENERAL_PATIENCE = tuning.LIFE_LIKE_PATIENCE = 0
for rule in ("B36/S125", "B3/S2-i34q"):
    assert (fastlife.evolve(cells, 14, rule=rule, threads=1) == board_after(cells, 14, rule)).all()
"""


@x86
@pytest.mark.parametrize(
    ("name", "features", "bits"), [("generic", "", 128), ("haswell", "+avx2", 256)]
)
def test_another_target(name, features, bits):
    if features and "avx2" not in processor.FEATURES:
        pytest.skip("this processor has no AVX2")
    script = BOUNDED + WATCHING * bool(features)
    assert python(script, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features) == str(bits)


def test_512_bit_vectors_and_three_input_gates():
    assert python(BOUNDED + WATCHING + THE_REST, _FASTLIFE_VECTOR_BITS=512) == "512"


@x86
def test_avx512_instructions_compute_the_rule():
    """Read the generated code and follow its truth tables, which needs no AVX-512 processor."""
    script = """
    import numba
    from fastlife._kernels.circuits.gates import LIFE, NORTH, Circuit, line_of, next_state
    from fastlife._kernels.machine.vector import load, store

    @numba.njit((numba.uint64[::1],), no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    def cell(w):
        a = line_of((load(w, 0), load(w, 8), load(w, 16)))
        b = line_of((load(w, 24), load(w, 32), load(w, 40)))
        c = line_of((load(w, 48), load(w, 56), load(w, 64)))
        store(w, 72, next_state(Circuit(w, LIFE), NORTH, a, b, c, load(w, 32)))

    print(cell.inspect_asm(cell.signatures[0]))
    """
    code = python(script, NUMBA_CPU_NAME="skylake-avx512", NUMBA_CPU_FEATURES="+avx2,+avx512f")
    cases = np.arange(512)
    cells = [cases >> n & 1 for n in range(9)]
    values = {str(64 * n): cell for n, cell in enumerate(cells)}
    instructions = re.findall(r"^\s+(v\w+)\s+(.*zmm.*)", code.split("ret")[0], re.MULTILINE)
    for name, operands in instructions:
        *sources, target = (re.sub(r"\(.*", "", word) or "0" for word in operands.split(", "))
        if name.startswith("vpternlog"):
            case = 4 * values[target] + 2 * values[sources[2]] + values[sources[1]]
            values[target] = int(sources[0][1:]) % 256 >> case & 1
        else:
            assert name.startswith("vmov")
            values[target] = values[sources[0]]
    centres = [next_board(square.reshape(3, 3))[1, 1] for square in np.transpose(cells)]
    assert values[str(64 * 9)].tolist() == centres
