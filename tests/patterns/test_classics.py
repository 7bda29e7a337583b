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
