"""SplitMix64, the generator behind all our random cells and hashes.

Its nth number is a scramble of `key + n * constant`, so any part of a stream can be drawn without
the rest, in any order and on any thread. Users have stored seeds and checksums that depend on it,
so it never changes.
"""

from typing import Any

import numpy as np
from numba import types

from fastlife._model.aliases import Ints

from .intrinsics import primitive
from .jit import kernel
from .vector import VECTOR

# The published constants, as signed words.
_GOLDEN_GAMMA = 0x9E3779B97F4A7C15 - 2**64
_FIRST_MULTIPLIER = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MULTIPLIER = 0x94D049BB133111EB - 2**64


def _emit_draw(builder: Any, key: Any, n: Any) -> Any:
    """The nth number of the stream that starts from `key`. It is also a good hash of the two."""
    constant = key.type

    def xor_shift(x: Any, bits: int) -> Any:
        return builder.xor(x, builder.lshr(x, constant(bits)))

    offset = builder.mul(builder.add(n, constant(1)), constant(_GOLDEN_GAMMA))
    x = builder.add(key, offset)
    x = builder.mul(xor_shift(x, 30), constant(_FIRST_MULTIPLIER))
    x = builder.mul(xor_shift(x, 27), constant(_SECOND_MULTIPLIER))
    return xor_shift(x, 31)


# `draw(key, n)`, for one word, and for each lane of a vector.
draw = primitive(types.int64, types.int64, types.int64)(_emit_draw)
draw_lanes = primitive(VECTOR, VECTOR, VECTOR)(_emit_draw)


@kernel
def _draws(keys: Ints, numbers: Ints, out: Ints) -> None:
    for n in range(len(out)):
        out[n] = draw(keys[n], numbers[n])


def draws(keys: Ints, numbers: Ints) -> Ints:
    """`draw`, for each key of an array and the number beside it."""
    out = np.empty_like(keys)
    _draws(keys, numbers, out)
    return out
