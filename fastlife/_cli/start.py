"""The pattern that `run` and `watch` start from."""

import sys
from argparse import Namespace

from fastlife._classics import text_of
from fastlife._convert.options import KERNELS
from fastlife._files import amending
from fastlife._files.source import Source
from fastlife._model.rule import DEFAULT_RULE
from fastlife._mpi.on_ranks import OnRanks, bounded
from fastlife._mpi.opening import open_together
from fastlife._mpi.world import World
from fastlife._patterns.on_plane import ENGINES
from fastlife._patterns.pattern import Pattern
from fastlife._patterns.specs import BoardSpec, Spec, fresh_seed

from .arguments import RANDOM_SIDE


def source_of(file: str) -> Source:
    """A file, or standard input for `-`."""
    return Source.of_stream("<stdin>", sys.stdin.buffer) if file == "-" else Source.of_path(file)


def open_source(arguments: Namespace, world: World) -> Source:
    """The input on every rank. For --random it is empty, and the flags get their defaults."""
    if arguments.pattern is not None:
        return Source(
            arguments.pattern, world.together(lambda: text_of(arguments.pattern)).encode()
        )
    if arguments.file is not None:
        return open_together(world, world.from_root(lambda: source_of(arguments.file)))
    arguments.size = arguments.size or (RANDOM_SIDE, RANDOM_SIDE)
    arguments.rule = DEFAULT_RULE if arguments.rule is None else arguments.rule
    arguments.boundary = arguments.boundary or "dead"
    return Source("--random", b"")


def first_spec(arguments: Namespace, source: Source, world: World) -> Spec:
    """Generation 0, or whichever the file holds."""
    if arguments.random is not None and arguments.seed is None:
        arguments.seed = world.from_root(fresh_seed)
    return world.together(lambda: _describe(arguments, source, world))


def _describe(arguments: Namespace, source: Source, world: World) -> Spec:
    if arguments.random is not None:
        board = BoardSpec.checked(arguments.size, arguments.rule, arguments.boundary)
        return board.random(arguments.random, arguments.seed, world.thread_limit(arguments.threads))
    if arguments.seed is not None:
        raise ValueError("--seed is for --random, not for a file")
    return amending.spec(source, arguments.rule, shape=arguments.size, boundary=arguments.boundary)


def realise(spec: Spec, arguments: Namespace, world: World) -> Pattern:
    """Put a pattern in memory, on one process or across the ranks."""

    def check() -> None:
        kind, engines = "an infinite pattern", list(ENGINES)
        if world.size > 1:
            bounded(spec)
            kind, engines = "a board under MPI", ["auto", "bitpacked"]
        elif spec.edges:
            kind, engines = "a bounded board", list(KERNELS)
        if arguments.engine not in engines:
            raise ValueError(f"{kind} takes --engine {', '.join(engines)}, not {arguments.engine}")

    world.together(check)
    return OnRanks(world, spec) if world.size > 1 else spec.build(arguments.engine)
