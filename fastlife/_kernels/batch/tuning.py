"""Measured thresholds for stacks of boards. None of them changes a result.

A cost is a time, in units of one cell's update in a bit-sliced grid.
"""

# Whether to slice a stack, or to take its boards one at a time.
MAX_GRID_BYTES = 1 << 23  # a larger grid would not stay in the cache
SLICING_GENERATIONS = 8  # the time to move boards into a grid, or back, in the grid's generations
LONE_CELL_COST = 1.5  # stepping a cell of a board on its own
LONE_SETTLING_CELL_COST = 6  # and also comparing it, as `brent` does
LONE_SETTLING_CALLS_COST = 2_000_000  # the Python around each generation of that

# Samples of a stack.
LONG_INTERVAL = 64  # generations; beyond this, the kernel saves little by taking samples itself
FRAME_BUFFER_WORDS = 1 << 20  # the most that is held between the kernel and a history

# Settling. A rule gets a grid and a circuit of its own once it has so many vectors' worth of
# boards. That saves much more if the rule would otherwise need the general circuit.
LIFE_LIKE_APART = 16
GENERAL_APART = 1 / 4
SNAPSHOT_EVERY = 48  # generations between comparisons with a snapshot; common periods divide it
REFILL_EVERY = 32  # the fewest generations between two refills, each of which transposes the grid
REFILL_FRACTION = 1 / 8  # how many of the bits must be idle for a refill
