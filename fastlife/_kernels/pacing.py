"""How much work goes to a thread, and to one call of a kernel. None of it changes a result."""

# A thread is worth waking for this much work between two barriers.
BYTES_PER_THREAD = 1 << 18  # of a user's array
SOUP_WORDS_PER_THREAD = 1 << 15
UPDATES_PER_THREAD = 1 << 21  # bit-packed
GENERATION_COST = 100_000  # a generation of a race or of a band, besides its cells

UPDATES_WITH_GIL = 1 << 17  # a call with no more cells than this keeps the GIL
UPDATES_PER_CALL = 1 << 32  # see `steps_per_call`


def steps_per_call(cost: int, most: int, threads: int = 1) -> int:
    """How many of `most` pieces of work at this cost to do before returning to Python.

    Every long call goes by this, so that Ctrl-C, signals and other threads are served in moments.
    """
    return min(most, max(1, UPDATES_PER_CALL * threads // max(1, cost)))


def is_short(interval: int, cost: float) -> bool:
    """Whether so many generations at this cost are few enough to be counted in a kernel."""
    return interval <= max(SHORT_INTERVAL, steps_per_call(int(cost), LONG_INTERVAL))


# Intervals between samples are counted in the kernels, unless they are long.
SHORT_INTERVAL = 16  # generations, however large the board
LONG_INTERVAL = 1024  # however small
