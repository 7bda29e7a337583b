"""The draws of noise are fair and independent, and give the known steady states."""

import itertools

import numpy as np
import pytest

import fastlife
from fastlife import Board, Noise

SIGMAS = 4.5

# A rule and a start under which a cell differs from that rule's result just when it is picked.
PICKING = {
    "update": ("B012345678/S", 0),
    "birth": ("B/S", 0),
    "death": ("B012345678/S012345678", 1),
}


def picked(chance, p, shape, generation=0, seed=1):
    rule, start = PICKING[chance]
    noise = Noise(**{chance: p}, seed=seed)
    noise.generation = generation
    return fastlife.evolve(np.full(shape, start, np.uint8), rule=rule, noise=noise) != start


def assert_binomial(successes, trials, p):
    assert abs(successes - trials * p) < SIGMAS * np.sqrt(trials * p * (1 - p))


def assert_uncorrelated(first, second, p):
    products = (first - np.float32(p)) * (second - np.float32(p))
    assert abs(products.mean(dtype=float)) < SIGMAS * p * (1 - p) / np.sqrt(products.size)


@pytest.mark.parametrize("chance", PICKING)
@pytest.mark.parametrize("p", [1e-4, 0.01, 0.3, 0.5, 0.9, 0.999])
def test_each_chance_has_its_mean(chance, p):
    cells = picked(chance, p, (2048, 2048))
    assert_binomial(np.count_nonzero(cells), cells.size, p)


@pytest.mark.parametrize("p", [1e-6, 1e-5])
def test_rare_draws_have_their_mean(p):
    board = Board.empty((2048, 2048), rule="B/S")
    births = board.series(250, noise=Noise(birth=p, seed=1)).population.sum()
    assert_binomial(births, 250 * 2048**2, p)


def test_every_bit_of_a_word_is_fair():
    for count in picked("birth", 0.3, (2**15, 128)).sum(axis=0):
        assert_binomial(count, 2**15, 0.3)


@pytest.mark.parametrize("p", [0.05, 0.5, 0.9])
def test_nothing_is_correlated(p):
    shape = 4, 512, 512
    cells = picked("update", p, shape)
    neighbours = [(0, 0, 1), (0, 1, 0), (0, 1, 1), (0, 1, -1), (0, 0, 64), (0, 1, -64)]
    other_boards = [(1, 0, 0), (1, 1, 0), (1, 0, 64)]
    others = [np.roll(cells, shift, (0, 1, 2)) for shift in neighbours + other_boards]
    others += [picked("update", p, shape, generation) for generation in (1, 2, 2**32)]
    others += [picked("update", p, shape, seed=2), picked("birth", p, shape)]
    others += [picked("death", p, shape), fastlife.random(shape, p, seed=1)]
    others += [np.roll(picked("update", p, shape, generation=1), 1, axis) for axis in range(3)]
    for other in others:
        assert_uncorrelated(cells, other, p)


def test_no_two_seeds_boards_generations_or_chances_share_their_draws():
    settings = itertools.product(PICKING, range(4), range(4))
    rows = [picked(chance, 0.5, (4, 4, 64), g, seed) for chance, g, seed in settings]
    words = np.packbits(rows).view(np.uint64)
    assert len(set(words)) == len(words)


@pytest.mark.parametrize(
    ("update", "density"),
    [
        (0.1, 0.428),
        (0.25, 0.421),
        (0.5, 0.385),
        (0.75, 0.257),
        (0.85, 0.148),
        (0.89, 0.085),
        (0.93, 0.025),
    ],
)
def test_asynchronous_life_has_its_known_densities(update, density):
    board = Board.random((256, 256), seed=1, boundary="wrap")
    found = board.series(at=range(5000, 10_000, 50), noise=Noise(update, seed=1))
    assert found.population.mean() / 256**2 == pytest.approx(density, abs=0.01)
