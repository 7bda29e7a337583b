"""The pattern that `run` and `watch` start from.

It is made in three steps, each of which is collective. `open_source` opens the input.
`initial_spec` reads it as a spec, which has the pattern's settings and a way to make its cells, and
applies the flags to that. `build_pattern` puts the cells in memory. The steps are separate so that
a checkpoint can take the place of the second.
"""

import sys
from argparse import Namespace

from fastlife._classics import text_of
from fastlife._convert import checks
from fastlife._convert.options import KERNELS
from fastlife._files import overrides
from fastlife._files.source import Source
from fastlife._model.rule import DEFAULT_RULE
from fastlife._mpi.on_ranks import OnRanks, require_bounded
from fastlife._mpi.opening import open_collectively
from fastlife._mpi.world import World
from fastlife._noise import Noise, draws_of
from fastlife._patterns.on_plane import ENGINES
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec, Spec

from .arguments import CHANCES, RANDOM_SIDE

_MPI_ENGINES = ("auto", "bitpacked")


def source_of(file: str) -> Source:
    """A file, or standard input for `-`."""
    if file == "-":
        return Source.of_stream("<stdin>", sys.stdin.buffer)
    return Source.of_path(file)


def open_source(arguments: Namespace, comm: World) -> Source:
    """Open the input on every rank.

    For --random the source is empty, and the flags that a file would have supplied get defaults.
    """
    if arguments.pattern is not None:
        text = comm.together(lambda: text_of(arguments.pattern))
        return Source(arguments.pattern, text.encode())
    if arguments.file is not None:
        source = comm.from_root(lambda: source_of(arguments.file))
        return open_collectively(comm, source)
    if arguments.size is None:
        arguments.size = (RANDOM_SIDE, RANDOM_SIDE)
    if arguments.rule is None:
        arguments.rule = DEFAULT_RULE
    if arguments.boundary is None:
        arguments.boundary = "dead"
    return Source("--random", b"")


def chances_of(arguments: Namespace) -> dict[str, float]:
    """The flags of noise that were given."""
    return {name: value for name in CHANCES if (value := getattr(arguments, name)) is not None}


def needs_seed(arguments: Namespace) -> bool:
    """Whether anything is random."""
    return arguments.random is not None or bool(chances_of(arguments))


def initial_spec(arguments: Namespace, source: Source, comm: World) -> Spec:
    """The pattern before any stepping. If a seed is needed, `arguments` is left with one."""
    if needs_seed(arguments) and arguments.seed is None:
        arguments.seed = comm.from_root(checks.fresh_seed)
    if arguments.random is None:
        return comm.together(lambda: _file_spec(arguments, source))
    return comm.together(lambda: _random_spec(arguments, comm.thread_limit(arguments.threads)))


def _file_spec(arguments: Namespace, source: Source) -> Spec:
    if arguments.seed is not None and not needs_seed(arguments):
        raise ValueError("--seed is for --random or for noise, not for a file")
    return overrides.spec(source, arguments.rule, shape=arguments.size, boundary=arguments.boundary)


def _random_spec(arguments: Namespace, thread_limit: int | None) -> Spec:
    empty = BoardSpec.checked(arguments.size, arguments.rule, arguments.boundary)
    return empty.random(arguments.random, arguments.seed, thread_limit)


def build_pattern(spec: Spec, engine: str, comm: World) -> Pattern:
    """Put a pattern in memory, on one process or across the ranks."""
    comm.together(lambda: _check_engine(spec, engine, comm))
    return OnRanks(comm, spec) if comm.size > 1 else spec.build(engine)


def add_noise(pattern: Pattern, arguments: Namespace, start: int) -> None:
    """Give a pattern the noise that the flags ask for, which began at generation `start`."""
    chances = chances_of(arguments)
    if not chances:
        return
    noise = Noise(**chances, seed=arguments.seed)
    if pattern.edges is None:
        raise ValueError("an infinite pattern takes no noise; put it on a bounded board (--size)")
    noise.generation = pattern.generation - start
    pattern.set_noise(draws_of(noise))


def use_device(pattern: Pattern, arguments: Namespace, comm: World) -> None:
    """Have a pattern stepped where --device says."""
    if arguments.device == "cpu":
        return
    if pattern.edges is None:
        raise ValueError("the GPU takes no infinite pattern; put it on a bounded board (--size)")
    if comm.size > 1 or arguments.engine != "auto":
        raise ValueError(f"--device {arguments.device} is for one process, with no --engine")
    pattern.device = arguments.device


def _check_engine(spec: Spec, engine: str, comm: World) -> None:
    if comm.size > 1:
        require_bounded(spec)
        kind = "a board under MPI"
        engines = list(_MPI_ENGINES)
    elif spec.edges:
        kind = "a bounded board"
        engines = [name for name in KERNELS if name != "cuda"]  # which is a --device
    else:
        kind = "an infinite pattern"
        engines = list(ENGINES)
    if engine not in engines:
        raise ValueError(f"{kind} takes --engine {', '.join(engines)}, not {engine}")
