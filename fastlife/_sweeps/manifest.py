"""`manifest.json`: a sweep's parameters, and those that it had before it grew."""

import inspect
import itertools
import json
import reprlib
from pathlib import Path
from typing import NamedTuple

from fastlife._convert.checks import known_version
from fastlife._files import atomic

from .design import Design

FORMAT, VERSION = "fastlife-sweep", 2


class Manifest(NamedTuple):
    """What the file says."""

    stages: list[Design]  # each holds the one before
    first_version: int = VERSION  # which decides how the first is cut into chunks
    version: int = VERSION

    @classmethod
    def parse(cls, text: bytes) -> "Manifest":
        """A manifest of any version."""
        try:
            stored = json.loads(text)
        except (ValueError, RecursionError):
            raise ValueError("it is not valid JSON") from None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(f"its format is not {FORMAT!r}")
        known_version(stored.get("version"), VERSION, "it")
        if stored["version"] == 1:
            stored |= {"earlier": [], "first_version": 1}
        known_version(stored.get("first_version"), VERSION, "its first stage")
        if not isinstance(stored.get("earlier"), list):
            raise ValueError("it has no list of earlier parameters")
        stages = list(map(_design, [*stored["earlier"], stored.get("parameters")]))
        if not all(new.holds(old) for old, new in itertools.pairwise(stages)):
            raise ValueError("its parameters leave out runs that it had earlier")
        return cls(stages, stored["first_version"], stored["version"])

    def write(self, path: Path) -> None:
        """Replace the file, with the present version."""
        *earlier, parameters = (design.described for design in self.stages)
        stored = {"format": FORMAT, "version": VERSION, "parameters": parameters}
        stored |= {"earlier": earlier, "first_version": self.first_version}
        atomic.remove_drafts(path)
        with atomic.replacing(path) as file:
            file.write(json.dumps(stored, indent=1).encode() + b"\n")


def _design(parameters: object) -> Design:
    wanted = inspect.signature(Design.checked).parameters
    if not isinstance(parameters, dict):
        raise ValueError("it has no parameters")
    for name in sorted(parameters.keys() ^ wanted.keys()):
        kind = "lacks the" if name in wanted else "has an unknown"
        raise ValueError(f"it {kind} parameter {reprlib.repr(name)}")
    return Design.checked(**parameters)
