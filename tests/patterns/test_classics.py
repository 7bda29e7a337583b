"""The classic patterns, by name."""

import numpy as np
import pytest

import fastlife
from fastlife._classics import _RLE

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
# Each ship's period, its population, and the rows plus the columns that it moves in a period.
SHIPS = {
    "glider": (4, 5, 2),
    "lwss": (4, 9, 2),
    "MWSS": (4, 11, 2),
    "HWSS": (4, 13, 2),
    "loafer": (7, 20, 1),
    "copperhead": (10, 28, 1),
}
# Each gun's period.
GUNS = {"Gosper glider gun": 30, "simkin-glider-gun": 120}
# The generation at which each settles, and its population then.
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


def test_every_classic_is_tested_here():
    assert len(PERIODS | SHIPS | GUNS | METHUSELAHS) == len(_RLE)


@pytest.mark.parametrize("name", PERIODS)
def test_a_still_life_or_oscillator_repeats_in_place(name):
    assert fastlife.pattern(name).find_period(30) == (PERIODS[name], (0, 0))


@pytest.mark.parametrize("name", SHIPS)
def test_a_spaceship_moves_at_its_speed(name):
    period, population, distance = SHIPS[name]
    ship = fastlife.pattern(name)
    found_period, (down, across) = ship.find_period(10)
    assert found_period == period
    assert ship.population == population
    assert abs(down) + abs(across) == distance


@pytest.mark.parametrize("name", GUNS)
def test_a_gun_adds_a_glider_each_period(name):
    period = GUNS[name]
    populations = fastlife.pattern(name).series(5 * period, every=period).population
    assert np.diff(populations)[2:].tolist() == [5, 5, 5]


@pytest.mark.parametrize("name", METHUSELAHS)
def test_a_methuselah_settles_at_its_known_generation(name):
    lifespan, population = METHUSELAHS[name]
    populations = fastlife.pattern(name).series(lifespan + 60).population
    assert populations[lifespan] == populations[-1] == population
    assert set(populations[lifespan - 3 : lifespan]) != {population}


@pytest.mark.parametrize(
    ("name", "hint"),
    [("gilder", "mean 'glider'"), ("gosper", "'Gosper gun'"), ("zzz", "block, bee")],
)
def test_an_unknown_name_gets_suggestions(name, hint):
    with pytest.raises(ValueError, match=hint):
        fastlife.pattern(name)
