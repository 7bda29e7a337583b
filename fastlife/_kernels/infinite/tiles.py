"""The tile engine: an infinite plane as a `pool` of blocks, good for chaotic patterns.

Empty sleepers are freed whenever the pool fills up. Positions are 64-bit offsets from an origin,
which is a Python int. A long run on one thread is a `sprint`, for as long as that is cheaper.
"""

import math

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.counting import (
    PARITY,
    Sampler,
    new_count_cache,
)
from fastlife._kernels.machine import backoff, host
from fastlife._kernels.machine.threads import thread_count
from fastlife._kernels.sleep import AWAKE, CLOCK, WORK
from fastlife._model.aliases import Box, Ints, Words
from fastlife._model.formatting import brief, format_bytes
from fastlife._model.rule import Rule

from . import tuning
from .array_run import Sprint, plots_for
from .blocks import NO_BLOCKS, PLACES, Blocks, Key, clip, erase
from .quadtree import editing
from .quadtree.frozen import Tree
from .tile_array import PLOT_BYTES
from .tile_table import (
    FULL,
    TILES,
    Pool,
    arrays_of,
    find_tiles,
    new_pool,
    overwrite,
    step_pool,
    survey,
    watch_pool,
)

REACH = 1 << 62  # the farthest a tile may be placed from the origin, in tiles
_FOREVER = 1 << 60  # generations that only a plane which is all asleep can reach
TILE_BYTES = 2 * 1152 + 512  # at the worst moment: old arrays, new arrays and a copy between


class OutOfReach(MemoryError):
    """The pattern is spread too wide for 64-bit tile positions."""


class Tiles:
    """An `Engine` made of tiles."""

    name = "tiles"

    def __init__(self, rule: Rule, budget: int) -> None:
        self.rule, self.budget = rule, budget
        self.cost = 0.0
        self._origin: Key = (0, 0)
        self._resting = new_pool(1)
        self._resting.counters[FULL] = True
        self._sprint: Sprint | None = None
        self._next_sprint = 0.0  # the cost before which none is tried

    @property
    def _pool(self) -> Pool:
        """The tiles, brought up to date."""
        if self._sprint:
            self._rebuild(*self._sprint.tiles())
        return self._resting

    @property
    def _awake(self) -> int:
        return int(self._resting.active_list.counters[AWAKE])

    @property
    def price(self) -> float:
        """What the next generation will cost."""
        return self._sprint.price if self._sprint else self._awake * tuning.TILE_COST

    @property
    def block_count(self) -> int:
        """About how many blocks have cells; no fewer, except during a sprint."""
        return int(self._resting.counters[TILES]) - 1

    def _threads(self, limit: int | None) -> int:
        return thread_count(backoff.current_limit(limit), self._awake // tuning.TILES_PER_THREAD)

    def advance(self, generations: int, limit: int | None, effort: float = tuning.EFFORT) -> int:
        if done := self._advance_sprinting(generations, limit, effort):
            return done
        if self._pool.counters[FULL]:
            stuck = (
                self._pool.active_list.counters[CLOCK] < 2
            )  # freeing tiles did not help last time
            least = 2 * len(self._pool.positions) * stuck
            self._rebuild(*self._read(self._tiles_in(None)), least)
        counters, effort = (
            self._pool.active_list.counters,
            effort / slowness(self.rule, loops.TILES),
        )
        work, steps = int(counters[WORK]), int(effort / tuning.TILE_COST) + 1
        most = min(generations, _FOREVER + (generations & 1))
        done = step_pool(self._threads(limit), self._pool, most, steps, self._table(most, steps))
        self.cost += (int(counters[WORK]) - work) * tuning.TILE_COST
        return generations if done == most else done

    def _advance_sprinting(self, generations: int, limit: int | None, effort: float) -> int:
        if not self._sprint and generations >= tuning.SHORTEST_SPRINT and self._threads(limit) == 1:
            self._consider_sprint(generations, effort)
        if not self._sprint:
            return 0
        done, cost = self._sprint.advance(generations, effort)
        self.cost += cost
        self._sprint.credit += min(done, _FOREVER) * self._awake * tuning.TILE_COST - cost
        if self._sprint.credit < 0:
            self._next_sprint = max(self._next_sprint, 4 * self.cost)
        if self._sprint.is_over or self._sprint.credit < 0:
            self._rebuild(*self._sprint.tiles())
        return done

    def _consider_sprint(self, generations: int, effort: float) -> None:
        """Start one if it fits, and if the run is long enough to repay moving there and back."""
        affordable = min(
            self.price * min(generations, _FOREVER) / tuning.SPRINT_PATIENCE, effort + self.cost
        )
        moving = tuning.SWITCH_COST + self.block_count * tuning.MOVE_COST
        moving //= 1 if self.rule.is_life_like else 2  # whose generations cost more than is counted
        if self.cost < self._next_sprint or moving > affordable:
            return
        positions, rows = self._read(self._tiles_in(None))
        plots = math.prod(plots_for(positions, generations)) if len(rows) else 0
        self._next_sprint = self.cost + 4 * moving
        fits = plots * (PLOT_BYTES + TILE_BYTES) <= self.budget  # whatever it then becomes
        if 0 < plots <= tuning.MOST_PLOTS and fits and plots * tuning.PLOT_COST < affordable:
            self._sprint = Sprint(self.rule, positions, rows, generations, moving)

    def advance_counting(self, generations: int, limit: int | None, sampler: Sampler) -> int:
        """As `advance`, by whole intervals. Returns 0 if those are long, or there is no room."""
        pool, counters = self._pool, self._pool.active_list.counters
        cost = (self._awake + 1) * tuning.TILE_COST / tuning.EFFORT * pacing.UPDATES_PER_CALL
        if pool.counters[FULL] or not pacing.is_short(sampler.every, cost):
            return 0
        batch = sampler.whole(pacing.steps_per_call(int(cost), generations))
        watch = sampler.open(pool, int(counters[CLOCK]), batch, 1, pool.words.size)
        if watch.fresh:
            sampler.count_cache, sampler.seen[:] = (
                new_count_cache(len(pool.positions), self.block_count + 1),
                0,
            )
        work, steps = int(counters[WORK]), int(tuning.EFFORT / tuning.TILE_COST)
        threads = self._threads(limit)
        done = watch_pool(
            threads, pool, sampler.count_cache, watch, steps, self._table(batch, steps)
        )
        sampler.close(done)
        self.cost += (int(counters[WORK]) - work) * tuning.TILE_COST
        if pool.counters[FULL]:  # back to the last sample
            last = sampler.seen[: pool.words.size].reshape(-1, 2, 64)[
                :, 1 - sampler.count_cache.totals[PARITY]
            ]
            pool.words.reshape(-1, 2, 64)[:, counters[CLOCK] & 1] = last
        return done

    def _table(self, generations: int, steps: int) -> Words:
        return rule_table(self.rule, loops.TILES, 64 * 64 * min(generations * self._awake, steps))

    def _rebuild(self, positions: Ints, rows: Words, least: int = 0) -> None:
        """Start again from these cells alone, with room to grow."""
        most = self.budget // TILE_BYTES
        capacity = max(tuning.FIRST_TILES, 3 * len(rows), int(least))
        while len(rows) < most and least < 2 * most:
            capacity = min(capacity, most)
            pool = new_pool(capacity)
            overwrite(pool, positions, rows)
            if not pool.counters[FULL] and pool.counters[TILES] < 0.9 * capacity:
                self._resting, self._sprint = pool, None
                return
            if capacity == most:
                break
            capacity *= 2
        raise self.out_of_memory(len(rows))

    def out_of_memory(self, tiles: int) -> MemoryError:
        """The error for a pattern with too many tiles."""
        count, budget = brief(tiles), format_bytes(self.budget)
        return MemoryError(f"{count} tiles and their surroundings exceed max_memory, {budget}")

    def _tiles_in(self, box: Box | None) -> Ints:
        tiles = np.arange(1, self._pool.counters[TILES], dtype=np.int64)
        if box is None:
            return tiles
        y, x = self._origin
        edges = (box[0] >> 6) - y, (box[1] >> 6) - x, (box[2] - 1 >> 6) - y, (box[3] - 1 >> 6) - x
        clipped = [min(max(n, -(2**63)), 2**63 - 1) for n in edges]
        low, high = np.array(clipped, np.int64).reshape(2, 2)
        if edges[:2] == edges[2:]:
            return (found := self._find(low[None].copy()))[found > 0]
        positions = self._pool.positions[tiles]
        return tiles[((positions >= low) & (positions <= high)).all(axis=1)]

    def _find(self, positions: Ints) -> Ints:
        tiles = np.empty(len(positions), np.int64)
        find_tiles(self._pool, positions, tiles)
        return tiles

    def _read(self, tiles: Ints) -> tuple[Ints, Words]:
        """The positions and rows of those of the tiles that have cells."""
        parity = self._pool.active_list.counters[CLOCK] & 1
        rows = self._pool.words.reshape(-1, 2, 64)[tiles, parity]
        alive = rows.any(axis=1)
        return self._pool.positions[tiles[alive]], rows[alive].take(PLACES, axis=1)

    def blocks(self, box: Box | None = None) -> Blocks:
        positions, rows = self._read(self._tiles_in(box))
        top, left = self._origin
        return Blocks([(top + y, left + x) for y, x in positions.tolist()], rows)

    def edit(self, box: Box | None, added: Blocks) -> None:
        if added.keys and not self.block_count:
            self._origin = added.keys[0]
        top, left = self._origin
        rows = dict(zip(*(self.blocks(box) if box else NO_BLOCKS), strict=True))
        if box:
            for (y, x), block in rows.items():
                erase(block, clip(box, 64 * y, 64 * x, 64))
        words = added.words
        if rows:
            for key, block in zip(*added, strict=True):
                rows[key] = rows[key] | block if key in rows else block
            words = np.array(list(rows.values()), np.uint64)
        offsets = [(y - top, x - left) for y, x in rows or added.keys]
        if any(abs(y) > REACH or abs(x) > REACH for y, x in offsets):
            raise OutOfReach("the pattern is more than 2^68 cells across")
        self._write(np.array(offsets, np.int64).reshape(-1, 2), words)

    def _write(self, positions: Ints, rows: Words) -> None:
        pool = self._pool
        if not pool.counters[FULL] and self.block_count + 9 * len(rows) + 1 < len(pool.positions):
            overwrite(pool, positions, rows)
        elif len(rows):
            others = np.setdiff1d(self._tiles_in(None), self._find(positions))
            kept_positions, kept_rows = self._read(others)
            self._rebuild(np.vstack([kept_positions, positions]), np.vstack([kept_rows, rows]))

    def tree(self) -> Tree:
        return editing.built([self.blocks()], max(self.budget, host.default_budget())).tree()

    def copy(self) -> "Tiles":
        twin = Tiles(self.rule, self.budget)
        twin._origin, twin._resting = self._origin, new_pool(len(self._pool.positions))
        for new, old in zip(arrays_of(twin._pool), arrays_of(self._pool), strict=True):
            np.copyto(new, old)
        return twin

    def _survey(self) -> Ints:
        found = np.empty((self._pool.counters[TILES], 3), np.int64)
        survey(self._pool, found)
        return found

    @property
    def population(self) -> int:
        return int(self._survey()[:, 0].sum())

    @property
    def bounds(self) -> Box | None:
        found = self._survey()
        alive = np.flatnonzero(found[:, 0])
        if not alive.size:
            return None
        starts, stops = [], []
        for axis, origin in enumerate(self._origin):
            positions, masks = self._pool.positions[alive, axis], found[alive, axis + 1]
            low, high = int(positions.min()), int(positions.max())
            first = int(np.bitwise_or.reduce(masks[positions == low]))
            last = int(np.bitwise_or.reduce(masks[positions == high])) % 2**64
            starts.append(64 * (origin + low) + (first & -first).bit_length() - 1)
            stops.append(64 * (origin + high) + last.bit_length())
        return starts[0], starts[1], stops[0], stops[1]
