"""`fastlife watch`: animate a pattern in the terminal.

Each character shows two squares, one above the other. A square is one cell at first. The view grows
with the pattern, and when that no longer fits, it zooms out so that a square covers many cells.
With more than two states, the squares are in colour.
"""

import itertools
import os
import shutil
import sys
import time
from argparse import Namespace

import numpy as np

from fastlife._convert import coordinates
from fastlife._files.graphics import colours, pictures
from fastlife._model.aliases import Box, Bytes
from fastlife._model.formatting import brief
from fastlife._mpi.world import World
from fastlife._patterns.pattern import Pattern

from .start import add_noise, build_pattern, initial_spec, open_source

_FRAME_SECONDS = 1 / 20

# The characters for live cells in neither square, the upper, the lower, and both.
_UNICODE_SQUARES = " ▀▄█"
_ASCII_SQUARES = " '.:"

# ANSI escape codes.
_ENTER_ALTERNATE_SCREEN = "\x1b[?1049h"
_LEAVE_ALTERNATE_SCREEN = "\x1b[?1049l"
_HIDE_CURSOR = "\x1b[?25l"
_SHOW_CURSOR = "\x1b[?25h"
_CURSOR_HOME = "\x1b[H"
_CLEAR_REST_OF_LINE = "\x1b[K"
_CLEAR_REST_OF_SCREEN = "\x1b[J"
_COLOURS = "\x1b[38;5;{};48;5;{}m"  # the foreground and the background
_PLAIN = "\x1b[0m"
_FIRST_IN_CUBE = 16  # of the 256 colours, those with six levels each of red, green and blue


def watch(arguments: Namespace, comm: World) -> None:
    """Animate until the last generation or Ctrl-C, and then restore the terminal."""
    spec = initial_spec(arguments, open_source(arguments, comm), comm)
    if not sys.stdout.isatty():
        raise ValueError("watch needs a terminal; to make an animation, use: run -o FILE.gif")
    pattern = build_pattern(spec, arguments.engine, comm)
    add_noise(pattern, arguments, pattern.generation)
    box = pictures.framing(pattern)
    try:
        sys.stdout.write(_ENTER_ALTERNATE_SCREEN + _HIDE_CURSOR)
        _animate(pattern, box, arguments)
    finally:
        sys.stdout.write(_PLAIN + _SHOW_CURSOR + _LEAVE_ALTERNATE_SCREEN)
        sys.stdout.flush()


def _animate(pattern: Pattern, box: Box, arguments: Namespace) -> None:
    remaining = arguments.generations  # None means for ever
    while True:
        next_frame_at = time.monotonic() + _FRAME_SECONDS
        population = pattern.count()
        if population:
            box = coordinates.union(box, pictures.framing(pattern))
        _draw_frame(pattern, box, population)
        if remaining == 0:
            return
        generations = arguments.every
        if remaining is not None:
            generations = min(generations, remaining)
            remaining -= generations
        pattern.step(generations, arguments.threads)
        time.sleep(max(0, next_frame_at - time.monotonic()))


def _draw_frame(pattern: Pattern, box: Box, population: int) -> None:
    terminal = shutil.get_terminal_size()
    lines = terminal.lines - 1  # the first is for the caption
    columns = terminal.columns - 1  # writing in the last could make the line wrap
    view = pictures.view_of(pattern, box, 2 * max(1, lines), max(2, columns))
    caption = (
        f"generation {brief(pattern.generation)}  population {brief(population)}  "
        f"scale 1:{brief(1 << view.level)}  Ctrl-C stops"
    )
    screen = f"{_CLEAR_REST_OF_LINE}\n".join([caption[:columns], *_as_text(pattern, view)])
    sys.stdout.write(_CURSOR_HOME + screen + _CLEAR_REST_OF_SCREEN)
    sys.stdout.flush()


def _as_text(pattern: Pattern, view: pictures.View) -> list[str]:
    has_unicode = "utf" in (sys.stdout.encoding or "").lower()
    family = pattern.rule.family
    if family and family.states > 2 and has_unicode and not os.environ.get("NO_COLOR"):
        return _in_colour(pictures.states_in(pattern, view), colours.palette(family))
    occupied = pictures.density(pattern, view) > 0
    if len(occupied) % 2:
        occupied = np.pad(occupied, ((0, 1), (0, 0)))  # one more row, at the bottom
    upper = occupied[0::2]
    lower = occupied[1::2]
    characters = np.array(list(_UNICODE_SQUARES if has_unicode else _ASCII_SQUARES), str)
    return ["".join(line) for line in characters[upper + 2 * lower]]


def _in_colour(states: Bytes, palette: Bytes) -> list[str]:
    """The upper square is a character's foreground, and the lower one its background."""
    codes = _FIRST_IN_CUBE + np.rint(palette / 255 * 5).astype(np.int64) @ [36, 6, 1]
    squares = codes[np.pad(states, ((0, len(states) % 2), (0, 0)))].tolist()
    lines = []
    for upper, lower in zip(squares[0::2], squares[1::2], strict=True):
        runs = itertools.groupby(zip(upper, lower, strict=True))
        text = (_COLOURS.format(*pair) + "▀" * len(list(run)) for pair, run in runs)
        lines.append("".join(text) + _PLAIN)
    return lines
