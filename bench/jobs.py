"""A worker for the busy-machine benchmarks: `python -m bench.jobs JOB SIDE`.

For each line `[repeats, threads]` that it reads, it runs the job so many times. It then prints the
seconds taken, and a count of cells by which the result is checked.
"""

import json
import signal
import sys
import time
from typing import NamedTuple

import fastlife
from fastlife import Board, Universe

from .peers import Cells

SHORT_RUN = 100  # generations
LONG_RUN = 1024  # generations


class Soup(NamedTuple):
    """The same cells in each form. They are made once, since `threads` does not limit that."""

    cells: Cells
    board: Board
    universe: Universe


def _step(soup: Soup, threads: int | None) -> int:
    cells = soup.cells.copy()
    for _ in range(SHORT_RUN):
        fastlife.step(cells, threads=threads)
    return cells[:64].sum()


def _board_calls(soup: Soup, threads: int | None) -> int:
    board = soup.board.copy()
    for _ in range(LONG_RUN):
        board.step(threads=threads)
    return board.population


def _board_run(soup: Soup, threads: int | None) -> int:
    board = soup.board.copy()
    board.step(LONG_RUN, threads=threads)
    return board.population


def _series(soup: Soup, threads: int | None) -> int:
    return fastlife.series(soup.cells, LONG_RUN, threads=threads).activity.sum()


def _settle(soup: Soup, threads: int | None) -> int:
    return fastlife.settle(soup.cells, SHORT_RUN, threads=threads).population


def _settle_stack(soup: Soup, threads: int | None) -> int:
    stack = soup.cells.reshape(-1, 32, 32)
    return fastlife.settle(stack, LONG_RUN, threads=threads).population.sum()


def _universe(soup: Soup, threads: int | None) -> int:
    universe = soup.universe.copy()
    universe.step(LONG_RUN, threads=threads)
    return universe.population


JOBS = {
    "step": _step,
    "Board.step()": _board_calls,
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
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    try:
        main(sys.argv[1], int(sys.argv[2]))
    except KeyboardInterrupt:
        print("stopped", flush=True)
