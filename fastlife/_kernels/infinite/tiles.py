"""The tile engine: an infinite plane as a hash table of blocks, good for chaotic patterns.

A tile is a block (see `blocks`), and only those that are awake are stepped (see `sleep`).

Tiles link to their eight neighbours, and the table is consulted only to make a new one. Tile 0 is
always empty and stands in for every missing neighbour. Empty sleepers are freed whenever the
arrays fill up. Positions are 64-bit offsets from an origin, which is a Python int.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels import sleep, tuning
from fastlife._kernels.circuits import Circuit, per_circuit, rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import helper, inline, kernel, monotyped
from fastlife._kernels.machine.threads import Crew, for_crews, in_parallel, share, thread_count
from fastlife._kernels.machine.vector import (
    LANES,
    aligned,
    lowest_bit,
    or_lanes,
    peek,
    poke,
    popcount,
    splat,
)
from fastlife._kernels.sleep import AWAKE, CLOCK, SIDES, WORK, Roster, sides_of
from fastlife._kernels.tally import (
    DUE,
    PAGE,
    Ledger,
    Tally,
    Watch,
    count_run,
    enter,
    new_ledger,
    note_awake,
    run_of,
    turn_page,
)
from fastlife._model.aliases import Array, Box, Ints, Words
from fastlife._model.figures import brief, format_bytes
from fastlife._model.rule import Rule

from .blocks import NO_BLOCKS, PLACES, Blocks, Key, Line, clip, erase, step_block
from .quadtree import editing
from .quadtree.frozen import Tree

REACH = 1 << 62  # the farthest a tile may be placed from the origin, in tiles
_FOREVER = 1 << 60  # generations that only a plane which is all asleep can reach
TILE_BYTES = 2 * 1152 + 512  # at the worst moment: old arrays, new arrays and a copy between

TILES, FULL = range(2)  # the counters


class OutOfReach(MemoryError):
    """The pattern is spread too wide for 64-bit tile positions."""


class Pool(NamedTuple):
    """The tiles' arrays."""

    words: Words
    positions: Ints
    table: NDArray[np.int32]
    roster: Roster
    counters: Ints


@inline
def _slot(s: Pool, y: int, x: int) -> int:
    """The table slot that holds a position's tile, or would."""
    slot = draw(draw(y, 0), x) & (s.table.size - 1)
    while s.table[slot]:
        if s.positions[s.table[slot], 0] == y and s.positions[s.table[slot], 1] == x:
            break
        slot = (slot + 1) & (s.table.size - 1)
    return slot


@helper
def tile_at(s: Pool, y: int, x: int) -> int:
    """The tile at a position, made and linked if it is new."""
    slot = _slot(s, y, x)
    if not s.table[slot]:
        s.table[slot] = tile = s.counters[TILES]
        s.counters[TILES] += 1
        s.positions[tile, 0], s.positions[tile, 1] = y, x
        for side in range(SIDES):
            other = s.table[_slot(s, y + side // 3 - 1, x + side % 3 - 1)]
            s.roster.links[tile, side] = other
            if other:
                s.roster.links[other, 8 - side] = tile
    return peek(s.table, slot)


@inline
def _surround(s: Pool, tile: int, sides: int) -> None:
    """Make any tiles that are missing on some sides of one."""
    while sides:
        side = lowest_bit(sides)
        sides &= sides - 1
        if not peek(s.roster.links, tile * SIDES + side):
            tile_at(s, s.positions[tile, 0] + side // 3 - 1, s.positions[tile, 1] + side % 3 - 1)


@inline
def note_edit(s: Pool, tile: int, sides: int) -> None:
    """Wake the sides that can see an edit."""
    _surround(s, tile, sides)
    sleep.note_edit(s.roster, tile, sides)


@inline
def current(s: Pool, tile: int) -> int:
    """The index of a tile's cells as they are now."""
    return 128 * tile + 64 * int(s.roster.counters[CLOCK] & 1)


@inline
def _line(s: Pool, link: int, parity: int) -> Line:
    at, links = 64 * parity, s.roster.links
    west, middle, east = peek(links, link), peek(links, link + 1), peek(links, link + 2)
    return 128 * west + at, 128 * middle + at, 128 * east + at


@per_circuit
def _step_tiles(circuit: Circuit, s: Pool, start: int, stop: int) -> None:
    parity = s.roster.counters[CLOCK] & 1
    for n in range(start, stop):
        tile = peek(s.roster.queue, n)
        link, target = tile * SIDES, 128 * tile + 64 * (1 - parity)
        around = _line(s, link, parity), _line(s, link + 3, parity), _line(s, link + 6, parity)
        top, bottom = peek(s.words, target), peek(s.words, target + 63)
        columns = or_lanes(step_block(s.words, around, target, circuit, False))
        sides = sides_of(columns, top ^ peek(s.words, target), bottom ^ peek(s.words, target + 63))
        poke(s.roster.changes, n, sides)


@helper
def _step_share(part: int, parts: int, s: Pool, rule: Words) -> None:
    start, stop = share(s.roster.counters[AWAKE], part, parts)
    _step_tiles(rule, s, start, stop)


@inline
def out_of_room(s: Pool) -> bool:
    """Whether nine more tiles might not fit. If so, only the current cells can be trusted."""
    if s.counters[TILES] + 9 >= len(s.positions):
        s.counters[FULL] = True
    return bool(s.counters[FULL])


@inline
def _make_room(s: Pool) -> bool:
    """Make the tiles that the last step wakes, if they fit."""
    for n in range(s.roster.counters[AWAKE]):
        sides = sleep.sides_to_wake(s.roster, n)
        if sides:
            if out_of_room(s):
                return False
            _surround(s, peek(s.roster.queue, n), sides)
    return True


@helper
def run_tiles(crew: Crew, s: Pool, generations: int, work: int, rule: Words) -> int:
    """Step until so many generations or tiles are done, or room runs out. Returns how many."""
    counters = s.roster.counters
    first, enough = counters[CLOCK], counters[WORK] + work
    while counters[CLOCK] < first + generations and counters[WORK] < enough and counters[AWAKE]:
        in_parallel(crew, _step_share, (s, rule))
        if not _make_room(s):
            break
        sleep.finish_generation(s.roster)
    done = counters[CLOCK] - first
    if s.counters[FULL] or counters[AWAKE]:
        return done
    counters[CLOCK] += (generations - done) & 1  # everything sleeps, for good
    return generations


@for_crews
@monotyped
def _run(crew: Crew, s: Pool, generations: int, work: int, rule: Words) -> int:
    return run_tiles(crew, s, generations, work, rule)


@for_crews
@monotyped
def _watch(crew: Crew, s: Pool, ledger: Ledger, w: Watch, work: int, rule: Words) -> int:
    """As `run_tiles`, in whole intervals. One that runs out of room is left unfinished."""
    enough = s.roster.counters[WORK] + work
    for sample in range(1 - w.fresh, w.samples):
        for _ in range(w.every if sample else 0):
            note_awake(ledger, s.roster)
            if not run_tiles(crew, s, 1, work, rule):
                return (sample - 1) * w.every
        page = ledger.totals[PAGE]
        for tile in ledger.due[: ledger.totals[DUE]]:
            cells, copy = address_of(s.words, current(s, tile)), 128 * tile
            run = run_of(w, cells, copy + 64 - 64 * page, copy + 64 * page, LANES, 64 // LANES)
            enter(ledger, tile, count_run(run, splat(-1)))
        turn_page(ledger, w, sample)
        if s.roster.counters[WORK] >= enough:
            break
    return sample * w.every


@monotyped
def _find(s: Pool, positions: Ints, tiles: Ints) -> None:
    for n in range(len(tiles)):
        tiles[n] = s.table[_slot(s, positions[n, 0], positions[n, 1])]


@kernel
def _overwrite(s: Pool, positions: Ints, rows: Words) -> None:
    """Replace the current cells of some tiles, and wake whoever can see the difference."""
    for n in range(len(rows)):
        if out_of_room(s):
            return
        tile = tile_at(s, positions[n, 0], positions[n, 1])
        at, columns = current(s, tile), 0
        top, bottom = peek(s.words, at), peek(s.words, at + 63)
        for row in range(64):
            columns |= peek(s.words, at + peek(PLACES, row)) ^ peek(rows, 64 * n + row)
            poke(s.words, at + peek(PLACES, row), peek(rows, 64 * n + row))
        sides = sides_of(columns, top ^ peek(s.words, at), bottom ^ peek(s.words, at + 63))
        note_edit(s, tile, sides)


@monotyped
def _survey(s: Pool, found: Ints) -> None:
    """For each tile: its population, and masks of the rows and the columns that have cells."""
    for tile in range(len(found)):
        at, population, rows, columns = current(s, tile), 0, 0, 0
        for row in range(64):
            word = peek(s.words, at + peek(PLACES, row))
            population += popcount(word)
            rows |= int(word != 0) << row
            columns |= word
        found[tile, 0], found[tile, 1], found[tile, 2] = population, rows, columns


def new_pool(capacity: int) -> Pool:
    """A pool with only the empty tile."""
    return Pool(
        aligned(128 * capacity),
        np.zeros((capacity, 2), np.int64),
        np.zeros(2 << capacity.bit_length(), np.int32),
        sleep.new_roster(capacity),
        np.array([1, 0], np.int64),
    )


def _arrays(s: Pool) -> tuple[Array, ...]:
    return s.words, s.positions, s.table, *s.roster, s.counters


class Tiles:
    """An `Engine` made of tiles."""

    name = "tiles"

    def __init__(self, rule: Rule, budget: int) -> None:
        self.rule, self.budget = rule, budget
        self.cost = 0.0
        self._origin: Key = (0, 0)
        self._pool = new_pool(1)
        self._pool.counters[FULL] = True

    @property
    def awake(self) -> int:
        """How many tiles the next generation will step."""
        return int(self._pool.roster.counters[AWAKE])

    @property
    def block_count(self) -> int:
        """An upper bound on the blocks that have cells."""
        return int(self._pool.counters[TILES]) - 1

    def advance(self, generations: int, limit: int | None, effort: float = tuning.EFFORT) -> int:
        if self._pool.counters[FULL]:
            stuck = self._pool.roster.counters[CLOCK] < 2  # freeing tiles did not help last time
            least = 2 * len(self._pool.positions) * stuck
            self._rebuild(*self._read(self._tiles_in(None)), least)
        counters = self._pool.roster.counters
        work, threads = (
            int(counters[WORK]),
            thread_count(limit, self.awake // tuning.TILES_PER_THREAD),
        )
        most = min(generations, _FOREVER + (generations & 1))
        steps = int(effort / tuning.TILE_COST) + 1
        done = _run(threads, self._pool, most, steps, rule_table(self.rule))
        self.cost += (int(counters[WORK]) - work) * tuning.TILE_COST
        return generations if done == most else done

    def advance_counting(self, generations: int, limit: int | None, tally: Tally) -> int:
        """As `advance`, by whole intervals. Returns 0 if those are long, or there is no room."""
        pool, counters = self._pool, self._pool.roster.counters
        cost = (self.awake + 1) * tuning.TILE_COST / tuning.EFFORT * tuning.UPDATES_PER_CALL
        if pool.counters[FULL] or not tuning.is_short(tally.every, cost):
            return 0
        batch = tally.whole(tuning.pace(int(cost), generations))
        watch = tally.open(pool, int(counters[CLOCK]), batch, 1, pool.words.size)
        if watch.fresh:
            tally.ledger, tally.seen[:] = new_ledger(len(pool.positions), self.block_count + 1), 0
        work, steps = int(counters[WORK]), int(tuning.EFFORT / tuning.TILE_COST)
        threads = thread_count(limit, self.awake // tuning.TILES_PER_THREAD)
        done = _watch(threads, pool, tally.ledger, watch, steps, rule_table(self.rule))
        tally.close(done)
        self.cost += (int(counters[WORK]) - work) * tuning.TILE_COST
        if pool.counters[FULL]:  # back to the last sample
            last = tally.seen[: pool.words.size].reshape(-1, 2, 64)[
                :, 1 - tally.ledger.totals[PAGE]
            ]
            pool.words.reshape(-1, 2, 64)[:, counters[CLOCK] & 1] = last
        return done

    def _rebuild(self, positions: Ints, rows: Words, least: int = 0) -> None:
        """Start again from these cells alone, with room to grow."""
        most = self.budget // TILE_BYTES
        capacity = max(tuning.FIRST_TILES, 3 * len(rows), int(least))
        while len(rows) < most and least < 2 * most:
            capacity = min(capacity, most)
            pool = new_pool(capacity)
            _overwrite(pool, positions, rows)
            if not pool.counters[FULL] and pool.counters[TILES] < 0.9 * capacity:
                self._pool = pool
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
        tiles = np.arange(1, self.block_count + 1, dtype=np.int64)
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
        _find(self._pool, positions, tiles)
        return tiles

    def _read(self, tiles: Ints) -> tuple[Ints, Words]:
        """The positions and rows of those of the tiles that have cells."""
        parity = self._pool.roster.counters[CLOCK] & 1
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
            _overwrite(pool, positions, rows)
        elif len(rows):
            others = np.setdiff1d(self._tiles_in(None), self._find(positions))
            kept_positions, kept_rows = self._read(others)
            self._rebuild(np.vstack([kept_positions, positions]), np.vstack([kept_rows, rows]))

    def tree(self) -> Tree:
        return editing.built([self.blocks()], max(self.budget, host.default_budget())).tree()

    def copy(self) -> "Tiles":
        twin = Tiles(self.rule, self.budget)
        twin._origin, twin._pool = self._origin, new_pool(len(self._pool.positions))
        for new, old in zip(_arrays(twin._pool), _arrays(self._pool), strict=True):
            np.copyto(new, old)
        return twin

    def _survey(self) -> Ints:
        found = np.empty((self.block_count + 1, 3), np.int64)
        _survey(self._pool, found)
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
