"""A long run of the tile engine's cells in a `tile_array`.

Tiles of 28 × 28 follow activity more closely than those of 64 × 64, and they let period 4 sleep.
That makes some isotropic patterns three times as fast. But the array cannot grow and runs on one
thread, and the cells have to be copied into it and out again, so only a long run gains.
"""

import numpy as np

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.tables import rule_table, slowness
from fastlife._kernels.machine.jit import typed_once
from fastlife._kernels.machine.scalars import peek, poke, shift_down
from fastlife._model.aliases import Ints, Shape, Words
from fastlife._model.rule import Rule

from . import tile_array, tuning
from .blocks import BLOCK_WORDS
from .tile_array import AT_EDGE, CLOCK, MARGIN, ODD, ROUND, SIDE, USED, VISITS, WIDTH, TileArray

FOREVER = 1 << 60  # generations that only a plane which is all asleep can reach

_GLIDER_GENERATIONS = 4 * 64  # the time that a glider takes to cross a block
_ALIVE = True


@typed_once
def _copy_in(array: TileArray, positions: Ints, rows: Words) -> None:
    """Paint some blocks on the array."""
    for n in range(rows.size):
        cells = peek(rows, n)
        block = n >> 6
        row = 64 * positions[block, 0] + (n & 63)
        column = 64 * positions[block, 1]
        while cells:
            bit = tile_array.bit_of(array.counters[WIDTH], row, column)
            tile_array.paint(array, bit, cells, _ALIVE)
            painted = SIDE - column % SIDE
            cells = shift_down(cells, painted)
            column += painted


@typed_once
def _run(array: TileArray, until: int, tile_steps: int, rule: Words) -> None:
    tile_array.run_tile_array(rule, array, until, tile_steps)


@typed_once
def _copy_out(array: TileArray, numbers: Ints, rows: Words) -> None:
    """Fill `rows` with the blocks that have live cells.

    `numbers` has an element for each block position, which gets the block's place in `rows`,
    counted from 1. Both start as zeros.
    """
    count = 0
    for tile in array.used[: array.counters[USED]]:
        if not tile_array.has_cells(array, tile):
            continue
        top = tile // array.counters[WIDTH] * SIDE
        left = tile % array.counters[WIDTH] * SIDE
        offset = left & 63
        for row in range(top, top + SIDE):
            cells = tile_array.row_of(array.words, tile_array.TILE_WORDS * tile, row) >> 2
            # A tile may straddle two blocks. A single shift by 64 would be undefined.
            west = cells << offset
            east = (cells >> 1) >> (63 - offset)
            for x, word in enumerate((west, east)):
                if word:
                    position = row >> 6, (left >> 6) + x
                    if not numbers[position]:
                        count += 1
                        numbers[position] = count
                    at = BLOCK_WORDS * (numbers[position] - 1) + (row & 63)
                    poke(rows, at, peek(rows, at) | word)


def _padding(generations: int) -> int:
    """The empty blocks on each side: the array's margin, and room for gliders to escape into."""
    margin = (MARGIN + 1) * SIDE // 64 + 1
    return margin + min(generations // _GLIDER_GENERATIONS, tuning.MOST_ESCAPE_BLOCKS)


def array_shape(positions: Ints, generations: int) -> Shape:
    """The height and width, in tiles, of the array for a run of the blocks at some positions."""

    def tiles_along(axis: Ints) -> int:
        blocks = int(axis.max()) - int(axis.min()) + 1 + 2 * _padding(generations)
        return 64 * blocks // SIDE

    ys, xs = positions.T
    return tiles_along(ys), tiles_along(xs)


class ArrayRun:
    """Some blocks in a tile array, where they stay for as long as nothing looks at them."""

    def __init__(
        self, rule: Rule, positions: Ints, rows: Words, generations: int, credit: float
    ) -> None:
        self.credit = credit  # how much more the run may cost than the tile table would have
        self._rule = rule
        self._shape = array_shape(positions, generations)
        self._corner = positions.min(axis=0) - _padding(generations)
        self._array = tile_array.new_tile_array(*self._shape)
        _copy_in(self._array, positions - self._corner, rows)

    @property
    def _awake(self) -> int:
        return int(self._array.counters[ODD])

    @property
    def is_at_edge(self) -> bool:
        """Whether the cells have reached the margin, so that the run cannot go on."""
        return bool(self._array.counters[AT_EDGE])

    def advance(self, generations: int, max_cost: float) -> tuple[int, float]:
        """Run a multiple of four generations. Returns how many, and what they cost."""
        counters = self._array.counters
        counters[CLOCK] = 0
        counters[VISITS] = 0
        step_cost = tuning.SMALL_TILE_COST * slowness(self._rule, loops.TILE_ARRAY)
        most_steps = int(max_cost / step_cost) + 1
        _run(self._array, min(generations, FOREVER), most_steps, rule_table(self._rule))

        steps = int(counters[VISITS])
        # This counts the work towards compiling the rule.
        rule_table(self._rule, loops.TILE_ARRAY, steps * tile_array.VISIT_UPDATES)
        done = int(counters[CLOCK]) if self._awake else generations // ROUND * ROUND
        return done, steps * tuning.SMALL_TILE_COST

    def blocks(self) -> tuple[Ints, Words]:
        """The positions and rows of the blocks that have live cells."""
        numbers = np.zeros([tiles * SIDE // 64 + 1 for tiles in self._shape], np.int64)
        most_blocks = min(numbers.size, 4 * self._array.counters[USED])  # a tile touches up to 4
        rows = np.zeros((most_blocks, BLOCK_WORDS), np.uint64)
        _copy_out(self._array, numbers, rows)
        positions = np.add(np.argwhere(numbers), self._corner, order="C")
        return positions, rows[numbers[numbers > 0] - 1]
