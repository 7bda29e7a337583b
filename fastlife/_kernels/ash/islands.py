"""A periodic pattern's islands: cells that are neighbours in one generation, or in two in a row.

All the phases of one period are laid out in a single list of cells, each far enough below the last
that they cannot affect each other. The next generation is then just another direction in which to
link cells, and one call of `step` advances every phase.
"""

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._model.aliases import Ints, Words

from .cells import ROW, Fate, row_and_column, step
from .pieces import Pieces, find_runs, gather, link_runs, piece_span

_REACH = 1  # cells that are this close, on both axes, are neighbours
_GAP = 4  # rows from the bottom of one phase to the top of the next, at least


@inline
def phase_spacing(fate: Fate) -> int:
    """How much further each phase is moved than the one before it."""
    down, _ = row_and_column(fate.displacement)
    return (fate.bottom - fate.top + _GAP + abs(down)) * ROW


@helper
def find_islands(cells: Ints, fate: Fate, rule: Words, phases: Ints, pieces: Pieces) -> int:
    """Lay out a pattern's phases, and gather them into islands. Returns how many there are.

    The phases have `fate.work` cells, and `phases` needs room for one more than that.
    """
    spacing = phase_spacing(fate)
    start, stop = 0, len(cells)
    for n in range(stop):
        poke(phases, n, peek(cells, n))
    for _ in range(1, fate.period):
        population = step(phases[start:stop], rule, phases[stop:])
        start = stop
        stop += population
        for n in range(start, stop):
            poke(phases, n, peek(phases, n) + spacing)
    phases = phases[:stop]

    run_count = find_runs(pieces, phases, _REACH)
    link_runs(pieces, run_count, ROW, _REACH)
    if fate.period > 1 or fate.displacement:
        # Link each phase to the next, and the last to the first.
        last_to_first = (fate.period - 1) * spacing + fate.displacement
        for rows in range(-1, 2):
            link_runs(pieces, run_count, spacing + rows * ROW, _REACH)
            link_runs(pieces, run_count, abs(last_to_first + rows * ROW), _REACH)
    return gather(pieces, phases)


@inline
def are_independent(pieces: Pieces, island_count: int, rule: Words, scratch: Ints) -> bool:
    """Whether each island runs alone just as it does with the rest.

    An island that does not would gain cells, so it is enough to compare populations.
    """
    for island in range(island_count):
        cells = pieces.gathered[piece_span(pieces, island)]
        if step(cells, rule, scratch) != len(cells):
            return False
    return True
