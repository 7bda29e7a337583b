"""The ranks of a job, or a lone process behind the same few methods."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from fastlife._kernels.machine import host

T = TypeVar("T")


@functools.cache
def _twin_key() -> int:
    from mpi4py import MPI

    return MPI.Comm.Create_keyval(delete_fn=lambda _, __, twin: twin.Free())


def private_twin(comm: Any) -> Any:
    """A duplicate, so that our messages never meet the caller's. MPI has few, so it is kept."""
    if comm.Get_attr(_twin_key()) is None:
        comm.Set_attr(_twin_key(), comm.Dup())
    return comm.Get_attr(_twin_key())


def is_shared(error: BaseException) -> bool:
    """Whether every rank is raising this error, so that none is left waiting."""
    return getattr(error, "_on_every_rank", False)


class World:
    """Collective operations on a communicator, or on None for a single process."""

    def __init__(self, comm: Any = None) -> None:
        if comm is not None and not hasattr(comm, "allgather"):
            raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
        self.comm = comm
        self.rank: int = 0 if comm is None else comm.rank
        self.size: int = 1 if comm is None else comm.size
        self.neighbours = [0]  # the ranks on this node
        self._sharing = 1  # how many of those run on the same cores
        if self.size > 1:
            from mpi4py import MPI

            everyone = self.gather((MPI.Get_processor_name(), host.affinity()))
            node, cores = everyone[self.rank]
            self.neighbours = [rank for rank, (name, _) in enumerate(everyone) if name == node]
            self._sharing = sum(bool(cores & everyone[rank][1]) for rank in self.neighbours)

    def thread_limit(self, limit: int | None) -> int | None:
        """A limit on threads that also leaves this node's other ranks their part of its cores."""
        if self._sharing == 1:
            return limit
        cores = host.cores(self._sharing)
        return min(cores, limit or cores)

    def gather(self, value: T) -> list[T]:
        """Every rank's value, on every rank."""
        return self.comm.allgather(value) if self.size > 1 else [value]

    def exchange(self, values: list[T]) -> list[T]:
        """Send each rank its own of these values, and return what each one sent here."""
        return self.comm.alltoall(values) if self.size > 1 else values

    def together(self, action: Callable[[], T]) -> T:
        """Do something, without communicating, on each rank. If any fails, all raise its error."""
        if self.size == 1:
            return action()
        failure = None
        try:
            result = action()
        except Exception as error:
            failure = error
        for failed in filter(None, self.gather(failure)):
            failed._on_every_rank = True  # type: ignore[attr-defined]
            raise failed
        return result

    def from_root(self, action: Callable[[], T]) -> T:
        """Do something on rank 0 alone, and give every rank its result or its error."""
        result = self.together(lambda: action() if self.rank == 0 else None)
        return self.comm.bcast(result) if self.size > 1 else result  # type: ignore[return-value]

    def compile_once(self, warm: Callable[[], None]) -> None:
        """Have one rank on each node fill the kernel cache while the others wait."""
        if self.size > 1:
            self.together(lambda: warm() if self.rank == self.neighbours[0] else None)
