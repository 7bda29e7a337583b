"""Choosing a card and a stream, and using its memory and its threads."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda.core import config
from numba.cuda.cudadrv.driver import CudaAPIError

SIMULATED = bool(config.ENABLE_CUDASIM)

Stream = Any
DeviceArray = Any

_OUT_OF_MEMORY = 2  # the driver's code
_BLOCK = 4 if SIMULATED else 128  # threads; the simulator starts a real one for each
_LEAST_BLOCKS = 1 if SIMULATED else 128  # Numba warns of any smaller grid


def require_card() -> None:
    """Refuse to go on without one."""
    if not cuda.is_available():
        raise OSError("no CUDA GPU was found; check that nvidia-smi lists one")


def current() -> int:
    """The number of the card that this thread is using."""
    require_card()
    return 0 if SIMULATED else int(cuda.get_current_device().id)


def holding(address: int) -> int:
    """The number of the card whose memory is at an address."""
    require_card()
    if SIMULATED:
        return 0
    from cuda.bindings import driver

    attribute = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    status, number = driver.cuPointerGetAttribute(attribute, address)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise ValueError(f"the array is not in the memory of any GPU here ({status.name})")
    return int(number)


@contextlib.contextmanager
def using(number: int, stream_handle: int | None = None) -> Iterator[Stream]:
    """Work on a card, in a caller's stream or the default one. The work is complete afterwards."""
    with cuda.gpus[number]:
        is_external = stream_handle and not SIMULATED
        stream = cuda.external_stream(stream_handle) if is_external else cuda.default_stream()
        with stream.auto_synchronize():
            yield stream


def allocate(count: int, dtype: type) -> DeviceArray:
    """An array of arbitrary contents. Raises `MemoryError` if the card has no room for it."""
    try:
        return cuda.device_array(count, np.dtype(dtype))
    except CudaAPIError as error:
        if error.code == _OUT_OF_MEMORY:
            raise MemoryError from None
        raise


def address_of(array: DeviceArray) -> int:
    """Where an array from `allocate` starts."""
    return int(array.ctypes.data if SIMULATED else array.__cuda_array_interface__["data"][0])


def fetch(array: DeviceArray, stream: Stream) -> Any:
    """A copy on the host, once the stream has got that far."""
    copy = array.copy_to_host(stream=stream)
    stream.synchronize()
    return copy


def launch(kernel: Any, threads: int, stream: Stream, *arguments: Any) -> None:
    """Start a kernel on at least so many threads."""
    blocks = max(_LEAST_BLOCKS, -(-threads // _BLOCK))
    kernel[blocks, _BLOCK, stream](*arguments)
