"""Each rule's own circuit: designing it, compiling it, and when that is done."""

import gc
import weakref

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe, evolve
from fastlife._kernels.circuits import loops, native, search, tables
from fastlife._kernels.circuits.gates import EAST, NORTH, SOUTH, WEST
from fastlife._model.rule import Rule
from tests.reference import board_after, fate, table, world_after
from tests.support import LOPSIDED, NORTH_WEST, as_map, islands, layout, live_cells, rules, soup


def simulate(gates, side):
    """A circuit's output in every neighbourhood, with the own line on one side."""
    cells = [(np.arange(512) >> (8 - n)) & 1 for n in range(9)]
    square = np.reshape(cells, (3, 3, 512))
    sums = square.sum(axis=1 if side in (NORTH, SOUTH) else 0)
    if side in (SOUTH, EAST):
        sums = np.roll(sums, 1, axis=0)  # the own line comes first

    values = list(cells)
    for line_sum in sums:
        values += line_sum & 1, line_sum >> 1
    for gate in gates:
        row = np.zeros(512, np.int64)
        for n in gate.inputs:
            row = 2 * row + values[n]
        values.append((gate.truth_table >> row) & 1)
    return values[-1]


def design(rule, *, three_inputs):
    return search.circuit_for.__wrapped__(Rule.parse(rule), three_inputs)


@given(rules, st.booleans())
@example("B/S", False)
@example("B012345678/S012345678", True)
@example("B012345678/S", False)
@example(NORTH_WEST, True)
@settings(max_examples=150)
def test_a_circuit_computes_its_rule_from_every_side(eager_circuits, rule, three_inputs):
    gates = design(rule, three_inputs=three_inputs)
    most_inputs = 3 if three_inputs else 2
    assert max(len(gate.inputs) for gate in gates) <= most_inputs
    for side in (NORTH, SOUTH, WEST, EAST):
        assert_array_equal(simulate(gates, side), table(rule))


@pytest.mark.parametrize(("rule", "most"), [("B36/S23", 19), ("tlife", 42), (LOPSIDED, 175)])
def test_circuits_are_small(rule, most):
    assert len(design(rule, three_inputs=False)) <= most


@pytest.mark.parametrize(
    "rule", ["B03678/S1458", "B2-a/S12", LOPSIDED, as_map(1 - table(LOPSIDED))]
)
def test_own_gates_are_right_in_every_loop_for_boards(eager_circuits, eager_threads, request, rule):
    for shape, n, boundary in [
        ((9, 70), 2, "mirror"),
        ((9, 1024), 2, "wrap"),
        ((401, 333), 40, "dead"),
    ]:
        cells = soup(shape)
        after = evolve(cells, n, rule=rule, boundary=boundary, kernel="bitpacked")
        assert_array_equal(after, board_after(cells, n, rule, boundary))

    stack = soup((300, 4, 5))
    assert_array_equal(evolve(stack, 3, rule=rule), [board_after(b, 3, rule) for b in stack])
    assert_array_equal(
        np.transpose(fastlife.settle(stack, 9, rule=rule)), [fate(b, 9, rule) for b in stack]
    )

    request.getfixturevalue("eager_tiles")
    cells = islands((70, 1100), 1)
    board = Board(cells, rule=rule, boundary="reflect")
    board.step(9)
    assert_array_equal(board, board_after(cells, 9, rule, "reflect"))
    assert layout(board) == "tiled"
    assert sorted(eager_circuits) == [loops.GRID, loops.COLUMNS, loops.FLAT, loops.BOARD_TILES]


@pytest.mark.parametrize("rule", ["B36/S23", "B2/S34H", LOPSIDED])
def test_own_gates_are_right_in_both_engines_of_the_plane(eager_circuits, rule):
    cells = soup((20, 70))
    expected = world_after(live_cells(cells), 21, rule)
    for engine in ("tiles", "hashlife"):
        universe = Universe.from_array(cells, rule=rule, engine=engine)
        universe.step(1)
        universe.step(20)
        assert universe.cells() == expected
    assert eager_circuits == [loops.PLANE_TILES, loops.BLOCKS]


def test_short_jobs_and_life_compile_no_gates(spy, here):
    tables._kept.cache_clear()
    compiled = spy(native, "Native")
    for rule in ("B36/S23", "B2-a/S12", LOPSIDED):
        evolve(soup((500, 500)), 100, rule=rule)
        fastlife.settle(soup((500, 8, 8)), 100, rule=rule)
        Universe.from_array(soup((9, 9)), rule=rule).step(100)
    fastlife.sweep("d", sizes=3, densities=0.5, rules="all", runs=1, seed=1, max_generations=9)
    tables.rule_table(Rule.parse("Life"), loops.GRID, 10**20)
    assert not compiled


def test_short_jobs_add_up_until_gates_are_worth_compiling(spy):
    tables._kept.cache_clear()
    compiled = spy(native, "Native")
    board = Board(soup((500, 500)), rule=LOPSIDED)
    for _ in range(1200):
        board.step()
    assert len(compiled) == 1


def test_a_circuit_goes_when_its_rule_is_forgotten_and_no_board_needs_it(
    eager_circuits, monkeypatch
):
    made = []
    make = native.Native

    def make_and_note(*arguments):
        made.append(make(*arguments))
        return made[-1]

    monkeypatch.setattr(native, "Native", make_and_note)
    cells = soup((9, 9))
    board = Board(cells, rule=LOPSIDED)
    board.step()
    board.step()  # after which the board keeps this call, to repeat it
    code = weakref.ref(made.pop())

    for number in range(tables.KEPT_RULES):  # enough other rules to push this one out
        tables.rule_table(Rule(number))
    board.step()
    assert code() is not None
    assert_array_equal(board.to_array(), board_after(cells, 3, LOPSIDED))

    del board
    gc.collect()
    assert code() is None
