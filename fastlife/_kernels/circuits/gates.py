"""The rule as logic gates: the arithmetic that every bit-packed engine shares.

Each bit of a vector is a different cell, so one instruction is one gate for hundreds of cells.
An engine adds up lines of three cells with `add3`, and hands three such sums and the centre cell
to `next_state`. The total counts the centre, so in Life a cell is next alive if the total is 3,
or if it is 4 and the cell is alive.

Neighbouring cells have two of their three inputs in common. Both functions combine those two
first, so when an engine computes cells in pairs the compiler does that work once. Life then takes
16 two-input gates a cell, or 7.5 three-input gates.

Kernels take a rule as its `rule_table`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.vector import LANES, THREE_INPUT_GATES, Vector, gate, load, peek
from fastlife._model.aliases import Words

Sum = tuple[Vector, Vector]  # ones and twos


TERMS = 18
IS_LIFE = TERMS * LANES

_xor3 = gate(lambda a, b, c: a ^ (b ^ c))
_majority = gate(lambda a, b, c: (a & (b ^ c)) | (b & c))
_add_product = gate(lambda a, b, c: a ^ (b & c))


@inline
def add3(own: Vector, first: Vector, second: Vector) -> Sum:
    """The sum of three cells. `first` and `second` are the two that a neighbour shares."""
    return _xor3(own, first, second), _majority(own, first, second)


@inline
def _life_by_two_input_gates(own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """A total is 3 or 4 exactly when half of it, rounded up, is 2."""
    # The shared sums come to `one` + 2k. Two bits tell k: is it odd, and is it 1 or 2?
    one, carry = first[0] ^ second[0], first[0] & second[0]
    differ = first[1] ^ second[1]
    k_odd, k_middling = differ ^ carry, differ | (second[1] ^ carry)
    # The half is k + own[1] + (own[0] | one). If it is even, this picks 2 from 0, 2 and 4.
    half_odd = k_odd ^ own[1] ^ (own[0] | one)
    half_two = k_middling ^ (own[1] & ~k_odd)
    return half_two & ~half_odd & ((own[0] ^ one) | centre)


_majority_but = gate(lambda a, b, c: (~a & (b ^ c)) | (b & c))
_exactly_one = gate(lambda a, b, c: (a ^ b ^ c) & ~(a & b))
_and_either = gate(lambda a, b, c: a & (b | c))


@inline
def _life_by_three_input_gates(own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """The same test, in majority gates; a search over circuits found this one.

    Call the total without own[1] `rest`. `high` and `late` add up to 0 if rest is below 3, 1 if it
    is 3 or 4, and 2 if it is more. So exactly one of those and own[1] is set when the total is 3
    or 4. It is also set when rest is 0, but then the total is even and the centre is dead.
    """
    high = _majority(first[0], first[1], second[1])
    low = _majority_but(first[0], first[1], second[1])
    middle = _majority(low, first[0], second[0])
    odd = _xor3(own[0], first[0], second[0])
    late = _majority(odd, low, middle)
    return _and_either(_exactly_one(high, late, own[1]), odd, centre)


_life = _life_by_three_input_gates if THREE_INPUT_GATES else _life_by_two_input_gates


@inline
def _four_terms(rule: Words, term: int, centre: Vector, ones: Vector) -> Vector:
    at = term * LANES
    even = _add_product(load(rule, at), centre, load(rule, at + LANES))
    odd = _add_product(load(rule, at + 2 * LANES), centre, load(rule, at + 3 * LANES))
    return _add_product(even, ones, odd)


@inline
def _any_rule(rule: Words, own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """Any rule is a polynomial, modulo 2, in the centre and the bits of the total."""
    two, four = add3(first[0] & second[0], first[1], second[1])
    ones = _xor3(own[0], first[0], second[0])
    twos, carry = add3(own[0] & (first[0] ^ second[0]), own[1], two)
    fours, eights = four ^ carry, four & carry
    low = _add_product(_four_terms(rule, 0, centre, ones), twos, _four_terms(rule, 4, centre, ones))
    high = _four_terms(rule, 8, centre, ones)
    high = _add_product(high, twos, _four_terms(rule, 12, centre, ones))
    top = _add_product(load(rule, 16 * LANES), ones, load(rule, 17 * LANES))
    return _add_product(_add_product(low, fours, high), eights, top)


class Circuit(NamedTuple):
    """The gates of a rule. In a loop made by `per_circuit`, the compiler knows which they are."""

    table: Words
    life: bool


def per_circuit(loop: Callable[..., None]) -> Callable[..., None]:
    """Compile an engine's inner loop, whose first parameter is a `Circuit`, once for each circuit.

    The result takes a `rule_table` in that place, and chooses outside the loop.
    """
    inlined = inline(loop)

    def choose(table: Words, *arguments: Any) -> None:
        if peek(table, IS_LIFE):
            inlined(Circuit(table, True), *arguments)
        else:
            inlined(Circuit(table, False), *arguments)

    choose.__module__, choose.__qualname__ = loop.__module__, f"{loop.__qualname__}_chosen"
    return helper(choose)


@inline
def next_state(circuit: Circuit, own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """The next generation of `centre`, which is counted in `first` or `second`."""
    if circuit.life:
        return _life(own, first, second, centre)
    return _any_rule(circuit.table, own, first, second, centre)
