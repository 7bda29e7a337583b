"""What this machine could do at best: vector logic on one core, and a pass over memory."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import LANES, THREE_INPUT_GATES, gate, load, store
from fastlife._model.aliases import Words

from .harness import Trial, timing

GATES_A_CELL = 7.5 if THREE_INPUT_GATES else 16

# One instruction each, and between them nonlinear, so that the compiler cannot shorten the loop.
_mix = gate((lambda a, b, c: a ^ (b & c)) if THREE_INPUT_GATES else (lambda a, b, c: a ^ b))
_mask = gate((lambda a, b, c: a ^ (b | c)) if THREE_INPUT_GATES else (lambda a, b, c: a & b))
_GATES_A_ROUND = 12


@numba.njit(nogil=True)
def _logic(words: Words, rounds: int) -> None:
    a, b, c, d = load(words, 0), load(words, LANES), load(words, 2 * LANES), load(words, 3 * LANES)
    e, f, g, h = a << 1, b << 1, c << 1, d << 1
    i, j, k, m = a << 2, b << 2, c << 2, d << 2
    for _ in range(rounds):  # each gate waits only for the round before, so none holds up the next
        a, b, c, d = _mix(a, b, c), _mask(b, c, d), _mix(c, d, e), _mask(d, e, f)
        e, f, g, h = _mix(e, f, g), _mask(f, g, h), _mix(g, h, i), _mask(h, i, j)
        i, j, k, m = _mix(i, j, k), _mask(j, k, m), _mix(k, m, a), _mask(m, a, b)
    for n, vector in enumerate((a, b, c, d, e, f, g, h, i, j, k, m)):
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


def memory(side: int, dtype: str = "uint8") -> Trial:
    """Reading and writing each cell of a board once, on all threads."""
    kind = f"i{np.dtype(dtype).itemsize}"
    run = timing(lambda: np.ones((side, side), kind), _flip, np.any)
    return Trial(f"Reading and writing {dtype} cells, on all threads", run, False, side**2, "all")
