"""`animate`: a run as a GIF."""

import os
from typing import Any

from ._board import Board
from ._convert import checks
from ._files import animation, atomic, output
from ._files.pictures import Camera
from ._universe import Universe


def animate(
    pattern: Any,
    generations: int,
    path: str | os.PathLike[str],
    *,
    every: int | None = None,
    window: tuple[int, int, int, int] | None = None,
    scale: float | None = None,
    fps: float | None = None,
) -> None:
    """Write a GIF of a run of a `Board`, a `Universe`, an array, lists or a set, left alone.

    There is a frame every `every` generations, by default a hundredth of the run. `window` is
    (top, left, bottom, right), and on the plane defaults to where the action is. `scale` is pixels
    a cell, and below 1 shades by density.
    """
    generations, camera = checks.whole(generations, "generations"), Camera.checked(window, scale)
    every = None if every is None else checks.whole(every, "every", 1)
    every = animation.interval(generations, every)
    if output.suffix_of(path)[0] != ".gif":
        raise ValueError(f"an animation's name must end in .gif, not {os.fsdecode(path)}")
    atomic.check_writable(path)
    if isinstance(pattern, Board | Universe):
        own = pattern.copy()._pattern
    else:
        own = (Universe if isinstance(pattern, set | frozenset) else Board)(pattern)._pattern
    film = animation.Animation(own, generations, every, camera, fps, None)
    film.record()
    for done in range(0, generations, every):
        own.step(min(every, generations - done), None)
        film.record()
    film.save(path)
