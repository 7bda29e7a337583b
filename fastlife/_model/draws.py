"""`Draws`: all that decides the noise in a run. `_kernels/noise/` says how it does."""

from dataclasses import dataclass

from .aliases import Ints

# The columns of `Draws.boards`. The chances are thresholds, as the density of a soup is.
UPDATE = 0
BIRTH = 1
DEATH = 2
KEY = 3


@dataclass(eq=False)
class Draws:
    """The noise of a board, or of each in a stack, from some generation on."""

    boards: Ints  # a row for each
    generation: int  # the noise's own count, for the first step
    top: int = 0  # the number of the boards' first row

    def later(self, generations: int) -> "Draws":
        """What is left after some generations."""
        return Draws(self.boards, self.generation + generations, self.top)

    def of_boards(self, chosen: slice | Ints) -> "Draws":
        """The draws of some of the boards."""
        return Draws(self.boards[chosen], self.generation, self.top)

    @property
    def counter(self) -> int:
        """The generation modulo 2**64, as the signed word that kernels take."""
        return (self.generation + 2**63) % 2**64 - 2**63
