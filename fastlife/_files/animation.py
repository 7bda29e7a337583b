"""Animations: frames in a steady view, which by default follows the action."""

from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from fastlife._convert.coordinates import union
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box
from fastlife._patterns.pattern import Pattern

from . import atomic, output, pictures
from .pictures import Camera

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FRAMES, DEFAULT_FRAMES = 1000, 100
DEFAULT_FPS, SLOWEST, FASTEST = 12.5, 0.01, 50  # viewers slow down anything faster
_LOOKS, _SQUARES, _FENCE = 24, 256, 1.5


def interval(generations: int, every: int | None) -> int:
    """The generations between frames."""
    every = every or -(-generations // DEFAULT_FRAMES) or 1
    if generations > MAX_FRAMES * every:
        raise ValueError(f"a GIF is limited to {MAX_FRAMES} frames; raise --every (every=)")
    return every


def frame_milliseconds(fps: float | None) -> float:
    """How long a frame shows for."""
    fps = DEFAULT_FPS if fps is None else pictures.number(fps, "fps")
    if not SLOWEST <= fps <= FASTEST:
        raise ValueError(f"fps must be from {SLOWEST} to {FASTEST}, not {fps}")
    return 1000 / fps


def _bulk(pattern: Pattern) -> Box:
    """Where the cells are, apart from outliers such as escaped gliders, by Tukey's fences."""
    box = pattern.box
    while True:
        view = pictures.view_of(pattern, box, _SQUARES, _SQUARES)
        shares, spans = pictures.density(pattern, view), []
        for axis, start in enumerate(view[:2]):
            totals = shares.sum(axis=1 - axis).cumsum()
            low, high = np.searchsorted(totals, totals[-1] * np.array([0.25, 0.75], float)).tolist()
            reach = int(_FENCE * (high + 1 - low)) + 1
            fences = start + (low - reach << view.level), start + (high + 1 + reach << view.level)
            spans.append((max(box[axis], fences[0]), min(box[axis + 2], fences[1])))
        (top, bottom), (left, right) = spans
        box = top, left, bottom, right
        if pictures.view_of(pattern, box, _SQUARES, _SQUARES).level >= view.level:
            return box


def _action(pattern: Pattern, generations: int, limit: int | None) -> Box:
    """A box that holds the pattern now, and its bulk throughout a run."""
    box, trial = pattern.box, pattern.copy()
    for look in range(1, _LOOKS + 1):
        trial.step(pattern.generation + generations * look // _LOOKS - trial.generation, limit)
        if trial.count():
            bulk, whole = _bulk(trial), trial.box
            small = max(trial.shape) <= 2 * max(bulk[2] - bulk[0], bulk[3] - bulk[1], 16)
            box = union(box, whole if small else bulk)
    return box


class Animation:
    """A GIF of a run that is about to be made. It holds all the frames."""

    def __init__(
        self,
        pattern: Pattern,
        generations: int,
        every: int,
        camera: Camera,
        fps: float | None,
        limit: int | None,
    ) -> None:
        self._milliseconds, self._frames = frame_milliseconds(fps), list["Image"]()
        if camera.window is None:
            box = pattern.box if pattern.edges else _action(pattern, generations, limit)
            camera = camera._replace(window=pictures.framing(pattern, box))
        self._pattern, self._camera, count = pattern, camera, generations // every + 2
        pixels = pictures.pixels_of(camera) if camera.scale else pictures.GIF_SIDE**2
        host.require_memory(2 * count * pixels, f"an animation of {count} frames")

    def record(self) -> None:
        """Add a frame of the pattern as it stands."""

        def render() -> None:
            self._frames.append(pictures.render(self._pattern, self._camera, pictures.GIF_SIDE))

        self._pattern.lead(render)

    def save(self, path: atomic.StrPath) -> None:
        """Write the file."""
        with output.replacing(path) as file:
            self.write(file)

    def write(self, file: BinaryIO) -> None:
        """Write an animation that loops."""
        first, *rest = self._frames
        first.save(
            file, "GIF", save_all=True, append_images=rest, duration=self._milliseconds, loop=0
        )
