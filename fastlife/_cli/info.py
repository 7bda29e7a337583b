"""`fastlife info` and `fastlife warmup`."""

import json
import os
import platform
import time
from argparse import Namespace
from typing import Any

import numba

from fastlife import __version__, _warmup
from fastlife._classics import object_name
from fastlife._files import amending, reading
from fastlife._handle import handle
from fastlife._kernels.machine import cache, host, processor, threads, vector
from fastlife._model.edges import DEAD_EDGES
from fastlife._model.formatting import format_bytes
from fastlife._model.rule import LIFE
from fastlife._mpi.world import World
from fastlife._universe import Universe

from . import folders
from .start import source_of
from .terminal import describe_size, show

_FEATURES = ("sse2", "popcnt", "avx2", "avx512f", "avx512bw", "neon")
_LABELS = {"initial_population": "population", "population": "final population"}


def info(arguments: Namespace, _: World) -> None:
    """Describe a file, a job, or this machine."""
    if arguments.file is not None and not os.path.isdir(arguments.file):
        facts = _file(arguments)
    elif arguments.analyse:
        raise ValueError("--analyse needs a pattern file")
    else:
        facts = machine() if arguments.file is None else folders.facts(arguments.file)
    if arguments.json:
        print(json.dumps(facts, default=str))
    else:
        show(_for_people(facts) if arguments.analyse else facts)


def _file(arguments: Namespace) -> dict[str, Any]:
    content = reading.read(source_of(arguments.file))
    pattern = content.spec._replace(rule=LIFE).build()
    facts = {
        "format": content.format + " checkpoint" * bool(content.run),
        "rule": str(content.spec.rule),
        "size": describe_size(pattern),
        "initial_population" if arguments.analyse else "population": pattern.count(),
        "generation": pattern.generation,
    }
    if not arguments.analyse:
        return facts
    if pattern.edges not in (None, DEAD_EDGES):
        raise ValueError(f"--analyse is for the infinite plane, and this has {pattern.edges} edges")
    universe = handle(Universe, amending.on_plane(content.spec).build())
    return facts | {"apgcode": universe.apgcode} | universe.analyse()._asdict()


def _for_people(facts: dict[str, Any]) -> dict[str, object]:
    objects, growth = facts.pop("objects") or {}, facts["growth"]
    facts["settled"] = "yes" if facts["settled"] else "no, it is growing" if growth else "no"
    facts |= {name: _named(facts[name]) for name in ("apgcode", "growth") if facts[name]}
    shown = {_LABELS.get(name, name): fact for name, fact in facts.items() if fact is not None}
    lines = [f"{count:,} {_named(code)}" for code, count in objects.items()]
    return shown | ({"objects": "\n".join(lines) or "none"} if "lifespan" in shown else {})


def _named(code: str) -> str:
    return f"{code} ({name})" if (name := object_name(code)) else code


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
