"""Opening the same file on every rank, even while another job is replacing it.

Ranks that opened a name at different moments could get different files, and would then make one
board out of pieces of two. So every rank opens the name, waits for the others, and then looks at
the name again. If each finds its own file still there, they all have the file that was there
while they waited. Otherwise they all start again.
"""

from fastlife._files.source import Source

from .world import World

_MAX_ATTEMPTS = 20  # so that a file which is replaced without a pause gives an error, not a hang


def open_collectively(comm: World, source: Source) -> Source:
    """Return a source that is pinned to the same file on every rank."""
    for _ in range(_MAX_ATTEMPTS):
        pinned = comm.together(source.pinned)
        if comm.size == 1:
            return pinned
        replaced = comm.together(pinned.was_replaced)
        if not any(comm.gather(replaced)):
            return pinned

    def give_up() -> Source:
        raise OSError(f"{source.name} keeps being replaced while the ranks open it")

    return comm.together(give_up)
