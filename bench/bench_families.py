"""Generations, Larger than Life and rule tables, on a torus soup of 1024², on one thread."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

from fastlife import Board, evolve, step
from tests.reference import states_after

from . import internals, peers, programs
from .boards import all_stepped, board_trial
from .contenders import require
from .harness import Trial, timing
from .peers import Cells
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

row = functools.partial(Row, Subject.FAMILIES)

# Golly runs these about four times as fast when they are spelt as Larger than Life.
GENERATIONS = {
    "Brian's Brain": "R1,C3,M1,S0..0,B2..2,NM",
    "Star Wars": "R1,C4,M0,S3..5,B2..2,NM",
}


def _soup(scale: Scale, rule: str) -> Cells:
    """Every state is as likely as any other."""
    side = scale.pick(1024, tiny=256)
    states = Board.empty((0, 0), rule=rule).states
    return np.random.default_rng(1).integers(states, size=(side, side), dtype=np.uint8)


def _board_trial(
    cells: Cells, rule: str, generations: int, before: Callable[[], object] = lambda: None
) -> Trial:
    """A run of a `Board`, checked by the same run a generation at a time."""

    def prepare() -> Board:
        before()
        return Board(cells, rule=rule, boundary="wrap")

    expected = cells.copy()
    for _ in range(generations):
        step(expected, rule=rule, boundary="wrap")
    read = all_stepped if rule in GENERATIONS else np.asarray
    run = timing(prepare, lambda board: board.step(generations, threads=1), read)
    return Trial(rule, run, expected, work=cells.size * generations)


@pytest.mark.parametrize(
    ("rule", "generations", "target"),
    [
        ("Brian's Brain", 1000, 100),
        ("Star Wars", 1000, 100),
        ("Bosco's rule", 500, 10),
        ("WireWorld", 32, 100),
        ("Langtons-Loops", 256, 10),
        ("Tempesti", 256, 10),
    ],
)
def bench_family_against_golly(
    record: Recorder, scale: Scale, rule: str, generations: int, target: int
) -> None:
    """Both sides may skip what has stopped changing, and they have to agree on the population."""
    require("bgolly QuickLife")
    generations = scale.pick(generations, tiny=4)
    cells = _soup(scale, rule)
    ours = _board_trial(cells, rule, generations)
    board = Board(cells, rule=GENERATIONS.get(rule, rule), boundary="wrap")
    algorithm = "Larger than Life" if "," in board.rule else "RuleLoader"
    golly = programs.bgolly_on_board(programs.as_rle(board), generations, algorithm)
    record.race(
        ours,
        Trial("bgolly", golly, np.count_nonzero(ours.expected), work=ours.work),
        rows=[row(f"{rule}, {generations:,} generations", "Golly", at_least=target)],
        rounds=scale.few_rounds,
    )


@pytest.mark.parametrize("rule", GENERATIONS)
@pytest.mark.parametrize("own_gates", [True, False])
def bench_family_against_life(record: Recorder, scale: Scale, rule: str, own_gates: bool) -> None:
    """A rule gets its own gates after some 10,000 generations of this size, over all calls."""
    generations = scale.pick(1000, tiny=40)
    cells = _soup(scale, rule)
    if own_gates:
        evolve(cells, scale.pick(15_000, tiny=1), rule=rule, boundary="wrap", threads=1)
        shown = row(f"{rule} on a `Board`", "Life", at_least=1 / 3)
        ours = _board_trial(cells, rule, generations)
    else:
        shown = row(f"{rule}, before it has its own gates", "Life")
        ours = _board_trial(cells, rule, generations, before=internals.forget_rules)
    record.race(ours, board_trial(cells.shape, generations, boundary="wrap"), rows=[shown])


@pytest.mark.parametrize("rule", GENERATIONS)
@pytest.mark.parametrize("in_bytes", [False, True])
def bench_family_calls(record: Recorder, scale: Scale, rule: str, in_bytes: bool) -> None:
    cells = _soup(scale, rule)
    calls = scale.pick(20, tiny=2)
    board = Board.empty((0, 0), rule=rule)
    expected = states_after(cells, calls, board.rule, "wrap")
    loop = peers.generations_loop(board.states, np.uint8 if in_bytes else int)

    def ours(board: Cells) -> None:
        for _ in range(calls):
            step(board, rule=rule, boundary="wrap", threads=1)

    def plainly(boards: Any) -> None:
        first, second = boards
        for _ in range(calls // 2):
            loop(first, second)
            loop(second, first)

    rival = "a Numba loop in `uint8` arithmetic" if in_bytes else "a plain Numba loop"
    record.race(
        Trial(rule, timing(cells.copy, ours), expected, calls=calls),
        Trial(rival, timing(lambda: peers.pad(cells), plainly, peers.unpad), expected, calls=calls),
        rows=[row("Those two, a generation a call on an array", rival).worst(at_least=1.5)],
        case=rule,
        rounds=scale.many_rounds,
    )
