"""Boards and universes under any sequence of calls, with little memory and junk in new buffers."""

import pickle

import numpy as np
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from numpy.testing import assert_array_equal

from fastlife import Board, Universe, load
from fastlife._kernels import pacing
from fastlife._kernels.infinite import tuning
from tests.reference import board_after
from tests.support import boundaries, live_cells, rules, seeds, soup

pytestmark = pytest.mark.usefixtures("junk")

MOST_IDLE_CALLS = 3000
QUICK = settings(stateful_step_count=15, phases=[Phase.generate])


class Pattern(RuleBasedStateMachine):
    """`pattern` follows `cells`, an array whose corner is at (`top`, `left`)."""

    def window(self, seed, size):
        height, width = (1 + seed // 7**axis % min(size, n) for axis, n in enumerate(self.room))
        r = seed % (self.room[0] - height + 1)
        c = seed // 999 % (self.room[1] - width + 1)
        r = r + self.margin
        c = c + self.margin
        theirs = np.s_[self.top + r : self.top + r + height, self.left + c : self.left + c + width]
        return theirs, self.cells[r : r + height, c : c + width]

    @rule(seed=seeds, size=st.sampled_from([3, 100]), times=st.sampled_from([1, 1, 30]))
    def edit(self, seed, size, times):
        for n in range(times):
            key, cells = self.window(seed + n * 7919, size)
            patch = soup(cells.shape, seed + n, seed % 3 * 0.3)
            if self.succeeds(self.pattern.__setitem__, key, patch):
                cells[:] = patch

    @rule(seed=seeds)
    def read(self, seed):
        key, cells = self.window(seed, 150)
        assert_array_equal(self.pattern[key], cells)

    @rule()
    def count(self):
        assert self.pattern.population == self.cells.sum()
        assert self.pattern.generation == self.generation

    @rule()
    def copy(self):
        original = self.pattern
        self.pattern = self.pattern.copy()
        assert original == self.pattern
        original[:, :] = 0

    @rule()
    def unpickle(self):
        self.pattern = pickle.loads(pickle.dumps(self.pattern))

    @rule(name=st.sampled_from(["p.mc", "p.rle", "p.rle.gz"]))
    def reload(self, name):
        def reload():
            self.pattern = load(name, **self.options)

        self.pattern.save(name)
        self.succeeds(reload)

    def succeeds(self, action, *arguments):
        try:
            action(*arguments)
        except MemoryError as error:
            assert "max_memory" in str(error) and self.options["max_memory"]
            return False
        return True


class Bounded(Pattern):
    top = left = margin = generation = 0

    @initialize(shape=st.sampled_from([(1, 1), (9, 64), (33, 131), (301, 333)]), data=st.data())
    def start(self, shape, data):
        self.cells = soup(shape)
        self.room = shape
        self.options = {}
        self.pattern = Board(self.cells, rule=data.draw(rules), boundary=data.draw(boundaries))

    @rule(n=st.sampled_from([0, 1, 2, 7, 13]), threads=st.sampled_from([1, 2]))
    def step(self, n, threads):
        self.pattern.step(n, threads=threads)
        self.cells = board_after(self.cells, n, self.pattern.rule, self.pattern.boundary)
        self.generation += n

    def teardown(self):
        if hasattr(self, "pattern"):
            assert_array_equal(self.pattern, self.cells)


class Infinite(Pattern):
    """The array gains a margin as the cells need one, so it is as good as the plane."""

    room = (200, 200)
    margin = 0
    generation = 0

    @initialize(
        engine=st.sampled_from(["auto", "auto", "tiles", "hashlife"]),
        max_memory=st.sampled_from([2**15, 2**16, 2**17, 2**18, None]),
        origin=st.sampled_from([-100, 2**40 - 30]),
        side=st.sampled_from([0, 5, 40, 200]),
        rule=st.sampled_from(["B3/S23", "B1357/S1357", "B12345678/S012345678"]),
    )
    def start(self, engine, max_memory, origin, side, rule):
        self.options = {"engine": engine, "max_memory": max_memory}
        self.pattern = Universe(rule=rule, **self.options)
        self.cells = np.zeros(self.room, np.uint8)
        self.top = self.left = origin
        key = np.s_[origin : origin + side, origin : origin + side]
        patch = soup((side, side))
        if self.succeeds(self.pattern.__setitem__, key, patch):
            self.cells[:side, :side] = patch

    @rule(n=st.sampled_from([1, 2, 17, 64, 150]))
    def step(self, n):
        def run():
            idle = 0
            while left := self.generation + n - self.pattern.generation:
                idle = 0 if self.pattern._pattern.advance(left, 2) else idle + 1
                assert idle < MOST_IDLE_CALLS

        self.succeeds(run)
        while self.generation < self.pattern.generation:
            if self.cells.sum() > self.cells[1:-1, 1:-1].sum():
                self.cells = np.pad(self.cells, 8)
                self.margin = self.margin + 8
                self.top = self.top - 8
                self.left = self.left - 8
            self.cells = board_after(self.cells, 1, self.pattern.rule)
            self.generation += 1

    def teardown(self):
        if hasattr(self, "pattern"):
            assert self.pattern.cells() == live_cells(self.cells, self.top, self.left)


def test_a_board(eager_threads, monkeypatch):
    monkeypatch.setattr(pacing, "UPDATES_PER_CALL", 1)
    run_state_machine_as_test(Bounded, settings=settings(QUICK, max_examples=40))


def test_a_universe(eager_threads, monkeypatch):
    monkeypatch.setattr(tuning, "SWITCH_COST", 1000)
    monkeypatch.setattr(tuning, "MOVE_COST", 10)
    monkeypatch.setattr(tuning, "EFFORT", 20_000)
    run_state_machine_as_test(Infinite, settings=settings(QUICK, max_examples=60))
