"""A `Bitboard`'s layout on a GPU."""

from fastlife._kernels.bounded.layout import Layout
from fastlife._kernels.bounded.rows import Rows
from fastlife._kernels.counting import Sampler
from fastlife._kernels.machine.signals import uninterrupted
from fastlife._model.aliases import Ints, Words
from fastlife._model.rule import Rule

from . import card
from .stacks import GpuStack
from .stepping import Grid


class OnGpu(Layout):
    """The cells go to the card to be stepped, and stay there until they are read."""

    name = "cuda"

    def __init__(self, rows: Rows, clock: Ints) -> None:
        self._rows = rows
        self._clock = clock
        self._card = card.current()
        with card.using(self._card):
            self._stack = GpuStack.borrow(self._card, Grid.of(1, rows.height, rows.width))
        self._is_on_card = False

    def advance(
        self, generations: int, rule: Rule, thread_limit: int | None, sampler: Sampler | None = None
    ) -> int:
        with uninterrupted(), card.using(self._card) as stream:
            if not self._is_on_card:
                self._stack.upload(self._rows.read(), stream)
            done = self._stack.advance(generations, rule, self._rows.edges, stream)
            self._is_on_card = True
            self._clock += done
        return done

    def read(self) -> Words:
        if self._is_on_card:
            with card.using(self._card) as stream:
                self._stack.download(self._rows.read(), stream)
            self._is_on_card = False  # since the rows may now be edited
        return self._rows.read()
