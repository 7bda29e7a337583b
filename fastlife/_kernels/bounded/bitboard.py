"""A bounded board at one bit a cell, in whichever layout suits what is asked of it.

Rows (`rows`) can be read and edited; strips (`strips`) step about twice as fast. A board moves
to strips once it has run long enough unobserved, and moves back when somebody looks. At most two
copies of the cells exist at any time.
"""

import numpy as np

from fastlife._kernels import tuning
from fastlife._kernels.cells.bits import count_each, words_for
from fastlife._kernels.circuits import rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.processor import BITS
from fastlife._model.aliases import Words

from .rows import Rows
from .strips import Strips, best_fold, strip_threads


def bytes_needed(height: int, width: int) -> int:
    """The memory that a board takes while it is stepped."""
    return 17 * (height + 8) * words_for(width)


_kept: dict[tuple[int, int, bool], "Bitboard"] = {}


class Bitboard:
    """The cells of a bounded board, and a count of the generations that they have run."""

    def __init__(self, height: int, width: int, wrap: bool, *, zeroed: bool = True) -> None:
        host.require_memory(bytes_needed(height, width), f"a {height} × {width} board")
        self._rows = Rows(height, width, wrap, zeroed=zeroed)
        self._strips: Strips | None = None
        self._strips_clock = np.zeros(1, np.int64)
        self._in_strips = False
        self._idle = self._unobserved = 0
        self._threads = 1
        self._foldable = (
            height * width > 32 * tuning.STRIPS_MIN_GRID_ROWS * BITS
            and best_fold(height, width, wrap).height >= tuning.STRIPS_MIN_GRID_ROWS
        )

    @classmethod
    def holding(cls, words: Words, width: int, wrap: bool) -> "Bitboard":
        """A board with a copy of these rows."""
        board = cls(len(words), width, wrap, zeroed=False)
        board.words[:] = words
        return board

    @classmethod
    def borrow(cls, height: int, width: int, wrap: bool) -> "Bitboard":
        """A board of arbitrary cells, reused since fresh memory costs more than a generation."""
        return _kept.pop((height, width, wrap), None) or cls(height, width, wrap, zeroed=False)

    def give_back(self) -> None:
        """Offer this board to the next `borrow`, in place of any other."""
        rows = self._rows
        _kept.clear()
        if bytes_needed(rows.height, rows.width) <= tuning.KEPT_SCRATCH_BYTES:
            _kept[rows.height, rows.width, rows.wrap] = self

    @property
    def elapsed(self) -> int:
        """Generations run so far. The kernels count them, so this survives Ctrl-C."""
        return self._idle + int(self._rows.clock[0] + self._strips_clock[0])

    @property
    def words(self) -> Words:
        """The cells in the row layout: a writable view, good until the next step."""
        if self._in_strips and self._strips:
            self._strips.write_rows(self._threads)
            self._in_strips = False
        self._unobserved = 0
        return self._rows.words

    @property
    def population(self) -> int:
        """The number of live cells."""
        return int(count_each(self.words[None])[0])

    def step(self, generations: int, rule: int, limit: int | None) -> None:
        """Advance, on at most `limit` threads."""
        while generations:
            generations -= self.advance(generations, rule, limit)

    def advance(self, generations: int, rule: int, limit: int | None) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""
        if not (self._rows.height and self._rows.width):
            self._idle += generations
            return generations
        long_run = self._unobserved + generations >= tuning.STRIPS_MIN_GENERATIONS
        if self._in_strips or (self._foldable and long_run):
            done = self._to_strips(limit).advance(generations, rule_table(rule), self._threads)
        else:
            self._strips = None
            done = self._rows.advance(generations, rule_table(rule), limit)
        self._unobserved += done
        return done

    def _to_strips(self, limit: int | None) -> Strips:
        rows = self._rows
        self._threads = threads = strip_threads(
            best_fold(rows.height, rows.width, rows.wrap), limit
        )
        if self._strips is None or self._strips.threads < threads:
            if self._in_strips and self._strips:
                self._strips.write_rows(self._strips.threads)
            self._in_strips, self._strips = False, None
            rows.drop_spare()
            self._strips = Strips(rows, self._strips_clock, threads)
        if not self._in_strips:
            self._strips.read_rows(threads)
            self._in_strips = True
        return self._strips
