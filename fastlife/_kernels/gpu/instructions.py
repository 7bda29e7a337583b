"""Operations that Numba lacks on a GPU: as PTX for a card, and as Python for the simulator."""

import ctypes
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.extending import intrinsic

from fastlife._kernels.machine.intrinsics import I32, I64

from .card import SIMULATED

Word = Any  # 32 cells: an integer in the simulator, and otherwise an LLVM value
Words = tuple[Word, ...]

ALL_CELLS = 0xFFFFFFFF
_GLOBAL_MEMORY = 1  # LLVM's number for that address space


class Logic(Protocol):
    """Each of these is one instruction."""

    def gate(self, truth_table: int, a: Word, b: Word, c: Word) -> Word:
        """Any function of three bits. The table has `a` as the top bit of its index."""

    def shift(self, low: Word, high: Word, bits: int) -> Word:
        """The word that starts so many bits into a pair."""


class _Python:
    def gate(self, truth_table: int, a: Word, b: Word, c: Word) -> Word:
        result = 0
        for row in range(8):
            if (truth_table >> row) & 1:
                result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        return result & ALL_CELLS

    def shift(self, low: Word, high: Word, bits: int) -> Word:
        return (((high << 32) | low) >> bits) & ALL_CELLS


class _Ptx:
    def __init__(self, builder: Any) -> None:
        self._builder = builder

    def gate(self, truth_table: int, a: Word, b: Word, c: Word) -> Word:
        return self._emit(f"lop3.b32 $0, $1, $2, $3, {truth_table};", a, b, c)

    def shift(self, low: Word, high: Word, bits: int) -> Word:
        return self._emit(f"shf.r.wrap.b32 $0, $1, $2, {bits};", low, high)

    def _emit(self, text: str, *inputs: Word) -> Word:
        signature = ir.FunctionType(I32, [I32] * len(inputs))
        return self._builder.asm(signature, text, "=r" + ",r" * len(inputs), inputs, False)


def unrolled(function: Callable[[Logic, Words], Words], outputs: int) -> Callable[[Words], Words]:
    """Let a kernel call a Python function from a tuple of words to so many others.

    For a card, the function runs once, while the kernel is compiled, and its `Logic` writes down
    the instructions. So its loops and lists are gone by then, and every word is in a register.
    """
    if SIMULATED:
        return lambda words: function(_Python(), tuple(map(int, words)))
    result = types.UniTuple(types.uint32, outputs)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        words = tuple(cgutils.unpack_tuple(builder, *arguments))
        return context.make_tuple(builder, result, function(_Ptx(builder), words))

    def resolve(_typing: Any, words: Any) -> Any:
        return result(types.UniTuple(types.uint32, len(words))), generate

    return intrinsic(resolve)


def memory_access(itemsize: int) -> tuple[Callable[[int], int], Callable[[int, int], None]]:
    """`peek(address)` and `poke(address, value)`, for signed integers of so many bytes."""
    if SIMULATED:
        at = getattr(ctypes, f"c_int{8 * itemsize}").from_address
        return (
            lambda address: at(int(address)).value,
            lambda address, value: setattr(at(int(address)), "value", int(value)),
        )
    item = ir.IntType(8 * itemsize)
    pointer = item.as_pointer(_GLOBAL_MEMORY)

    def emit_peek(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        (address,) = arguments
        return builder.sext(builder.load(builder.inttoptr(address, pointer)), I64)

    def emit_poke(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address, value = arguments
        builder.store(builder.trunc(value, item), builder.inttoptr(address, pointer))
        return context.get_dummy_value()

    return (
        intrinsic(lambda _, address: (types.int64(types.int64), emit_peek)),
        intrinsic(lambda _, address, value: (types.none(types.int64, types.int64), emit_poke)),
    )
