"""The pattern that `run` and `watch` start from, and stepping it as the flags ask."""

import sys
from argparse import Namespace

from fastlife._board import Board
from fastlife._convert.sparse import Sparse
from fastlife._facade import KERNELS, step
from fastlife._files import loading
from fastlife._files.content import Plane
from fastlife._files.golly import sparse_cells
from fastlife._files.source import Source
from fastlife._model.edges import DEAD_EDGES, Edges
from fastlife._model.figures import brief
from fastlife._model.rule import DEFAULT_RULE, Rule
from fastlife._mpi.distributed import DistributedBoard, bounded
from fastlife._mpi.world import World
from fastlife._patterns.blueprints import Plan, fresh_seed
from fastlife._universe import ENGINES, Universe

from .arguments import RANDOM_SIDE
from .terminal import size_of

Running = Board | DistributedBoard | Universe

_UPDATES_AT_ONCE = 1 << 34  # between looks at the clock and at signals


def source_of(file: str) -> Source:
    """A file, or standard input for `-`."""
    return Source.of_stream("<stdin>", sys.stdin.buffer) if file == "-" else Source.of_path(file)


def open_source(arguments: Namespace, world: World) -> Source:
    """The input on every rank. For --random it is empty, and the flags get their defaults."""
    if arguments.file is not None:
        return world.from_root(lambda: source_of(arguments.file))
    arguments.size = arguments.size or (RANDOM_SIDE, RANDOM_SIDE)
    arguments.rule = DEFAULT_RULE if arguments.rule is None else arguments.rule
    arguments.boundary = arguments.boundary or "dead"
    return Source("--random", b"")


def first_pattern(arguments: Namespace, source: Source, world: World) -> Running:
    """Generation 0, or whichever the file holds."""
    if arguments.file is None and arguments.seed is None:
        arguments.seed = world.from_root(fresh_seed)
    return realise(world.together(lambda: _describe(arguments, source)), arguments, source, world)


def _describe(arguments: Namespace, source: Source) -> Plan | Plane:
    if arguments.file is None:
        plan = Plan.checked(arguments.size, arguments.rule, arguments.boundary)
        return plan.random(arguments.random, arguments.seed, arguments.threads)
    if arguments.seed is not None:
        raise ValueError("--seed is for --random, not for a file")
    rule = None if arguments.rule is None else Rule.parse(arguments.rule)
    pattern = loading.read(source).pattern
    if arguments.size and arguments.size != getattr(pattern, "shape", None):
        pattern = _centred(pattern, source, arguments.size)
    if rule is not None:
        pattern = pattern._replace(rule=rule)
    if arguments.boundary:
        if isinstance(pattern, Plane):
            raise ValueError("the pattern is unbounded, so --boundary needs --size as well")
        pattern = pattern._replace(edges=Edges.parse(arguments.boundary))
    return pattern


def _centred(content: Plan | Plane, source: Source, shape: tuple[int, int]) -> Plan:
    pattern = loading.build(content, source, "auto", None)
    height, width = size_of(pattern)
    if height > shape[0] or width > shape[1]:
        raise ValueError(
            f"{source.name}: the pattern is {brief(width)}x{brief(height)}, "
            f"and does not fit --size {brief(shape[1])}x{brief(shape[0])}"
        )
    if isinstance(pattern, Universe):
        top, left, _, _ = pattern.bounds or (0, 0, 0, 0)
        (cells,), edges = sparse_cells(pattern), DEAD_EDGES
    else:
        top, left, cells, edges = 0, 0, Sparse.of_rows(pattern._words), pattern._edges
    cells = cells.moved(shape[0] // 2 - height // 2 - top, shape[1] // 2 - width // 2 - left)
    return Plan(shape, content.rule, edges, content.generation).painted(cells)


def realise(content: Plan | Plane, arguments: Namespace, source: Source, world: World) -> Running:
    """Put a pattern in memory, on one process or across the ranks."""

    def check() -> None:
        kind, engines = "an infinite pattern", list(ENGINES)
        if world.size > 1:
            bounded(content)
            kind, engines = "a board under MPI", ["auto", "bitpacked"]
        elif isinstance(content, Plan):
            kind, engines = "a bounded board", list(KERNELS)
        if arguments.engine not in engines:
            raise ValueError(f"{kind} takes --engine {', '.join(engines)}, not {arguments.engine}")

    world.together(check)
    if world.size > 1:
        return DistributedBoard(world, bounded(content))
    return loading.build(content, source, arguments.engine, None)


def advance(pattern: Running, most: int, arguments: Namespace, world: World) -> int:
    """Step for a moment, the same on every rank, and return the generations gained."""
    if isinstance(pattern, Universe):
        return pattern._advance(most, arguments.threads)
    cost = pattern.shape[0] * (pattern.shape[1] + 64) // world.size + 10_000
    if isinstance(pattern, Board) and arguments.engine in ("serial", "parallel"):
        count, cells = min(most, max(1, _UPDATES_AT_ONCE // (64 * cost))), pattern.to_array()
        options = {"rule": pattern.rule, "boundary": pattern.boundary, "kernel": arguments.engine}
        step(cells, count, threads=arguments.threads, **options)
        pattern[:, :] = cells
        pattern._first_generation += count
    else:
        count = min(most, max(8, _UPDATES_AT_ONCE // cost))
        pattern.step(count, threads=arguments.threads)
    return count


def engine_name(pattern: Running, arguments: Namespace) -> str:
    """The engine that is doing the work."""
    if isinstance(pattern, Universe):
        return pattern._pilot.engine.name
    return "bitpacked" if arguments.engine == "auto" else str(arguments.engine)
