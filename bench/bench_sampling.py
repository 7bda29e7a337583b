"""What it costs to count the cells of every generation, or to keep its frames."""

import functools

import numpy as np
import pytest

import fastlife
from tests.reference import board_after

from .boards import oracle, soup, standard_run, standard_size
from .harness import Trial, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale, cases

row = functools.partial(Row, Subject.SAMPLING)

UNSAMPLED = "the same run with no counting"


@pytest.mark.parametrize("threads", [1, None])
def bench_series_of_a_board(record: Recorder, scale: Scale, threads: int | None) -> None:
    side, generations = standard_size(scale)
    before_last = oracle(soup(side, side), generations - 1)
    last = oracle(before_last, 1)
    population = last.sum()
    activity = (last != before_last).sum()
    run = timing(
        prepare=lambda: fastlife.Board.random((side, side), seed=1),
        act=lambda board: board.series(generations, threads=threads),
        read=lambda series: (series.population[-1], series.activity[-1]),
    )
    rival = standard_run(scale, threads)
    record.race(
        Trial("series", run, (population, activity), work=rival.work, threads=rival.threads),
        rival,
        rows=[row("`series` on 4096², for 1,000 generations", UNSAMPLED, at_least=0.45)],
    )


def bench_series_of_a_stack(record: Recorder, scale: Scale) -> None:
    side, generations = scale.pick((128, 300), tiny=(16, 3))
    stack = fastlife.random((256, side, side), seed=1)
    last_population = board_after(stack[-1], generations, boundary="wrap").sum()
    counted = timing(
        prepare=lambda: stack,
        act=lambda boards: fastlife.series(boards, generations, boundary="wrap"),
        read=lambda series: series.population[-1, -1],
    )
    uncounted = timing(
        prepare=lambda: stack,
        act=lambda boards: fastlife.evolve(boards, generations, boundary="wrap"),
        read=lambda boards: boards[-1].sum(),
    )
    record.race(
        Trial("series", counted, last_population, threads="all"),
        Trial("evolve", uncounted, last_population, threads="all"),
        rows=[row("`series` on 256 tori of 128², for 300 generations", UNSAMPLED, at_least=0.35)],
    )


@pytest.mark.parametrize(
    ("count", "side", "age"),
    cases(
        always=[(300, 16, 0)],
        default=[(256, 128, 0), (32, 64, 0), (64, 256, 0), (8, 512, 0), (4, 1024, 20_000)],
    ),
)
def bench_damage(record: Recorder, scale: Scale, count: int, side: int, age: int) -> None:
    generations = scale.pick(300, tiny=3)
    stack = fastlife.evolve(fastlife.random((count, side, side), seed=1), age)
    perturbed = stack.copy()
    perturbed[:, side // 2, side // 2] ^= 1
    last, last_perturbed = (oracle(boards[-1], generations) for boards in (stack, perturbed))
    damage = timing(
        prepare=lambda: stack,
        act=lambda boards: fastlife.damage(boards, perturbed, generations, threads=1),
        read=lambda distances: distances[-1, -1],
    )
    series = timing(
        prepare=lambda: stack,
        act=lambda boards: fastlife.series(boards, generations, threads=1),
        read=lambda found: found.population[-1, -1],
    )
    record.race(
        Trial("damage", damage, (last != last_perturbed).sum()),
        Trial("series", series, last.sum()),
        rows=[row("`damage` on a stack, for 300 generations", "`series`").worst(at_least=0.333)],
        case=f"{count} of {side}²{', of ash' if age else ''}",
    )


def bench_history(record: Recorder, scale: Scale) -> None:
    count, generations = scale.pick((5000, 100), tiny=(300, 3))
    stack = fastlife.random((count, 32, 32), seed=1)
    history = timing(
        prepare=lambda: stack,
        act=lambda boards: fastlife.history(boards, generations),
        read=lambda frames: frames[-1, -1],
    )
    filling = timing(
        prepare=lambda: (generations + 1, *stack.shape),
        act=lambda shape: np.full(shape, 1, np.uint8),
        read=lambda frames: frames.flat[-1],
    )
    shown = row(
        "`history` of 5,000 boards of 32², for 100 generations",
        "only filling a new array of that size",
        at_least=0.5,
    )
    record.race(
        Trial("history", history, board_after(stack[-1], generations), threads="all"),
        Trial("filling", filling, expected=1),
        rows=[shown],
    )
