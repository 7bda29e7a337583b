"""HashLife's recursion, which works out each node's result once and remembers it (see `nodes`).

Nothing travels faster than a cell a generation, so a node of side 2**k determines its central half
for up to 2**(k - 2) generations. That central half, so far in the future, is its *result*. It is
found in two stages:

1. The node holds nine overlapping squares of half its side. Their results are a 3 × 3 grid.
2. That grid holds four overlapping 2 × 2 squares. Their results are the quadrants of the answer.

A block of 64 × 64 cells ends the recursion, and is simply stepped.

Any number of generations takes a single descent. Write the number as m + 1. At level k, the first
stage runs in full if bit k - 3 of m is set, and otherwise it just takes the squares' centres. The
second stage runs the generations that are left. So a node needs only two results: the *full* one,
and a *partial* one for the present jump.

The recursion is a loop with a call stack of its own, which has one call for each level. It can
therefore stop at any point, for Ctrl-C or for more room, and carry on later. The ids in the calls
are roots for garbage collection, so everything else about a call is in a second array, `progress`.
"""

import numpy as np

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import Circuit
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.scalars import lowest_bit, peek, poke, shift_down
from fastlife._kernels.machine.vector import LANES, has_any, load, splat, store
from fastlife._model.aliases import Ints, Words

from . import tuning
from .blocks import BLOCK_WORDS, WORD_OF_ROW, step_isolated
from .quadtree.nodes import (
    BLOCK_LEVEL,
    EMPTY,
    FIELDS,
    FULL_RESULT,
    LEAF_SIDE,
    PARTIAL_RESULT,
    TAG,
    UNKNOWN,
    Ids,
    Quadrants,
    Store,
    centre_of,
    field,
    has_room,
    intern_leaf,
    is_empty,
    join,
    next_record,
    prefetch_join,
    quadrants_of,
)

BLOCK_GENERATIONS = 16  # how far a block's full result lies in the future

# A call is a run of ids. Each square in it is replaced by its result, once that is known.
_SECOND_STAGE = 9  # four squares, which follow the first stage's nine
NODE = 13  # the node whose result is wanted
CALL_SIZE = 16

# Places in the first stage's 3 × 3 grid, which is numbered row by row.
_NOT_CORNERS = (1, 3, 4, 5, 7)
_TWO_BY_TWO_STARTS = (0, 1, 3, 4)

# A call's progress.
TO_DO = 0  # a bit for each square that needs its result, and bit `NODE` until the second stage
IS_FULL = 1  # whether the call is for a full result
JUMP_BIT = 2  # whether a call for a partial result runs its first stage
PROGRESS_SIZE = 3
NOT_STARTED = -1  # a value of `TO_DO`

# The status of a jump.
LEVEL = 0  # of the innermost call
TOP_LEVEL = 1  # of the root
FULL_LEVEL = 2  # at this level and below, the jump's partial results are full ones
PARTIAL_GENERATIONS = 3  # how far a block's partial result lies in the future
JUMP_TAG = 4  # the tag of the jump's partial results
COST = 5
STATUS_SIZE = 6

_FULL = True  # a value of `full`

# The cells of an isolated block that are still right after two generations.
_INTERIOR = np.zeros(BLOCK_WORDS, np.uint64)
_INTERIOR[WORD_OF_ROW[2:-2]] = (1 << 62) - (1 << 2)


@per_circuit(loops.BLOCKS)
def _run_block(circuit: Circuit, scratch: Words, generations: int) -> None:
    """Run the first of two blocks. The second gets a copy, by which period 2 is noticed early."""
    for at in range(0, BLOCK_WORDS, LANES):
        store(scratch, BLOCK_WORDS + at, load(scratch, at))
    for done in range(1, generations + 1):
        step_isolated(circuit, scratch, BLOCK_WORDS)
        if done == 2 and (generations & 1) == 0:
            changed = splat(0)
            for at in range(0, BLOCK_WORDS, LANES):
                difference = load(scratch, at) ^ load(scratch, BLOCK_WORDS + at)
                changed |= difference & load(_INTERIOR, at)
            if not has_any(changed):
                break


@inline
def _block_result(
    nodes: Store, leaves: Quadrants, generations: int, scratch: Words, rule: Words
) -> int:
    """The leaf at the centre of four leaves, up to 16 generations later."""
    for half in range(2):  # north, and then south
        west = -FIELDS * leaves[2 * half]
        east = -FIELDS * leaves[2 * half + 1]
        for row in range(LEAF_SIDE):
            high = peek(nodes.fields, east + row) << 32
            low = peek(nodes.fields, west + row) & 0xFFFFFFFF
            poke(scratch, peek(WORD_OF_ROW, LEAF_SIDE * half + row), high | low)
    _run_block(rule, scratch, generations)
    at = FIELDS * next_record(nodes)
    margin = LEAF_SIDE // 2
    for row in range(LEAF_SIDE):
        cells = peek(scratch, peek(WORD_OF_ROW, margin + row))
        poke(nodes.fields, at + row, shift_down(cells, margin))
    return intern_leaf(nodes)


@inline
def _start_call(
    nodes: Store, calls: Ids, call: int, level: int, advance: bool, scratch: Words, rule: Words
) -> None:
    """Fill a call with its node's nine squares, or with their centres if they do not `advance`."""
    corners = quadrants_of(nodes, peek(calls, call + NODE))
    nw = quadrants_of(nodes, corners.nw)
    ne = quadrants_of(nodes, corners.ne)
    sw = quadrants_of(nodes, corners.sw)
    se = quadrants_of(nodes, corners.se)
    north = Quadrants(nw.ne, ne.nw, nw.se, ne.sw)
    south = Quadrants(sw.ne, se.nw, sw.se, se.sw)
    west = Quadrants(nw.sw, nw.se, sw.nw, sw.ne)
    east = Quadrants(ne.sw, ne.se, se.nw, se.ne)
    squares = nw, north, ne, west, centre_of(nodes, corners), east, sw, south, se

    if advance:
        for n in _NOT_CORNERS:
            prefetch_join(nodes, squares[n])
        for n in _NOT_CORNERS:
            poke(calls, call + n, join(nodes, squares[n]))
        poke(calls, call, corners.nw)
        poke(calls, call + 2, corners.ne)
        poke(calls, call + 6, corners.sw)
        poke(calls, call + 8, corners.se)
        return

    for n in range(9):
        square = squares[n]
        if level - 1 > BLOCK_LEVEL:
            centre = join(nodes, centre_of(nodes, square))
        elif is_empty(square):
            centre = EMPTY
        else:
            centre = _block_result(nodes, square, 0, scratch, rule)
        poke(calls, call + n, centre)


@inline
def _two_by_two(calls: Ids, at: int, width: int) -> Quadrants:
    """Four neighbouring ids of a grid that is `width` wide."""
    south = at + width
    return Quadrants(
        peek(calls, at), peek(calls, at + 1), peek(calls, south), peek(calls, south + 1)
    )


@inline
def _start_second_stage(nodes: Store, calls: Ids, call: int) -> None:
    """Make a call's last four squares out of the results of its first nine."""
    for start in _TWO_BY_TWO_STARTS:
        prefetch_join(nodes, _two_by_two(calls, call + start, 3))
    for n, start in enumerate(_TWO_BY_TWO_STARTS):
        poke(calls, call + _SECOND_STAGE + n, join(nodes, _two_by_two(calls, call + start, 3)))


@inline
def _recall(nodes: Store, node: int, full: bool, tag: int) -> int:
    """A node's full or partial result, or `UNKNOWN`."""
    if full or node == EMPTY:
        return field(nodes, node, FULL_RESULT)
    return field(nodes, node, PARTIAL_RESULT) if field(nodes, node, TAG) == tag else UNKNOWN


@inline
def _remember(nodes: Store, node: int, full: bool, tag: int, result: int) -> None:
    if full:
        poke(nodes.fields, FIELDS * node + FULL_RESULT, result)
    else:
        poke(nodes.fields, FIELDS * node + PARTIAL_RESULT, result)
        poke(nodes.fields, FIELDS * node + TAG, tag)


@inline
def _recall_all(nodes: Store, calls: Ids, at: int, count: int, full: bool, tag: int) -> int:
    """Replace some squares by their results where known. Returns a bit for each of the others.

    This has no unpredictable branch, so the processor can wait for all the nodes at once.
    """
    unknown = 0
    for n in range(count):
        square = peek(calls, at + n)
        result = _recall(nodes, square, full, tag)
        poke(calls, at + n, square if result == UNKNOWN else result)
        unknown |= int(result == UNKNOWN) << n
    return unknown


@kernel
def run(
    nodes: Store,
    calls: Ids,
    progress: Ints,
    status: Ints,
    max_cost: int,
    scratch: Words,
    rule: Words,
) -> bool:
    """Work on a jump until it is done, or room runs out, or `status[COST]` passes `max_cost`.

    Returns whether it is done. The root's result is then the `NODE` of the call above the top.
    """
    level = status[LEVEL]
    tag = status[JUMP_TAG]
    cost = status[COST]
    while level <= status[TOP_LEVEL] and cost <= max_cost and has_room(nodes):
        call = CALL_SIZE * level
        to_do = peek(progress, PROGRESS_SIZE * level + TO_DO)
        full = peek(progress, PROGRESS_SIZE * level + IS_FULL) != 0
        if to_do == NOT_STARTED:
            advance = full or peek(progress, PROGRESS_SIZE * level + JUMP_BIT) != 0
            _start_call(nodes, calls, call, level, advance, scratch, rule)
            cost += tuning.NODE_COST
            to_do = 1 << NODE
            if advance:
                to_do |= _recall_all(nodes, calls, call, 9, _FULL, tag)

        # Replace squares by their results, until one of them needs a call of its own.
        result = EMPTY
        while to_do:
            n = lowest_bit(to_do)
            full_below = full or n < _SECOND_STAGE or level - 1 <= status[FULL_LEVEL]
            if n == NODE:
                _start_second_stage(nodes, calls, call)
                unknown = _recall_all(nodes, calls, call + _SECOND_STAGE, 4, full_below, tag)
                to_do = unknown << _SECOND_STAGE
                continue
            square = peek(calls, call + n)
            result = _recall(nodes, square, full_below, tag)
            if result == UNKNOWN:
                if level - 1 > BLOCK_LEVEL:
                    break
                generations = BLOCK_GENERATIONS if full_below else status[PARTIAL_GENERATIONS]
                leaves = quadrants_of(nodes, square)
                result = _block_result(nodes, leaves, generations, scratch, rule)
                _remember(nodes, square, full_below, tag, result)
                cost += tuning.BLOCK_COST
            poke(calls, call + n, result)
            to_do &= to_do - 1
        poke(progress, PROGRESS_SIZE * level + TO_DO, to_do)

        if result == UNKNOWN:
            # Make that call.
            level -= 1
            poke(calls, CALL_SIZE * level + NODE, square)
            poke(progress, PROGRESS_SIZE * level + TO_DO, NOT_STARTED)
            poke(progress, PROGRESS_SIZE * level + IS_FULL, full_below)
        else:
            # Both stages are complete, so return the result to the caller.
            result = join(nodes, _two_by_two(calls, call + _SECOND_STAGE, 2))
            _remember(nodes, peek(calls, call + NODE), full, tag, result)
            level += 1
            to_do = peek(progress, PROGRESS_SIZE * level + TO_DO)
            poke(calls, CALL_SIZE * level + lowest_bit(to_do), result)
            poke(progress, PROGRESS_SIZE * level + TO_DO, to_do & (to_do - 1))
    status[LEVEL] = level
    status[COST] = cost
    return bool(level > status[TOP_LEVEL])
