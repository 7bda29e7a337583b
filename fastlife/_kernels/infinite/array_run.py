"""A long run of some tiles in a `tile_array`, whose smaller plots follow activity more closely."""

import numpy as np

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.machine.jit import typed_once
from fastlife._kernels.machine.vector import peek, poke, shift_down
from fastlife._model.aliases import Ints, Shape, Words
from fastlife._model.rule import Rule

from . import tile_array, tuning
from .tile_array import AT_EDGE, CLOCK, MARGIN, ODD, ROUND, SIDE, USED, VISITS, WIDTH, TileArray


@typed_once
def _sow(f: TileArray, blocks: Ints, rows: Words) -> None:
    for n in range(rows.size):
        cells = peek(rows, n)
        row, column = 64 * blocks[n >> 6, 0] + (n & 63), 64 * blocks[n >> 6, 1]
        while cells:
            tile_array.paint(f, tile_array.bit_of(f.counters[WIDTH], row, column), cells, True)
            cells, column = shift_down(cells, SIDE - column % SIDE), column + SIDE - column % SIDE


@typed_once
def _run(f: TileArray, until: int, visits: int, rule: Words) -> None:
    tile_array.run_tile_array(rule, f, until, visits)


@typed_once
def _reap(f: TileArray, numbers: Ints, rows: Words) -> None:
    """Fill some empty rows with the blocks that have cells, and note each one's number, from 1."""
    count = 0
    for plot in f.used[: f.counters[USED]]:
        top, left = plot // f.counters[WIDTH] * SIDE, plot % f.counters[WIDTH] * SIDE
        for row in range(top, top + SIDE if tile_array.has_cells(f, plot) else top):
            cells = tile_array.row_of(f.words, 32 * plot, row) >> 2
            for x, word in enumerate((cells << (left & 63), cells >> 1 >> (~left & 63))):
                if word:
                    place = row >> 6, (left >> 6) + x
                    if not numbers[place]:
                        count = numbers[place] = count + 1
                    at = 64 * (numbers[place] - 1) + (row & 63)
                    poke(rows, at, peek(rows, at) | word)


def _margin(generations: int) -> int:
    """In blocks: the rim, and room for gliders to escape into."""
    return (MARGIN + 1) * SIDE // 64 + 1 + min(generations // 256, tuning.SPRINT_MARGIN)


def plots_for(positions: Ints, generations: int) -> Shape:
    """The height and width of the tile_array for the tiles at some positions."""
    height, width = (
        int(axis.max()) - int(axis.min()) + 1 + 2 * _margin(generations) for axis in positions.T
    )
    return 64 * height // SIDE, 64 * width // SIDE


class Sprint:
    """The cells of some tiles, for as long as nobody looks."""

    def __init__(
        self, rule: Rule, positions: Ints, rows: Words, generations: int, credit: float
    ) -> None:
        self.credit = credit  # how much more it may cost than the tiles would have
        self._rule, self._shape = rule, plots_for(positions, generations)
        self._corner = positions.min(axis=0) - _margin(generations)
        self._field = tile_array.new_tile_array(*self._shape)
        _sow(self._field, positions - self._corner, rows)

    @property
    def price(self) -> float:
        """What a generation now costs."""
        return int(self._field.counters[ODD]) * tuning.VISIT_COST / 2

    @property
    def is_over(self) -> bool:
        """Whether the cells have come to the edge."""
        return bool(self._field.counters[AT_EDGE])

    def advance(self, generations: int, effort: float) -> tuple[int, float]:
        """Do some whole rounds. Returns the generations, and what they cost."""
        counters, cost = (
            self._field.counters,
            tuning.VISIT_COST * slowness(self._rule, loops.TILE_ARRAY),
        )
        counters[CLOCK] = counters[VISITS] = 0
        _run(self._field, min(generations, 1 << 60), int(effort / cost) + 1, rule_table(self._rule))
        done, visits = int(counters[CLOCK]), int(counters[VISITS])
        rule_table(self._rule, loops.TILE_ARRAY, visits * tile_array.VISIT_UPDATES)
        return done if counters[ODD] else generations // ROUND * ROUND, visits * tuning.VISIT_COST

    def tiles(self) -> tuple[Ints, Words]:
        """The positions and rows of those that have cells."""
        numbers = np.zeros([side * SIDE // 64 + 1 for side in self._shape], np.int64)
        rows = np.zeros((min(numbers.size, 4 * self._field.counters[USED]), 64), np.uint64)
        _reap(self._field, numbers, rows)
        positions = np.add(np.argwhere(numbers), self._corner, order="C")
        return positions, rows[numbers[numbers > 0] - 1]
