"""What a `Board` gains by letting quiet tiles sleep and by skipping cycles, and what it pays."""

import functools
from collections.abc import Callable

import pytest

import fastlife
from fastlife import Board
from tests.reference import R_PENTOMINO, board_after, fate

from .boards import soup, step_every_cell
from .harness import Trial, threads_label, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

row = functools.partial(Row, Subject.SLEEPING)

MakeBoard = Callable[[], Board]
EVERY_CELL = "the rate of stepping every cell"


@functools.lru_cache(maxsize=4)
def _right_board(make: MakeBoard, generations: int) -> Board:
    """Stepped with nothing asleep. That is slow, so trials on one thread and on all share it."""
    board = make()
    step_every_cell(board, generations, threads=None)
    return board


def _with_sleep(make: MakeBoard, generations: int, threads: int | None) -> Trial:
    right_board = _right_board(make, generations)
    run = timing(
        prepare=make,
        act=lambda board: board.step(generations, threads=threads),
        read=lambda board: board == right_board,
    )
    return Trial("Board", run, expected=True, threads=threads_label(threads))


def _without_sleep(
    make: MakeBoard, generations: int, threads: int | None, fraction: float = 1
) -> Trial:
    """Every generation costs the same here, so a fraction of a long run gives its rate."""
    timed_generations = round(generations * fraction)
    right_board = _right_board(make, timed_generations)
    run = timing(
        prepare=make,
        act=lambda board: step_every_cell(board, timed_generations, threads),
        read=lambda board: board == right_board,
    )
    return Trial("every cell", run, expected=True, work=fraction, threads=threads_label(threads))


@functools.cache
def _soup_maker(side: int, density: float, boundary: str, rule: str = "B3/S23") -> MakeBoard:
    """The same function for the same soup, so that `_right_board` recognises it."""
    return lambda: Board.random((side, side), density, seed=1, boundary=boundary, rule=rule)


@functools.cache
def _r_pentomino_maker(side: int) -> MakeBoard:
    def make() -> Board:
        board = Board.empty((side, side))
        middle = side // 2
        for y, x in R_PENTOMINO:
            board[middle + y, middle + x] = 1
        return board

    return make


@pytest.mark.parametrize("threads", [1, None])
@pytest.mark.parametrize("boundary", ["dead", "wrap"])
def bench_soup_to_ash(record: Recorder, scale: Scale, boundary: str, threads: int | None) -> None:
    side, generations = scale.pick((4096, 100_000), tiny=(256, 20))
    make = _soup_maker(side, density=0.375, boundary=boundary)
    shape = "torus" if boundary == "wrap" else "board"
    job = f"A {shape} of 4096² at density 0.375, for 100,000 generations"
    record.race(
        _with_sleep(make, generations, threads),
        _without_sleep(make, generations, threads, fraction=scale.pick(0.1, tiny=0.1, full=1)),
        rows=[row(job, EVERY_CELL, at_least=10, in_summary=boundary == "dead")],
        rounds=scale.few_rounds,
    )


@pytest.mark.parametrize("threads", [1, None])
def bench_methuselah(record: Recorder, scale: Scale, threads: int | None) -> None:
    side, generations = scale.pick((8192, 10_000), tiny=(256, 20))
    make = _r_pentomino_maker(side)
    record.race(
        _with_sleep(make, generations, threads),
        _without_sleep(make, generations, threads, fraction=scale.pick(0.2, tiny=0.2, full=1)),
        rows=[row("An R-pentomino on 8192², for 10,000 generations", EVERY_CELL, at_least=50)],
        rounds=scale.few_rounds,
    )


@pytest.mark.parametrize(("rule", "generations"), [("B3/S23", 1000), ("B2/S", 8000)])
def bench_looking_in_vain(record: Recorder, scale: Scale, rule: str, generations: int) -> None:
    """Nothing falls asleep in these runs, so they show the cost of looking."""
    job = f"4096² of {rule} that stays awake, for {generations:,} generations"
    side, generations = scale.pick((4096, generations), tiny=(256, 20))
    make = _soup_maker(side, density=0.5, boundary="dead", rule=rule)
    record.race(
        _with_sleep(make, generations, threads=1),
        _without_sleep(make, generations, threads=1),
        rows=[row(job, "never looking for sleep", at_least=0.95)],
    )


def bench_cycle(record: Recorder, scale: Scale) -> None:
    side = scale.pick(64, tiny=8)
    cells = soup(side, side)
    generations = 10**12
    right_fate = fate(cells, cap=100_000, boundary="wrap")
    _settled, lifetime, period, _population = right_fate
    same_phase = lifetime + (generations - lifetime) % period
    stepping = timing(cells.copy, lambda board: fastlife.step(board, generations, boundary="wrap"))
    settling = timing(cells.copy, lambda board: fastlife.settle(board, boundary="wrap"))
    record.race(
        Trial("step", stepping, board_after(cells, same_phase, boundary="wrap")),
        Trial("settle", settling, right_fate),
        rows=[row("A torus of 64² for 10¹² generations", "`settle` on it", at_least=0.2)],
    )
