"""A `sampler` for each board of a grid at once.

The counts are bit-sliced like the boards: a vector for each binary digit. Adders keep the ones and
twos in registers. Above those, a carry waits for a second of its weight, and the two are added
together, so a carry costs one adder on average, however many digits there are.
"""

from fastlife._kernels.circuits.gates import add3
from fastlife._kernels.counting import Partial, Run, look, look_at_four
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import LANES, Vector, load, splat, store
from fastlife._model.aliases import Words

DIGITS = 32  # so that a board's two counts make one word
COUNTER_WORDS = 4 * DIGITS * LANES  # the digits of both, then the carries that wait
_ACTIVITY, _WAITING = DIGITS * LANES, 2 * DIGITS * LANES


@inline
def _add_digit(counters: Words, at: int, waiting: Vector, carry: Vector) -> Vector:
    digit, carry = add3(load(counters, at), waiting, carry)
    store(counters, at, digit)
    return carry


@inline
def _carry(counters: Words, carried: int, live: Vector, active: Vector) -> None:
    """Add fours to both counts. The bits of `carried`, their number so far, tell which wait."""
    at = 2 * LANES
    while carried & 1:
        live = _add_digit(counters, at, load(counters, at + _WAITING), live)
        active = _add_digit(
            counters, at + _ACTIVITY, load(counters, at + _ACTIVITY + _WAITING), active
        )
        at, carried = at + LANES, carried >> 1
    store(counters, at + _WAITING, live)
    store(counters, at + _ACTIVITY + _WAITING, active)


@inline
def _add_one(sums: Partial, one: Vector) -> tuple[Partial, Vector]:
    two = sums[0] & one
    return (sums[0] ^ one, sums[1] ^ two), sums[1] & two


@inline
def _finish(counters: Words, start: int, carried: int, sums: Partial) -> None:
    store(counters, start, sums[0])
    store(counters, start + LANES, sums[1])
    carry = splat(0)
    for at in range(start + 2 * LANES, start + DIGITS * LANES, LANES):
        carry = _add_digit(
            counters, at, load(counters, at + _WAITING) & splat(-(carried & 1)), carry
        )
        carried >>= 1


@helper
def count_boards(counters: Words, first: Run, rows: int, stride: int) -> None:
    """Leave the digits of every board's counts, over rows that are `stride` words apart."""
    for at in range(0, _WAITING, LANES):
        store(counters, at, splat(0))
    live = active = splat(0), splat(0)
    carried, width = 0, first.count
    for row in range(0, 8 * rows * stride, 8 * stride):
        run = Run(first.cells + row, first.before + row, first.after + row, LANES, width)
        for n in range(0, width - 3, 4):
            live, active, live_fours, active_fours = look_at_four(run, n, live, active)
            _carry(counters, carried, live_fours, active_fours)
            carried += 1
        for n in range(width & -4, width):
            cells, changed = look(run, n)
            (live, live_fours), (active, active_fours) = (
                _add_one(live, cells),
                _add_one(active, changed),
            )
            _carry(counters, carried, live_fours, active_fours)
            carried += 1
    _finish(counters, 0, carried, live)
    _finish(counters, _ACTIVITY, carried, active)
