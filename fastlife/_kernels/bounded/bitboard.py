"""A bounded board at one bit a cell, in whichever layout suits what is asked of it.

`rows` can be read and edited, and `strips` step about twice as fast. A board moves to strips once
it has run long enough with nobody looking, and back to rows for an edit or for a short run between
two looks. `patches` are slower than either, but step only what is awake. A board moves to them when
the `scout` finds most of it asleep, and stays for as long as they are cheaper. In any layout, a
board that is found in one of its `cycles` skips the laps. Twisted edges stay in rows.

At most two copies of the cells exist at any time.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import backoff, host
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import probe, tuning
from .cycles import Cycles, look_cost
from .layout import Layout
from .partition import best_fold
from .rows import Rows
from .sliced import Strips, strips_cost, useful_threads, worth_folding
from .tiled import PATCH_COST, Patches, patch_count


def bytes_needed(height: int, width: int) -> int:
    """The memory that a board takes while it is stepped."""
    return 35 * (height + 8) * words_for(width) // 2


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
        self.skipped = 0  # the cell updates that took no work
        self._cycles: Cycles | None = None
        self._scouting: tuple[int, int] | None = None  # when it began, and when it is next due
        # Runs one generation under the last rule, far sooner than `advance`.
        self.shortcut: Callable[[], None] | None = None
        self._small = height * words_for(width) <= tuning.SMALL_WORDS
        self._fold_after = math.inf  # generations with nobody looking
        if worth_folding(height, width, edges):
            calls = tuning.CONVERSION_CALLS_COST // (height * width)
            self._fold_after = tuning.STRIPS_MIN_GENERATIONS + calls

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

    def scratch(self, threads: int, rule: Rule) -> tuple[Words, Words, Ints, Words]:
        """The row layout's `scratch` and `table`, for a kernel that brings a generation's cells."""
        self.layout, self.shortcut = self._rows, None
        self._cycles = self._scouting = None
        return *self._rows.scratch(threads), self._rows.table(rule, 1)

    def give_back(self) -> None:
        """Offer this board to the next `borrow`, in place of any other."""
        _kept.clear()
        if self._size <= tuning.KEPT_SCRATCH_BYTES:
            _kept[self._key] = self

    @property
    def elapsed(self) -> int:
        """Generations run so far. The kernels count them, so this survives Ctrl-C."""
        return self._idle + self._rows.elapsed + self._strips_clock.item()

    def read(self) -> Words:
        """Look at the cells: packed rows that are not to be changed, good until the next step."""
        if not self._small:
            self._looked_at = self.elapsed
        return self.layout.read()

    def edit(self, rows: range | None = None) -> Words:
        """Like `read`, for changing the cells: any of them, or only those in some rows."""
        words, self._cycles = self.read(), None
        if rows is None:
            self._scouting = None
        if rows is not None and isinstance(self.layout, Patches):
            self.layout.note_edit(rows)
        else:
            self.layout = self._rows
        return words

    def copy(self) -> "Bitboard":
        """A board with the same cells, that has run no generations."""
        return self.holding(self.read(), self._rows.width, self._rows.edges)

    def step(
        self, generations: int, rule: Rule, limit: int | None, sampler: Sampler | None = None
    ) -> None:
        """Advance, on at most `limit` threads."""
        while generations:
            generations -= self.advance(generations, rule, limit, sampler)

    def advance(
        self, generations: int, rule: Rule, limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed.

        The rule may differ from the last only after an edit of all the cells.
        """
        if not (self._rows.height and self._rows.width):
            self._idle += generations
            return generations
        self.shortcut = None
        limit = backoff.current_limit(limit)
        batch = self._choose_layout(generations, rule, limit)
        if generations >= tuning.LOOK_FOR_CYCLES and not sampler:
            cycles = self._cycles = self._cycles or Cycles()
            batch = min(batch, self._look_for_cycles(cycles, generations, limit))
            if laps := cycles.laps_in(generations):
                self._idle += laps
                self.skipped += laps * self._rows.height * self._rows.width
                return laps
        done = self.layout.advance(batch, rule, limit, sampler)
        if isinstance(self.layout, Patches):
            self.skipped += self.layout.take_skipped()
        elif self.layout is self._rows and self._small:
            self.shortcut = self._rows.shortcut()
        return done

    def _look_for_cycles(self, cycles: Cycles, generations: int, limit: int | None) -> int:
        layout, patience = self.layout, tuning.PATIENCE
        if isinstance(layout, Patches):
            patience = tuning.PATIENCE_WHEN_QUIET
            cycles.period = cycles.period if layout.awake else 2
        gap = patience * look_cost(self._rows.height * self._rows.stride) // layout.cost(limit)
        return cycles.allow(self.elapsed, generations, gap, layout.read)

    def _choose_layout(self, generations: int, rule: Rule, limit: int | None) -> int:
        """Returns how many of the generations the choice is good for."""
        if self._small or not self._rows.edges.is_straight:
            folded = generations >= self._fold_after
        else:
            now = self.elapsed
            folded = now - self._looked_at + generations >= self._fold_after
            if not self._scouting or now >= self._scouting[1]:
                self._scouting = self._consider_patches(generations, rule, limit, folded)
            generations = min(generations, self._scouting[1] - now or generations)
        if isinstance(self.layout, Patches):
            return generations
        if folded:
            self._use_strips(generations, limit)
        elif self._strips:
            self._drop_strips()
        return generations

    def _consider_patches(
        self, generations: int, rule: Rule, limit: int | None, folded: bool
    ) -> tuple[int, int]:
        """Enter or leave them if that pays. Returns `_scouting`, which in patches is always due."""
        now, rows, in_patches = self.elapsed, self._rows, isinstance(self.layout, Patches)
        began = self._scouting[0] if self._scouting else now
        fold = best_fold(rows.height, rows.width, rows.edges) if folded else None
        cost = functools.partial(strips_cost, fold) if fold else rows.cost
        if isinstance(self.layout, Patches) and not self.layout.costs_more_than(cost(1)):
            return began, now
        share = 0.0
        if in_patches:
            self.layout, share = rows, 1
        elif self._scouting or probe.worth_a_first_look(self.layout, generations, cost(limit)):
            share = probe.share_awake(self.layout, rule)
            if share * patch_count(rows) * PATCH_COST <= tuning.CLEARLY_CHEAPER * cost(1):
                self._drop_strips()
                self._scouting, self.layout = (began, now), Patches(rows, rule)
                return began, now
        return began, now + probe.gap(cost(limit), now - began, share)

    def _drop_strips(self) -> None:
        self.layout.read()
        self.layout, self._strips = self._rows, None

    def _use_strips(self, generations: int, limit: int | None) -> None:
        rows = self._rows
        threads = useful_threads(best_fold(rows.height, rows.width, rows.edges), generations, limit)
        if self._strips is None or self._strips.threads < threads:
            self._drop_strips()
            rows.drop_spare()
            self._strips = Strips(rows, self._strips_clock, threads)
        if self.layout is rows:
            self._strips.take_rows(limit)
            self.layout = self._strips
