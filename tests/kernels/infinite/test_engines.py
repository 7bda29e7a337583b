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
from fastlife._kernels.infinite import tuning
from fastlife._kernels.infinite.array_run import ArrayRun
from fastlife._kernels.infinite.selector import EngineSelector
from tests.reference import GLIDER, board_after, moved, picture, world_after
from tests.support import BLINKER, check, every_engine, live_cells, rules_without_b0, seeds, soup

RAKE_FACTORY = Path("/usr/share/golly/Patterns/Life/Breeders/p90-rake-factory.rle")


def engine_of(universe):
    return universe._pattern.selector.engine


near_the_origin = st.integers(-4, 4)


@every_engine
@given(st.lists(st.tuples(st.integers(0, 5), near_the_origin, near_the_origin, seeds), max_size=8))
@settings(max_examples=60)
def test_edits_at_a_tile_corner_wake_sleeping_tiles(engine, edits):
    world = moved(BLINKER, 0, -2) | moved(picture("OO OO"), 4, -1)
    universe = Universe(world, engine=engine)
    for n, top, left, seed in edits:
        universe.step(n)
        world = world_after(world, n)

        height, width = 1 + seed % 3, 1 + seed % 4
        cells = soup((height, width), seed)
        universe[top : top + height, left : left + width] = cells
        world -= live_cells(np.ones_like(cells), top, left)
        world |= live_cells(cells, top, left)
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
    monkeypatch.setattr(tuning, "TRIAL_FRACTION", 0.9)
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
        assert engine_of(universe).plane.collections > 5
    if options["engine"] == "auto":  # only tiles hand over to HashLife, so they took it back too
        assert len(handovers) >= 2


def test_tiles_are_freed_behind_gliders():
    gliders = GLIDER | moved(GLIDER, 2**40, -(2**40))
    universe = Universe(gliders, engine="tiles")
    universe.step(400_000)
    assert engine_of(universe).block_count < 100
    check(universe, moved(gliders, 100_000, 100_000))


def test_sleeping_tiles_take_any_number_of_generations_at_once():
    universe = Universe(BLINKER, engine="tiles")
    universe.step(10**30 + 1)
    check(universe, world_after(BLINKER, 1))


def test_auto_runs_a_soup_on_tiles():
    universe = Universe.from_array(soup((1024, 1024)))
    universe.step(1000)
    assert engine_of(universe).name == "tiles"


def test_auto_runs_a_glider_in_hashlife():
    universe = Universe(GLIDER)
    universe.step(10**9)
    assert engine_of(universe).name == "hashlife"


@pytest.mark.skipif(not RAKE_FACTORY.exists(), reason="Golly's patterns are not installed")
@pytest.mark.parametrize("max_memory", [100_000, 2**17, 2**18])
def test_auto_keeps_going_at_the_edge_of_its_memory(max_memory):
    universe = load(RAKE_FACTORY, max_memory=max_memory)
    for _ in range(2000):  # `step` would never return if the engines only passed it to and fro
        universe._pattern.advance(1000 - universe.generation, 1)
        if universe.generation == 1000:
            break
    assert universe.generation == 1000

    roomy = load(RAKE_FACTORY, engine="tiles")
    roomy.step(1000)
    assert universe == roomy


@pytest.mark.parametrize("count", [45, 70])  # HashLife cannot step these, and cannot hold those
def test_a_plane_that_only_tiles_can_afford_is_stepped_copied_and_stored(count):
    places = np.random.default_rng(0).integers(2**61, size=(count, 2)).tolist()
    world = {cell for y, x in places for cell in moved(BLINKER, 64 * y + 9, 64 * x + 9)}
    roomy = Universe(world, engine="hashlife")
    state = roomy.__getstate__()
    _, stored_settings, *_ = state
    stored_settings.update(engine="auto", max_memory=2**18)
    universe = Universe.__new__(Universe)
    universe.__setstate__(state)
    universe.step(101)
    assert engine_of(universe).name == "tiles"
    for twin in (universe, universe.copy(), pickle.loads(pickle.dumps(universe))):
        check(twin, world_after(world, 1))


def eager_array_runs():
    """Move to a tile array however short the run, and stay there however much that costs."""
    return mock.patch.multiple(
        tuning, SHORTEST_ARRAY_RUN=4, ARRAY_RUN_PATIENCE=1e-9, SWITCH_COST=1e7
    )


def soup_on_tiles(seed, rule, offset):
    """A universe, and a function that gives the cells that it should have at a generation."""
    cells = soup((9, 70), seed)

    def expected(generation):
        board = board_after(np.pad(cells, 130), generation, rule)
        return live_cells(board, offset - 130, -offset - 130)

    return Universe.from_array(cells, origin=(offset, -offset), rule=rule, engine="tiles"), expected


@settings(max_examples=30)
@given(seeds, rules_without_b0, st.sampled_from([4, 8, 12, 16]), st.integers(-70, 70))
def test_a_plane_is_copied_in_the_middle_of_an_array_run(seed, rule, generations, offset):
    universe, expected = soup_on_tiles(seed, rule, offset)
    with eager_array_runs():
        universe.step(generations, threads=1)
        assert engine_of(universe)._array_run is not None
        copy = universe.copy()
        universe.step(9)
    assert copy.cells() == expected(generations)
    assert universe.cells() == expected(generations + 9)


@settings(max_examples=30)
@given(seeds, rules_without_b0, st.integers(4, 130), st.integers(-70, 70))
def test_an_array_run_is_right_even_if_it_reaches_its_edge(seed, rule, generations, offset):
    universe, expected = soup_on_tiles(seed, rule, offset)
    watched = mock.patch.object(ArrayRun, "advance", autospec=True, side_effect=ArrayRun.advance)
    with eager_array_runs(), watched as advance:
        universe.step(generations, threads=1)
    assert advance.called
    assert universe.cells() == expected(generations)


def test_a_long_run_on_one_thread_moves_to_a_tile_array(spy):
    array_runs = spy(ArrayRun, "blocks")
    tiles = Universe.from_array(soup((300, 300)), engine="tiles")
    hashlife = Universe.from_array(soup((300, 300)), engine="hashlife")
    tiles.step(5001, threads=1)
    hashlife.step(5001, threads=1)
    assert tiles == hashlife
    assert array_runs


def test_period_4_sleeps_in_a_tile_array():
    mold = fastlife.pattern("mold").cells()
    universe = Universe(mold, engine="tiles")
    universe.step(10**30 + 1)
    assert universe.cells() == world_after(mold, 1)
