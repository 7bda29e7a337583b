"""An array on the GPU, or on the simulator that stands in for one."""

import pytest

pytest.importorskip("numba_cuda")

from numba import cuda

from fastlife._kernels.gpu import card


class OnGpu:
    """A copy of an array, whose interface shows some view of it."""

    def __init__(self, array, view=lambda array: array, **changes):
        self._whole = cuda.to_device(array.copy())
        shown = view(array)
        address = card.address_of(self._whole) + shown.ctypes.data - array.ctypes.data
        interface = shown.__array_interface__ | {"data": (address, False), "version": 3}
        self.__cuda_array_interface__ = interface | changes

    def get(self):
        return self._whole.copy_to_host()

    def copy(self):
        return OnGpu(self.get())
