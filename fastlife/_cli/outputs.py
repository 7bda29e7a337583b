"""What `run` writes: the flags for that, checked before the work, and its result."""

import itertools
import sys
from argparse import Namespace

from fastlife._files import animation, atomic, output, saving
from fastlife._files.animation import Animation
from fastlife._files.pictures import Camera
from fastlife._mpi.world import World
from fastlife._mpi.writing import save_together
from fastlife._patterns.pattern import Pattern

STANDARD_OUTPUT = "-"


def suffix_of(arguments: Namespace) -> str | None:
    """The format of the result, if it is wanted."""
    if arguments.o == STANDARD_OUTPUT:
        return saving.named(arguments.format or "rle")
    if arguments.format is not None:
        raise ValueError("--format is for -o -; a file's format is that of its suffix")
    return None if arguments.o is None else saving.format_of(arguments.o)[0]


def camera_of(arguments: Namespace) -> Camera:
    """What a picture is to show."""
    return Camera.checked(arguments.window, arguments.scale)


def check(arguments: Namespace) -> None:
    """Find a bad path or flag now, and not after the work."""
    suffix, piped = suffix_of(arguments), arguments.o == STANDARD_OUTPUT
    saving.check_camera(suffix or "a run with no -o", camera_of(arguments))
    if piped and suffix in saving.BINARY and sys.stdout.isatty():
        raise ValueError(f"{suffix} is not text, so it is not written to a terminal")
    if arguments.activity and arguments.series is None:
        raise ValueError("--activity adds a column to --series, which is not given")
    if suffix == ".gif":
        if arguments.checkpoint:
            raise ValueError("a GIF cannot be resumed, so it cannot be made with --checkpoint")
        animation.interval(arguments.n, arguments.every)
        animation.frame_milliseconds(arguments.fps)
    elif arguments.fps is not None:
        raise ValueError("--fps is for a GIF")
    flags = {
        "-o": None if piped else arguments.o,
        "--series": arguments.series,
        "--checkpoint": arguments.checkpoint,
    }
    outputs = [(flag, path) for flag, path in flags.items() if path is not None]
    inputs = [("the input", arguments.file)] * (arguments.file is not None)
    for (other, taken), (flag, path) in itertools.combinations(inputs + outputs, 2):
        if atomic.same_file(path, taken) and (arguments.checkpoint or flag != "-o"):
            raise ValueError(f"{flag} and {other} must be different files, but both are {path}")
    if arguments.series is not None:
        output.check_table(arguments.series)
    for _, path in outputs:
        atomic.check_writable(path)
        atomic.remove_drafts(path)


def write(pattern: Pattern, film: Animation | None, arguments: Namespace, world: World) -> None:
    """Write the result, if it is wanted."""
    suffix, camera = suffix_of(arguments), camera_of(arguments)

    def pipe() -> None:
        (film.write if film else saving.writer(pattern, str(suffix), camera))(sys.stdout.buffer)
        sys.stdout.buffer.flush()

    if arguments.o == STANDARD_OUTPUT:
        pattern.lead(pipe)
    elif film:
        world.from_root(lambda: film.save(arguments.o))
    elif any(camera):
        pattern.lead(lambda: saving.save(pattern, arguments.o, camera=camera))
    elif suffix:
        save_together(world, pattern, arguments.o)
