"""Packed rows, the form in which cells pass between the bounded engines and everything else.

A row is `ceil(width / 64)` words. Column x is bit `x % 64` of word `x // 64`, and the bits after
the last column are 0. A packed board is a 2-D array of such rows, and a packed stack is 3-D.

Under a rule with more than two states, a row has a byte for each cell instead. The dtype tells the
two **forms** apart, and a function that is given `Rows` takes either.
"""

import numpy as np

from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.scalars import peek, popcount
from fastlife._model.aliases import Array, Bytes, Ints, Rows, Words

BAND_CELLS = 1 << 22  # how many cells go into a temporary array at once, to bound its memory


def words_for(width: int) -> int:
    """How many words a row takes."""
    return (width + 63) // 64


def last_word_mask(width: int) -> np.uint64:
    """The bits of a row's last word that are cells."""
    cells_in_last_word = (width - 1) % 64 + 1
    return np.uint64((1 << cells_in_last_word) - 1)


def unpack_bits(words: Words) -> Bytes:
    """A byte for each bit, along the last axis."""
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, bitorder="little")


def pack_bits(cells: Array) -> Words:
    """Rows of cells as rows of words."""
    packed = np.zeros((len(cells), 8 * words_for(cells.shape[1])), np.uint8)
    packed[:, : (cells.shape[1] + 7) // 8] = np.packbits(cells, axis=1, bitorder="little")
    return packed.view(np.uint64)


def has_states(rows: Rows) -> bool:
    """Whether they have a byte for each cell."""
    return rows.itemsize == 1


def blank_rows(shape: tuple[int, ...], states: int) -> Rows:
    """A dead board or stack, in the form for a rule with so many states."""
    if states > 2:
        return np.zeros(shape, np.uint8)
    *others, width = shape
    return np.zeros((*others, words_for(width)), np.uint64)


def as_bytes(rows: Rows, width: int) -> Bytes:
    """A byte for each cell. It may be the rows themselves."""
    return rows if has_states(rows) else unpack_bits(rows)[..., :width]


def copy_rows(target: Rows, source: Rows, width: int) -> None:
    """Copy a board to either form. The cells must fit in it."""
    if has_states(target):
        target[:] = as_bytes(source, width)
    else:
        target[:] = pack_bits(source) if has_states(source) else source


def cell_at(words: Words, y: int, x: int) -> int:
    """The state of one cell of a packed board."""
    return (words.item(y, x // 64) >> (x % 64)) & 1


@kernel
def _count(words: Words, start: int, stop: int) -> int:
    total = 0
    for at in range(start, stop):
        total += popcount(peek(words, at))
    return total


@kernel
def _count_each(words: Words, words_per_board: int, counts: Ints) -> None:
    for board in range(len(counts)):
        counts[board] = _count(words, board * words_per_board, (board + 1) * words_per_board)


def count_each(boards: Rows) -> Ints:
    """The population of each board in a stack."""
    if has_states(boards):
        return np.array([population(board) for board in boards], np.int64)
    count, height, row_words = boards.shape
    counts = np.empty(count, np.int64)
    _count_each(boards.ravel(), height * row_words, counts)
    return counts


def population(rows: Rows) -> int:
    """How many cells of one board are not 0."""
    if has_states(rows):
        return int(np.count_nonzero(rows))
    return _count(rows.ravel(), 0, rows.size)


@inline
def count_differences(first: int, second: int, words: int) -> int:
    """In how many bits the words at two addresses differ."""
    total = 0
    for at in range(words):
        total += popcount(peek(words_at(first), at) ^ peek(words_at(second), at))
    return total


@kernel
def _count_differences(first: Words, second: Words) -> int:
    return count_differences(address_of(first, 0), address_of(second, 0), first.size)


def distance(first: Rows, second: Rows) -> int:
    """In how many cells two boards of one form differ."""
    if not has_states(first):
        return _count_differences(first.ravel(), second.ravel())
    height, width = first.shape
    band_rows = max(1, BAND_CELLS // max(1, width))
    bands = (slice(top, top + band_rows) for top in range(0, height, band_rows))
    return sum(int(np.count_nonzero(first[band] != second[band])) for band in bands)
