"""Other rules and other edges, in a long run of 4096², against Life with dead edges."""

import base64
import functools
import random

import numpy as np
import pytest

from fastlife import Board, evolve

from . import fresh, programs
from .boards import board_trial, soup, standard_run, standard_size, step_every_cell
from .harness import Trial, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale, cases

row = functools.partial(Row, Subject.RULES)


def _random_life_like(generator: random.Random) -> str:
    births = "".join(str(n) for n in range(1, 9) if generator.random() < 0.5)
    survivals = "".join(str(n) for n in range(9) if generator.random() < 0.5)
    return f"B{births}/S{survivals}"


def _random_map(generator: random.Random) -> str:
    """A random outcome for each of the 512 neighbourhoods, except that empty space stays empty."""
    outcomes = [False, *(generator.random() < 0.5 for _ in range(511))]
    return "MAP" + base64.b64encode(np.packbits(outcomes)).decode().rstrip("=")


_GENERATOR = random.Random(1)
RANDOM_RULES = [_random_life_like(_GENERATOR) for _ in range(20)]
RANDOM_MAP = _random_map(_GENERATOR)

HIGHLIFE = "B36/S23"
DAY_AND_NIGHT = "B3678/S34678"
USUALLY_SLOWEST = "B2345678/S03678"  # of the random rules
_OTHER_RULES = [rule for rule in RANDOM_RULES if rule != USUALLY_SLOWEST]
LIFE_LIKE = cases(
    always=[HIGHLIFE],
    default=[DAY_AND_NIGHT, USUALLY_SLOWEST, *_OTHER_RULES[:5]],
    full=_OTHER_RULES[5:],
)

# `{0}` stands for the board's side.
STRAIGHT_EDGES = ["alive", "reflect", "mirror", "wrap,dead", "alive,mirror"]
TWISTED_EDGES = ["klein", ":T{0}+3,{0}", ":K{0},{0}*", ":C{0},{0}", ":S{0}"]


def _long_run(scale: Scale, rule: str = "B3/S23", boundary: str = "dead") -> Trial:
    """A run in which every cell is stepped, checked by the two-pass kernel."""
    side, generations = standard_size(scale)
    boundary = boundary.format(side)
    cells = soup(side, side)
    run = timing(
        prepare=lambda: Board.random((side, side), seed=1, rule=rule, boundary=boundary),
        act=lambda board: step_every_cell(board, generations, threads=1),
    )
    expected = evolve(cells, generations, kernel="parallel", rule=rule, boundary=boundary)
    return Trial(rule, run, expected, work=cells.size * generations)


@pytest.mark.parametrize("rule", LIFE_LIKE)
def bench_life_like(record: Recorder, scale: Scale, rule: str) -> None:
    shown = row("HighLife, Day & Night and random Life-like rules", "Life")
    record.race(
        _long_run(scale, rule),
        standard_run(scale),
        rows=[shown.mean(at_least=0.65), shown.worst()],
        case=rule,
    )


@pytest.mark.parametrize(
    ("rule", "target"), [("B2-a/S12", 0.15), ("B3/S2-i34q", 0.15), (RANDOM_MAP, 0.04)]
)
def bench_other_rule(record: Recorder, scale: Scale, rule: str, target: float) -> None:
    job = "A random MAP rule" if rule == RANDOM_MAP else f"The isotropic rule {rule}"
    record.race(
        _long_run(scale, rule),
        standard_run(scale),
        rows=[row(job, "Life", at_least=target)],
        rounds=scale.few_rounds,
    )


def bench_wrapped_edges(record: Recorder, scale: Scale) -> None:
    side, generations = standard_size(scale)
    record.race(
        board_trial((side, side), generations, boundary="wrap"),
        standard_run(scale),
        rows=[row("Wrapped edges", "dead edges", at_least=0.7)],
    )


@pytest.mark.parametrize("boundary", STRAIGHT_EDGES + TWISTED_EDGES)
def bench_edges(record: Recorder, scale: Scale, boundary: str) -> None:
    if boundary in TWISTED_EDGES:
        shown = row("Twisted edges", "dead edges").worst(at_least=0.3)
    else:
        shown = row("Other straight edges", "dead edges").worst(at_least=0.8)
    side, _ = standard_size(scale)
    record.race(
        _long_run(scale, boundary=boundary),
        standard_run(scale),
        rows=[shown],
        case=f"`{boundary.format(side)}`",
        rounds=scale.few_rounds,
    )


@pytest.mark.parametrize(
    ("kind", "rule"), [("Life-like", HIGHLIFE), ("isotropic", "B2-a/S12"), ("MAP", RANDOM_MAP)]
)
def bench_new_rule(record: Recorder, scale: Scale, kind: str, rule: str) -> None:
    side, generations = standard_size(scale)
    measure = functools.partial(
        programs.in_new_process, fresh.seconds_added_by_rule, rule, side, generations
    )
    if scale.name != "tiny":
        measure()  # fills the kernel cache, so that only the rule's own circuit is left to compile
    record.figure(measure(), row(f"Compiling a process's first {kind} rule", unit="s", at_most=1))
