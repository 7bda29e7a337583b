"""Asynchronous Life, beside a plain Numba loop that calls `random()` for each cell."""

import numba
import numpy as np
import pytest

import fastlife
from tests.reference_noise import noisy_frames

from .harness import Trial, timing
from .peers import Cells
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale, cases

UPDATE = 0.9
_CORNER = 16  # the side of the part that is checked cell for cell


@numba.njit
def _plain_loop(stack: Cells, generations: int) -> None:
    """Each board has a border of dead cells."""
    _, height, width = stack.shape
    for board in stack:
        now, later = board.copy(), board.copy()
        for _ in range(generations):
            for y in range(1, height - 1):
                above, row, below, result = now[y - 1], now[y], now[y + 1], later[y]
                for x in range(width - 2):
                    count = above[x] + above[x + 1] + above[x + 2] + row[x] + row[x + 2]
                    count += below[x] + below[x + 1] + below[x + 2]
                    by_rule = (count == 3) | ((count == 2) & row[x + 1])
                    result[x + 1] = by_rule if np.random.random() < UPDATE else row[x + 1]
            now, later = later, now
        board[:] = now


@pytest.mark.parametrize(
    ("shape", "job"),
    cases(always=[((1024, 1024), "1024²"), ((64, 128, 128), "a stack of 64 of 128²")]),
)
def bench_noise(record: Recorder, scale: Scale, shape: tuple[int, ...], job: str) -> None:
    generations = scale.pick(100, tiny=3)
    cells = fastlife.random(shape, seed=1)
    stack = cells.reshape(-1, *shape[-2:])
    reach = _CORNER + generations
    corner = noisy_frames(stack[0, :reach, :reach], generations, UPDATE, seed=1)[-1]

    def step(boards: Cells) -> None:
        fastlife.step(boards, generations, noise=fastlife.Noise(UPDATE, seed=1), threads=1)

    later = cells.copy()
    step(later)
    ours = timing(
        prepare=cells.copy,
        act=step,
        read=lambda boards: boards.reshape(stack.shape)[0, :_CORNER, :_CORNER],
    )
    plain = timing(
        prepare=lambda: np.pad(stack, [(0, 0), (1, 1), (1, 1)]),
        act=lambda boards: _plain_loop(boards, generations),
        read=lambda boards: abs(boards[:, 1:-1, 1:-1].mean() - later.mean()) < 0.01,
    )
    row = Row(
        Subject.LONG_RUNS,
        f"`update={UPDATE}` on {job}, for 100 generations",
        against="a plain Numba loop that calls `random()`",
        at_least=25,
    )
    record.race(
        Trial("step", ours, corner[:_CORNER, :_CORNER]),
        Trial("the plain loop", plain, expected=True),
        rows=[row],
    )
