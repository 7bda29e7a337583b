"""Patterns by hand: naming, moving, combining, pasting, printing and picking cells."""

import operator

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe
from fastlife._classics import _RLE

from .reference import GLIDER, moved, next_world, world_after
from .support import live_cells, seeds, soup

places = st.sampled_from([0, -1, 5, -70, 1000, 10**25])
worlds = st.builds(
    lambda seed, y, x: live_cells(soup((seed % 9, 40), seed), y, x), seeds, places, places
)


@given(worlds, places, places, st.integers(-5, 5), st.sampled_from(["auto", "tiles"]))
@settings(max_examples=40)
def test_moves(world, down, across, turns, engine):
    universe, turned = Universe(world, rule="B36/S23", engine=engine), world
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
        found, expected = operation(left, Universe(other)), operation(next_world(a), other)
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
    cells, piece = (
        soup(shape, seed, 0.2),
        soup((4, 5), seed + 1) | np.eye(4, 5, dtype="u1") | np.eye(4, 5, 1, dtype="u1"),
    )
    added = live_cells(piece, row, column)
    for pattern in (piece, Board(piece), Universe.from_array(piece, origin=(-99, 10**20))):
        torus, board = Board(cells, boundary="wrap"), Board(cells)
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


MASK = soup((5, 70), 1) == 1


@pytest.mark.parametrize(
    "key",
    [
        ...,
        (..., 3),
        (2, ...),
        MASK,
        MASK[:, 0],
        [4, 0, 4],
        ([1, 1, -1], [69, 69, 0]),
        MASK.nonzero(),
        (slice(1, 4), [0, 65]),
        np.ix_([0, 2], [1, 66]),
        (None, 1),
        (2, MASK[0]),
        [],
        (),
    ],
    ids=lambda key: str(key)[:20],
)
def test_advanced_indexing_is_numpys(key):
    board = Board(cells := soup((5, 70)))
    assert_array_equal(board[key], cells[key], strict=True)
    for value in (soup(cells[key].shape, 2), 1, 0):
        board[key] = cells[key] = value
        assert_array_equal(board, cells)
    with pytest.raises(ValueError, match="0 or 1"):
        board[key] = 2
    with pytest.raises(IndexError):
        board[[0, 5]] = 1
    assert_array_equal(board, cells)


@pytest.mark.parametrize("kind", ["rle", "cells", "lif", "mc", "json", "csv"])
def test_dumps_and_the_typed_loaders(here, kind):
    for pattern in (Universe(GLIDER), Board(Universe(GLIDER))):
        pattern.save(f"p.{kind}")
        assert (text := pattern.dumps(kind)) == (here / f"p.{kind}").read_text()
        assert Universe.loads(text) == Universe.load(f"p.{kind}") == Universe(GLIDER)
        assert Board.loads(text, rule="Maze") == Board(Universe(GLIDER), rule="B3/S12345")
    with pytest.raises(ValueError, match="format must be one of 'rle'"):
        pattern.dumps("png")


def test_printing(cli):
    glider = fastlife.pattern("glider")
    assert str(glider).splitlines() == [repr(glider), ".O.", "..O", "OOO"]
    assert str(large := Board(soup((99, 99)))) == repr(large)
    assert Universe.loads(cli("run --pattern glider -n 4 -o -")) == glider.shifted(1, 1)
    assert cli("run --pattern Blinker -o - --format cells").split()[-3:] == ["O"] * 3
    assert "--format is for -o -" in cli("run r.rle -o r.mc --format rle", 1)


STILL = "block beehive loaf boat ship tub pond long-boat barge mango snake aircraft-carrier eater-1"
PERIODS = dict.fromkeys(STILL.split(), 1) | {
    "blinker": 2,
    "toad": 2,
    "beacon": 2,
    "clock": 2,
    "pulsar": 3,
    "mold": 4,
    "octagon 2": 5,
    "unix": 6,
    "figure eight": 8,
    "Koks galaxy": 8,
    "tumbler": 14,
    "pentadecathlon": 15,
    "queen bee shuttle": 30,
}
SHIPS = {
    "glider": (4, 5, 2),
    "lwss": (4, 9, 2),
    "MWSS": (4, 11, 2),
    "HWSS": (4, 13, 2),
    "loafer": (7, 20, 1),
    "copperhead": (10, 28, 1),
}
GUNS = {"Gosper glider gun": 30, "simkin-glider-gun": 120}
METHUSELAHS = {
    "r pentomino": (1103, 116),
    "ACORN": (5206, 633),
    "diehard": (130, 0),
    "b-heptomino": (148, 28),
    "pi heptomino": (173, 55),
    "herschel": (128, 24),
    "thunderbird": (243, 46),
    "century": (103, 15),
    "rabbits": (17331, 1744),
    "bunnies": (17332, 1744),
}


def test_each_classic_behaves_as_it_should():
    assert len(PERIODS | SHIPS | GUNS | METHUSELAHS) == len(_RLE)
    for name, period in PERIODS.items():
        assert fastlife.pattern(name).find_period(30) == (period, (0, 0)), name
    for name, facts in SHIPS.items():
        period, moves = (ship := fastlife.pattern(name)).find_period(10)
        assert (period, ship.population, sum(map(abs, moves))) == facts, name
    for name, period in GUNS.items():
        populations = fastlife.pattern(name).series(5 * period, every=period).population
        assert np.diff(populations)[2:].tolist() == [5] * 3, name
    for name, (lifespan, population) in METHUSELAHS.items():
        populations = fastlife.pattern(name).series(lifespan + 60).population
        assert populations[lifespan] == populations[-1] == population, name
        assert set(populations[lifespan - 3 : lifespan]) != {population}, name


def test_an_unknown_name_gets_suggestions():
    for name, hint in [
        ("gilder", "mean 'glider'"),
        ("gosper", "'Gosper gun'"),
        ("zzz", "block, bee"),
    ]:
        with pytest.raises(ValueError, match=hint):
            fastlife.pattern(name)
