"""A rule as kernels take it: a few words about it, and then its polynomial (see `gates`).

Each coefficient is a vector, so in a stack every bit can have its own rule.

Engines say how much work they have for each inner loop. Once a polynomial would have lost about as
much time on a loop as it takes to compile the rule's own gates for it, that is done (see `native`).
"""

import functools
import math
import weakref
from collections.abc import Sequence

import numpy as np

from fastlife._kernels.machine.fallback import optional
from fastlife._kernels.machine.jit import preparing
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import LANES, aligned
from fastlife._model.aliases import Bytes, Words
from fastlife._model.neighbourhoods import CELLS, COUNT, Table
from fastlife._model.rule import Rule, by_neighbours

from .gates import COEFFICIENTS, GENERAL, LIFE, LIFE_LIKE, TERMS
from .loops import KIND, template

# A rule's own gates are compiled for a loop after so many cell updates in it.
LIFE_LIKE_PATIENCE, GENERAL_PATIENCE = 12e9, 250e6
GENERAL_WEIGHT = 16  # what pacing takes a cell to cost, if its rule is not Life-like
KEPT_RULES = 256

OUTCOMES = COEFFICIENTS - COUNT // 64  # where the rule's own table lies, a bit for each
TABLE_WORDS = COEFFICIENTS + COUNT * LANES  # at most


def coefficients(rules: Sequence[Rule]) -> Words:
    """A row for each rule, with a bit for each coefficient: one word, if all are Life-like."""
    if max(rules).is_life_like:
        return _in_the_total(rules)[:, None]
    found = {rule: _in_the_cells(rule.table).to_bytes(COUNT // 8, "little") for rule in set(rules)}
    words = np.frombuffer(bytearray().join(map(found.__getitem__, rules)), np.uint64)
    return words.reshape(len(rules), -1)


def _in_the_cells(table: Table) -> int:
    for n, alive in enumerate(CELLS):
        table ^= (table & ~alive) << (256 >> n)
    return table


def _in_the_total(rules: Sequence[Rule]) -> Words:
    lives = by_neighbours(rules)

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


def _new_table(rule: Rule) -> Words:
    kind, count = (LIFE_LIKE, TERMS) if rule.is_life_like else (GENERAL, COUNT)
    terms = np.unpackbits(coefficients([rule]).view(np.uint8), count=count, bitorder="little")
    table = aligned(COEFFICIENTS + count * LANES)
    table[KIND] = LIFE if rule.is_life else kind
    table[OUTCOMES:COEFFICIENTS] = np.frombuffer(rule.table.to_bytes(COUNT // 8, "little"), "<u8")
    table[COEFFICIENTS:] = np.packbits(np.repeat(terms, BITS)).view(np.uint64)
    return table


@functools.lru_cache(maxsize=KEPT_RULES)
def _kept(rule: Rule) -> tuple[Words, list[float]]:
    """A rule's table, and the work that each loop has left to do before it is compiled."""
    patience = LIFE_LIKE_PATIENCE if rule.is_life_like else GENERAL_PATIENCE
    return _new_table(rule), [math.inf if rule.is_life else patience] * OUTCOMES


def rule_table(rule: Rule, loop: int = KIND, updates: int = 0) -> Words:
    """The table for a rule, with so many cell updates in one loop counted towards compiling it.

    The rule's own code lives as long as its table.
    """
    table, left = _kept(rule)
    left[loop] -= updates
    if left[loop] < 0:
        left[loop] = math.inf
        with preparing(), optional("circuits for single rules"):
            from .native import Native

            code = Native(rule, template(loop))
            weakref.finalize(table, lambda _: None, code).atexit = False  # to hold on to it
            table[loop] = code.address
    return table


def is_slow(table: Words, loop: int) -> bool:
    """Whether a loop would use the general circuit."""
    return bool(table[KIND] == GENERAL and not table[loop])


def slowness(rule: Rule, loop: int) -> int:
    """As `weight`, for one rule in one loop, which may have its own gates by now."""
    return GENERAL_WEIGHT if is_slow(rule_table(rule), loop) else 1


def weight(rules: Sequence[Rule]) -> int:
    """How many times as long as Life's to take a generation to be, in pacing a long call."""
    return 1 if max(rules).is_life_like else GENERAL_WEIGHT
