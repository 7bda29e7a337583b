"""Settling many boards at once: their rules and their final boards."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife._kernels import pacing
from fastlife._kernels.batch import lockstep, stacks, tuning
from fastlife._kernels.circuits import loops
from fastlife._kernels.machine.processor import BITS
from tests.reference import board_after, fate
from tests.support import LOPSIDED, boundaries, rules, seeds, soup


def test_rules_with_many_boards_get_a_grid_each(monkeypatch, spy):
    monkeypatch.setattr(tuning, "GENERAL_APART", 100 / BITS)
    grids, stack = spy(lockstep, "settle_stack"), soup((480, 4, 5))
    rules = ["B2-a/S12", "B3/S23", "B2-a/S12", LOPSIDED, "B36/S23", "B2/S34H"] * 80
    fates = fastlife.settle(stack, 20, rule=rules)
    assert_array_equal(
        np.transpose(fates), [fate(b, 20, r) for b, r in zip(stack, rules, strict=True)]
    )
    assert [len(set(call[2])) for call in grids] == [1, 2, 2]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(5, 7), (6, 6)])
@pytest.mark.parametrize("rule", ["B36/S23", "B3/S2-i34q"])
def test_a_rules_own_gates(eager_circuits, monkeypatch, rule, shape):
    monkeypatch.setattr(pacing, "steps_per_call", lambda *_: 3)  # gates come between calls
    stack = soup((60, *shape))
    fates = fastlife.settle(stack, 60, rule=rule, boundary="wrap")
    assert_array_equal(np.transpose(fates), [fate(board, 60, rule, "wrap") for board in stack])
    assert eager_circuits == [loops.COMPARED_GRID]


@pytest.mark.parametrize("sliced", [False, True])
@given(seeds, rules, boundaries, st.integers(0, 40))
@settings(max_examples=25)
def test_the_final_boards_of_settle(monkeypatch, sliced, seed, rule, boundary, cap):
    monkeypatch.setattr(stacks, "worth_slicing", lambda *_: sliced)
    boards = soup((12, 5, 6), seed)
    final = boards.copy()
    fates = fastlife.settle(final, cap, rule=rule, boundary=boundary, out=final)
    assert isinstance(fates, fastlife.Fates)
    for board, found in zip(boards, final, strict=True):
        settled, lifetime, _, _ = fate(board, cap, rule, boundary)
        assert_array_equal(found, board_after(board, lifetime if settled else cap, rule, boundary))
