"""The kernels, compiled for processors other than this one."""

import platform
import re
import sys
import textwrap

import numpy as np
import pytest

from fastlife._kernels.machine import processor
from tests.reference import next_board
from tests.support import ROOT, execute, python

x86 = pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="not x86-64")


def bits_after_tour(tests, **variables):
    """Run some of the engines' tour in a new process, and return the width of its vectors."""
    script = f"""
    import pytest
    options = ["-q", "-p", "no:cacheprovider", "-k", {tests!r}]
    assert pytest.main([{str(ROOT / "tests" / "kernels" / "test_tour.py")!r}, *options]) == 0
    from fastlife._kernels.machine.processor import BITS
    print(BITS)
    """
    result = execute([sys.executable, "-c", textwrap.dedent(script)], **variables)
    assert result.returncode == 0, result.stdout + result.stderr
    return int(result.stdout.split()[-1])


@pytest.mark.slow
@x86
@pytest.mark.parametrize(
    ("name", "features", "tests", "bits"),
    [("generic", "", "basic", 128), ("haswell", "+avx2", "basic or counting", 256)],
    ids=["SSE2", "AVX2"],
)
def test_the_engines_are_right_on_older_processors(name, features, tests, bits):
    if features and "avx2" not in processor.FEATURES:
        pytest.skip("this processor has no AVX2")
    assert bits_after_tour(tests, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features) == bits


@pytest.mark.slow
@pytest.mark.skipif(processor.BITS == 512, reason="every other test has them")
def test_the_engines_are_right_with_512_bit_vectors_and_three_input_gates():
    assert bits_after_tour("not extra", _FASTLIFE_VECTOR_BITS=512) == 512


def simulate(assembly, values):
    """Run moves and ternary logic on `values`, which maps registers and byte offsets to bits."""
    body, _, _ = assembly.partition("ret")
    for name, operands in re.findall(r"^\s+(v\w+)\s+(.*zmm.*)", body, re.MULTILINE):
        # An operand in memory, such as "64(%rdi)", is known by its offset.
        *sources, target = (re.sub(r"\(.*", "", word) or "0" for word in operands.split(", "))
        if name.startswith("vpternlog"):
            immediate, third, second = sources
            truth_table = int(immediate.removeprefix("$")) % 256
            row = 4 * values[target] + 2 * values[second] + values[third]
            values[target] = (truth_table >> row) & 1
        else:
            assert name.startswith("vmov")
            (source,) = sources
            values[target] = values[source]


@x86
def test_avx512_instructions_compute_the_rule():
    """Read the generated code and follow its truth tables, which needs no AVX-512 processor."""
    script = """
    import numba
    from fastlife._kernels.circuits.gates import LIFE, NORTH, Circuit, line_of, next_state
    from fastlife._kernels.machine.vector import load, store

    @numba.njit((numba.uint64[::1],), no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    def cell(w):
        a = line_of((load(w, 0), load(w, 8), load(w, 16)))
        b = line_of((load(w, 24), load(w, 32), load(w, 40)))
        c = line_of((load(w, 48), load(w, 56), load(w, 64)))
        store(w, 72, next_state(Circuit(w, LIFE), NORTH, a, b, c, load(w, 32)))

    print(cell.inspect_asm(cell.signatures[0]))
    """
    code = python(script, NUMBA_CPU_NAME="skylake-avx512", NUMBA_CPU_FEATURES="+avx2,+avx512f")
    neighbourhoods = np.arange(512)
    cells = [(neighbourhoods >> n) & 1 for n in range(9)]
    values = {str(64 * n): cell for n, cell in enumerate(cells)}
    simulate(code, values)
    centres = [next_board(square.reshape(3, 3))[1, 1] for square in np.transpose(cells)]
    assert values[str(64 * 9)].tolist() == centres
