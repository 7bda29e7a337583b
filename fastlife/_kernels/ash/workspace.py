"""The arrays that one thread of the soup search works in, and the limits that fix their sizes.

Compiled code allocates nothing, so these are made once and used for every soup. A soup that passes
a limit is handed back to Python, so the limits change no result.
"""

from typing import NamedTuple

import numpy as np

from fastlife._kernels.infinite.tile_array import TileArray, new_tile_array
from fastlife._model.aliases import Array, Ints

from . import sha
from .escaping import SHIP
from .fate_cache import FateCache, new_cache
from .pieces import Pieces, new_pieces

TILES_ACROSS = 250  # the height and width of the tile array, in tiles of 28 × 28 cells
MOST_CELLS = 1 << 14  # in the ash of one soup
MOST_CHECKS = 1000  # of whether one soup has settled
MOST_SHIPS = 256  # that are lifted out at one time
CACHE_ENTRIES = 1 << 14  # shapes in the fate cache
_STORE_PER_ENTRY = 64  # cells in the cache's store

SAMPLES = 3  # how many soups are noted for each object. The stored format depends on this
NO_SOUP = -1  # fills the places of samples that have not been found


class Workspace(NamedTuple):
    """All the arrays of one thread."""

    # These hold one soup at a time.
    tiles: TileArray
    ships: Array  # a SHIP record for each escaping ship
    populations: Ints  # that of the awake tiles, at each check
    pieces: Pieces
    cells: Ints  # scratch for a list of cells, and after MOST_CELLS, for a list of tiles
    digest: Ints  # scratch for SHA-256
    # These last from one soup to the next.
    cache: FateCache
    counts: Ints  # for each entry of the cache, how often it has been found
    samples: Ints  # and a row with the numbers of the first soups that had it


def new_workspace() -> Workspace:
    """A workspace with an empty tile array, an empty cache and no counts."""
    return Workspace(
        tiles=new_tile_array(TILES_ACROSS, TILES_ACROSS),
        ships=np.empty(MOST_SHIPS, SHIP),
        populations=np.empty(MOST_CHECKS, np.int64),
        pieces=new_pieces(MOST_CELLS),
        cells=np.empty(MOST_CELLS + TILES_ACROSS**2, np.int64),
        digest=np.empty(sha.WORDS, np.int64),
        cache=new_cache(CACHE_ENTRIES, _STORE_PER_ENTRY * CACHE_ENTRIES, MOST_CELLS),
        counts=np.zeros(CACHE_ENTRIES, np.int64),
        samples=np.full((CACHE_ENTRIES, SAMPLES), NO_SOUP, np.int64),
    )
