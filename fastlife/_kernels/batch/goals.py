"""The kernel that runs each board of a stack until it meets a goal, or reaches its own limit.

Boards run in lockstep, one in each bit of a thread's grids (see `stacks`), so one comparison of two
grids tests them all. Stepping makes the commonest comparison, with the generation before last, as
it overwrites that.

Boards stop at very different times. So when one stops, its state is put aside, and its bit is soon
refilled with the next board. A thread takes every nth board, and keeps its place from one call to
the next in a record of the type `PROGRESS`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.bounded.grid import NO_BOARD
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.scalars import lowest_bit, peek, poke
from fastlife._kernels.machine.threads import Team, in_parallel, with_team
from fastlife._kernels.machine.vector import LANES, Vector, blend, has_any, load, splat, store
from fastlife._model.aliases import Ints, Words

from . import tuning
from .stacks import (
    GridShape,
    Scratch,
    grid_row,
    open_scratch,
    read_boards,
    read_rules,
    step_and_compare,
    write_boards,
)

# The goals.
# To equal itself two generations ago. A board that matches an occasional snapshot (Brent's method)
# is in some longer cycle, and is stopped without having met the goal.
PERIOD_TWO = 0
RETURN = 1  # to equal its first state again
MEET_PARTNER = 2  # to equal another board, which is stepped beside it
NO_GOAL = 3  # it runs to its limit

# The grids. Generation n of a thread's clock is in grid `n & 1`, over generation n - 2.
_REFERENCE = 2  # the snapshots or the first states; partners alternate between this and the next
_STOPPED = 4  # the states that were put aside, and new boards on their way in
GRIDS = 5

_NEVER = 1 << 62  # a time

# For `_stop`.
_MET_GOAL = True
_MISSED_GOAL = False

PROGRESS = np.dtype(
    [
        ("board", np.int64, BITS),  # for each bit, the number of its board, or `NO_BOARD`
        ("running", np.int64, LANES),  # a mask of the bits whose boards have not stopped
        ("repeating", np.int64, 2 * LANES),  # for each parity, boards that stopped with period two
        ("chosen", np.int64, LANES),  # scratch, for building a mask
        ("running_count", np.int64),
        ("next_board", np.int64),
        ("clock", np.int64),  # the generations that this thread has stepped
        ("refilled_at", np.int64),  # a time on that clock
        ("deadline", np.int64),  # no board reaches its limit before this time
        ("joined_at", np.int64, BITS),  # for each bit, the time when its board started
        ("snapshot_age", np.int64, BITS),  # and a little more than its age at its last snapshot
    ],
    align=True,
)
Progress = Any  # a record of that type


class Boards(NamedTuple):
    """The boards to be run."""

    first: Words  # their packed states
    partners: Words  # only for `MEET_PARTNER`
    terms: Words  # the `coefficients` of their rules
    limits: Ints  # the most generations for each


class Results(NamedTuple):
    """How each board stopped."""

    last: Words  # its packed state
    ages: Ints  # the generations that it ran
    met: NDArray[np.bool_]  # whether it met the goal


def new_progress(threads: int) -> NDArray[np.void]:
    """A record for each thread, before any board has started."""
    progress = np.zeros(threads, PROGRESS)
    progress["board"] = NO_BOARD
    progress["next_board"] = range(threads)
    return progress


def is_finished(progress: NDArray[np.void], count: int) -> bool:
    """Whether all of so many boards have been run, and their results written."""
    return bool(progress["next_board"].min() >= count and progress["board"].max() == NO_BOARD)


@helper
def _matching(progress: Progress, words: Words, other: int, shape: GridShape) -> Vector:
    """A mask of the running boards that are the same in another grid."""
    matching = load(progress.running, 0)
    for y in range(shape.height):
        row = grid_row(progress.clock & 1, y, shape)
        other_row = grid_row(other, y, shape)
        for x in range(0, shape.width * LANES, LANES):
            matching = matching & ~(load(words, row + x) ^ load(words, other_row + x))
        if not has_any(matching):
            break
    return matching


@helper
def _copy_bits(words: Words, source: int, target: int, bits: Vector, shape: GridShape) -> None:
    """Copy some bits from one grid to another, with their halos."""
    if not has_any(bits):
        return
    to_target = grid_row(target, 0, shape) - grid_row(source, 0, shape)
    start = grid_row(source, -1, shape) - LANES
    stop = grid_row(source, shape.height + 1, shape) - LANES
    for at in range(start, stop, LANES):
        store(words, at + to_target, blend(bits, load(words, at), load(words, at + to_target)))


@inline
def _has_bit(mask: Ints, bit: int) -> bool:
    return bool((peek(mask, bit >> 6) >> (bit & 63)) & 1)


@inline
def _set_bit(mask: Ints, bit: int) -> None:
    poke(mask, bit >> 6, peek(mask, bit >> 6) | (1 << (bit & 63)))


@inline
def _assign_boards(chunks: int, boards: Boards, progress: Progress, starts: Ints) -> None:
    """Give each idle bit the next board, if there is one, and point `starts` at just those."""
    count, height, stride = boards.first.shape
    for bit in range(BITS):
        starts[bit] = NO_BOARD
        if _has_bit(progress.running, bit):
            continue
        if progress.next_board >= count:
            progress.board[bit] = NO_BOARD
            continue
        starts[bit] = progress.next_board * height * stride
        progress.board[bit] = progress.next_board
        progress.joined_at[bit] = progress.clock
        progress.snapshot_age[bit] = 0
        _set_bit(progress.running, bit)
        progress.running_count += 1
        progress.next_board += chunks


@helper
def _refill(
    chunks: int,
    goal: int,
    boards: Boards,
    last: Words,
    progress: Progress,
    scratch: Scratch,
    shape: GridShape,
) -> None:
    """Write the boards that have stopped to `last`, and give their bits to new ones."""
    for grid in range(2):
        _copy_bits(scratch.grids, grid, _STOPPED, load(progress.repeating, grid * LANES), shape)
        store(progress.repeating, grid * LANES, splat(0))
    _, height, stride = last.shape
    for bit in range(BITS):
        board = progress.board[bit]
        has_stopped = board != NO_BOARD and not _has_bit(progress.running, bit)
        scratch.starts[bit] = board * height * stride if has_stopped else NO_BOARD
    write_boards(last, scratch, _STOPPED, shape)

    clock = progress.clock
    progress.refilled_at = clock
    progress.deadline = clock  # so that `_at_limits` is called, and works out the real one
    idle = ~load(progress.running, 0)
    _assign_boards(chunks, boards, progress, scratch.starts)
    read_boards(boards.first, scratch, _STOPPED, shape)
    # Each new board also stands in for its own past, so a still life is noticed after one step.
    for grid in range(2):
        _copy_bits(scratch.grids, _STOPPED, grid, idle, shape)
    reference = _REFERENCE
    if goal == MEET_PARTNER:
        read_boards(boards.partners, scratch, _STOPPED, shape)
        reference += clock & 1
    _copy_bits(scratch.grids, _STOPPED, reference, idle, shape)
    read_rules(boards.terms, progress.board, scratch)


@inline
def _at_limits(limits: Ints, progress: Progress) -> Vector:
    """A mask of the running boards that have reached their limits. The rest set the deadline."""
    store(progress.chosen, 0, splat(0))
    progress.deadline = _NEVER
    for bit in range(BITS):
        if not _has_bit(progress.running, bit):
            continue
        deadline = progress.joined_at[bit] + limits[progress.board[bit]]
        if deadline <= progress.clock:
            _set_bit(progress.chosen, bit)
        else:
            progress.deadline = min(progress.deadline, deadline)
    return load(progress.chosen, 0)


@helper
def _stop(bits: Vector, met_goal: bool, results: Results, progress: Progress) -> None:
    """Record how the boards in these bits ended. The caller sees to their states."""
    store(progress.running, 0, load(progress.running, 0) & ~bits)
    store(progress.chosen, 0, bits)
    for lane in range(LANES):
        word = progress.chosen[lane]
        while word:
            bit = 64 * lane + lowest_bit(word)
            word &= word - 1
            board = progress.board[bit]
            results.ages[board] = progress.clock - progress.joined_at[bit]
            results.met[board] = met_goal
            progress.running_count -= 1


@inline
def _renew_snapshots(progress: Progress, grids: Words, shape: GridShape) -> None:
    """Take a board's snapshot each time its age grows by half, so any period fits in the end."""
    store(progress.chosen, 0, splat(0))
    for bit in range(BITS):
        age = progress.clock - progress.joined_at[bit]
        if 2 * age >= 3 * progress.snapshot_age[bit]:
            progress.snapshot_age[bit] = age + tuning.SNAPSHOT_EVERY
            _set_bit(progress.chosen, bit)
    _copy_bits(grids, progress.clock & 1, _REFERENCE, load(progress.chosen, 0), shape)


@inline
def _needs_refill(progress: Progress, count: int) -> bool:
    if progress.running_count == 0:
        return True
    return (
        progress.next_board < count
        and BITS - progress.running_count >= tuning.REFILL_FRACTION * BITS
        and progress.clock >= progress.refilled_at + tuning.REFILL_EVERY
    )


@inline
def _step(goal: int, progress: Progress, scratch: Scratch, shape: GridShape) -> Vector:
    """Step every board. Returns a mask of the running ones that then meet the goal."""
    before = progress.clock & 1
    after = 1 - before
    repeating = step_and_compare(scratch, before, after, shape)
    progress.clock += 1
    if goal == PERIOD_TWO:
        return repeating & load(progress.running, 0)
    if goal == RETURN:
        return _matching(progress, scratch.grids, _REFERENCE, shape)
    if goal == MEET_PARTNER:
        step_and_compare(scratch, _REFERENCE + before, _REFERENCE + after, shape)
        return _matching(progress, scratch.grids, _REFERENCE + after, shape)
    return splat(0)


@helper
def _advance_chunk(
    chunk: int,
    chunks: int,
    goal: int,
    steps: int,
    boards: Boards,
    results: Results,
    all_progress: NDArray[np.void],
    memory: Words,
    shape: GridShape,
) -> None:
    progress: Progress = all_progress[chunk]
    scratch = open_scratch(memory[chunk])
    grids = scratch.grids
    for _ in range(steps):
        if not _needs_refill(progress, len(boards.first)):
            met = _step(goal, progress, scratch, shape)
        else:
            _refill(chunks, goal, boards, results.last, progress, scratch, shape)
            if progress.running_count == 0:
                return
            met = splat(0)
            if goal == MEET_PARTNER:  # the only goal that a new board can have met
                met = _matching(progress, grids, _REFERENCE + (progress.clock & 1), shape)

        clock = progress.clock
        grid = clock & 1
        _stop(met, _MET_GOAL, results, progress)
        if goal == PERIOD_TWO:  # those boards will not change this grid again, so they can wait
            store(progress.repeating, grid * LANES, load(progress.repeating, grid * LANES) | met)
        else:
            _copy_bits(grids, grid, _STOPPED, met, shape)

        missed = _at_limits(boards.limits, progress) if clock >= progress.deadline else splat(0)
        is_snapshot_time = clock % tuning.SNAPSHOT_EVERY == 0 and clock > progress.refilled_at
        if goal == PERIOD_TWO and is_snapshot_time:
            missed |= _matching(progress, grids, _REFERENCE, shape)
            _renew_snapshots(progress, grids, shape)
        _stop(missed, _MISSED_GOAL, results, progress)
        _copy_bits(grids, grid, _STOPPED, missed, shape)


@with_team
def advance(
    team: Team,
    goal: int,
    steps: int,
    boards: Boards,
    results: Results,
    progress: NDArray[np.void],
    memory: Words,
    shape: GridShape,
) -> None:
    """Have each thread take up to so many steps, each of which is a generation or a refill."""
    in_parallel(team, _advance_chunk, (goal, steps, boards, results, progress, memory, shape))
