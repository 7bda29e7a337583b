"""What each kernel should take over a task, which is what the facade chooses by."""

from fastlife._model.options import KernelName
from fastlife._model.task import Task

from . import tuning
from .cells.bits import words_for
from .machine.processor import BITS


def estimates(task: Task, threads: int) -> dict[KernelName, float]:
    """Typical nanoseconds for each kernel that has a use with so many threads."""
    if task.generations >= tuning.SURELY_CYCLING:
        return {"bitpacked": 0}
    (height, width), size, generations = task.shape, task.dtype.itemsize, task.generations
    words, cached = height * words_for(width), task.size <= tuning.CACHED_BYTES

    word = tuning.TWO_PASS_WORD if size == 1 else tuning.TWO_PASS_WIDE_BYTE * size
    if not cached or (BITS < 512 and task.size > tuning.NARROW_TWO_PASS_BYTES):
        word = tuning.TWO_PASS_MEMORY_BYTE * size
    if not (task.rule.is_life_like and task.edges.is_straight):
        word = max(word, tuning.TWO_PASS_TABLE_WORD)
    passes = tuning.TWO_PASS_GENERATION + height * tuning.TWO_PASS_ROW + words * word
    copying = 0 if task.in_place else words * tuning.COPY_BYTE * size
    byte = tuning.PACKING_BYTE if cached else tuning.PACKING_MEMORY_BYTE
    packing = words * (tuning.PACKING_WORD + size * byte)
    gates = tuning.BITS_WORD if task.rule.is_life_like else tuning.BITS_GENERAL_WORD
    stepping = generations * (tuning.BITS_GENERATION + words * gates)
    one_pass = generations == 1 and task.edges.is_straight
    call, launches = (tuning.ONE_PASS_CALL, 1) if one_pass else (tuning.PACKING_CALL, 2)

    times: dict[KernelName, float] = {
        "serial": copying + generations * passes,
        "bitpacked": call
        + (packing + stepping) / threads
        + (threads > 1) * launches * tuning.LAUNCH,
    }
    if threads > 1:
        times["parallel"] = (
            copying + tuning.LAUNCH + generations * (passes / threads + 2 * tuning.LAUNCH)
        )
    return times
