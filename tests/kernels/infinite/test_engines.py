"""Tiles, HashLife and the choice between them."""

import pickle
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastlife
from fastlife import Board, Universe, load
from fastlife._kernels.infinite import array_run, tuning
from fastlife._kernels.infinite.selector import EngineSelector
from tests.reference import GLIDER, board_after, moved, picture, world_after
from tests.support import BLINKER, check, every_engine, live_cells, rules_without_b0, seeds, soup

RAKE_FACTORY = Path("/usr/share/golly/Patterns/Life/Breeders/p90-rake-factory.rle")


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
    handovers = spy(EngineSelector, "_use_hashlife")
    board = Board.empty((1600, 1600), rule=rule)
    board[740:860, 740:860] = soup((120, 120), 3)
    universe = Universe.from_array(board, origin=(-800, -777), rule=rule, **options)
    for n in (1, 333, 64, 17, 64, 64, 700):
        universe.step(n)
        board.step(n)
        check(universe, live_cells(board, -800, -777))
    if "max_memory" in options:
        assert universe._pattern.selector.engine.arena.collections > 5
    if options["engine"] == "auto":  # only tiles hand over to HashLife, so they took it back too
        assert len(handovers) >= 2


def test_tiles_follow_activity():
    universe = Universe(GLIDER | moved(GLIDER, 2**40, -(2**40)), engine="tiles")
    universe.step(400_000)
    assert universe._pattern.selector.engine.block_count < 100
    check(universe, moved(GLIDER | moved(GLIDER, 2**40, -(2**40)), 100_000, 100_000))
    sleeper = Universe(BLINKER, engine="tiles")
    sleeper.step(10**30 + 1)
    check(sleeper, world_after(BLINKER, 1))


def test_auto_suits_the_engine_to_the_pattern():
    chaos, order = Universe.from_array(soup((1024, 1024))), Universe(GLIDER)
    chaos.step(1000)
    order.step(10**9)
    assert (chaos._pattern.selector.engine.name, order._pattern.selector.engine.name) == (
        "tiles",
        "hashlife",
    )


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
    assert universe._pattern.selector.engine.name == "tiles"
    for twin in (universe, universe.copy(), pickle.loads(pickle.dumps(universe))):
        check(twin, world_after(world, 1))


@settings(max_examples=30)
@given(seeds, rules_without_b0, st.integers(4, 130), st.integers(-70, 70))
def test_a_sprint_and_a_look_in_the_middle_of_it(seed, rule, generations, offset):
    cells = soup((9, 70), seed)
    universe = Universe.from_array(cells, origin=(offset, -offset), rule=rule, engine="tiles")
    with mock.patch.multiple(tuning, SHORTEST_SPRINT=4, SPRINT_PATIENCE=1e-9, SWITCH_COST=1e7):
        tiles = universe._pattern.selector.engine
        done = tiles.advance(generations, 1, 2e7)
        assert tiles._sprint or done > 20  # unless it has come to the edge
        early = universe.copy()
        universe.step(generations - done)
    expected = board_after(np.pad(cells, 130), done, rule)
    assert early.cells() == live_cells(expected, offset - 130, -offset - 130)
    expected = board_after(expected, generations - done, rule)
    assert universe.cells() == live_cells(expected, offset - 130, -offset - 130)


def test_long_runs_of_tiles_sprint_and_sleep_with_period_4(spy):
    sprints = spy(array_run.Sprint, "tiles")
    universe, expected = (
        Universe.from_array(soup((300, 300)), engine=e) for e in ("tiles", "hashlife")
    )
    for each in (universe, expected):
        each.step(5001, threads=1)
    assert universe == expected and sprints
    molds = Universe(fastlife.pattern("mold").cells(), engine="tiles")
    molds.step(10**30 + 1)
    assert molds.cells() == world_after(fastlife.pattern("mold").cells(), 1)
