"""The kernel that runs each board of a stack until it meets a goal, or reaches its own limit.

Boards run in lockstep, one in each bit of a thread's grids (see `stacks`), so one comparison of two
grids tests them all. They stop at very different times. So when a board stops, its state is put
aside, and its bit is soon refilled with the next board. A thread takes every nth board, and keeps
its place from one call to the next in a record of the type `PROGRESS`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastlife._kernels.bounded.grid import NO_BOARD
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.scalars import peek, poke
from fastlife._kernels.machine.threads import Team, in_parallel, with_team
from fastlife._kernels.machine.vector import LANES, Vector, blend, load, or_lanes, splat, store
from fastlife._model.aliases import Ints, Words

from . import tuning
from .stacks import (
    GridShape,
    Scratch,
    grid_row,
    open_scratch,
    read_boards,
    read_rules,
    step_grid,
    write_boards,
)

# The goals.
# To equal itself two generations ago. A board that matches an occasional snapshot (Brent's method)
# is in some longer cycle, and is stopped without having met the goal.
PERIOD_TWO = 0
RETURN = 1  # to equal its first state again
MEET_PARTNER = 2  # to equal another board, which is stepped beside it
NO_GOAL = 3  # it runs to its limit

# The grids. Generation n of a thread's clock is in grid `n % _RECENT`.
_RECENT = 3
_REFERENCE = 3  # the snapshots or the first states; partners alternate between this and the next
_STOPPED = 5  # the states that were put aside, and new boards on their way in
GRIDS = 6

_NEVER = 1 << 62  # a time

# For `_stop`.
_MET_GOAL = True
_MISSED_GOAL = False

PROGRESS = np.dtype(
    [
        ("board", np.int64, BITS),  # for each bit, the number of its board, or `NO_BOARD`
        ("running", np.int64, LANES),  # a mask of the bits whose boards have not stopped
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
def _equal_bits(words: Words, grid: int, other: int, shape: GridShape) -> Vector:
    """A mask of the bits in which two grids are the same."""
    start = grid_row(grid, 0, shape)
    to_other = grid_row(other, 0, shape) - start
    differing = splat(0)
    for at in range(start, grid_row(grid, shape.height, shape) - LANES, LANES):
        differing |= load(words, at) ^ load(words, at + to_other)
    return ~differing


@helper
def _copy_bits(words: Words, source: int, target: int, bits: Vector, shape: GridShape) -> None:
    """Copy some bits from one grid to another, with their halos."""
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
    _, height, stride = last.shape
    for bit in range(BITS):
        board = progress.board[bit]
        has_stopped = board != NO_BOARD and not _has_bit(progress.running, bit)
        scratch.starts[bit] = board * height * stride if has_stopped else NO_BOARD
    write_boards(last, scratch, _STOPPED, shape)

    clock = progress.clock
    progress.refilled_at = clock
    progress.deadline = clock  # so that `_stop` is called, and works out the real one
    idle = ~load(progress.running, 0)
    _assign_boards(chunks, boards, progress, scratch.starts)
    read_boards(boards.first, scratch, _STOPPED, shape)
    _copy_bits(scratch.grids, _STOPPED, clock % _RECENT, idle, shape)
    # Each new board also stands in for its own past, so a still life is noticed after one step.
    _copy_bits(scratch.grids, _STOPPED, (clock + _RECENT - 1) % _RECENT, idle, shape)
    reference = _REFERENCE
    if goal == MEET_PARTNER:
        read_boards(boards.partners, scratch, _STOPPED, shape)
        reference += clock & 1
    _copy_bits(scratch.grids, _STOPPED, reference, idle, shape)
    read_rules(boards.terms, progress.board, scratch)


@helper
def _stop(
    bits: Vector,
    met_goal: bool,
    limits: Ints,
    results: Results,
    progress: Progress,
    scratch: Scratch,
    shape: GridShape,
) -> None:
    """Stop the boards in these bits, which may have `met_goal`, and any others at their limits."""
    store(progress.chosen, 0, bits)
    progress.deadline = _NEVER
    for bit in range(BITS):
        if not _has_bit(progress.running, bit):
            continue
        board = progress.board[bit]
        deadline = progress.joined_at[bit] + limits[board]
        if _has_bit(progress.chosen, bit) or deadline <= progress.clock:
            results.ages[board] = progress.clock - progress.joined_at[bit]
            results.met[board] = met_goal and _has_bit(progress.chosen, bit)
            progress.running_count -= 1
            _set_bit(progress.chosen, bit)
        else:
            progress.deadline = min(progress.deadline, deadline)
    stopping = load(progress.chosen, 0)
    if or_lanes(stopping):
        _copy_bits(scratch.grids, progress.clock % _RECENT, _STOPPED, stopping, shape)
        store(progress.running, 0, load(progress.running, 0) & ~stopping)


@inline
def _renew_snapshots(progress: Progress, grids: Words, shape: GridShape) -> None:
    """Take a board's snapshot each time its age grows by half, so any period fits in the end."""
    store(progress.chosen, 0, splat(0))
    for bit in range(BITS):
        age = progress.clock - progress.joined_at[bit]
        if 2 * age >= 3 * progress.snapshot_age[bit]:
            progress.snapshot_age[bit] = age + tuning.SNAPSHOT_EVERY
            _set_bit(progress.chosen, bit)
    _copy_bits(grids, progress.clock % _RECENT, _REFERENCE, load(progress.chosen, 0), shape)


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
def _meeting_goal(goal: int, progress: Progress, grids: Words, shape: GridShape) -> Vector:
    """A mask of the running boards that meet the goal."""
    clock = progress.clock
    if goal == MEET_PARTNER:
        other = _REFERENCE + (clock & 1)
    elif goal == NO_GOAL or clock == progress.refilled_at:  # new boards would match themselves
        return splat(0)
    elif goal == RETURN:
        other = _REFERENCE
    else:
        other = (clock + _RECENT - 2) % _RECENT
    return _equal_bits(grids, clock % _RECENT, other, shape) & load(progress.running, 0)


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
        clock = progress.clock
        if _needs_refill(progress, len(boards.first)):
            _refill(chunks, goal, boards, results.last, progress, scratch, shape)
            if progress.running_count == 0:
                return
        else:
            step_grid(grids, clock % _RECENT, (clock + 1) % _RECENT, shape, scratch.rule)
            if goal == MEET_PARTNER:
                parity = clock & 1
                step_grid(grids, _REFERENCE + parity, _REFERENCE + 1 - parity, shape, scratch.rule)
            clock += 1
            progress.clock = clock

        met = _meeting_goal(goal, progress, grids, shape)
        if or_lanes(met) or clock >= progress.deadline:
            _stop(met, _MET_GOAL, boards.limits, results, progress, scratch, shape)
        is_snapshot_time = clock % tuning.SNAPSHOT_EVERY == 0 and clock > progress.refilled_at
        if goal == PERIOD_TWO and is_snapshot_time:
            cycling = _equal_bits(grids, clock % _RECENT, _REFERENCE, shape)
            cycling = cycling & load(progress.running, 0)
            _stop(cycling, _MISSED_GOAL, boards.limits, results, progress, scratch, shape)
            _renew_snapshots(progress, grids, shape)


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
