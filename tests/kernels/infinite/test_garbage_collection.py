"""Collecting the quadtree's garbage."""

import pickle

import pytest
from numpy.testing import assert_array_equal

from fastlife import Universe
from tests.support import soup

pytestmark = pytest.mark.usefixtures("junk")


@pytest.mark.parametrize("engine", ["hashlife", "auto"])
def test_garbage_is_collected_before_the_first_step(engine):
    universe = pickle.loads(pickle.dumps(Universe(engine=engine, max_memory=1_000_000)))
    for seed in range(1000):
        universe[0:100, 0:100] = soup((100, 100), seed)
    assert universe._pattern.selector.engine.arena.collections > 1
    assert_array_equal(universe[0:100, 0:100], soup((100, 100), 999))
