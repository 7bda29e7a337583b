"""The arguments of `step` and `evolve`, checked by themselves and then against a board."""

from typing import Any, NamedTuple, get_args

import numpy as np

from fastlife._model.aliases import Array
from fastlife._model.draws import Draws
from fastlife._model.edges import Edges
from fastlife._model.options import KernelName
from fastlife._model.rule import Rule, most_states
from fastlife._model.task import Task

from . import arrays, checks, foreign, lists, states
from .sparse import Sparse

KERNELS = get_args(KernelName)


class Options(NamedTuple):
    """Everything but the board. The rule and the boundary can only be checked against that."""

    generations: int  # the most that any board runs
    rule: Any  # a stack may have one for each board
    boundary: Any  # it may name a size
    alive: float
    kernel: str
    thread_limit: int | None
    counts: Array | None = None  # of generations, if each board of a stack has its own
    draws: Draws | None = None  # if there is noise

    @classmethod
    def checked(
        cls, generations: Any, rule: Any, boundary: Any, alive: Any, kernel: Any, threads: Any
    ) -> "Options":
        """From a user's arguments."""
        counts = None
        if checks.is_several(generations):
            counts = np.array(generations, object)
            counts.flat[:] = [checks.whole(count, "each of generations") for count in counts.flat]
            generations = counts.max(initial=0)
        return cls(
            checks.whole(generations, "generations"),
            rule,
            boundary,
            checks.live_value(alive),
            checks.choice(kernel, "kernel", KERNELS),
            checks.thread_limit(threads),
            counts,
        )

    def generations_in(self, piece: range) -> Any:
        """The `generations` argument for a part of the run."""
        if self.counts is None:
            return piece.stop - piece.start
        return self.counts.clip(piece.start, piece.stop) - piece.start

    def count_for_each(self, board: Any) -> list[int]:
        """The `counts`, checked against what has to be a stack."""
        if not isinstance(board, np.ndarray) or board.ndim < 3:
            raise TypeError(
                "generations must be an integer, unless the board is a stack in one array; "
                "to see one board at several generations, use history(board, at=...)"
            )
        return checks.for_each_board(self.counts, board.shape[:-2], "counts of generations")

    def check_out(self, board: Any, out: Any) -> None:
        """Refuse an `out` argument that cannot receive a board."""
        if isinstance(board, set | frozenset):
            raise TypeError("a set of cells has no shape, so leave out `out`, and use the result")
        state_count = checks.states_of(self.rule)
        shape = lists.as_array(board, "board", self.alive, state_count).shape
        arrays.check_out(out, shape, self.alive, state_count)

    @property
    def reads_a_file(self) -> bool:
        """Whether the rule is a name that stands for a .rule file."""
        return isinstance(self.rule, str) and Rule.parse(self.rule).is_from_file

    def task(self, array: Array, in_place: bool) -> Task:
        """The task for an array. Its cells are left for the kernels, which check them for free."""
        arrays.check_numeric(array.dtype)
        shape = (0, 0) if array.shape == (0,) else array.shape
        if len(shape) < 2:
            raise ValueError(f"a board needs at least 2 dimensions, but the shape is {shape}")
        rules = tuple(checks.stack_rules(self.rule, shape[:-2]))
        arrays.signed_form(array.dtype, self.alive)  # which refuses a value that does not fit
        states.check_holder(array.dtype, self.alive, most_states(rules))
        edges = Edges.parse(self.boundary, shape[-2:])
        if array.size:
            if in_place:
                arrays.check_writable(array)
            foreign.warn_of_channels(shape)
        return Task(
            shape,
            self.generations,
            rules,
            edges,
            self.thread_limit,
            self.kernel,
            array.dtype,
            arrays.order_of(array),
            self.alive,
            in_place,
            draws=self.draws,
        )

    def check_cells(self, board: Any, in_place: bool) -> None:
        """Raise, with no kernel, what would otherwise be found only after compiling one."""
        if isinstance(board, set | frozenset):
            Sparse.of_cells(board)
        elif isinstance(board, list | tuple):
            cells = lists.from_lists(board, alive=self.alive, states=checks.states_of(self.rule))
            self._replace(alive=1).task(cells, in_place)
            if in_place:
                lists.check_in_place(board)
        else:
            arrays.check_cells(board, self.alive, checks.states_of(self.rule))
