"""Stepping plain sets of cells."""

import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fastlife import evolve, step
from fastlife._kernels.infinite.selector import EngineSelector
from tests.reference import GLIDER, moved, world_after
from tests.support import CELLS, live_cells, needs_structs, rules_without_b0, seeds, soup

pytestmark = pytest.mark.filterwarnings("error")


places = st.integers(-70, 70) | st.sampled_from([-(2**62), 2**40, 2**62 - 9, 2**63 - 5, -(10**30)])


@given(st.lists(st.tuples(seeds, places, places), max_size=4), rules_without_b0, st.integers(0, 9))
@settings(max_examples=100)
def test_sets_match_the_reference(soups, rule, n):
    world = set()
    for seed, top, left in soups:
        world |= live_cells(soup((9, 9), seed), top, left)
    expected = world_after(world, n, rule)

    later = evolve(frozenset(world), n, rule=rule)
    assert later == expected
    assert type(later) is frozenset

    step(world, n, rule=rule)
    assert world == expected


@needs_structs
def test_short_runs_of_plain_sets_build_no_engine(spy):
    engines = spy(EngineSelector, "__init__")
    scattered = {cell for n in range(900) for cell in moved(GLIDER, 640 * n - 1, 63 * n * n)}
    for world in (set(), set(GLIDER), scattered, live_cells(soup((200, 200)), -99, -99)):
        assert evolve(world, 3) == world_after(world, 3)
    assert not engines


@needs_structs
def test_a_set_of_numpy_integers_needs_an_engine_only_once(spy):
    engines = spy(EngineSelector, "__init__")
    world = set(zip(*np.nonzero(CELLS), strict=True))
    for _ in range(3):
        step(world)
    assert world == world_after(live_cells(CELLS), 3)
    assert len(engines) == 1


@needs_structs
def test_stepping_a_set_counts_references_exactly():
    block = moved({(0, 0), (0, 1), (1, 0), (1, 1)}, 999, 999)
    world = block | moved(GLIDER, 2000, 2000)
    survivor = next(iter(block))
    step(world)
    references = sys.getrefcount(survivor), sys.getrefcount(world)
    allocations = sys.getallocatedblocks()
    for _ in range(3000):
        step(world)
    assert references == (sys.getrefcount(survivor), sys.getrefcount(world))
    assert sys.getallocatedblocks() - allocations < 500


@pytest.mark.parametrize("bad_cell", [(0.5, 1), (1, 2, 3), "ab", 7])
def test_a_bad_cell_leaves_a_set_alone(bad_cell):
    world = GLIDER | {bad_cell}
    with pytest.raises(TypeError, match="pair of integers"):
        step(world)
    assert world == GLIDER | {bad_cell}
    assert evolve(GLIDER, 4) == moved(GLIDER, 1, 1)  # nothing was left on the kept tiles
