"""A rule in the form that kernels take: its table, which is an array of words.

    KIND            which kind of circuit the rule needs
    1 to 9          for each inner loop, the address of the rule's own code, or 0 (see `loops`)
    OUTCOMES        the rule's truth table, with a bit for each of the 512 neighbourhoods
    COEFFICIENTS    its polynomial (see `gates`), with a vector for each coefficient

Since a coefficient is a whole vector, each board of a bit-sliced stack can have a different rule.

A rule's own gates are quicker than its polynomial, but take time to compile. So engines say how
much work they have for each inner loop. When the polynomial would have lost about as much time in a
loop as compiling takes, the rule's own gates are compiled for that loop (see `native`).
"""

import functools
import math
import weakref
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels.machine.jit import preparing
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import LANES, aligned
from fastlife._model.aliases import Bytes, Words
from fastlife._model.neighbourhoods import CELLS, COUNT, Table
from fastlife._model.rule import Rule, by_neighbours

from .gates import COEFFICIENTS, GENERAL, LIFE, LIFE_LIKE, TERMS
from .loops import KIND, template

# After so many cell updates in one loop, a polynomial has lost the time that compiling takes.
LIFE_LIKE_PATIENCE = 10e9
GENERAL_PATIENCE = 250e6

GENERAL_WEIGHT = 16  # in pacing a long call, a cell of the general circuit costs so many of Life's
KEPT_RULES = 256  # whose tables and code are remembered, which bounds the memory that they take

OUTCOMES = COEFFICIENTS - COUNT // 64
TABLE_WORDS = COEFFICIENTS + COUNT * LANES  # in the largest table

_TRUTH_TABLE_BYTES = COUNT // 8
_LOOP_SLOTS = 10
_NO_LOOP = 0  # loops are numbered from 1


def rule_table(rule: Rule, loop: int = _NO_LOOP, updates: int = 0) -> Words:
    """A rule's table, for a caller that is about to make so many cell updates in a loop.

    If those use up the loop's patience, the rule's own gates are compiled for it first.
    """
    table, updates_left = _kept(rule)
    updates_left[loop] -= updates
    if updates_left[loop] < 0:
        updates_left[loop] = math.inf
        _compile_own_gates(rule, table, loop)
    return table


def weight(rules: Sequence[Rule]) -> int:
    """How many of Life's generations one under these rules counts as, in pacing a long call."""
    return 1 if _all_life_like(rules) else GENERAL_WEIGHT


def slowness(rule: Rule, loop: int) -> int:
    """As `weight`, for one rule in one loop, for which it may have gates of its own."""
    table = rule_table(rule)
    uses_general_circuit = table[KIND] == GENERAL and not table[loop]
    return GENERAL_WEIGHT if uses_general_circuit else 1


def coefficients(rules: Sequence[Rule]) -> Words:
    """A row for each rule, with a bit for each coefficient: one word, if all are Life-like."""
    if _all_life_like(rules):
        return _polynomials_in_the_total(rules)[:, None]
    rows = {
        rule: _polynomial_in_the_cells(rule.truth_table).to_bytes(_TRUTH_TABLE_BYTES, "little")
        for rule in set(rules)
    }
    joined = bytearray().join(rows[rule] for rule in rules)
    return np.frombuffer(joined, np.uint64).reshape(len(rules), -1)


def _all_life_like(rules: Sequence[Rule]) -> bool:
    return max(rules).is_life_like  # Life-like rules sort before all others


class _Kept(NamedTuple):
    table: Words
    updates_left: list[float]  # for each loop, before the rule's own gates are compiled for it


@functools.lru_cache(maxsize=KEPT_RULES)
def _kept(rule: Rule) -> _Kept:
    if rule.is_life:
        patience = math.inf  # its gates are in every loop already
    elif rule.is_life_like:
        patience = LIFE_LIKE_PATIENCE
    else:
        patience = GENERAL_PATIENCE
    return _Kept(_new_table(rule), [patience] * _LOOP_SLOTS)


def _new_table(rule: Rule) -> Words:
    term_count = TERMS if rule.is_life_like else COUNT
    packed_terms = coefficients([rule]).view(np.uint8)
    terms = np.unpackbits(packed_terms, count=term_count, bitorder="little")
    outcomes = rule.truth_table.to_bytes(_TRUTH_TABLE_BYTES, "little")

    table = aligned(COEFFICIENTS + term_count * LANES)
    table[KIND] = _kind_of_circuit(rule)
    table[OUTCOMES:COEFFICIENTS] = np.frombuffer(outcomes, "<u8")
    table[COEFFICIENTS:] = np.packbits(np.repeat(terms, BITS)).view(np.uint64)
    return table


def _kind_of_circuit(rule: Rule) -> int:
    if rule.is_life:
        return LIFE
    return LIFE_LIKE if rule.is_life_like else GENERAL


def _compile_own_gates(rule: Rule, table: Words, loop: int) -> None:
    with preparing():
        from .native import Native

        code = Native(rule, template(loop))
        # The finaliser does nothing but hold the code, which then lives as long as the table.
        holder = weakref.finalize(table, lambda _code: None, code)
        holder.atexit = False
        table[loop] = code.address


# A truth table becomes a polynomial's coefficients by the Möbius transform: for each variable in
# turn, every entry that has the variable is XORed with the matching entry that does not.


def _polynomial_in_the_cells(truth_table: Table) -> int:
    terms = truth_table
    for n, where_alive in enumerate(CELLS):
        distance = (COUNT // 2) >> n
        terms ^= (terms & ~where_alive) << distance
    return terms


def _polynomials_in_the_total(rules: Sequence[Rule]) -> Words:
    """A word of coefficients for each Life-like rule. Every array here has a column for each."""
    next_states = by_neighbours(rules)

    def outcome(total: int, centre: int) -> Bytes:
        return next_states[centre, total - centre]

    # The truth table for totals below 8, indexed by `2 * total + centre`.
    terms = np.array([outcome(total, centre) for total in range(8) for centre in (0, 1)], np.uint8)

    # Totals of 8 and 9 have the low bits of 0 and 1, so each has a term that corrects the outcome.
    # A live cell never has a total of 0. That outcome is chosen so that one term corrects 8 for
    # dead and live cells alike.
    term_for_8 = outcome(0, centre=0) ^ outcome(8, centre=0)
    terms[1] = term_for_8 ^ outcome(8, centre=1)
    term_for_9 = term_for_8 ^ outcome(1, centre=1) ^ outcome(9, centre=1)

    for variable in (1, 2, 4, 8):
        with_variable = np.flatnonzero([index & variable for index in range(16)])
        terms[with_variable] ^= terms[with_variable - variable]

    all_terms = np.array([*terms, term_for_8, term_for_9], np.uint64)
    positions = np.arange(TERMS, dtype=np.uint64)[:, None]
    return np.bitwise_or.reduce(all_terms << positions)
