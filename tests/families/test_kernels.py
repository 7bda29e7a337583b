"""Every stencil and layout of the other families, against the reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import Board, Universe, evolve, step
from fastlife._backends.families import GenerationsInPlace
from fastlife._facade import _STEPS
from fastlife._kernels.families import bit_planes, byte_tiles, tuning
from fastlife._kernels.families.stencil import stencil_for
from tests.reference import states_after
from tests.support import (
    BOSCO,
    BRAIN,
    STAR_WARS,
    TWISTS,
    beside_locked_pages,
    boundaries,
    fitted,
    seeds,
    sides,
)

from .support import (
    SPREADING,
    SYMMETRIES,
    family_rules,
    generations_rules,
    mixed_soup,
    random_table,
    range_1_rules,
    totalistic_rules,
)


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(tuning, "VECTOR_TILE_ON_BOARD", (64, 128))
    stencil_for.cache_clear()
    yield
    stencil_for.cache_clear()


@given(family_rules, sides, sides, boundaries, seeds)
@settings(max_examples=150)
def test_straight_edges(rule, height, width, boundary, seed):
    cells = mixed_soup((height, width), rule, seed)
    board = Board(cells, rule=rule, boundary=boundary)
    board.step(3)
    assert_array_equal(board, states_after(cells, 3, rule, boundary))


widths = sides | st.sampled_from([31, 32, 33, 50])
dtypes = st.sampled_from(["u1", "i2", "u4", "i8"])


@given(totalistic_rules, sides, widths, boundaries, dtypes, seeds)
@settings(max_examples=100)
def test_in_place(spy, junk, rule, height, width, boundary, dtype, seed):
    _STEPS.clear()
    calls = spy(GenerationsInPlace, "step")
    cells = mixed_soup((height, width), rule, seed)
    for board in beside_locked_pages(cells.shape, dtype):
        board[:] = cells
        step(board, 2, rule=rule, boundary=boundary)
        assert_array_equal(board, states_after(cells, 2, rule, boundary))
    assert calls


@given(range_1_rules, st.sampled_from(TWISTS), st.integers(6, 70), st.integers(6, 70), seeds)
@settings(max_examples=40)
def test_twisted_edges(rule, kind, height, width, seed):
    shape, boundary = fitted(kind, height, width)
    cells = mixed_soup(shape, rule, seed)
    later = evolve(cells, 3, rule=rule, boundary=boundary)
    assert_array_equal(later, states_after(cells, 3, rule, boundary))


@pytest.mark.parametrize(
    ("neighbourhood", "symmetries"),
    [(name, each) for name, kinds in SYMMETRIES.items() for each in kinds.split()],
)
def test_every_symmetry(neighbourhood, symmetries):
    rule = random_table(1, neighbourhood, symmetries)
    cells = mixed_soup((40, 40), rule)
    assert_array_equal(evolve(cells, rule=rule), states_after(cells, 1, rule))


def test_a_moore_table_that_permutes_its_neighbours():
    variables = [f"var {name}={{0,2,3}}\nvar {name.upper()}={{0,1,2,3}}" for name in "abcdefgh"]
    transitions = ["1,A,B,C,D,E,F,G,H,2", "2,A,B,C,D,E,F,G,H,3", "3,1,A,b,c,d,e,f,g,1"]
    header = "@RULE W\n@TABLE\nn_states:4\nneighborhood:Moore\nsymmetries:permute"
    cells = mixed_soup((60, 60), "WireWorld")
    later = evolve(cells, 5, rule="\n".join([header, *variables, *transitions]))
    assert_array_equal(later, states_after(cells, 5, "WireWorld"))


@pytest.mark.parametrize(
    ("rule", "density"),
    [
        ("R7,C0,M1,S225..225,B0..0,NM", 1),  # the most that bytes can count
        ("R8,C0,M1,S289..289,B0..0,NM", 1),
        ("R128,C3,M1,S33000..66049,B33100..40000,NM", 0.5),  # more than 16 bits can
        ("R70,C0,M0,S4990..9940,B4950..5010,NN", 0.5),
    ],
)
def test_large_counts(rule, density):
    cells = (np.random.default_rng(1).random((9, 11)) < density).astype(np.uint8)
    assert_array_equal(
        evolve(cells, rule=rule, boundary="wrap"), states_after(cells, 1, rule, "wrap")
    )


def scattered(shape, rule, seed):
    """A few small soups, across the corners of tiles and of the board."""
    rng = np.random.default_rng(seed)
    cells = np.zeros(shape, np.uint8)
    for n in range(3):
        near = [(64 * rng.integers(3) - rng.integers(16) + np.arange(12)) % side for side in shape]
        cells[np.ix_(*near)] = mixed_soup((12, 12), rule, seed + n)
    return cells


@given(family_rules, st.integers(65, 200), st.integers(65, 200), boundaries, seeds)
@settings(max_examples=40)
def test_only_what_is_near_a_change_needs_stepping(
    small_tiles, eager_threads, rule, height, width, boundary, seed
):
    cells = scattered((height, width), rule, seed)
    board = Board(cells, rule=rule, boundary=boundary)
    board.step(6)
    board[60:66, 0] = 1
    board.step(3)
    expected = states_after(cells, 6, rule, boundary)
    expected[60:66, 0] = 1
    assert_array_equal(board, states_after(expected, 3, rule, boundary))


def test_a_quiet_board_takes_little_work():
    board = Board.empty((1000, 1000), rule=SPREADING)
    board[500, 0] = 2
    board.step(400)
    assert board.population == 401
    assert board._pattern.skipped() > 398 * 1000**2


@pytest.mark.parametrize("cells", [[[0, 0], [0, 0]], [[0, 1, 2, 0, 0]] * 2], ids=["still", "cycle"])
def test_whole_periods_are_skipped(cells):
    cells = np.pad(cells, [(0, 4), (0, 0)])
    later = evolve(cells, 10**30 + 2, rule=BRAIN, boundary="wrap")
    assert_array_equal(later, states_after(cells, 1002, BRAIN, "wrap"))


sliceable_sides = st.integers(200, 300)  # with the widest vectors too


@given(generations_rules, sliceable_sides, sliceable_sides, boundaries, seeds)
@settings(max_examples=30)
def test_bit_planes(monkeypatch, spy, rule, height, width, boundary, seed):
    monkeypatch.setattr(tuning, "BIT_PLANES_MIN_GENERATIONS", 1)
    monkeypatch.setattr(tuning, "BIT_PLANE_COST", 0)
    calls = spy(bit_planes.BitPlanes, "advance")
    cells = mixed_soup((height, width), rule, seed)
    board = Board(cells, rule=rule, boundary=boundary)
    for generations in (20, 5):
        board.step(generations)
        cells = states_after(cells, generations, rule, boundary)
        assert_array_equal(board, cells)
    assert calls or not cells.any()


@pytest.mark.parametrize("rule", [BRAIN, STAR_WARS, "12/2-a/5"])
def test_bit_planes_with_a_rules_own_gates(eager_circuits, rule):
    cells = mixed_soup((256, 320), rule)
    later = evolve(cells, 70, rule=rule, boundary="wrap")
    assert eager_circuits
    assert_array_equal(later, states_after(cells, 70, rule, "wrap"))


corners = st.sampled_from([0, -70, 61, 10**30, -(2**70)])


@given(family_rules, corners, corners, seeds)
@settings(max_examples=60)
def test_the_plane(monkeypatch, eager_threads, rule, top, left, seed):
    monkeypatch.setattr(byte_tiles, "_LEAST_ROOM", 1)
    generations = 5
    cells = scattered((140, 140), rule, seed)
    universe = Universe.from_array(cells, origin=(top, left), rule=rule)
    margin = generations * universe._pattern.rule.radius
    universe.step(generations)
    expected = states_after(np.pad(cells, margin), generations, rule)
    window = universe[top - margin : top + 140 + margin, left - margin : left + 140 + margin]
    assert_array_equal(window, expected)
    assert universe.population == np.count_nonzero(expected)


def test_the_plane_under_a_range_that_needs_larger_tiles():
    rule = "R40,C3,M1,S1..20,B1..12,N+"
    cells = mixed_soup((20, 20), rule)
    universe = Universe.from_array(cells, origin=(-7, 250), rule=rule)
    universe.step(3)
    assert stencil_for(universe._pattern.rule, on_board=False).tile_width > 64
    assert_array_equal(universe[-127:133, 130:390], states_after(np.pad(cells, 120), 3, rule))


def test_a_spaceship_leaves_no_tiles_behind():
    ship = Universe.from_array([[1, 1], [2, 2]], rule=BRAIN, max_memory=1 << 18)
    ship.step(100_000)
    assert ship.bounds == (-100_000, 0, -99_998, 2)
    assert ship.to_array().tolist() == [[1, 1], [2, 2]]


def test_a_plane_that_runs_out_of_memory_stays_at_a_true_generation():
    start = np.ones((2, 2), int)
    universe = Universe.from_array(start, rule=BRAIN, max_memory=1 << 17)
    with pytest.raises(MemoryError, match="max_memory"):
        universe.step(1000)
    done = universe.generation
    assert done > 0
    assert_array_equal(universe, states_after(np.pad(start, done), done, BRAIN))


def test_a_plane_that_has_stopped_changing_takes_no_time():
    universe = Universe.from_array([[1]], rule=BOSCO)
    universe.step(10**40)
    assert (universe.generation, universe.bounds) == (10**40, None)
