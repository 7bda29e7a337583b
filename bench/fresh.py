"""Measurements that only a new process can make, through `programs.in_new_process`.

A process that has already worked keeps its compiled rules, and its allocator keeps old pages. This
module imports little besides fastlife, so that the memory that it measures is fastlife's.
"""

import time

import fastlife

from . import memory


def bits_for_each_cell(side: int) -> float:
    """The peak memory that a `Board` adds, through short and long runs."""

    def use_board(side: int) -> None:
        board = fastlife.Board.random((side, side), seed=1)
        for generations in (1, 13, 1):
            board.step(generations)
            assert board.population

    use_board(4096)  # loads the kernels
    before = memory.resident()
    use_board(side)
    return 8 * (memory.peak() - before) / side**2


def peak_of_census(soups: int, root: str) -> int:
    """The most bytes that the process holds during a census."""
    fastlife.census(soups, seed=root)
    return memory.peak()


def seconds_added_by_rule(rule: str, side: int, generations: int) -> float:
    """How much longer a rule's first run takes than the best of its next three."""

    def seconds(rule: str) -> float:
        board = fastlife.Board.random((side, side), seed=1, rule=rule)
        start = time.perf_counter()
        board.step(generations, threads=1)
        return time.perf_counter() - start

    seconds("Life")  # loads the kernels
    first = seconds(rule)
    later = min(seconds(rule) for _ in range(3))
    return first - later
