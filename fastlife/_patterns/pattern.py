"""The one interface through which files, pictures and the command line see any pattern."""

import abc
from collections.abc import Callable, Iterator
from typing import Any

from fastlife._convert.sparse import Sparse
from fastlife._kernels.cells.bits import as_bytes
from fastlife._kernels.counting import Sampler
from fastlife._kernels.infinite.quadtree.frozen import Tree
from fastlife._model.aliases import Box, Rows, Shape
from fastlife._model.draws import Draws
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule
from fastlife._progress import Progress, ignore

from .fair_lock import FairLock

# The largest pattern that `str` draws.
_DRAWING_ROWS = 60
_DRAWING_COLUMNS = 78
_STATE_SYMBOLS = ".ABCDEFGHIJKLMNOPQRSTUVWX"  # as in RLE


class Pattern(abc.ABC):
    """Cells, a rule and a generation: on a board, on the infinite plane, or across MPI ranks.

    Where threads share a pattern, they hold its `lock` for anything but `step` and `generation`.
    """

    origin = 0  # a row on which the squares of its storage begin
    draws: Draws | None = None  # of any noise, as if it had acted since generation 0
    device = "cpu"  # on which to step, which only a board in one process heeds

    def __init__(self, rule: Rule, edges: Edges | None) -> None:
        self.rule = rule
        self.edges = edges  # None on the infinite plane
        self.lock = FairLock()

    @property
    @abc.abstractmethod
    def generation(self) -> int:
        """The generation that the cells show."""

    @property
    @abc.abstractmethod
    def engine(self) -> str:
        """The name of the engine that has the cells."""

    @property
    @abc.abstractmethod
    def box(self) -> Box:
        """A whole board, or the bounds of a plane's live cells, which are all 0 if it has none."""

    @property
    def shape(self) -> Shape:
        """The height and width of `box`."""
        top, left, bottom, right = self.box
        return bottom - top, right - left

    @abc.abstractmethod
    def count(self) -> int:
        """The number of cells that are not 0."""

    @abc.abstractmethod
    def copy(self) -> "Pattern":
        """An independent pattern at the same generation."""

    @abc.abstractmethod
    def distance(self, copy: Any) -> int:
        """In how many cells this differs from an earlier `copy`."""

    # Stepping

    def set_noise(self, draws: Draws | None) -> None:
        """Give a bounded board's coming generations these draws, or none."""
        self.draws = draws and draws.later(-self.generation)

    @abc.abstractmethod
    def advance(self, generations: int, thread_limit: int | None) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""

    def advance_counting(self, generations: int, thread_limit: int | None, sampler: Sampler) -> int:
        """As `advance`, by whole intervals of a sampler. It may decline, and return 0."""
        return 0

    def step(self, generations: int, thread_limit: int | None, progress: Progress = ignore) -> None:
        """Advance, on at most `thread_limit` threads, letting other threads in now and then."""
        while generations:
            with self.lock.take():
                done = self.advance(generations, thread_limit)
            generations -= done
            progress(done)

    def run(self, generations: int, thread_limit: int | None, progress: Progress = ignore) -> None:
        """As `step`, for a caller that holds the lock, or has the pattern to itself."""
        while generations:
            done = self.advance(generations, thread_limit)
            generations -= done
            progress(done)

    def skipped(self) -> int:
        """How many of a board's cell updates so far took no work, being asleep or in a cycle."""
        return 0

    # Reading

    @abc.abstractmethod
    def bands(self) -> Iterator[tuple[int, Rows]]:
        """The rows of `box`, a few at a time, each run with the number of its first."""

    def sparse(self, box: Box | None = None) -> Iterator[Sparse]:
        """The live cells in reading order: all of them, or at least those in a box."""
        return (Sparse.of_rows(words, top) for top, words in self.bands())

    def drawing(self) -> list[str]:
        """The rows as text, if there are cells, and few enough for a terminal."""
        height, width = self.shape
        if height > _DRAWING_ROWS or width > _DRAWING_COLUMNS or not self.count():
            return []
        symbols = ".O" if self.rule.states == 2 else _STATE_SYMBOLS.ljust(self.rule.states, "*")
        rows = (row for _, band in self.bands() for row in as_bytes(band, width).tolist())
        return ["".join(symbols[cell] for cell in row) for row in rows]

    def tree(self) -> Tree | None:
        """The cells that are not 0 as a quadtree, unless they are on a board."""
        return None

    # Across processes

    def own_bands(self) -> Iterator[tuple[int, Rows]]:
        """Those of `bands` that this process holds."""
        return self.bands()

    def lead(self, action: Callable[[], None]) -> None:
        """Do something that reads the cells, on one process, while any others supply them."""
        action()
