"""`fastlife watch`."""

import shutil
import sys
import time
from argparse import Namespace

from fastlife._convert import coordinates
from fastlife._files import pictures
from fastlife._model.formatting import brief
from fastlife._mpi.world import World

from .start import first_spec, open_source, realise
from .terminal import half_blocks

_FRAME_SECONDS = 1 / 20
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l", "\x1b[?25h\x1b[?1049l"  # the other screen, no cursor
_HOME, _CLEAR_LINE, _CLEAR_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"


def watch(arguments: Namespace, world: World) -> None:
    """Animate a pattern. The view grows with it, and zooms out when it has to."""
    spec = first_spec(arguments, open_source(arguments, world), world)
    if not sys.stdout.isatty():
        raise ValueError("watch needs a terminal; to make an animation, use: run -o FILE.gif")
    pattern = realise(spec, arguments, world)
    box = pictures.framing(pattern)
    last = None if arguments.n is None else pattern.generation + arguments.n
    try:
        sys.stdout.write(_ENTER)
        while True:
            due, population = time.monotonic() + _FRAME_SECONDS, pattern.count()
            box = coordinates.union(box, pictures.framing(pattern)) if population else box
            columns, rows = shutil.get_terminal_size()
            view = pictures.view_of(pattern, box, 2 * max(1, rows - 1), max(2, columns - 1))
            status = (
                f"generation {brief(pattern.generation)}  population {brief(population)}  "
                f"scale 1:{brief(1 << view.level)}  Ctrl-C stops"
            )
            screen = [status[: columns - 1], *half_blocks(pattern, view)]
            sys.stdout.write(_HOME + f"{_CLEAR_LINE}\n".join(screen) + _CLEAR_BELOW)
            sys.stdout.flush()
            if pattern.generation == last:
                break
            left = (
                arguments.every if last is None else min(arguments.every, last - pattern.generation)
            )
            pattern.step(left, arguments.threads)
            time.sleep(max(0, due - time.monotonic()))
    finally:
        sys.stdout.write(_LEAVE)
        sys.stdout.flush()
