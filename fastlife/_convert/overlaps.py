"""Finding cells that share their memory, and so cannot each be stepped in place."""

import functools
from collections.abc import Sequence

import numpy as np

from fastlife._model.aliases import Array, Ints


def overlaps_itself(array: Array) -> bool:
    """Whether two of an array's elements share memory, as after `broadcast_to` or `as_strided`."""
    if array.flags.forc:
        return False
    axes = zip(map(abs, array.strides), array.shape, strict=True)
    long_axes = sorted((stride, length) for stride, length in axes if length > 1)

    # Usually each axis steps over all the memory that the axes with shorter strides span.
    span = array.itemsize
    interleaved = False
    for stride, length in long_axes:
        interleaved |= stride < span
        span += stride * (length - 1)
    if not interleaved:
        return False
    if span < array.nbytes:
        return True

    along_axes = (np.arange(length, dtype=np.int64) * stride for stride, length in long_axes)
    offsets = np.sort(functools.reduce(np.add.outer, along_axes), axis=None)
    return bool(np.diff(offsets).min() < array.itemsize)


def overlapping_rows(rows: Sequence[Array]) -> tuple[int, int] | None:
    """Two of some 1-D arrays of one length that share memory, if any do."""
    width = len(rows[0])
    addresses = np.array([row.ctypes.data for row in rows], np.int64)
    strides = np.array([row.strides[0] for row in rows], np.int64)
    sizes = np.array([row.itemsize for row in rows], np.int64)
    spans = strides * (width - 1)
    if not width or not _first_overlap(addresses + np.minimum(spans, 0), abs(spans) + sizes):
        return None
    # The rows may only be interleaved, as the columns of an array are.
    cells = addresses[:, None] + strides[:, None] * np.arange(width, dtype=np.int64)
    found = _first_overlap(cells.ravel(), np.repeat(sizes, width))
    if found is None:
        return None
    first, second = found
    return first // width, second // width


def _first_overlap(starts: Ints, sizes: Ints) -> tuple[int, int] | None:
    """The indices of two ranges of addresses that overlap, if any do."""
    order = np.argsort(starts, kind="stable")
    (clashes,) = np.nonzero(np.diff(starts[order]) < sizes[order[:-1]])
    if not clashes.size:
        return None
    first, second = sorted(order[clashes[0] : clashes[0] + 2].tolist())
    return first, second
