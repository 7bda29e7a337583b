"""`Universe`, and sets in `step` and `evolve`."""

import pickle
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe, load
from fastlife._kernels import tuning
from fastlife._kernels.infinite import sprint
from fastlife._kernels.infinite.pilot import Pilot

from .reference import ACORN, GLIDER, R_PENTOMINO, board_after, moved, picture, world_after
from .support import live_cells, rules_without_b0, seeds, soup

every_engine = pytest.mark.parametrize("engine", ["tiles", "hashlife", "auto"])
coordinates = st.integers(-70, 70) | st.sampled_from([-(2**31), 2**40, 2**63 - 5, -(2**63), 10**30])
BLINKER = picture("OOO")
RAKE_FACTORY = Path("/usr/share/golly/Patterns/Life/Breeders/p90-rake-factory.rle")


def check(universe, world):
    assert universe.cells() == world
    assert universe.population == len(world)
    rows, columns = [r for r, _ in world], [c for _, c in world]
    box = (min(rows), min(columns), max(rows) + 1, max(columns) + 1) if world else None
    assert universe.bounds == box


@every_engine
@given(
    st.lists(st.tuples(seeds, coordinates, coordinates), max_size=3), rules_without_b0, st.data()
)
@settings(max_examples=40)
def test_generated_patterns(eager_threads, engine, patches, rule, data):
    world = {cell for seed, *at in patches for cell in live_cells(soup((9, 9), seed), *at)}
    universe = Universe(world, rule=rule, engine=engine)
    steps = data.draw(st.lists(st.integers(0, 19), max_size=3))
    for n in steps:
        universe.step(n)
        world = world_after(world, n, rule)
        check(universe, world)
    assert universe.generation == sum(steps)


@every_engine
@given(st.lists(st.tuples(st.integers(0, 5), *[st.integers(-4, 4)] * 2, seeds), max_size=8))
@settings(max_examples=60)
def test_edits_at_a_tile_corner_wake_sleepers(engine, edits):
    world = moved(BLINKER, 0, -2) | moved(picture("OO OO"), 4, -1)
    universe = Universe(world, engine=engine)
    for n, top, left, seed in edits:
        universe.step(n)
        patch = soup((1 + seed % 3, 1 + seed % 4), seed)
        universe[top : top + len(patch), left : left + patch.shape[1]] = patch
        world = world_after(world, n) - live_cells(patch | 1, top, left) | live_cells(
            patch, top, left
        )
    universe.step(5)
    check(universe, world_after(world, 5))


@pytest.mark.parametrize(
    "options",
    [{"engine": "tiles"}, {"engine": "hashlife", "max_memory": 70_000}, {"engine": "auto"}],
)
@pytest.mark.parametrize("rule", ["B3/S23", "B36/S23"])
def test_long_uneven_runs_match_a_roomy_board(options, rule, monkeypatch, spy):
    monkeypatch.setattr(tuning, "SWITCH_COST", 1000)  # so that `auto` goes back and forth
    monkeypatch.setattr(tuning, "MOVE_COST", 10)
    monkeypatch.setattr(tuning, "STAKE", 0.9)
    monkeypatch.setattr(tuning, "TILE_COST", 20)
    handovers = spy(Pilot, "_use_hashlife")
    board = Board.empty((1600, 1600), rule=rule)
    board[740:860, 740:860] = soup((120, 120), 3)
    universe = Universe.from_array(board, origin=(-800, -777), rule=rule, **options)
    for n in (1, 333, 64, 17, 64, 64, 700):
        universe.step(n)
        board.step(n)
        check(universe, live_cells(board, -800, -777))
    if "max_memory" in options:
        assert universe._pattern.pilot.engine.arena.collections > 5
    if options["engine"] == "auto":  # only tiles hand over to HashLife, so they took it back too
        assert len(handovers) >= 2


@every_engine
@pytest.mark.parametrize(
    ("world", "n", "population"), [(R_PENTOMINO, 1103, 116), (ACORN, 5206, 633)]
)
def test_methuselahs(engine, world, n, population):
    universe = Universe(world, engine=engine)
    universe.step(n)
    assert universe.population == population


@pytest.mark.parametrize("engine", ["hashlife", "auto"])
@pytest.mark.parametrize("distance", [10**30, 10**400])
def test_a_glider_goes_the_distance(engine, distance):
    universe = Universe(GLIDER, engine=engine)
    universe.step(4 * distance)
    check(universe, moved(GLIDER, distance, distance))
    assert universe.generation == 4 * distance
    assert universe[distance : distance + 3, distance + 1].tolist() == [1, 0, 1]


def test_tiles_follow_activity():
    universe = Universe(GLIDER | moved(GLIDER, 2**40, -(2**40)), engine="tiles")
    universe.step(400_000)
    assert universe._pattern.pilot.engine.block_count < 100
    check(universe, moved(GLIDER | moved(GLIDER, 2**40, -(2**40)), 100_000, 100_000))
    sleeper = Universe(BLINKER, engine="tiles")
    sleeper.step(10**30 + 1)
    check(sleeper, world_after(BLINKER, 1))


def test_auto_suits_the_engine_to_the_pattern():
    chaos, order = Universe.from_array(soup((1024, 1024))), Universe(GLIDER)
    chaos.step(1000)
    order.step(10**9)
    assert (chaos._pattern.pilot.engine.name, order._pattern.pilot.engine.name) == (
        "tiles",
        "hashlife",
    )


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
    axis = giant.copy()
    axis[1:, :] = axis[:0, :] = twin[0:, :] = 0
    assert 2 * twin.population + axis.population == giant.population


@every_engine
@given(seeds, coordinates, coordinates, *[st.integers(-5, 139)] * 4)
@settings(max_examples=30)
def test_windows(engine, seed, top, left, a, b, c, d):
    cells = soup((130, 135), seed)
    universe = Universe.from_array(cells, origin=(top, left), engine=engine)
    padded = np.pad(cells, 10)
    assert_array_equal(
        universe[top + a : top + b, left + c : left + d], padded[a + 10 : b + 10, c + 10 : d + 10]
    )
    assert universe[top + a, left + c] == padded[a + 10, c + 10]
    universe[top + a : top + b, left + c : left + d] = padded[a + 10 : b + 10, c + 10 : d + 10] = (
        seed & 1
    )
    check(universe, live_cells(padded, top - 10, left - 10))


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
def test_find_period(engine, world, found):
    universe = Universe(world, engine=engine)
    assert universe.find_period(8) == found
    assert universe.find_period(found[0] - 1 if found else 0) is None
    check(universe, world)


@every_engine
def test_copies_and_equality(engine):
    universe = Universe(ACORN, engine=engine)
    universe.step(99)
    for twin in (universe.copy(), pickle.loads(pickle.dumps(universe))):
        assert (twin, twin.generation) == (Universe(world_after(ACORN, 99)), 99)
        twin.step(2)
        check(twin, world_after(ACORN, 101))
        assert twin != universe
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


def test_sets():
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
def test_bad_input(act, error, message):
    with pytest.raises(error, match=message):
        act()


@pytest.mark.skipif(not RAKE_FACTORY.exists(), reason="Golly's patterns are not installed")
@pytest.mark.parametrize("max_memory", [100_000, 2**17, 2**18])
def test_auto_keeps_going_at_the_edge_of_its_memory(max_memory):
    universe, roomy = load(RAKE_FACTORY, max_memory=max_memory), load(RAKE_FACTORY, engine="tiles")
    for _ in range(2000):
        universe._pattern.advance(1000 - universe.generation, 1)
        if universe.generation == 1000:
            break
    roomy.step(1000)
    assert (universe.generation, universe) == (1000, roomy)


@pytest.mark.parametrize("count", [45, 70])  # HashLife cannot step these, and cannot hold those
def test_a_plane_that_only_tiles_can_afford_is_stepped_copied_and_stored(count):
    places = np.random.default_rng(0).integers(2**61, size=(count, 2)).tolist()
    world = {cell for y, x in places for cell in moved(BLINKER, 64 * y + 9, 64 * x + 9)}
    roomy = Universe(world, engine="hashlife")
    state = roomy.__getstate__()
    state[1].update(engine="auto", max_memory=2**18)
    universe = Universe.__new__(Universe)
    universe.__setstate__(state)
    universe.step(101)
    assert universe._pattern.pilot.engine.name == "tiles"
    for twin in (universe, universe.copy(), pickle.loads(pickle.dumps(universe))):
        check(twin, world_after(world, 1))


@settings(max_examples=30)
@given(seeds, rules_without_b0, st.integers(4, 130), st.integers(-70, 70))
def test_a_sprint_and_a_look_in_the_middle_of_it(seed, rule, generations, offset):
    cells = soup((9, 70), seed)
    universe = Universe.from_array(cells, origin=(offset, -offset), rule=rule, engine="tiles")
    with mock.patch.multiple(tuning, SHORTEST_SPRINT=4, SPRINT_PATIENCE=1e-9, SWITCH_COST=1e7):
        tiles = universe._pattern.pilot.engine
        done = tiles.advance(generations, 1, 2e7)
        assert tiles._sprint or done > 20  # unless it has come to the edge
        early = universe.copy()
        universe.step(generations - done)
    expected = board_after(np.pad(cells, 130), done, rule)
    assert early.cells() == live_cells(expected, offset - 130, -offset - 130)
    expected = board_after(expected, generations - done, rule)
    assert universe.cells() == live_cells(expected, offset - 130, -offset - 130)


def test_long_runs_of_tiles_sprint_and_sleep_with_period_4(spy):
    sprints = spy(sprint.Sprint, "tiles")
    universe, expected = (
        Universe.from_array(soup((300, 300)), engine=e) for e in ("tiles", "hashlife")
    )
    for each in (universe, expected):
        each.step(5001, threads=1)
    assert universe == expected and sprints
    molds = Universe(fastlife.pattern("mold").cells(), engine="tiles")
    molds.step(10**30 + 1)
    assert molds.cells() == world_after(fastlife.pattern("mold").cells(), 1)
