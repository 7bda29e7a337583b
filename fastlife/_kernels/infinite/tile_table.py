"""Tiles of 64 × 64 cells in a hash table, and the kernels that step, count and edit them.

A tile is two interleaved blocks (see `blocks`), one for even generations and one for odd ones.
Only the tiles that are awake are stepped (see `sleep`).

Tiles are numbered in the order in which they are made. Each links to its eight neighbours, so
stepping consults the hash table only to make a new one. Tile 0 is always empty, and stands in for
every missing neighbour. Nothing here frees a tile: when the table is full, its owner builds
another.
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
from fastlife._kernels.machine.scalars import lowest_bit, peek, poke, popcount
from fastlife._kernels.machine.threads import Team, chunk_range, for_teams, in_parallel
from fastlife._kernels.machine.vector import LANES, aligned, or_lanes, splat
from fastlife._kernels.sleep import AWAKE, CLOCK, SIDES, WORK, ActiveList, sides_of
from fastlife._model.aliases import Array, Ints, Words

from .blocks import BLOCK_WORDS, WITH_NEIGHBOURS, WORD_OF_ROW, BlockRow, step_block

TILE_WORDS = 2 * BLOCK_WORDS
LAST_ROW = BLOCK_WORDS - 1

# The counters.
TILE_COUNT = 0  # including tile 0
FULL = 1  # whether room has run out, after which only the current cells can be trusted

# The columns of what `summarise` writes for each tile.
POPULATION = 0
ROW_MASK = 1  # a bit for each row that has live cells
COLUMN_MASK = 2
SUMMARY_SIZE = 3


class TileTable(NamedTuple):
    """The tiles' arrays."""

    words: Words
    positions: Ints  # each tile's (y, x)
    slots: NDArray[np.int32]  # the hash table, with linear probing: a tile's number, or 0
    active_list: ActiveList
    counters: Ints


def new_tile_table(capacity: int) -> TileTable:
    """A table that holds only the empty tile."""
    return TileTable(
        words=aligned(TILE_WORDS * capacity),
        positions=np.zeros((capacity, 2), np.int64),
        slots=np.zeros(2 << capacity.bit_length(), np.int32),
        active_list=sleep.new_active_list(capacity),
        counters=np.array([1, False], np.int64),
    )


def arrays_of(table: TileTable) -> tuple[Array, ...]:
    """Every array that a table is made of."""
    return table.words, table.positions, table.slots, *table.active_list, table.counters


# Finding and making tiles


@inline
def _slot_of(table: TileTable, y: int, x: int) -> int:
    """The slot that holds a position's tile, or that would hold it."""
    mask = table.slots.size - 1
    slot = draw(draw(y, 0), x) & mask
    while table.slots[slot]:
        tile = table.slots[slot]
        if table.positions[tile, 0] == y and table.positions[tile, 1] == x:
            break
        slot = (slot + 1) & mask
    return slot


@helper
def tile_at(table: TileTable, y: int, x: int) -> int:
    """The tile at a position. A new one is made and linked, and the caller must have room."""
    slot = _slot_of(table, y, x)
    if not table.slots[slot]:
        tile = table.counters[TILE_COUNT]
        table.slots[slot] = tile
        table.counters[TILE_COUNT] += 1
        table.positions[tile, 0] = y
        table.positions[tile, 1] = x
        for side in range(SIDES):
            neighbour = table.slots[_slot_of(table, y + side // 3 - 1, x + side % 3 - 1)]
            table.active_list.links[tile, side] = neighbour
            if neighbour:
                opposite = SIDES - 1 - side
                table.active_list.links[neighbour, opposite] = tile
    return peek(table.slots, slot)


@inline
def _make_neighbours(table: TileTable, tile: int, sides: int) -> None:
    """Make any tiles that are missing on some sides of one."""
    while sides:
        side = lowest_bit(sides)
        sides &= sides - 1
        if not peek(table.active_list.links, tile * SIDES + side):
            y = table.positions[tile, 0] + side // 3 - 1
            x = table.positions[tile, 1] + side % 3 - 1
            tile_at(table, y, x)


@inline
def out_of_room(table: TileTable) -> bool:
    """Whether a tile and its neighbours might not fit. If so, the table is marked `FULL`."""
    if table.counters[TILE_COUNT] + SIDES >= len(table.positions):
        table.counters[FULL] = True
    return bool(table.counters[FULL])


@inline
def current_block(table: TileTable, tile: int) -> int:
    """The index of the first word of a tile's cells, as they are in this generation."""
    parity = int(table.active_list.counters[CLOCK] & 1)
    return TILE_WORDS * tile + BLOCK_WORDS * parity


@typed_once
def find_tiles(table: TileTable, positions: Ints, tiles: Ints) -> None:
    """Write the number of the tile at each position, or 0 if there is none."""
    for n in range(len(tiles)):
        tiles[n] = table.slots[_slot_of(table, positions[n, 0], positions[n, 1])]


# Stepping


@inline
def _linked_blocks(table: TileTable, link: int, parity: int) -> BlockRow:
    """The blocks that three consecutive links lead to."""
    links = table.active_list.links
    offset = BLOCK_WORDS * parity
    west = TILE_WORDS * peek(links, link) + offset
    middle = TILE_WORDS * peek(links, link + 1) + offset
    east = TILE_WORDS * peek(links, link + 2) + offset
    return BlockRow(west, middle, east)


@per_circuit(loops.PLANE_TILES)
def _step_tiles(circuit: Circuit, table: TileTable, start: int, stop: int) -> None:
    """Step a range of the active list, and note which neighbours can see each tile's changes."""
    words = table.words
    parity = table.active_list.counters[CLOCK] & 1
    for n in range(start, stop):
        tile = peek(table.active_list.queue, n)
        north = _linked_blocks(table, tile * SIDES, parity)
        here = _linked_blocks(table, tile * SIDES + 3, parity)
        south = _linked_blocks(table, tile * SIDES + 6, parity)
        target = TILE_WORDS * tile + BLOCK_WORDS * (1 - parity)
        old_top = peek(words, target)
        old_bottom = peek(words, target + LAST_ROW)

        around = north, here, south
        changed = step_block(words, around, target, circuit, WITH_NEIGHBOURS, BLOCK_WORDS)

        columns = or_lanes(changed)
        top = old_top ^ peek(words, target)
        bottom = old_bottom ^ peek(words, target + LAST_ROW)
        poke(table.active_list.changes, n, sides_of(columns, top, bottom))


@helper
def _step_chunk(chunk: int, chunks: int, table: TileTable, rule: Words) -> None:
    start, stop = chunk_range(table.active_list.counters[AWAKE], chunk, chunks)
    _step_tiles(rule, table, start, stop)


@inline
def _make_woken_tiles(table: TileTable) -> bool:
    """Make the tiles that the last step wakes. Returns whether they all fitted."""
    for n in range(table.active_list.counters[AWAKE]):
        sides = sleep.sides_to_wake(table.active_list, n)
        if sides:
            if out_of_room(table):
                return False
            _make_neighbours(table, peek(table.active_list.queue, n), sides)
    return True


@helper
def run_tiles(team: Team, table: TileTable, generations: int, tile_steps: int, rule: Words) -> int:
    """Run until so many generations or tile steps are done, or until room runs out.

    Returns the number of generations that were completed.
    """
    counters = table.active_list.counters
    start = counters[CLOCK]
    work_limit = counters[WORK] + tile_steps
    while counters[CLOCK] < start + generations and counters[WORK] < work_limit and counters[AWAKE]:
        in_parallel(team, _step_chunk, (table, rule))
        if not _make_woken_tiles(table):
            break
        sleep.finish_generation(table.active_list)
    done = counters[CLOCK] - start
    if table.counters[FULL] or counters[AWAKE]:
        return done
    # Every tile is asleep for good, so only the parity of the remaining generations matters.
    counters[CLOCK] += (generations - done) & 1
    return generations


@for_teams
@typed_once
def advance(team: Team, table: TileTable, generations: int, tile_steps: int, rule: Words) -> int:
    """`run_tiles`, for Python to call."""
    return run_tiles(team, table, generations, tile_steps, rule)


@for_teams
@typed_once
def advance_counting(
    team: Team,
    table: TileTable,
    count_cache: CountCache,
    sampling: Sampling,
    tile_steps: int,
    rule: Words,
) -> int:
    """As `advance`, taking a sample after each interval.

    If room runs out, the last interval is left unfinished, and its generations are not reported.
    """
    work_limit = table.active_list.counters[WORK] + tile_steps
    first_sample = 0 if sampling.fresh else 1
    for sample in range(first_sample, sampling.samples):
        if sample:  # sample 0 is the cells as they are
            for _ in range(sampling.every):
                note_awake(count_cache, table.active_list)
                if not run_tiles(team, table, 1, tile_steps, rule):
                    return (sample - 1) * sampling.every

        page = count_cache.totals[PARITY]
        for tile in count_cache.due[: count_cache.totals[DUE]]:
            cells = address_of(table.words, current_block(table, tile))
            before = TILE_WORDS * tile + BLOCK_WORDS * (1 - page)
            after = TILE_WORDS * tile + BLOCK_WORDS * page
            vectors = run_of(sampling, cells, before, after, LANES, BLOCK_WORDS // LANES)
            enter(count_cache, tile, count_run(vectors, splat(-1)))
        finish_sample(count_cache, sampling, sample)
        if table.active_list.counters[WORK] >= work_limit:
            break
    return sample * sampling.every


# Editing and measuring


@inline
def wake_after_edit(table: TileTable, tile: int, sides: int) -> None:
    """Wake the tiles that can see an edit, making any that are missing."""
    _make_neighbours(table, tile, sides)
    sleep.note_edit(table.active_list, tile, sides)


@kernel
def overwrite(table: TileTable, positions: Ints, rows: Words) -> None:
    """Replace the current cells of some tiles, and wake those that can see the difference."""
    words = table.words
    for n in range(len(rows)):
        if out_of_room(table):
            return
        tile = tile_at(table, positions[n, 0], positions[n, 1])
        start = current_block(table, tile)
        old_top = peek(words, start)
        old_bottom = peek(words, start + LAST_ROW)
        columns = 0
        for row in range(64):
            at = start + peek(WORD_OF_ROW, row)
            cells = peek(rows, BLOCK_WORDS * n + row)
            columns |= peek(words, at) ^ cells
            poke(words, at, cells)
        top = old_top ^ peek(words, start)
        bottom = old_bottom ^ peek(words, start + LAST_ROW)
        wake_after_edit(table, tile, sides_of(columns, top, bottom))


@typed_once
def summarise(table: TileTable, summaries: Ints) -> None:
    """Write each tile's population, and masks of its rows and columns that have live cells."""
    for tile in range(len(summaries)):
        start = current_block(table, tile)
        population = 0
        rows = 0
        columns = 0
        for row in range(64):
            word = peek(table.words, start + peek(WORD_OF_ROW, row))
            population += popcount(word)
            rows |= int(word != 0) << row
            columns |= word
        summaries[tile, POPULATION] = population
        summaries[tile, ROW_MASK] = rows
        summaries[tile, COLUMN_MASK] = columns
