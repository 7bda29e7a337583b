"""What this machine could do at best: vector logic on one core, and a pass over memory."""

import platform
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from llvmlite import ir

from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import (
    LANES,
    THREE_INPUT_GATES,
    VECTOR,
    gate,
    load,
    primitive,
    store,
)
from fastlife._model.aliases import Words

from .harness import Trial, timing

GATES_A_CELL = 7.5 if THREE_INPUT_GATES else 16

_gate = gate((lambda a, b, c: a ^ (b & c)) if THREE_INPUT_GATES else (lambda a, b, c: a ^ b))
_REGISTER = "w" if platform.machine().lower() in ("arm64", "aarch64") else "v"
_GATES_A_ROUND = 12


@primitive(VECTOR, VECTOR)
def _opaque(builder, vector):
    """The same vector, at no cost, but the compiler cannot tell, and so cannot shorten the loop."""
    kind = ir.FunctionType(vector.type, [vector.type])
    return builder.asm(kind, "", f"={_REGISTER},0", [vector], side_effect=True)


@numba.njit(inline="always")
def _four(chains, x, y):
    a, b, c, d = chains
    return (
        _opaque(_gate(a, x, y)),
        _opaque(_gate(b, x, y)),
        _opaque(_gate(c, x, y)),
        _opaque(_gate(d, x, y)),
    )


@numba.njit(nogil=True)
def _logic(words: Words, rounds: int) -> None:
    """Twelve chains of gates that never wait for each other."""
    x, y = load(words, 0), load(words, LANES)
    first = second = third = x, y, x, y
    for _ in range(rounds):
        first, second, third = _four(first, x, y), _four(second, x, y), _four(third, x, y)
    for n, vector in enumerate(first + second + third):
        store(words, n * LANES, vector)


def logic(gates_a_cell: float, rounds: int, threads: int = 1) -> Trial:
    """Cell updates a second, if cores did nothing but issue so many logic instructions for each."""

    def spin(words: Words) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(_logic, words, [rounds] * threads))

    run = timing(lambda: np.zeros((threads, 12 * LANES), np.uint64), spin, np.any)
    work = threads * rounds * _GATES_A_ROUND * BITS / gates_a_cell
    return Trial(
        f"Logic on one core, at {gates_a_cell} gates a cell", run, False, work, str(threads)
    )


@numba.njit(parallel=True)
def _flip(cells: np.ndarray) -> None:
    for r in numba.prange(len(cells)):
        row = cells[r]
        for c in range(len(row)):
            row[c] ^= 1


def memory(side: int, dtype: str, passes: int) -> Trial:
    """Reading and writing each cell of a board once, on all threads, an odd number of times."""

    def flip(cells: np.ndarray) -> None:
        for _ in range(passes):
            _flip(cells)

    run = timing(lambda: np.ones((side, side), f"i{np.dtype(dtype).itemsize}"), flip, np.any)
    name = f"Reading and writing {dtype} cells, on all threads"
    return Trial(name, run, False, passes * side**2, "all")
