"""HashLife's recursion: the future of a square, worked out once and remembered (see `nodes`).

Nothing travels faster than a cell a generation, so a square of side 2**k fixes its central half
for up to 2**(k - 2) generations. Its nine overlapping half-size squares, each advanced, tile the
middle; the four overlapping squares made of those, each advanced again, tile the centre. A block
of 64 × 64 ends the recursion, and is simply stepped.

Any number of generations takes a single descent. Write it as m + 1. At level k, the first round
runs in full if bit k - 3 of m is set, and otherwise just takes centres; the second round runs what
is left. So each level needs only two futures: the full one, and one partial one for this jump.

The recursion keeps its own stack, a frame for each level, so it can stop at any point for Ctrl-C
or for more room, and carry on later. The frames are the roots for collection.
"""

import numpy as np

from fastlife._kernels.circuits import loops
from fastlife._kernels.circuits.gates import Circuit
from fastlife._kernels.circuits.loops import per_circuit
from fastlife._kernels.machine.jit import inline, kernel
from fastlife._kernels.machine.vector import (
    LANES,
    has_any,
    load,
    lowest_bit,
    peek,
    poke,
    shift_down,
    splat,
    store,
)
from fastlife._model.aliases import Ints, Words

from . import tuning
from .blocks import PLACES, step_alone
from .quadtree.nodes import (
    BLOCK_LEVEL,
    FIELDS,
    FULL,
    PARTIAL,
    TAG,
    UNKNOWN,
    Ids,
    Quarters,
    Store,
    adopt,
    expect,
    field,
    has_room,
    inner,
    join,
    next_leaf,
    quarters,
)

# A frame: nine squares for the first round and four for the second, each replaced in turn by its
# future; then the node itself. A second array holds each frame's progress.
_SECOND, NODE, FRAME = 9, 13, 16
# The status of a jump. At FULL_LEVEL and below, its partial futures are full ones.
LEVEL, TOP, FULL_LEVEL, BLOCK_STEPS, JUMP_TAG, COST, STATUS = range(7)
# A frame's progress: a bit for each square that still needs its future, whether the frame is a full
# one, and the jump's bit for its level. The bit of `NODE` stands for making the second round.
TO_DO, IS_FULL, JUMP_BIT, PROGRESS = range(4)
UNOPENED = -1


_INNER = np.zeros(64, np.uint64)  # the cells that are still right after two generations
_INNER[PLACES[2:-2]] = 2**62 - 4


@per_circuit(loops.BLOCKS)
def _step_alone(circuit: Circuit, block: Words, generations: int) -> None:
    """Step the first 64 words, keeping a copy in the next. Ash is done after two generations."""
    for at in range(0, 64, LANES):
        store(block, 64 + at, load(block, at))
    for done in range(1, generations + 1):
        step_alone(circuit, block, 64)
        if done == 2 and generations & 1 == 0:
            changed = splat(0)
            for at in range(0, 64, LANES):
                changed |= (load(block, at) ^ load(block, 64 + at)) & load(_INNER, at)
            if not has_any(changed):
                break


@inline
def _block_future(s: Store, leaves: Quarters, generations: int, block: Words, rule: Words) -> int:
    """The leaf at the centre of four leaves, up to 16 generations on."""
    for half in range(2):
        west, east = -FIELDS * leaves[2 * half], -FIELDS * leaves[2 * half + 1]
        for row in range(32):
            cells = peek(s.fields, east + row) << 32 | peek(s.fields, west + row) & 0xFFFFFFFF
            poke(block, peek(PLACES, 32 * half + row), cells)
    _step_alone(rule, block, generations)
    at = FIELDS * next_leaf(s)
    for row in range(32):
        poke(s.fields, at + row, shift_down(peek(block, peek(PLACES, 16 + row)), 16))
    return adopt(s)


@inline
def _open(
    s: Store, frames: Ids, at: int, level: int, advance: bool, block: Words, rule: Words
) -> None:
    """Fill a frame with its node's nine squares, or if they are not to advance, their centres."""
    nw, ne, sw, se = corners = quarters(s, peek(frames, at + NODE))
    a, b, c, d = quarters(s, nw), quarters(s, ne), quarters(s, sw), quarters(s, se)
    north, south = (a[1], b[0], a[3], b[2]), (c[1], d[0], c[3], d[2])
    west, east = (a[2], a[3], c[0], c[1]), (b[2], b[3], d[0], d[1])
    squares = a, north, b, west, inner(s, corners), east, c, south, d
    if advance:
        for n in (1, 3, 4, 5, 7):
            expect(s, squares[n])
        for n in (1, 3, 4, 5, 7):
            poke(frames, at + n, join(s, squares[n]))
        for n, corner in ((0, nw), (2, ne), (6, sw), (8, se)):
            poke(frames, at + n, corner)
    else:
        for n in range(9):
            q = squares[n]
            if level - 1 > BLOCK_LEVEL:
                poke(frames, at + n, join(s, inner(s, q)))
            elif q[0] | q[1] | q[2] | q[3]:
                poke(frames, at + n, _block_future(s, q, 0, block, rule))
            else:
                poke(frames, at + n, 0)


@inline
def _two_by_two(frames: Ids, at: int, stride: int) -> Quarters:
    return (
        peek(frames, at),
        peek(frames, at + 1),
        peek(frames, at + stride),
        peek(frames, at + stride + 1),
    )


@inline
def _recall(s: Store, node: int, full: bool, tag: int) -> int:
    if full or not node:
        return field(s, node, FULL)
    return field(s, node, PARTIAL) if field(s, node, TAG) == tag else UNKNOWN


@inline
def _remember(s: Store, node: int, full: bool, tag: int, future: int) -> None:
    poke(s.fields, FIELDS * node + (FULL if full else PARTIAL), future)
    if not full:
        poke(s.fields, FIELDS * node + TAG, tag)


@inline
def _recall_all(s: Store, frames: Ids, at: int, count: int, full: bool, tag: int) -> int:
    """Replace squares by their futures, with no branch to guess. Returns a bit for each unknown."""
    unknown = 0
    for n in range(count):
        square = peek(frames, at + n)
        future = _recall(s, square, full, tag)
        poke(frames, at + n, square if future == UNKNOWN else future)
        unknown |= int(future == UNKNOWN) << n
    return unknown


@kernel
def run(
    s: Store, frames: Ids, progress: Ints, status: Ints, budget: int, block: Words, rule: Words
) -> bool:
    """Work on a jump until `status[COST]` passes the budget or room runs out, or it is done.

    The result is left as the node of the frame above the top.
    """
    level, tag, cost = status[LEVEL], status[JUMP_TAG], status[COST]
    while level <= status[TOP] and cost <= budget and has_room(s):
        at, to_do = FRAME * level, peek(progress, PROGRESS * level + TO_DO)
        full = peek(progress, PROGRESS * level + IS_FULL) != 0
        if to_do == UNOPENED:
            advance = full or peek(progress, PROGRESS * level + JUMP_BIT) != 0
            _open(s, frames, at, level, advance, block, rule)
            cost += tuning.NODE_COST
            to_do = (_recall_all(s, frames, at, 9, True, tag) if advance else 0) | 1 << NODE

        future = 0
        while to_do:
            n = lowest_bit(to_do)
            full_below = full or n < _SECOND or level - 1 <= status[FULL_LEVEL]
            if n == NODE:
                for corner in (0, 1, 3, 4):
                    expect(s, _two_by_two(frames, at + corner, 3))
                for k, corner in enumerate((0, 1, 3, 4)):
                    poke(frames, at + _SECOND + k, join(s, _two_by_two(frames, at + corner, 3)))
                to_do = _recall_all(s, frames, at + _SECOND, 4, full_below, tag) << _SECOND
                continue
            square = peek(frames, at + n)
            future = _recall(s, square, full_below, tag)
            if future == UNKNOWN:
                if level - 1 > BLOCK_LEVEL:
                    break
                generations = 16 if full_below else status[BLOCK_STEPS]
                future = _block_future(s, quarters(s, square), generations, block, rule)
                _remember(s, square, full_below, tag, future)
                cost += tuning.BLOCK_COST
            poke(frames, at + n, future)
            to_do &= to_do - 1
        poke(progress, PROGRESS * level + TO_DO, to_do)

        if future == UNKNOWN:
            level -= 1
            poke(frames, FRAME * level + NODE, square)
            poke(progress, PROGRESS * level + TO_DO, UNOPENED)
            poke(progress, PROGRESS * level + IS_FULL, full_below)
        else:
            future = join(s, _two_by_two(frames, at + _SECOND, 2))
            _remember(s, peek(frames, at + NODE), full, tag, future)
            level += 1
            to_do = peek(progress, PROGRESS * level + TO_DO)
            poke(frames, FRAME * level + lowest_bit(to_do), future)
            poke(progress, PROGRESS * level + TO_DO, to_do & to_do - 1)
    status[LEVEL], status[COST] = level, cost
    return bool(level > status[TOP])
