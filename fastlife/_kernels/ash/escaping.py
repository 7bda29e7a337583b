"""Escaping ships: spaceships that are lifted out of a tile array while they are clear of all else.

A ship that has been lifted out costs nothing to step, and cannot run into the edge of the array. It
is kept as a record of where and when it was lifted, from which its cells can be worked out for any
later generation.

Nothing spreads faster than one cell a generation. So a ship's distance from the cells in the tile
array says for how long it is certainly safe, and it is checked again when that time is up. If
anything has come near, it is put back, exactly where it would have been. Two ships that might ever
meet are never both lifted out.

A tile is 28 × 28 cells.
"""

from typing import Any, TypeAlias

import numpy as np

from fastlife._kernels.infinite import tile_array
from fastlife._kernels.infinite.tile_array import MARGIN, ODD, ROUND, SIDE, WIDTH, TileArray
from fastlife._kernels.machine.heap import sixteen_words
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import lowest_bit, poke
from fastlife._model.aliases import Array, Ints, Words

from .cells import ROW, row_and_column, step
from .fate_cache import NO_ENTRY, SMALL_SHIP, FateCache, look_up, shape_span, update_fate
from .tracks import APART, JUST_NOW, Track, may_meet, track_of

SHIP = np.dtype(
    [
        ("entry", np.int64),  # in the fate cache, for the phase in which it was lifted out
        ("first_cell", np.int64),  # where that phase's first cell was
        ("lifted_at", np.int64),  # the generation then
        ("safe_until", np.int64),  # the generation at which it has to be checked again
    ],
    align=True,
)
Ship: TypeAlias = Any  # one SHIP record

LONGEST_SHIP_PERIOD = 64  # generations; a ship with a longer period stays in the tile array
_FAR_OUT = 8  # tiles from the middle, beyond which a small pattern is very likely to be a ship
_NEARBY = 2 * SIDE  # cells around a ship, within which tiles are looked at one by one
_SLOWEST_CLOSING = 1 / 8  # cells a generation, so that no ship is taken to be safe for ever
_WINDOW_ROWS = 32  # those of a tile and its halo

_ALIVE = True
_DEAD = False


@inline
def _track_now(cache: FateCache, ship: Ship, now: int) -> Track:
    return track_of(cache.fates[ship.entry], ship.first_cell, now - ship.lifted_at)


@inline
def _time_to_reach(track: Track, top: int, left: int, bottom: int, right: int) -> float:
    """The fewest generations in which anything that spreads from a box of tiles can near a track.

    It has to close the gap on both axes, so the slower of the two decides.
    """
    vertical = (top, bottom, track.top, track.bottom, track.down)
    horizontal = (left, right, track.left, track.right, track.across)
    time = 0.0
    for first_tile, last_tile, track_start, track_end, speed in (vertical, horizontal):
        # At most one of these is positive, since the track lies on only one side of the box.
        gap_before = first_tile * SIDE - track_end
        gap_beyond = track_start - (last_tile * SIDE + SIDE - 1)
        closing_speed = 1 + speed if gap_before > gap_beyond else 1 - speed
        gap = max(gap_before, gap_beyond) - APART
        time = max(time, gap / max(closing_speed, _SLOWEST_CLOSING))
    return time


@inline
def _safe_generations(tiles: TileArray, track: Track) -> int:
    """For how long no cell of the tile array can come near a track, as a multiple of ROUND."""
    top = tiles.counters[tile_array.TOP]
    left = tiles.counters[tile_array.LEFT]
    bottom = tiles.counters[tile_array.BOTTOM]
    right = tiles.counters[tile_array.RIGHT]
    safe = _time_to_reach(track, top, left, bottom, right)

    # The box round all the tiles in use is mostly empty. If the ship is in it or close to it, a
    # better bound comes from the nearby tiles that have cells, and the distance of all the others.
    speed = max(abs(track.down), abs(track.across))
    safe_from_distant_tiles = (_NEARBY - APART) / (1 + speed)
    if safe < safe_from_distant_tiles:
        safe = safe_from_distant_tiles
        top = max(top, int(track.top - _NEARBY) // SIDE)
        left = max(left, int(track.left - _NEARBY) // SIDE)
        bottom = min(bottom, int(track.bottom + _NEARBY) // SIDE)
        right = min(right, int(track.right + _NEARBY) // SIDE)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                if tile_array.has_cells(tiles, y * tiles.counters[WIDTH] + x):
                    safe = min(safe, _time_to_reach(track, y, x, y, x))
    return int(safe) // ROUND * ROUND


@helper
def list_ship(cache: FateCache, ship: Ship, now: int, rule: Words) -> slice:
    """Write a ship's present cells into the cache's scratch, and return where they are."""
    fate = cache.fates[ship.entry]
    periods, phase = divmod(now - ship.lifted_at, fate.period)
    first_cell = ship.first_cell + periods * fate.displacement
    shape = cache.store[shape_span(cache, ship.entry)]
    for n in range(len(shape)):
        cache.scratch[n] = first_cell + shape[n]

    half = len(cache.scratch) // 2
    start = 0
    population = len(shape)
    for _ in range(phase):
        cells = cache.scratch[start : start + population]
        start = half - start  # the other half
        population = step(cells, rule, cache.scratch[start : start + half])
    return slice(start, start + population)


@helper
def _paint(tiles: TileArray, cells: Ints, alive: bool) -> bool:
    """Set some cells. At one that is in or beyond the array's margin, set AT_EDGE and fail."""
    for cell in cells:
        row, column = row_and_column(cell)
        width = tiles.counters[WIDTH]
        if min(row, column) < MARGIN * SIDE or max(row, column) >= (width - MARGIN) * SIDE:
            tiles.counters[tile_array.AT_EDGE] = True
            return False
        tile_array.paint(tiles, tile_array.bit_of(width, row, column), 1, alive)
    return True


@inline
def put_back_unsafe(
    tiles: TileArray, cache: FateCache, ships: Array, count: int, now: int, rule: Words
) -> int:
    """Check those of the first `count` ships whose time is up. Returns how many are still out."""
    n = 0
    while n < count:
        ship = ships[n]
        if ship.safe_until <= now:
            ship.safe_until = now + _safe_generations(tiles, _track_now(cache, ship, now))
        if ship.safe_until > now:
            n += 1
            continue

        _paint(tiles, cache.scratch[list_ship(cache, ship, now, rule)], _ALIVE)
        count -= 1
        ships[n] = ships[count]
        # The other ships were found safe without these cells, so all are checked again.
        for other in range(count):
            ships[other].safe_until = now
        n = 0
    return count


@inline
def _list_window(window: Words, top: int, left: int, cells: Ints) -> None:
    """Write out the cells of a tile and its halo, given the first row and column."""
    count = 0
    for row in range(top, top + _WINDOW_ROWS):
        bits = tile_array.row_of(window, 0, row)
        while bits:
            poke(cells, count, row * ROW + left + lowest_bit(bits))
            count += 1
            bits &= bits - 1


@inline
def _lone_ship(
    tiles: TileArray, tile: int, cache: FateCache, rule: Words, scratch: Ints
) -> tuple[int, int]:
    """The entry and population of the ship that a tile and its halo hold, if that is all they hold.

    Its cells are left in `scratch`. If there is no such ship, the entry is NO_ENTRY.
    """
    width = tiles.counters[WIDTH]
    window = sixteen_words()
    tile_array.gather(tiles, tile, ODD, width, window)
    population = tile_array.population(window, 0)
    if not 0 < population < SMALL_SHIP:
        return NO_ENTRY, 0

    # Near the middle only known ships are recognised. Far out, a new shape is worth running too.
    y, x = divmod(tile, width)
    far_out = max(abs(y - width // 2), abs(x - width // 2)) > _FAR_OUT
    if not far_out:
        known_widths = cache.ship_widths[population]
        if not (known_widths >> tile_array.columns_in(window)) & 1:
            return NO_ENTRY, 0

    cells = scratch[:population]
    _list_window(window, y * SIDE, x * SIDE, cells)
    add_if_new = far_out
    entry = look_up(cache, cells, add_if_new)
    if entry == NO_ENTRY:
        return NO_ENTRY, 0
    if far_out:
        update_fate(cache, entry, rule, LONGEST_SHIP_PERIOD, LONGEST_SHIP_PERIOD * SMALL_SHIP)
    fate = cache.fates[entry]
    if not fate.displacement or fate.period > LONGEST_SHIP_PERIOD:
        return NO_ENTRY, 0
    return entry, population


@inline
def lift_out(
    tiles: TileArray,
    cache: FateCache,
    ships: Array,
    count: int,
    now: int,
    rule: Words,
    scratch: Ints,
) -> int:
    """Lift out the ships that are clear, adding to the first `count`. Returns the new count."""
    for n in range(tile_array.awake(tiles)):
        if count == len(ships):
            break
        entry, population = _lone_ship(tiles, tile_array.nth_awake(tiles, n), cache, rule, scratch)
        if entry == NO_ENTRY:
            continue
        cells = scratch[:population]
        track = track_of(cache.fates[entry], cells[0], JUST_NOW)
        meets_another = False
        for other in range(count):
            meets_another |= may_meet(track, _track_now(cache, ships[other], now))
        if meets_another:
            continue

        # The ship has to be erased before measuring, or it would be found to be near itself.
        if not _paint(tiles, cells, _DEAD):
            continue
        safe = _safe_generations(tiles, track)
        if safe <= 0:
            _paint(tiles, cells, _ALIVE)
            continue
        ship = ships[count]
        ship.entry = entry
        ship.first_cell = cells[0]
        ship.lifted_at = now
        ship.safe_until = now + safe
        count += 1
    return count
