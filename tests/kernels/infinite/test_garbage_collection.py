"""Collecting the quadtree's garbage."""

import pickle

import pytest
from numpy.testing import assert_array_equal

from fastlife import Universe
from tests.support import soup

pytestmark = pytest.mark.usefixtures("junk")


@pytest.mark.parametrize("engine", ["hashlife", "auto"])
def test_garbage_is_collected_before_the_first_step(engine):
    empty = Universe(engine=engine, max_memory=1_000_000)
    universe = pickle.loads(pickle.dumps(empty))  # an unpickled plane starts in HashLife
    for seed in range(1000):
        universe[0:100, 0:100] = soup((100, 100), seed)
    assert universe._pattern.selector.engine.plane.collections > 1
    assert_array_equal(universe[0:100, 0:100], soup((100, 100), 999))
