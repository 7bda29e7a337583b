"""Measured thresholds and block sizes for one bounded board. None of them changes a result."""

# What other work costs, in bit-sliced cell updates.
ROW_LAYOUT_COST = 2  # a cell in the row layout
PATCH_LAYOUT_COST = 3  # and in a patch that is awake
DIGEST_COST = 24  # a cell, unfolded and hashed
SCOUTING_COST = 80_000_000
# `step` keeps its packed scratch for the next call of the same shape, up to this size.
KEPT_SCRATCH_BYTES = 80 << 20

# Row layout: the words stepped between two uses of the scratch sums.
CHUNK_WORDS = 1024
CHUNK_ROWS = 16
COLUMNS_FILL = 0.75  # rows that fill their vectors this well are stepped in columns,
COLUMNS_MOST_WORDS = 96  # unless they are so long that a column's words compete for the cache
SMALL_WORDS = 4096  # up to this, a call costs so much of a generation that short runs stay in rows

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
BOARD_CALL_COST = 4_000_000  # setting up one board on its own, from Python
