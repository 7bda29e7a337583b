"""A stack of boards in a card's memory, which is filled, stepped and read back."""

import functools
from collections.abc import Iterator

import numpy as np

from fastlife._kernels.bounded.bitboard import Bitboard
from fastlife._kernels.cells import soup
from fastlife._kernels.cells.bits import blank_rows, last_word_mask, pack_bits
from fastlife._kernels.machine.jit import preparing
from fastlife._model.aliases import Array, Words
from fastlife._model.edges import Edges
from fastlife._model.rule import Rule

from . import card, packing, stepping
from .card import Stream
from .packing import BAD_VALUE, FIRST_BAD, NO_BAD_CELL, Cells
from .stepping import Grid
from .wavefront import Wavefront, depth_for

_COPY_WORDS = 1 << 23  # at a time, between the host and the card
_UPDATES_PER_CALL = 1 << 39  # some tens of milliseconds, after which Python answers Ctrl-C
_LAUNCH_COST = 1 << 27  # in updates, for each generation
_KEPT_BYTES = 1 << 29  # the most scratch that is kept for the next call
_CHECKED_SHAPE = (20, 104)  # two bands and two strips

_kept: dict[tuple[int, Grid], "GpuStack"] = {}  # at most one, for `borrow`


class GpuStack:
    """Two buffers of packed boards. Use it only inside `card.using`, with that block's stream."""

    def __init__(self, number: int, grid: Grid) -> None:
        self._number = number  # of the card
        self._grid = grid
        words = grid.boards * grid.height * grid.stride
        self._bytes = 2 * 4 * words
        try:
            self._cells, self._spare = (card.allocate(words, np.uint32) for _ in range(2))
            self._report = card.allocate(2, np.int64)
        except MemoryError:
            cells = grid.boards * grid.height * grid.width
            raise MemoryError(
                f"{cells:,} cells need {self._bytes / 2**30:,.1f} GiB free on the GPU"
            ) from None

    @classmethod
    def borrow(cls, number: int, grid: Grid) -> "GpuStack":
        """A stack of arbitrary cells, reused since allocating takes longer than a generation."""
        stack = _kept.pop((number, grid), None)
        _kept.clear()
        return stack or cls(number, grid)

    def give_back(self) -> None:
        """Offer it to the next `borrow`, once its stream has finished."""
        if self._bytes <= _KEPT_BYTES:
            _kept[self._number, self._grid] = self

    # Stepping

    def advance(self, generations: int, rule: Rule, edges: Edges, stream: Stream) -> int:
        """Work briefly towards a count of generations, and return how many were completed."""
        grid = self._grid
        depth = depth_for(rule) if generations >= depth_for(rule) else 1
        wavefront = Wavefront(rule, depth, has_dead_edges=edges != Edges.parse("wrap"))
        _check_stepping(self._number, wavefront, edges)
        cost = depth * (grid.boards * grid.height * grid.width + _LAUNCH_COST)
        passes = min(generations // depth, max(1, _UPDATES_PER_CALL // cost))
        for _ in range(passes):
            self._take_pass(wavefront, edges, stream)
        if passes * depth < generations:
            stream.synchronize()  # so that work does not pile up ahead of Ctrl-C
        return passes * depth

    def _take_pass(self, wavefront: Wavefront, edges: Edges, stream: Stream) -> None:
        grid = self._grid
        if edges.across.wraps:
            rows = grid.boards * grid.height
            card.launch(stepping.fill_halos, rows, stream, self._cells, grid, wavefront.depth)
        arguments = self._cells, self._spare, grid, edges.down.wraps, edges.across.wraps
        card.launch(stepping.kernel_for(wavefront), grid.threads, stream, *arguments)
        self._cells, self._spare = self._spare, self._cells

    # To and from packed rows on the host

    def upload(self, packed: Words, stream: Stream) -> None:
        """Take the cells of a packed board or stack."""
        for rows, on_card in self._parts(packed):
            padded = np.zeros((len(rows), self._grid.stride), np.uint32)
            padded[:, 1 : 1 + rows.shape[1]] = rows
            on_card.copy_to_device(padded.ravel(), stream=stream)
            stream.synchronize()

    def download(self, packed: Words, stream: Stream) -> None:
        """The reverse."""
        for rows, on_card in self._parts(packed):
            padded = card.fetch(on_card, stream).reshape(len(rows), -1)
            rows[:] = padded[:, 1 : 1 + rows.shape[1]]
        packed[..., -1] &= last_word_mask(self._grid.width)

    def _parts(self, packed: Words) -> Iterator[tuple[Array, card.DeviceArray]]:
        """Some of the host's rows at a time, as 32-bit words, with their place on the card."""
        stride = self._grid.stride
        all_rows = packed.reshape(-1, packed.shape[-1]).view(np.uint32)[:, : self._row_words]
        count = max(1, _COPY_WORDS // stride)
        for top in range(0, len(all_rows), count):
            rows = all_rows[top : top + count]
            yield rows, self._cells[top * stride : (top + len(rows)) * stride]

    @property
    def _row_words(self) -> int:
        return -(-self._grid.width // 32)

    # To and from a user's array on the card

    def pack(self, cells: Cells, itemsize: int, stream: Stream) -> tuple[int, int] | None:
        """Take the cells. If any is bad, returns the number of the first, and how it looks."""
        cells_per_unit = cells.cells_per_unit(itemsize, self._grid.width)
        _check_packing(self._number, itemsize, cells_per_unit)
        if self._pack(cells, itemsize, cells_per_unit, stream):
            return None
        self._pack(cells, itemsize, 1, stream)  # to find the very cell
        read_bad_cell = packing.kernels_for(itemsize, 1).read_bad_cell
        card.launch(read_bad_cell, 1, stream, cells, self._grid, self._report)
        report = card.fetch(self._report, stream)
        return int(report[FIRST_BAD]), int(report[BAD_VALUE])

    def _pack(self, cells: Cells, itemsize: int, cells_per_unit: int, stream: Stream) -> bool:
        grid = self._grid.divided(self._row_words)
        self._report.copy_to_device(np.array([NO_BAD_CELL, 0], np.int64), stream=stream)
        kernel = packing.kernels_for(itemsize, cells_per_unit).pack
        card.launch(kernel, grid.threads, stream, cells, self._cells, grid, self._report)
        return bool(card.fetch(self._report, stream)[FIRST_BAD] == NO_BAD_CELL)

    def unpack(self, cells: Cells, itemsize: int, stream: Stream) -> None:
        """The reverse of `pack`, in one launch that Ctrl-C cannot split."""
        cells_per_unit = cells.cells_per_unit(itemsize, self._grid.width)
        grid = self._grid.divided(self._grid.width // cells_per_unit)
        kernel = packing.kernels_for(itemsize, cells_per_unit).unpack
        card.launch(kernel, grid.threads, stream, cells, self._cells, grid)


# Before a kernel's first use on a card, it has to agree with the CPU on a small board. That
# is also when it is compiled.


def _small_soup() -> Words:
    _, width = _CHECKED_SHAPE
    words = blank_rows((1, *_CHECKED_SHAPE), states=2)
    soup.fill(words, width, seeds=[0], densities=[0.4], top=0, thread_limit=1)
    return words[0]


def _require_agreement(found: Words, expected: Words) -> None:
    if not np.array_equal(found, expected):
        raise OSError("the GPU gave a wrong result for a small test board, so it was not used")


@functools.lru_cache(maxsize=32)
@preparing()
def _check_stepping(number: int, wavefront: Wavefront, edges: Edges) -> None:
    _, width = _CHECKED_SHAPE
    words = _small_soup()
    on_cpu = Bitboard.holding(words, width, edges)
    on_cpu.step(wavefront.depth, wavefront.rule, thread_limit=1)
    with card.using(number) as stream:
        stack = GpuStack(number, Grid.of(1, *_CHECKED_SHAPE))
        stack.upload(words, stream)
        stack._take_pass(wavefront, edges, stream)
        stack.download(words, stream)
    _require_agreement(words, on_cpu.read())


@functools.cache
@preparing()
def _check_packing(number: int, itemsize: int, cells_per_unit: int) -> None:
    height, width = _CHECKED_SHAPE
    words = _small_soup()
    found = np.zeros_like(words)
    dtype = np.dtype(f"i{itemsize}").type
    one = 1 if cells_per_unit == 8 else -1
    with card.using(number) as stream:
        stack = GpuStack(number, Grid.of(1, height, width))
        array = card.allocate(height * width, dtype)
        cells = Cells(card.address_of(array), 0, width * itemsize, itemsize, one, other_zero=0)
        stack.upload(words, stream)
        stack.unpack(cells, itemsize, stream)
        unpacked = card.fetch(array, stream).reshape(height, width)
        stack.upload(found, stream)
        stack._pack(cells, itemsize, cells_per_unit, stream)
        stack.download(found, stream)
    _require_agreement(pack_bits(unpacked == one), words)
    _require_agreement(found, words)
