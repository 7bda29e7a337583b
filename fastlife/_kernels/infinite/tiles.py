"""The tile engine: an infinite plane as a hash table of blocks, good for chaotic patterns.

A tile is a block (see `blocks`) kept twice: once for even generations and once for odd ones. A
step overwrites the copy from two generations ago. If a tile and the cells just around it are what
they were two generations ago, that copy is already the answer. So a tile sleeps, at no cost, until
it or a neighbour's facing edge changes, and empty, still and period-2 regions all sleep.

Tiles link to their eight neighbours, and the table is consulted only to make a new one. Tile 0 is
always empty and stands in for every missing neighbour. Empty sleepers are freed whenever the
arrays fill up. Positions are 64-bit offsets from an origin, which is a Python int.
"""

from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels import tuning
from fastlife._kernels.circuits import Circuit, per_circuit, rule_table
from fastlife._kernels.machine import host
from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.jit import helper, inline, kernel, monotyped
from fastlife._kernels.machine.threads import Crew, for_crews, in_parallel, share, thread_count
from fastlife._kernels.machine.vector import aligned, lowest_bit, or_lanes, peek, poke, popcount
from fastlife._model.aliases import Box, Ints, Words
from fastlife._model.figures import brief, format_bytes
from fastlife._model.rule import Rule

from .blocks import NO_BLOCKS, PLACES, Blocks, Key, Line, clip, erase, step_block
from .quadtree import editing
from .quadtree.frozen import Tree

REACH = 1 << 62  # the farthest a tile may be placed from the origin, in tiles
_FOREVER = 1 << 60  # generations that only a plane which is all asleep can reach
TILE_BYTES = 2 * 1152 + 512  # at the worst moment: old arrays, new arrays and a copy between

# A tile links to the 3 × 3 tiles around it, row by row, and a set of those sides is 9 bits.
_SIDES, _SELF = 9, 4
_QUEUED, EDITED = 1, 2  # a tile's flags
TILES, AWAKE, CLOCK, WORK, FULL = range(5)  # the counters


class OutOfReach(MemoryError):
    """The pattern is spread too wide for 64-bit tile positions."""


class Pool(NamedTuple):
    """The tiles' arrays."""

    words: Words
    links: NDArray[np.int32]
    flags: NDArray[np.int32]
    positions: Ints
    table: NDArray[np.int32]
    queue: NDArray[np.int32]  # the tiles that are awake
    changes: NDArray[np.int32]  # for each of those, the sides that its last step must wake,
    woken: NDArray[np.int32]  # and the sides that are known to be awake already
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
        for side in range(_SIDES):
            other = s.table[_slot(s, y + side // 3 - 1, x + side % 3 - 1)]
            s.links[tile, side] = other
            if other:
                s.links[other, 8 - side] = tile
    return peek(s.table, slot)


@inline
def sides_of(columns: int, top: int, bottom: int) -> int:
    """The tiles that can see a change, given its columns overall and in the outer rows."""
    sides = 0
    for shift, bits in ((0, top), (3, columns), (6, bottom)):
        sides |= ((bits & 1) | (bits != 0) << 1 | (bits < 0) << 2) << shift
    return sides


@inline
def wake(s: Pool, tile: int, sides: int) -> None:
    """Queue the tiles on some sides of one, unless they are queued already."""
    while sides:
        side = lowest_bit(sides)
        sides &= sides - 1
        other = peek(s.links, tile * _SIDES + side)
        if not other:
            y, x = s.positions[tile, 0], s.positions[tile, 1]
            other = tile_at(s, y + side // 3 - 1, x + side % 3 - 1)
        flags, end = peek(s.flags, other), s.counters[AWAKE]
        poke(s.queue, end, other)
        poke(s.woken, end, 0)
        poke(s.flags, other, flags | _QUEUED)
        s.counters[AWAKE] = end + (~flags & _QUEUED)


@inline
def _line(s: Pool, link: int, parity: int) -> Line:
    at = 64 * parity
    west, middle, east = peek(s.links, link), peek(s.links, link + 1), peek(s.links, link + 2)
    return 128 * west + at, 128 * middle + at, 128 * east + at


@per_circuit
def _step_tiles(circuit: Circuit, s: Pool, start: int, stop: int) -> None:
    parity = s.counters[CLOCK] & 1
    for n in range(start, stop):
        tile = peek(s.queue, n)
        link, target = tile * _SIDES, 128 * tile + 64 * (1 - parity)
        around = _line(s, link, parity), _line(s, link + 3, parity), _line(s, link + 6, parity)
        top, bottom = peek(s.words, target), peek(s.words, target + 63)
        columns = or_lanes(step_block(s.words, around, target, circuit, False))
        sides = sides_of(columns, top ^ peek(s.words, target), bottom ^ peek(s.words, target + 63))
        poke(s.changes, n, sides)


@helper
def _step_share(part: int, parts: int, s: Pool, rule: Words) -> None:
    start, stop = share(s.counters[AWAKE], part, parts)
    _step_tiles(rule, s, start, stop)


@inline
def out_of_room(s: Pool) -> bool:
    """Whether nine more tiles might not fit. If so, only the current cells can be trusted."""
    if s.counters[TILES] + 9 >= len(s.links):
        s.counters[FULL] = True
    return bool(s.counters[FULL])


@inline
def _prune(s: Pool, stepped: int) -> None:
    """Drop from the queue those of the first tiles that the last step did not wake."""
    for n in range(stepped):
        # An edit breaks the link between a tile's two copies, so it takes two steps to sleep.
        tile = peek(s.queue, n)
        poke(s.flags, tile, _QUEUED if peek(s.flags, tile) & EDITED else 0)
    for n in range(stepped):
        for side in range(_SIDES):
            other = peek(s.links, peek(s.queue, n) * _SIDES + side)
            poke(s.flags, other, peek(s.flags, other) | peek(s.changes, n) >> side & _QUEUED)
    kept = 0
    for n in range(s.counters[AWAKE]):
        poke(s.queue, kept, peek(s.queue, n))
        poke(s.woken, kept, 0)
        kept += peek(s.flags, peek(s.queue, n))
    s.counters[AWAKE] = kept


@helper
def _requeue(s: Pool) -> None:
    """Finish a generation by queueing the tiles for the next.

    Stepping a sleeper is harmless, so sleepers are dropped only now and then. In between, the
    queue just grows, and a tile whose neighbours are awake already costs next to nothing here.
    """
    stepped = s.counters[AWAKE]
    for n in range(stepped):
        sides = peek(s.changes, n) & ~peek(s.woken, n)
        if sides:
            if out_of_room(s):
                return
            wake(s, peek(s.queue, n), sides)
            poke(s.woken, n, peek(s.woken, n) | sides)
    s.counters[CLOCK] += 1
    s.counters[WORK] += stepped
    if s.counters[CLOCK] % tuning.PRUNE_EVERY == 0:
        _prune(s, stepped)


@helper
def run_tiles(crew: Crew, s: Pool, generations: int, work: int, rule: Words) -> int:
    """Step until so many generations or tiles are done, or room runs out. Returns how many."""
    counters = s.counters
    first, enough = counters[CLOCK], counters[WORK] + work
    while counters[CLOCK] < first + generations and counters[WORK] < enough and counters[AWAKE]:
        in_parallel(crew, _step_share, (s, rule))
        _requeue(s)
        if counters[FULL]:
            break
    done = counters[CLOCK] - first
    if counters[FULL] or counters[AWAKE]:
        return done
    counters[CLOCK] += (generations - done) & 1  # everything sleeps, for good
    return generations


@for_crews
@monotyped
def _run(crew: Crew, s: Pool, generations: int, work: int, rule: Words) -> int:
    return run_tiles(crew, s, generations, work, rule)


@monotyped
def _find(s: Pool, positions: Ints, tiles: Ints) -> None:
    for n in range(len(tiles)):
        tiles[n] = s.table[_slot(s, positions[n, 0], positions[n, 1])]


@kernel
def _overwrite(s: Pool, positions: Ints, rows: Words) -> None:
    """Replace the current cells of some tiles, and wake whoever can see the difference."""
    clock = s.counters[CLOCK]
    for n in range(len(rows)):
        if out_of_room(s):
            return
        tile = tile_at(s, positions[n, 0], positions[n, 1])
        at, columns = 128 * tile + 64 * (clock & 1), 0
        top, bottom = peek(s.words, at), peek(s.words, at + 63)
        for row in range(64):
            columns |= peek(s.words, at + peek(PLACES, row)) ^ peek(rows, 64 * n + row)
            poke(s.words, at + peek(PLACES, row), peek(rows, 64 * n + row))
        sides = sides_of(columns, top ^ peek(s.words, at), bottom ^ peek(s.words, at + 63))
        s.flags[tile] |= EDITED if columns else 0
        wake(s, tile, sides)


@monotyped
def _survey(s: Pool, found: Ints) -> None:
    """For each tile: its population, and masks of the rows and the columns that have cells."""
    for tile in range(len(found)):
        at, population, rows, columns = 128 * tile + 64 * (s.counters[CLOCK] & 1), 0, 0, 0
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
        np.zeros((capacity, _SIDES), np.int32),
        np.zeros(capacity, np.int32),
        np.zeros((capacity, 2), np.int64),
        np.zeros(2 << capacity.bit_length(), np.int32),
        np.zeros(capacity, np.int32),
        np.zeros(capacity, np.int32),
        np.zeros(capacity, np.int32),
        np.array([1, 0, 0, 0, 0], np.int64),
    )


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
        return int(self._pool.counters[AWAKE])

    @property
    def block_count(self) -> int:
        """An upper bound on the blocks that have cells."""
        return int(self._pool.counters[TILES]) - 1

    def advance(self, generations: int, limit: int | None, effort: float = tuning.EFFORT) -> int:
        counters = self._pool.counters
        if counters[FULL]:
            stuck = counters[CLOCK] < 2  # freeing tiles did not help last time
            self._rebuild(*self._read(self._tiles_in(None)), 2 * len(self._pool.links) * stuck)
            counters = self._pool.counters
        work, threads = (
            int(counters[WORK]),
            thread_count(limit, self.awake // tuning.TILES_PER_THREAD),
        )
        most = min(generations, _FOREVER + (generations & 1))
        steps = int(effort / tuning.TILE_COST) + 1
        done = _run(threads, self._pool, most, steps, rule_table(self.rule))
        self.cost += (int(counters[WORK]) - work) * tuning.TILE_COST
        return generations if done == most else done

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
        parity = self._pool.counters[CLOCK] & 1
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
        if not pool.counters[FULL] and self.block_count + 9 * len(rows) + 1 < len(pool.links):
            _overwrite(pool, positions, rows)
        elif len(rows):
            others = np.setdiff1d(self._tiles_in(None), self._find(positions))
            kept_positions, kept_rows = self._read(others)
            self._rebuild(np.vstack([kept_positions, positions]), np.vstack([kept_rows, rows]))

    def tree(self) -> Tree:
        return editing.built([self.blocks()], max(self.budget, host.default_budget())).tree()

    def copy(self) -> "Tiles":
        twin = Tiles(self.rule, self.budget)
        twin._origin, twin._pool = self._origin, new_pool(len(self._pool.links))
        for new, old in zip(twin._pool, self._pool, strict=True):
            np.copyto(cast(Ints, new), cast(Ints, old))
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
