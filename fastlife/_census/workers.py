"""Searching ranges of soups on several threads, with the hauls in order."""

import collections
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

from fastlife._objects.searcher import Haul, Searcher

from .design import Design

SOUPS_AT_ONCE, HAULS_AHEAD = 2000, 8  # a thread's task, and how many wait for each


class Crew:
    """Python's own threads will do, since a search spends nearly all its time without the GIL."""

    def __init__(self, design: Design, threads: int) -> None:
        self._design, self._threads = design, threads
        self._idle: collections.deque[Searcher] = collections.deque()

    def haul(self, numbers: range, stopped: threading.Event | None = None) -> Haul:
        """Search on this thread."""
        try:
            searcher = self._idle.pop()
        except IndexError:
            searcher = Searcher(self._design.seed, self._design.symmetry, self._design.rule)
        haul = searcher.haul(numbers, stopped)
        self._idle.append(searcher)
        return haul

    def hauls(self, ranges: Iterable[range]) -> Generator[Haul, None, None]:
        """Hauls that add up to each range in turn. Close this to stop the threads."""
        size = SOUPS_AT_ONCE
        parts = (whole[n : n + size] for whole in ranges for n in range(0, len(whole), size))
        if self._threads == 1:
            yield from map(self.haul, parts)
            return
        waiting: collections.deque[Future[Haul]] = collections.deque()
        stopped = threading.Event()
        with ThreadPoolExecutor(self._threads, "fastlife") as pool:
            try:
                for part in parts:
                    waiting.append(pool.submit(self.haul, part, stopped))
                    if len(waiting) > HAULS_AHEAD * self._threads:
                        yield waiting.popleft().result()
                while waiting:
                    yield waiting.popleft().result()
            finally:
                stopped.set()
