"""What `run` writes: checking the flags for it before the work, and writing the result after."""

import itertools
import sys
from argparse import Namespace

from fastlife._files import saving
from fastlife._files.disk import atomic, output
from fastlife._files.graphics import animation
from fastlife._files.graphics.animation import Animation
from fastlife._files.graphics.pictures import Camera
from fastlife._mpi.world import World
from fastlife._mpi.writing import save_collectively
from fastlife._patterns.pattern import Pattern


def is_piped(arguments: Namespace) -> bool:
    """Whether the result goes to standard output."""
    return arguments.output == "-"


def result_format(arguments: Namespace) -> str | None:
    """The suffix that names the format of the result, or None if no result is to be written."""
    if is_piped(arguments):
        return saving.named(arguments.format or "rle")
    if arguments.format is not None:
        raise ValueError("--format is for -o -; a file's format is that of its suffix")
    if arguments.output is None:
        return None
    suffix, _ = saving.format_of(arguments.output)
    return suffix


def camera_of(arguments: Namespace) -> Camera:
    """The window and the scale of a picture."""
    return Camera.checked(arguments.window, arguments.scale)


def check(arguments: Namespace) -> None:
    """Find a bad flag or path now, and not after hours of work."""
    _check_flags(arguments)
    paths = _output_paths(arguments)
    _check_distinct(arguments, paths)
    if arguments.series is not None:
        output.check_table(arguments.series)
    for path in paths.values():
        atomic.check_writable(path)
        atomic.remove_drafts(path)


def _check_flags(arguments: Namespace) -> None:
    suffix = result_format(arguments)
    saving.check_camera(suffix or "a run with no -o", camera_of(arguments))
    if is_piped(arguments) and suffix in saving.BINARY and sys.stdout.isatty():
        raise ValueError(f"{suffix} is not text, so it is not written to a terminal")
    if arguments.activity and arguments.series is None:
        raise ValueError("--activity adds a column to --series, which is not given")
    if suffix == ".gif":
        if arguments.checkpoint:
            raise ValueError("a GIF cannot be resumed, so it cannot be made with --checkpoint")
        # These two raise if there would be too many frames, or if the frame rate is out of range.
        animation.interval(arguments.generations, arguments.every)
        animation.frame_milliseconds(arguments.fps)
    elif arguments.fps is not None:
        raise ValueError("--fps is for a GIF")


def _output_paths(arguments: Namespace) -> dict[str, str]:
    """Each flag that names a file to write, with that file."""
    paths = {
        "-o": None if is_piped(arguments) else arguments.output,
        "--series": arguments.series,
        "--checkpoint": arguments.checkpoint,
    }
    return {flag: path for flag, path in paths.items() if path is not None}


def _check_distinct(arguments: Namespace, outputs: dict[str, str]) -> None:
    files = outputs if arguments.file is None else {"the input": arguments.file} | outputs
    for earlier, later in itertools.combinations(files, 2):
        # The result may replace the input, unless a resumed run would need that again.
        if (earlier, later) == ("the input", "-o") and not arguments.checkpoint:
            continue
        if atomic.same_file(files[later], files[earlier]):
            raise ValueError(
                f"{later} and {earlier} must be different files, but both are {files[later]}"
            )


def write_result(
    pattern: Pattern, gif: Animation | None, arguments: Namespace, comm: World
) -> None:
    """Write the final pattern or the animation, if -o asks for it. This is collective."""
    suffix = result_format(arguments)
    if suffix is None:
        return
    camera = camera_of(arguments)

    def write_to_standard_output() -> None:
        write = gif.write if gif else saving.writer(pattern, suffix, camera)
        write(sys.stdout.buffer)
        sys.stdout.buffer.flush()

    if is_piped(arguments):
        pattern.lead(write_to_standard_output)
    elif gif:
        comm.from_root(lambda: gif.save(arguments.output))
    elif camera.window or camera.scale:
        pattern.lead(lambda: saving.save(pattern, arguments.output, camera=camera))
    else:
        save_collectively(comm, pattern, arguments.output)
