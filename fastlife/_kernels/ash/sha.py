"""SHA-256, as FIPS 180-4 defines it, since compiled code cannot call `hashlib`.

The names are those of the standard. Its 32-bit words are held in 64-bit integers, and are masked
after any operation that could overflow them.
"""

import numpy as np

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._model.aliases import Array, Bytes, Ints

_BLOCK_BYTES = 64
_LENGTH_BYTES = 8  # the padding ends with the message's length in bits
_ROUNDS = 64
_WORD_MASK = 0xFFFFFFFF

PADDING = _BLOCK_BYTES + _LENGTH_BYTES  # the most bytes that a message gains
DIGEST_WORDS = 8
WORDS = DIGEST_WORDS + _ROUNDS  # the digest, followed by the message schedule


def _fraction_bits(roots: Array) -> Ints:
    """The first 32 bits after the point."""
    return ((roots % 1) * 2**32).astype(np.int64)


# The 64th prime is 311.
_PRIMES = np.array([n for n in range(2, 312) if all(n % k for k in range(2, n))], np.float64)
_INITIAL_HASH = _fraction_bits(np.sqrt(_PRIMES[:DIGEST_WORDS]))
_ROUND_CONSTANTS = _fraction_bits(np.cbrt(_PRIMES))


@inline
def _rotate_right(word: int, bits: int) -> int:
    return ((word >> bits) | (word << (32 - bits))) & _WORD_MASK


@inline
def _big_sigma(word: int, first: int, second: int, third: int) -> int:
    return _rotate_right(word, first) ^ _rotate_right(word, second) ^ _rotate_right(word, third)


@inline
def _compress(block: Bytes, words: Ints) -> None:
    """Mix one block of the message into the digest."""
    schedule = words[DIGEST_WORDS:]
    for n in range(16):
        high = (block[4 * n] << 24) | (block[4 * n + 1] << 16)
        low = (block[4 * n + 2] << 8) | block[4 * n + 3]
        schedule[n] = high | low
    for n in range(16, _ROUNDS):
        x = peek(schedule, n - 15)
        y = peek(schedule, n - 2)
        sigma0 = _rotate_right(x, 7) ^ _rotate_right(x, 18) ^ (x >> 3)
        sigma1 = _rotate_right(y, 17) ^ _rotate_right(y, 19) ^ (y >> 10)
        total = peek(schedule, n - 16) + sigma0 + peek(schedule, n - 7) + sigma1
        poke(schedule, n, total & _WORD_MASK)

    a, b, c, d, e, f, g, h = words[:DIGEST_WORDS]
    for n in range(_ROUNDS):
        choice = (e & f) ^ (~e & g)
        majority = (a & b) ^ (a & c) ^ (b & c)
        t1 = h + _big_sigma(e, 6, 11, 25) + choice + peek(_ROUND_CONSTANTS, n) + peek(schedule, n)
        t2 = _big_sigma(a, 2, 13, 22) + majority
        new_a = (t1 + t2) & _WORD_MASK
        new_e = (d + t1) & _WORD_MASK
        a, b, c, d, e, f, g, h = new_a, a, b, c, new_e, e, f, g  # each moves along by one
    for n, word in enumerate((a, b, c, d, e, f, g, h)):
        words[n] = (words[n] + word) & _WORD_MASK


@helper
def sha256(message: Bytes, length: int, words: Ints) -> None:
    """Leave the digest of the first `length` bytes of a message at the start of `words`.

    The message is padded in place, so it needs room for PADDING more bytes.
    """
    end = (length + PADDING) // _BLOCK_BYTES * _BLOCK_BYTES
    message[length:end] = 0
    message[length] = 0x80
    for n in range(_LENGTH_BYTES):
        message[end - 1 - n] = (8 * length) >> (8 * n)

    for n in range(DIGEST_WORDS):
        words[n] = _INITIAL_HASH[n]
    for start in range(0, end, _BLOCK_BYTES):
        _compress(message[start:], words)
