"""A pool of tiles, and the kernels that step, count and edit them.

A tile is a block (see `blocks`), and only those that are awake are stepped (see `sleep`).

Tiles link to their eight neighbours, and a hash table is consulted only to make a new one. Tile 0
is always empty and stands in for every missing neighbour.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels import sleep
from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import Circuit
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.counting import (
    DUE,
    PARITY,
    CountCache,
    Sampling,
    count_run,
    enter,
    finish_sample,
    note_awake,
    run_of,
)
from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import helper, inline, kernel, typed_once
from fastlife._kernels.machine.threads import Team, chunk_range, for_teams, in_parallel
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
from fastlife._kernels.sleep import AWAKE, CLOCK, SIDES, WORK, ActiveList, sides_of
from fastlife._model.aliases import Array, Ints, Words

from .blocks import PLACES, Rank, step_block

TILES, FULL = range(2)  # the counters


class Pool(NamedTuple):
    """The tiles' arrays."""

    words: Words
    positions: Ints
    table: NDArray[np.int32]
    active_list: ActiveList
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
            s.active_list.links[tile, side] = other
            if other:
                s.active_list.links[other, 8 - side] = tile
    return peek(s.table, slot)


@inline
def _surround(s: Pool, tile: int, sides: int) -> None:
    """Make any tiles that are missing on some sides of one."""
    while sides:
        side = lowest_bit(sides)
        sides &= sides - 1
        if not peek(s.active_list.links, tile * SIDES + side):
            tile_at(s, s.positions[tile, 0] + side // 3 - 1, s.positions[tile, 1] + side % 3 - 1)


@inline
def note_edit(s: Pool, tile: int, sides: int) -> None:
    """Wake the sides that can see an edit."""
    _surround(s, tile, sides)
    sleep.note_edit(s.active_list, tile, sides)


@inline
def current(s: Pool, tile: int) -> int:
    """The index of a tile's cells as they are now."""
    return 128 * tile + 64 * int(s.active_list.counters[CLOCK] & 1)


@inline
def _rank(s: Pool, link: int, parity: int) -> Rank:
    at, links = 64 * parity, s.active_list.links
    west, middle, east = peek(links, link), peek(links, link + 1), peek(links, link + 2)
    return 128 * west + at, 128 * middle + at, 128 * east + at


@per_circuit(loops.TILES)
def _step_tiles(circuit: Circuit, s: Pool, start: int, stop: int) -> None:
    parity = s.active_list.counters[CLOCK] & 1
    for n in range(start, stop):
        tile = peek(s.active_list.queue, n)
        link, target = tile * SIDES, 128 * tile + 64 * (1 - parity)
        around = _rank(s, link, parity), _rank(s, link + 3, parity), _rank(s, link + 6, parity)
        top, bottom = peek(s.words, target), peek(s.words, target + 63)
        columns = or_lanes(step_block(s.words, around, target, circuit, False, 64))
        sides = sides_of(columns, top ^ peek(s.words, target), bottom ^ peek(s.words, target + 63))
        poke(s.active_list.changes, n, sides)


@helper
def _step_share(part: int, parts: int, s: Pool, rule: Words) -> None:
    start, stop = chunk_range(s.active_list.counters[AWAKE], part, parts)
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
    for n in range(s.active_list.counters[AWAKE]):
        sides = sleep.sides_to_wake(s.active_list, n)
        if sides:
            if out_of_room(s):
                return False
            _surround(s, peek(s.active_list.queue, n), sides)
    return True


@helper
def run_tiles(team: Team, s: Pool, generations: int, work: int, rule: Words) -> int:
    """Step until so many generations or tiles are done, or room runs out. Returns how many."""
    counters = s.active_list.counters
    first, enough = counters[CLOCK], counters[WORK] + work
    while counters[CLOCK] < first + generations and counters[WORK] < enough and counters[AWAKE]:
        in_parallel(team, _step_share, (s, rule))
        if not _make_room(s):
            break
        sleep.finish_generation(s.active_list)
    done = counters[CLOCK] - first
    if s.counters[FULL] or counters[AWAKE]:
        return done
    counters[CLOCK] += (generations - done) & 1  # everything sleeps, for good
    return generations


@for_teams
@typed_once
def step_pool(team: Team, s: Pool, generations: int, work: int, rule: Words) -> int:
    """`run_tiles`, from Python."""
    return run_tiles(team, s, generations, work, rule)


@for_teams
@typed_once
def watch_pool(
    team: Team, s: Pool, count_cache: CountCache, w: Sampling, work: int, rule: Words
) -> int:
    """As `run_tiles`, in whole intervals. One that runs out of room is left unfinished."""
    enough = s.active_list.counters[WORK] + work
    for sample in range(1 - w.fresh, w.samples):
        for _ in range(w.every if sample else 0):
            note_awake(count_cache, s.active_list)
            if not run_tiles(team, s, 1, work, rule):
                return (sample - 1) * w.every
        page = count_cache.totals[PARITY]
        for tile in count_cache.due[: count_cache.totals[DUE]]:
            cells, copy = address_of(s.words, current(s, tile)), 128 * tile
            run = run_of(w, cells, copy + 64 - 64 * page, copy + 64 * page, LANES, 64 // LANES)
            enter(count_cache, tile, count_run(run, splat(-1)))
        finish_sample(count_cache, w, sample)
        if s.active_list.counters[WORK] >= enough:
            break
    return sample * w.every


@typed_once
def find_tiles(s: Pool, positions: Ints, tiles: Ints) -> None:
    """Write the tile at each position, or 0."""
    for n in range(len(tiles)):
        tiles[n] = s.table[_slot(s, positions[n, 0], positions[n, 1])]


@kernel
def overwrite(s: Pool, positions: Ints, rows: Words) -> None:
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


@typed_once
def survey(s: Pool, found: Ints) -> None:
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
        sleep.new_active_list(capacity),
        np.array([1, 0], np.int64),
    )


def arrays_of(s: Pool) -> tuple[Array, ...]:
    """All that a pool is made of."""
    return s.words, s.positions, s.table, *s.active_list, s.counters
