"""`load` and `loads`: a file as a `Board` or a `Universe`."""

import os

from ._board import Board
from ._convert import checks
from ._files import reading
from ._files.source import Source
from ._handle import handle
from ._patterns.on_plane import ENGINES
from ._universe import Universe


def load(
    path: str | os.PathLike[str], *, engine: str = "auto", max_memory: int | None = None
) -> Board | Universe:
    """Read a pattern file in any supported format, whatever its suffix.

    Bounded content (a :T or :P rule, PBM, .npy, JSON or a 0/1 grid) gives a `Board`. All else gives
    a `Universe`, with this `engine` and `max_memory`. Bad content raises `PatternError`.
    """
    return _load(Source.of_path(path), engine, max_memory)


def loads(
    text: str | bytes, *, engine: str = "auto", max_memory: int | None = None
) -> Board | Universe:
    """Like `load`, given a file's content."""
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"text must be str or bytes, not {type(text).__name__}")
    data = text.encode(errors="replace") if isinstance(text, str) else bytes(text)
    return _load(Source("<text>", data), engine, max_memory)


def _load(source: Source, engine: str, max_memory: int | None) -> Board | Universe:
    checks.choice(engine, "engine", ENGINES)
    pattern = reading.read(source).blueprint.build(engine, max_memory)
    return handle(Board, pattern) if pattern.edges else handle(Universe, pattern)
