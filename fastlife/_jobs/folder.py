"""A job on disk: a `manifest`, and in `chunks/` a NumPy archive for each finished chunk."""

import abc
import dataclasses
import os
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from fastlife._files import atomic
from fastlife._model.aliases import Array

from . import manifest
from .design import C, D
from .manifest import Manifest

F = TypeVar("F", bound="Folder[Any, Any]")

_MOST_NAMED = 20


class Damaged(Exception):
    """A chunk's file is missing, or cannot be trusted."""


class Folder(abc.ABC, Generic[D, C]):
    """An existing job."""

    KIND: type[D]

    def __init__(self, path: atomic.StrPath) -> None:
        self.path = Path(path)
        self._chunks, file = self.path / "chunks", self.path / manifest.NAME
        if not file.is_file():
            raise ValueError(f"{self.path} is not a {self.KIND.NOUN}: it has no {file.name}")
        try:
            self.manifest = Manifest.parse(file.read_bytes(), self.KIND)
        except (ValueError, TypeError) as error:
            raise ValueError(f"cannot read {file}: {error}") from None
        self.design = self.manifest.stages[-1]

    @classmethod
    def check(cls, path: atomic.StrPath, design: D) -> None:
        """Raise now, and change nothing, if something else is where `prepare` would put a job."""
        if os.path.isfile(path) or Path(path, manifest.NAME).exists():
            cls(path)._grown(design)

    @classmethod
    def prepare(cls: type[F], path: atomic.StrPath, design: D) -> F:
        """Start a job, or see to it that the one already there has this work."""
        root, holder = Path(path), f"another {design.NOUN}"
        root.mkdir(parents=True, exist_ok=True)
        file = root / manifest.NAME
        if not (root / "chunks").exists() and not file.exists():
            with atomic.claimed(file, holder):
                if not file.exists():  # shards race here, and the first one decides
                    Manifest([design], design.VERSION, design.VERSION).write(file)
        if (folder := cls(root))._grown(design):
            with atomic.claimed(file, holder):
                if grown := cls(root)._grown(design):
                    grown.write(file)
            folder = cls(root)
        folder._chunks.mkdir(exist_ok=True)
        return folder

    def _grown(self, design: D) -> Manifest[D] | None:
        """The manifest after taking in some work, unless it is all here."""
        try:
            joined = self.design.joined(design)
        except ValueError as error:
            raise ValueError(f"{self.path} holds a different {design.NOUN}: {error}") from None
        stages = [*self.manifest.stages, joined]
        return None if joined is self.design else dataclasses.replace(self.manifest, stages=stages)

    @abc.abstractmethod
    def chunks(self) -> Iterator[C]:
        """Every chunk. Growing only adds to the end."""

    @abc.abstractmethod
    def read(self, chunk: C) -> Any:
        """A chunk's results, or else `Damaged`."""

    @classmethod
    def protect(cls, root: atomic.StrPath, *outputs: atomic.StrPath | None) -> None:
        """Refuse outputs that would take the place of part of a job, which need not exist yet."""
        parts = Path(root), Path(root, manifest.NAME), Path(root, "chunks")
        for path in filter(None, outputs):
            in_chunks = atomic.same_file(os.path.dirname(os.path.realpath(path)), parts[-1])
            if in_chunks or any(atomic.same_file(path, part) for part in parts):
                raise ValueError(
                    f"{os.fsdecode(path)} is part of the {cls.KIND.NOUN}; write somewhere else"
                )

    def save(self, chunk: C, **arrays: Any) -> None:
        """Store a chunk's results."""
        with atomic.replacing(self._chunks / chunk.name) as file:
            np.savez(file, identity=f"{chunk.digest} {chunk.name}", **arrays)

    def load(self, chunk: C, *names: str) -> list[Array]:
        """What `save` stored. The archive's own checksums guard it."""
        path = self._chunks / chunk.name
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:
                identity, *arrays = (archive[name] for name in ("identity", *names))
        except FileNotFoundError:
            raise Damaged(f"{path} is missing") from None
        except Exception as error:  # zip, zlib and NumPy each have errors of their own
            raise Damaged(f"{path} is damaged ({reprlib.repr(str(error))})") from None
        self.require(chunk, str(identity) == f"{chunk.digest} {chunk.name}")
        return arrays

    def require(self, chunk: C, right: bool) -> None:
        """Raise `Damaged`, unless what a chunk holds is right."""
        if not right:
            raise Damaged(
                f"{self._chunks / chunk.name} is damaged (it holds other {self.KIND.UNITS})"
            )

    def problem(self, chunk: C) -> str | None:
        """What is wrong with a chunk, if anything."""
        try:
            self.read(chunk)
        except Damaged as error:
            return str(error)
        return None

    def remove_drafts(self) -> None:
        """Delete what killed writers left."""
        atomic.remove_drafts_in(self._chunks)


class Stock(Generic[F]):
    """The work that a folder has just now, while others may be adding more."""

    def __init__(self, folder: F) -> None:
        self.folder = folder
        self.runs = self.lacking = 0  # and chunks that are missing or damaged
        self.problems: list[str] = []  # of the first few of those
        self.sound: set[str] = set()
        for chunk in folder.chunks():
            if problem := folder.problem(chunk):
                self.lacking += 1
                self.problems += [problem] * (self.lacking <= _MOST_NAMED)
            else:
                self.sound.add(chunk.name)
                self.runs += len(chunk.runs)

    def check(self, partial: bool) -> "Stock[F]":
        """Refuse an unfinished job, unless part of one will do."""
        if self.lacking and not partial:
            heading = (
                f"{self.folder.path} lacks {self.lacking:,} chunks; run the "
                f"{self.folder.KIND.NOUN} again to make them, "
                "or take what there is with --partial (partial=True)"
            )
            more = self.lacking - len(self.problems)
            raise ValueError(
                "\n  ".join([heading, *self.problems, *[f"and {more:,} more"] * bool(more)])
            )
        return self
