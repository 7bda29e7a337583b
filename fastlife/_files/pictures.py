"""Pictures. Small patterns get a square for each cell; large ones are shaded by density."""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._convert import coordinates
from fastlife._kernels.cells import codecs
from fastlife._kernels.infinite.quadtree.nodes import LEAF_LEVEL
from fastlife._model.aliases import Box
from fastlife._patterns.pattern import Pattern

if TYPE_CHECKING:
    from PIL.Image import Image

PNG_SIDE, GIF_SIDE, THUMBNAIL_SIDE = 1024, 640, 512
MAX_FRAMES = 1000
_LARGEST_CELL = 16
_FRAME_MILLISECONDS = 80
_PAPER, _INK = (251, 250, 246), (22, 52, 96)
_FAINTEST = 56  # of 255, so that a lone cell in a huge square still shows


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


def render(pattern: Pattern, box: Box, side: int) -> "Image":
    """A picture of a box, at most `side` pixels each way."""
    from PIL import Image

    view = view_of(pattern, box, side, side)
    shares = density(pattern, view)
    relative = np.sqrt(shares / (shares.max() or 1))
    tones = np.where(shares > 0, _FAINTEST + (255 - _FAINTEST) * relative, 0).astype(np.uint8)
    zoom = min(_LARGEST_CELL, side // max(tones.shape))
    tones = tones.repeat(zoom, axis=0).repeat(zoom, axis=1)
    if zoom >= 5:
        tones[zoom - 1 :: zoom] = tones[:, zoom - 1 :: zoom] = 16
    image = Image.fromarray(tones)
    image.putpalette(np.linspace(_PAPER, _INK, 256).astype(np.uint8).tobytes())
    return image


def write_png(pattern: Pattern, file: BinaryIO, side: int = PNG_SIDE) -> None:
    """Write a still picture."""
    render(pattern, framing(pattern), side).save(file, "PNG")


def write_frames(frames: Sequence["Image"], file: BinaryIO) -> None:
    """Write an animation that loops."""
    options = {"append_images": frames[1:], "duration": _FRAME_MILLISECONDS, "loop": 0}
    frames[0].save(file, "GIF", save_all=True, **options)


def write_gif(pattern: Pattern, file: BinaryIO) -> None:
    """Write an animation of one frame."""
    write_frames([render(pattern, framing(pattern), GIF_SIDE)], file)


def thumbnail(pattern: Pattern) -> bytes:
    """A small PNG."""
    file = io.BytesIO()
    write_png(pattern, file, THUMBNAIL_SIDE)
    return file.getvalue()
