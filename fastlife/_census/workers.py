"""Searching ranges of soups on several threads, and giving back their hauls in order.

Python's own threads will do, since a search spends nearly all its time without the GIL.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from fastlife._objects.searcher import Haul, Searcher

from .design import Design

SOUPS_PER_TASK = 2000  # which is a fraction of a second for Life
_TASKS_AHEAD = 8  # for each thread, so that one slow soup does not leave the others idle


class Workers:
    """Some threads, and the searchers that they use."""

    def __init__(self, design: Design, threads: int) -> None:
        self._design = design
        self._threads = threads
        # A searcher is kept for the next task, since its fate cache is valuable.
        self._idle_searchers: deque[Searcher] = deque()

    def haul(self, numbers: range, stopped: threading.Event | None = None) -> Haul:
        """Search some soups on the calling thread."""
        try:
            searcher = self._idle_searchers.pop()
        except IndexError:
            searcher = Searcher(self._design.seed, self._design.symmetry, self._design.rule)
        haul = searcher.haul(numbers, stopped)
        self._idle_searchers.append(searcher)
        return haul

    def hauls(self, ranges: Iterable[range]) -> Generator[Haul, None, None]:
        """Hauls that add up to each range in turn. Close the generator to stop the threads."""
        tasks = _tasks(ranges)
        if self._threads == 1:
            yield from map(self.haul, tasks)
            return

        # The pool's own `map` would submit every task at once, and there can be millions.
        pending: deque[Future[Haul]] = deque()
        stopped = threading.Event()
        with ThreadPoolExecutor(self._threads, thread_name_prefix="fastlife") as pool:
            try:
                for numbers in tasks:
                    pending.append(pool.submit(self.haul, numbers, stopped))
                    if len(pending) > _TASKS_AHEAD * self._threads:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                stopped.set()


def _tasks(ranges: Iterable[range]) -> Iterator[range]:
    for numbers in ranges:
        for start in range(0, len(numbers), SOUPS_PER_TASK):
            yield numbers[start : start + SOUPS_PER_TASK]
