"""`Universe`, and sets in `step` and `evolve`."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Universe
from tests.reference import ACORN, GLIDER, R_PENTOMINO, moved, picture, world_after
from tests.support import BLINKER, check, every_engine, live_cells, rules_without_b0, seeds, soup

coordinates = st.integers(-70, 70) | st.sampled_from([-(2**31), 2**40, 2**63 - 5, -(2**63), 10**30])


@every_engine
@given(
    st.lists(st.tuples(seeds, coordinates, coordinates), max_size=3), rules_without_b0, st.data()
)
@settings(max_examples=40)
def test_scattered_soups_match_the_reference(eager_threads, engine, soups, rule, data):
    world = set()
    for seed, top, left in soups:
        world |= live_cells(soup((9, 9), seed), top, left)
    universe = Universe(world, rule=rule, engine=engine)
    steps = data.draw(st.lists(st.integers(0, 19), max_size=3))
    for n in steps:
        universe.step(n)
        world = world_after(world, n, rule)
        check(universe, world)
    assert universe.generation == sum(steps)


@every_engine
@pytest.mark.parametrize(
    ("world", "n", "population"), [(R_PENTOMINO, 1103, 116), (ACORN, 5206, 633)]
)
def test_methuselahs_reach_their_known_populations(engine, world, n, population):
    universe = Universe(world, engine=engine)
    universe.step(n)
    assert universe.population == population


@pytest.mark.parametrize("engine", ["hashlife", "auto"])
@pytest.mark.parametrize("distance", [10**30, 10**400])
def test_a_glider_travels_beyond_64_bit_coordinates(engine, distance):
    universe = Universe(GLIDER, engine=engine)
    universe.step(4 * distance)
    check(universe, moved(GLIDER, distance, distance))
    assert universe.generation == 4 * distance
    assert universe[distance : distance + 3, distance + 1].tolist() == [1, 0, 1]


@pytest.fixture(scope="module")
def giant():
    """One cell, grown into a solid square."""
    universe = Universe({(0, 0)}, rule="B12345678/S012345678")
    universe.step(2**40)
    return universe


def test_huge_patterns_are_measured_but_not_listed(giant):
    assert giant.population == (2**41 + 1) ** 2
    assert giant.bounds == (-(2**40), -(2**40), 2**40 + 1, 2**40 + 1)
    for ask in (giant.cells, giant.to_array, lambda: giant[: 10**7, : 10**7]):
        with pytest.raises(MemoryError, match=r"\d cells needs \d"):
            ask()
    assert live_cells(giant[-9:10, -9:10], -9, -9) >= world_after({(0, 0)}, 9, giant.rule)


def test_huge_patterns_are_copied_and_edited(giant):
    twin = pickle.loads(pickle.dumps(giant))
    assert twin == giant == giant.copy()
    middle_row = giant.copy()
    middle_row[1:, :] = 0
    middle_row[:0, :] = 0
    twin[0:, :] = 0
    assert 2 * twin.population + middle_row.population == giant.population


offsets = st.integers(-5, 139)


@every_engine
@given(seeds, coordinates, coordinates, offsets, offsets, offsets, offsets)
@settings(max_examples=30)
def test_windows_are_read_and_assigned_as_in_numpy(engine, seed, y, x, top, bottom, left, right):
    cells = soup((130, 135), seed)
    universe = Universe.from_array(cells, origin=(y, x), engine=engine)
    padded = np.pad(cells, 10)
    in_universe = np.s_[y + top : y + bottom, x + left : x + right]
    in_padded = np.s_[10 + top : 10 + bottom, 10 + left : 10 + right]

    assert_array_equal(universe[in_universe], padded[in_padded])
    assert universe[y + top, x + left] == padded[10 + top, 10 + left]

    universe[in_universe] = seed % 2
    padded[in_padded] = seed % 2
    check(universe, live_cells(padded, y - 10, x - 10))


@every_engine
@pytest.mark.parametrize(
    ("world", "found"),
    [
        (set(), (1, (0, 0))),
        (BLINKER, (2, (0, 0))),
        (GLIDER, (4, (1, 1))),
        ({(-r, c) for r, c in GLIDER | moved(GLIDER, 2**40 + 5, -77)}, (4, (-1, 1))),
        (picture(".O..O O.... O...O OOOO."), (4, (0, -2))),
        (
            GLIDER | moved(BLINKER, 5000, 0) | moved(BLINKER, -5000, 5000) | moved(BLINKER, 9, -99),
            None,
        ),
        (picture("OO O."), None),
    ],
)
def test_find_period_gives_the_period_and_the_displacement(engine, world, found):
    universe = Universe(world, engine=engine)
    assert universe.find_period(8) == found
    period, _ = found or (1, None)
    assert universe.find_period(period - 1) is None
    check(universe, world)


@every_engine
def test_copies_and_pickles_are_equal_and_independent(engine):
    universe = Universe(ACORN, engine=engine)
    universe.step(99)
    for twin in (universe.copy(), pickle.loads(pickle.dumps(universe))):
        assert twin == Universe(world_after(ACORN, 99))
        assert twin.generation == 99
        twin.step(2)
        check(twin, world_after(ACORN, 101))
        assert twin != universe


def test_universes_differ_by_position_and_by_rule():
    assert Universe(GLIDER) != Universe(moved(GLIDER, 0, 1))
    assert Universe(GLIDER) != Universe(GLIDER, rule="B36/S23")


@every_engine
def test_running_out_of_memory_leaves_a_true_generation(engine):
    start = live_cells(soup((20, 20)))
    universe = Universe(start, rule="B2/S", engine=engine, max_memory=200_000)
    with pytest.raises(MemoryError, match="max_memory"):
        universe.step(100_000)
    roomy = Universe(start, rule="B2/S", engine="tiles")
    roomy.step(universe.generation)
    assert universe.generation > 0
    assert universe.cells() == roomy.cells()
    universe[:, :] = 0
    universe[0, 0:2] = 1
    universe.step(3)
    check(universe, world_after({(0, 0), (0, 1)}, 3, "B2/S"))


def test_step_and_evolve_take_sets():
    world = set(GLIDER)
    assert fastlife.evolve(frozenset(world), 8) == frozenset(moved(GLIDER, 2, 2))
    assert fastlife.evolve(world, 3, rule="B2/S") == world_after(GLIDER, 3, "B2/S")
    fastlife.step(world, 4)
    assert world == moved(GLIDER, 1, 1)


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda: Universe(rule="B03/S23"), ValueError, "B0.*infinitely many"),
        (lambda: Universe([(0.5, 1)]), TypeError, r"\(0.5, 1\)"),
        (lambda: Universe([[0, 1, 0]]), TypeError, "from_array"),
        (lambda: Universe(None), TypeError, "returns nothing"),
        (lambda: Universe(engine="quick"), ValueError, "engine"),
        (lambda: Universe(max_memory=10), ValueError, "max_memory"),
        (lambda: Universe().step(-1), ValueError, "generations"),
        (lambda: Universe(GLIDER, engine="hashlife").step(2**5000), ValueError, "limited"),
        (lambda: Universe()[3], TypeError, "row, column"),
        (lambda: Universe()[0:4:2, 0], ValueError, "step"),
        (lambda: Universe().__setitem__((0, 0), 2), ValueError, "0 or 1"),
        (lambda: fastlife.step({(0, 0)}, boundary="wrap"), ValueError, "infinite"),
    ],
)
def test_bad_input_is_refused(act, error, message):
    with pytest.raises(error, match=message):
        act()
