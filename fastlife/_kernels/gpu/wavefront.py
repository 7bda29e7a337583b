"""The logic of the GPU's inner loop, which takes two rows of a strip through several generations.

A thread has four words of each row: its strip's three, and a halo word with the 16 cells to their
right and then the 16 to their left. So the four form a ring, in which every word has its neighbours
beside it. Errors start in the middle of the halo word, and spread by one cell in each generation.

There is a stage for each generation. It remembers two rows, is given the next two, and hands the
next stage the middle two of those four, a generation later. So each lags a row behind the last.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fastlife._kernels.circuits.search import Gate, circuit_for
from fastlife._model.rule import Rule

from .instructions import Logic, Word, Words

RING = 4  # words
_REMEMBERED = 2 * RING  # lines, in each stage
_REGISTERS = 128  # of a thread's 255, for what the stages remember
_GATES_PER_REGISTER = 8  # a long circuit holds more signals at once

_XOR = 0x96
_MAJORITY = 0xE8
_AND = 0x80


class _Line(NamedTuple):
    """A word with its neighbours to each side, and the sums of the three."""

    west: Word
    middle: Word
    east: Word
    ones: Word
    twos: Word


class Wavefront(NamedTuple):
    """The loop for a rule. Its state is the lines of each stage, and then a mask for each row."""

    rule: Rule
    depth: int  # how many stages
    has_dead_edges: bool

    @property
    def state_words(self) -> int:
        """How long the state is. The compiler drops the words that the rule never reads."""
        return self.depth * (_REMEMBERED * len(_Line._fields) + 1)

    def advance(self, logic: Logic, words: Words) -> Words:
        """From the words below, to the two rows that leave the last stage and the new state.

        - two rows
        - a mask of the ring's cells that are on the board
        - for each of the two rows, a word of ones if it is on the board
        - the state
        """
        given = iter(words)

        def take(count: int) -> list[Word]:
            return [next(given) for _ in range(count)]

        def take_row_of_lines() -> list[_Line]:
            return [_Line(*take(len(_Line._fields))) for _ in range(RING)]

        upper, lower, columns = take(RING), take(RING), take(RING)
        new_masks = take(2)
        stages = [(take_row_of_lines(), take_row_of_lines()) for _ in range(self.depth)]
        row_masks = take(self.depth) + new_masks  # from the top down

        def on_board(row: list[Word], row_mask: Word) -> list[Word]:
            if not self.has_dead_edges:
                return row
            return [logic.gate(_AND, row[n], columns[n], row_mask) for n in range(RING)]

        gates = circuit_for(self.rule, three_inputs=True)
        state: list[Word] = []
        for lag, (first, second) in enumerate(stages):
            third = _lines(logic, on_board(upper, row_masks[-2 - lag]))
            fourth = _lines(logic, on_board(lower, row_masks[-1 - lag]))
            upper = [
                _next(logic, gates, *lines) for lines in zip(first, second, third, strict=True)
            ]
            lower = [
                _next(logic, gates, *lines) for lines in zip(second, third, fourth, strict=True)
            ]
            state += [word for line in third + fourth for word in line]
        return (*upper, *lower, *state, *row_masks[2:])


def depth_for(rule: Rule) -> int:
    """The most stages whose lines fit in registers."""
    gates = circuit_for(rule, three_inputs=True)
    inputs = {index for gate in gates for index in gate.inputs}
    nine_cells = inputs & set(range(9))
    only_needs_sums = nine_cells <= {4}  # and the centre, so its two lines take five words
    words = 5 if only_needs_sums else 2 * len(_Line._fields) + len(gates) // _GATES_PER_REGISTER
    return max(1, _REGISTERS // (RING * words))


def _lines(logic: Logic, row: list[Word]) -> list[_Line]:
    lines = []
    for n, middle in enumerate(row):
        west = logic.shift(row[n - 1], middle, 31)
        east = logic.shift(middle, row[(n + 1) % RING], 1)
        ones = logic.gate(_XOR, west, middle, east)
        twos = logic.gate(_MAJORITY, west, middle, east)
        lines.append(_Line(west, middle, east, ones, twos))
    return lines


def _next(logic: Logic, gates: Sequence[Gate], above: _Line, level: _Line, below: _Line) -> Word:
    """A word's next generation. The inputs are as `general` lists them, with the own line north."""
    lines = above, level, below
    signals = [word for line in lines for word in (line.west, line.middle, line.east)]
    signals += [word for line in lines for word in (line.ones, line.twos)]
    for gate in gates:
        # A gate with fewer than three inputs has its table repeated, so it ignores the first ones.
        inputs = [level.middle] * 3 + [signals[index] for index in gate.inputs]
        rows = 1 << len(gate.inputs)
        truth_table = sum(gate.truth_table << start for start in range(0, 8, rows))
        signals.append(logic.gate(truth_table, *inputs[-3:]))
    return signals[-1]
