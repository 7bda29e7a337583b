"""Counting the live and the changed cells of every board in a bit-sliced grid at once.

The counts are bit-sliced like the boards, with a vector for each binary digit. Carry-save adders
keep the ones and the twos in registers. Above those, a carry waits until there is a second of the
same weight, and the two are added together. So a carry costs one adder on average, however many
digits there are.
"""

from fastlife._kernels.circuits.gates import add3
from fastlife._kernels.counting import Partial, Run, look, look_at_four
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import LANES, Vector, load, splat, store
from fastlife._model.aliases import Words

DIGITS = 32  # so that a board's two counts make one word

# The counters are the digits of both counts, and then a waiting carry for each digit.
_POPULATION = 0
_ACTIVITY = DIGITS * LANES
_WAITING = 2 * DIGITS * LANES  # how far it is from a digit to its waiting carry
COUNTER_WORDS = 2 * _WAITING

_FOURS = 2 * LANES  # how far it is from the start of a count to its third digit


@inline
def _add_to_digit(counters: Words, at: int, waiting: Vector, carry: Vector) -> Vector:
    """Add two carries to a digit, and return the carry out of it."""
    digit, carry = add3(load(counters, at), waiting, carry)
    store(counters, at, digit)
    return carry


@inline
def _add_fours(counters: Words, added: int, live: Vector, active: Vector) -> None:
    """Add a vector of fours to each count.

    So many have been `added` before. That number's bits tell which digits have a carry waiting.
    """
    live_at = _POPULATION + _FOURS
    active_at = _ACTIVITY + _FOURS
    while added & 1:
        live = _add_to_digit(counters, live_at, load(counters, live_at + _WAITING), live)
        active = _add_to_digit(counters, active_at, load(counters, active_at + _WAITING), active)
        live_at += LANES
        active_at += LANES
        added >>= 1
    store(counters, live_at + _WAITING, live)
    store(counters, active_at + _WAITING, active)


@inline
def _add_one(sums: Partial, one: Vector) -> tuple[Partial, Vector]:
    """Add a vector to the ones and twos. Returns those, and the fours that they carry."""
    ones, twos = sums
    carry = ones & one
    return (ones ^ one, twos ^ carry), twos & carry


@inline
def _finish(counters: Words, start: int, added: int, sums: Partial) -> None:
    """Store the ones and twos of a count, and add in the carries that are still waiting."""
    ones, twos = sums
    store(counters, start, ones)
    store(counters, start + LANES, twos)
    carry = splat(0)
    for at in range(start + _FOURS, start + DIGITS * LANES, LANES):
        is_waiting = splat(-(added & 1))  # all ones or all zeros
        carry = _add_to_digit(counters, at, load(counters, at + _WAITING) & is_waiting, carry)
        added >>= 1


@helper
def count_boards(counters: Words, first_row: Run, rows: int, stride: int) -> None:
    """Leave the digits of every board's counts, over rows that are `stride` words apart."""
    for at in range(0, _WAITING, LANES):
        store(counters, at, splat(0))
    live = active = splat(0), splat(0)
    added = 0
    width = first_row.count
    for y in range(rows):
        down = 8 * y * stride  # in bytes
        row = Run(
            first_row.cells + down, first_row.before + down, first_row.after + down, LANES, width
        )
        for x in range(0, width - 3, 4):
            live, active, live_fours, active_fours = look_at_four(row, x, live, active)
            _add_fours(counters, added, live_fours, active_fours)
            added += 1
        for x in range(width - width % 4, width):
            cells, changed = look(row, x)
            live, live_fours = _add_one(live, cells)
            active, active_fours = _add_one(active, changed)
            _add_fours(counters, added, live_fours, active_fours)
            added += 1
    _finish(counters, _POPULATION, added, live)
    _finish(counters, _ACTIVITY, added, active)
