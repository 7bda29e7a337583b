"""Boards in other programs' binary files: black-and-white images, and `.npz` archives."""

import io
import math
import warnings
import zipfile
import zlib
from typing import TYPE_CHECKING

import numpy as np

from fastlife._files import pictures
from fastlife._files.content import Content
from fastlife._files.source import MAX_TEXT_BYTES, Malformed, Source
from fastlife._model.aliases import Array
from fastlife._model.formatting import format_bytes

from . import dense

if TYPE_CHECKING:
    from PIL.Image import Image

MAGIC = rb"\x89PNG|GIF8[79]a|\xff\xd8\xff|BM.{4}\0\0|II\*\0|MM\0\*|RIFF.{4}WEBP|P[2356][\s#]"
_FORMATS = ["PNG", "GIF", "JPEG", "BMP", "TIFF", "WEBP", "PPM"]
_PAPER, _GRID, _INK = (
    tuple(pictures.PALETTE[tone].tolist()) for tone in (0, pictures.GRID_TONE, 255)
)


def _opened(source: Source) -> tuple["Image", str | None]:
    """The image on white, and the scale that it says it has."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(source.expanded()), formats=_FORMATS)
            if image.width * image.height > pictures.MAX_PIXELS:
                raise Image.DecompressionBombError
            if getattr(image, "is_animated", False):
                raise Malformed("this is an animation, and a board is one picture")
            colours = image.convert("RGBA")
    except Malformed:
        raise
    except Image.DecompressionBombError:
        raise Malformed("the image is over the limit of 2^26 pixels") from None
    except Exception as error:  # each of Pillow's readers has errors of its own
        raise Malformed(f"the image is damaged or cut short ({type(error).__name__})") from None
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, colours).convert("RGB"), image.info.get(pictures.SCALE_NOTE)


def _block_side(pixels: Array) -> int:
    """The side of the largest squares of one colour that an image is made of."""
    edges = (np.flatnonzero(np.diff(pixels, axis=axis).any(axis=1 - axis)) + 1 for axis in (0, 1))
    return math.gcd(*pixels.shape, *(n for found in edges for n in found.tolist()))


def _own_scale(grey: Array, gridded: bool) -> int:
    """The scale of a picture of ours that does not say: a GIF, or an early PNG."""
    if gridded:
        return int(np.argmax(grey.diagonal() != grey[0, 0])) + 1
    side, longest = _block_side(grey), max(grey.shape)
    fits = (pictures.PNG_SIDE, pictures.GIF_SIDE)
    scales = (n for n in range(pictures.SMALLEST_GRID - 1, 0, -1) if side % n == 0)
    return next((n for n in scales if any(fit // (longest // n) == n for fit in fits)), 1)


def read_image(source: Source) -> Content:
    """Read an image of two colours, of which the darker is alive."""
    with source.blamed():
        image, noted = _opened(source)
        colours = {colour for _, colour in image.getcolors(3) or ()}
        ours = bool(colours) and colours <= {_PAPER, _GRID, _INK}
        if noted == "0" or not (ours or 0 < len(colours) <= 2):
            raise Malformed(
                "the image is shaded or has more than two colours, so it is not a board"
            )
    grey = np.asarray(image.convert("L"))
    darkest, lightest = int(grey.min()), int(grey.max())
    if len(colours) == 2 and darkest == lightest:
        with source.blamed():
            raise Malformed("the image's two colours are equally dark, so neither is surely alive")
    cells = grey < (128 if ours or darkest == lightest else lightest)
    if ours:
        stated = int(noted) if noted and noted.isdecimal() and len(noted) < 9 else 0
        scale = stated or _own_scale(grey, _GRID in colours)
        cells = cells[::scale, ::scale]
    else:
        if 2 * np.count_nonzero(cells) > cells.size:
            source.warn("took the dark pixels as alive, though they are the most")
        if darkest < lightest and (side := _block_side(cells)) > 2:
            source.warn(f"took each pixel as a cell, though they come in squares of {side}")
    return Content("image", dense.spec_of(cells))


def read_npz(source: Source) -> Content:
    """Read an archive of one array."""
    with source.blamed():
        try:
            with zipfile.ZipFile(io.BytesIO(source.expanded())) as archive:
                members = archive.infolist()
                if not all(member.filename.endswith(".npy") for member in members):
                    raise Malformed("this is a zip or .xlsx file, not a pattern", 1)
                if len(members) != 1:
                    raise Malformed(f"this .npz file has {len(members)} arrays, and a board is one")
                if members[0].file_size > MAX_TEXT_BYTES:
                    raise Malformed(
                        f"its array is over the limit of {format_bytes(MAX_TEXT_BYTES)}"
                    )
                data = archive.read(members[0])
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
            raise Malformed("this zip or .npz file is damaged or cut short") from None
    return dense.read_npy(Source(source.name, data))._replace(format=".npz")
