"""Compiling, whatever Numba is like."""

import pytest

from tests.support import python

EACH_KIND = """
import fastlife
from tests.reference import GLIDER, board_after, world_after
from tests.support import soup

for shape, kernel in [((9, 9), "serial"), ((2100, 1100), "bitpacked")]:
    assert (fastlife.evolve(soup(shape), kernel=kernel) == board_after(soup(shape))).all()
"""
LIGHT_KINDS = """
import fastlife
from tests.reference import board_after
from tests.support import soup

assert (fastlife.evolve(soup((9, 9))) == board_after(soup((9, 9)))).all()
assert (fastlife.Board(cells := soup((2100, 1100))).to_array() == cells).all()  # on threads
"""


@pytest.mark.slow
def test_with_jit_disabled_only_the_users_code_is_interpreted(tmp_path):
    script = """
assert fastlife.evolve(GLIDER, 3) == world_after(GLIDER, 3)
fastlife.step(rows := [[1, 1, 1], [0, 0, 0]], kernel="parallel")
import numba
print(rows, type(numba.njit(lambda: 1)).__name__)
"""
    printed = python(EACH_KIND + script, NUMBA_DISABLE_JIT=1, NUMBA_CACHE_DIR=tmp_path)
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
    ("changes", "lost"),
    [
        (
            "del compiler.CompileResult._reduce\n"
            "hide(codegen.JITCodeLibrary, 'get_pointer_to_function')",
            {"its kernel cache", "threads"},
        ),
        (
            "hide(registry.CPUDispatcher, '_cache', 'get_call_template')\n"
            "hide(cpu.CPUContext, 'call_internal_no_propagate')",
            {"its kernel cache", "all its compiler options", "threads"},
        ),
        (
            "del codegen.CPUCodegen.magic_tuple; cpu.CPUTargetOptions = object",
            {"wide vectors or its kernel cache", "all its compiler options"},
        ),
    ],
    ids=["saving and launching", "dispatchers and calls", "processor and options"],
)
def test_a_changed_numba_costs_speed_alone(tmp_path, changes, lost):
    work = EACH_KIND if "magic_tuple" in changes else LIGHT_KINDS
    script = HIDE + changes + "\nimport os; os.sched_getaffinity = lambda _: {0, 1}" + work
    printed = python(script, NUMBA_CACHE_DIR=tmp_path, NUMBA_NUM_THREADS=2).splitlines()
    assert sorted(printed) == sorted(f"fastlife cannot use {feature}" for feature in lost)
