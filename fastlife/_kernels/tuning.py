"""Every measured threshold and block size. None of them changes a result.

`docs/benchmarks.md` names the machine; `bench_auto` and `bench_long_run` show their effect.
"""

# What the facade chooses by, in typical nanoseconds. A word is 64 cells, and `_BYTE` costs are for
# each byte of a cell. `bench_auto` shows how well they choose.
CACHED_BYTES = 12 << 20  # a larger array comes from memory
NARROW_TWO_PASS_BYTES = 2 << 20  # without AVX-512, two passes over more than this are as slow
TWO_PASS_GENERATION, TWO_PASS_ROW, TWO_PASS_WORD = 45, 3, 1.8
TWO_PASS_WIDE_BYTE, TWO_PASS_MEMORY_BYTE = 2.8, 7
TWO_PASS_TABLE_WORD = 9  # for other rules than Life-like ones, and for twisted edges
COPY_BYTE = 1.3  # for `evolve`
ONE_PASS_CALL, PACKING_CALL = 2500, 12_000
PACKING_WORD, PACKING_BYTE, PACKING_MEMORY_BYTE = 0.4, 1.6, 4.5
BITS_GENERATION, BITS_WORD, BITS_GENERAL_WORD = 60, 0.5, 3
LAUNCH = 1700  # starting threads and waiting for them

SURELY_CYCLING = 10_000  # generations that even a tiny board spends in bits, which skip laps

CALLS_BEFORE_MEMO = 2  # a program that steps only once never loads the memo's kernels

# A thread is worth waking for this much work between two barriers.
BYTES_PER_THREAD = 1 << 18  # of a user's array
SOUP_WORDS_PER_THREAD = 1 << 15
UPDATES_PER_THREAD = 1 << 21  # bit-packed

# Backing off from threads on a busy machine. Times are in nanoseconds.
PAUSE_PER_LOSS = 32
FORGIVEN_LOSS = 40_000_000  # after a long enough spell without any
LONGEST_PAUSE = 2_000_000_000
STALL = 500_000  # a longer wait is for a thread that has lost its core, and not just been asleep
STALL_WEIGHT = 4  # the threads that spin meanwhile slow other processes too
SHORT_LOOP = 100_000
SHORT_LOOPS_IN_A_ROW = 3  # after which the next loop is expected to be short

# What other work costs, in bit-sliced cell updates.
ROW_LAYOUT_COST = 2  # a cell in the row layout
PATCH_LAYOUT_COST = 3  # and in a patch that is awake
DIGEST_COST = 24  # a cell, unfolded and hashed
SCOUTING_COST = 80_000_000
BYTE_COST = 64  # a cell in the two-pass kernels
BARRIER_COST = 3_000_000  # the barriers of one two-pass generation on threads
GENERATION_COST = 100_000  # a generation of a race or of a band, besides its cells

UPDATES_WITH_GIL = 1 << 17  # a call with no more cells than this keeps the GIL
UPDATES_PER_CALL = 1 << 32  # see `pace`


def pace(cost: int, most: int, threads: int = 1) -> int:
    """How many of `most` pieces of work at this cost to do before returning to Python.

    Every long call goes by this, so that Ctrl-C, signals and other threads are served in moments.
    """
    return min(most, max(1, UPDATES_PER_CALL * threads // max(1, cost)))


def is_short(interval: int, cost: float) -> bool:
    """Whether so many generations at this cost are few enough to be counted in a kernel."""
    return interval <= max(SHORT_INTERVAL, pace(int(cost), LONG_INTERVAL))


PACK_AHEAD = 1024  # cells to prefetch while packing
# Arrays this large have left the cache, so results are written around it.
STREAMING_BYTES, STREAMING_WIDTH = 1 << 25, 1024
# `step` keeps its packed scratch for the next call of the same shape, up to this size.
KEPT_SCRATCH_BYTES = 80 << 20

# A rule's own gates are compiled for a loop after so many cell updates in it.
LIFE_LIKE_PATIENCE, GENERAL_PATIENCE = 12e9, 250e6
GENERAL_WEIGHT = 16  # what pacing takes a cell to cost, if its rule is not Life-like
KEPT_RULES = 256
SEARCH_EFFORT, DRAFT_EFFORT = 100_000, 100  # in signals looked at
COVERS_TRIED, CLOSE_COVER = 16, 0.75

# Row layout: the words stepped between two uses of the scratch sums.
CHUNK_WORDS = 1024
CHUNK_ROWS = 16
COLUMNS_FILL = 0.75  # rows that fill their vectors this well are stepped in columns,
COLUMNS_MOST_WORDS = 96  # unless they are so long that a column's words compete for the cache
SMALL_WORDS = 4096  # up to this, a call costs so much of a generation that short runs stay in rows
ONE_PASS_BYTES = 1 << 17  # of the user's cells, packed and unpacked while they are in the cache

# Strip layout.
RING_CELLS = 1 << 21  # larger grids are stepped in trips,
TRIPS_MIN_GRID_ROWS = 4  # and with fewer rows than this, those cost more than shifts do
RING_MIN_CELLS = 32  # for each bit of a vector
RING_HALO_ROWS, NARROW_ROWS_COST = 1.5, 3  # what a ring's halos cost; and a cell of a short row
STRIPS_MIN_GENERATIONS = 12  # to repay the conversion there and back,
CONVERSION_CALLS_COST = 3_000_000  # besides this, in cell updates
WAVEFRONT_BYTES = 1 << 17  # the rows in flight should stay well inside the L2 cache
GHOST_COST = 6  # a grid row's two ghost cells, in cells
CACHED_WIDTH = 4096  # grid rows this wide cost double
FOLDS_TRIED = 16
SHALLOWEST_TRIP = 4  # however long it takes
GRID_ROWS_A_THREAD = 16
MIN_DEPTH, MAX_DEPTH = 8, 16  # generations per trip, for grids that outgrow that cache

# Following activity.
PRUNE_EVERY = 16  # generations between looks for regions that have gone to sleep
CROWDED = 32  # with one region in so many awake, those looks also sort the queue
PATCH_ROWS = 16
PATCHES_PER_THREAD = 96
SCOUTED_PATCHES = 32
SPARSE_HASTE = 16  # with under one word in so many alive, it first looks so many times sooner
FAR_FROM_SLEEP = 0.9  # with more of them awake, the scout stays away longer
CLEARLY_CHEAPER = 0.85  # what patches must promise, against the layout that they replace
PATIENCE = 64  # between two looks for sleep or for cycles, stepping takes this many times as long
PATIENCE_WHEN_QUIET = 4  # in patches, where a cycle is likely
LOOK_FOR_CYCLES = 480  # generations
LOOKS_IN_A_RUN = 4  # a run with time for fewer takes none,
EAGER_LOOKS_IN_A_RUN = 64  # and one with time for this many takes its first ones sooner
MOST_DIGESTS = 1024

# Intervals between samples are counted in the kernels, unless they are long.
SHORT_INTERVAL = 16  # generations, however large the board
LONG_INTERVAL = 1024  # however small
LONG_STACK_INTERVAL = 64
FILM_WORDS = 1 << 20  # of a stack's frames, between the kernel and the history

# Stacks. Costs are in bit-sliced cell updates.
MAX_GRID_BYTES = 1 << 23  # larger boards always go one at a time
BOARD_CALL_COST = 4_000_000  # setting up one board on its own, from Python
BOARD_STEP_COST = 2_000_000  # stepping it once and comparing it, from Python
LONE_CELL_COST, LONE_SETTLING_COST = 1.5, 6  # a cell of a board on its own: stepped; and compared
SLICING_COST = 8  # into a grid, or back, in generations
# Rules race apart, in their own circuits, once each has so many vectors' worth of boards.
LIFE_LIKE_APART, GENERAL_APART = 16, 1 / 4
SNAPSHOT_EVERY = 48  # generations, in a race
REFILL_EVERY, REFILL_SHARE = 32, 1 / 8  # a race takes new boards when this many bits are idle

# Infinite boards. Costs are typical nanoseconds; the engines count steps, and never read a clock.
EFFORT = 20e6  # between two returns to Python
TILE_COST = 75  # one tile for one generation
VISIT_COST, PLOT_COST = 40, 40  # a plot of a field: for two generations; and just being there
SHORTEST_SPRINT, SPRINT_PATIENCE = 64, 32  # in generations; in the cost of moving to a field
SPRINT_MARGIN, MOST_PLOTS = 16, 1 << 20  # in blocks; of a field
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

# The soup search. Work is counted in visits to plots.
SEARCH_VISITS, SOUP_VISITS = 1 << 18, 400  # between two returns to Python; and a soup's own cost
SOUPS_AT_ONCE, HAULS_AHEAD = 2000, 8  # a thread's task, and how many wait for each
CATALOGUE_ENTRIES = 1 << 14
FAR_PLOTS = 8  # from the middle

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
BATCH_GROWTH = 16  # from one batch to the next, at most
FIRST_BATCH_UPDATES, TYPICAL_LIFETIME = 1 << 38, 3000  # in Life; other rules may never settle
