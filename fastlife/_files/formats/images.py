"""Reading a board from an image of two colours, of which the darker is alive.

In other programs' images each pixel is a cell. Our own pictures are known by their colours, and
come back with a cell for each square.
"""

import io
import math
import warnings
from typing import TYPE_CHECKING

import numpy as np

from fastlife._files.content import Content, spec_of_array
from fastlife._files.graphics import pictures
from fastlife._files.source import Malformed, Source
from fastlife._model.aliases import Array

if TYPE_CHECKING:
    from PIL.Image import Image

# Pillow's name for each format that is read, and how its files start.
_SIGNATURES = {
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8[79]a",
    "JPEG": rb"\xff\xd8\xff",
    "BMP": rb"BM.{4}\0\0",
    "TIFF": rb"II\*\0|MM\0\*",
    "WEBP": rb"RIFF.{4}WEBP",
    "PPM": rb"P[2356][\s#]",
}
SIGNATURE = b"|".join(_SIGNATURES.values())

_PAPER = tuple(pictures.PALETTE[0].tolist())
_GRID = tuple(pictures.PALETTE[pictures.GRID_TONE].tolist())
_INK = tuple(pictures.PALETTE[-1].tolist())
_MID_GREY = 128
_MOST_SCALE_DIGITS = 8


def read(source: Source) -> Content:
    """Read an image in any of the formats that `SIGNATURE` matches."""
    with source.blamed():
        image, scale_note = _open(source)
        colours = {colour for _, colour in image.getcolors(maxcolors=3) or ()}
        is_ours = bool(colours) and colours <= {_PAPER, _GRID, _INK}
        if scale_note == pictures.NO_SCALE or not (is_ours or len(colours) in (1, 2)):
            raise Malformed(
                "the image is shaded or has more than two colours, so it is not a board"
            )
        grey = np.asarray(image.convert("L"))
        if len(colours) == 2 and grey.min() == grey.max():
            raise Malformed("the image's two colours are equally dark, so neither is surely alive")

    if is_ours:
        scale = _noted_scale(scale_note) or _measured_scale(grey, has_grid=_GRID in colours)
        cells = grey[::scale, ::scale] < _MID_GREY
    else:
        cells = _dark_pixels(grey, source)
    return Content("image", spec_of_array(cells))


def _open(source: Source) -> tuple["Image", str | None]:
    """The image on a white background, and its note of its scale if it has one."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(source.expanded()), formats=list(_SIGNATURES))
            if image.width * image.height > pictures.MAX_PIXELS:
                raise Image.DecompressionBombError
            if getattr(image, "is_animated", False):
                raise Malformed("this is an animation, and a board is one picture")
            rgba = image.convert("RGBA")
    except Malformed:
        raise
    except Image.DecompressionBombError:
        raise Malformed("the image is over the limit of 2^26 pixels") from None
    except Exception as error:  # each of Pillow's readers has errors of its own
        raise Malformed(f"the image is damaged or cut short ({type(error).__name__})") from None
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, rgba).convert("RGB"), image.info.get(pictures.SCALE_NOTE)


def _dark_pixels(grey: Array, source: Source) -> Array:
    """The cells of another program's image, with a warning if it may have meant other ones."""
    lightest = int(grey.max())
    has_two_colours = grey.min() < lightest
    cells = grey < (lightest if has_two_colours else _MID_GREY)
    if 2 * np.count_nonzero(cells) > cells.size:
        source.warn("took the dark pixels as alive, though they are the most")
    if has_two_colours:
        side = _square_side(cells)
        if side > 2:
            source.warn(f"took each pixel as a cell, though they come in squares of {side}")
    return cells


def _square_side(pixels: Array) -> int:
    """The side of the largest squares of one colour that an image is made of."""
    rows_that_change = np.flatnonzero(np.diff(pixels, axis=0).any(axis=1)) + 1
    columns_that_change = np.flatnonzero(np.diff(pixels, axis=1).any(axis=0)) + 1
    return math.gcd(*pixels.shape, *rows_that_change.tolist(), *columns_that_change.tolist())


def _noted_scale(note: str | None) -> int | None:
    if note and note.isdecimal() and len(note) <= _MOST_SCALE_DIGITS:
        return int(note)
    return None


def _measured_scale(grey: Array, *, has_grid: bool) -> int:
    """The scale of a picture of ours that has no note of it, as a GIF never has."""
    if has_grid:  # the last pixel of the first square is on a grid line
        return int(np.argmax(grey.diagonal() != grey[0, 0])) + 1
    # Take the largest scale that fits the squares and is the default for a board of that size.
    square_side = _square_side(grey)
    for scale in reversed(range(1, pictures.SMALLEST_GRID)):
        if square_side % scale == 0:
            board_side = max(grey.shape) // scale
            if scale in (pictures.PNG_SIDE // board_side, pictures.GIF_SIDE // board_side):
                return scale
    return 1
