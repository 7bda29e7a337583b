"""What a folder needs to know of the work that it holds."""

import abc
import functools
import hashlib
import json
from typing import Any, ClassVar, Protocol, TypeVar

D = TypeVar("D", bound="Design")


class Design(abc.ABC):
    """A job's parameters. The class method `checked` makes one of what `described` gives."""

    NOUN: ClassVar[str]  # for the job
    UNITS: ClassVar[str]  # of its work
    VERSION: ClassVar[int]  # of its folder
    checked: ClassVar[Any]

    @property
    @abc.abstractmethod
    def described(self) -> dict[str, Any]:
        """The parameters as JSON holds them."""

    @property
    @abc.abstractmethod
    def total(self) -> int:
        """How many units of work there are."""

    @abc.abstractmethod
    def joined(self: D, other: D) -> D:
        """The job with the work of both and no more, which may be one of them. Raises if none."""

    def holds(self: D, other: D) -> bool:
        """Whether this has all the work of another."""
        return self.joined(other) is self

    def require_same(self: D, other: D, *but: str) -> None:
        """Refuse to join a job whose parameters differ, apart from some."""
        here, there = self.described, other.described
        if fixed := [name for name in here if name not in but and here[name] != there[name]]:
            raise ValueError(
                "; ".join(f"{name} is {here[name]!r} there, not {there[name]!r}" for name in fixed)
            )

    @functools.cached_property
    def digest(self) -> str:
        """A short name for these parameters."""
        return hashlib.sha256(json.dumps(self.described, sort_keys=True).encode()).hexdigest()[:16]


class Chunk(Protocol):
    """Some of a job's work, which is stored in one file."""

    @property
    def name(self) -> str:
        """Its file's name."""

    @property
    def digest(self) -> str:
        """That of the design under which it was cut."""

    @property
    def runs(self) -> range:
        """The numbers of its units of work."""


C = TypeVar("C", bound=Chunk)
