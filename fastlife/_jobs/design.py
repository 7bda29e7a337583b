"""What each kind of job has to tell its folder: its parameters, and the chunks of its work."""

import abc
import functools
import hashlib
import json
from typing import Any, ClassVar, Protocol, TypeVar

D = TypeVar("D", bound="Design")

_DIGEST_DIGITS = 16  # hexadecimal; chunk files store the digest, so this is part of the format


class Design(abc.ABC):
    """A job's parameters."""

    NOUN: ClassVar[str]  # what messages call the job, such as "sweep"
    UNITS: ClassVar[str]  # what messages call its runs, such as "soups"
    VERSION: ClassVar[int]  # the newest version of its folder's format

    # A class method that checks a user's arguments and returns an instance. It takes keywords,
    # which include all the keys of `described`.
    checked: ClassVar[Any]

    @property
    @abc.abstractmethod
    def described(self) -> dict[str, Any]:
        """The parameters as the manifest's JSON holds them."""

    @property
    def version(self) -> int:
        """The version of the format in which this job is written."""
        return self.VERSION

    @property
    @abc.abstractmethod
    def total(self) -> int:
        """How many runs the job has."""

    @abc.abstractmethod
    def joined(self: D, other: D) -> D:
        """The job that has the runs of both and no others. Raises `ValueError` if there is none.

        If `other` adds nothing, the result must be `self` itself.
        """

    def includes(self: D, other: D) -> bool:
        """Whether this job has all the runs of another."""
        return self.joined(other) is self

    def require_same(self: D, other: D, *may_differ: str) -> None:
        """Raise if another job's parameters differ from these, apart from the named ones."""
        requested = other.described
        differences = [
            f"{name} is {stored!r} there, not {requested[name]!r}"
            for name, stored in self.described.items()
            if name not in may_differ and stored != requested[name]
        ]
        if differences:
            raise ValueError("; ".join(differences))

    @functools.cached_property
    def digest(self) -> str:
        """A short hash of the parameters, which ties a chunk's file to its job."""
        text = json.dumps(self.described, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_DIGITS]


class Chunk(Protocol):
    """Some runs of a job, which one process does and stores in one file."""

    @property
    def name(self) -> str:
        """The name of its file."""

    @property
    def digest(self) -> str:
        """The digest of the stage that added it to the job."""

    @property
    def runs(self) -> range:
        """The numbers of its runs."""


C = TypeVar("C", bound=Chunk)
