"""The inner loops of the file formats: run-length text, PBM bytes, checksums and shading.

Sparse cells travel as three columns: a row, a place (the column divided by 64), and the word of
64 cells found there.
"""

from typing import Any

import numpy as np
from numba import types

from fastlife._kernels.machine.hashing import draw
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.vector import lowest_bit, peek, poke, popcount, primitive, shift_down
from fastlife._model.aliases import Bytes, Ints, Words

WORDS_AT_ONCE = 1 << 15  # to text

# What a character of RLE means, and why decoding stopped.
STRANGE, SPACE, DIGIT, DEAD, ALIVE, NEXT_ROW, END, COMMENT, TOO_FAR, TOO_MANY = range(10)
FARTHEST = 1 << 58
LINE_LENGTH = 70

# What encoding carries from one call to the next: the cell reached, the length of a live run not
# yet written, and the length of the line.
_ROW, _COLUMN, _RUN, _LINE, STATE_SIZE = range(5)
_NEWLINE, _ZERO, _DEAD_TAG, _LIVE_TAG, _ROW_TAG = b"\n0bo$"


@inline
def _low_bits(count: int) -> int:
    return shift_down(-1, 64 - count)


@kernel
def decode_runs(text: Bytes, meanings: Bytes, out: Ints) -> tuple[int, int, int, int, int]:
    """Fill `out` with sparse cells.

    Returns why it stopped, where in the text, how many words it made, and the height and width that
    the text covered.
    """
    rows, places, words = out[0], out[1], out[2]
    row = column = count = width = 0
    used, last_row, last_place, in_comment = 0, -1, -1, False
    for at in range(len(text)):
        character = peek(text, at) & 255
        meaning = peek(meanings, character)
        if in_comment or meaning == COMMENT:
            in_comment = character != _NEWLINE
        elif meaning == DIGIT:
            count = 10 * count + character - _ZERO
            if count > FARTHEST:
                return TOO_FAR, at, used, 0, 0
        elif meaning in (STRANGE, END):
            return meaning, at, used, 0, 0
        elif meaning != SPACE:
            run, count = max(count, 1), 0
            if meaning == NEXT_ROW:
                row, column, width = row + run, 0, max(width, column)
            elif meaning == DEAD:
                column += run
            elif used + (run >> 6) + 2 > out.shape[1]:
                return TOO_MANY, at, used, 0, 0
            while meaning == ALIVE and run:
                if row != last_row or column >> 6 != last_place:
                    last_row, last_place = row, column >> 6
                    rows[used], places[used], words[used] = row, last_place, 0
                    used += 1
                piece = min(run, 64 - (column & 63))
                words[used - 1] |= _low_bits(piece) << (column & 63)
                column, run = column + piece, run - piece
            if max(row, column) > FARTHEST:
                return TOO_FAR, at, used, 0, 0
    return END, len(text), used, row + (column > 0), max(width, column)


@inline
def _emit(out: Bytes, end: int, state: Ints, count: int, tag: int) -> int:
    if count == 0:
        return end
    digits, rest = 0, count if count > 1 else 0
    while rest:
        digits, rest = digits + 1, rest // 10
    if state[_LINE] + digits + 1 >= LINE_LENGTH:  # the last line needs room for the closing mark
        poke(out, end, _NEWLINE)
        end, state[_LINE] = end + 1, 0
    for n in range(digits):
        poke(out, end + digits - 1 - n, _ZERO + count % 10)
        count //= 10
    poke(out, end + digits, tag)
    state[_LINE] += digits + 1
    return end + digits + 1


RUN_BYTES_PER_WORD = 140


@kernel
def encode_runs(
    rows: Ints, columns: Ints, words: Words, state: Ints, out: Bytes, last: bool
) -> int:
    """Write words that start at these cells, in reading order, as RLE. Returns the text's length.

    `state` starts as zeros and carries over between calls.
    """
    end = 0
    for n in range(len(words)):
        word, column = peek(words, n), columns[n]
        while word:
            gap = lowest_bit(word)
            word, column = shift_down(word, gap), column + gap
            run = lowest_bit(~word)
            if rows[n] != state[_ROW] or column != state[_COLUMN]:
                end = _emit(out, end, state, state[_RUN], _LIVE_TAG)
                end = _emit(out, end, state, rows[n] - state[_ROW], _ROW_TAG)
                end = _emit(
                    out, end, state, column - state[_COLUMN] * (rows[n] == state[_ROW]), _DEAD_TAG
                )
                state[_RUN] = 0
            word, column = shift_down(shift_down(word, run - 1), 1), column + run
            state[_ROW], state[_COLUMN], state[_RUN] = rows[n], column, state[_RUN] + run
    return _emit(out, end, state, state[_RUN], _LIVE_TAG) if last else end


@primitive(types.int64, types.int64)
def _mirror_bytes(builder: Any, word: Any) -> Any:
    return builder.bswap(builder.bitreverse(word))


@kernel
def mirror(source: Words, target: Words) -> None:
    """Reverse the bits of each byte: PBM puts the first cell in the highest."""
    for n in range(source.size):
        poke(target, n, _mirror_bytes(peek(source, n)))


@kernel
def checksum(words: Words, first: int) -> np.uint64:
    """The sum of a hash of each word and its index, so that parts can be added in any order."""
    total = np.uint64(0)
    for n in range(words.size):
        total += np.uint64(draw(peek(words, n), first + n))
    return total


@kernel
def shade(rows: Ints, columns: Ints, words: Words, level: int, counts: Ints) -> None:
    """Add up the cells of words that start at these cells, in squares with a side of 2**level."""
    width = 1 << min(level, 6)
    for n in range(len(words)):
        y = rows[n] >> level
        for bit in range(0, 64 if 0 <= y < len(counts) else 0, width):
            x = columns[n] + bit >> level
            if 0 <= x < counts.shape[1]:
                counts[y, x] += popcount(shift_down(peek(words, n), bit) & _low_bits(width))
