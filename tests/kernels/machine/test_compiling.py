"""Compiling under NUMBA_DISABLE_JIT, and with a Numba whose private interface has changed."""

import re

import numba
import pytest

from fastlife._kernels.machine.jit import helper
from tests.support import ROOT, python

STEP_ON_BOTH_KERNELS = """
import fastlife
from tests.reference import GLIDER, board_after, world_after
from tests.support import soup

for shape, kernel in [((9, 9), "serial"), ((2100, 1100), "bitpacked")]:
    assert (fastlife.evolve(soup(shape), kernel=kernel) == board_after(soup(shape))).all()
"""
STEP_AND_PACK = """
import fastlife
from tests.reference import board_after
from tests.support import soup

assert (fastlife.evolve(soup((9, 9))) == board_after(soup((9, 9)))).all()
assert (fastlife.Board(cells := soup((2100, 1100))).to_array() == cells).all()  # on threads
"""
# Defines `runs_the_classic(board)`, which steps a board and checks the result.
WATCH_THE_CLASSIC = """
from fastlife._backends.classic import ClassicSerial

def runs_the_classic(board, **options):
    calls = []
    step = ClassicSerial.step
    ClassicSerial.step = lambda *arguments: calls.append(step(*arguments))
    expected = board_after(board)
    fastlife.step(board, **options)
    ClassicSerial.step = step
    assert (board == expected).all()
    return bool(calls)
"""

PRIVATE_NUMBA = re.compile(
    r"""
    \bnumba\.(core(?!\ import\ cgutils$)|np|cpython|parfors|misc|_[a-z])
    | \bfrom\ numba\ import\ .*\b(core|np|cpython|parfors|misc)\b
    | \b(dispatcher|compiled|library|context)\._
    | \.(overloads|fndesc|get_call_template|magic_tuple|add_linking_libs|call_internal\w*)\b
    | \b(global_compiler_lock|pipeline_class)\b
    """,
    re.VERBOSE,
)


def test_only_one_module_touches_numbas_private_interface():
    touching = {
        path.name
        for path in (ROOT / "fastlife").rglob("*.py")
        if any(map(PRIVATE_NUMBA.search, path.read_text("utf-8").splitlines()))
    }
    assert touching == {"numba_internals.py"}


def test_a_helper_is_compiled_once_for_all_constants():
    @helper
    def scaled(number, factor):
        return number * factor

    @numba.njit
    def total():
        return scaled(1, 2) + scaled(3, factor=4) + scaled(5, factor=6)

    assert (total(), len(scaled.signatures)) == (44, 1)


@pytest.mark.slow
def test_with_jit_disabled_only_the_users_code_is_interpreted(tmp_path):
    script = """
assert fastlife.evolve(GLIDER, 3) == world_after(GLIDER, 3)
strided_view = soup((9, 18))[:, ::2]
assert runs_the_classic(strided_view, kernel="serial")
rows = [[1, 1, 1], [0, 0, 0]]
fastlife.step(rows, kernel="parallel")
import numba
print(rows, type(numba.njit(lambda: 1)).__name__)
"""
    script = STEP_ON_BOTH_KERNELS + WATCH_THE_CLASSIC + script
    printed = python(script, NUMBA_DISABLE_JIT=1, NUMBA_CACHE_DIR=tmp_path)
    assert printed == "[[0, 1, 0], [0, 1, 0]] function"


# `hide` takes something private away from fastlife alone, since Numba needs it too.
HIDE = """
import sys, warnings, numba
from numba.core import codegen, compiler, cpu, registry

def hide(owner, *names):
    original = owner.__getattribute__
    def lookup(self, name):
        if name in names and sys._getframe(1).f_globals["__name__"].startswith("fastlife"):
            raise AttributeError(name)
        return original(self, name)
    owner.__getattribute__ = lookup

warnings.showwarning = lambda message, *_: print(str(message).split(" with Numba")[0])
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "work", "lost"),
    [
        (
            "del compiler.CompileResult._reduce\n"
            "hide(codegen.JITCodeLibrary, 'get_pointer_to_function')",
            STEP_AND_PACK,
            {"its kernel cache", "threads"},
        ),
        (
            "hide(registry.CPUDispatcher, '_cache', 'get_call_template')\n"
            "hide(cpu.CPUContext, 'call_internal_no_propagate')",
            STEP_AND_PACK,
            {"its kernel cache", "all its compiler options", "threads"},
        ),
        (
            "del codegen.CPUCodegen.magic_tuple; cpu.CPUTargetOptions = object",
            STEP_ON_BOTH_KERNELS + WATCH_THE_CLASSIC + "assert runs_the_classic(soup((9, 9)))",
            {"wide vectors or its kernel cache", "all its compiler options"},
        ),
    ],
    ids=["saving and launching", "dispatchers and calls", "processor and options"],
)
def test_a_changed_numba_costs_speed_alone(tmp_path, changes, work, lost):
    two_cores = "\nimport os; os.sched_getaffinity = lambda _: {0, 1}"
    script = HIDE + changes + two_cores + work
    printed = python(script, NUMBA_CACHE_DIR=tmp_path, NUMBA_NUM_THREADS=2).splitlines()
    assert sorted(printed) == sorted(f"fastlife cannot use {feature}" for feature in lost)
