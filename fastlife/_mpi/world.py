"""A communicator that also works without MPI, and that shares errors between ranks.

Commands and jobs are written once, against this class, for one process or for many. If one rank
raised an error on its own, the others would wait for it for ever in their next collective call. So
work that may fail is passed to `together` or `from_root`, which raise its error on every rank.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from fastlife._kernels.machine import host

T = TypeVar("T")

ROOT = 0  # the rank that prints, and that does whatever must be done only once


class World:
    """Wraps an mpi4py communicator, or None for a single process. Making one is collective."""

    def __init__(self, mpi: Any = None) -> None:
        if mpi is not None and not hasattr(mpi, "allgather"):
            raise TypeError(f"comm must be an mpi4py communicator, not {type(mpi).__name__}")
        self.mpi = mpi
        self.rank: int = ROOT if mpi is None else mpi.rank
        self.size: int = 1 if mpi is None else mpi.size
        self.ranks_on_node = [ROOT]
        self._ranks_sharing_cores = 1  # including this one
        if self.size > 1:
            self._find_ranks_on_node()

    def _find_ranks_on_node(self) -> None:
        from mpi4py import MPI

        nodes = self.gather(MPI.Get_processor_name())
        cores = self.gather(host.affinity())
        self.ranks_on_node = [rank for rank, node in enumerate(nodes) if node == nodes[self.rank]]
        overlapping = [rank for rank in self.ranks_on_node if cores[rank] & cores[self.rank]]
        self._ranks_sharing_cores = len(overlapping)

    @property
    def is_root(self) -> bool:
        """Whether this is rank 0, as a single process always is."""
        return self.rank == ROOT

    def thread_limit(self, requested: int | None) -> int | None:
        """Lower a thread limit, so that ranks which run on the same cores divide them evenly."""
        if self._ranks_sharing_cores == 1:
            return requested
        cores = host.cores(self._ranks_sharing_cores)
        return min(cores, requested or cores)

    # The rest are collective.

    def gather(self, value: T) -> list[T]:
        """Give every rank the list of every rank's value."""
        return self.mpi.allgather(value) if self.size > 1 else [value]

    def sum(self, value: int) -> int:
        """Give every rank the sum of every rank's value."""
        return sum(self.gather(value))

    def alltoall(self, values: list[T]) -> list[T]:
        """Send `values[n]` to rank n, and return what each rank sent to this one."""
        return self.mpi.alltoall(values) if self.size > 1 else values

    def together(self, action: Callable[[], T]) -> T:
        """Call `action` on each rank. If it fails on any of them, they all raise the first error.

        The action itself must not communicate, since a rank that has failed would not answer.
        """
        if self.size == 1:
            return action()
        own_error = None
        try:
            result = action()
        except Exception as error:
            own_error = error
        for any_error in self.gather(own_error):
            if any_error is not None:
                any_error._on_every_rank = True  # type: ignore[attr-defined]
                raise any_error
        return result

    def from_root(self, action: Callable[[], T]) -> T:
        """Call `action` on rank 0 alone, and give every rank its result or its error."""
        if self.size == 1:
            return action()
        result = self.together(lambda: action() if self.is_root else None)
        return self.mpi.bcast(result, ROOT)

    def compile_once(self, warm_up: Callable[[], None]) -> None:
        """Have one rank on each node fill the kernel cache while the others wait."""
        if self.size > 1:
            is_first_on_node = self.rank == self.ranks_on_node[0]
            self.together(lambda: warm_up() if is_first_on_node else None)


def is_raised_on_every_rank(error: BaseException) -> bool:
    """Whether an error came from `together` or `from_root`, so that no rank is left waiting."""
    return getattr(error, "_on_every_rank", False)


def private_duplicate(mpi: Any) -> Any:
    """A duplicate of an mpi4py communicator, so that our messages never mix with the caller's.

    MPI allows only a few thousand communicators. So the duplicate is made once, is kept as an
    attribute of the original, and is freed along with it.
    """
    key = _duplicate_key()
    if mpi.Get_attr(key) is None:
        mpi.Set_attr(key, mpi.Dup())
    return mpi.Get_attr(key)


@functools.cache
def _duplicate_key() -> int:
    from mpi4py import MPI

    return MPI.Comm.Create_keyval(delete_fn=lambda original, key, duplicate: duplicate.Free())
