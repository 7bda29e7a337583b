"""A bounded board at one bit a cell, in whichever layout suits what is asked of it.

- `rows` can be read and edited. A board starts there, and one with twisted edges stays there.
- `banded` is for runs of a small board, whose rows do not fill a vector.
- `sliced` steps about twice as fast, but takes time to convert. A board moves there once it has
  run long enough without its rows being read, and moves back for an edit, or for a short run
  between such reads. One cell, or the population, is read where it is.
- `tiled` is slower than either, but steps only what is awake. A board moves there when a `probe`
  finds most of it asleep, and stays for as long as that is cheaper.

In any layout, a board that is found to repeat skips whole periods (see `cycles`). Only two copies
of the cells are kept at any time.
"""

import functools
import itertools
import operator
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine import backoff, host
from fastlife._model.aliases import Ints, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import probe, tuning
from .cycles import CycleFinder, check_cost
from .layout import Layout
from .partition import Partition, best_partition
from .repeats import NO_REPEATS, NO_STEPS, Repeats
from .rows import Rows
from .sliced import Sliced, generations_to_repay_slicing, sliced_cost, takes_rings, useful_threads
from .small import Banded, fits_bands
from .state import StateArray
from .tiled import Tiled, tiled_cost


def bytes_needed(height: int, width: int) -> int:
    """The memory that a board takes while it is stepped."""
    words = (height + 8) * words_for(width)  # with halo rows and padding
    return 35 * words // 2  # two copies at 8 bytes a word, and about a tenth more for scratch


_NEW_CELLS = -1  # in place of the time of the next probe, until one is made or scheduled

_LONG_TIME = 1 << 30  # generations

_kept: deque["Bitboard"] = deque(maxlen=1)  # for `borrow`


class _Offer(NamedTuple):
    """Steps that were offered as `repeats`, so that those taken can count as uses of their loop."""

    offered: int
    untaken: Iterator[object]  # has an item for each step that is left
    loop: int
    updates: int  # in one step


class Bitboard:
    """The cells of a bounded board, and a count of the generations that they have run."""

    def __init__(self, height: int, width: int, edges: Edges, *, zeroed: bool = True) -> None:
        self._shape_and_edges = height, width, edges
        self._bytes = bytes_needed(height, width)
        host.require_memory(self._bytes, f"a {height} × {width} board")
        self._rows = Rows(height, width, edges, zeroed=zeroed)
        self.layout: Layout = self._rows
        self._skipped = 0
        self.repeats = NO_REPEATS  # which has steps after the same short run twice
        self._offer: _Offer | None = None

        self._is_small = height * words_for(width) <= tuning.SMALL_WORDS
        self._fits_bands = self._is_small and fits_bands(height, width, edges)
        self._may_tile = edges.is_straight
        self._long_run = generations_to_repay_slicing(height, width, edges)
        self._sliced: Sliced | None = None  # whose memory is kept through an edit
        self._spare_slabs_since = 0  # a generation
        self._clock = np.zeros(1, np.int64)  # for the layouts that do not use that of the rows
        self._generations_skipped = 0
        self._read_at = 0  # a generation
        self._next_probe = _NEW_CELLS  # or else a generation
        self._cycles: CycleFinder | None = None  # until a long run, and again after an edit

    @classmethod
    def holding(cls, words: Words, width: int, edges: Edges) -> "Bitboard":
        """A board with a copy of these rows."""
        board = cls(len(words), width, edges, zeroed=False)
        board.edit()[:] = words
        return board

    def copy(self) -> "Bitboard":
        """A board with the same cells, that has run no generations."""
        return self.holding(self.read(), self._rows.width, self._rows.edges)

    # Boards as scratch for a user's array.

    @classmethod
    def borrow(cls, height: int, width: int, edges: Edges) -> "Bitboard":
        """A board of arbitrary cells, reused since fresh memory costs more than a generation."""
        try:
            board = _kept.pop()
        except IndexError:
            return cls(height, width, edges, zeroed=False)
        if board._shape_and_edges == (height, width, edges):
            return board
        return cls(height, width, edges, zeroed=False)

    def give_back(self) -> None:
        """Offer this board to the next `borrow`, in place of any other."""
        if self._bytes <= tuning.KEPT_SCRATCH_BYTES:
            _kept.append(self)

    def scratch(self, threads: int, rule: Rule) -> tuple[Words, Words, StateArray, Words]:
        """The row layout's `scratch` and `table`, for a kernel that overwrites all the cells."""
        self.layout = self._rows
        self._forget_steps()
        self._cycles = None
        self._next_probe = _NEW_CELLS
        return *self._rows.scratch(threads), self._rows.table(rule, generations=1)

    # Reading and editing.

    @property
    def elapsed(self) -> int:
        """Generations run so far. The kernels count them, so this survives Ctrl-C."""
        return self._generations_skipped + self._rows.elapsed + self._clock.item()

    @property
    def skipped(self) -> int:
        """How many cell updates took no work."""
        if isinstance(self.layout, Tiled):
            self._skipped += self.layout.take_skipped()
        return self._skipped

    def cell(self, y: int, x: int) -> int:
        """The state of one cell."""
        return self.layout.cell(y, x)

    def count(self) -> int:
        """The number of live cells."""
        return self.layout.count()

    def read(self) -> Words:
        """The cells as packed rows, which must not be changed and last until the next step."""
        if not self._is_small:
            self._read_at = self.elapsed
        if self.layout is self._sliced:
            self._forget_steps()  # since rows may now be the better layout
        return self.layout.read()

    def edit(self, rows: range | None = None) -> Words:
        """Like `read`, for changing the cells: any of them, or only those in some rows."""
        words = self.read()
        self._cycles = None
        if rows is None:
            self._next_probe = _NEW_CELLS
            self._forget_steps()  # since the rule may now change
        if rows is None or self.layout is self._sliced:
            self._leave_layout()
        elif isinstance(self.layout, Tiled):
            self.layout.note_edit(rows)
        return words

    def edit_in_rows(self) -> Rows:
        """Like `edit`, for a kernel that steps the row layout itself."""
        self.edit()
        self._use_rows()
        return self._rows

    def use_layout(self, kind: Callable[[Rows, Ints], Layout]) -> Layout:
        """Move to a layout that is never chosen here, and that its user will advance."""
        if type(self.layout) is not kind:
            self.layout = kind(self.edit_in_rows(), self._clock)
        return self.layout

    # Stepping.

    def step(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> None:
        """Advance by all of some generations."""
        while generations:
            generations -= self.advance(generations, rule, thread_limit, sampler)

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        """Work briefly towards a count of generations, and return how many were completed.

        The rule may differ from the last only after an edit of all the cells.
        """
        last = self.repeats
        is_same_run = generations == last.generations and thread_limit == last.thread_limit
        is_repeat = is_same_run and not sampler
        if is_repeat:
            for _ in last.steps:  # taking the first makes the run
                return generations
        if not (self._rows.height and self._rows.width):
            return self._skip(generations)
        self._withdraw_steps(rule)
        if not is_same_run:
            self.repeats = Repeats(generations, thread_limit)
        limit = backoff.current_limit(thread_limit)
        good_for = self._choose_layout(generations, rule, limit, counting=bool(sampler))
        batch = min(generations, good_for)

        if generations >= tuning.LOOK_FOR_CYCLES and not sampler:
            cycles = self._cycles = self._cycles or CycleFinder()
            batch = min(batch, self._check_for_cycle(cycles, generations, limit))
            if whole_periods := cycles.skippable(generations):
                return self._skip(whole_periods)

        done = self.layout.advance(batch, rule, limit, sampler)
        is_short = generations < tuning.LOOK_FOR_CYCLES
        if is_repeat and is_short and done == generations:
            self._offer_steps(last, good_for - done, rule)
        return done

    def _offer_steps(self, run: Repeats, left: int, rule: Rule) -> None:
        """Let the last call be repeated, for about as long as one call of a long run would take.

        The layout is good for `left` more generations.
        """
        layout = self.layout
        length = run.generations
        if call := layout.last_call:
            cost = length * layout.cost(run.thread_limit) * slowness(rule, layout.loop)
            offered = pacing.steps_per_call(cost + tuning.BARE_CALL_COST, left // length)
            arguments = itertools.repeat(call.args, offered)
            updates = length * layout.cost(thread_limit=1)
            self._offer = _Offer(offered, arguments, layout.loop, updates)
            run.steps = itertools.starmap(call.func, arguments)

    def _withdraw_steps(self, rule: Rule) -> None:
        """Count the steps that were taken towards compiling the rule's own gates."""
        self.repeats.steps = NO_STEPS
        if offer := self._offer:
            self._offer = None
            taken = offer.offered - operator.length_hint(offer.untaken)
            rule_table(rule, offer.loop, taken * offer.updates)

    def _forget_steps(self) -> None:
        """Stop the repeats. The next `advance` still counts those that were taken."""
        self.repeats.steps = NO_STEPS
        self.repeats = NO_REPEATS

    def _skip(self, generations: int) -> int:
        """Count generations that are known to change nothing."""
        self._generations_skipped += generations
        self._skipped += generations * self._rows.height * self._rows.width
        return generations

    def _check_for_cycle(
        self, cycles: CycleFinder, generations: int, thread_limit: int | None
    ) -> int:
        """Returns how many generations may be run before the next check."""
        stepping_per_check = tuning.PATIENCE
        if isinstance(self.layout, Tiled):
            stepping_per_check = tuning.TILED_STEPPING_PER_CHECK
            if not self.layout.awake:
                cycles.period = 2
        cost = check_cost(self._rows.height * self._rows.stride)
        interval = stepping_per_check * cost // self.layout.cost(thread_limit)
        return cycles.check_if_due(self.elapsed, generations, interval, self.layout.read)

    # Choosing a layout.

    def _choose_layout(
        self, generations: int, rule: Rule, thread_limit: int | None, *, counting: bool
    ) -> int:
        """Move to the best layout. Returns how many generations that choice is good for."""
        good_for = max(generations, _LONG_TIME)
        if self._fits_bands and generations >= tuning.BANDED_MIN_GENERATIONS and not counting:
            self._use_banded()
            return good_for
        if self._is_small:
            is_long = generations >= self._long_run
        else:
            now = self.elapsed
            # Short calls add up, for as long as nobody reads the rows.
            unread_for = now - self._read_at
            is_long = unread_for + generations >= self._long_run
            if self._may_tile:
                if self._is_best_tiled(now, generations, is_long, rule, thread_limit):
                    self._use_tiled(rule)
                    return max(generations, tuning.TILED_STEPS_UNCHECKED)
                good_for = self._next_probe - now
            if not is_long:
                good_for = int(min(unread_for + good_for, self._long_run)) - unread_for

        if is_long:
            self._use_sliced(min(generations, good_for), thread_limit)
        elif self.layout is not self._rows or self._sliced:
            self._use_rows()
        return good_for

    def _is_best_tiled(
        self, now: int, generations: int, is_long: bool, rule: Rule, thread_limit: int | None
    ) -> bool:
        """Whether tiles are known to be cheapest. If not, a later probe is left scheduled.

        Layouts are compared by their costs on one thread.
        """
        if self._next_probe == _NEW_CELLS:  # probe them at once, if the run can afford that
            cost = self._untiled_cost(is_long, thread_limit)
            at_once = probe.is_worth_starting_with(self.layout, generations, cost)
            self._next_probe = now if at_once else now + probe.interval(cost)

        if isinstance(self.layout, Tiled):  # which knows its own cost
            pays = not self.layout.costs_more_than(self._untiled_cost(is_long, thread_limit=1))
        elif now >= self._next_probe:
            awake = probe.fraction_awake(self.layout.read(), rule)
            pays = tiled_cost(self._rows, awake) <= self._untiled_cost(is_long, thread_limit=1)
        else:
            return False
        if not pays:
            cost = self._untiled_cost(is_long, thread_limit)
            self._next_probe = now + probe.interval(cost, sliced=is_long)
        return pays

    def _untiled_cost(self, is_long: bool, thread_limit: int | None) -> int:
        """What a generation of a run would cost in the better of the other two layouts."""
        if is_long:
            return sliced_cost(self._partition, thread_limit)
        return self._rows.cost(thread_limit)

    @functools.cached_property
    def _partition(self) -> Partition:
        return best_partition(self._rows.height, self._rows.width, self._rows.edges)

    def _leave_layout(self) -> None:
        """Go back to the rows, which have to be up to date."""
        self._skipped = self.skipped
        self.layout = self._rows

    def _use_rows(self) -> None:
        """Bring the rows up to date, and free any sliced copy."""
        self.layout.read()
        self._leave_layout()
        self._sliced = None

    def _use_banded(self) -> None:
        if not isinstance(self.layout, Banded):
            self._use_rows()
            self.layout = Banded(self._rows, self._clock)

    def _use_tiled(self, rule: Rule) -> None:
        if not isinstance(self.layout, Tiled):
            self._use_rows()
            self.layout = Tiled(self._rows, rule)

    def _use_sliced(self, generations: int, thread_limit: int | None) -> None:
        threads = useful_threads(self._partition, generations, thread_limit)
        if self._sliced and threads < self._sliced.threads:
            had_no_spare = self._sliced.threads_in_use == self._sliced.threads
            if had_no_spare:
                self._spare_slabs_since = self.elapsed
        if self._sliced is None or not self._may_keep(self._sliced, generations, threads):
            self._use_rows()
            self._rows.drop_spare()
            self._sliced = Sliced(self._rows, self._clock, threads)
        if self.layout is not self._sliced:
            self._leave_layout()
            self._sliced.take_rows(thread_limit)
            self.layout = self._sliced
        self._sliced.threads_in_use = threads

    def _may_keep(self, sliced: Sliced, generations: int, threads: int) -> bool:
        """Whether grids that were made earlier suit a run on so many threads."""
        if sliced.threads < threads:
            return False
        if sliced.threads == threads or not takes_rings(self._partition, threads):
            return True
        # Spare slabs waste about a tenth, so it takes a while to repay converting the cells again.
        wasteful_for = self.elapsed - self._spare_slabs_since + generations
        return sliced is self.layout and wasteful_for < tuning.SPARE_SLAB_GENERATIONS
