"""A process that runs a job when it is told to: `python -m bench.jobs JOB SIDE`.

For each line `[repeats, threads]` that it reads, it prints the seconds taken and a count of cells.
"""

import json
import sys
import time
from typing import NamedTuple

import fastlife
from fastlife import Board, Universe

from .peers import Cells

FRAMES = 100
GENERATIONS = 1024


class Soup(NamedTuple):
    """The same cells in each form. They are made once, since making them takes no `threads`."""

    cells: Cells
    board: Board
    universe: Universe


def _step(soup: Soup, threads: int | None) -> int:
    cells = soup.cells.copy()
    for _ in range(FRAMES):
        fastlife.step(cells, threads=threads)
    return cells[:64].sum()


def _board_frames(soup: Soup, threads: int | None) -> int:
    board = soup.board.copy()
    for _ in range(GENERATIONS):
        board.step(threads=threads)
    return board.population


def _board_run(soup: Soup, threads: int | None) -> int:
    board = soup.board.copy()
    board.step(GENERATIONS, threads=threads)
    return board.population


def _series(soup: Soup, threads: int | None) -> int:
    return fastlife.series(soup.cells, GENERATIONS, threads=threads).activity.sum()


def _settle(soup: Soup, threads: int | None) -> int:
    return fastlife.settle(soup.cells, FRAMES, threads=threads).population


def _settle_stack(soup: Soup, threads: int | None) -> int:
    stack = soup.cells.reshape(-1, 32, 32)
    return fastlife.settle(stack, GENERATIONS, threads=threads).population.sum()


def _universe(soup: Soup, threads: int | None) -> int:
    universe = soup.universe.copy()
    universe.step(GENERATIONS, threads=threads)
    return universe.population


JOBS = {
    "step": _step,
    "Board.step()": _board_frames,
    "Board.step(1024)": _board_run,
    "series": _series,
    "settle(board)": _settle,
    "settle(stack)": _settle_stack,
    "Universe.step": _universe,
}


def main(name: str, side: int) -> None:
    """Load the job's kernels, say so, and then answer each request."""
    job = JOBS[name]
    cells = fastlife.random((side, side), seed=1)
    soup = Soup(cells, Board(cells), Universe.from_array(cells))
    for threads in (1, None):
        job(soup, threads)
    print("ready", flush=True)
    for line in sys.stdin:
        repeats, threads = json.loads(line)
        start = time.perf_counter()
        for _ in range(repeats):
            count = job(soup, threads)
        print(json.dumps([time.perf_counter() - start, int(count)]), flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1], int(sys.argv[2]))
    except KeyboardInterrupt:
        print("stopped", flush=True)
