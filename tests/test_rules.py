"""Rules as text, and each rule's own circuit."""

import gc
import re
import shutil
import subprocess
import weakref

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fastlife
from fastlife import Board, Universe, evolve, load
from fastlife._kernels import tuning
from fastlife._kernels.batch import races
from fastlife._kernels.circuits import loops, native, search, tables
from fastlife._kernels.machine.processor import BITS
from fastlife._model.rule import Rule

from .reference import LETTERS, board_after, fate, table, world_after
from .support import as_map, islands, layout, live_cells, random_rule, rules, soup

LOPSIDED = random_rule(5, "MAP")
NORTH_WEST = as_map(np.arange(512) >> 8)
CLASSES = [
    f"{count}{example[0]}"
    for count in range(1, 8)
    for example in LETTERS[min(count, 8 - count)].split()
]


def spelled(rule):
    return Board.empty((1, 1), rule=rule).rule


@pytest.mark.parametrize(
    ("spelling", "standard"),
    [
        *((text, "B3/S23") for text in ("b3s23", "S23/B3", "23/3", "Life", " B3 / S32 ")),
        *(
            (text, "B3/S23")
            for text in ("LifeHistory", "B3aceijknqry/S23", as_map(table("B3/S23")))
        ),
        *((text, "B2/S") for text in ("B2/S", "/2", "B2", "B2-/S")),
        *((text, "B2-a/S12") for text in ("b2-as12", "B2nkiecc_S12", "12/2-A", "S12/B2-a")),
        ("23/", "B/S23"),
        ("B0123478/S01234678", "B0123478/S01234678"),
        ("tlife", "B3/S2-i34q"),
        ("B2-ikn/S1-c2a2c", "B2ace/S1e2ac"),
        ("B2aceik/S", "B2-n/S"),
        ("b2s34h", "B2/S34H"),
        ("B13/S012v", "B13/S012V"),
        ("B/S01234V", "B/S012345678"),
        (LOPSIDED + "==", LOPSIDED),
        ("mapAAD//w==", as_map(np.arange(512) >> 7 & 1)),
        ("MAPAAAAAAAAAAD//////////w", NORTH_WEST),
    ],
)
def test_spellings(spelling, standard):
    assert spelled(spelling) == standard


@given(rules)
@settings(max_examples=200)
def test_a_rule_means_what_the_reference_says_however_it_is_spelled(rule):
    outcomes = Rule.parse(rule).table
    assert [outcomes >> n & 1 for n in range(512)] == table(rule).tolist()
    assert spelled(as_map(table(rule))) == spelled(spelled(rule)) == spelled(rule)


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("", "expected a two-state rule"),
        ("B39/S", "character 3, '9', a cell has only 8 neighbours"),
        ("B2/S5V", "character 5, '5', a cell has only 4 neighbours"),
        ("B7/SH", "character 2, '7', a cell has only 6 neighbours"),
        (" B2 x/S", "character 5, 'x', the count 2 takes only the letters aceikn"),
        ("B0c/S", "character 3, 'c', the count 0 takes no letters"),
        ("B2a-c/S", "character 4, '-', expected a count"),
        ("B2a/SV", "character 3, 'a', a rule that ends in V takes no letters"),
        ("B3/S23/B4", "character 7, '/'"),
        ("B٣", "character 2, '٣'"),
        ("MAPAAA", "86, 22 or 6 characters, not 3"),
        ("MAPAA!AAA", "character 6, '!', expected base64"),
        *((rule, "Generations") for rule in ("23/3/3", "B2-a/S/C4", "g4b2s345", "MAPAAD//w==/3")),
        *((rule, "Larger than Life") for rule in ("R5,C0,M1,S34..58,B34..45,NM", "5,34,45,34,58")),
        ("B2o/S2m34H", "isotropic hexagonal"),
        ("WireWorld", "rule tables"),
        ("B3/S23:T9,9", "grid suffix"),
    ],
)
def test_a_bad_rule_is_refused_by_name_or_character(rule, reason):
    with pytest.raises(ValueError, match=re.escape(f"rule {rule!r}: ") + ".*" + re.escape(reason)):
        fastlife.step([[0]], rule=rule)


@given(st.text("BSbs/_-0123489aceikzHVMAP= :İß", max_size=12))
@settings(max_examples=500)
def test_any_text_is_a_rule_or_a_clear_error(text):
    try:
        assert Rule.parse(str(Rule.parse(text))) == Rule.parse(text)
    except ValueError as error:
        assert str(error).startswith(f"unsupported rule {text!r}")


@pytest.mark.skipif(not shutil.which("bgolly"), reason="bgolly is not installed")
def test_the_reference_and_golly_agree_on_every_letter(here):
    cells = soup((60, 60), 0, 0.5)
    for name in CLASSES:
        Universe.from_array(cells, rule=(rule := f"B{name}/S{name}")).save("in.rle")
        subprocess.run("bgolly -q -q -a HashLife -m 1 -o out.mc in.rle".split(), check=True)
        assert load("out.mc").cells() == world_after(live_cells(cells), 1, rule), rule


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
    for number in range(tuning.KEPT_RULES):
        tables.rule_table(Rule(number))
    board.step()
    assert code() and (board.to_array() == board_after(cells, 2, LOPSIDED)).all()
    del board
    gc.collect()
    assert not code()


def test_sweeps_put_other_rules_after_the_life_like_ones(here):
    listed = ["B2-a/S12", "B36/S23", "B3/S23", "B012345678/S012345678"]
    options = {"sizes": 5, "densities": 0.5, "runs": 70, "seed": 1, "max_generations": 30}
    fastlife.sweep("d", rules=listed, **options)
    runs = fastlife.results("d")
    assert runs["rule"][::70].tolist() == [listed[n] for n in (2, 1, 3, 0)]
    for run in runs:
        cells = Board.random((5, 5), 0.5, seed=int(run["seed"]))
        assert (run["lifetime"], run["period"]) == fate(cells, 30, run["rule"])[1:3]


def test_rules_with_many_boards_race_apart(monkeypatch, spy):
    monkeypatch.setattr(tuning, "GENERAL_APART", 100 / BITS)
    raced, stack = spy(races, "settle_stack"), soup((480, 4, 5))
    rules = ["B2-a/S12", "B3/S23", "B2-a/S12", LOPSIDED, "B36/S23", "B2/S34H"] * 80
    fates = fastlife.settle(stack, 20, rule=rules)
    assert_array_equal(
        np.transpose(fates), [fate(b, 20, r) for b, r in zip(stack, rules, strict=True)]
    )
    assert [len(set(call[2])) for call in raced] == [1, 2, 2]
