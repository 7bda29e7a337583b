"""Trials of one generation a call, with no wrapper of ours around the calls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import peers
from .boards import oracle, soup
from .harness import Trial, timing

Load = Callable[[peers.Cells], Any]


def direct_calls(
    name: str,
    side: int,
    call_in_pairs: Callable[[Any, int], None],
    *,
    load: Load,
    read: Callable[[Any], Any] = np.asarray,
    threads: str = "1",
) -> Trial:
    """Enough calls that waking the threads hardly counts.

    They come in pairs, since the plain loop goes from one board to another and back.
    """
    cells = soup(side, side)
    pairs = int(np.clip(2**28 // cells.size, 5, 2000))
    calls = 2 * pairs
    run = timing(lambda: load(cells), lambda board: call_in_pairs(board, pairs), read)
    expected = oracle(cells, calls)
    return Trial(name, run, expected, work=calls * cells.size, threads=threads, calls=calls)


def calls_of(step: Callable[[Any], None], side: int, load: Load = np.copy) -> Trial:
    """`step(board)`, with the default threads."""

    def call_in_pairs(board: Any, pairs: int) -> None:
        for _ in range(pairs):
            step(board)
            step(board)

    return direct_calls(step.__qualname__, side, call_in_pairs, load=load, threads="all")


def calls_on_one_thread(step: Callable[..., None], side: int, load: Load = np.copy) -> Trial:
    """`step(board, threads=1)`."""

    def call_in_pairs(board: Any, pairs: int) -> None:
        for _ in range(pairs):
            step(board, threads=1)
            step(board, threads=1)

    return direct_calls(step.__qualname__, side, call_in_pairs, load=load)


def calls_of_plain_loop(side: int, dtype: str = "uint8") -> Trial:
    """The plain loop, on two padded boards of this dtype."""
    loop = peers.plain_loop

    def load(cells: peers.Cells) -> tuple[peers.Cells, peers.Cells]:
        return peers.pad(cells.astype(dtype))

    def call_in_pairs(boards: tuple[peers.Cells, peers.Cells], pairs: int) -> None:
        first, second = boards
        for _ in range(pairs):
            loop(first, second)
            loop(second, first)

    return direct_calls("the plain loop", side, call_in_pairs, load=load, read=peers.unpad)
