"""Targets for other rules and other edges, against Life with dead edges."""

import functools
import random
import sys

import pytest

from fastlife import Board, evolve
from tests.support import as_map

from . import programs
from .harness import Trial, every_cell, soup, timing

_RANDOM = random.Random(1)


def _counts(least: int) -> str:
    return "".join(str(n) for n in range(least, 9) if _RANDOM.random() < 0.5)


LIFE_LIKE = ["B36/S23", "B3678/S34678", *(f"B{_counts(1)}/S{_counts(0)}" for _ in range(20))]
ANY_TABLE = as_map([0, *(_RANDOM.random() < 0.5 for _ in range(511))])
STRAIGHT = ["alive", "reflect", "mirror", "wrap,dead", "alive,mirror"]
TWISTED = ["klein", ":T{0}+3,{0}", ":K{0},{0}*", ":C{0},{0}", ":S{0}"]


@pytest.fixture
def against_life(race, scale, square):
    """Race a long run in which every cell is stepped. The two-pass kernel checks it."""
    side, generations = scale((4096, 1000), (256, 20))

    def run(rule="B3/S23", boundary="dead", **notes):
        settings = {"rule": rule, "boundary": boundary.format(side)}
        make = functools.partial(Board.random, (side, side), seed=1, **settings)
        expected = evolve(soup(side, side), generations, kernel="parallel", **settings)
        ours = timing(make, lambda board: every_cell(board, generations, 1))
        race(Trial(rule, ours, expected, square.work), square, **notes)

    return run


@pytest.mark.parametrize("rule", LIFE_LIKE)
def bench_life_like(against_life, scale, rule):
    if scale(False, rule != LIFE_LIKE[0]):
        pytest.skip("not at this size")
    title = "HighLife, Day & Night and 20 random Life-like rules, against Life"
    against_life(rule, mean=(title, 0.65), worst=(title, None), case=rule)


@pytest.mark.parametrize(
    ("rule", "target"), [("B2-a/S12", 0.15), ("B3/S2-i34q", 0.15), (ANY_TABLE, 0.04)]
)
def bench_other_rule(against_life, rule, target):
    name = "A random MAP rule" if rule == ANY_TABLE else rule
    against_life(rule, title=f"{name}, against Life", at_least=target)


@pytest.mark.parametrize("boundary", STRAIGHT + TWISTED)
def bench_edges(against_life, boundary):
    kind, target = ("Twisted", 0.3) if boundary in TWISTED else ("Other straight", 0.8)
    worst = f"{kind} edges, against dead ones", target
    against_life(boundary=boundary, worst=worst, case=boundary.format(4096))


NEW_RULE = """
import time, fastlife
def seconds(rule):
    board, start = fastlife.Board.random(({0}, {0}), seed=1, rule=rule), time.perf_counter()
    board.step({1}, threads=1)
    return time.perf_counter() - start
seconds("Life")
print(seconds("{2}") - seconds("{2}"))
"""


@pytest.mark.parametrize(
    ("kind", "rule"), [("Life-like", "B36/S23"), ("isotropic", "B2-a/S12"), ("MAP", ANY_TABLE)]
)
def bench_new_rule(measure, scale, kind, rule):
    command = [sys.executable, "-c", NEW_RULE.format(*scale((4096, 1000), (256, 20)), rule)]
    seconds = [float(programs.timed_command(command)[1]) for _ in range(scale(2, 1))][-1]
    measure(seconds, title=f"Seconds that a process's first {kind} rule adds", at_most=1)
