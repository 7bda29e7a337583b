"""Opening one file on every rank, although another job may be replacing it."""

from fastlife._files.source import Source

from .world import World

_ATTEMPTS = 20


def open_together(world: World, source: Source) -> Source:
    """A source that is pinned to the same file on every rank.

    All ranks open the name before any looks at it again. If each then finds its own file still
    there, they all had the one that was there in between.
    """
    for _ in range(_ATTEMPTS):
        pinned = world.together(source.pinned)
        if world.size == 1 or not any(world.gather(world.together(pinned.was_replaced))):
            return pinned

    def give_up() -> Source:
        raise OSError(f"{source.name} keeps being replaced while the ranks open it")

    return world.together(give_up)
