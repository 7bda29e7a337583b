"""Life, as plainly as it can be written. Every engine answers to this; it imports none of them.

A world is a set of live (row, column) cells. A rule is a string like "B3/S23", "B2-a/S12",
"B2/S34H" or "MAP" and 86 characters, and stands for a table of what each 3 × 3 square gives.
"""

import base64
import functools
import itertools
import re
from collections import Counter

import numpy as np

LIFE = "B3/S23"
NINE = list(itertools.product((-1, 0, 1), repeat=2))
COUNTED = {"": "OOO O.O OOO", "V": ".O. O.O .O.", "H": "OO. O.O .OO"}
# Hensel's letters, each with one example of its neighbours, clockwise from the north-west.
LETTERS = {
    1: "c0 e1",
    2: "a01 c02 e13 i15 k03 n04",
    3: "a017 c026 e137 i012 j013 k035 n016 q014 r015 y025",
    4: "a0127 c0246 e1357 i0156 j0135 k0136 n0126 q0147 r0137 t0125 w0134 y0146 z0145",
}
CLOCKWISE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


def letter(neighbours):
    """Hensel's letter for some live neighbours."""
    ring = {
        n for n, place in enumerate(CLOCKWISE) if (place in neighbours) == (len(neighbours) < 5)
    }
    forms = [{(turn + way * n) % 8 for n in ring} for turn in (0, 2, 4, 6) for way in (1, -1)]
    examples = LETTERS.get(len(ring), "").split()
    return "".join(example[0] for example in examples if set(map(int, example[1:])) in forms)


@functools.cache
def table(rule):
    """The outcome of each square, by its cells in reading order as a binary number."""
    if rule.startswith("MAP"):
        return np.unpackbits(np.frombuffer(base64.b64decode(rule[3:] + "=="), np.uint8))
    birth, survival, suffix = re.fullmatch("B(.*)/S(.*?)([VH]?)", rule).groups()
    outcomes = []
    counted = moved(picture(COUNTED[suffix]), -1, -1)
    for square in itertools.product((0, 1), repeat=9):
        live = {place for place, cell in zip(NINE, square, strict=True) if cell} & counted
        term = re.search(f"{len(live)}(-?)([a-z]*)", survival if square[4] else birth)
        outcomes.append(bool(term) and (not term[2] or (letter(live) in term[2]) != bool(term[1])))
    return np.array(outcomes, np.uint8)


def next_world(world, rule=LIFE):
    """The next generation on the infinite plane."""
    squares = Counter()
    outcomes = table(rule).tolist()
    for n, (down, across) in enumerate(NINE):
        for r, c in world:
            squares[r - down, c - across] += 256 >> n
    return {cell for cell, square in squares.items() if outcomes[square]}


PADDING = {
    "dead": {"mode": "constant"},
    "alive": {"mode": "constant", "constant_values": 1},
    "wrap": {"mode": "wrap"},
    "reflect": {"mode": "symmetric"},
    "mirror": {"mode": "reflect"},
}


def outside(y, x, grid):
    """The cell that one of Golly's twisted grids shows at a place next to it."""
    kind, *sides = re.fullmatch(r":(.)(\d+)(\*?)([-+]\d+)?,?(\d*)(\*?)([-+]\d+)?", grid).groups("0")
    w = int(sides[0])
    h = int(sides[3] or sides[0])
    along = int(sides[2])
    down = int(sides[5])
    qy = y // h
    qx = x // w
    if kind == "S":
        y = min(max(y, 0), h - 1)
        x = min(max(x, 0), w - 1)
        return (y, x) if qy and qx else (x, y)
    if kind == "T":
        return (y + down * qx) % h, (x + along * qy) % w
    if qy and (kind == "C" or sides[1]):
        x = w - 1 - x - (along and w % 2 == 0)
    if qx and (kind == "C" or not sides[1]):
        y = h - 1 - y - (down and h % 2 == 0)
    return y % h, x % w


def padded(board, boundary):
    """A board with the cells just outside it."""
    height, width = board.shape
    boundary = f":K{width}*,{height}" if boundary == "klein" else boundary
    if boundary[0] != ":":
        pair = boundary.split(",") if isinstance(boundary, str) else boundary
        board = np.pad(board, [(1, 1), (0, 0)], **PADDING[pair[0]])
        return np.pad(board, [(0, 0), (1, 1)], **PADDING[pair[-1]])
    cells = np.pad(board, 1)
    for y, x in np.argwhere(np.pad(np.zeros_like(board), 1, constant_values=1)).tolist():
        cells[y, x] = board[outside(y - 1, x - 1, boundary)]
    return cells


def next_board(board, rule=LIFE, boundary="dead"):
    """The next generation of a bounded board."""
    (height, width) = board.shape
    cells = padded(board, boundary).astype(np.uint16)
    nine = (cells[1 + r : 1 + r + height, 1 + c : 1 + c + width] for r, c in NINE)
    return table(rule)[sum(cell * (256 >> n) for n, cell in enumerate(nine))]


def world_after(world, generations, rule=LIFE):
    """A later generation of the infinite plane."""
    world = set(world)
    for _ in range(generations):
        world = next_world(world, rule)
    return world


def board_after(board, generations=1, rule=LIFE, boundary="dead"):
    """A later generation of a bounded board."""
    board = (np.asarray(board) != 0).astype(np.uint8)
    for _ in range(generations):
        board = next_board(board, rule, boundary)
    return board


def fate(board, cap, rule=LIFE, boundary="dead"):
    """(settled, lifetime, period, population), by remembering every state."""
    board = board_after(board, 0)
    seen = {}
    for generation in range(cap + 1):
        first = seen.setdefault(board.tobytes(), generation)
        if first < generation:
            return True, first, generation - first, int(board.sum())
        if generation < cap:
            board = next_board(board, rule, boundary)
    return False, -1, -1, int(board.sum())


def picture(text):
    """The world drawn in `text`, with rows apart by white space and `O` for a live cell."""
    rows = enumerate(text.split())
    return {(r, c) for r, row in rows for c, mark in enumerate(row) if mark == "O"}


def moved(world, down, across):
    """The same world, somewhere else."""
    return {(r + down, c + across) for r, c in world}


def cornered(world):
    """The same world, with its top row and its left column at 0."""
    return moved(world, *(-min(axis) for axis in zip(*world, strict=True)))


def cycle(world, rule=LIFE):
    """The generations of one period of a world that comes back, perhaps elsewhere."""
    worlds = [world]
    while cornered(world := next_world(world, rule)) != cornered(worlds[0]):
        worlds.append(world)
    return worlds


def apgcode(world, rule=LIFE):
    """Catagolue's name for a small world that comes back, under an isotropic rule."""
    worlds = cycle(world, rule)
    bodies = []
    digits = "0123456789abcdefghijklmnopqrstuvwxyz"
    for phase, swap, down, across in itertools.product(worlds, (1, -1), (1, -1), (1, -1)):
        cells = cornered({(down * r, across * c)[::swap] for r, c in phase})
        strips = [
            "".join(
                digits[sum(((top + n, column) in cells) << n for n in range(5))]
                for column in range(max(c for _, c in cells) + 1)
            ).rstrip("0")
            for top in range(0, max(cells)[0] + 1, 5)
        ]
        body = "z".join(strips)
        for run in range(39, 1, -1):
            body = re.sub(
                f"(?<!y)0{{{run}}}", {2: "w", 3: "x"}.get(run, "y" + digits[run - 4]), body
            )
        bodies.append(body)
    kind = "s" if len(worlds) == 1 else "p"
    kind = kind if next_world(worlds[-1], rule) == world else "q"
    body = min(bodies, key=lambda body: (len(body), body))
    return f"x{kind}{len(world) if kind == 's' else len(worlds)}_{body}"


GLIDER = picture(".O. ..O OOO")
R_PENTOMINO = picture(".OO OO. .O.")
ACORN = picture(".O..... ...O... OO..OOO")
