"""SplitMix64, the generator behind all our random cells and hashes.

Its nth number is a scramble of `key + n * constant`, so any part of a stream can be drawn without
the rest, in any order and on any thread. Users have stored seeds and checksums that depend on it,
so it never changes.
"""

import numpy as np

from fastlife._model.aliases import Ints

from .jit import inline, kernel
from .scalars import multiply, shift_down

# The published constants, as signed words.
_GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MULTIPLIER = 0x94D049BB133111EB - 2**64


@inline
def draw(key: int, n: int) -> int:
    """The nth number of the stream that starts from `key`. It is also a good hash of the two."""
    offset = multiply(n + 1, _GOLDEN_GAMMA)
    x = np.int64(np.uint64(key) + np.uint64(offset))  # unsigned, so that the sum may wrap
    x = multiply(x ^ shift_down(x, 30), _FIRST_MULTIPLIER)
    x = multiply(x ^ shift_down(x, 27), _SECOND_MULTIPLIER)
    return x ^ shift_down(x, 31)


@kernel
def _draws(keys: Ints, numbers: Ints, out: Ints) -> None:
    for n in range(len(out)):
        out[n] = draw(keys[n], numbers[n])


def draws(keys: Ints, numbers: Ints) -> Ints:
    """`draw`, for each key of an array and the number beside it."""
    out = np.empty_like(keys)
    _draws(keys, numbers, out)
    return out
