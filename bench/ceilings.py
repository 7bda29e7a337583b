"""What this machine could do at best: vector logic with no memory, and a pass over memory."""

import platform
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from llvmlite import ir

from .harness import Trial, timing
from .internals import VECTOR_BITS, intrinsics, vector
from .peers import Words

# How many logic instructions fastlife spends on Life for each vector of cells.
GATES_A_CELL = 7.5 if vector.THREE_INPUT_GATES else 16

_CHAINS = 12  # enough independent gates to fill every vector unit, and few enough for registers
_LANES = vector.LANES

# The letter by which inline assembly asks for a vector register.
_REGISTER = "w" if platform.machine().lower() in ("arm64", "aarch64") else "v"

# A gate that takes one instruction.
if vector.THREE_INPUT_GATES:
    _gate = vector.gate(lambda a, b, c: a ^ (b & c))
else:
    _gate = vector.gate(lambda a, b, c: a ^ b)


@intrinsics.primitive(vector.VECTOR, vector.VECTOR)
def _opaque(builder, value):
    """The same vector, at no cost. The compiler cannot tell, and so cannot shorten the loop."""
    signature = ir.FunctionType(value.type, [value.type])
    return builder.asm(signature, "", f"={_REGISTER},0", [value], side_effect=True)


@numba.njit(inline="always")
def _advance_four(chains, x, y):
    a, b, c, d = chains
    return (
        _opaque(_gate(a, x, y)),
        _opaque(_gate(b, x, y)),
        _opaque(_gate(c, x, y)),
        _opaque(_gate(d, x, y)),
    )


@numba.njit(nogil=True)
def _run_chains(words: Words, length: int) -> None:
    """Twelve chains of gates, in three groups of four, that never wait for each other."""
    x = vector.load(words, 0)
    y = vector.load(words, _LANES)
    first = (x, y, x, y)
    second = (x, y, x, y)
    third = (x, y, x, y)
    for _ in range(length):
        first = _advance_four(first, x, y)
        second = _advance_four(second, x, y)
        third = _advance_four(third, x, y)
    for n, chain in enumerate(first + second + third):
        vector.store(words, n * _LANES, chain)


def logic(gates_a_cell: float, length: int, threads: int = 1) -> Trial:
    """The cell updates that cores could do if they ran nothing but so many gates for each."""

    def run_on_each_thread(words: Words) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(_run_chains, words, [length] * threads))

    def zeros() -> Words:
        return np.zeros((threads, _CHAINS * _LANES), np.uint64)

    return Trial(
        f"Logic on one core, at {gates_a_cell} gates a cell",
        timing(zeros, run_on_each_thread, read=np.count_nonzero),
        expected=0,
        work=threads * length * _CHAINS * VECTOR_BITS / gates_a_cell,
        threads=str(threads),
    )


@numba.njit(parallel=True)
def _flip(cells: np.ndarray) -> None:
    for y in numba.prange(len(cells)):
        row = cells[y]
        for x in range(len(row)):
            row[x] ^= 1


def memory(side: int, dtype: str, passes: int) -> Trial:
    """Reading and writing each cell of a board, on all threads. `passes` must be odd."""
    integer_of_same_size = f"i{np.dtype(dtype).itemsize}"

    def flip_repeatedly(cells: np.ndarray) -> None:
        for _ in range(passes):
            _flip(cells)

    def ones() -> np.ndarray:
        return np.ones((side, side), integer_of_same_size)

    return Trial(
        f"Reading and writing {dtype} cells, on all threads",
        timing(ones, flip_repeatedly, read=np.count_nonzero),
        expected=0,
        work=passes * side**2,
        threads="all",
        calls=passes,
    )
