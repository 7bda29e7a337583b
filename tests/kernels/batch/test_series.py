"""Series and histories of stacks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels import pacing
from fastlife._kernels.batch import stacks
from tests.support import (
    boundaries,
    counts_of,
    frames_of,
    intervals,
    rules,
    seeds,
    sides,
    soup,
    times,
)


@pytest.mark.filterwarnings("ignore:an array of shape")
@pytest.mark.parametrize("sliced", [False, True])
@given(st.sampled_from([(3,), (2, 3), (600,)]), sides, seeds, boundaries, intervals, st.data())
@settings(max_examples=25)
def test_stacks(eager_threads, monkeypatch, sliced, stack, width, seed, boundary, every, data):
    monkeypatch.setattr(stacks, "worth_slicing", lambda *_: sliced)
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", data.draw(st.sampled_from([1, 1 << 32])))
    stack = stack if sliced else (2, 3)
    cells = soup((*stack, data.draw(st.integers(1, 15)), width), seed)
    each = np.resize(data.draw(st.lists(rules, min_size=1, max_size=3)), cells.shape[:-2])
    generations, before = data.draw(st.integers(0, 20)), cells.copy()
    options = {"every": every, "rule": each, "boundary": boundary}
    found, frames = (f(cells, generations, **options) for f in (fastlife.series, fastlife.history))
    assert_array_equal(cells, before)
    assert_array_equal(found.generation, times(generations, every))
    assert_array_equal(found[1:], counts_of(frames))
    for place in list(np.ndindex(each.shape))[:: -(each.size // 5 + 1)]:
        expected = frames_of(cells[place], generations, every, each[place], boundary)
        assert_array_equal(frames[(slice(None), *place)], expected)


def test_counters_hold_a_full_board():
    found = fastlife.series(np.ones((300, 200, 203), bool), 2, rule="B012345678/S")
    assert_array_equal(found.population.T, [[40600, 0, 40600]] * 300)
    assert_array_equal(found.activity.T, [[0, 40600, 40600]] * 300)


def test_long_intervals_of_a_stack():
    cells = soup((200, 9, 9))
    found = fastlife.series(cells, 250, every=100, boundary="wrap")
    assert_array_equal(
        np.array(found[1:])[..., -1], counts_of(frames_of(cells[-1], 250, 100, boundary="wrap"))
    )
