"""Measured thresholds and sizes for the other families. None of them changes a result.

A cost is a time, in updates (see `pacing`).
"""

from fastlife._kernels.machine.processor import BITS

# A generation of one cell.
TOTALS_COST = 6
SUMS_COST = 16  # for each byte of a sum,
CORNER_COST = 1  # and so much more for each corner of the shape
LOOKUP_COST = 32  # for each step of a walk
BIT_PLANE_COST = 1  # for each plane

TILE_COST = 10_000  # an awake tile, besides its cells
HALO_CELL_COST = 100

COST_PER_THREAD = 1 << 22  # the least work in a generation that is worth waking one for

# Tiles.
SMALLEST_TILE = 64  # which is the side of a block, and a whole number of vectors
VECTOR_TILE_ON_BOARD = 256, 1024  # a vector stencil is limited by memory, unless its rows are long
TILE_SIDE_PER_RADIUS = 4  # at least; in a smaller tile most sums would be of its neighbours' cells

# From this size, an undo log is quicker than a separate pass to check the cells. Narrow vectors
# take more instructions to write it, so for them the board has to outgrow the cache first.
UNDO_LOG_MIN_CELLS = {512: 0, 256: 1 << 20, 128: 1 << 22}[BITS]

# Bit planes.
BYTE_GENERATIONS_FIRST = 2  # which show how much of a board is changing
BIT_PLANES_MIN_GENERATIONS = 32  # a shorter run would not repay converting the cells and back

CHECKED_CELL_COST = 200  # reading a cell and hashing it, to look for a cycle

# `step` keeps its board for the next call of the same kind, up to this many cells.
KEPT_CELLS = 1 << 24
