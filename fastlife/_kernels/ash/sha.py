"""SHA-256, as FIPS 180-4 defines it, since compiled code cannot call `hashlib`."""

import numpy as np

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import peek, poke
from fastlife._model.aliases import Bytes, Ints

PADDING = 72  # the most bytes that a message gains
WORDS = 8 + 64  # the digest, and room to work

_PRIMES = np.array([n for n in range(2, 312) if all(n % k for k in range(2, n))], np.float64)
_START, _ADDED = (
    (root % 1 * 2**32).astype(np.int64) for root in (np.sqrt(_PRIMES), np.cbrt(_PRIMES))
)
_LOW = 0xFFFFFFFF


@inline
def _turned(word: int, bits: int) -> int:
    return (word >> bits | word << 32 - bits) & _LOW


@inline
def _mixed(word: int, a: int, b: int, c: int) -> int:
    return _turned(word, a) ^ _turned(word, b) ^ _turned(word, c)


@inline
def _compress(block: Bytes, words: Ints) -> None:
    w = words[8:]
    for n in range(16):
        w[n] = (
            block[4 * n] << 24 | block[4 * n + 1] << 16 | block[4 * n + 2] << 8 | block[4 * n + 3]
        )
    for n in range(16, 64):
        x, y = peek(w, n - 15), peek(w, n - 2)
        x, y = _turned(x, 7) ^ _turned(x, 18) ^ x >> 3, _turned(y, 17) ^ _turned(y, 19) ^ y >> 10
        poke(w, n, peek(w, n - 16) + x + peek(w, n - 7) + y & _LOW)
    a, b, c, d, e, f, g, h = words[:8]
    for n in range(64):
        first = h + _mixed(e, 6, 11, 25) + (e & f ^ ~e & g) + peek(_ADDED, n) + peek(w, n)
        second = _mixed(a, 2, 13, 22) + (a & b ^ a & c ^ b & c)
        a, b, c, d, e, f, g, h = first + second & _LOW, a, b, c, d + first & _LOW, e, f, g
    for n, word in enumerate((a, b, c, d, e, f, g, h)):
        words[n] = words[n] + word & _LOW


@helper
def sha256(message: Bytes, length: int, words: Ints) -> None:
    """Leave the digest of so many bytes in the first eight words, having padded the message."""
    end = (length + PADDING) // 64 * 64
    message[length:end], message[length] = 0, 0x80
    for n in range(8):
        message[end - 1 - n], words[n] = 8 * length >> 8 * n, _START[n]
    for start in range(0, end, 64):
        _compress(message[start:], words)
