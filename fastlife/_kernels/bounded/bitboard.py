"""A bounded board at one bit a cell, in whichever layout suits what is asked of it.

`rows` can be read and edited, and `strips` step about twice as fast. A board moves to strips once
it has run long enough with nobody looking, and back to rows for an edit or for a short run between
two looks. At most two copies of the cells exist at any time.
"""

from collections.abc import Callable

import numpy as np

from fastlife._kernels import tuning
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.circuits import rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.processor import BITS
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from .layout import Layout
from .rows import Rows
from .strips import Strips, best_fold, strip_threads


def bytes_needed(height: int, width: int) -> int:
    """The memory that a board takes while it is stepped."""
    return 17 * (height + 8) * words_for(width)


_kept: dict[tuple[int, int, Edges], "Bitboard"] = {}


class Bitboard:
    """The cells of a bounded board, and a count of the generations that they have run."""

    def __init__(self, height: int, width: int, edges: Edges, *, zeroed: bool = True) -> None:
        self._key, self._size = (height, width, edges), bytes_needed(height, width)
        host.require_memory(self._size, f"a {height} × {width} board")
        self._rows = Rows(height, width, edges, zeroed=zeroed)
        self.layout: Layout = self._rows
        self._strips: Strips | None = None
        self._strips_clock = np.zeros(1, np.int64)
        self._idle = self._looked_at = 0
        # Runs one generation under the last rule, far sooner than `advance`.
        self.shortcut: Callable[[], None] | None = None
        self._small = height * words_for(width) <= tuning.SMALL_WORDS
        self._foldable = (
            height * width > 32 * tuning.STRIPS_MIN_GRID_ROWS * BITS
            and best_fold(height, width, edges).height >= tuning.STRIPS_MIN_GRID_ROWS
        )

    @classmethod
    def holding(cls, words: Words, width: int, edges: Edges) -> "Bitboard":
        """A board with a copy of these rows."""
        board = cls(len(words), width, edges, zeroed=False)
        board.edit()[:] = words
        return board

    @classmethod
    def borrow(cls, height: int, width: int, edges: Edges) -> "Bitboard":
        """A board of arbitrary cells, reused since fresh memory costs more than a generation."""
        return _kept.pop((height, width, edges), None) or cls(height, width, edges, zeroed=False)

    def scratch(self, threads: int) -> tuple[Words, Words, Ints]:
        """The row layout's `scratch`, for a kernel that brings its own cells."""
        self.layout, self.shortcut = self._rows, None
        return self._rows.scratch(threads)

    def give_back(self) -> None:
        """Offer this board to the next `borrow`, in place of any other."""
        _kept.clear()
        if self._size <= tuning.KEPT_SCRATCH_BYTES:
            _kept[self._key] = self

    @property
    def elapsed(self) -> int:
        """Generations run so far. The kernels count them, so this survives Ctrl-C."""
        return self._idle + self._rows.elapsed + int(self._strips_clock[0])

    def read(self) -> Words:
        """Look at the cells: packed rows that are not to be changed, good until the next step."""
        if not self._small:
            self._looked_at = self.elapsed
        return self.layout.read()

    def edit(self) -> Words:
        """Like `read`, for changing the cells."""
        words = self.read()
        self.layout = self._rows
        return words

    def step(self, generations: int, rule: Rule, limit: int | None) -> None:
        """Advance, on at most `limit` threads."""
        while generations:
            generations -= self.advance(generations, rule, limit)

    def advance(self, generations: int, rule: Rule, limit: int | None) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""
        if not (self._rows.height and self._rows.width):
            self._idle += generations
            return generations
        self.shortcut = None
        unobserved = 0 if self._small else self.elapsed - self._looked_at
        if self._foldable and unobserved + generations >= tuning.STRIPS_MIN_GENERATIONS:
            self._use_strips(limit)
        elif self._strips:
            self._drop_strips()
        done = self.layout.advance(generations, rule_table(rule), limit)
        if self.layout is self._rows and self._small:
            self.shortcut = self._rows.shortcut()
        return done

    def _drop_strips(self) -> None:
        self.layout.read()
        self.layout, self._strips = self._rows, None

    def _use_strips(self, limit: int | None) -> None:
        rows = self._rows
        threads = strip_threads(best_fold(rows.height, rows.width, rows.edges), limit)
        if self._strips is None or self._strips.threads < threads:
            self._drop_strips()
            rows.drop_spare()
            self._strips = Strips(rows, self._strips_clock, threads)
        if self.layout is rows:
            self._strips.take_rows(threads)
            self.layout = self._strips
