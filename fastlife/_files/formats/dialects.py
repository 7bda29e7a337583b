"""Two older programs' spellings of RLE: MCell's, and that of David Bell's dblife.

Each is rewritten as an RLE body with the same line numbers, so that errors name the right line.
"""

import re

from fastlife._files.content import Content, spec_of_cells
from fastlife._files.golly import Setting, grid_corner, parse_setting
from fastlife._files.source import Line, Malformed, Source, lines, on_line, quoted

from . import rle

_MCELL_DEFAULTS = {"GAME": Line(0, "Life"), "RULE": Line(0, "23/3"), "WRAP": Line(0, "0")}
_MCELL_SIZE = re.compile(r"(?P<width>[0-9]+)\s*x\s*(?P<height>[0-9]+)")
_DBLIFE_ROW = re.compile(r"[0-9.O*o]*(?<![0-9])")


def read_mcell(text: str, source: Source, skipped: int) -> Content:
    """Read the lines after `#MCell`. Each is a tag and a value, and the tag `#L` has the cells."""
    fields = dict(_MCELL_DEFAULTS)
    body: list[str] = []
    for number, line in lines(text):
        tag, _, value = line.partition(" ")
        if tag.upper() == "#L":
            body += [""] * (number - 1 - len(body))
            body.append(value)
        elif line.startswith("#"):
            fields[tag[1:].upper()] = Line(number, value.strip())
        elif number > skipped:
            raise Malformed(f"MCell's lines start with '#', unlike {quoted(line)}", number)

    setting = _mcell_setting(fields, source)
    cells, shape = rle.decode("\n".join(body))
    if setting.grid and shape:
        cells = cells.moved(*grid_corner(shape))
    return Content("MCell", spec_of_cells(cells, source, setting))


def _mcell_setting(fields: dict[str, Line], source: Source) -> Setting:
    game = fields["GAME"]
    if game.text.lower() != "life":
        cause = f"unsupported rule: MCell's game {quoted(game.text)} is not Life"
        raise Malformed(cause, game.number)
    with on_line(fields["RULE"].number):
        setting = parse_setting(fields["RULE"].text, source)
    if "BOARD" not in fields:
        return setting

    board = fields["BOARD"]
    with on_line(board.number):
        size = _MCELL_SIZE.fullmatch(board.text)
        if not size:
            raise ValueError(f"expected a size like 60x40, not {quoted(board.text)}")
        topology = "P" if fields["WRAP"].text == "0" else "T"
        return parse_setting(f"{setting.rule}:{topology}{size['width']},{size['height']}", source)


def read_dblife(text: str, source: Source, skipped: int) -> Content:
    """Read rows of `.` and `O` with counts, a row to a line.

    A command above the rows, such as `3k1h@!`, only moves the whole pattern, so it is ignored.
    """
    body = []
    has_begun = False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        is_opening_command = line.endswith("@!") and not has_begun
        if number <= skipped or line.startswith("!") or is_opening_command:
            body.append("")
        elif not _DBLIFE_ROW.fullmatch(line):
            raise Malformed(f"dblife's commands are not supported: {quoted(line)}", number)
        elif line or has_begun:
            has_begun = True
            body.append(line.replace("O", "o").replace("*", "o") + "$")
        else:
            body.append("")
    cells, _ = rle.decode("\n".join(body))
    return Content("dblife", spec_of_cells(cells, source))
