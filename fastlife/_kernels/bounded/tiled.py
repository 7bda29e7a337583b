"""The patch layout: packed rows, of which only the parts that are awake get stepped.

A patch is one vector wide and `ROWS` high, and sleeps as `sleep` explains. Its two copies are
simply where it lies in the two buffers of a `Rows`, so nothing is converted, and a board in patches
can be read and edited as it is. Its edges have to be straight.
"""

from fastlife._kernels import pacing, sleep
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import Circuit
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.circuits.tables import rule_table
from fastlife._kernels.counting import (
    DUE,
    PARITY,
    CountCache,
    Sampler,
    Sampling,
    count_run,
    enter,
    finish_sample,
    new_count_cache,
    note_awake,
    run_of,
)
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import (
    Team,
    chunk_range,
    for_teams,
    in_parallel,
    thread_count,
)
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    bits_below,
    has_any,
    load,
    peek,
    poke,
    splat,
)
from fastlife._kernels.sleep import AWAKE, SIDES, ActiveList
from fastlife._model.aliases import Ints, Words
from fastlife._model.rule import Rule

from . import tuning
from .halos import fill_halos
from .rows import CLOCK, Rows, buffers_of, geometry_of, rule_of
from .shifts import Buffers, Column, Geometry, step_column

ROWS = max(tuning.PATCH_ROWS, 4096 // BITS)  # so that the active_list takes a tenth of a bit a cell
PATCH_COST = tuning.PATCH_LAYOUT_COST * ROWS * BITS


@inline
def _across(g: Geometry) -> int:
    return (g.stride + LANES - 1) // LANES


@inline
def _locate(patch: int, g: Geometry) -> tuple[Column, int]:
    """Where a patch lies, and how many cells wide it is. They are numbered from 1, row by row."""
    band, place = divmod(patch - 1, _across(g))
    start, phase = band * ROWS * g.stride, place * LANES
    rows = ROWS if start + ROWS * g.stride <= g.size else (g.size - start) // g.stride
    at, width = g.origin + start + phase, 64 * (g.stride - phase - 1) + g.last_bit + 1
    return Column(at, at, rows, phase), min(width, BITS)


@inline
def _outline(changed: Vector, cells: Vector, east: Vector) -> int:
    """A vector of changes as one word, with the west and east edges at its ends."""
    return (
        has_any(changed & bits_below(1))
        | has_any(changed & cells) << 1
        | -has_any(changed & east) << 63
    )


@per_circuit(loops.PATCHES)
def _step_patches(
    circuit: Circuit, b: Buffers, g: Geometry, r: ActiveList, start: int, stop: int
) -> None:
    for n in range(start, stop):
        column, width = _locate(peek(r.queue, n), g)
        first, last = column.target, column.target + (column.rows - 1) * g.stride
        top, bottom = load(b.result, first), load(b.result, last)
        changed = step_column(circuit, b, g, column)
        cells = bits_below(width)
        east = cells & ~bits_below(width - 1)
        sides = sleep.sides_of(
            _outline(changed, cells, east),
            _outline(top ^ load(b.result, first), cells, east),
            _outline(bottom ^ load(b.result, last), cells, east),
        )
        poke(r.changes, n, sides)


@helper
def _step_share(part: int, parts: int, state: Ints, r: ActiveList) -> None:
    start, stop = chunk_range(r.counters[AWAKE], part, parts)
    _step_patches(rule_of(state), buffers_of(state), geometry_of(state), r, start, stop)


@helper
def _generation(team: Team, state: Ints, r: ActiveList) -> None:
    fill_halos(buffers_of(state).cells, geometry_of(state), state)
    in_parallel(team, _step_share, (state, r))
    sleep.finish_generation(r)
    state[CLOCK] += 1


@for_teams
@typed_once
def _run(team: Team, state: Ints, r: ActiveList, generations: int, most_awake: int) -> int:
    """Step until more than so many patches are awake. Returns the generations done."""
    for done in range(1, generations + 1):
        _generation(team, state, r)
        if r.counters[AWAKE] > most_awake:
            return done
    return generations


@inline
def _count(state: Ints, count_cache: CountCache, w: Sampling) -> None:
    g, cells, page = geometry_of(state), buffers_of(state).cells, count_cache.totals[PARITY]
    for patch in count_cache.due[: count_cache.totals[DUE]]:
        column, width = _locate(patch, g)
        top = (patch - 1) // _across(g) * ROWS
        skipped, stop = max(0, w.top - top), min(column.rows, w.bottom - top)
        at, copy = column.source + skipped * g.stride, g.size + LANES
        before, after = at - g.origin + (1 - page) * copy, at - g.origin + page * copy
        run = run_of(w, address_of(cells, at), before, after, g.stride, max(0, stop - skipped))
        enter(count_cache, patch, count_run(run, bits_below(width)))


@for_teams
@typed_once
def _watch(
    team: Team, state: Ints, r: ActiveList, count_cache: CountCache, w: Sampling, most_awake: int
) -> int:
    """As `_run`, in whole intervals."""
    for sample in range(1 - w.fresh, w.samples):
        for _ in range(w.every if sample else 0):
            note_awake(count_cache, r)
            _generation(team, state, r)
        _count(state, count_cache, w)
        finish_sample(count_cache, w, sample)
        if sample and r.counters[AWAKE] > most_awake:
            break
    return sample * w.every


@inline
def _beside(place: int, step: int, count: int, wraps: int) -> int:
    """The next place along an axis, or -1."""
    place += step
    if 0 <= place < count:
        return place
    return place - step * count if wraps else -1


@typed_once
def _link(state: Ints, r: ActiveList, wraps_down: bool, wraps_across: bool) -> None:
    g = geometry_of(state)
    down, across = (len(r.links) - 1) // _across(g), _across(g)
    for band in range(down):
        for place in range(across):
            for side in range(SIDES):
                y = _beside(band, side // 3 - 1, down, wraps_down)
                x = _beside(place, side % 3 - 1, across, wraps_across)
                other = 1 + y * across + x if min(y, x) >= 0 else 0
                r.links[1 + band * across + place, side] = other


@typed_once
def _rouse(state: Ints, r: ActiveList, start: int, stop: int, even_if_empty: bool) -> None:
    """Treat some patches as edited."""
    g, cells = geometry_of(state), buffers_of(state).cells
    for patch in range(start, stop):
        (column, width), found = _locate(patch, g), splat(0)
        for row in range(0 if even_if_empty else column.rows):
            found |= load(cells, column.source + row * g.stride)
        if even_if_empty or has_any(found & bits_below(width)):
            sleep.note_edit(r, patch, sleep.EVERY_SIDE)


def patch_count(rows: Rows) -> int:
    """How many patches cover a board."""
    return -(-rows.height // ROWS) * -(-rows.stride // LANES)


class Patches:
    """A `Layout` in the memory of a `Rows`, which must not be stepped by itself meanwhile."""

    name = "patches"

    def __init__(self, rows: Rows, rule: Rule) -> None:
        self._rows, self._count = rows, patch_count(rows)
        self._skipped = 0
        self._active_list = sleep.new_active_list(1 + self._count)
        # The board starts as an empty one that is all asleep, to which the cells are an edit.
        state = rows.with_blank_spare(rule)
        _link(state, self._active_list, rows.edges.down.wraps, rows.edges.across.wraps)
        _rouse(state, self._active_list, 1, 1 + self._count, rule.has_b0 or rows.edges.give_life)

    @property
    def awake(self) -> int:
        """How many patches the next generation will step."""
        return int(self._active_list.counters[AWAKE])

    def costs_more_than(self, cost: float) -> bool:
        """Whether a generation does, on one thread. It takes two for anything to fall asleep."""
        return self.awake * PATCH_COST > cost and bool(self._active_list.counters[sleep.CLOCK] >= 2)

    def take_skipped(self) -> int:
        """How many cell updates sleep has saved since this was last asked."""
        clock, work = (int(self._active_list.counters[n]) for n in (sleep.CLOCK, sleep.WORK))
        cells, before = self._rows.height * self._rows.width, self._skipped
        self._skipped = cells * (clock * self._count - work) // self._count
        return self._skipped - before

    def read(self) -> Words:
        return self._rows.read()

    def glance(self, rows: int) -> tuple[Words, int]:
        return self.read(), 1

    def note_edit(self, rows: range) -> None:
        """Wake what may be changed by an edit of some rows."""
        if rows:
            across = -(-self._rows.stride // LANES)
            first, last = sorted((rows[0] // ROWS, rows[-1] // ROWS))
            patches = 1 + first * across, 1 + (last + 1) * across
            _rouse(self._rows.state, self._active_list, *patches, True)

    def _threads(self, limit: int | None) -> int:
        return thread_count(limit, self.awake // tuning.PATCHES_PER_THREAD)

    def cost(self, limit: int | None) -> int:
        return (self.awake + 1) * PATCH_COST // self._threads(limit)

    def advance(
        self, generations: int, rule: Rule, limit: int | None, sampler: Sampler | None = None
    ) -> int:
        threads, awake = self._threads(limit), self.awake
        unsure = self._active_list.counters[sleep.CLOCK] < 2 and awake > tuning.PATCHES_PER_THREAD
        batch = pacing.steps_per_call(
            self.cost(1), min(generations, 2) if unsure else generations, threads
        )
        most_awake = min(2 * awake, awake + self._count // 16) + tuning.PATCHES_PER_THREAD // 8
        state = self._rows.ready(1, rule_table(rule, loops.PATCHES, batch * awake * ROWS * BITS))
        if not sampler:
            return _run(threads, state, self._active_list, batch, most_awake)
        copies = sampler.activity * 2 * (self._rows.height * self._rows.stride + LANES)
        watch = sampler.open(self, self._rows.elapsed, sampler.whole(batch), 1, copies)
        if watch.fresh:
            sampler.count_cache = new_count_cache(1 + self._count, 1 + self._count)
        done = _watch(threads, state, self._active_list, sampler.count_cache, watch, most_awake)
        sampler.close(done)
        return done
