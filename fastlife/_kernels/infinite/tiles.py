"""The tile engine, whose cost follows a pattern's activity. It is good for chaotic patterns.

The cells live in a `tile_table`. Whenever that fills up, it is built again from the tiles that
have live cells, which frees the empty ones. A tile's position is a 64-bit offset from an origin,
and the origin is a Python int, so a pattern may lie anywhere.

For a long run on one thread the cells move to an `ArrayRun`, and the table is out of date. They
move back when anything looks at them, or when the run stops being the cheaper way.
"""

import math

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.counting import PARITY, Sampler, new_count_cache
from fastlife._kernels.machine import backoff, host
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.sleep import AWAKE, CLOCK, SIDES, WORK
from fastlife._model.aliases import Box, Ints, Words
from fastlife._model.formatting import brief, format_bytes
from fastlife._model.rule import Rule

from . import tile_array, tile_table, tuning
from .array_run import FOREVER, ArrayRun, array_shape
from .blocks import BLOCK_WORDS, WORD_OF_ROW, Blocks, Key, clip, erase
from .quadtree import editing
from .quadtree.frozen import Tree
from .tile_table import FULL, TILE_COUNT, TileTable, new_tile_table

# The memory for one tile at the worst moment: in the old table, in the new, and a block between.
TILE_BYTES = 2 * 1152 + 512

_REACH = 1 << 62  # the farthest that a tile may be placed from the origin, in tiles
_FULLEST = 0.9  # the part of a table's capacity that may be in use just after it is built


class OutOfReach(MemoryError):
    """The pattern is spread too wide for 64-bit tile positions."""


class Tiles:
    """An `Engine` made of tiles of 64 × 64 cells."""

    name = "tiles"

    def __init__(self, rule: Rule, max_memory: int) -> None:
        self.rule = rule
        self.max_memory = max_memory
        self.cost = 0.0
        self._origin: Key = (0, 0)
        self._last_table = new_tile_table(1)  # out of date during an array run
        self._last_table.counters[FULL] = True
        self._array_run: ArrayRun | None = None
        self._next_array_run = 0.0  # the cost before which none is tried

    def _table(self) -> TileTable:
        """The tile table, up to date. This ends any array run."""
        if self._array_run:
            self._rebuild(*self._array_run.blocks())
        return self._last_table

    @property
    def _awake(self) -> int:
        return int(self._last_table.active_list.counters[AWAKE])

    @property
    def generation_cost(self) -> float:
        """What the next generation would cost in the tile table."""
        return self._awake * tuning.TILE_COST

    @property
    def block_count(self) -> int:
        """At least as many as the blocks that have live cells, except during an array run."""
        return int(self._last_table.counters[TILE_COUNT]) - 1

    # Stepping

    def advance(
        self, generations: int, thread_limit: int | None, max_cost: float = tuning.EFFORT
    ) -> int:
        is_long = generations >= tuning.SHORTEST_ARRAY_RUN
        if not self._array_run and is_long and self._threads(thread_limit) == 1:
            self._consider_array_run(generations, max_cost)
        if self._array_run:
            done = self._advance_array_run(self._array_run, generations, max_cost)
            if done:
                return done
        return self._advance_table(generations, thread_limit, max_cost)

    def _advance_table(self, generations: int, thread_limit: int | None, max_cost: float) -> int:
        if self._table().counters[FULL]:
            self._make_room()
        table = self._table()
        counters = table.active_list.counters
        work_before = int(counters[WORK])
        tile_steps = int(max_cost / slowness(self.rule, loops.PLANE_TILES) / tuning.TILE_COST) + 1
        # Only a plane that is all asleep gets as far as FOREVER, and then only parity matters.
        wanted = min(generations, FOREVER + generations % 2)
        threads = self._threads(thread_limit)
        rule = self._rule_table(wanted, tile_steps)
        done = tile_table.advance(threads, table, wanted, tile_steps, rule)
        self.cost += (int(counters[WORK]) - work_before) * tuning.TILE_COST
        return generations if done == wanted else done

    def advance_counting(self, generations: int, thread_limit: int | None, sampler: Sampler) -> int:
        """As `advance`, by whole intervals. Returns 0 if those are long, or there is no room."""
        table = self._table()
        counters = table.active_list.counters
        # `pacing` measures a generation in cell updates.
        updates = (self._awake + 1) * tuning.TILE_COST / tuning.EFFORT * pacing.UPDATES_PER_CALL
        if table.counters[FULL] or not pacing.is_short(sampler.every, updates):
            return 0

        wanted = sampler.whole(pacing.steps_per_call(int(updates), generations))
        sampling = sampler.open(table, int(counters[CLOCK]), wanted, 1, table.words.size)
        if sampling.fresh:
            sampler.count_cache = new_count_cache(len(table.positions), self.block_count + 1)
            sampler.seen[:] = 0

        work_before = int(counters[WORK])
        tile_steps = int(tuning.EFFORT / tuning.TILE_COST)
        threads = self._threads(thread_limit)
        rule = self._rule_table(wanted, tile_steps)
        done = tile_table.advance_counting(
            threads, table, sampler.count_cache, sampling, tile_steps, rule
        )
        sampler.close(done)
        self.cost += (int(counters[WORK]) - work_before) * tuning.TILE_COST

        if table.counters[FULL]:
            # Room ran out within an interval, so go back to the sampler's copy of the last sample.
            copies = _by_parity(sampler.seen[: table.words.size])
            last_page = 1 - sampler.count_cache.totals[PARITY]
            _by_parity(table.words)[:, counters[CLOCK] % 2] = copies[:, last_page]
        return done

    def _threads(self, thread_limit: int | None) -> int:
        useful = self._awake // tuning.TILES_PER_THREAD
        return thread_count(backoff.current_limit(thread_limit), useful)

    def _rule_table(self, generations: int, tile_steps: int) -> Words:
        """The rule's table, with the coming work counted towards compiling the rule."""
        updates = 64 * 64 * min(generations * self._awake, tile_steps)
        return rule_table(self.rule, loops.PLANE_TILES, updates)

    # Array runs

    def _consider_array_run(self, generations: int, max_cost: float) -> None:
        """Start one if it fits, and if the run is long enough to repay moving there and back."""
        expected_cost = self.generation_cost * min(generations, FOREVER)
        affordable = min(expected_cost / tuning.ARRAY_RUN_PATIENCE, max_cost + self.cost)
        moving_cost = tuning.SWITCH_COST + self.block_count * tuning.MOVE_COST
        if not self.rule.is_life_like:
            moving_cost //= 2  # such a rule's generations cost more than is counted
        if self.cost < self._next_array_run or moving_cost > affordable:
            return

        self._next_array_run = self.cost + 4 * moving_cost
        positions, rows = self._read(self._tiles_in(None))
        if not len(rows):
            return
        size = math.prod(array_shape(positions, generations))
        # There must be room to move back, even if the pattern fills the whole array.
        fits = size * (tile_array.BYTES_PER_TILE + TILE_BYTES) <= self.max_memory
        if fits and size <= tuning.MOST_ARRAY_TILES and size * tuning.SMALL_TILE_COST < affordable:
            self._array_run = ArrayRun(self.rule, positions, rows, generations, moving_cost)

    def _advance_array_run(self, run: ArrayRun, generations: int, max_cost: float) -> int:
        """Carry on, and end the run if it has reached its edge or costs more than the table."""
        done, cost = run.advance(generations, max_cost)
        self.cost += cost
        cost_in_table = min(done, FOREVER) * self.generation_cost
        run.credit += cost_in_table - cost
        if run.credit < 0:
            self._next_array_run = max(self._next_array_run, 4 * self.cost)
        if run.is_at_edge or run.credit < 0:
            self._rebuild(*run.blocks())
        return done

    # Memory

    def _make_room(self) -> None:
        """Free the empty tiles of a full table, and double it if that did not help last time."""
        table = self._table()
        filled_at_once = table.active_list.counters[CLOCK] < 2
        least_capacity = 2 * len(table.positions) if filled_at_once else 0
        self._rebuild(*self._read(self._tiles_in(None)), least_capacity)

    def _rebuild(self, positions: Ints, rows: Words, least_capacity: int = 0) -> None:
        """Start a new table with these blocks alone, and with room to grow."""
        most = self.max_memory // TILE_BYTES
        capacity = max(tuning.FIRST_TILES, 3 * len(rows), least_capacity)
        while len(rows) < most and least_capacity < 2 * most:
            capacity = min(capacity, most)
            table = new_tile_table(capacity)
            tile_table.overwrite(table, positions, rows)
            if not table.counters[FULL] and table.counters[TILE_COUNT] < _FULLEST * capacity:
                self._last_table = table
                self._array_run = None
                return
            if capacity == most:
                break
            capacity *= 2
        raise self.out_of_memory(len(rows))

    def out_of_memory(self, tiles: int) -> MemoryError:
        """The error for a pattern with too many tiles."""
        memory = format_bytes(self.max_memory)
        return MemoryError(
            f"{brief(tiles)} tiles and their surroundings exceed max_memory, {memory}"
        )

    # Reading

    def _tiles_in(self, box: Box | None) -> Ints:
        """The numbers of the tiles that touch a box, or of all tiles."""
        table = self._table()
        tiles = np.arange(1, table.counters[TILE_COUNT], dtype=np.int64)
        if box is None:
            return tiles
        top, left, bottom, right = box
        first = self._position_of(top, left)
        last = self._position_of(bottom - 1, right - 1)
        if first == last:
            found = self._find(np.array([first], np.int64))
            return found[found > 0]
        low, high = np.array([first, last], np.int64)
        positions = table.positions[tiles]
        inside = (positions >= low) & (positions <= high)
        return tiles[inside.all(axis=1)]

    def _position_of(self, row: int, column: int) -> Key:
        """The position of the tile that holds a cell, clamped to 64 bits."""
        origin_y, origin_x = self._origin
        return _clamp_to_int64(row // 64 - origin_y), _clamp_to_int64(column // 64 - origin_x)

    def _find(self, positions: Ints) -> Ints:
        """The number of the tile at each position, or 0."""
        tiles = np.empty(len(positions), np.int64)
        tile_table.find_tiles(self._table(), positions, tiles)
        return tiles

    def _read(self, tiles: Ints) -> tuple[Ints, Words]:
        """The positions and rows of those of the tiles that have live cells."""
        table = self._table()
        parity = table.active_list.counters[CLOCK] % 2
        interleaved = _by_parity(table.words)[tiles, parity]
        alive = interleaved.any(axis=1)
        return table.positions[tiles[alive]], interleaved[alive].take(WORD_OF_ROW, axis=1)

    def blocks(self, box: Box | None = None) -> Blocks:
        positions, rows = self._read(self._tiles_in(box))
        origin_y, origin_x = self._origin
        return Blocks([(origin_y + y, origin_x + x) for y, x in positions.tolist()], rows)

    def tree(self) -> Tree:
        max_memory = max(self.max_memory, host.default_budget())
        return editing.built([self.blocks()], max_memory).tree()

    def copy(self) -> "Tiles":
        table = self._table()
        new_table = new_tile_table(len(table.positions))
        pairs = zip(tile_table.arrays_of(new_table), tile_table.arrays_of(table), strict=True)
        for new, old in pairs:
            np.copyto(new, old)
        twin = Tiles(self.rule, self.max_memory)
        twin._origin = self._origin
        twin._last_table = new_table
        return twin

    def _summaries(self) -> Ints:
        table = self._table()
        summaries = np.empty((table.counters[TILE_COUNT], tile_table.SUMMARY_SIZE), np.int64)
        tile_table.summarise(table, summaries)
        return summaries

    @property
    def population(self) -> int:
        return int(self._summaries()[:, tile_table.POPULATION].sum())

    @property
    def bounds(self) -> Box | None:
        summaries = self._summaries()
        alive = np.flatnonzero(summaries[:, tile_table.POPULATION])
        if not alive.size:
            return None
        origin_y, origin_x = self._origin
        ys, xs = self._table().positions[alive].T
        top, bottom = _extent(origin_y, ys, summaries[alive, tile_table.ROW_MASK])
        left, right = _extent(origin_x, xs, summaries[alive, tile_table.COLUMN_MASK])
        return top, left, bottom, right

    # Editing

    def edit(self, box: Box | None, added: Blocks) -> None:
        if added.keys and not self.block_count:
            self._origin = added.keys[0]
        keys, rows = self._after_edit(box, added) if box else added
        origin_y, origin_x = self._origin
        positions = [(y - origin_y, x - origin_x) for y, x in keys]
        if any(abs(y) > _REACH or abs(x) > _REACH for y, x in positions):
            raise OutOfReach("the pattern is more than 2^68 cells across")
        self._write(np.array(positions, np.int64).reshape(-1, 2), rows)

    def _after_edit(self, box: Box, added: Blocks) -> Blocks:
        """The blocks that an edit touches, as it will leave them."""
        blocks = dict(zip(*self.blocks(box), strict=True))
        if not blocks:
            return added
        for (y, x), rows in blocks.items():
            erase(rows, clip(box, 64 * y, 64 * x, 64))
        for key, rows in zip(*added, strict=True):
            blocks[key] = blocks[key] | rows if key in blocks else rows
        return Blocks(list(blocks), np.array(list(blocks.values()), np.uint64))

    def _write(self, positions: Ints, rows: Words) -> None:
        """Replace some blocks: in place if they are sure to fit, and otherwise in a new table."""
        table = self._table()
        most_tiles = table.counters[TILE_COUNT] + SIDES * len(rows)
        if not table.counters[FULL] and most_tiles < len(table.positions):
            tile_table.overwrite(table, positions, rows)
        elif len(rows):
            others = np.setdiff1d(self._tiles_in(None), self._find(positions))
            kept_positions, kept_rows = self._read(others)
            self._rebuild(np.vstack([kept_positions, positions]), np.vstack([kept_rows, rows]))


def _by_parity(words: Words) -> Words:
    """A view of a table's words that is indexed by tile, parity and word."""
    return words.reshape(-1, 2, BLOCK_WORDS)


def _clamp_to_int64(n: int) -> int:
    return min(max(n, -(2**63)), 2**63 - 1)


def _extent(origin: int, positions: Ints, masks: Ints) -> tuple[int, int]:
    """Where the live cells start and stop along one axis, given each tile's mask of them."""
    low = int(positions.min())
    high = int(positions.max())
    low_mask = int(np.bitwise_or.reduce(masks[positions == low]))
    high_mask = int(np.bitwise_or.reduce(masks[positions == high])) % 2**64
    lowest_bit = (low_mask & -low_mask).bit_length() - 1
    return 64 * (origin + low) + lowest_bit, 64 * (origin + high) + high_mask.bit_length()
