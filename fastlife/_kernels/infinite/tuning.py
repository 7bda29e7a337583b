"""Measured thresholds and costs for the infinite plane. None of them changes a result."""

# Infinite boards. Costs are typical nanoseconds; the engines count steps, and never read a clock.
EFFORT = 20e6  # between two returns to Python
TILE_COST = 75  # one tile for one generation
VISIT_COST, PLOT_COST = 40, 40  # a plot of a tile_array: for two generations; and just being there
SHORTEST_SPRINT, SPRINT_PATIENCE = 64, 32  # in generations; in the cost of moving to a tile_array
SPRINT_MARGIN, MOST_PLOTS = 16, 1 << 20  # in blocks; of a tile_array
NODE_COST = 420  # HashLife: working out one square's future from smaller ones
BLOCK_COST = 700  # HashLife: stepping a block for 16 generations
JUMP_COST = 80_000  # HashLife: starting a jump
MOVE_COST = 3_000  # moving a block from one engine to the other
SWITCH_COST = 300_000
TILES_PER_THREAD = 150
FIRST_TILES = 64
KEPT_TILES = 4096  # for the next set to be stepped
SET_GENERATIONS, SET_WORK = 256, 200_000  # a set gets an engine beyond these, or so many tile steps
FIRST_RECORDS = 1 << 14  # a quadtree's store starts at least this large
FULLEST_WITH_FUTURES, FULLEST = 0.6, 0.9  # how full a collection may leave it
FIRST_JUMP = 64
TRIVIAL_PRICE = 250  # of a generation: below it, jumps are squared and not doubled
LEAST_EFFORT = 1e6  # for HashLife, however little of its stake is left
SURELY_JUMPING = 1 << 20  # generations
SPRINT_GAIN = 3  # at best
TILE_TRIAL = 16  # generations
CLEAR_WIN = 8  # HashLife is this much cheaper, so the tiles are not even tried
STAKE = 0.05  # the part of the expected cost of tiles that `auto` bets on HashLife
# More for patterns that began small and are not yet large, which often have yet to grow.
GRACE, SEED_BLOCKS, YOUNG_BLOCKS = 20e6, 48, 256
