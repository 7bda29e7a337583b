"""Running one soup in the tile array until it is proved to have settled.

The proof is too slow to try often. So at regular intervals a *check* counts the cells of the tiles
that are awake, and lifts out escaping ships. The proof is only tried once every tile is asleep, or
those counts have begun to repeat. If it fails, the soup runs on.

A tile is 28 × 28 cells, and stepping one by two generations is a *visit*.
"""

from fastlife._kernels.infinite import tile_array
from fastlife._kernels.infinite.tile_array import (
    AT_EDGE,
    CLOCK,
    SIDE,
    USED,
    TileArray,
    run_tile_array,
)
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import lowest_bit, peek, poke
from fastlife._model.aliases import Array, Ints, Words

from . import escaping
from .cells import ROW
from .proof import NOT_PROVED, prove
from .workspace import MOST_CELLS, TILES_ACROSS, Workspace

_CHECK_EVERY = 60  # generations, which most periods divide
_LONGEST_LAG = 32  # checks: the longest period that is looked for in the counts
_FEWEST_REPEATS = 3  # checks whose counts have to repeat before the proof is tried
_MOST_DOUBLINGS = 8  # of the period that the proof looks for, which doubles after each failure

# A soup that passes one of these limits is left to Python.
_MOST_VISITS = 1 << 21
_MOST_AWAKE = 256  # tiles; a soup with more is probably exploding
_PROOF_BUDGET = 1 << 19  # work, for each try

_NO_ROOM = -1  # in place of a population


@inline
def _merge(merged: Ints, count: int, new: Array) -> int:
    """Merge a sorted list into the first `count` items of another. Returns the new count."""
    old_left = count
    new_left = len(new)
    while new_left:
        target = old_left + new_left - 1
        if old_left and peek(merged, old_left - 1) > peek(new, new_left - 1):
            poke(merged, target, peek(merged, old_left - 1))
            old_left -= 1
        else:
            poke(merged, target, peek(new, new_left - 1))
            new_left -= 1
    return count + len(new)


@inline
def _list_tile_cells(tiles: TileArray, occupied: Ints, cells: Ints) -> int:
    """Write the cells of a sorted list of tiles in reading order. Returns how many there are."""
    count = 0
    stop = 0
    while stop < len(occupied):
        # Take the tiles that lie side by side, and go across all of them for each row of cells.
        start = stop
        y = occupied[start] // TILES_ACROSS
        while stop < len(occupied) and occupied[stop] // TILES_ACROSS == y:
            stop += 1
        for row in range(y * SIDE, (y + 1) * SIDE):
            for tile in occupied[start:stop]:
                x = tile - y * TILES_ACROSS
                first_cell = row * ROW + x * SIDE
                bits = tile_array.row_of(tiles.words, tile_array.TILE_WORDS * tile, row)
                bits >>= tile_array.FIRST_COLUMN_BIT
                while bits:
                    poke(cells, count, first_cell + lowest_bit(bits))
                    count += 1
                    bits &= bits - 1
    return count


@helper
def _list_cells(space: Workspace, ship_count: int, now: int, rule: Words) -> int:
    """Write all the soup's cells to `space.cells`, in order. Returns how many, or _NO_ROOM."""
    tiles = space.tiles
    occupied = space.cells[MOST_CELLS:]
    tile_count = 0
    population = 0
    for n, tile in enumerate(tiles.used[: tiles.counters[USED]]):
        if tile_array.has_cells(tiles, tile):
            tile_count = _merge(occupied, tile_count, tiles.used[n : n + 1])
            population += tile_array.population(tiles.words, tile_array.TILE_WORDS * tile)
    if population > MOST_CELLS:
        return _NO_ROOM

    count = _list_tile_cells(tiles, occupied[:tile_count], space.cells)
    for n in range(ship_count):
        ship = space.cache.scratch[escaping.list_ship(space.cache, space.ships[n], now, rule)]
        if count + len(ship) > MOST_CELLS:
            return _NO_ROOM
        count = _merge(space.cells, count, ship)
    return count


@inline
def _awake_population(tiles: TileArray) -> int:
    population = 0
    for n in range(tile_array.awake(tiles)):
        tile = tile_array.nth_awake(tiles, n)
        population += tile_array.population(tiles.words, tile_array.TILE_WORDS * tile)
    return population


@inline
def _repeating_lag(populations: Ints) -> int:
    """The least lag at which the latest populations repeat earlier ones, or 0 if there is none."""
    last = len(populations) - 1
    for lag in range(1, min(_LONGEST_LAG, len(populations) // 2) + 1):
        repeats = 0
        while repeats + lag <= last:
            if populations[last - repeats] != populations[last - repeats - lag]:
                break
            repeats += 1
            if repeats >= max(lag, _FEWEST_REPEATS):
                return lag
    return 0


@helper
def settle(space: Workspace, rule: Words) -> int:
    """Run the soup that is in the tile array. Returns its number of pieces, as `prove` does."""
    tiles = space.tiles
    cache = space.cache
    ships = space.ships
    now = 0
    ship_count = 0
    failures = 0
    first_check = 0  # since the last failure

    for check in range(len(space.populations)):
        # Run up to the check, pausing whenever an escaping ship is no longer known to be safe.
        check_at = _CHECK_EVERY * (check + 1)
        while now < check_at:
            pause_at = check_at
            for n in range(ship_count):
                pause_at = min(pause_at, ships[n].safe_until)
            run_tile_array(rule, tiles, pause_at, _MOST_VISITS)
            if tiles.counters[CLOCK] < pause_at or tile_array.awake(tiles) > _MOST_AWAKE:
                return NOT_PROVED
            now = pause_at
            ship_count = escaping.put_back_unsafe(tiles, cache, ships, ship_count, now, rule)
            if not tile_array.awake(tiles) and not failures:
                break  # the first try need not wait
        if tiles.counters[AT_EDGE]:
            break

        space.populations[check] = _awake_population(tiles)
        lag = _repeating_lag(space.populations[first_check : check + 1])
        if lag or not tile_array.awake(tiles):
            population = _list_cells(space, ship_count, now, rule)
            if population == _NO_ROOM:
                break
            cells = space.cells[:population]
            period = (_CHECK_EVERY * lag) << min(failures, _MOST_DOUBLINGS)
            period = max(period, escaping.LONGEST_SHIP_PERIOD)
            piece_count = prove(cells, rule, period, _PROOF_BUDGET, cache, space.pieces)
            if piece_count != NOT_PROVED:
                return piece_count
            failures += 1
            first_check = check + 1

        ship_count = escaping.lift_out(tiles, cache, ships, ship_count, now, rule, space.cells)
    return NOT_PROVED
