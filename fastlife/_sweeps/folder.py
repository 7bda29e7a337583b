"""A sweep on disk: `manifest.json`, and in `chunks/` a NumPy archive for each finished chunk."""

import hashlib
import inspect
import json
import os
import reprlib
from pathlib import Path

import numpy as np

from fastlife._convert.checks import known_version
from fastlife._files import atomic
from fastlife._model.aliases import Ints

from .design import Chunk, Design

FORMAT, VERSION = "fastlife-sweep", 1
COLUMNS = ("initial_population", "lifetime", "period", "population")


class Damaged(Exception):
    """A chunk's file is missing, or cannot be trusted."""


def _stored_design(text: bytes) -> Design:
    try:
        stored = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f"its format is not {FORMAT!r}")
    known_version(stored.get("version"), VERSION, "it")
    parameters, wanted = stored.get("parameters"), inspect.signature(Design.checked).parameters
    if not isinstance(parameters, dict):
        raise ValueError("it has no parameters")
    for name in sorted(parameters.keys() ^ wanted.keys()):
        kind = "lacks the" if name in wanted else "has an unknown"
        raise ValueError(f"it {kind} parameter {reprlib.repr(name)}")
    return Design.checked(**parameters)


class Folder:
    """An existing sweep."""

    def __init__(self, path: atomic.StrPath) -> None:
        self.path = Path(path)
        self._chunks = self.path / "chunks"
        manifest = self.path / "manifest.json"
        if not manifest.is_file():
            raise ValueError(f"{self.path} is not a sweep: it has no {manifest.name}")
        try:
            self.design = _stored_design(manifest.read_bytes())
        except (ValueError, TypeError) as error:
            raise ValueError(f"cannot read {manifest}: {error}") from None
        text = json.dumps(self.design.described, sort_keys=True)
        self._digest = hashlib.sha256(text.encode()).hexdigest()[:16]

    @classmethod
    def prepare(cls, path: atomic.StrPath, design: Design) -> "Folder":
        """Start a sweep, or check that the one already there has the same parameters."""
        root = Path(path)
        root.mkdir(parents=True, exist_ok=True)
        manifest = root / "manifest.json"
        if not (root / "chunks").exists() and not manifest.exists():
            with atomic.claimed(manifest, "another sweep"):
                if not manifest.exists():  # shards race here, and the first one decides
                    atomic.remove_drafts(manifest)
                    stored = {"format": FORMAT, "version": VERSION, "parameters": design.described}
                    with atomic.replacing(manifest) as file:
                        file.write(json.dumps(stored, indent=1).encode() + b"\n")
        folder = cls(root)
        differences = [
            f"{name} is {reprlib.repr(stored)} there, not {reprlib.repr(design.described[name])}"
            for name, stored in folder.design.described.items()
            if stored != design.described[name]
        ]
        if differences:
            raise ValueError(f"{root} holds a different sweep: {'; '.join(differences)}")
        folder._chunks.mkdir(exist_ok=True)
        return folder

    def protect(self, output: atomic.StrPath) -> None:
        """Refuse an output that would take the place of part of the sweep."""
        folders = os.path.dirname(os.path.realpath(output)), output
        if atomic.same_file(output, self.path / "manifest.json") or any(
            atomic.same_file(folder, self._chunks) for folder in folders
        ):
            raise ValueError(f"{os.fsdecode(output)} is part of the sweep; write somewhere else")

    def _identity(self, chunk: Chunk) -> str:
        return f"{self._digest} {chunk.name}"

    def write(self, chunk: Chunk, results: Ints) -> None:
        """Store a row for each of `COLUMNS`."""
        with atomic.replacing(self._chunks / chunk.name) as file:
            np.savez(file, identity=self._identity(chunk), results=_narrowed(results))

    def read(self, chunk: Chunk) -> Ints:
        """What `write` stored. The archive's own checksums guard it."""
        path = self._chunks / chunk.name
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:
                identity, results = str(archive["identity"]), archive["results"]
        except FileNotFoundError:
            raise Damaged(f"{path} is missing") from None
        except Exception as error:  # zip, zlib and NumPy each have errors of their own
            raise Damaged(f"{path} is damaged ({reprlib.repr(str(error))})") from None
        if identity != self._identity(chunk) or results.shape != (len(COLUMNS), len(chunk.runs)):
            raise Damaged(f"{path} is damaged (it holds other runs)")
        return np.asarray(results, np.int64)

    def problem(self, chunk: Chunk) -> str | None:
        """What is wrong with a chunk, if anything."""
        try:
            self.read(chunk)
        except Damaged as error:
            return str(error)
        return None

    def remove_drafts(self) -> None:
        """Delete what killed writers left."""
        atomic.remove_drafts_in(self._chunks)


def _narrowed(results: Ints) -> Ints:
    return results.astype(np.min_scalar_type(-int(results.max()) - 1))
