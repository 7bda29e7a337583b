"""Each rule's own circuit."""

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
from fastlife._model.rule import Rule
from tests.reference import board_after, fate, table, world_after
from tests.support import LOPSIDED, NORTH_WEST, as_map, islands, layout, live_cells, rules, soup


def outcomes_of(gates, side):
    """Follow a circuit, on every neighbourhood."""
    squares = (np.arange(512)[:, None] >> np.arange(8, -1, -1) & 1).reshape(512, 3, 3)
    sums = np.roll(squares.sum(axis=2 - side // 2), side % 2, axis=1).T
    values = [*squares.reshape(512, 9).T, *(line >> bit & 1 for line in sums for bit in (0, 1))]
    for outcomes, inputs in gates:
        case = sum((values[n] << place for place, n in enumerate(inputs[::-1])), values[0] * 0)
        values.append(outcomes >> case & 1)
    return values[-1]


@given(rules, st.booleans())
@example("B/S", False)
@example("B012345678/S012345678", True)
@example("B012345678/S", False)
@example(NORTH_WEST, True)
@settings(max_examples=150)
def test_a_circuit_is_its_rule(eager_circuits, rule, three_inputs):
    gates = search.circuit_for.__wrapped__(Rule.parse(rule), three_inputs)
    assert max(len(gate.inputs) for gate in gates) <= 2 + three_inputs
    for side in range(4):
        assert_array_equal(outcomes_of(gates, side), table(rule))


@pytest.mark.parametrize(("rule", "most"), [("B36/S23", 19), ("tlife", 42), (LOPSIDED, 175)])
def test_circuits_are_small(rule, most):
    assert len(search.circuit_for.__wrapped__(Rule.parse(rule), False)) <= most


@pytest.mark.parametrize(
    "rule", ["B03678/S1458", "B2-a/S12", LOPSIDED, as_map(1 - table(LOPSIDED))]
)
def test_own_circuits_on_boards(eager_circuits, eager_threads, request, rule):
    for shape, n, boundary in [
        ((9, 70), 2, "mirror"),
        ((9, 1024), 2, "wrap"),
        ((401, 333), 40, "dead"),
    ]:
        after = evolve(cells := soup(shape), n, rule=rule, boundary=boundary, kernel="bitpacked")
        assert_array_equal(after, board_after(cells, n, rule, boundary))
    stack = soup((300, 4, 5))
    assert_array_equal(evolve(stack, 3, rule=rule), [board_after(b, 3, rule) for b in stack])
    assert_array_equal(
        np.transpose(fastlife.settle(stack, 9, rule=rule)), [fate(b, 9, rule) for b in stack]
    )
    request.getfixturevalue("eager_patches")
    board = Board(cells := islands((70, 1100), 1), rule=rule, boundary="reflect")
    board.step(9)
    assert_array_equal(board, board_after(cells, 9, rule, "reflect"))
    assert layout(board) == "patches"
    assert sorted(eager_circuits) == [loops.GRID, loops.COLUMNS, loops.FLAT, loops.PATCHES]


@pytest.mark.parametrize("rule", ["B36/S23", "B2/S34H", LOPSIDED])
def test_own_circuits_on_the_plane(eager_circuits, rule):
    cells = soup((20, 70))
    expected = world_after(live_cells(cells), 21, rule)
    for engine in ("tiles", "hashlife"):
        universe = Universe.from_array(cells, rule=rule, engine=engine)
        universe.step(1)
        universe.step(20)
        assert universe.cells() == expected
    assert eager_circuits == [loops.TILES, loops.BLOCKS]


def test_only_long_jobs_compile_and_never_life(spy, here):
    tables._kept.cache_clear()
    compiled = spy(native, "Native")
    for rule in ("B36/S23", "B2-a/S12", LOPSIDED):
        evolve(soup((500, 500)), 100, rule=rule)
        fastlife.settle(soup((500, 8, 8)), 100, rule=rule)
        Universe.from_array(soup((9, 9)), rule=rule).step(100)
    fastlife.sweep("d", sizes=3, densities=0.5, rules="all", runs=1, seed=1, max_generations=9)
    tables.rule_table(Rule.parse("Life"), loops.GRID, 10**20)
    assert not compiled
    board = Board(soup((500, 500)), rule=LOPSIDED)
    for _ in range(1200):  # short jobs add up
        board.step()
    assert len(compiled) == 1 and board._pattern.cells.shortcut


def test_a_circuit_goes_when_its_rule_is_forgotten_and_no_board_needs_it(
    eager_circuits, monkeypatch
):
    made, make = [], native.Native
    monkeypatch.setattr(native, "Native", lambda *a: made.append(make(*a)) or made[-1])
    board = Board(cells := soup((9, 9)), rule=LOPSIDED)
    board.step()
    code = weakref.ref(made.pop())
    for number in range(tables.KEPT_RULES):
        tables.rule_table(Rule(number))
    board.step()
    assert code() and (board.to_array() == board_after(cells, 2, LOPSIDED)).all()
    del board
    gc.collect()
    assert not code()
