"""Exact lifetimes and periods for stacks of boards, by comparing whole states.

Boards race in the bits of a sliced grid (see `stacks`). When a board meets the race's goal or its
own limit, its state is put aside, and its bit is soon handed to the next board. Four kinds of race
find every fate, in memory that does not depend on the generations:

- QUIET ends when a board equals itself two generations ago, which gives the lifetime of nearly
  every board at once. It also stops boards that match an occasional snapshot (Brent's method),
  which are known to cycle but not yet how.
- RETURN takes those, and the boards that reached the cap, until they come back to where they
  stopped. That is the period.
- WAIT runs each one's first state for one period.
- MEET runs that beside the first state until the two are equal. That is the lifetime.
"""

import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.circuits.tables import coefficients, weight
from fastlife._kernels.machine import backoff
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.threads import Team, in_parallel, thread_count, with_team
from fastlife._kernels.machine.vector import (
    LANES,
    Vector,
    blend,
    load,
    or_lanes,
    peek,
    poke,
    splat,
    store,
)
from fastlife._model.aliases import Ints, Words
from fastlife._model.rule import Rule

from . import tuning
from .stacks import (
    GridShape,
    Scratch,
    grid_bytes,
    grid_row,
    lend_circuit,
    make_scratch,
    open_scratch,
    read_boards,
    read_rules,
    step_grid,
    write_boards,
)

QUIET, RETURN, WAIT, MEET = range(4)

# Grids 0 to 2 hold the last three generations in turn, and 3 and 4 what is compared with them.
_OTHER, _KEPT, _GRIDS = 3, 5, 6
# A thread's ledger has a row for each of these: per bit, its board (or -1), the time it joined and
# the age of its snapshot; then two masks, and some counters.
_BOARD, _JOINED, _SNAPSHOT, _RUNNING, _CHOSEN, _COUNTERS = range(6)
_CLOCK, _NEXT, _DEADLINE, _BUSY, _REFILLED = range(5)


class Entrants(NamedTuple):
    """The boards in a race."""

    first: Words
    partners: Words  # for MEET
    terms: Words  # of their rules
    limits: Ints


class Results(NamedTuple):
    """How each board's race ended."""

    last: Words
    ages: Ints
    met: Ints  # the goal, and not its limit


@helper
def _equal(words: Words, a: int, b: int, shape: GridShape) -> Vector:
    """The bits in which two grids are the same."""
    start, offset = grid_row(a, 0, shape), grid_row(b, 0, shape) - grid_row(a, 0, shape)
    differ = splat(0)
    for x in range(start, grid_row(a, shape.height, shape) - LANES, LANES):
        differ |= load(words, x) ^ load(words, x + offset)
    return ~differ


@helper
def _copy(words: Words, source: int, target: int, bits: Vector, shape: GridShape) -> None:
    """Copy some bits from one grid to another, with their ghosts and halos."""
    offset = grid_row(target, 0, shape) - grid_row(source, 0, shape)
    stop = grid_row(source, shape.height + 1, shape) - LANES
    for x in range(grid_row(source, -1, shape) - LANES, stop, LANES):
        store(words, x + offset, blend(bits, load(words, x), load(words, x + offset)))


@inline
def _has(mask: Ints, bit: int) -> bool:
    return bool(peek(mask, bit >> 6) >> (bit & 63) & 1)


@inline
def _set(mask: Ints, bit: int) -> None:
    poke(mask, bit >> 6, peek(mask, bit >> 6) | 1 << (bit & 63))


@helper
def _refill(
    parts: int,
    race: int,
    entrants: Entrants,
    last: Words,
    ledger: Ints,
    s: Scratch,
    shape: GridShape,
) -> None:
    """Hand in the finished boards, and give their bits to new ones."""
    first, partners, terms, _ = entrants
    counters, boards, size = ledger[_COUNTERS], ledger[_BOARD], first.shape[1] * first.shape[2]
    clock = counters[_REFILLED] = counters[_DEADLINE] = counters[_CLOCK]
    for bit in range(BITS):
        finished = boards[bit] >= 0 and not _has(ledger[_RUNNING], bit)
        s.starts[bit] = boards[bit] * size if finished else -1
    write_boards(last, s, _KEPT, shape)

    fresh = ~load(ledger[_RUNNING], 0)
    for bit in range(BITS):
        s.starts[bit] = -1
        if not _has(ledger[_RUNNING], bit):
            boards[bit] = counters[_NEXT] if counters[_NEXT] < len(first) else -1
            if boards[bit] >= 0:
                s.starts[bit] = boards[bit] * size
                ledger[_JOINED, bit], ledger[_SNAPSHOT, bit] = clock, 0
                _set(ledger[_RUNNING], bit)
                counters[_NEXT] += parts
                counters[_BUSY] += 1
    for n in range(2):
        if n == 0 or race == MEET:
            read_boards(partners if n else first, s, _KEPT, shape)
        if n == 0:
            _copy(s.grids, _KEPT, clock % 3, fresh, shape)
        target = (clock + 2) % 3 if n == 0 else _OTHER + (clock & 1 if race == MEET else 0)
        _copy(s.grids, _KEPT, target, fresh, shape)
    read_rules(terms, boards, s)


@helper
def _retire(
    bits: Vector,
    met: bool,
    limits: Ints,
    results: Results,
    ledger: Ints,
    s: Scratch,
    shape: GridShape,
) -> None:
    """Stop the boards in these bits, noting whether they `met` the goal, and any at their limit."""
    counters, chosen = ledger[_COUNTERS], ledger[_CHOSEN]
    store(chosen, 0, bits)
    counters[_DEADLINE] = 1 << 62
    for bit in range(BITS):
        if _has(ledger[_RUNNING], bit):
            board, joined = ledger[_BOARD, bit], ledger[_JOINED, bit]
            if _has(chosen, bit) or joined + limits[board] <= counters[_CLOCK]:
                results.ages[board] = counters[_CLOCK] - joined
                results.met[board] = met and _has(chosen, bit)
                counters[_BUSY] -= 1
                _set(chosen, bit)
            else:
                counters[_DEADLINE] = min(counters[_DEADLINE], joined + limits[board])
    if or_lanes(load(chosen, 0)):
        _copy(s.grids, counters[_CLOCK] % 3, _KEPT, load(chosen, 0), shape)
        store(ledger[_RUNNING], 0, load(ledger[_RUNNING], 0) & ~load(chosen, 0))


@inline
def _renew_snapshots(ledger: Ints, s: Scratch, shape: GridShape) -> None:
    """Keep each snapshot ever longer, so that any period fits in the end."""
    clock = ledger[_COUNTERS, _CLOCK]
    store(ledger[_CHOSEN], 0, splat(0))
    for bit in range(BITS):
        age = clock - ledger[_JOINED, bit]
        if 2 * age >= 3 * ledger[_SNAPSHOT, bit]:
            ledger[_SNAPSHOT, bit] = age + tuning.SNAPSHOT_EVERY
            _set(ledger[_CHOSEN], bit)
    _copy(s.grids, clock % 3, _OTHER, load(ledger[_CHOSEN], 0), shape)


@helper
def _race_share(
    part: int,
    parts: int,
    race: int,
    steps: int,
    entrants: Entrants,
    results: Results,
    ledgers: Ints,
    memory: Words,
    shape: GridShape,
) -> None:
    ledger, s, limits = ledgers[part], open_scratch(memory[part]), entrants.limits
    counters, running = ledger[_COUNTERS], ledger[_RUNNING]
    for _ in range(steps):
        clock, waiting = counters[_CLOCK], counters[_NEXT] < len(limits)
        roomy = BITS - counters[_BUSY] >= tuning.REFILL_SHARE * BITS
        due = waiting and roomy and clock >= counters[_REFILLED] + tuning.REFILL_EVERY
        if due or not counters[_BUSY]:
            _refill(parts, race, entrants, results.last, ledger, s, shape)
            if not counters[_BUSY]:
                return
        else:
            step_grid(s.grids, clock % 3, (clock + 1) % 3, shape, s.rule)
            if race == MEET:
                step_grid(s.grids, _OTHER + (clock & 1), _OTHER + (~clock & 1), shape, s.rule)
            clock = counters[_CLOCK] = clock + 1

        met = splat(0)
        if race == MEET:
            met = _equal(s.grids, clock % 3, _OTHER + (clock & 1), shape)
        elif race != WAIT and clock > counters[_REFILLED]:
            met = _equal(s.grids, clock % 3, _OTHER if race == RETURN else (clock + 1) % 3, shape)
        if or_lanes(met & load(running, 0)) or clock >= counters[_DEADLINE]:
            _retire(met & load(running, 0), True, limits, results, ledger, s, shape)
        if race == QUIET and clock % tuning.SNAPSHOT_EVERY == 0 and clock > counters[_REFILLED]:
            cycling = _equal(s.grids, clock % 3, _OTHER, shape) & load(running, 0)
            _retire(cycling, False, limits, results, ledger, s, shape)
            _renew_snapshots(ledger, s, shape)


@with_team
def _race(
    team: Team,
    race: int,
    steps: int,
    entrants: Entrants,
    results: Results,
    ledgers: Ints,
    memory: Words,
    shape: GridShape,
) -> None:
    in_parallel(team, _race_share, (race, steps, entrants, results, ledgers, memory, shape))


def _run(
    race: int, entrants: Entrants, rules: Sequence[Rule], shape: GridShape, limit: int | None
) -> Results:
    count, cost = len(entrants.first), 8 * grid_bytes(shape.height, shape.width)
    results = Results(np.empty_like(entrants.first), *np.zeros((2, count), np.int64))
    useful = min(-(-count // BITS), count * cost // pacing.UPDATES_PER_THREAD)
    threads = thread_count(limit, useful)
    ledgers = np.zeros((threads, _COUNTERS + 1, BITS), np.int64)
    ledgers[:, _BOARD], ledgers[:, _COUNTERS, _NEXT] = -1, range(threads)
    memory = make_scratch(threads, _GRIDS, shape.height, shape.width)
    steps, done = (
        pacing.steps_per_call(2 * cost * weight(rules) + pacing.GENERATION_COST, sys.maxsize),
        0,
    )
    while count and (ledgers[:, _BOARD].max() >= 0 or ledgers[:, _COUNTERS, _NEXT].min() < count):
        before, done = done, int(ledgers[:, _COUNTERS, _CLOCK].sum())
        _table = lend_circuit(memory, rules, (done - before) * cost)
        turns = threads if backoff.is_paused() else 1  # one thread then takes every share
        _race(threads, race, max(1, steps // turns), entrants, results, ledgers, memory, shape)
    return results


def settle_stack(
    first: Words, shape: GridShape, rules: Sequence[Rule], cap: int, limit: int | None
) -> tuple[Ints, Words]:
    """Rows of lifetimes and periods, and the packed boards then; or -1, and those at the cap."""
    terms = coefficients(rules)

    def run(race: int, which: Ints, states: Words, limits: Ints | int, partners: Words) -> Results:
        own_terms = terms if len(terms) == 1 else terms[which]
        own_limits = np.broadcast_to(limits, len(which)).astype(np.int64)
        return _run(race, Entrants(states, partners, own_terms, own_limits), rules, shape, limit)

    everyone = np.arange(len(first), dtype=np.int64)
    last, ages, quiet = run(QUIET, everyone, first, cap, first)
    still = (run(WAIT, everyone, last, 1, last).last == last).all(axis=(1, 2))
    fates = np.stack([np.maximum(ages - 2, 0), 2 - still])

    hard = np.flatnonzero(quiet == 0)
    fates[:, hard] = -1
    _, periods, returned = run(RETURN, hard, last[hard], cap, last)
    hard, periods = hard[returned != 0], periods[returned != 0]
    ahead, _, _ = run(WAIT, hard, first[hard], periods, first)
    entered, lifetimes, met = run(MEET, hard, first[hard], cap - periods, ahead)
    fates[:, hard[met != 0]] = np.stack([lifetimes, periods])[:, met != 0]
    last[hard[met != 0]] = entered[met != 0]
    return fates, last
