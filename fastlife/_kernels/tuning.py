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

# Kernels return to Python, which answers Ctrl-C, after about this much work a thread.
UPDATES_PER_CALL = 1 << 32
BYTE_UPDATES_PER_CALL = 1 << 26

PACK_AHEAD = 1024  # cells to prefetch while packing
# Arrays this large have left the cache, so results are written around it.
STREAMING_BYTES = 1 << 25
# `step` keeps its packed scratch for the next call of the same shape, up to this size.
KEPT_SCRATCH_BYTES = 80 << 20

# Row layout: the words stepped between two uses of the scratch sums.
CHUNK_WORDS = 1024
CHUNK_ROWS = 16

# Strip layout.
STRIPS_MIN_GRID_ROWS = 4  # below this the halos cost more than shifts do
STRIPS_MIN_GENERATIONS = 12  # to repay the conversion there and back
RING_BYTES = 1 << 17  # the rows in flight should stay well inside the L2 cache
MIN_DEPTH, MAX_DEPTH = 8, 16  # generations per trip, for grids that outgrow that cache

# Stacks. Costs are in bit-sliced cell updates.
MAX_GRID_BYTES = 1 << 23  # larger boards always go one at a time
BOARD_CALL_COST = 4_000_000  # setting up one board on its own, from Python
BOARD_STEP_COST = 2_000_000  # stepping it once and comparing it, from Python

# Infinite boards. Costs are typical nanoseconds; the engines count steps, and never read a clock.
EFFORT = 20e6  # between two returns to Python
TILE_COST = 75  # one tile for one generation
NODE_COST = 420  # HashLife: working out one square's future from smaller ones
BLOCK_COST = 700  # HashLife: stepping a block for 16 generations
JUMP_COST = 80_000  # HashLife: starting a jump
MOVE_COST = 3_000  # moving a block from one engine to the other
SWITCH_COST = 300_000
TILES_PER_THREAD = 150
FIRST_RECORDS = 1 << 14  # a quadtree's store starts at least this large
FULLEST_WITH_FUTURES, FULLEST = 0.6, 0.9  # how full a collection may leave it
STAKE = 0.05  # the part of the expected cost of tiles that `auto` bets on HashLife
GRACE, YOUNG_BLOCKS = 20e6, 256  # more for small patterns, which often have yet to grow

# MPI: converting a band between layouts to swap halos, in generations.
EXCHANGE_COST = 12
