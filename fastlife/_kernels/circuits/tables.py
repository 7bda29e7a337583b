"""A rule as kernels take it."""

import functools
from collections.abc import Sequence

import numpy as np

from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import (
    LANES,
    aligned,
)
from fastlife._model.aliases import Bytes, Words
from fastlife._model.rule import Rule, outcomes

from .gates import IS_LIFE, TERMS


def coefficients(rules: Sequence[Rule]) -> Words:
    """The `TERMS` coefficients of each rule's polynomial, as the bits of a word."""
    lives = outcomes(rules)

    def outcome(total: int, alive: int) -> Bytes:
        return lives[alive, total - alive]

    terms = np.array([outcome(case >> 1, case & 1) for case in range(16)], np.uint8)
    # A live cell never has a total of 0. Choosing that outcome well saves a term for 8.
    eight = terms[0] ^ outcome(8, 0)
    terms[1] = eight ^ outcome(8, 1)
    nine = eight ^ terms[3] ^ outcome(9, 1)
    for variable in (1, 2, 4, 8):
        cases = np.flatnonzero([case & variable for case in range(16)])
        terms[cases] ^= terms[cases - variable]
    every = np.array([*terms, eight, nine], np.uint64)
    return np.bitwise_or.reduce(every << np.arange(TERMS, dtype=np.uint64)[:, None])


TABLE_WORDS = (TERMS + 1) * LANES


@functools.lru_cache(maxsize=256)
def rule_table(rule: Rule) -> Words:
    """A vector for each coefficient, then a flag for Life. Each bit could have its own rule."""
    table = aligned(TABLE_WORDS)
    terms = coefficients([rule]) >> np.arange(TERMS, dtype=np.uint64) & np.uint64(1)
    table[:IS_LIFE] = np.packbits(np.repeat(terms.astype(bool), BITS)).view(np.uint64)
    table[IS_LIFE] = rule.is_life
    return table
