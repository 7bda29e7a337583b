"""What the back ends that run our vector kernels share."""

from fastlife._convert import arrays
from fastlife._kernels import pacing
from fastlife._kernels.cells.bits import words_for
from fastlife._kernels.machine import processor
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._model.task import Task

# Costs are typical nanoseconds. `bench_auto` shows how well they choose.
LAUNCH_COST = 1700  # waking threads and waiting for them
TIME_TO_COMPILE = 2e9  # how much longer a vector kernel takes than the classic one
# If Numba does not say what it compiles for, kernels are compiled again in every process.
COMPILING_COST = 0 if processor.NAME else TIME_TO_COMPILE


def is_plain_board(task: Task) -> bool:
    """Whether a task is for one board whose cells and rule the vector kernels take."""
    if task.is_stack or task.order == "unaligned" or not (task.cell_count and task.generations):
        return False
    has_signed_form = arrays.signed_form(task.dtype, task.alive) is not None
    return has_signed_form and task.rule.has_truth_table


def useful_threads(task: Task) -> int:
    """How many threads a board's bytes can keep busy."""
    useful = min(task.shape[0], task.nbytes // pacing.BYTES_PER_THREAD)
    return thread_count(task.thread_limit, useful)


def words(task: Task) -> int:
    """The board's size in runs of 64 cells, which is what costs are given for."""
    height, width = task.board_shape
    return height * words_for(width)


def generations(task: Task) -> int:
    """A task's generations, or as many as a float can take."""
    return min(task.generations, 10**18)


def two_pass_launches_cost(task: Task) -> float:
    """Waking threads for the call, and for both passes of each generation."""
    return LAUNCH_COST * (1 + 2 * generations(task))
