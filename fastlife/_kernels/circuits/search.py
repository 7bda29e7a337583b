"""Logic synthesis: designing a small circuit of gates for a rule, from its truth table.

Every signal (an input, or a gate's output) is represented by its truth table: an integer with a bit
for each neighbourhood. So `&` and `^` simulate a gate on all neighbourhoods at once, and two
signals are the same function exactly when they are equal. There are three steps.

1. Synthesis (`_Network.synthesise`) builds a network of two-input gates. It starts from the cells
   and from the adders that count them. Each function that it needs comes with a care set, which is
   the neighbourhoods where its value matters. It first tries resubstitution: finding a signal, or
   the XOR of two, that is already right on the care set. Next it looks for a signal that is a good
   start for an AND. Failing that, it splits the function on some signal s by the Davio expansion,
   `f = g ^ (s & h)`. What is left to find always has a smaller care set, and so is easier.

2. Technology mapping (`_map_to_three_inputs`), for AVX-512 only, covers that network with gates of
   three inputs. A cut of a gate is a set of earlier signals that together determine it, so a cut of
   up to three can be one instruction. Each gate takes its cheapest cut.

3. The order in which signals are split on decides the circuit's size, and the best order is not
   known. So `_smallest_circuit` repeats those steps for many random orders, and keeps the best.

The search is seeded, and counts its effort instead of timing it, so a rule always gets the same
circuit. That circuit is simulated on every neighbourhood before it is used.
"""

import collections
import functools
import itertools
import math
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastlife._model import neighbourhoods
from fastlife._model.neighbourhoods import COUNT, EVERY
from fastlife._model.rule import Rule

# Effort is counted in signals looked at.
SEARCH_EFFORT = 100_000  # for a rule, so that searching takes about as long as compiling
_EFFORT_PER_TRY = 100  # for the fixed costs of trying one order

_CLOSE_COVER = 0.75  # a cover is worth a gate if it cuts the care set to this fraction
_SHUFFLED_SIGNALS = 5  # at the start of an order: the centre and the four bits of a total

# One circuit has to be right whichever side the own line is on (see `gates`). So a signal is four
# truth tables end to end, one for each side. Multiplying a table by this repeats it four times.
Signal = int
_ON_EVERY_SIDE = sum(1 << (COUNT * side) for side in range(4))
_ALWAYS = EVERY * _ON_EVERY_SIDE

# The inputs of each gate, by its output. A gate comes after those that feed it.
Wiring = dict[Signal, tuple[Signal, ...]]


class Gate(NamedTuple):
    """A gate of the finished circuit."""

    truth_table: int  # a bit for each setting of the inputs, with the first input as the top bit
    inputs: tuple[int, ...]  # indices in a list of the rule slot's inputs and then gates' outputs


@functools.lru_cache(maxsize=64)
def circuit_for(rule: Rule, three_inputs: bool) -> list[Gate]:
    """Gates of up to two or three inputs. The last one's output is the cell's next state."""
    output = rule.truth_table * _ON_EVERY_SIDE
    wiring = _smallest_circuit(rule, three_inputs)
    if output not in wiring:  # it is a constant, or a copy or the inverse of another signal
        source = _normalised(output)
        wiring = wiring | {output: (source,) if source else ()}

    gates = []
    simulated = list(_INPUTS)
    for signal, inputs in wiring.items():
        minterms = _minterms(inputs)
        true_rows = [row for row, minterm in enumerate(minterms) if minterm & signal]
        truth_table = sum(1 << row for row in true_rows)
        gates.append(Gate(truth_table, tuple(map(simulated.index, inputs))))
        simulated.append(sum(minterms[row] for row in true_rows))
    if simulated[-1] != output:
        raise ArithmeticError(f"the circuit for {rule} is wrong")
    return gates


def _minterms(inputs: Sequence[Signal]) -> list[Signal]:
    """For each row of a gate's truth table, the neighbourhoods that set its inputs that way."""
    minterms = [_ALWAYS]
    for signal in inputs:
        minterms = [minterm & literal for minterm in minterms for literal in (~signal, signal)]
    return minterms


def _inverse(signal: Signal) -> Signal:
    return signal ^ _ALWAYS


def _normalised(signal: Signal) -> Signal:
    """A signal or its inverse, whichever is 0 in empty space. Gates on those need no inverters."""
    return _inverse(signal) if signal & 1 else signal


# The inputs


class _Sum(NamedTuple):
    """Two bits of a count."""

    ones: Signal
    twos: Signal


_CELLS = [cell * _ON_EVERY_SIDE for cell in neighbourhoods.CELLS]
_CENTRE = _CELLS[4]


def _sum_of_line(*, north: int, south: int) -> _Sum:
    """The sum of row `north` when the own line is on the north side, and so for the south.

    On the west and east sides, it is the sum of the columns with those numbers.
    """
    rows = [_CELLS[3 * n : 3 * n + 3] for n in range(3)]
    columns = [_CELLS[n::3] for n in range(3)]
    ones = 0
    twos = 0
    for side, (a, b, c) in enumerate([rows[north], rows[south], columns[north], columns[south]]):
        on_this_side = EVERY << (COUNT * side)
        ones |= (a ^ b ^ c) & on_this_side
        twos |= ((a & b) | (a & c) | (b & c)) & on_this_side
    return _Sum(ones, twos)


_OWN = _sum_of_line(north=0, south=2)
_FIRST = _sum_of_line(north=1, south=0)
_SECOND = _sum_of_line(north=2, south=1)
_INPUTS = [*_CELLS, *_OWN, *_FIRST, *_SECOND]  # in the order that the rule slot takes them


# Step 1: synthesis


class _Network:
    """A growing network of two-input gates."""

    def __init__(self, wiring: Wiring, divisors: Sequence[Signal]) -> None:
        self.wiring = dict(wiring)
        self.effort = 0
        # The signals that new gates may take as inputs, each followed by its inverse.
        self._divisors: list[Signal] = []
        for signal in divisors:
            self._divisors += signal, _inverse(signal)

    def _add_gate(self, output: Signal, left: Signal, right: Signal) -> Signal:
        normalised = _normalised(output)
        if normalised and normalised not in self.wiring:
            self.wiring[normalised] = _normalised(left), _normalised(right)
            self._divisors += output, _inverse(output)
        return output

    def and_(self, left: Signal, right: Signal) -> Signal:
        return self._add_gate(left & right, left, right)

    def or_(self, left: Signal, right: Signal) -> Signal:
        return self._add_gate(left | right, left, right)

    def xor(self, left: Signal, right: Signal) -> Signal:
        return self._add_gate(left ^ right, left, right)

    def full_adder(self, own: Signal, first: Signal, second: Signal) -> _Sum:
        differ = self.xor(first, second)
        early_carry = self.and_(first, second)
        late_carry = self.and_(own, differ)
        return _Sum(self.xor(own, differ), self.or_(early_carry, late_carry))

    def synthesise(self, target: Signal, care: int, order: Sequence[Signal]) -> Signal:
        """A signal that equals `target` on the care set. `order` lists the signals to split on."""
        on_set = target & care
        if on_set == 0:
            return 0
        if on_set == care:
            return _ALWAYS

        # Each divisor, by its values on the care set. Of two that are alike, the older is kept.
        self.effort += len(self._divisors)
        divisors = {signal & care: signal for signal in reversed(self._divisors)}
        if on_set in divisors:
            return divisors[on_set]
        for values, signal in divisors.items():
            if (values ^ on_set) in divisors:
                return self.xor(signal, divisors[values ^ on_set])

        cover, polarity = _tightest_cover(target, care, divisors)
        if cover.bit_count() <= _CLOSE_COVER * care.bit_count():
            other_input = self.synthesise(target ^ polarity, cover, order)
            return self.and_(divisors[cover], other_input) ^ polarity
        return self._by_davio_expansion(target, care, order)

    def _by_davio_expansion(self, target: Signal, care: int, order: Sequence[Signal]) -> Signal:
        """Split on the first signal in the order that is not constant on the care set."""
        split = next(signal for signal in order if (signal & care) not in (0, care))
        where_clear = self.synthesise(target, care & ~split, order)
        correction = self.synthesise(target ^ where_clear, care & split, order)
        return self.xor(where_clear, self.and_(split, correction))


def _tightest_cover(target: Signal, care: int, divisors: Iterable[int]) -> tuple[int, Signal]:
    """The cover with the fewest ones, of the target or of its inverse.

    A cover of a function is a divisor that is 1 wherever the function is. So it can be one input of
    an AND, whose other input then matters only where the cover is 1. The second result is the
    polarity: the signal with which to XOR the target to get the function that is covered.
    """
    tightest = care
    tightest_polarity = 0
    for polarity in (0, _ALWAYS):
        on_set = (target ^ polarity) & care
        for values in divisors:
            if (values & on_set) == on_set and values.bit_count() < tightest.bit_count():
                tightest = values
                tightest_polarity = polarity
    return tightest, tightest_polarity


def _without_dead_gates(wiring: Wiring, output: Signal) -> Wiring:
    """Only the gates on which the output depends."""
    needed = {output}
    kept = []
    for signal, inputs in reversed(wiring.items()):
        if inputs and signal in needed:
            needed.update(inputs)
            kept.append((signal, inputs))
    return dict(reversed(kept))


# Step 2: technology mapping


def _map_to_three_inputs(wiring: Wiring, output: Signal) -> Wiring:
    """The same circuit in gates of up to three inputs.

    A cut's cost is its area flow: an estimate of how many gates it takes to make its signals, in
    which a gate that several others use is charged to each only in part.
    """
    fanout = collections.Counter(itertools.chain(*wiring.values()))
    cuts: dict[Signal, set[frozenset[Signal]]] = {}
    area_flow: dict[Signal, float] = {}

    def cuts_through(signal: Signal) -> list[frozenset[Signal]]:
        return [frozenset([signal]), *cuts.get(signal, ())]

    def cost(cut: frozenset[Signal]) -> float:
        return sum(area_flow.get(signal, 0) for signal in cut)

    mapped = {}
    for signal, (left, right) in wiring.items():
        pairs = itertools.product(cuts_through(left), cuts_through(right))
        unions = (left_cut | right_cut for left_cut, right_cut in pairs)
        cuts[signal] = {cut for cut in unions if len(cut) <= 3}
        least_cost, mapped[signal] = min((cost(cut), tuple(sorted(cut))) for cut in cuts[signal])
        area_flow[signal] = (1 + least_cost) / max(1, fanout[signal]) ** 0.5
    return _without_dead_gates(mapped, output)


# Step 3: the search over orders


def _smallest_circuit(rule: Rule, three_inputs: bool) -> Wiring:
    """The best that `SEARCH_EFFORT` finds. Its output is the rule, normalised."""
    target = rule.truth_table * _ON_EVERY_SIDE
    output = _normalised(target)
    adders, starting_orders = _adders_and_orders(rule)
    divisors = list(dict.fromkeys(itertools.chain(*starting_orders)))
    common_gates = {signal for signal, inputs in adders.items() if {*inputs} <= {*_FIRST, *_SECOND}}

    chance = random.Random(0)
    best_size = math.inf
    best_wiring: Wiring = {}
    effort = 0
    while effort < SEARCH_EFFORT:
        order = _shuffled(chance.choice(starting_orders), chance)
        network = _Network(adders, divisors)
        network.synthesise(target, EVERY, order)  # what is right on one side is right on all
        effort += network.effort + _EFFORT_PER_TRY
        wiring = _without_dead_gates(network.wiring, output)
        if three_inputs:
            wiring = _map_to_three_inputs(wiring, output)

        size = _gates_per_cell(wiring, common_gates, three_inputs)
        if size < best_size:
            best_size = size
            best_wiring = wiring
    return best_wiring


def _adders_and_orders(rule: Rule) -> tuple[Wiring, list[list[Signal]]]:
    """The gates that add the three lines' sums, and some good orders in which to split a rule."""
    network = _Network(dict.fromkeys(_INPUTS, ()), divisors=())
    ones, carry_from_ones = network.full_adder(_OWN.ones, _FIRST.ones, _SECOND.ones)
    odd_twos, carry_from_twos = network.full_adder(_OWN.twos, _FIRST.twos, _SECOND.twos)
    twos = network.xor(carry_from_ones, odd_twos)
    late_carry = network.and_(carry_from_ones, odd_twos)
    fours = network.xor(carry_from_twos, late_carry)
    eights = network.and_(carry_from_twos, late_carry)

    by_total = [twos, fours, ones, eights, _CENTRE]
    if rule.is_life_like:
        # The other two determine the total too, and need fewer of the adders' gates.
        orders = [
            by_total,
            [_CENTRE, ones, carry_from_ones, odd_twos, carry_from_twos],
            [_CENTRE, ones, carry_from_twos, twos, late_carry],
        ]
    else:
        orders = [_CELLS, by_total + _CELLS]
    return network.wiring, orders


def _shuffled(order: list[Signal], chance: random.Random) -> list[Signal]:
    """An order with its first signals shuffled, and with each signal inverted or not at random."""
    changed = [chance.choice((signal, _inverse(signal))) for signal in order]
    changed[:_SHUFFLED_SIGNALS] = chance.sample(changed[:_SHUFFLED_SIGNALS], _SHUFFLED_SIGNALS)
    return changed


def _gates_per_cell(wiring: Wiring, common_gates: set[Signal], three_inputs: bool) -> float:
    """A circuit's cost in an engine's loop.

    Two neighbouring cells share the gates on their common lines, so those count half. And the
    engine has to compute each bit of the own line's sum, but only if the circuit uses it.
    """
    shared = len(common_gates & wiring.keys())
    used_signals = set(itertools.chain(*wiring.values()))
    own_bits_used = len(used_signals.intersection(_OWN))
    gates_per_bit = 1 if three_inputs else 2
    return len(wiring) - shared / 2 + own_bits_used * gates_per_bit
