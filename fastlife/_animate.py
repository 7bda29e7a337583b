"""`animate`: a run as a GIF."""

import os
from typing import Any

from ._board import Board
from ._convert import checks
from ._files.disk import atomic, output
from ._files.graphics.animation import Animation, interval
from ._files.graphics.pictures import Camera
from ._patterns.pattern import Pattern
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
    """Write a GIF of a run of a `Board`, a `Universe`, an array, lists or a set.

    The pattern itself is not changed. There is a frame every `every` generations, by default a
    hundredth of the run. `window` is (top, left, bottom, right), and on the plane it defaults to
    where the action is. `scale` is pixels a cell, and below 1 the picture is shaded by density.
    """
    generations = checks.whole(generations, "generations")
    camera = Camera.checked(window, scale)
    if every is not None:
        every = checks.whole(every, "every", 1)
    every = interval(generations, every)
    suffix, _ = output.suffix_of(path)
    if suffix != ".gif":
        raise ValueError(f"an animation's name must end in .gif, not {os.fsdecode(path)}")
    atomic.check_writable(path)

    copy = _copy_of(pattern)
    animation = Animation(copy, generations, every, camera, fps, thread_limit=None)
    animation.record()
    for done in range(0, generations, every):
        copy.step(min(every, generations - done), None)
        animation.record()
    animation.save(path)


def _copy_of(pattern: Any) -> Pattern:
    if isinstance(pattern, Board | Universe):
        return pattern.copy()._pattern
    if isinstance(pattern, set | frozenset):
        return Universe(pattern)._pattern
    return Board(pattern)._pattern
