"""A sweep on disk: `manifest.json`, and in `chunks/` a NumPy archive for each finished chunk."""

import os
import reprlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fastlife._files import atomic
from fastlife._model.aliases import Ints

from .chunks import Chunk, blocks_of, chunks_of
from .design import Design
from .manifest import Manifest

COLUMNS = ("initial_population", "lifetime", "period", "population")


class Damaged(Exception):
    """A chunk's file is missing, or cannot be trusted."""


class Folder:
    """An existing sweep."""

    def __init__(self, path: atomic.StrPath) -> None:
        self.path = Path(path)
        self._chunks = self.path / "chunks"
        manifest = self.path / "manifest.json"
        if not manifest.is_file():
            raise ValueError(f"{self.path} is not a sweep: it has no {manifest.name}")
        try:
            self.manifest = Manifest.parse(manifest.read_bytes())
        except (ValueError, TypeError) as error:
            raise ValueError(f"cannot read {manifest}: {error}") from None
        stages, first_version, _ = self.manifest
        self.design, self.blocks = stages[-1], list(blocks_of(stages, first_version))

    @classmethod
    def prepare(cls, path: atomic.StrPath, design: Design) -> "Folder":
        """Start a sweep, or see to it that the one already there has these runs."""
        root = Path(path)
        root.mkdir(parents=True, exist_ok=True)
        manifest = root / "manifest.json"
        if not (root / "chunks").exists() and not manifest.exists():
            with atomic.claimed(manifest, "another sweep"):
                if not manifest.exists():  # shards race here, and the first one decides
                    Manifest([design]).write(manifest)
        if (folder := cls(root))._grown(design):
            with atomic.claimed(manifest, "another sweep"):
                if grown := cls(root)._grown(design):
                    grown.write(manifest)
            folder = cls(root)
        folder._chunks.mkdir(exist_ok=True)
        return folder

    def _grown(self, design: Design) -> Manifest | None:
        """The manifest after taking in some runs, unless they are all here."""
        try:
            joined = self.design.joined(design)
        except ValueError as error:
            raise ValueError(f"{self.path} holds a different sweep: {error}") from None
        stages = [*self.manifest.stages, joined]
        return None if joined is self.design else self.manifest._replace(stages=stages)

    def chunks(self) -> Iterator[Chunk]:
        """Every chunk. Growing only adds to the end."""
        return (chunk for block in self.blocks for chunk in chunks_of(block, block.design.shapes))

    def protect(self, output: atomic.StrPath) -> None:
        """Refuse an output that would take the place of part of the sweep."""
        folders = os.path.dirname(os.path.realpath(output)), output
        if atomic.same_file(output, self.path / "manifest.json") or any(
            atomic.same_file(folder, self._chunks) for folder in folders
        ):
            raise ValueError(f"{os.fsdecode(output)} is part of the sweep; write somewhere else")

    def _identity(self, chunk: Chunk) -> str:
        return f"{chunk.block.digest} {chunk.name}"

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
