"""Animations: the frames of a run, all through one window, as a GIF or an MP4.

On the plane, the default window comes from a trial run. It holds the bulk of the pattern throughout
and lets gliders escape, since a window that followed them would shrink all else to a dot.
"""

import importlib.util
import io
import math
import os
from fractions import Fraction
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fastlife._convert.coordinates import union
from fastlife._files.disk import atomic, output
from fastlife._kernels.machine import host
from fastlife._model.aliases import Box, Bytes
from fastlife._patterns.pattern import Pattern

from . import pictures
from .pictures import Camera

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FRAMES = 1000
DEFAULT_FRAMES = 100

DEFAULT_FPS = 12.5
MIN_FPS = 0.01
MAX_FPS = 50  # viewers slow down anything faster
_MP4_QUALITY = "18"  # lower is better, and the default of 23 blurs single cells

_TRIAL_SAMPLES = 24  # how many times the trial run is looked at
_HISTOGRAM_BINS = 256  # each way, in which the cells are counted to find their quartiles
_FENCE = 1.5  # Tukey's: an outlier is this many interquartile ranges beyond a quartile
_SMALLEST_BULK = 16  # cells; no pattern is cropped until it is twice this size


def interval(generations: int, every: int | None) -> int:
    """The generations between frames."""
    if not every:
        every = max(1, (generations + DEFAULT_FRAMES - 1) // DEFAULT_FRAMES)
    if generations > MAX_FRAMES * every:
        raise ValueError(f"an animation is limited to {MAX_FRAMES} frames; raise --every (every=)")
    return every


def frame_milliseconds(fps: float | None) -> float:
    """How long a frame shows for."""
    fps = DEFAULT_FPS if fps is None else pictures.positive_number(fps, "fps")
    if not MIN_FPS <= fps <= MAX_FPS:
        raise ValueError(f"fps must be from {MIN_FPS} to {MAX_FPS}, not {fps}")
    return 1000 / fps


def _fences(histogram: NDArray[np.float64], start: int, level: int) -> tuple[int, int]:
    """Tukey's fences for cells along one axis, counted in bins of 2**level from `start` on."""
    totals = histogram.cumsum()
    lower, upper = np.searchsorted(totals, [0.25 * totals[-1], 0.75 * totals[-1]]).tolist()
    upper += 1  # the far side of that bin
    reach = int(_FENCE * (upper - lower)) + 1
    return start + ((lower - reach) << level), start + ((upper + reach) << level)


def _bulk(pattern: Pattern) -> Box:
    """Where the cells are, apart from outliers such as escaped gliders.

    Far outliers make the bins coarse, so this repeats for as long as the bins get finer.
    """
    top, left, bottom, right = pattern.box
    view = pictures.view_of(pattern, pattern.box, _HISTOGRAM_BINS, _HISTOGRAM_BINS)
    while True:
        shares = pictures.density(pattern, view)
        top_fence, bottom_fence = _fences(shares.sum(axis=1), view.top, view.level)
        left_fence, right_fence = _fences(shares.sum(axis=0), view.left, view.level)
        top, bottom = max(top, top_fence), min(bottom, bottom_fence)
        left, right = max(left, left_fence), min(right, right_fence)
        box = top, left, bottom, right
        closer = pictures.view_of(pattern, box, _HISTOGRAM_BINS, _HISTOGRAM_BINS)
        if closer.level >= view.level:
            return box
        view = closer


def _box_of_action(pattern: Pattern, generations: int, thread_limit: int | None) -> Box:
    """A box that holds the whole pattern as it is, and its bulk throughout a run."""
    box = pattern.box
    trial = pattern.copy()
    for sample in range(1, _TRIAL_SAMPLES + 1):
        target = pattern.generation + generations * sample // _TRIAL_SAMPLES
        trial.step(target - trial.generation, thread_limit)
        if not trial.count():
            continue
        bulk = _bulk(trial)
        top, left, bottom, right = bulk
        outliers_are_near = max(trial.shape) <= 2 * max(bottom - top, right - left, _SMALLEST_BULK)
        box = union(box, trial.box if outliers_are_near else bulk)
    return box


def camera_for(
    pattern: Pattern, generations: int, camera: Camera, thread_limit: int | None
) -> Camera:
    """A user's camera, with a window that suits a run that is about to be made."""
    if camera.window:
        return camera
    box = None if pattern.edges else _box_of_action(pattern, generations, thread_limit)
    return camera._replace(window=pictures.framing(pattern, box))


def check_name(path: atomic.StrPath) -> None:
    """Refuse a path to which an animation cannot be saved."""
    suffix, _ = output.suffix_of(path)
    if suffix not in (".gif", ".mp4"):
        raise ValueError(f"an animation's name must end in .gif or .mp4, not {os.fsdecode(path)}")
    if suffix == ".mp4" and not importlib.util.find_spec("av"):
        raise ImportError("writing .mp4 needs the video extra: pip install av")
    atomic.check_writable(path)


class Animation:
    """Frames that are all seen through one window. They are held in memory."""

    def __init__(
        self, camera: Camera, frame_count: int, milliseconds: float, palette: Bytes | None = None
    ) -> None:
        self._camera = camera
        self._milliseconds = milliseconds
        self._palette = palette
        self._frames: list[Image] = []
        if camera.window and camera.scale:
            pixels = math.prod(pictures.pixel_size(camera.window, camera.scale))
        else:
            pixels = pictures.GIF_SIDE**2
        # A pixel is a byte, and Pillow copies each frame as it writes.
        host.require_memory(2 * frame_count * pixels, f"an animation of {frame_count} frames")

    def record(self, pattern: Pattern) -> None:
        """Add a frame of a pattern as it stands."""

        def render() -> None:
            frame = pictures.render(pattern, self._camera, pictures.GIF_SIDE)
            if self._palette is not None:
                frame.putpalette(self._palette.tobytes())
            self._frames.append(frame)

        pattern.lead(render)

    def save(self, path: atomic.StrPath) -> None:
        """Write the animation, in the format that a path names."""
        suffix, _ = output.suffix_of(path)
        with output.replacing(path) as file:
            if suffix == ".mp4":
                file.write(self._as_mp4())
            else:
                self.write(file)

    def write(self, file: BinaryIO) -> None:
        """Write a GIF to an open file. It loops for ever."""
        first, *rest = self._frames
        first.save(
            file, "GIF", save_all=True, append_images=rest, duration=self._milliseconds, loop=0
        )

    def _as_mp4(self) -> bytes:
        """H.264 in 4:2:0, which every player takes. That needs sides of even length."""
        import av

        rate = Fraction(1000 / self._milliseconds).limit_denominator(1000)
        width, height = self._frames[0].size
        padding = (0, height % 2), (0, width % 2), (0, 0)
        file = io.BytesIO()
        with av.open(file, "w", format="mp4") as container:
            stream = container.add_stream("h264", rate=rate, options={"crf": _MP4_QUALITY})
            stream.width = width + width % 2
            stream.height = height + height % 2
            stream.pix_fmt = "yuv420p"
            for frame in self._frames:
                pixels = np.pad(np.asarray(frame.convert("RGB")), padding, mode="edge")
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
            container.mux(stream.encode(None))
        return file.getvalue()
