"""Measured costs and thresholds for the infinite plane. None of them changes a result.

A cost is in typical nanoseconds. The engines count their steps and multiply by these figures.
They never read a clock, so their choices do not depend on how busy the machine is.
"""

# What things cost.
TILE_COST = 75  # stepping a 64 × 64 tile for one generation
SMALL_TILE_COST = 40  # stepping a 28 × 28 tile for two generations, or allocating one
NODE_COST = 420  # HashLife: working out one node's result from those of smaller nodes
BLOCK_COST = 700  # HashLife: stepping a block for 16 generations
JUMP_COST = 80_000  # HashLife: setting up a jump
SWITCH_COST = 300_000  # moving a plane to another engine or to a tile array, however small it is
MOVE_COST = 3_000  # what each block adds to that

# The cost after which an engine returns to Python, so that Ctrl-C is answered.
EFFORT = 20e6

# Tiles.
FIRST_TILES = 64  # the least capacity of a tile table
TILES_PER_THREAD = 150  # with fewer awake, a thread costs more than it saves

# Long runs in a tile array.
SHORTEST_ARRAY_RUN = 64  # generations
ARRAY_RUN_PATIENCE = 32  # the run must be expected to cost this many times as much as the move
MOST_ARRAY_TILES = 1 << 20  # which take 285 MB
MOST_ESCAPE_BLOCKS = 16  # the room that is left on each side for escaping ships

# Sets. A run that exceeds either of the first two is worth the cost of building an engine.
SET_GENERATIONS = 256
SET_TILE_STEPS = 200_000  # beyond 16 for each cell
KEPT_TILES = 4096  # the capacity of the largest tile table that is kept for the next call

# Choosing an engine (see `selector`).
TRIAL_FRACTION = 0.05  # the part of the tiles' expected cost that may go on trying HashLife
TILE_TRIAL = 16  # generations for which the tiles are run, to see what they cost
FIRST_JUMP = 64  # generations
SURELY_JUMPING = 1 << 20  # a run of so many generations tries HashLife almost at once
TRIVIAL_COST = 250  # when a generation costs less, the jump is squared instead of doubled
# A pattern that starts small has often yet to grow, and then the tiles' present cost is far too
# low a forecast. So its trials of HashLife get an extra allowance.
SMALL_START_BLOCKS = 48
SMALL_START_ALLOWANCE = 20e6
