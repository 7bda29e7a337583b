"""SplitMix64. Seeds and checksums that users have stored depend on it, so it never changes."""

import numpy as np

from fastlife._model.aliases import Ints

from .jit import inline, kernel
from .vector import multiply, shift_down

_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
_FIRST, _SECOND = 0xBF58476D1CE4E5B9 - 2**64, 0x94D049BB133111EB - 2**64


@inline
def draw(key: int, n: int) -> int:
    """The nth number of the SplitMix64 stream that starts from `key`. Also a good hash."""
    x = np.int64(np.uint64(key) + np.uint64(multiply(n + 1, _GOLDEN)))
    x = multiply(x ^ shift_down(x, 30), _FIRST)
    x = multiply(x ^ shift_down(x, 27), _SECOND)
    return x ^ shift_down(x, 31)


@kernel
def _draws(keys: Ints, numbers: Ints, out: Ints) -> None:
    for n in range(len(out)):
        out[n] = draw(keys[n], numbers[n])


def draws(keys: Ints, numbers: Ints) -> Ints:
    """`draw`, for arrays."""
    _draws(keys, numbers, out := np.empty_like(keys))
    return out
