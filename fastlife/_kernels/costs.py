"""What each kernel should take over a task, which is what the facade chooses by."""

from fastlife._kernels.cells import packing
from fastlife._model.options import KernelName
from fastlife._model.task import Task

from .cells.bits import words_for
from .machine.processor import BITS

NARROW_TWO_PASS_BYTES = 2 << 20  # without AVX-512, two passes over more than this are as slow
TWO_PASS_GENERATION, TWO_PASS_ROW, TWO_PASS_WORD = 45, 3, 1.8
TWO_PASS_WIDE_BYTE, TWO_PASS_MEMORY_BYTE = 2.8, 7
TWO_PASS_TABLE_WORD = 9  # for other rules than Life-like ones, and for twisted edges
COPY_BYTE = 1.3  # for `evolve`
ONE_PASS_CALL, PACKING_CALL = 2500, 12_000
PACKING_WORD, PACKING_BYTE, PACKING_MEMORY_BYTE = 0.4, 1.6, 4.5
BITS_GENERATION, BITS_WORD, BITS_GENERAL_WORD = 60, 0.5, 3
LAUNCH = 1700  # starting threads and waiting for them

SURELY_CYCLING = 10_000  # generations that even a tiny board spends in bits, which skip laps


def estimates(task: Task, threads: int) -> dict[KernelName, float]:
    """Typical nanoseconds for each kernel that has a use with so many threads."""
    if task.generations >= SURELY_CYCLING:
        return {"bitpacked": 0}
    (height, width), size, generations = task.shape, task.dtype.itemsize, task.generations
    words, cached = height * words_for(width), task.size <= packing.CACHED_BYTES

    word = TWO_PASS_WORD if size == 1 else TWO_PASS_WIDE_BYTE * size
    if not cached or (BITS < 512 and task.size > NARROW_TWO_PASS_BYTES):
        word = TWO_PASS_MEMORY_BYTE * size
    if not (task.rule.is_life_like and task.edges.is_straight):
        word = max(word, TWO_PASS_TABLE_WORD)
    passes = TWO_PASS_GENERATION + height * TWO_PASS_ROW + words * word
    copying = 0 if task.in_place else words * COPY_BYTE * size
    byte = PACKING_BYTE if cached else PACKING_MEMORY_BYTE
    converting = words * (PACKING_WORD + size * byte)
    gates = BITS_WORD if task.rule.is_life_like else BITS_GENERAL_WORD
    stepping = generations * (BITS_GENERATION + words * gates)
    one_pass = generations == 1 and task.edges.is_straight
    call, launches = (ONE_PASS_CALL, 1) if one_pass else (PACKING_CALL, 2)

    times: dict[KernelName, float] = {
        "serial": copying + generations * passes,
        "bitpacked": call + (converting + stepping) / threads + (threads > 1) * launches * LAUNCH,
    }
    if threads > 1:
        times["parallel"] = copying + LAUNCH + generations * (passes / threads + 2 * LAUNCH)
    return times
