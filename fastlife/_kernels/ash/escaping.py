"""Spaceships that are lifted out of a tile array while they are clear of everything.

A flyer costs nothing to step. Nothing spreads faster than a cell a generation, so its distance from
the tile array's cells says how long it is safe, and it is then checked again. If anything has
come near,
it lands, exactly where it would have been. Two ships that might ever meet do not both fly.
"""

from fastlife._kernels.infinite import tile_array
from fastlife._kernels.infinite.tile_array import MARGIN, ODD, ROUND, SIDE, WIDTH, TileArray
from fastlife._kernels.machine.heap import sixteen_words
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import lowest_bit, poke
from fastlife._model.aliases import Ints, Words

from .cells import PERIOD, ROW, SHIFT, place, step
from .fate_cache import APART, SMALL, Catalogue, Track, look_up, may_meet, span, study, track

FAR_PLOTS = 8  # from the middle

# A flyer is a row: its entry, where its first cell was lifted and when, and when it is next due.
ENTRY, FIRST, LIFTED, DUE, FLYER = range(5)
LONGEST = 64  # period
_SIGHT = 56  # cells
_SLOWEST = 1 / 8  # that a gap is taken to close


@inline
def _track(c: Catalogue, flyer: Ints, now: int) -> Track:
    return track(c, flyer[ENTRY], flyer[FIRST], now - flyer[LIFTED])


@inline
def _soonest(path: Track, top: int, left: int, bottom: int, right: int) -> float:
    """When anything that spreads from a box of plots could first come near a track."""
    soonest = 0.0
    for axis, low, high in ((0, top, bottom), (1, left, right)):
        before, beyond = low * SIDE - path[axis + 2], path[axis] - (high * SIDE + SIDE - 1)
        closing = 1 + path[axis + 4] if before > beyond else 1 - path[axis + 4]
        soonest = max(soonest, (max(before, beyond) - APART) / max(closing, _SLOWEST))
    return soonest


@inline
def _safe_for(f: TileArray, path: Track) -> int:
    """For how many generations, in whole rounds, no cell of the tile array can come near a
    track."""
    top, left, bottom, right = f.counters[tile_array.TOP : tile_array.RIGHT + 1]
    safe = _soonest(path, top, left, bottom, right)
    unseen = (_SIGHT - APART) / (1 + max(abs(path[4]), abs(path[5])))
    if safe < unseen:
        safe, top = unseen, max(top, int(path[0] - _SIGHT) // SIDE)
        left = max(left, int(path[1] - _SIGHT) // SIDE)
        for y in range(top, min(bottom, int(path[2] + _SIGHT) // SIDE) + 1):
            for x in range(left, min(right, int(path[3] + _SIGHT) // SIDE) + 1):
                if tile_array.has_cells(f, y * f.counters[WIDTH] + x):
                    safe = min(safe, _soonest(path, y, x, y, x))
    return int(safe) // ROUND * ROUND


@helper
def draw(c: Catalogue, flyer: Ints, now: int, rule: Words) -> slice:
    """Put a flyer's cells in the catalogue's scratch, and say where."""
    fate, age, half = c.entries[flyer[ENTRY]], now - flyer[LIFTED], len(c.scratch) // 2
    shape = c.cells[span(c, flyer[ENTRY])]
    for n in range(len(shape)):
        c.scratch[n] = shape[n] + flyer[FIRST] + age // fate[PERIOD] * fate[SHIFT]
    start, count = 0, len(shape)
    for _ in range(age % fate[PERIOD]):
        cells, start = c.scratch[start : start + count], half - start
        count = step(cells, rule, c.scratch[start : start + half])
    return slice(start, start + count)


@helper
def _paint(f: TileArray, cells: Ints, alive: bool) -> bool:
    """Set some cells, if they are all within the tile array's rim."""
    for cell in cells:
        row, column = place(cell)
        if (
            not MARGIN * SIDE
            <= min(row, column)
            <= max(row, column)
            < (f.counters[WIDTH] - MARGIN) * SIDE
        ):
            f.counters[tile_array.AT_EDGE] = True
            return False
        tile_array.paint(f, tile_array.bit_of(f.counters[WIDTH], row, column), 1, alive)
    return True


@inline
def check(f: TileArray, c: Catalogue, flyers: Ints, count: int, now: int, rule: Words) -> int:
    """Land those that are due and no longer safe. Returns how many still fly."""
    n = 0
    while n < count:
        if flyers[n, DUE] <= now:
            flyers[n, DUE] = now + _safe_for(f, _track(c, flyers[n], now))
        if flyers[n, DUE] > now:
            n += 1
            continue
        _paint(f, c.scratch[draw(c, flyers[n], now, rule)], True)
        count -= 1
        for part in range(FLYER):
            flyers[n, part] = flyers[count, part]
        flyers[:count, DUE], n = now, 0  # the others reckoned without it
    return count


@inline
def _list(window: Words, top: int, left: int, cells: Ints) -> None:
    count = 0
    for row in range(top, top + 32):
        bits = tile_array.row_of(window, 0, row)
        while bits:
            poke(cells, count, row * ROW + left + lowest_bit(bits))
            count, bits = count + 1, bits & bits - 1


@inline
def lift(
    f: TileArray, c: Catalogue, flyers: Ints, count: int, now: int, rule: Words, room: Ints
) -> int:
    """Lift the known ships that are alone and clear. Returns how many then fly."""
    window, width = sixteen_words(), f.counters[WIDTH]
    for n in range(tile_array.awake(f)):
        plot = tile_array.nth_awake(f, n)
        tile_array.gather(f, plot, ODD, width, window)
        cells, (y, x) = room[: tile_array.population(window, 0)], divmod(plot, width)
        if not 0 < len(cells) < SMALL or count == len(flyers):
            continue
        # Far out, what is alone is so likely to be a ship that it is worth following.
        far = max(abs(y - width // 2), abs(x - width // 2)) > FAR_PLOTS
        if not (far or c.ships[len(cells)] >> tile_array.columns_in(window) & 1):
            continue
        _list(window, y * SIDE, x * SIDE, cells)
        entry = look_up(c, cells, far)
        if entry and far:
            study(c, entry, rule, LONGEST, LONGEST * SMALL)
        if not c.entries[entry, SHIFT] or c.entries[entry, PERIOD] > LONGEST:
            continue
        path, clear = track(c, entry, cells[0], 0), True
        for other in range(count):
            clear &= not may_meet(path, _track(c, flyers[other], now))
        if clear and _paint(f, cells, False):
            safe = _safe_for(f, path)
            if safe <= 0:
                _paint(f, cells, True)
            else:
                flyer, count = flyers[count], count + 1
                flyer[ENTRY], flyer[FIRST], flyer[LIFTED], flyer[DUE] = (
                    entry,
                    cells[0],
                    now,
                    now + safe,
                )
    return count
