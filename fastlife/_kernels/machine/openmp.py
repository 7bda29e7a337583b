"""The OpenMP libraries in this process, which Numba shares with packages such as torch."""

import contextlib
import ctypes
import warnings
from collections.abc import Iterator
from typing import NamedTuple


class _Setting(NamedTuple):
    """The names of two C functions."""

    getter: str
    setter: str


# What Numba changes when it starts its pool. Nesting has two names: Microsoft's library has only
# the older, and LLVM's complains if that one is used.
_THREADS = _Setting("omp_get_max_threads", "omp_set_num_threads")
_NESTING = _Setting("omp_get_max_active_levels", "omp_set_max_active_levels")
_OLDER_NESTING = _Setting("omp_get_nested", "omp_set_nested")


def _loaded_libraries() -> list[ctypes.CDLL]:
    import threadpoolctl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its warnings are about other programs' libraries
        found = threadpoolctl.ThreadpoolController().select(user_api="openmp")
    return [controller.dynlib for controller in found.lib_controllers]


@contextlib.contextmanager
def settings_kept() -> Iterator[None]:
    """After a block, put back the settings of each library that was loaded before it."""
    with contextlib.ExitStack() as afterwards:
        for library in _loaded_libraries():
            nesting = _NESTING if hasattr(library, _NESTING.getter) else _OLDER_NESTING
            for setting in (_THREADS, nesting):
                value = library[setting.getter]()
                afterwards.callback(library[setting.setter], value)
        yield


def pinned_cores() -> Iterator[int]:
    """The cores to which the libraries pin their threads. OpenMP lists them in "places"."""
    for library in _loaded_libraries():
        if not hasattr(library, "omp_get_num_places"):
            continue
        for place in range(library.omp_get_num_places()):
            count = library.omp_get_place_num_procs(place)
            cores = (ctypes.c_int * count)()
            library.omp_get_place_proc_ids(place, cores)
            yield from cores
