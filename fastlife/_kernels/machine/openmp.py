"""The OpenMP libraries in this process, which Numba shares with the likes of torch."""

import contextlib
import ctypes
import warnings
from collections.abc import Iterator

# What Numba sets when it starts its pool. Microsoft's library has no levels, and LLVM's complains
# of the older name for them.
_THREADS = "omp_get_max_threads", "omp_set_num_threads"
_LEVELS = "omp_get_max_active_levels", "omp_set_max_active_levels"
_NESTING = "omp_get_nested", "omp_set_nested"


def _libraries() -> list[ctypes.CDLL]:
    import threadpoolctl

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are about other programs' libraries
        found = threadpoolctl.ThreadpoolController().select(user_api="openmp")
    return [controller.dynlib for controller in found.lib_controllers]


@contextlib.contextmanager
def settings_kept() -> Iterator[None]:
    """Put back, after a block, the settings of each library that is already loaded."""
    with contextlib.ExitStack() as afterwards:
        for library in _libraries():
            nesting = _LEVELS if hasattr(library, _LEVELS[0]) else _NESTING
            for getter, setter in (_THREADS, nesting):
                afterwards.callback(library[setter], library[getter]())
        yield


def places() -> Iterator[int]:
    """The cores among which the libraries pin threads."""
    for library in _libraries():
        if not hasattr(library, "omp_get_num_places"):
            continue
        for place in range(library.omp_get_num_places()):
            cores = (ctypes.c_int * library.omp_get_place_num_procs(place))()
            library.omp_get_place_proc_ids(place, cores)
            yield from cores
