"""From a soup's number to its cells in the tile array.

A soup's seed is a root followed by its number in decimal. Each of the 256 bits of the seed's
SHA-256 digest stands for one cell, or in a symmetric soup for a few. A table of *images* has a row
for each bit, with the cells that it stands for.
"""

import numpy as np

from fastlife._kernels.infinite import tile_array
from fastlife._kernels.infinite.tile_array import SIDE, TileArray
from fastlife._kernels.machine.jit import helper
from fastlife._kernels.machine.scalars import lowest_bit, peek
from fastlife._model.aliases import Bytes, Ints

from . import sha
from .cells import NO_CELL, coordinates_of
from .workspace import TILES_ACROSS

_MIDDLE = (TILES_ACROSS // 2) * SIDE + SIDE // 2  # the row and column of the middle tile's centre
_MOST_DIGITS = 20  # in a soup's number
_ROOM_AFTER_ROOT = _MOST_DIGITS + sha.PADDING  # bytes


def seed_buffer(root: bytes) -> Bytes:
    """A root, followed by room for any soup's number and for the padding that SHA-256 adds."""
    return np.frombuffer(bytearray(root) + bytes(_ROOM_AFTER_ROOT), np.uint8)


def _centred(coordinates: Ints) -> Ints:
    middle = (coordinates.min() + coordinates.max() + 1) // 2
    return coordinates + _MIDDLE - middle


def image_bits(images: Ints) -> Ints:
    """A table of images as bit numbers in the middle of the tile array, with 0 for NO_CELL."""
    present = images != NO_CELL
    rows, columns = coordinates_of(images[present])
    bits = np.zeros_like(images)
    bits[present] = tile_array.bits_of(TILES_ACROSS, _centred(rows), _centred(columns))
    return bits


@helper
def paint_soup(tiles: TileArray, seed: Bytes, images: Ints, number: int, digest: Ints) -> None:
    """Put a soup into an empty tile array, given a `seed_buffer` and a table of `image_bits`."""
    # Write the number after the root.
    root_length = len(seed) - _ROOM_AFTER_ROOT
    length = root_length + 1
    rest = number // 10
    while rest:
        length += 1
        rest //= 10
    for index in range(length - 1, root_length - 1, -1):
        seed[index] = ord("0") + number % 10
        number //= 10
    sha.sha256(seed, length, digest)

    images_per_bit = images.shape[1]
    for word in range(sha.DIGEST_WORDS):
        bits = digest[word]
        while bits:
            bit = 32 * word + 31 - lowest_bit(bits)  # the highest bit of a word comes first
            start = bit * images_per_bit
            for index in range(start, start + images_per_bit):
                if peek(images, index):
                    tile_array.paint(tiles, peek(images, index), 1, True)  # one live cell
            bits &= bits - 1
