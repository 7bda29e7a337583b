"""Working out a small circuit for a rule, from its table.

A signal is known by the neighbourhoods in which it is 1. A draft starts with the cells and the
adders that count them, and is asked for the rule. Each request comes with the neighbourhoods that
matter to it. If a signal, or one gate on two signals, is right on those, that is the answer.
Otherwise some signal splits the request in two, and fewer neighbourhoods matter to each half.

The order of the splits decides the size. So many drafts are made, most of them a small change to
the best so far. Chance is seeded and effort is counted, so a rule always gets the same circuit.
"""

import functools
import itertools
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fastlife._model import neighbourhoods
from fastlife._model.neighbourhoods import COUNT, EVERY
from fastlife._model.rule import Rule

SEARCH_EFFORT, DRAFT_EFFORT = 100_000, 100  # in signals looked at
COVERS_TRIED, CLOSE_COVER = 16, 0.75

# A signal has a table for each side that the unshared line can be on (see `next_state`).
Signal = int
_FOUR = sum(1 << COUNT * side for side in range(4))
_ALWAYS = EVERY * _FOUR
_CELLS = [cell * _FOUR for cell in neighbourhoods.CELLS]
_CENTRE = _CELLS[4]

Wiring = dict[Signal, tuple[Signal, ...]]  # the inputs of each gate, after theirs


class Gate(NamedTuple):
    """A function of a few values. Those are the socket's inputs, and then each gate's output."""

    outcomes: int  # a bit for each setting of the inputs, with the first as its top bit
    inputs: tuple[int, ...]


def _inputs() -> list[Signal]:
    """What the socket is given: the cells, then the sums of the unshared line and the other two."""
    rows, columns = [_CELLS[n : n + 3] for n in (0, 3, 6)], [_CELLS[n::3] for n in range(3)]
    sides = [lines[n:] + lines[:n] for lines in (rows, columns) for n in (0, 2)]
    sums = []
    for lines in zip(*sides, strict=True):
        a, b, c = (
            sum(cell & EVERY << COUNT * side for side, cell in enumerate(cells))
            for cells in zip(*lines, strict=True)
        )
        sums += [a ^ b ^ c, a & b | c & (a | b)]
    return [*_CELLS, *sums]


_INPUTS = _inputs()


def _plain(signal: Signal) -> Signal:
    """A signal or its inverse, whichever is 0 in empty space. Gates on those need no inverters."""
    return signal ^ _ALWAYS if signal & 1 else signal


class _Draft:
    """Some gates, and the signals that more may be built on, each with its inverse."""

    def __init__(self, wiring: Wiring, signals: Sequence[Signal]) -> None:
        self.wiring = dict(wiring)
        self.signals = [either for signal in signals for either in (signal, signal ^ _ALWAYS)]
        self.effort = 0

    def gate(self, output: Signal, a: Signal, b: Signal) -> Signal:
        if (plain := _plain(output)) and plain not in self.wiring:
            self.wiring[plain] = _plain(a), _plain(b)
            self.signals += output, output ^ _ALWAYS
        return output

    def both(self, a: Signal, b: Signal) -> Signal:
        return self.gate(a & b, a, b)

    def differ(self, a: Signal, b: Signal) -> Signal:
        return self.gate(a ^ b, a, b)

    def add(self, own: Signal, first: Signal, second: Signal) -> tuple[Signal, Signal]:
        odd = self.differ(first, second)
        two, late = self.both(first, second), self.both(own, odd)
        return self.differ(own, odd), self.gate(two | late, two, late)

    def build(self, wanted: Signal, matter: int, splits: Sequence[Signal]) -> Signal:
        """A signal that is as wanted in the neighbourhoods that matter."""
        ones = wanted & matter
        if ones in (0, matter):
            return ones and _ALWAYS
        self.effort += len(self.signals)
        known = {signal & matter: signal for signal in reversed(self.signals)}
        if ones in known:
            return known[ones]
        for part, signal in known.items():
            if part ^ ones in known:
                return self.differ(signal, known[part ^ ones])

        least, invert = matter, 0  # the signal that comes closest to covering just one outcome
        for needed, inverse in ((ones, 0), (ones ^ matter, _ALWAYS)):
            covers = sorted((part for part in known if part & needed == needed), key=int.bit_count)
            for a, b in itertools.combinations(covers[:COVERS_TRIED], 2):
                if a & b == needed:
                    return self.both(known[a], known[b]) ^ inverse
            if covers and covers[0].bit_count() < least.bit_count():
                least, invert = covers[0], inverse
        if least.bit_count() <= CLOSE_COVER * matter.bit_count():
            return self.both(known[least], self.build(wanted ^ invert, least, splits)) ^ invert

        split = next(signal for signal in splits if signal & matter not in (0, matter))
        without = self.build(wanted, matter & ~split, splits)
        change = self.build(wanted ^ without, matter & split, splits)
        return self.differ(without, self.both(split, change))


def _used(wiring: Wiring, output: Signal) -> Wiring:
    needed, found = {output}, []
    for signal, inputs in reversed(wiring.items()):
        if inputs and signal in needed:
            needed.update(inputs)
            found.append((signal, inputs))
    return dict(reversed(found))


def _merged(wiring: Wiring, output: Signal) -> Wiring:
    """The same circuit in gates of up to three inputs. Each takes those that cost it least."""
    users = dict.fromkeys(itertools.chain(*wiring.values()), 0)
    for signal in itertools.chain(*wiring.values()):
        users[signal] += 1
    options: dict[Signal, set[frozenset[Signal]]] = {}
    costs: dict[Signal, float] = {}
    merged = {}
    for signal, inputs in wiring.items():
        first, second = ([frozenset([n]), *options.get(n, ())] for n in inputs)
        options[signal] = {a | b for a in first for b in second if len(a | b) <= 3}
        cost, merged[signal] = min(
            (sum(costs.get(n, 0) for n in option), tuple(sorted(option)))
            for option in options[signal]
        )
        costs[signal] = (1 + cost) / max(1, users.get(signal, 0)) ** 0.5
    return _used(merged, output)


def _drafts(rule: Rule, three_inputs: bool) -> Iterator[Wiring]:
    """Circuits for a rule, each no larger than the last."""
    adders = _Draft(dict.fromkeys(_INPUTS, ()), ())
    (ones, carry), (two, four) = adders.add(*_INPUTS[9::2]), adders.add(*_INPUTS[10::2])
    twos, late = adders.differ(carry, two), adders.both(carry, two)
    total = [twos, adders.differ(four, late), ones, adders.both(four, late), _CENTRE]
    shared = {signal for signal, inputs in adders.wiring.items() if {*inputs} <= {*_INPUTS[11:]}}
    if rule.is_life_like:
        orders = [total, [_CENTRE, ones, carry, two, four], [_CENTRE, ones, four, twos, late]]
    else:
        orders = [_CELLS, total + _CELLS]
    signals, wanted = list(dict.fromkeys(itertools.chain(*orders))), rule.table * _FOUR

    chance, effort, least, best = random.Random(0), 0, float("inf"), orders[0]
    while effort < SEARCH_EFFORT:
        if effort and chance.random() < 0.6:
            order = list(best)
            moved = order.pop(chance.randrange(len(order))) ^ chance.choice((0, _ALWAYS))
            order.insert(chance.randrange(len(best)), moved)
        else:
            order = [signal ^ chance.choice((0, _ALWAYS)) for signal in chance.choice(orders)]
            order[:5] = chance.sample(order[:5], 5)
        draft = _Draft(adders.wiring, signals)
        draft.build(wanted, EVERY, order)
        wiring = _used(draft.wiring, _plain(wanted))
        wiring = _merged(wiring, _plain(wanted)) if three_inputs else wiring
        # Neighbours halve what they share, and a sum of three has its own cost.
        summed = len({*itertools.chain(*wiring.values())} & {*_INPUTS[9:11]})
        size = len(wiring) - len(shared & wiring.keys()) / 2 + summed * (2 - three_inputs)
        effort += draft.effort + DRAFT_EFFORT
        if size <= least:
            least, best = size, order
            yield wiring


@functools.lru_cache(maxsize=64)
def circuit_for(rule: Rule, three_inputs: bool) -> list[Gate]:
    """Gates whose last is the rule, checked on every neighbourhood from every side."""
    *_, wiring = _drafts(rule, three_inputs)
    wanted = rule.table * _FOUR
    if wanted not in wiring:  # it is an inverse, a constant or just a cell
        wiring = wiring | {wanted: (_plain(wanted),) if _plain(wanted) else ()}
    values, gates = list(_INPUTS), []
    for signal, inputs in wiring.items():
        cases = [_ALWAYS]
        for value in inputs:
            cases = [case & either for case in cases for either in (~value, value)]
        outcomes = [n for n, case in enumerate(cases) if case & signal]
        gates.append(Gate(sum(1 << n for n in outcomes), tuple(map(values.index, inputs))))
        values.append(sum(cases[n] for n in outcomes))
    if values[-1] != wanted:
        raise ArithmeticError(f"the circuit for {rule} is wrong")
    return gates
