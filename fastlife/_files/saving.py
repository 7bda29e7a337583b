"""`save`: pick a writer by suffix."""

import os
from collections.abc import Callable

from .._universe import Universe
from . import atomic, dense, drawings, macrocell, output, pbm, pictures, rle
from .golly import Pattern

_WRITERS: dict[str, Callable[..., None]] = {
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


def format_of(path: atomic.StrPath, default: str | None = None) -> tuple[str, bool]:
    """The suffix that names a path's format, and whether it is gzipped."""
    suffix, gzipped = output.suffix_of(path)
    if not (known := suffix if suffix in _WRITERS else default):
        raise ValueError(
            f"cannot tell which format to write to {os.fsdecode(path)}: "
            f"the name must end in {', '.join(_WRITERS)}, perhaps followed by .gz"
        )
    return known, gzipped


def checkpoint_format(pattern: Pattern) -> str:
    """The one format in which a pattern's checkpoints are written."""
    return ".mc" if isinstance(pattern, Universe) else ".pbm"


def save(pattern: Pattern, path: atomic.StrPath, run: dict[str, str] | None = None) -> None:
    """Write a board or universe; with a `run`, as that run's checkpoint."""
    suffix, _ = format_of(path, checkpoint_format(pattern) if run else None)
    if not isinstance(pattern, Universe) and 0 in pattern.shape and suffix not in (".npy", ".pbm"):
        raise ValueError(f"a {suffix} file cannot hold a board of shape {pattern.shape}")
    options = {"run": run} if run else {}
    with output.replacing(path) as file:
        _WRITERS[suffix](pattern, file, **options)
