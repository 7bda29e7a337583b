"""A job on disk.

    manifest.json      the job's parameters
    chunks/NAME.npz    a NumPy archive for each finished chunk

Any number of processes may work in one folder at once. A chunk's file appears whole or not at all,
and two processes that do the same chunk get the same results, so chunks need no locks. Only the
manifest is locked, while it is created or while the job grows.
"""

import abc
import dataclasses
import os
import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from fastlife._files.disk import atomic
from fastlife._model.aliases import Array

from . import manifest
from .design import C, Chunk, D
from .manifest import Manifest

F = TypeVar("F", bound="Folder[Any, Any]")

_CHUNKS = "chunks"
_MAX_PROBLEMS_LISTED = 20  # lines of an error message


class Damaged(Exception):
    """A chunk's file is missing, or cannot be trusted."""


class Folder(abc.ABC, Generic[D, C]):
    """The folder of a job that exists already. `prepare` makes a new one."""

    KIND: type[D]  # the class of its parameters

    def __init__(self, path: atomic.StrPath) -> None:
        self.path = Path(path)
        self._chunk_folder = self.path / _CHUNKS
        file = self.path / manifest.NAME
        if not file.is_file():
            raise ValueError(f"{self.path} is not a {self.KIND.NOUN}: it has no {file.name}")
        try:
            self.manifest = Manifest.parse(file.read_bytes(), self.KIND)
        except (ValueError, TypeError) as error:
            raise ValueError(f"cannot read {file}: {error}") from None
        self.design = self.manifest.stages[-1]

    @abc.abstractmethod
    def chunks(self) -> Iterator[C]:
        """Every chunk of the job, done or not. When the job grows, new ones go at the end."""

    @abc.abstractmethod
    def read(self, chunk: C) -> Any:
        """Return a chunk's results, or raise `Damaged`."""

    # Starting and growing a job

    @classmethod
    def check(cls, path: atomic.StrPath, design: D) -> None:
        """Raise if `prepare` would find something else in the job's place. Changes nothing."""
        if os.path.isfile(path) or Path(path, manifest.NAME).exists():
            cls(path)._grown_manifest(design)

    @classmethod
    def prepare(cls: type[F], path: atomic.StrPath, design: D) -> F:
        """Start a job, or grow the one that is already there until it includes these runs."""
        root = Path(path)
        file = root / manifest.NAME
        lock_holder = f"another {design.NOUN}"
        root.mkdir(parents=True, exist_ok=True)

        # Shards that start together race here, so each test is made again under the lock.
        if not (root / _CHUNKS).exists() and not file.exists():
            with atomic.claimed(file, lock_holder):
                if not file.exists():
                    version = design.version
                    Manifest([design], first_version=version, version=version).write(file)
        folder = cls(root)
        if folder._grown_manifest(design):
            with atomic.claimed(file, lock_holder):
                if grown := cls(root)._grown_manifest(design):
                    grown.write(file)
            folder = cls(root)

        folder._chunk_folder.mkdir(exist_ok=True)
        return folder

    def _grown_manifest(self, design: D) -> Manifest[D] | None:
        """The manifest with one more stage for these runs, or None if the job has them already."""
        try:
            joined = self.design.joined(design)
        except ValueError as error:
            raise ValueError(f"{self.path} holds a different {design.NOUN}: {error}") from None
        if joined is self.design:
            return None
        return dataclasses.replace(self.manifest, stages=[*self.manifest.stages, joined])

    @classmethod
    def protect(cls, root: atomic.StrPath, *outputs: atomic.StrPath | None) -> None:
        """Refuse outputs that would overwrite part of the job in `root`, which need not exist."""
        chunk_folder = Path(root, _CHUNKS)
        reserved = [Path(root), Path(root, manifest.NAME), chunk_folder]
        for path in filter(None, outputs):
            parent = os.path.dirname(os.path.realpath(path))
            is_among_chunks = atomic.same_file(parent, chunk_folder)
            if is_among_chunks or any(atomic.same_file(path, other) for other in reserved):
                raise ValueError(
                    f"{os.fsdecode(path)} is part of the {cls.KIND.NOUN}; write somewhere else"
                )

    # The files of chunks

    def save(self, chunk: C, **arrays: Any) -> None:
        """Store a chunk's results as named arrays."""
        with atomic.replacing(self._chunk_folder / chunk.name) as file:
            np.savez(file, identity=_identity(chunk), **arrays)

    def load(self, chunk: C, *names: str) -> list[Array]:
        """Return some of the arrays that `save` stored. The archive's checksums reveal damage."""
        path = self._chunk_folder / chunk.name
        try:
            with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:
                identity = archive["identity"]
                arrays = [archive[name] for name in names]
        except FileNotFoundError:
            raise Damaged(f"{path} is missing") from None
        except Exception as error:  # zipfile, zlib and NumPy each have errors of their own
            raise Damaged(f"{path} is damaged ({reprlib.repr(str(error))})") from None
        self.require(chunk, str(identity) == _identity(chunk))
        return arrays

    def require(self, chunk: C, condition: bool) -> None:
        """Raise `Damaged` unless a condition on a chunk's contents is true."""
        if not condition:
            path = self._chunk_folder / chunk.name
            raise Damaged(f"{path} is damaged (it holds other {self.KIND.UNITS})")

    def problem(self, chunk: C) -> str | None:
        """Say why a chunk cannot be read, or return None if it can."""
        try:
            self.read(chunk)
        except Damaged as error:
            return str(error)
        return None

    def remove_drafts(self) -> None:
        """Delete the half-written files of processes that were killed."""
        atomic.remove_drafts_in(self._chunk_folder)


def _identity(chunk: Chunk) -> str:
    """A label inside a chunk's file, which shows if it was renamed or came from another job."""
    return f"{chunk.digest} {chunk.name}"


class Inventory(Generic[F]):
    """Which chunks of a folder are done. It is a snapshot, since others may be adding more."""

    def __init__(self, folder: F) -> None:
        self.folder = folder
        self.sound: set[str] = set()  # the names of the chunks that can be read
        self.runs = 0  # in those chunks
        self.lacking = 0  # how many chunks are missing or damaged
        self._problems: list[str] = []  # what is wrong with the first few of those
        for chunk in folder.chunks():
            if problem := folder.problem(chunk):
                self.lacking += 1
                if len(self._problems) < _MAX_PROBLEMS_LISTED:
                    self._problems.append(problem)
            else:
                self.sound.add(chunk.name)
                self.runs += len(chunk.runs)

    def check(self, partial: bool) -> "Inventory[F]":
        """Raise if the job is unfinished, unless `partial` results will do. Returns `self`."""
        if partial or not self.lacking:
            return self
        heading = (
            f"{self.folder.path} lacks {self.lacking:,} chunks; "
            f"run the {self.folder.KIND.NOUN} again to make them, "
            "or take what there is with --partial (partial=True)"
        )
        lines = [heading, *self._problems]
        if unlisted := self.lacking - len(self._problems):
            lines.append(f"and {unlisted:,} more")
        raise ValueError("\n  ".join(lines))
