"""`save`: pick a writer by suffix, and publish only what `load` would take."""

import functools
import io
import os
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from fastlife._convert import checks
from fastlife._model.errors import PatternError
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import Spec

from . import atomic, output, pbm, pictures, reading, rle
from .content import FREE_BLOCKS
from .formats import dense, macrocell
from .formats import plaintext as drawings
from .pictures import Camera
from .source import Malformed, Source, check_text

# A writer whose reader limits the cells returns the number of words of 64 in which they lie.
_WRITERS: dict[str, Callable[..., int | None]] = {
    ".rle": rle.write,
    ".cells": drawings.write_plaintext,
    ".lif": drawings.write_life_106,
    ".life": drawings.write_life_106,
    ".mc": macrocell.write,
    ".pbm": pbm.write,
    ".npy": dense.write_npy,
    ".json": dense.write_json,
    ".csv": dense.write_csv,
    ".png": pictures.write_png,
    ".gif": pictures.write_gif,
}
_PICTURES = (".png", ".gif")
BINARY = (".pbm", ".npy", *_PICTURES)
_WHOLE = Camera()


def format_of(path: atomic.StrPath, default: str | None = None) -> tuple[str, bool]:
    """The suffix that names a path's format, and whether it is gzipped."""
    suffix, gzipped = output.suffix_of(path)
    if not (known := suffix if suffix in _WRITERS else default):
        raise ValueError(
            f"cannot tell which format to write to {os.fsdecode(path)}: "
            f"the name must end in {', '.join(_WRITERS)}, perhaps followed by .gz"
        )
    return known, gzipped


def checkpoint_format(pattern: Pattern | Spec) -> str:
    """The one format in which a pattern's checkpoints are written."""
    return ".pbm" if pattern.edges else ".mc"


class _Text:
    """A file that counts what goes into it, and refuses more than any reader takes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size, self.lines = file, 0, 0

    def write(self, data: Any) -> None:
        octets = np.frombuffer(data, np.uint8)
        self.size += octets.size
        self.lines += int(np.count_nonzero(octets == ord("\n")))
        check_text(self.size, self.lines)
        self._file.write(data)


def _write_loadable(
    write: Callable[[Any], int | None], path: atomic.StrPath, file: BinaryIO
) -> None:
    with output.compressing(path, file) as stream:
        words = write(text := _Text(stream)) or 0
    if atomic.is_stream(path):
        return
    file.flush()
    if stream is not file:
        check_text(text.size, text.lines, file.tell())
    # Only a file that is tiny for its cells can pass the other limits, and that is quick to read.
    if 4 * words > FREE_BLOCKS + 2 * file.tell():
        reading.read(Source(file.name))


def named(format: object, *, text: bool = False) -> str:
    """The suffix of a format that is given by name."""
    names = [suffix[1:] for suffix in _WRITERS if not (text and suffix in BINARY)]
    return "." + checks.choice(
        format.lower().lstrip(".") if isinstance(format, str) else format, "format", names
    )


def check_camera(suffix: str, camera: Camera) -> None:
    """Refuse a window or a scale that would be ignored."""
    if camera != _WHOLE and suffix not in _PICTURES:
        raise ValueError(f"a window and a scale are for a picture (.png or .gif), not for {suffix}")


def writer(
    pattern: Pattern, suffix: str, camera: Camera = _WHOLE, **options: Any
) -> Callable[[Any], int | None]:
    """A function that writes a pattern to an open file."""
    check_camera(suffix, camera)
    if pattern.edges and 0 in pattern.shape and suffix not in (".npy", ".pbm"):
        raise ValueError(f"a {suffix} file cannot hold a board of shape {pattern.shape}")
    options |= {"camera": camera} if suffix in _PICTURES else {}
    return functools.partial(_WRITERS[suffix], pattern, **options)


def dumps(pattern: Pattern, format: object) -> str:
    """The text of a file."""
    writer(pattern, named(format, text=True))(_Text(file := io.BytesIO()))
    return file.getvalue().decode()


def save(
    pattern: Pattern,
    path: atomic.StrPath,
    run: dict[str, str] | None = None,
    camera: Camera = _WHOLE,
) -> None:
    """Write a board or universe; with a `run`, as that run's checkpoint."""
    suffix, gzipped = format_of(path, checkpoint_format(pattern) if run else None)
    write = writer(pattern, suffix, camera, **({"run": run} if run else {}))
    try:
        if suffix in BINARY:
            with output.replacing(path) as file:
                write(file)
        else:
            with atomic.replacing(path) as file:
                _write_loadable(write, path, file)
    except (Malformed, PatternError) as error:
        other = checkpoint_format(pattern)
        advice = f"save it as {other}" if other != suffix or gzipped else "pickle it"
        cause = str(error).rpartition(".tmp")[2].partition(": ")[2] or error
        raise ValueError(f"{os.fsdecode(path)} would not load again: {cause}; {advice}") from None
