"""Stepping stacks of boards."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fastlife import evolve, step
from fastlife._kernels.batch import runs
from tests.reference import board_after
from tests.support import boundaries, every_kernel, rules, seeds, sides, soup


@pytest.mark.parametrize(("shape", "sliced"), [((255, 9, 20), True), ((4, 300, 300), False)])
def test_small_boards_are_sliced_and_large_ones_are_not(spy, shape, sliced):
    calls = spy(runs, "step_groups")
    assert_array_equal(evolve(soup(shape), 2), [board_after(board, 2) for board in soup(shape)])
    assert bool(calls) == sliced


@pytest.mark.filterwarnings("ignore:.*channels last")
@given(st.sampled_from([1, 3, 255, 257, 520]), st.integers(1, 9), sides, boundaries, st.data())
@settings(max_examples=30)
def test_stacks(eager_threads, count, height, width, boundary, data):
    stack, n = soup((count, height, width), data.draw(seeds)), data.draw(st.integers(0, 4))
    each = np.resize(data.draw(st.lists(rules, min_size=1, max_size=3)), count).tolist()
    expected = [board_after(b, n, rule, boundary) for b, rule in zip(stack, each, strict=True)]
    step(stack, n, rule=each if len(set(each)) > 1 else each[0], boundary=boundary)
    assert_array_equal(stack, expected)


@every_kernel
def test_stacks_with_more_axes_and_large_boards(kernel):
    stack = soup((2, 2, 300, 600))[..., ::2]
    each = [["B3/S23", "B2/S"], ["B36/S23", "B0/S8"]]
    result = evolve(stack, 2, rule=each, kernel=kernel)
    for i, j in np.ndindex(2, 2):
        assert_array_equal(result[i, j], board_after(stack[i, j], 2, each[i][j]))


@every_kernel
def test_a_bad_stack_is_untouched(kernel):
    stack = soup((40, 5, 5))
    with pytest.raises(ValueError, match="40 boards needs 40 rules, not 2"):
        step(stack, rule=["B3/S23"] * 2, kernel=kernel)
    stack[39, 4, 3] = 7
    with pytest.raises(ValueError, match=r"cell \(39, 4, 3\) is 7"):
        step(stack, kernel=kernel)
    assert_array_equal(stack[:39], soup((40, 5, 5))[:39])
