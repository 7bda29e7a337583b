"""A new back end reaches every public function, with no edit but the one that lists it."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastlife
from fastlife._backends import BACKENDS, Backend
from fastlife._model.errors import UnexpectedCell
from tests.reference import board_after
from tests.support import soup

CLAIMED = "B1/S1"


class Conveyor(Backend):
    """Claims one rule, and moves the cells to the right instead, which no other back end would."""

    @classmethod
    def supports(cls, task):
        return str(task.rule) == CLAIMED and not task.is_stack and task.alive == 1

    @classmethod
    def cost(cls, task):
        return 0

    def step(self, cells):
        if not np.isin(cells, (0, 1)).all():
            raise UnexpectedCell
        cells[...] = moved(cells, self.task.generations)


def moved(cells, generations):
    return np.roll(cells, generations, axis=-1)


@pytest.fixture(autouse=True)
def conveyor():
    BACKENDS.append(Conveyor)
    yield
    BACKENDS.remove(Conveyor)


@pytest.fixture
def cells():
    return soup((7, 70))


def test_step(cells):
    board = cells.copy()
    for _ in range(3):
        fastlife.step(board, 2, rule=CLAIMED)
    assert_array_equal(board, moved(cells, 6))


def test_step_on_lists(cells):
    board = cells.tolist()
    fastlife.step(board, 2, rule=CLAIMED)
    assert board == moved(cells, 2).tolist()


def test_evolve(cells):
    assert_array_equal(fastlife.evolve(cells, 5, rule=CLAIMED), moved(cells, 5))


def test_an_array_that_it_does_not_support_reaches_it_as_a_copy():
    cells = soup((7, 70))
    later = fastlife.evolve(255 * cells.astype(np.longdouble), 5, rule=CLAIMED, alive=255)
    assert_array_equal(later, 255 * moved(cells, 5))


def test_series(cells):
    found = fastlife.series(cells, 6, every=3, rule=CLAIMED)
    changes = (cells != moved(cells, 3)).sum()
    assert found.population.tolist() == [cells.sum()] * 3
    assert found.activity.tolist() == [0, changes, changes]


def test_history(cells):
    frames = fastlife.history(cells, 4, rule=CLAIMED)
    assert_array_equal(frames, [moved(cells, n) for n in range(5)])


def test_a_board_is_stepped_edited_copied_and_pickled(cells):
    board = fastlife.Board(cells, rule=CLAIMED)
    board.step(3)
    board[2] = 1
    board = pickle.loads(pickle.dumps(board.copy()))
    board.step()
    expected = moved(cells, 4)
    expected[2] = 1
    assert_array_equal(board.to_array(), expected)
    assert board.generation == 4


def test_a_bad_cell_is_named(cells):
    cells[3, 4] = 9
    with pytest.raises(ValueError, match=r"cell \(3, 4\) is 9"):
        fastlife.step(cells, rule=CLAIMED)


def test_other_rules_are_left_to_the_other_back_ends(cells):
    assert_array_equal(fastlife.evolve(cells), board_after(cells))
