"""The kernel for noise on packed rows, under any two-state rule on nine cells.

A generation is an ordinary one in the row layout (see `rows`), and then a pass over its results
that applies the noise. That pass takes most of the time. It draws only for cells that could change,
so with no chance of birth or death, a vector that the rule left alone costs no draws.

A board is stepped in its own rows. A stack has a spare board for each thread, and each of its
boards is copied there to run for a while in the cache.
"""

from typing import Any, NamedTuple

import numpy as np

from fastlife._kernels import pacing
from fastlife._kernels.bounded import tuning
from fastlife._kernels.bounded.rows import Rows, next_generation
from fastlife._kernels.bounded.shifts import EVERY_CELL
from fastlife._kernels.bounded.state import Buffers, State, StateArray, buffers_of, geometry_of
from fastlife._kernels.cells.soup import alive_among, next_place, places_for
from fastlife._kernels.circuits.tables import slowness
from fastlife._kernels.counting import Counts, Sampler
from fastlife._kernels.machine.heap import address_of, words_at
from fastlife._kernels.machine.jit import helper, inline
from fastlife._kernels.machine.scalars import peek, poke, popcount
from fastlife._kernels.machine.thread_pool import thread_count
from fastlife._kernels.machine.threads import ALONE, Team, chunk_range, in_parallel, with_team
from fastlife._kernels.machine.vector import LANES, load, store
from fastlife._model.aliases import Ints, Words
from fastlife._model.draws import BIRTH, DEATH, KEY, UPDATE, Draws
from fastlife._model.rule import Rule

from .picking import soup_seeds

# In the unit of `pacing`.
NOISY_CELL_COST = 32
_GENERATION_COST = 20_000


class _Call(NamedTuple):
    """What one call of the kernel is to do. All but `places` have an entry for each board."""

    boards: Words  # each as one long row, which is empty if it is to be stepped where it is
    tables: Ints  # the address of its rule's table
    noise: Ints  # as in `Draws.boards`
    counts: Ints  # receives the `Counts` of each sample
    places: Ints  # see `soup.places_for`
    generation: int
    top: int
    every: int  # generations before each sample


@helper
def _noise_chunk(
    chunk: int, chunks: int, state: State, buffers: Buffers, call: _Call, n: int, generation: int
) -> None:
    """Apply the nth board's noise to some of the rule's results."""
    board = geometry_of(state)
    update, birth, death = call.noise[n, UPDATE], call.noise[n, BIRTH], call.noise[n, DEATH]
    update_seed, birth_seed, death_seed = soup_seeds(call.noise[n, KEY], generation)
    first, last = chunk_range((board.size + LANES - 1) // LANES, chunk, chunks)
    y, word = divmod(first * LANES, board.stride)
    place = call.top + y, word

    for at in range(board.origin + first * LANES, board.origin + last * LANES, LANES):
        before = load(buffers.cells, at)
        changing = before ^ load(buffers.result, at)
        updated = before ^ alive_among(changing, update_seed, update, call.places, place)
        after = updated
        if birth:
            _, word = place
            dead = ~updated & load(buffers.masks, EVERY_CELL * board.mask_words + word)
            after = after ^ alive_among(dead, birth_seed, birth, call.places, place)
        if death:
            after = after ^ alive_among(updated, death_seed, death, call.places, place)
        store(buffers.result, at, after)
        place = next_place(call.places, place)


@inline
def _own_cells(state: State) -> int:
    return address_of(buffers_of(state).cells, state.origin)


@inline
def _copy(source: int, target: int, words: int) -> Counts:
    """Copy between two addresses, and count the cells that are alive and those that differ."""
    population = activity = 0
    for at in range(words):
        word = peek(words_at(source), at)
        population += popcount(word)
        activity += popcount(word ^ peek(words_at(target), at))
        poke(words_at(target), at, word)
    return population, activity


@helper
def _run_chunk(chunk: int, chunks: int, team: Team, states: StateArray, call: _Call) -> None:
    """Run some of the boards, one after another, each with the whole of a team."""
    state = states[chunk]
    count, words = call.boards.shape
    _, samples, _ = call.counts.shape
    start, stop = chunk_range(count, chunk, chunks)
    for n in range(start, stop):
        stored = address_of(call.boards, n * words)
        _copy(stored, _own_cells(state), words)
        state.rule = call.tables[n]
        for sample in range(samples):
            for step in range(sample * call.every, (sample + 1) * call.every):
                buffers = buffers_of(state)
                next_generation(team, state, geometry_of(state))
                in_parallel(team, _noise_chunk, (state, buffers, call, n, call.generation + step))
            population, activity = _copy(_own_cells(state), stored, words)
            call.counts[n, sample, 0] = population
            call.counts[n, sample, 1] = activity


@with_team
def _run(team: Team, states: StateArray, call_fields: tuple[Any, ...]) -> None:
    """With a state for each thread, the threads share the boards. With one, they share its rows."""
    for_boards, for_rows = (team, ALONE) if len(states) > 1 else (ALONE, team)
    in_parallel(for_boards, _run_chunk, (for_rows, states, _Call(*call_fields)))


def run(
    threads: int,
    states: StateArray,
    boards: Words,
    tables: list[Words],
    draws: Draws,
    samples: int,
    every: int,
) -> Ints:
    """Advance boards, under one table or one each. Returns `Counts` for each board and sample."""
    addresses = np.full(len(boards), [table.ctypes.data for table in tables], np.int64)
    counts = np.empty((len(boards), samples, 2), np.int64)
    places = places_for(int(states["stride"][0]))
    rows = boards.reshape(len(boards), -1)
    call = _Call(rows, addresses, draws.boards, counts, places, draws.counter, draws.top, every)
    _run(threads, states, tuple(call))  # a plain tuple is quicker to pass
    return counts


def generation_cost(rows: Rows, rule: Rule) -> int:
    """What a generation of one board costs, on one thread."""
    per_cell = NOISY_CELL_COST + tuning.ROW_CELL_COST * slowness(rule, rows.loop)
    return _GENERATION_COST + per_cell * 64 * rows.height * rows.stride


def advance_rows(
    rows: Rows,
    generations: int,
    rule: Rule,
    draws: Draws,
    thread_limit: int | None,
    sampler: Sampler | None,
) -> int:
    """Work briefly towards a count of generations, and return how many were completed."""
    cost = generation_cost(rows, rule)
    threads = thread_count(thread_limit, cost // pacing.UPDATES_PER_THREAD)
    batch = pacing.steps_per_call(cost, generations, threads)
    table = rows.table(rule, batch)
    state = rows.prepare(threads, table)
    if not sampler:
        run(threads, state, np.empty((1, 0), np.uint64), [table], draws, samples=1, every=batch)
        return batch
    if sampler.every > batch:
        return 0
    samples = batch // sampler.every
    last_sample = rows.read()[np.newaxis].copy()
    (counts,) = run(threads, state, last_sample, [table], draws, samples, sampler.every)
    sampler.add(counts)
    return samples * sampler.every
