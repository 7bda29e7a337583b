"""Two older programs' spellings of RLE: MCell's and David Bell's dblife."""

import re

from fastlife._files import rle
from fastlife._files.content import Content, placed
from fastlife._files.golly import Setting, grid_corner, parse_setting
from fastlife._files.source import Malformed, Source, lines, on_line, quoted


def read_mcell(text: str, source: Source, skipped: int) -> Content:
    """Read the lines after `#MCell`."""
    fields: dict[str, tuple[int, str]] = {}
    body: list[str] = []
    for number, line in lines(text):
        tag, _, value = line.partition(" ")
        if tag.upper() == "#L":
            body += [""] * (number - len(body) - 1) + [value]
        elif line[0] == "#":
            fields[tag[1:].upper()] = number, value.strip()
        elif number > skipped:
            raise Malformed(f"MCell's lines start with '#', unlike {quoted(line)}", number)
    number, game = fields.get("GAME", (0, "Life"))
    if game.lower() != "life":
        raise Malformed(f"unsupported rule: MCell's game {quoted(game)} is not Life", number)
    number, rule = fields.get("RULE", (0, "23/3"))
    with on_line(number):
        setting = parse_setting(rule, source)
    if "BOARD" in fields:
        number, size = fields["BOARD"]
        if not (sides := re.fullmatch(r"([0-9]+)\s*x\s*([0-9]+)", size)):
            raise Malformed(f"expected a size like 60x40, not {quoted(size)}", number)
        kind = "P" if fields.get("WRAP", (0, "0"))[1] == "0" else "T"
        with on_line(number):
            setting = parse_setting(f"{setting.rule}:{kind}{sides[1]},{sides[2]}", source)
    cells, covered = rle.decode("\n".join(body), 1, False)
    if setting.grid and covered:
        cells = cells.moved(*grid_corner(covered))
    return Content("MCell", placed(cells, setting, 0, source))


def read_dblife(text: str, source: Source, skipped: int) -> Content:
    """Read rows of `.` and `O` with counts. A command above them only moves the whole pattern."""
    body: list[str] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line, begun = raw.strip(), any(body[-1:])
        if number <= skipped or line.startswith("!") or (line.endswith("@!") and not begun):
            body.append(" " * begun)
        elif re.fullmatch(r"[0-9.O*o]*(?<![0-9])", line):
            body.append(line.replace("O", "o").replace("*", "o") + "$" * bool(line or begun))
        else:
            raise Malformed(f"dblife's commands are not supported: {quoted(line)}", number)
    cells, _ = rle.decode("\n".join(body), 1, False)
    return Content("dblife", placed(cells, Setting(), 0, source))
