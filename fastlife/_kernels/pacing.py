"""How much work goes to one thread, and to one call of a kernel. None of it changes a result.

Costs are in updates. An update is one generation of one cell in the bit-packed kernel, and other
kinds of work are priced as the number of updates that would take as long.
"""

# The least work between two barriers that is worth waking a thread for.
UPDATES_PER_THREAD = 1 << 21
BYTES_PER_THREAD = 1 << 18  # of a user's array
PACKED_BYTES_PER_THREAD = 1 << 20  # of one that is only packed, for other threads to step
SOUP_WORDS_PER_THREAD = 1 << 15  # of random cells

# Updates for each generation besides its cells, when settling a stack or stepping an MPI band.
GENERATION_COST = 100_000

# A call with no more updates than this keeps the GIL, since giving it up would not repay its cost.
UPDATES_WITH_GIL = 1 << 17

# What each thread does before a kernel returns to Python, which takes some tens of milliseconds.
UPDATES_PER_CALL = 1 << 32

# The generations between two samples that a kernel can take without returning to Python.
SHORT_INTERVAL = 16  # this many, however large the board
LONG_INTERVAL = 1024  # and no more than this, however small


def steps_per_call(cost: int, most: int, threads: int = 1) -> int:
    """How many steps at this cost to take before returning to Python: from one up to `most`.

    Every long run goes by this, so that Ctrl-C, signals and other threads are served promptly.
    """
    affordable = UPDATES_PER_CALL * threads // max(1, cost)
    return min(most, max(1, affordable))


def is_short(interval: int, cost: float) -> bool:
    """Whether samples this many generations apart, at this cost each, can be taken in a kernel."""
    return interval <= max(SHORT_INTERVAL, steps_per_call(int(cost), LONG_INTERVAL))
