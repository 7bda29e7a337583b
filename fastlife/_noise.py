"""`Noise`: the chances in noisy and asynchronous Life, and where their random draws stand."""

import copy
import functools
from typing import Any

import numpy as np

from ._convert import checks
from ._kernels.noise.picking import draws_for
from ._model.draws import Draws

Chances = tuple[float, float, float]  # of an update, a birth and a death
NO_NOISE: Chances = (1.0, 0.0, 0.0)

_PICKLE_VERSION = 1


class Noise:
    """Chance in each generation of a bounded board, to be passed as `noise=`.

    Each cell takes the rule's result with chance `update`, and otherwise stays as it is. Then each
    dead cell comes alive with chance `birth`, and each live one dies with chance `death`.

    It moves on as a NumPy `Generator` does: each call adds its generations to `generation`. A draw
    depends only on the seed, that count, the board's place in a stack, and the cell's position.
    """

    __module__ = "fastlife"
    __slots__ = ("_chances", "_generation", "_seed")

    def __init__(
        self, update: float = 1.0, birth: float = 0.0, death: float = 0.0, seed: int | None = None
    ) -> None:
        self._chances: Chances = (
            checks.probability(update, "update"),
            checks.probability(birth, "birth"),
            checks.probability(death, "death"),
        )
        self._seed = checks.seed_number(checks.fresh_seed() if seed is None else seed)
        self._generation = 0

    @property
    def update(self) -> float:
        """The chance that a cell takes the rule's result."""
        return self._chances[0]

    @property
    def birth(self) -> float:
        """The chance that a dead cell then comes alive."""
        return self._chances[1]

    @property
    def death(self) -> float:
        """The chance that a live cell then dies."""
        return self._chances[2]

    @property
    def seed(self) -> int:
        """The seed that was given, or else a new one."""
        return self._seed

    @property
    def generation(self) -> int:
        """The generations that it has been used for. It may be set, to go back or to skip."""
        return self._generation

    @generation.setter
    def generation(self, value: int) -> None:
        self._generation = checks.whole(value, "generation")

    def copy(self) -> "Noise":
        """An independent one, which will make the same draws."""
        return copy.copy(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Noise):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __getstate__(self) -> tuple[Any, ...]:
        return _PICKLE_VERSION, self._chances, self._seed, self._generation

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        checks.known_version(state[0], _PICKLE_VERSION, "this pickled Noise")
        _, self._chances, self._seed, self._generation = state

    def __repr__(self) -> str:
        return (
            f"<Noise update={self.update} birth={self.birth} death={self.death} "
            f"seed={self.seed} generation={self.generation}>"
        )


def draws_of(noise: object, boards: int = 1, *, bounded: bool = True) -> Draws | None:
    """The coming draws of a `noise` argument for some boards, unless it changes nothing."""
    if noise is None:
        return None
    if not isinstance(noise, Noise):
        kind = type(noise).__name__
        raise TypeError(f"noise must be a Noise, such as fastlife.Noise(update=0.9), not {kind}")
    if not bounded:
        raise ValueError("an infinite board takes no noise; use a bounded board")
    if noise._chances == NO_NOISE:
        return None
    from_the_start = _kept_draws if boards == 1 else _draws
    return from_the_start(noise._chances, noise.seed, boards).later(noise.generation)


def _draws(chances: Chances, seed: int, boards: int) -> Draws:
    return draws_for(chances, seed, np.arange(boards, dtype=np.int64))


_kept_draws = functools.lru_cache(_draws)  # making them takes longer than a small board's step


def move_on(noise: Noise | None, generations: int) -> None:
    """Count some generations against a `noise` argument."""
    if noise is not None:
        noise.generation += generations
