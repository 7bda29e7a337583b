"""A periodic pattern's islands: cells that are neighbours in one generation, or in two in a row.

A film has the generations of one period as frames, one below the other, in a single list of cells.
So one pass links all the frames, and one step advances them all.
"""

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Ints, Words

from .cells import BOTTOM, PERIOD, ROW, SHIFT, TOP, place, step
from .pieces import Pieces, link, link_rows, part, sort


@inline
def halo_map(fate: Ints) -> int:
    """The move from one frame to the next."""
    return (fate[BOTTOM] - fate[TOP] + 4 + abs(place(fate[SHIFT])[0])) * ROW


@helper
def find_islands(cells: Ints, fate: Ints, rule: Words, film: Ints, p: Pieces) -> int:
    """Sort a film, of `WORK` cells and with room for one more, into islands. Returns how many."""
    frame, start, stop = halo_map(fate), 0, len(cells)
    for n in range(stop):
        poke(film, n, peek(cells, n))
    for _ in range(1, fate[PERIOD]):
        start, stop = stop, stop + step(film[start:stop], rule, film[stop:])
        for n in range(start, stop):
            poke(film, n, peek(film, n) + frame)
    film = film[:stop]
    runs = link_rows(p, film, 1)
    link(p, runs, ROW, 1)
    for rows in range(-1, 2 if fate[PERIOD] > 1 or fate[SHIFT] else -1):
        link(p, runs, frame + rows * ROW, 1)
        link(p, runs, abs((fate[PERIOD] - 1) * frame + fate[SHIFT] + rows * ROW), 1)
    return sort(p, film)


@inline
def stand_alone(p: Pieces, islands: int, rule: Words, scratch: Ints) -> bool:
    """Whether each island runs alone as it does with the rest. If not, it would gain cells."""
    for island in range(islands):
        cells = p.sorted[part(p, island)]
        if step(cells, rule, scratch) != len(cells):
            return False
    return True
