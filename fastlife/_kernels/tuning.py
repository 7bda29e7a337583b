"""Every measured threshold and block size. None of them changes a result.

`docs/benchmarks.md` names the machine; `bench_auto` and `bench_soup` show their effect.
"""

# The facade: the two-pass kernel has the least overhead, and packing soon repays its own.
SERIAL_MAX_UPDATES = 200_000
SERIAL_ROW_COST = 192  # what starting a row costs the serial kernel, in cells

# A thread is worth waking for this much work between two barriers.
PACKED_BYTES_PER_THREAD = 1 << 20
SOUP_WORDS_PER_THREAD = 1 << 15
UPDATES_PER_THREAD = 1 << 21  # bit-packed

# What other work costs, in bit-sliced cell updates.
ROW_LAYOUT_COST = 4  # a cell in the row layout
BYTE_COST = 64  # a cell in the two-pass kernels
BARRIER_COST = 3_000_000  # the barriers of one two-pass generation on threads
GENERATION_COST = 100_000  # a generation of a race or of a band, besides its cells

UPDATES_PER_CALL = 1 << 32  # see `pace`


def pace(cost: int, most: int, threads: int = 1) -> int:
    """How many of `most` pieces of work at this cost to do before returning to Python.

    Every long call goes by this, so that Ctrl-C, signals and other threads are served in moments.
    """
    return min(most, max(1, UPDATES_PER_CALL * threads // max(1, cost)))


PACK_AHEAD = 1024  # cells to prefetch while packing
# Arrays this large have left the cache, so results are written around it.
STREAMING_BYTES, STREAMING_WIDTH = 1 << 25, 1024
# `step` keeps its packed scratch for the next call of the same shape, up to this size.
KEPT_SCRATCH_BYTES = 80 << 20

# Row layout: the words stepped between two uses of the scratch sums.
CHUNK_WORDS = 1024
CHUNK_ROWS = 16

# Strip layout.
STRIPS_MIN_GRID_ROWS = 4  # below this the halos cost more than shifts do
STRIPS_MIN_GENERATIONS = 12  # to repay the conversion there and back
RING_BYTES = 1 << 17  # the rows in flight should stay well inside the L2 cache
GHOST_COST = 6  # a grid row's two ghost cells, in cells
CACHED_WIDTH = 4096  # grid rows this wide cost double
FOLDS_TRIED = 16
SHALLOWEST_TRIP = 4  # however long it takes
GRID_ROWS_A_THREAD = 16
MIN_DEPTH, MAX_DEPTH = 8, 16  # generations per trip, for grids that outgrow that cache

# Stacks. Costs are in bit-sliced cell updates.
MAX_GRID_BYTES = 1 << 23  # larger boards always go one at a time
BOARD_CALL_COST = 4_000_000  # setting up one board on its own, from Python
BOARD_STEP_COST = 2_000_000  # stepping it once and comparing it, from Python
LONE_CELL_COST, LONE_SETTLING_COST = 1.5, 6  # a cell of a board on its own: stepped; and compared
SLICING_COST = 8  # into a grid, or back, in generations
SNAPSHOT_EVERY = 48  # generations, in a race
REFILL_EVERY, REFILL_SHARE = 32, 1 / 8  # a race takes new boards when this many bits are idle

# Infinite boards. Costs are typical nanoseconds; the engines count steps, and never read a clock.
EFFORT = 20e6  # between two returns to Python
TILE_COST = 75  # one tile for one generation
NODE_COST = 420  # HashLife: working out one square's future from smaller ones
BLOCK_COST = 700  # HashLife: stepping a block for 16 generations
JUMP_COST = 80_000  # HashLife: starting a jump
MOVE_COST = 3_000  # moving a block from one engine to the other
SWITCH_COST = 300_000
TILES_PER_THREAD = 150
FIRST_TILES = 64
PRUNE_EVERY = 8  # generations between looks for tiles that have gone to sleep
FIRST_RECORDS = 1 << 14  # a quadtree's store starts at least this large
FULLEST_WITH_FUTURES, FULLEST = 0.6, 0.9  # how full a collection may leave it
FIRST_JUMP = 64
TRIVIAL_PRICE = 250  # of a generation: below it, jumps are squared and not doubled
LEAST_EFFORT = 1e6  # for HashLife, however little of its stake is left
TILE_TRIAL = 16  # generations
CLEAR_WIN = 8  # HashLife is this much cheaper, so the tiles are not even tried
STAKE = 0.05  # the part of the expected cost of tiles that `auto` bets on HashLife
GRACE, YOUNG_BLOCKS = 20e6, 256  # more for small patterns, which often have yet to grow

# MPI: converting a band between layouts to swap halos, in generations.
EXCHANGE_COST = 12
CALLS_A_VOTE = 4  # calls' worth of work between two votes on signals and checkpoints

# How much is expanded at once.
BAND_CELLS = 1 << 22  # to bytes
BLOCKS_AT_ONCE = 256  # to bytes
WORDS_AT_ONCE = 1 << 15  # to text
WINDOW_SIDE = 2048  # of a tree, to blocks
BANDS_AT_ONCE = 16  # of a file that ranks read back
SMALL_AREA = 1 << 20  # patterns are compared as arrays up to this, and as trees beyond

# Sweeps settle several chunks at a time, which keeps the vectors full, up to about this long.
BATCH_SECONDS = 10
