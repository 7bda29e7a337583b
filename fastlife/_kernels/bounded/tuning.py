"""Measured thresholds and sizes for one bounded board. None of them changes a result.

A cost is a time, in units of one cell's update in the bit-sliced layout.
"""

# What other work costs.
ROW_CELL_COST = 2  # a cell's update in the row layout
NARROW_ROW_CELL_COST = 3  # and on a board so small that its rows do not fill a vector
BANDED_CELL_COST = 1  # or on such a board in bands
TILED_CELL_COST = 3  # and in a tile that is awake
HASHED_CELL_COST = 24  # reading a cell and hashing it
PROBE_COST = 2_000_000  # one probe of a board in rows
BOARD_CALL_COST = 4_000_000  # setting up one board on its own, from Python
BANDED_GENERATION_COST = 2000  # filling the halos of bands
BARE_CALL_COST = 50_000  # a call that only repeats the last
CONVERSION_CALLS_COST = 3_000_000  # the Python around slicing a board and reading it back
CONVERSION_GENERATIONS = 6  # the time to slice a board, or to read it back, in its own generations

# `step` keeps its packed scratch for the next call of the same shape, up to this size.
KEPT_SCRATCH_BYTES = 80 << 20

# On a board of up to this many words, a call costs so much of a generation that short runs stay
# in the row layout.
SMALL_WORDS = 2048

# The banded layout.
BANDED_WORDS = 900  # up to this many, with their halos, bands are quicker than slices
BANDED_MIN_GENERATIONS = 4  # a shorter run would not repay converting its rows

# The row layout.
CACHE_BLOCK_WORDS = 1024  # with its sums and results, a cache block then fits in the L1 cache
CACHE_BLOCK_MIN_ROWS = 16  # or else too many rows would be summed twice
COLUMNS_MIN_FILL = 0.75  # rows that fill their vectors this well are stepped in column order,
COLUMNS_MAX_WORDS = 96  # unless they are so long that a column's words compete for the cache

# The bit-sliced layout.
SLICED_MIN_CELLS = 32  # for each bit of a vector; no smaller board is worth partitioning
HALO_CELLS_COST = 6  # filling the two halo cells of a grid row, as a number of grid cells
CACHED_WIDTH = 4096  # in grid cells; rows this wide cost double, since they miss the cache
PARTITIONS_TRIED = 16  # widths of strip, from the narrowest up
RING_CELLS = 1 << 22  # a grid of up to so many cells stays in the L2 cache, and is kept as a ring
RING_HALO_ROWS = 1.5  # what filling a ring's halos costs, as a number of grid rows
WAVEFRONT_MIN_ROWS = 4  # with fewer grid rows, a wavefront's halos cost more than shifts do
WAVEFRONT_BYTES = 1 << 17  # the rows in flight should stay well inside the L2 cache
MIN_DEPTH = 8  # generations in a wavefront, even if its rows then outgrow that cache
MAX_DEPTH = 16  # a deeper one saves no more memory traffic
MIN_PACED_DEPTH = 4  # the depth that is kept even on a huge board, where it delays Ctrl-C
THREAD_MIN_GRID_ROWS = 16  # with fewer, a thread would spend most of its time on halos
SLICED_SPEEDUP = 4  # when deciding to drop the GIL, so many sliced cells count as one update

# Slabs, which give each thread a ring.
MAX_OVERLAP = 16  # the rows that a slab copies from a neighbour; more cost more than they save
ROWS_PER_OVERLAP = 8  # a slab has at least so many rows of its own for each of those
MIN_SLAB_ROWS = 32  # with fewer, slabs would have to exchange rows too often
SLAB_CELLS_PER_THREAD = 3072  # in grid cells; a smaller slab spends too much on halos and overlap
SLAB_UPDATES_PER_THREAD = 1 << 14  # of grid cells, to repay a barrier
LARGE_SLAB_UPDATES_PER_THREAD = 1 << 13  # for a board that one ring cannot hold, and so is slower
SPARE_SLAB_GENERATIONS = 256  # after so many with fewer threads than slabs, the board is cut again

# The tiled layout.
TILES_PER_THREAD = 96  # a thread is worth waking for so many tiles that are awake
TILED_STEPS_UNCHECKED = 32  # single generations between two looks at whether tiles still pay
PROBED_TILES = 32  # the size of a probe's sample
SPARSE_RATIO = 16  # if under 1 word in 16 has live cells, runs 16 times shorter are probed too

# Between two probes, or two checks for a cycle, stepping takes this many times as long as one.
PATIENCE = 64
TILED_STEPPING_PER_CHECK = 4  # the same in the tiled layout, where a cycle is likely

# Cycles.
LOOK_FOR_CYCLES = 480  # generations; a shorter run is never checked
MIN_CHECKS = 4  # nor is a run that has time for fewer checks than this
MANY_CHECKS = 64  # a run with time for this many makes its first checks sooner
MAX_HASHES = 1024  # how many earlier states are remembered
