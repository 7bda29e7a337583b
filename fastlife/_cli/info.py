"""`fastlife info` and `fastlife warmup`."""

import os
import platform
import time
from argparse import Namespace

import numba

from fastlife import __version__, _warmup
from fastlife._files import reading
from fastlife._kernels.machine import cache, host, processor, threads, vector
from fastlife._model.figures import format_bytes
from fastlife._model.rule import LIFE
from fastlife._mpi.world import World

from . import studies
from .start import source_of
from .terminal import describe_size, show

_FEATURES = ("sse2", "popcnt", "avx2", "avx512f", "avx512bw", "neon")


def info(arguments: Namespace, _: World) -> None:
    """Describe a file, a sweep, or this machine."""
    if arguments.file is None:
        show(machine())
        return
    if os.path.isdir(arguments.file):
        studies.describe(arguments.file)
        return
    content = reading.read(source_of(arguments.file))
    pattern = content.blueprint._replace(rule=LIFE).build()
    show(
        {
            "format": content.format + " checkpoint" * bool(content.run),
            "rule": content.blueprint.rule,
            "size": describe_size(pattern),
            "population": pattern.count(),
            "generation": pattern.generation,
        }
    )


def machine() -> dict[str, object]:
    """What the kernels run on."""
    count = threads.threads_in_use()
    return {
        "fastlife": f"{__version__}, Numba {numba.__version__}, Python {platform.python_version()}",
        "processor": f"{processor.NAME} ({platform.machine()})",
        "features": " ".join(f for f in _FEATURES if f in processor.FEATURES) or "baseline",
        "vectors": f"{processor.BITS} bits, {2 + vector.THREE_INPUT_GATES}-input gates",
        "threads": f"{count} ({numba.threading_layer()})" if count > 1 else 1,
        "memory": format_bytes(host.memory()),
        "cache": cache.writable_folder() or "none is writable; set NUMBA_CACHE_DIR",
    }


def warmup(_: Namespace, __: World) -> None:
    """Compile everything."""
    start = time.monotonic()
    _warmup.warmup()
    show({"ready in": f"{time.monotonic() - start:.1f} s", "cache": machine()["cache"]})
