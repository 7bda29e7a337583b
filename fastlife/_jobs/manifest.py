"""`manifest.json`: a job's parameters, and those that it had before it grew."""

import inspect
import itertools
import json
import reprlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from fastlife._convert.checks import known_version
from fastlife._files import atomic

from .design import D, Design

NAME = "manifest.json"


def format_of(kind: type[Design]) -> str:
    """How a manifest names a kind of job."""
    return f"fastlife-{kind.NOUN}"


def _loaded(text: bytes) -> dict[str, Any]:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    return stored if isinstance(stored, dict) else {}


def names(folder: atomic.StrPath, kind: type[Design]) -> bool:
    """Whether a folder says that it holds some kind of job."""
    try:
        return _loaded(Path(folder, NAME).read_bytes()).get("format") == format_of(kind)
    except (OSError, ValueError):
        return False


@dataclass(frozen=True)
class Manifest(Generic[D]):
    """What the file says."""

    stages: list[D]  # each holds the one before
    first_version: int  # which decides how the first is cut into chunks
    version: int

    @classmethod
    def parse(cls, text: bytes, kind: type[D]) -> "Manifest[D]":
        """A manifest of any version."""
        if (stored := _loaded(text)).get("format") != format_of(kind):
            raise ValueError(f"its format is not {format_of(kind)!r}")
        known_version(stored.get("version"), kind.VERSION, "it")
        if stored["version"] == 1:
            stored = {"earlier": []} | stored | {"first_version": 1}
        known_version(stored.get("first_version"), kind.VERSION, "its first stage")
        if not isinstance(stored.get("earlier"), list):
            raise ValueError("it has no list of earlier parameters")
        stages = [_design(stage, kind) for stage in (*stored["earlier"], stored.get("parameters"))]
        if not all(new.holds(old) for old, new in itertools.pairwise(stages)):
            raise ValueError(f"its parameters leave out {kind.UNITS} that it had earlier")
        return cls(stages, stored["first_version"], stored["version"])

    def write(self, path: Path) -> None:
        """Replace the file, with the present version."""
        *earlier, parameters = (design.described for design in self.stages)
        kind = type(self.stages[0])
        stored = {"format": format_of(kind), "version": kind.VERSION, "parameters": parameters}
        stored |= {"earlier": earlier, "first_version": self.first_version}
        atomic.remove_drafts(path)
        with atomic.replacing(path) as file:
            file.write(json.dumps(stored, indent=1).encode() + b"\n")


def _design(parameters: object, kind: type[D]) -> D:
    wanted = inspect.signature(kind.checked).parameters
    if not isinstance(parameters, dict):
        raise ValueError("it has no parameters")
    for name in sorted(parameters.keys() ^ wanted.keys()):
        fault = "lacks the" if name in wanted else "has an unknown"
        raise ValueError(f"it {fault} parameter {reprlib.repr(name)}")
    return kind.checked(**parameters)
