"""The body of an apgcode: strips five rows high, with a character for each column."""

import re

import numpy as np

from fastlife._model.aliases import Ints

CODE = re.compile(r"x[spq][0-9]+_[0-9a-z]+")
_WITHOUT_CELLS = re.compile(r"ov_[spq][0-9]+|yl[0-9]+_[0-9]+_[0-9]+_[0-9a-f]{32}")

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_AS_DIGITS = bytes.maketrans(bytes(range(36)), _DIGITS.encode())


def is_one(text: str) -> bool:
    """Whether some text is an apgcode, even one without cells."""
    return bool(CODE.fullmatch(text) or _WITHOUT_CELLS.fullmatch(text))


def _zeros(run: re.Match[str]) -> str:
    long, rest = divmod(len(run[0]) - 1, 39)
    return "yz" * long + ("0wx"[rest] if rest < 3 else "y" + _DIGITS[rest - 3])


def encode(rows: Ints, columns: Ints) -> str:
    """The body for some cells, as they lie."""
    (strips, bits), columns = np.divmod(rows - rows.min(), 5), columns - columns.min()
    width = int(columns.max()) + 2
    digits = np.bincount(strips * width + columns, 1 << bits).astype(np.uint8)
    digits[width - 1 :: width] = _DIGITS.index("z")
    text = "z".join(
        s.rstrip("0") for s in digits.tobytes().translate(_AS_DIGITS).decode().split("z")
    )
    return re.sub("00+", _zeros, text)


def decode(code: str) -> list[tuple[int, int]]:
    """The (row, column) of the cells of a `CODE`."""
    cells, top, column = [], 0, 0
    for symbol in re.findall("y.?|.", code.partition("_")[2]):
        value = _DIGITS.index(symbol[-1])
        if symbol == "y":
            raise ValueError("an apgcode cannot end in 'y', which starts a run of empty columns")
        if symbol == "z":
            top, column = top + 5, 0
        elif symbol[0] in "wxy":
            column += value + 4 if symbol[0] == "y" else value - 30
        else:
            cells += [(top + bit, column) for bit in range(5) if value >> bit & 1]
            column += 1
    if code[1] == "s" and code[2:].partition("_")[0] != str(len(cells)):
        raise ValueError(f"the apgcode has {len(cells)} cells, which is not what its prefix says")
    return cells
