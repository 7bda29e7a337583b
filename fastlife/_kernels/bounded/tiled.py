"""The tiled layout: packed rows, of which only the tiles that are awake get stepped.

A tile is one vector wide and `TILE_ROWS` high, and sleeps as `sleep` explains. Its two copies are
simply where it lies in the two buffers of a `Rows`. So nothing is converted, and a tiled board can
be read and edited as it is. Its edges have to be straight.

Tiles are numbered row by row from 1, since the active list keeps 0 for a missing neighbour.
"""

import functools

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
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import helper, inline, typed_once
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import Team, chunk_range, for_teams, in_parallel
from fastlife._kernels.machine.vector import LANES, Vector, bits_below, has_any, load, splat
from fastlife._kernels.sleep import AWAKE, SIDES, ActiveList
from fastlife._model.aliases import Words
from fastlife._model.rule import Rule

from . import tuning
from .halos import fill_halo_rows
from .layout import Layout
from .rows import Rows
from .shifts import Column, step_column
from .state import Buffers, Geometry, State, StateArray, buffers_of, geometry_of

# With at least 4096 cells in a tile, the active list takes only a tenth of a bit for each cell.
TILE_ROWS = max(16, 4096 // BITS)
TILE_CELLS = TILE_ROWS * BITS

_GENERATIONS_TO_SLEEP = 2  # a tile is compared with itself this long ago


@inline
def _tiles_across(board: Geometry) -> int:
    return (board.stride + LANES - 1) // LANES


@inline
def locate(tile: int, board: Geometry) -> tuple[Column, int]:
    """Where a tile lies, and how many cells wide it is."""
    y, x = divmod(tile - 1, _tiles_across(board))
    start = y * TILE_ROWS * board.stride
    offset = x * LANES
    rows = TILE_ROWS
    if start + TILE_ROWS * board.stride > board.size:
        rows = (board.size - start) // board.stride
    at = board.origin + start + offset
    cells_to_edge = 64 * (board.stride - offset - 1) + board.last_bit + 1
    return Column(at, at, rows, offset), min(cells_to_edge, BITS)


@inline
def _summary(changed: Vector, on_board: Vector, east_edge: Vector) -> int:
    """A vector of changes as one word for `sleep.sides_of`, with the tile's edges at its ends."""
    in_west = has_any(changed & bits_below(1))
    anywhere = has_any(changed & on_board)
    in_east = has_any(changed & east_edge)
    return in_west | (anywhere << 1) | (-in_east << 63)


@per_circuit(loops.BOARD_TILES)
def _step_tiles(
    circuit: Circuit, buffers: Buffers, board: Geometry, active: ActiveList, start: int, stop: int
) -> None:
    """Step part of the active list, and note which neighbours can see each tile's changes."""
    for n in range(start, stop):
        column, width = locate(peek(active.queue, n), board)
        top = column.target
        bottom = top + (column.rows - 1) * board.stride
        old_top = load(buffers.result, top)
        old_bottom = load(buffers.result, bottom)
        changed = step_column(circuit, buffers, board, column)
        on_board = bits_below(width)
        east_edge = on_board & ~bits_below(width - 1)
        sides = sleep.sides_of(
            _summary(changed, on_board, east_edge),
            _summary(old_top ^ load(buffers.result, top), on_board, east_edge),
            _summary(old_bottom ^ load(buffers.result, bottom), on_board, east_edge),
        )
        poke(active.changes, n, sides)


@helper
def _step_chunk(chunk: int, chunks: int, state: State, active: ActiveList) -> None:
    start, stop = chunk_range(active.counters[AWAKE], chunk, chunks)
    _step_tiles(words_at(state.rule), buffers_of(state), geometry_of(state), active, start, stop)


@helper
def step_awake(team: Team, state: State, active: ActiveList) -> None:
    """One generation."""
    fill_halo_rows(buffers_of(state).cells, geometry_of(state), state)
    in_parallel(team, _step_chunk, (state, active))
    sleep.finish_generation(active)
    state.clock += 1


@for_teams
@typed_once
def _step(
    team: Team, state_array: StateArray, active: ActiveList, generations: int, most_awake: int
) -> int:
    """Advance, but stop once more than so many tiles are awake. Returns the generations done."""
    for done in range(1, generations + 1):
        step_awake(team, state_array[0], active)
        if active.counters[AWAKE] > most_awake:
            return done
    return generations


@inline
def _count_due_tiles(state: State, cache: CountCache, sampling: Sampling) -> None:
    board = geometry_of(state)
    cells = buffers_of(state).cells
    page = cache.totals[PARITY]
    copy_words = board.size + LANES
    for tile in cache.due[: cache.totals[DUE]]:
        column, width = locate(tile, board)
        # The rows of this tile that count.
        top = (tile - 1) // _tiles_across(board) * TILE_ROWS
        first = max(0, sampling.top - top)
        stop = min(column.rows, sampling.bottom - top)
        at = column.source + first * board.stride
        before = at - board.origin + (1 - page) * copy_words
        after = at - board.origin + page * copy_words
        rows = max(0, stop - first)
        run = run_of(sampling, address_of(cells, at), before, after, board.stride, rows)
        enter(cache, tile, count_run(run, bits_below(width)))


@for_teams
@typed_once
def _step_and_count(
    team: Team,
    state_array: StateArray,
    active: ActiveList,
    cache: CountCache,
    sampling: Sampling,
    most_awake: int,
) -> int:
    """As `_step`, but it stops only at a sample."""
    state = state_array[0]
    first_sample = 0 if sampling.fresh else 1
    for sample in range(first_sample, sampling.samples):
        if sample > 0:
            for _ in range(sampling.every):
                note_awake(cache, active)
                step_awake(team, state, active)
        _count_due_tiles(state, cache, sampling)
        finish_sample(cache, sampling, sample)
        if sample > 0 and active.counters[AWAKE] > most_awake:
            break
    return sample * sampling.every


@inline
def _neighbour(place: int, step: int, count: int, wraps: bool) -> int:
    """The place that is a step along an axis of so many tiles, or -1 if there is none."""
    place += step
    if 0 <= place < count:
        return place
    return place - step * count if wraps else -1


@typed_once
def _link(active: ActiveList, down: int, across: int, wraps_down: bool, wraps_across: bool) -> None:
    """Link each of `down` × `across` tiles to the 3 × 3 tiles around it."""
    for y in range(down):
        for x in range(across):
            for side in range(SIDES):
                other_y = _neighbour(y, side // 3 - 1, down, wraps_down)
                other_x = _neighbour(x, side % 3 - 1, across, wraps_across)
                other = 1 + other_y * across + other_x if min(other_y, other_x) >= 0 else 0
                active.links[1 + y * across + x, side] = other


@inline
def _is_empty(tile: int, cells: Words, board: Geometry) -> bool:
    column, width = locate(tile, board)
    found = splat(0)
    for y in range(column.rows):
        found |= load(cells, column.source + y * board.stride)
    return not has_any(found & bits_below(width))


@typed_once
def _wake(
    state_array: StateArray, active: ActiveList, start: int, stop: int, even_if_empty: bool
) -> None:
    """Treat a range of tiles as edited."""
    board = geometry_of(state_array[0])
    cells = buffers_of(state_array[0]).cells
    for tile in range(start, stop):
        if even_if_empty or not _is_empty(tile, cells, board):
            sleep.note_edit(active, tile, sleep.EVERY_SIDE)


def _shape_in_tiles(rows: Rows) -> tuple[int, int]:
    return -(-rows.height // TILE_ROWS), -(-rows.stride // LANES)


def tiled_cost(rows: Rows, fraction_awake: float) -> float:
    """What a generation of a board would cost in this layout, on one thread."""
    down, across = _shape_in_tiles(rows)
    return fraction_awake * down * across * TILE_CELLS * tuning.TILED_CELL_COST


class Tiled(Layout):
    """Tiles in the memory of a `Rows`, which must not be stepped by itself meanwhile."""

    name = "tiled"
    loop = loops.BOARD_TILES

    def __init__(self, rows: Rows, rule: Rule) -> None:
        down, across = _shape_in_tiles(rows)
        self._rows = rows
        self._across = across
        self.tiles = down * across
        self._skipped = 0
        self.active = sleep.new_active_list(1 + self.tiles)
        _link(self.active, down, across, rows.edges.down.wraps, rows.edges.across.wraps)
        # The board starts as an empty one that is all asleep, to which the cells are an edit.
        state = rows.prepare_with_empty_spare(rule)
        empty_tiles_can_change = rule.has_b0 or rows.edges.give_life
        _wake(state, self.active, 1, 1 + self.tiles, empty_tiles_can_change)

    @property
    def awake(self) -> int:
        """How many tiles the next generation will step."""
        return int(self.active.counters[AWAKE])

    @property
    def _has_had_time_to_sleep(self) -> bool:
        return bool(self.active.counters[sleep.CLOCK] >= _GENERATIONS_TO_SLEEP)

    def costs_more_than(self, cost: float) -> bool:
        """Whether a generation on one thread does, after tiles have had time to fall asleep."""
        own_cost = self.awake * TILE_CELLS * tuning.TILED_CELL_COST
        return own_cost > cost and self._has_had_time_to_sleep

    def take_skipped(self) -> int:
        """How many cell updates sleep has saved since this was last asked."""
        generations = int(self.active.counters[sleep.CLOCK])
        tiles_stepped = int(self.active.counters[sleep.WORK])
        tiles_skipped = generations * self.tiles - tiles_stepped
        before = self._skipped
        self._skipped = self._rows.height * self._rows.width * tiles_skipped // self.tiles
        return self._skipped - before

    def read(self) -> Words:
        return self._rows.read()

    def note_edit(self, rows: range) -> None:
        """Wake whatever an edit of some rows may change."""
        if not rows:
            return
        first, last = sorted((rows[0] // TILE_ROWS, rows[-1] // TILE_ROWS))
        start = 1 + first * self._across
        stop = 1 + (last + 1) * self._across
        even_if_empty = True
        _wake(self._rows.state, self.active, start, stop, even_if_empty)

    def _threads(self, thread_limit: int | None) -> int:
        return thread_count(thread_limit, self.awake // tuning.TILES_PER_THREAD)

    def cost(self, thread_limit: int | None) -> int:
        cells = (self.awake + 1) * TILE_CELLS
        return cells * tuning.TILED_CELL_COST // self._threads(thread_limit)

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        threads = self._threads(thread_limit)
        awake = self.awake
        if awake > tuning.TILES_PER_THREAD and not self._has_had_time_to_sleep:
            generations = min(generations, _GENERATIONS_TO_SLEEP)  # and then see if tiles pay
        batch = pacing.steps_per_call(self.cost(thread_limit=1), generations, threads)
        # The kernel returns early if the work doubles or spreads over another sixteenth of the
        # board, so that the threads and the layout can be chosen again.
        most_awake = min(2 * awake, awake + self.tiles // 16) + tuning.TILES_PER_THREAD // 8
        table = rule_table(rule, self.loop, batch * awake * TILE_CELLS)
        state = self._rows.prepare(threads=1, table=table)  # tiles use no thread's scratch
        if not sampler:
            call = functools.partial(_step, threads, state, self.active, batch, most_awake)
            self.last_call = call if batch == 1 else None  # a longer one may return early
            return call()

        board_words = self._rows.height * self._rows.stride + LANES
        copy_words = 2 * board_words if sampler.activity else 0
        counting_threads = 1
        batch = sampler.whole(batch)
        sampling = sampler.open(self, self._rows.elapsed, batch, counting_threads, copy_words)
        if sampling.fresh:
            sampler.count_cache = new_count_cache(1 + self.tiles, 1 + self.tiles)
        cache = sampler.count_cache
        done = _step_and_count(threads, state, self.active, cache, sampling, most_awake)
        sampler.close(done)
        return done
