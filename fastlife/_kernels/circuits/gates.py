"""The rule as logic gates: the arithmetic that every bit-packed engine shares.

Each bit of a vector is a different cell, so one instruction is one gate for hundreds of cells.
An engine adds up lines of three cells with `add3`, and hands three such `Line`s and the centre cell
to `next_state`. The total counts the centre, so in Life a cell is next alive if the total is 3,
or if it is 4 and the cell is alive.

Neighbouring cells have two of their three inputs in common. Both functions combine those two
first, so when an engine computes cells in pairs the compiler does that work once. Life then takes
16 two-input gates a cell, or 7.5 three-input gates.

Other rules are polynomials whose coefficients are data (see `tables`), so they need no compiling.
A Life-like rule's is in the bits of the total, and any other's is in the nine cells themselves.
"""

from typing import NamedTuple

from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import LANES, THREE_INPUT_GATES, Vector, gate, load
from fastlife._model.aliases import Words

from .general import general

Sum = tuple[Vector, Vector]  # ones and twos
Three = tuple[Vector, Vector, Vector]  # from left to right, or from top to bottom
Line = tuple[Sum, Three]

NORTH, SOUTH, WEST, EAST = range(4)
LIFE, LIFE_LIKE, GENERAL = range(3)  # the kinds of circuit
TERMS = 18  # of a Life-like rule's polynomial
COEFFICIENTS = 16  # where they begin in a rule's table, a vector for each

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
    at = COEFFICIENTS + term * LANES
    even = _add_product(load(rule, at), centre, load(rule, at + LANES))
    odd = _add_product(load(rule, at + 2 * LANES), centre, load(rule, at + 3 * LANES))
    return _add_product(even, ones, odd)


@inline
def _life_like(rule: Words, own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """A polynomial, modulo 2, in the centre and the bits of the total."""
    two, four = add3(first[0] & second[0], first[1], second[1])
    ones = _xor3(own[0], first[0], second[0])
    twos, carry = add3(own[0] & (first[0] ^ second[0]), own[1], two)
    fours, eights = four ^ carry, four & carry
    low = _add_product(_four_terms(rule, 0, centre, ones), twos, _four_terms(rule, 4, centre, ones))
    high = _four_terms(rule, 8, centre, ones)
    high = _add_product(high, twos, _four_terms(rule, 12, centre, ones))
    at = COEFFICIENTS + 16 * LANES
    top = _add_product(load(rule, at), ones, load(rule, at + LANES))
    return _add_product(_add_product(low, fours, high), eights, top)


class Circuit(NamedTuple):
    """The gates of a rule. In a loop made by `per_circuit`, the compiler knows their kind."""

    table: Words
    kind: int


@inline
def line_of(cells: Three) -> Line:
    """Three cells, and their sum."""
    return add3(cells[1], cells[0], cells[2]), cells


@inline
def next_state(
    circuit: Circuit, side: int, own: Line, first: Line, second: Line, centre: Vector
) -> Vector:
    """The next generation of `centre`. `own` lies on one `side` of the others, which are in order.

    The compiler drops whatever a kind of circuit does not use.
    """
    if circuit.kind == LIFE:
        return _life(own[0], first[0], second[0], centre)
    if circuit.kind == LIFE_LIKE:
        return _life_like(circuit.table, own[0], first[0], second[0], centre)
    before = side & 1 == 0  # north or west
    a, b, c = (own[1], first[1], second[1]) if before else (first[1], second[1], own[1])
    if side >= WEST:
        a, b, c = (a[0], b[0], c[0]), (a[1], b[1], c[1]), (a[2], b[2], c[2])
    inputs = (*a, b[0], centre, b[2], *c, *own[0], *first[0], *second[0])
    return general(address_of(circuit.table, COEFFICIENTS), inputs)
