"""Other libraries' arrays on a GPU, as `__cuda_array_interface__` describes them."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from fastlife._model.aliases import Array

from . import arrays
from .overlaps import overlaps_itself


class GpuArray(NamedTuple):
    """Where an array is, and the stream on which its owner is working."""

    owner: Any
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    is_read_only: bool
    stream: int | None

    @classmethod
    def of(cls, owner: Any) -> "GpuArray":
        """From an object that has the interface."""
        interface = owner.__cuda_array_interface__
        if interface.get("mask") is not None:
            raise ValueError("the array has a mask, but every cell must be 0 or 1")
        dtype = np.dtype(interface["typestr"])
        arrays.check_numeric(dtype)
        shape = tuple(interface["shape"])
        in_c_order = [dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        strides = tuple(interface.get("strides") or in_c_order)
        address, is_read_only = interface["data"]
        if any(number % dtype.itemsize for number in (address, *strides)):
            raise ValueError("the array's cells are not aligned, so the GPU cannot reach them")
        stream = _stream_of(owner, interface)
        return cls(owner, address, shape, strides, dtype, is_read_only, stream)

    @property
    def stand_in(self) -> Array:
        """A read-only array of the same shape and dtype, against which to check other arguments."""
        return np.broadcast_to(np.zeros((), self.dtype), self.shape)

    def check_writable(self) -> None:
        """Refuse an array that cannot be stepped in place."""
        if self.is_read_only:
            raise ValueError("the array is read-only, so it cannot be stepped in place; use evolve")
        # Only the layout of this view is looked at, since it has no memory behind it.
        if overlaps_itself(as_strided(np.zeros(1, self.dtype), self.shape, self.strides)):
            raise ValueError("the array overlaps itself in memory; copy it, or use evolve")

    @property
    def three_strides(self) -> tuple[int, int, int]:
        """The bytes from one board to the next, one row to the next, and one cell to the next."""
        *stack, down, across = zip(self.shape, self.strides, strict=True)
        axes = [(length, stride) for length, stride in reversed(stack) if length > 1]
        board_stride = next_stride = axes[0][1] if axes else 0
        for length, stride in axes:
            if stride != next_stride:
                raise ValueError("the stack's boards are not evenly spaced; make it contiguous")
            next_stride *= length
        return board_stride, down[1], across[1]


def _stream_of(owner: Any, interface: dict[str, Any]) -> int | None:
    torch = sys.modules.get("torch")
    if torch and isinstance(owner, torch.Tensor):  # whose interface names none
        return int(torch.cuda.current_stream(owner.device).cuda_stream)
    return interface.get("stream")


def to_advance(board: Any, in_place: bool) -> GpuArray | None:
    """A board, or a copy of it, if it is to be advanced on the GPU where it is.

    One that cannot be written or copied there, such as JAX's, is left to be read by the host.
    """
    if isinstance(board, np.ndarray) or not hasattr(board, "__cuda_array_interface__"):
        return None
    array = GpuArray.of(board)
    if in_place:
        return array
    copy = getattr(board, "clone", None) or getattr(board, "copy", None)
    return GpuArray.of(copy()) if copy and not array.is_read_only else None
