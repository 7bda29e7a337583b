"""Measured thresholds for stacks of boards. None of them changes a result."""

LONG_STACK_INTERVAL = 64
FILM_WORDS = 1 << 20  # of a stack's frames, between the kernel and the history

# Stacks. Costs are in bit-sliced cell updates.
MAX_GRID_BYTES = 1 << 23  # larger boards always go one at a time
BOARD_STEP_COST = 2_000_000  # stepping it once and comparing it, from Python
LONE_CELL_COST, LONE_SETTLING_COST = 1.5, 6  # a cell of a board on its own: stepped; and compared
SLICING_COST = 8  # into a grid, or back, in generations
# Rules race apart, in their own circuits, once each has so many vectors' worth of boards.
LIFE_LIKE_APART, GENERAL_APART = 16, 1 / 4
SNAPSHOT_EVERY = 48  # generations, in a race
REFILL_EVERY, REFILL_SHARE = 32, 1 / 8  # a race takes new boards when this many bits are idle
