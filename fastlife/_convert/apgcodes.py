"""The body of an apgcode, in extended Wechsler format.

A pattern is cut into strips five rows high. Each column of a strip is one base-32 digit, with its
top cell in the lowest bit, and "z" ends a strip. Runs of empty columns are shortened: "w" is two,
"x" is three, and "y" is four more than the base-36 digit that follows it.
"""

import re

import numpy as np

from fastlife._model.aliases import Ints

CODE = re.compile(r"x[spq][0-9]+_[0-9a-z]+")
_WITHOUT_CELLS = re.compile(r"ov_[spq][0-9]+|yl[0-9]+_[0-9]+_[0-9]+_[0-9a-f]{32}")

_STRIP_ROWS = 5
_LONGEST_RUN = 39  # of empty columns, which is "yz"
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_AS_DIGITS = bytes.maketrans(bytes(range(36)), _DIGITS.encode())


def is_one(text: str) -> bool:
    """Whether some text is an apgcode, even one without cells."""
    return bool(CODE.fullmatch(text) or _WITHOUT_CELLS.fullmatch(text))


def _empty_columns(run: re.Match[str]) -> str:
    """The short spelling of a run of zeros."""
    longest_runs, rest = divmod(len(run[0]) - 1, _LONGEST_RUN)
    length = rest + 1
    last = "0wx"[length - 1] if length < 4 else "y" + _DIGITS[length - 4]
    return "yz" * longest_runs + last


def encode(rows: Ints, columns: Ints) -> str:
    """The body for some cells, as they lie."""
    strips, bits = np.divmod(rows - rows.min(), _STRIP_ROWS)
    columns = columns - columns.min()
    width = int(columns.max()) + 2  # with room for the "z"
    digits = np.bincount(strips * width + columns, 1 << bits).astype(np.uint8)
    digits[width - 1 :: width] = _DIGITS.index("z")
    padded = digits.tobytes().translate(_AS_DIGITS).decode()
    text = "z".join(strip.rstrip("0") for strip in padded.split("z"))
    return re.sub("00+", _empty_columns, text)


def decode(code: str) -> list[tuple[int, int]]:
    """The (row, column) of the cells of a `CODE`."""
    prefix, _, body = code.partition("_")
    cells = []
    top = 0
    column = 0
    for symbol in re.findall("y.?|.", body):
        value = _DIGITS.index(symbol[-1])
        if symbol == "y":
            raise ValueError("an apgcode cannot end in 'y', which starts a run of empty columns")
        if symbol == "z":
            top += _STRIP_ROWS
            column = 0
        elif symbol.startswith("y"):
            column += 4 + value
        elif symbol in ("w", "x"):
            column += 2 if symbol == "w" else 3
        else:
            cells += [(top + bit, column) for bit in range(_STRIP_ROWS) if (value >> bit) & 1]
            column += 1
    if prefix.startswith("xs") and prefix != f"xs{len(cells)}":
        raise ValueError(f"the apgcode has {len(cells)} cells, which is not what its prefix says")
    return cells
