"""A short tour of every engine, for `machine/test_processors.py` and `.ci/arm`.

Compiling is what takes the time there. So names begin with `basic` for the least that a processor
runs, and with `extra` for what the tours of other x86 processors leave out.
"""

import re

import numba
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels.bounded import tuning as bounded_tuning
from fastlife._kernels.cells import byte_vectors, packing
from fastlife._kernels.infinite import tuning as infinite_tuning
from fastlife._kernels.machine import processor
from fastlife._kernels.machine.vector import load, store
from tests.reference import board_after, fate, states_after
from tests.reference_noise import noisy_frames
from tests.support import beside_locked_pages, layout, live_cells, soup

CELLS = soup((401, 333))
ISLAND = np.pad(CELLS[20:-20, 20:-20], 20)
SETTINGS = [
    ("B3/S23", "dead"),
    ("B3/S23", "wrap"),
    ("B3678/S01478", "mirror"),
    ("B2-a/S12", "klein"),
]


@pytest.mark.parametrize(("rule", "boundary"), SETTINGS)
@pytest.mark.parametrize("generations", [2, 14])
def test_basic_rules_and_edges(generations, rule, boundary):
    found = fastlife.evolve(CELLS, generations, rule=rule, boundary=boundary, threads=1)
    assert_array_equal(found, board_after(CELLS, generations, rule, boundary))


@pytest.mark.parametrize("width", [1, 15, 16, 33, 64, 65, 150])
def test_basic_ends_of_rows(width):
    cells = soup((5, width))
    kinds = [("u1", 1, "dead"), ("u1", 255, "wrap"), ("f8", 1, "wrap"), ("i8", 1, "wrap")]
    for dtype, alive, boundary in kinds:
        for board in beside_locked_pages(cells.shape, dtype):
            board[:] = alive * cells
            fastlife.step(board, 2, alive=alive, boundary=boundary, kernel="serial")
            assert_array_equal(board, alive * board_after(cells, 2, boundary=boundary))
    rows = cells.tolist()
    fastlife.step(rows, kernel="serial")
    assert rows == board_after(cells).tolist()


@pytest.mark.parametrize("boundary", ["dead", "wrap", "alive"])
def test_bands(boundary):
    for height, width in [(1, 1), (16, 64), (17, 33), (45, 130)]:
        cells = soup((height, width))
        image = np.dstack([cells] * 3)
        fastlife.step(image[..., 1], 9, boundary=boundary)
        assert_array_equal(
            image, np.dstack([cells, board_after(cells, 9, boundary=boundary), cells])
        )


@pytest.mark.parametrize(
    ("shape", "density", "generations", "name"),
    [((401, 333), 0.4, 60, "sliced"), ((300, 1100), 0.002, 20, "tiled")],
)
def test_counting(monkeypatch, shape, density, generations, name):
    monkeypatch.setattr(bounded_tuning, "PATIENCE", 0)
    start = soup(shape, 1, density)
    before = board_after(start, generations - 1, boundary="wrap")
    after = board_after(before, boundary="wrap")
    board = fastlife.Board(start, boundary="wrap")
    found = board.series(generations, threads=1)
    assert layout(board) == name
    assert (found.population[-1], found.activity[-1]) == (after.sum(), (before != after).sum())
    assert (board.population, board[299, 332]) == (after.sum(), after[299, 332])
    assert_array_equal(board, after)


def test_noise():
    for stack in (soup((3, 9, 70)), soup((1, 30, 333))):
        expected = noisy_frames(stack, 4, 0.9, 0.01, 0.02, seed=1, boundary="wrap")
        noise = fastlife.Noise(0.9, 0.01, 0.02, seed=1)
        assert_array_equal(fastlife.history(stack, 4, boundary="wrap", noise=noise), expected)


def test_stacks():
    stack = soup((600, 5, 7))
    assert_array_equal(fastlife.evolve(stack, 3, threads=1), [board_after(b, 3) for b in stack])


@pytest.mark.parametrize("engine", ["tiles", "hashlife"])
def test_the_plane(engine):
    universe = fastlife.Universe.from_array(ISLAND, engine=engine)
    universe.step(19)
    assert universe.cells() == live_cells(board_after(ISLAND, 19))


def test_the_plane_in_a_tile_array(monkeypatch):
    monkeypatch.setattr(infinite_tuning, "SHORTEST_ARRAY_RUN", 4)
    monkeypatch.setattr(infinite_tuning, "ARRAY_RUN_PATIENCE", 1e-9)
    universe = fastlife.Universe.from_array(ISLAND, engine="tiles")
    universe.step(16)
    assert universe._pattern.selector.engine._array_run
    assert universe.cells() == live_cells(board_after(ISLAND, 16))


@pytest.mark.parametrize("rule", ["B36/S125", "B3/S2-i34q"])
def test_a_rules_own_gates(eager_circuits, rule):
    found = fastlife.evolve(CELLS, 14, rule=rule, threads=1)
    assert_array_equal(found, board_after(CELLS, 14, rule))
    assert eager_circuits


@pytest.mark.parametrize(
    "rule", ["345/2/4", "R3,C5,S9-14,20,B11-16,NC", "R9,C0,S120-190,B130-150", "1/2/3V"]
)
def test_other_families(rule):
    cells = CELLS[:130]
    later = states_after(cells, 2, rule, "wrap")
    assert_array_equal(fastlife.evolve(cells, 2, rule=rule, boundary="wrap"), later)
    board = fastlife.Board(cells, rule=rule, boundary="wrap")
    board.step(2, threads=1)
    assert_array_equal(board, later)


def test_basic_undo_log():
    step = numba.njit(lambda board: fastlife.step(board))
    cells = soup((2049, 2111))
    board = cells.copy()
    board[-1, -1] = 2
    with pytest.raises(ValueError, match="is 2"):
        step(board)
    board[-1, -1] = cells[-1, -1]
    assert_array_equal(board, cells)
    step(board)
    assert_array_equal(board, board_after(cells))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8"])
def test_extra_packing(dtype):
    cells = CELLS.astype(dtype)
    assert_array_equal(fastlife.history(cells, 0), [cells])
    for column in (0, 17, 63, 319, 332):
        cells[7, column] = 2
        with pytest.raises(ValueError, match=rf"cell \(7, {column}\) is 2"):
            fastlife.Board(cells)
        cells[7, column] = 0


@pytest.mark.parametrize(("rule", "boundary"), SETTINGS)
@pytest.mark.parametrize("kernel", ["parallel", "bitpacked"])
def test_extra_threads(eager_threads, kernel, rule, boundary):
    cells = soup((1200, 200))
    for generations in (1, 20):
        found = fastlife.evolve(cells, generations, rule=rule, boundary=boundary, kernel=kernel)
        assert_array_equal(found, board_after(cells, generations, rule, boundary))


def test_extra_settling():
    stack = soup((600, 5, 7))
    found = np.transpose(fastlife.settle(stack, 99))
    assert found[::20].tolist() == [list(fate(board, 99)) for board in stack[::20]]


@pytest.mark.skipif(not processor.HAS_NEON, reason="not ARM")
@pytest.mark.parametrize("dtype", ["i1", "i8"])
def test_extra_neon_moves_no_cell_by_itself(dtype):
    @numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    def primitives(cells, words, one):
        packing._unpack_group(cells, 0, byte_vectors.WIDTH, one, words)
        byte_vectors.keep_odd(cells, 64, byte_vectors.WIDTH, one)
        found = byte_vectors.look_up(load(words, 2), load(words, 4))
        store(words, 6, found)
        byte_vectors.put(cells, 128, byte_vectors.WIDTH, found)

    signature = numba.typeof(np.zeros(1, dtype)), numba.int64[::1], numba.int64
    primitives.compile(signature)
    code = primitives.inspect_asm(signature)
    assert "tbl" in code
    assert len(re.findall(r"\.[bhsd]\s*}?\[\d+\]", code)) < 4
