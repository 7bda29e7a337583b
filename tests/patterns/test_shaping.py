"""Moving, turning, combining and pasting patterns."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe
from tests.reference import moved, next_world, world_after
from tests.support import live_cells, seeds, soup

places = st.sampled_from([0, -1, 5, -70, 1000, 10**25])
worlds = st.builds(
    lambda seed, y, x: live_cells(soup((seed % 9, 40), seed), y, x), seeds, places, places
)


@given(worlds, places, places, st.integers(-5, 5), st.sampled_from(["auto", "tiles"]))
@settings(max_examples=40)
def test_moves(world, down, across, turns, engine):
    universe = Universe(world, rule="B36/S23", engine=engine)
    turned = world
    for _ in range(turns % 4):
        turned = {(-c, r) for r, c in turned}
    for found, expected in [
        (universe.shifted(down, across), moved(world, down, across)),
        (universe.rotated(turns), turned),
        (universe.flipped(0), {(-r, c) for r, c in world}),
        (universe.flipped(1), {(r, -c) for r, c in world}),
    ]:
        assert found == Universe(expected, rule="B36/S23")
        found.step(2)
        assert found.cells() == world_after(expected, 2, "B36/S23")
    assert_array_equal(universe.rotated(turns), np.rot90(universe, turns))
    assert universe.cells() == world


@given(worlds, worlds, st.sampled_from([operator.or_, operator.and_, operator.xor, operator.sub]))
@settings(max_examples=60)
def test_set_operators(a, b, operation):
    left = Universe(a)
    left.step()
    for other in (b, next_world(a)):
        found = operation(left, Universe(other))
        expected = operation(next_world(a), other)
        assert (found, found.generation) == (Universe(expected), 1)
        assert (found.population, found.bounds) == (len(expected), Universe(expected).bounds)


def test_an_astronomic_pattern_turns():
    huge = Universe({(0, 0), (0, 1), (1, 0)}, rule="B1357/S1357")
    huge.step(2**40 - 1)
    assert huge.population > 10**20
    assert huge.rotated().flipped(0) == huge
    assert (huge ^ huge.rotated(2).rotated(2)).population == 0
    assert (huge | huge.shifted(2**50, 3)).population == 2 * huge.population


def test_what_cannot_be_combined():
    glider = fastlife.pattern("glider")
    with pytest.raises(ValueError, match="B3/S23 and B2/S"):
        glider | Universe(rule="Seeds")
    with pytest.raises(TypeError):
        glider | np.ones((3, 3), int)
    with pytest.raises(ValueError, match="axis must be"):
        glider.flipped(2)
    for function in (fastlife.evolve, fastlife.series, fastlife.settle):
        with pytest.raises(TypeError, match="a Universe is infinite"):
            function(glider, 1)


@given(seeds, st.integers(-30, 90), st.integers(-30, 90), st.sampled_from([(9, 70), (2, 3)]))
def test_paste(seed, row, column, shape):
    cells = soup(shape, seed, 0.2)
    piece = soup((4, 5), seed + 1) | np.eye(4, 5, dtype="u1") | np.eye(4, 5, 1, dtype="u1")
    added = live_cells(piece, row, column)
    for pattern in (piece, Board(piece), Universe.from_array(piece, origin=(-99, 10**20))):
        torus = Board(cells, boundary="wrap")
        board = Board(cells)
        torus.paste(pattern, at=(row, column))
        wrapped = {(r % shape[0], c % shape[1]) for r, c in added}
        assert live_cells(torus) == live_cells(cells) | wrapped
        if wrapped == added:
            board.paste(pattern, (row, column))
            assert_array_equal(board, torus)
        else:
            with pytest.raises(ValueError, match="does not fit"):
                board.paste(pattern, (row, column))
            assert_array_equal(board, cells)


def test_a_paste_wraps_only_along_an_axis_that_does():
    board = Board.empty((4, 4), boundary=("dead", "wrap"))
    board.paste([[1, 1]], at=(0, 3))
    assert board[0].tolist() == [1, 0, 0, 1]
    with pytest.raises(ValueError, match="does not fit"):
        board.paste([[1], [1]], at=(3, 0))
