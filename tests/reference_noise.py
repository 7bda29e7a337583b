"""Noise as `docs/noise.md` defines it, a cell at a time. It imports nothing from fastlife."""

import numpy as np

from tests.reference import board_after, states_after


def draw(key, n):
    """The nth number of SplitMix64, for arrays."""
    key, n = np.array(key, np.uint64, ndmin=1), np.array(n, np.uint64, ndmin=1)
    x = key + (n + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def numbers(shape, seed):
    """The 32-bit number of each cell of a soup."""
    row, column = np.indices(shape, np.uint64)
    word, bit = np.divmod(column, np.uint64(64))
    keys = draw(draw(draw(seed, 0), row), word)
    return sum(((draw(keys, k) >> bit) & np.uint64(1)) << np.uint64(31 - k) for k in range(32))


def noisy_frames(
    cells, generations, update=1, birth=0, death=0, *, seed, start=0, place=0, **settings
):
    """A board and each of its next generations, or for a stack, those of its boards."""
    cells = np.array(cells, np.uint8)
    if cells.ndim > 2:
        chances = update, birth, death
        each = [
            noisy_frames(board, generations, *chances, seed=seed, start=start, place=n, **settings)
            for n, board in enumerate(cells.reshape(-1, *cells.shape[-2:]))
        ]
        return np.stack(each, axis=1).reshape(-1, *cells.shape)
    rule = settings.get("rule", "B3/S23")
    after = board_after if rule.startswith(("B", "MAP")) else states_after
    key = draw(draw(seed, 1), place)
    frames = [cells]
    for generation in range(start, start + generations):
        updated, born, killed = (
            numbers(cells.shape, draw(draw(key, generation % 2**64), n)) < round(chance * 2**32)
            for n, chance in enumerate([update, birth, death])
        )
        cells = np.where(updated, after(cells, 1, **settings), cells)
        cells = np.where(cells == 0, born, np.where(killed, 0, cells)).astype(np.uint8)
        frames.append(cells)
    return np.array(frames)
