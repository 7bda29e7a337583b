"""Pictures. Small patterns get a square for each cell; large ones are shaded by density."""

import io
import math
import numbers
from fractions import Fraction
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._convert import checks, coordinates
from fastlife._kernels.cells import codecs
from fastlife._kernels.infinite.quadtree.nodes import LEAF_LEVEL
from fastlife._model.aliases import Box, Bytes
from fastlife._model.formatting import brief
from fastlife._patterns.pattern import Pattern

if TYPE_CHECKING:
    from PIL.Image import Image

PNG_SIDE, GIF_SIDE, THUMBNAIL_SIDE = 1024, 640, 512
MAX_PIXELS = 1 << 26
_LARGEST_CELL = 16
PALETTE = np.linspace((251, 250, 246), (22, 52, 96), 256).astype(np.uint8)  # from paper to ink
GRID_TONE, SMALLEST_GRID = 16, 5
SCALE_NOTE = "fastlife scale"  # in a PNG, so that it can be read back
_FAINTEST = 56  # of 255, so that a lone cell in a huge square still shows


def number(value: object, name: str) -> float:
    """An argument that is a positive number."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {type(value).__name__}")
    if not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be above 0, not {value}")
    return float(value)


class Camera(NamedTuple):
    """What to show, and at how many pixels a cell. By default it is all, at a handy size."""

    window: Box | None = None
    scale: float | None = None

    @classmethod
    def checked(cls, window: object, scale: object) -> "Camera":
        """From a user's arguments."""
        box = None
        if window is not None:
            top, left, bottom, right = checks.integers(
                window, "window", ("top", "left", "bottom", "right")
            )
            if bottom <= top or right <= left:
                raise ValueError("window is (top, left, bottom, right), and this one is empty")
            box = top, left, bottom, right
        camera = cls(box, None if scale is None else number(scale, "scale"))
        if camera.window and camera.scale:
            pixels_of(camera)
        return camera


def _size(camera: Camera) -> tuple[int, int]:
    assert camera.window and camera.scale
    top, left, bottom, right = camera.window
    width, height = (
        max(1, round(n * Fraction(camera.scale))) for n in (right - left, bottom - top)
    )
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"the picture would be {brief(width)} × {brief(height)} pixels, and the limit is 2^26; "
            "lower the scale, or give a smaller window"
        )
    return width, height


def pixels_of(camera: Camera) -> int:
    """The area of a picture with a window and a scale."""
    return math.prod(_size(camera))


class View(NamedTuple):
    """A grid of squares of side 2**level, whose first cell is at (top, left)."""

    top: int
    left: int
    height: int
    width: int
    level: int


def framing(pattern: Pattern, box: Box | None = None) -> Box:
    """What a picture of a box, or of the whole pattern, shows: on the plane, a margin too."""
    top, left, bottom, right = box or pattern.box
    bottom, right = max(bottom, top + 1), max(right, left + 1)
    margin = 0 if pattern.edges else 1 + max(bottom - top, right - left) // 40
    return top - margin, left - margin, bottom + margin, right + margin


def view_of(pattern: Pattern, box: Box, height: int, width: int) -> View:
    """The finest view of a box that fits so many squares, aligned with the pattern's own words."""
    offset = pattern.origin
    level = max(0, max((box[2] - box[0]) // height, (box[3] - box[1]) // width).bit_length() - 1)
    while True:
        top, left = box[0] - offset >> level, box[1] >> level
        rows, columns = (box[2] - offset - 1 >> level) - top + 1, (box[3] - 1 >> level) - left + 1
        if rows <= height and columns <= width:
            return View((top << level) + offset, left << level, rows, columns, level)
        level += 1


def density(pattern: Pattern, view: View) -> NDArray[np.float64]:
    """The share of live cells in each square of a view. Nothing is expanded to bytes."""
    top, left, height, width, level = view
    box = top, left, top + (height << level), left + (width << level)
    if level >= LEAF_LEVEL and (tree := pattern.tree()):
        row, column, _, _ = coordinates.to_engine(box)
        return tree.density(level, row >> level, column >> level, (height, width))
    counts = np.zeros((height, width), np.int64)
    for cells in pattern.sparse(box):
        if cells.words.size:
            rows, columns = cells.rows + (cells.top - top), 64 * cells.places + (cells.left - left)
            codecs.shade(rows, columns, cells.words, level, counts)
    return counts / float(4**level)


def _tones(shares: NDArray[np.float64]) -> Bytes:
    """Ink for each square. Where most have cells they differ little, so that range is stretched."""
    low, middle, high = np.quantile(shares, [0.01, 0.5, 0.99]).tolist()
    if low < high and middle > 0:
        stretched = 255 * ((shares - low) / (high - low)).clip(0.05, 1)
        return np.where(shares > 0, stretched, 0).astype(np.uint8)
    relative = np.sqrt(shares / (shares.max() or 1))
    return np.where(shares > 0, _FAINTEST + (255 - _FAINTEST) * relative, 0).astype(np.uint8)


def render(pattern: Pattern, camera: Camera, side: int) -> "Image":
    """A picture. Unless it has a scale, it is at most `side` pixels each way."""
    from PIL import Image

    top, left, bottom, right = box = camera.window or framing(pattern)
    size = _size(camera._replace(window=box)) if camera.scale else None
    view = view_of(pattern, box, *((2 * size[1] + 2, 2 * size[0] + 2) if size else (side, side)))
    tones = _tones(density(pattern, view))
    scale = camera.scale or min(_LARGEST_CELL, side // max(tones.shape))
    if scale == (zoom := int(scale)):
        tones = tones.repeat(zoom, axis=0).repeat(zoom, axis=1)
        if zoom >= SMALLEST_GRID:
            tones[zoom - 1 :: zoom] = tones[:, zoom - 1 :: zoom] = GRID_TONE
    image = Image.fromarray(tones)
    if size and scale != zoom:
        edges = left - view.left, top - view.top, right - view.left, bottom - view.top
        x0, y0, x1, y1 = (edge / 2**view.level for edge in edges)
        how = Image.Resampling.BOX if scale < 1 else Image.Resampling.NEAREST
        image = image.resize(size, how, (x0, y0, x1, y1))
    image.putpalette(PALETTE.tobytes())
    image.info[SCALE_NOTE] = str(zoom if scale == zoom and not view.level else 0)
    return image


def write_png(pattern: Pattern, file: BinaryIO, camera: Camera, side: int = PNG_SIDE) -> None:
    """Write a still picture."""
    from PIL.PngImagePlugin import PngInfo

    image, notes = render(pattern, camera, side), PngInfo()
    notes.add_text(SCALE_NOTE, image.info[SCALE_NOTE])
    image.save(file, "PNG", pnginfo=notes)


def write_gif(pattern: Pattern, file: BinaryIO, camera: Camera) -> None:
    """Write an animation of one frame."""
    render(pattern, camera, GIF_SIDE).save(file, "GIF")


def thumbnail(pattern: Pattern) -> bytes:
    """A small PNG."""
    file = io.BytesIO()
    write_png(pattern, file, Camera(), THUMBNAIL_SIDE)
    return file.getvalue()
