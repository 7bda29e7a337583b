"""A bounded board under a rule of another family, in whichever layout suits what is asked of it.

It is read and edited as a `byte_grid`. A Generations board moves to `bit_planes` once it has run
long enough without being read, if so much of it is changing that those are quicker.

A board that is found to repeat skips whole periods.
"""

import math

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning as bounded_tuning
from fastlife._kernels.bounded.cycles import CycleFinder
from fastlife._kernels.bounded.repeats import NO_REPEATS
from fastlife._kernels.bounded.sliced import generations_to_repay_slicing
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine.signals import uninterrupted
from fastlife._model.aliases import Bytes, Shape
from fastlife._model.edges import Edges
from fastlife._model.generations import Generations
from fastlife._model.rule import Rule

from . import tuning
from .bit_planes import BitPlanes, plane_count
from .byte_grid import ByteGrid

_kept: dict[tuple[Shape, Rule, Edges], "Byteboard"] = {}  # at most one board, for `borrow`


class Byteboard:
    """The cells of a board that has some, and a count of the generations that they have run."""

    repeats = NO_REPEATS

    def __init__(self, shape: Shape, rule: Rule, edges: Edges) -> None:
        self._settings = shape, rule, edges
        self._cells = math.prod(shape)
        self._grid = ByteGrid(shape, rule, edges)
        self._planes: BitPlanes | None = None
        self._generations_in_planes = 0  # before the present ones
        self._generations_skipped = 0
        self._read_at = 0  # a generation
        self._cycles: CycleFinder | None = None

        family = rule.family
        can_slice = math.isfinite(generations_to_repay_slicing(*shape, edges))
        self._planes_rule = family if type(family) is Generations and can_slice else None

    @classmethod
    def borrow(cls, shape: Shape, rule: Rule, edges: Edges) -> "Byteboard":
        """A board of arbitrary cells, reused since fresh memory costs more than a generation."""
        return _kept.pop((shape, rule, edges), None) or cls(shape, rule, edges)

    def give_back(self) -> None:
        """Offer this board to the next `borrow`, in place of any other."""
        _kept.clear()
        if self._cells <= tuning.KEPT_CELLS:
            _kept[self._settings] = self

    # Reading and editing.

    @property
    def elapsed(self) -> int:
        """Generations run so far."""
        return self._generations_skipped + self._grid.elapsed + self._elapsed_in_planes

    @property
    def _elapsed_in_planes(self) -> int:
        return self._generations_in_planes + (self._planes.elapsed if self._planes else 0)

    @property
    def skipped(self) -> int:
        """How many cell updates took no work."""
        in_bytes = max(0, self._grid.elapsed * self._cells - self._grid.total_area)
        return in_bytes + self._generations_skipped * self._cells

    def cell(self, y: int, x: int) -> int:
        """The state of one cell."""
        return self.read().item(y, x)

    def count(self) -> int:
        """The number of cells that are not 0."""
        return int(np.count_nonzero(self.read()))

    def read(self) -> Bytes:
        """The cells, which must not be changed and last until the next step."""
        if self._planes:
            self._planes.copy_to(self._grid.edit())
            with uninterrupted():
                self._generations_in_planes = self._elapsed_in_planes
                self._planes = None
        self._read_at = self.elapsed
        return self._grid.read()

    def edit(self, rows: range | None = None) -> Bytes:
        """Like `read`, for changing the cells."""
        self.read()
        self._cycles = None
        return self._grid.edit()

    # Stepping.

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""
        if sampler:
            return self._take_sample(sampler, rule, thread_limit)
        before = self.elapsed
        batch = generations
        if not self._planes and self._grid.area == 0:  # nothing will ever change again
            return self._skip(generations)
        if generations >= bounded_tuning.LOOK_FOR_CYCLES:
            cycles = self._cycles = self._cycles or CycleFinder()
            batch = cycles.check_if_due(before, generations, self._check_interval, self._copy)
            if whole_periods := cycles.skippable(generations):
                return self._skip(whole_periods)

        batch = min(generations, batch, self._choose_layout(generations))
        if self._planes:
            self._planes.advance(batch)
        else:
            self._grid.advance(batch, thread_limit)
        return self.elapsed - before

    def _take_sample(self, sampler: Sampler, rule: Rule, thread_limit: int | None) -> int:
        """Advance by a sampler's interval and count the cells, unless that could take long."""
        left = sampler.every
        if left * self._cells * self._grid.stencil.cell_cost > pacing.UPDATES_PER_CALL:
            return 0
        before = self._copy() if sampler.activity else None
        while left:
            left -= self.advance(left, rule, thread_limit)
        activity = 0 if before is None else np.count_nonzero(self.read() != before)
        sampler.add(np.array([(self.count(), activity)], np.int64))
        return sampler.every

    def _skip(self, generations: int) -> int:
        self._generations_skipped += generations
        return generations

    def _copy(self) -> Bytes:
        return self.read().copy()

    @property
    def _generation_cost(self) -> int:
        if self._planes and self._planes_rule:
            return self._cells * tuning.BIT_PLANE_COST * plane_count(self._planes_rule.states)
        return self._grid.area * self._grid.stencil.cell_cost + tuning.TILE_COST

    @property
    def _check_interval(self) -> int:
        check_cost = bounded_tuning.BOARD_CALL_COST + tuning.CHECKED_CELL_COST * self._cells
        return bounded_tuning.PATIENCE * check_cost // self._generation_cost

    def _choose_layout(self, generations: int) -> int:
        """Move to bit planes if they pay. Returns how many generations the choice is good for."""
        rule = self._planes_rule
        unread_for = self.elapsed - self._read_at
        if self._planes or not rule or unread_for + generations < tuning.BIT_PLANES_MIN_GENERATIONS:
            return generations
        if unread_for < tuning.BYTE_GENERATIONS_FIRST:
            return tuning.BYTE_GENERATIONS_FIRST - unread_for
        if self._generation_cost < self._cells * tuning.BIT_PLANE_COST * plane_count(rule.states):
            return tuning.BIT_PLANES_MIN_GENERATIONS  # by when it may be busier
        _, _, edges = self._settings
        self._planes = BitPlanes(self._grid.read(), rule, edges)
        return generations
