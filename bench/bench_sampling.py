"""Targets for watching a run, and for paying only for what is alive."""

import functools

import numpy as np
import pytest

import fastlife
from fastlife import Board
from tests.reference import R_PENTOMINO, board_after, fate

from .harness import Trial, board_trial, every_cell, oracle, soup, timing


def _against_every_cell(make, generations: int, threads: int | None) -> tuple[Trial, Trial]:
    every_cell(expected := make(), generations, None)
    acts = {
        "Board": lambda board: board.step(generations, threads=threads),
        "every cell": lambda board: every_cell(board, generations, threads),
    }
    ours, rival = (
        Trial(name, timing(make, act, expected.__eq__), True, threads=str(threads or "all"))
        for name, act in acts.items()
    )
    return ours, rival


@pytest.mark.parametrize("threads", [1, None])
def bench_series_of_a_board(race, scale, threads):
    side, generations = scale((4096, 1000), (256, 20))
    last = [oracle(soup(side, side), generations - 1)]
    last.append(oracle(last[0], 1))
    run = timing(
        functools.partial(Board.random, (side, side), seed=1),
        lambda board: board.series(generations, threads=threads),
        lambda found: (found.population[-1], found.activity[-1]),
    )
    rival = board_trial((side, side), generations, threads)
    ours = Trial(
        "series", run, (last[1].sum(), (last[0] != last[1]).sum()), rival.work, rival.threads
    )
    title = "`series`, 4096², 1,000 generations, against the run unobserved"
    race(ours, rival, title=title, at_least=0.45)


def bench_series_of_a_stack(race, scale):
    side, generations = scale((128, 300), (16, 3))
    stack = fastlife.random((256, side, side), seed=1)
    expected = board_after(stack[-1], generations, boundary="wrap").sum()
    series, evolve = (
        functools.partial(function, generations=generations, boundary="wrap")
        for function in (fastlife.series, fastlife.evolve)
    )
    runs = (
        timing(lambda: stack, series, lambda found: found.population[-1, -1]),
        timing(lambda: stack, evolve, lambda boards: boards[-1].sum()),
    )
    title = "`series`, 256 tori of 128², 300 generations, against the run unobserved"
    race(
        *(Trial("stack", run, expected, threads="all") for run in runs), title=title, at_least=0.35
    )


def bench_history(race, scale):
    count, generations = scale((5000, 100), (300, 3))
    stack = fastlife.random((count, 32, 32), seed=1)
    history = functools.partial(fastlife.history, generations=generations)
    fill = functools.partial(np.full, (generations + 1, *stack.shape), dtype=np.uint8)
    run = timing(lambda: stack, history, lambda frames: frames[-1, -1])
    race(
        Trial("history", run, board_after(stack[-1], generations), threads="all"),
        Trial("filling", timing(lambda: 1, fill, lambda frames: frames[-1, -1, -1, -1]), 1),
        title="`history`, 5,000 of 32², 100 generations, against filling a new array",
        at_least=0.5,
    )


@pytest.mark.parametrize("threads", [1, None])
@pytest.mark.parametrize("boundary", ["dead", "wrap"])
def bench_soup_to_ash(race, scale, boundary, threads):
    side, generations = scale((4096, 100_000), (256, 20))
    make = functools.partial(Board.random, (side, side), 0.375, seed=1, boundary=boundary)
    title = f"4096² soup at 0.375, {boundary}, 100,000 generations, against stepping every cell"
    race(
        *_against_every_cell(make, generations, threads),
        title=title,
        at_least=10,
        rounds=scale(3, 1),
    )


@pytest.mark.parametrize("threads", [1, None])
def bench_methuselah(race, scale, threads):
    side, generations = scale((8192, 10_000), (256, 20))

    def make() -> Board:
        board = Board.empty((side, side))
        for row, column in R_PENTOMINO:
            board[side // 2 + row, side // 2 + column] = 1
        return board

    title = "An R-pentomino on 8192², 10,000 generations, against stepping every cell"
    race(
        *_against_every_cell(make, generations, threads),
        title=title,
        at_least=50,
        rounds=scale(3, 1),
    )


@pytest.mark.parametrize(("rule", "generations"), [("B3/S23", 1000), ("B2/S", 8000)])
def bench_looking_in_vain(race, scale, rule, generations):
    make = functools.partial(Board.random, scale((4096, 4096), (256, 256)), seed=1, rule=rule)
    title = f"4096² of {rule} soup, {generations:,} generations, against never looking for sleep"
    race(*_against_every_cell(make, scale(generations, 20), 1), title=title, at_least=0.95)


def bench_cycle(race, scale):
    cells, far = soup(*scale((64, 64), (8, 8))), 10**12
    _, lifetime, period, _ = expected = fate(cells, 100_000, boundary="wrap")
    final = board_after(cells, lifetime + (far - lifetime) % period, boundary="wrap")
    run = timing(cells.copy, lambda board: fastlife.step(board, far, boundary="wrap"))
    settle = timing(cells.copy, functools.partial(fastlife.settle, boundary="wrap"))
    title = "Time for 10¹² generations of a 64² torus, against settling it"
    race(Trial("step", run, final), Trial("settle", settle, expected), title=title, at_most=5)


def bench_small_board(race, scale):
    generations = scale(1000, 20)
    large = board_trial(scale((4096, 4096), (256, 256)), generations)
    ours = board_trial((256, 256), generations, repeats=scale(50, 1))
    race(ours, large, title="256², 1,000 generations, against 4096²", at_least=0.5)
