"""The rule as logic gates: the arithmetic that every bit-packed engine shares.

Each bit of a vector is a different cell, so one instruction is one gate for hundreds of cells.
An engine adds up lines of three cells with `add3`, and hands three such `Line`s and the centre cell
to `next_state`. The total counts the centre, so in Life a cell is next alive if the total is 3,
or if it is 4 and the cell is alive.

Two adjacent cells share two of their three lines. Throughout, those two are `first` and
`second`, and the third is the cell's `own`. Both functions combine the common two before anything
else, so when an engine computes cells in pairs the compiler does that work once. Life then takes
16 two-input gates a cell, or 7.5 three-input gates.

Other rules are polynomials modulo 2, in which AND multiplies and XOR adds: the algebraic normal
form. The coefficients are data (see `tables`), so a new rule needs no compiling. A Life-like rule's
polynomial is in the centre and the bits of the total, and any other's is in the nine cells.
"""

from typing import NamedTuple

from fastlife._kernels.machine.heap import address_of
from fastlife._kernels.machine.jit import inline
from fastlife._kernels.machine.vector import LANES, THREE_INPUT_GATES, Vector, gate, load
from fastlife._model.aliases import Words

from .general import general

Sum = tuple[Vector, Vector]  # a number from 0 to 3: its ones bit and its twos bit
Three = tuple[Vector, Vector, Vector]  # cells from left to right, or from top to bottom
Line = tuple[Sum, Three]  # three cells of a row or column, with their sum first

# The side of a neighbourhood on which its own line lies.
NORTH = 0
SOUTH = 1
WEST = 2
EAST = 3

# The kinds of circuit.
LIFE = 0
LIFE_LIKE = 1
GENERAL = 2

TERMS = 18  # in a Life-like rule's polynomial: 16 for totals below 8, and two for 8 and 9
COEFFICIENTS = 24  # the word of a rule's table at which they begin, with a vector for each


class Circuit(NamedTuple):
    """The gates of a rule. In a loop made by `per_circuit`, the compiler knows their kind."""

    table: Words
    kind: int


_xor3 = gate(lambda a, b, c: a ^ (b ^ c))
_majority = gate(lambda a, b, c: (a & (b ^ c)) | (b & c))
_majority_with_first_inverted = gate(lambda a, b, c: (~a & (b ^ c)) | (b & c))
_exactly_one = gate(lambda a, b, c: (a ^ b ^ c) & ~(a & b))
_and_either = gate(lambda a, b, c: a & (b | c))
_add_product = gate(lambda a, b, c: a ^ (b & c))


@inline
def add3(own: Vector, first: Vector, second: Vector) -> Sum:
    """A full adder: the sum of three cells."""
    return _xor3(own, first, second), _majority(own, first, second)


@inline
def line_of(cells: Three) -> Line:
    """Three cells, and their sum."""
    before, middle, after = cells
    return add3(middle, before, after), cells


@inline
def _life_by_two_input_gates(own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """Life's rule, from the fact that a total is 3 or 4 just when its half, rounded up, is 2."""
    own_ones, own_twos = own
    first_ones, first_twos = first
    second_ones, second_twos = second

    # The two common sums add up to `common_ones + 2 * k`. Two bits describe k, which is 0 to 3.
    common_ones = first_ones ^ second_ones
    carry = first_ones & second_ones
    twos_differ = first_twos ^ second_twos
    k_is_odd = twos_differ ^ carry
    k_is_1_or_2 = twos_differ | (second_twos ^ carry)

    # The half is `k + own_twos + (own_ones | common_ones)`. If even, it is 0, 2 or 4.
    half_is_odd = k_is_odd ^ own_twos ^ (own_ones | common_ones)
    half_is_2_if_even = k_is_1_or_2 ^ (own_twos & ~k_is_odd)
    total_is_3_or_4 = half_is_2_if_even & ~half_is_odd
    total_is_odd = own_ones ^ common_ones
    return total_is_3_or_4 & (total_is_odd | centre)


@inline
def _life_by_three_input_gates(own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """The same test in majority gates, as a search over circuits found it.

    Call the total without `own_twos` the rest. `high` and `late` add up to 0 if the rest is below
    3, to 1 if it is 3 or 4, and to 2 if it is more. So exactly one of those two and `own_twos` is
    set when the total is 3 or 4. That also happens when the rest is 0, but then the total is even
    and the centre is dead.
    """
    own_ones, own_twos = own
    first_ones, first_twos = first
    second_ones, second_twos = second

    high = _majority(first_ones, first_twos, second_twos)
    low = _majority_with_first_inverted(first_ones, first_twos, second_twos)
    middle = _majority(low, first_ones, second_ones)
    total_is_odd = _xor3(own_ones, first_ones, second_ones)
    late = _majority(total_is_odd, low, middle)
    return _and_either(_exactly_one(high, late, own_twos), total_is_odd, centre)


_life = _life_by_three_input_gates if THREE_INPUT_GATES else _life_by_two_input_gates


@inline
def _four_terms(table: Words, first_term: int, centre: Vector, ones: Vector) -> Vector:
    """`a + b * centre + (c + d * centre) * ones`, for four coefficients in a row."""
    at = COEFFICIENTS + first_term * LANES
    constant = _add_product(load(table, at), centre, load(table, at + LANES))
    factor = _add_product(load(table, at + 2 * LANES), centre, load(table, at + 3 * LANES))
    return _add_product(constant, ones, factor)


@inline
def _life_like(table: Words, own: Sum, first: Sum, second: Sum, centre: Vector) -> Vector:
    """Any Life-like rule, as a polynomial in the centre and the four bits of the total."""
    own_ones, own_twos = own
    first_ones, first_twos = first
    second_ones, second_twos = second

    common_twos, common_fours = add3(first_ones & second_ones, first_twos, second_twos)
    ones = _xor3(own_ones, first_ones, second_ones)
    carry_to_twos = own_ones & (first_ones ^ second_ones)
    twos, carry_to_fours = add3(carry_to_twos, own_twos, common_twos)
    fours = common_fours ^ carry_to_fours
    eights = common_fours & carry_to_fours

    # Below 16, the bits of a term's number say whether it has `centre`, `ones`, `twos` and `fours`.
    terms_0_to_3 = _four_terms(table, 0, centre, ones)
    terms_4_to_7 = _four_terms(table, 4, centre, ones)
    terms_0_to_7 = _add_product(terms_0_to_3, twos, terms_4_to_7)
    terms_8_to_11 = _four_terms(table, 8, centre, ones)
    terms_12_to_15 = _four_terms(table, 12, centre, ones)
    terms_8_to_15 = _add_product(terms_8_to_11, twos, terms_12_to_15)
    at = COEFFICIENTS + 16 * LANES
    terms_16_and_17 = _add_product(load(table, at), ones, load(table, at + LANES))
    terms_0_to_15 = _add_product(terms_0_to_7, fours, terms_8_to_15)
    return _add_product(terms_0_to_15, eights, terms_16_and_17)


@inline
def next_state(
    circuit: Circuit, side: int, own: Line, first: Line, second: Line, centre: Vector
) -> Vector:
    """The next generation of `centre`, from the three rows or columns of its neighbourhood.

    `first` and `second` are in reading order, and `own` lies on one `side` of them. The compiler
    drops whatever a kind of circuit does not use.
    """
    own_sum, own_cells = own
    first_sum, first_cells = first
    second_sum, second_cells = second
    if circuit.kind == LIFE:
        return _life(own_sum, first_sum, second_sum, centre)
    if circuit.kind == LIFE_LIKE:
        return _life_like(circuit.table, own_sum, first_sum, second_sum, centre)

    if (side & 1) == 0:  # NORTH or WEST
        lines = own_cells, first_cells, second_cells
    else:
        lines = first_cells, second_cells, own_cells
    if side >= WEST:  # the lines are columns
        (nw, w, sw), (n, _, s), (ne, e, se) = lines
    else:
        (nw, n, ne), (w, _, e), (sw, s, se) = lines
    inputs = (nw, n, ne, w, centre, e, sw, s, se, *own_sum, *first_sum, *second_sum)
    return general(address_of(circuit.table, COEFFICIENTS), inputs)
