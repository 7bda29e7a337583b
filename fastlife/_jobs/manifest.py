"""`manifest.json`, the file that says which job a folder holds.

    format          "fastlife-sweep" or "fastlife-census"
    version         the version of the folder's format
    parameters      the job's parameters as they stand
    earlier         its parameters before each time that it grew, oldest first
    first_version   the version in which the folder was started

Every stage is kept, because the stages decide how the runs were cut into chunks.
"""

import inspect
import itertools
import json
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from fastlife._convert.checks import known_version
from fastlife._files.disk import atomic

from .design import D, Design

NAME = "manifest.json"


@dataclass(frozen=True)
class Manifest(Generic[D]):
    """The contents of the file."""

    stages: list[D]  # oldest first; each includes the runs of the one before
    first_version: int  # decides how the first stage is cut into chunks
    version: int

    @classmethod
    def parse(cls, text: bytes, kind: type[D]) -> "Manifest[D]":
        """Read a manifest of any version so far. Raises unless it is for this kind of job."""
        fields = _parse_json(text)
        if fields.get("format") != _format_name(kind):
            raise ValueError(f"its format is not {_format_name(kind)!r}")
        known_version(fields.get("version"), kind.VERSION, "it")
        if fields["version"] == 1:
            fields.setdefault("earlier", [])
            fields["first_version"] = 1
        known_version(fields.get("first_version"), kind.VERSION, "its first stage")
        if not isinstance(fields.get("earlier"), list):
            raise ValueError("it has no list of earlier parameters")

        stored_stages = [*fields["earlier"], fields.get("parameters")]
        stages = [_parse_stage(stage, kind) for stage in stored_stages]
        if not all(new.includes(old) for old, new in itertools.pairwise(stages)):
            raise ValueError(f"its parameters leave out {kind.UNITS} that it had earlier")
        return cls(stages, fields["first_version"], fields["version"])

    def write(self, path: Path) -> None:
        """Replace the file."""
        *earlier, latest = self.stages
        fields = {
            "format": _format_name(type(latest)),
            "version": latest.version,
            "parameters": latest.described,
            "earlier": [stage.described for stage in earlier],
            "first_version": self.first_version,
        }
        atomic.remove_drafts(path)
        with atomic.replacing(path) as file:
            file.write(json.dumps(fields, indent=1).encode() + b"\n")


def is_of_kind(folder: atomic.StrPath, kind: type[Design]) -> bool:
    """Whether a folder has a manifest that names this kind of job. Nothing else is checked."""
    try:
        fields = _parse_json(Path(folder, NAME).read_bytes())
    except (OSError, ValueError):
        return False
    return fields.get("format") == _format_name(kind)


def _format_name(kind: type[Design]) -> str:
    return f"fastlife-{kind.NOUN}"


def _parse_json(text: bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    return value if isinstance(value, dict) else {}


def _parse_stage(stored: object, kind: type[D]) -> D:
    if not isinstance(stored, dict):
        raise ValueError("it has no parameters")
    parameters = inspect.signature(kind.checked).parameters
    if unknown := stored.keys() - parameters.keys():
        raise ValueError(f"it has an unknown parameter {reprlib.repr(min(unknown))}")
    _require(stored, [name for name, each in parameters.items() if each.default is each.empty])
    stage: D = kind.checked(**stored)
    _require(stored, stage.described)  # so that no default stands in for a lost parameter
    return stage


def _require(stored: dict[str, Any], names: Iterable[str]) -> None:
    if lacking := set(names) - stored.keys():
        raise ValueError(f"it lacks the parameter {min(lacking)!r}")
