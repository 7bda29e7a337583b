"""A Numba type for one SIMD vector, so that vector kernels can be written as plain Python.

A `Vector` is `LANES` words of 64 bits: 2 with SSE2 or NEON, 4 with AVX2 and 8 with AVX-512. It
takes `&`, `|`, `^` and `~`, and also `+`, `<<` and `>>`, which work within each lane. Loads and
stores take an array and a flat index, and check no bounds.

Everything here becomes generic LLVM vector code, which compiles for any processor. The one
exception is `gate`, which is a single instruction on AVX-512 and ordinary logic elsewhere.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from fastlife._model.aliases import Words

from .intrinsics import ANY_ARRAY, I32, I64, address, call, primitive, repeat
from .jit import inline
from .processor import BITS, CACHE_LINE_BYTES, FEATURES

LANES = BITS // 64
THREE_INPUT_GATES = BITS == 512  # whether circuits are designed for AVX-512's ternary logic
HAS_TERNARY = THREE_INPUT_GATES and "avx512f" in FEATURES  # and it is real, not emulated in a test


def aligned(words: int, *, zeroed: bool = True) -> Words:
    """A new array of words that starts on a cache line."""
    allocate = np.zeros if zeroed else np.empty
    padded = allocate(words + CACHE_LINE_BYTES // 8, np.uint64)
    start_address, _read_only = padded.__array_interface__["data"]
    skipped = (-start_address % CACHE_LINE_BYTES) // 8
    return padded[skipped : skipped + words]


# The type, as annotations, LLVM and Numba know it

Vector = Any
LLVM_VECTOR = ir.VectorType(I64, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"Vector{BITS}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, LLVM_VECTOR)


VECTOR = _VectorType()

_ZEROS = LLVM_VECTOR([0] * LANES)
_ONES = LLVM_VECTOR([-1] * LANES)


# Operators


def _define_operator(symbol: Any, parameters: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    """Teach Numba an operator whose first operand is a vector, as its result is."""

    def type_unary(operand: Any) -> Any:
        return VECTOR(*parameters) if operand == VECTOR else None

    def type_binary(left: Any, right: Any) -> Any:
        return type_unary(left)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *values)

    typer = type_unary if len(parameters) == 1 else type_binary
    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, *parameters)(generate)


def _emit_shift_left(builder: Any, vector: Any, count: Any) -> Any:
    return builder.shl(vector, repeat(builder, count, LANES))


def _emit_shift_right(builder: Any, vector: Any, count: Any) -> Any:
    return builder.lshr(vector, repeat(builder, count, LANES))


_define_operator(operator.and_, (VECTOR, VECTOR), ir.IRBuilder.and_)
_define_operator(operator.or_, (VECTOR, VECTOR), ir.IRBuilder.or_)
_define_operator(operator.ior, (VECTOR, VECTOR), ir.IRBuilder.or_)
_define_operator(operator.add, (VECTOR, VECTOR), ir.IRBuilder.add)
_define_operator(operator.xor, (VECTOR, VECTOR), ir.IRBuilder.xor)
_define_operator(operator.invert, (VECTOR,), ir.IRBuilder.not_)
_define_operator(operator.lshift, (VECTOR, types.int64), _emit_shift_left)
_define_operator(operator.rshift, (VECTOR, types.int64), _emit_shift_right)


# Loads and stores, none of which needs an aligned address


@primitive(VECTOR, ANY_ARRAY, types.int64)
def load(builder: Any, words: Any, index: Any) -> Any:
    """The vector that starts at a word."""
    return builder.load(address(builder, words, index, LLVM_VECTOR), align=1)


@primitive(types.none, ANY_ARRAY, types.int64, VECTOR)
def store(builder: Any, words: Any, index: Any, vector: Any) -> None:
    """Write a vector, starting at a word."""
    builder.store(vector, address(builder, words, index, LLVM_VECTOR), align=1)


@primitive(types.none, ANY_ARRAY, types.int64, VECTOR, types.int64)
def store_lanes(builder: Any, words: Any, index: Any, vector: Any, count: Any) -> None:
    """Write only the first `count` lanes of a vector."""
    lane_numbers = LLVM_VECTOR(list(range(LANES)))
    mask = builder.icmp_signed("<", lane_numbers, repeat(builder, count, LANES))
    pointer = address(builder, words, index, LLVM_VECTOR)
    alignment = I32(1)
    name = f"llvm.masked.store.v{LANES}i64.p0"
    call(builder, name, ir.VoidType(), vector, pointer, alignment, mask)


# Making vectors, and reducing them to a word


@primitive(VECTOR, types.int64)
def splat(builder: Any, word: Any) -> Any:
    """A vector with the same word in every lane."""
    return repeat(builder, word, LANES)


@primitive(VECTOR, types.int64)
def bits_below(builder: Any, count: Any) -> Any:
    """A vector whose first `count` bits are set. Any count is allowed, even a negative one."""
    lane_starts = LLVM_VECTOR(list(range(0, BITS, 64)))
    in_lane = builder.sub(repeat(builder, count, LANES), lane_starts)
    in_lane = call(builder, f"llvm.smax.v{LANES}i64", LLVM_VECTOR, in_lane, _ZEROS)
    is_full = builder.icmp_signed(">=", in_lane, LLVM_VECTOR([64] * LANES))
    low_bits = builder.not_(builder.shl(_ONES, in_lane))
    return builder.select(is_full, _ONES, low_bits)


@primitive(types.int64, VECTOR)
def or_lanes(builder: Any, vector: Any) -> Any:
    """The OR of all lanes."""
    return call(builder, f"llvm.vector.reduce.or.v{LANES}i64", I64, vector)


@primitive(types.int64, VECTOR)
def add_lanes(builder: Any, vector: Any) -> Any:
    """The sum of all lanes."""
    return call(builder, f"llvm.vector.reduce.add.v{LANES}i64", I64, vector)


@primitive(VECTOR, VECTOR)
def popcounts(builder: Any, vector: Any) -> Any:
    """The number of set bits in each lane."""
    return call(builder, f"llvm.ctpop.v{LANES}i64", LLVM_VECTOR, vector)


@primitive(types.boolean, VECTOR)
def has_any(builder: Any, vector: Any) -> Any:
    """Whether any bit is set."""
    is_nonzero = builder.icmp_signed("!=", vector, _ZEROS)
    bit_for_each_lane = builder.bitcast(is_nonzero, ir.IntType(LANES))
    return cgutils.is_not_null(builder, bit_for_each_lane)


# Moving lanes


def _emit_shuffle(builder: Any, low: Any, high: Any, lanes: Iterable[int]) -> Any:
    """Emit a vector of the chosen lanes. Those of `high` are numbered after those of `low`."""
    order = list(lanes)
    return builder.shuffle_vector(low, high, ir.VectorType(I32, len(order))(order))


@primitive(VECTOR, VECTOR, VECTOR)
def lanes_up(builder: Any, vector: Any, before: Any) -> Any:
    """Each lane moved up by one, with the last lane of `before` coming in."""
    return _emit_shuffle(builder, before, vector, range(LANES - 1, 2 * LANES - 1))


@primitive(VECTOR, VECTOR, VECTOR)
def lanes_down(builder: Any, vector: Any, after: Any) -> Any:
    """Each lane moved down by one, with the first lane of `after` coming in."""
    return _emit_shuffle(builder, vector, after, range(1, LANES + 1))


def _emit_rotated_halves(builder: Any, vector: Any, places: int) -> Any:
    count = 2 * LANES
    halves = builder.bitcast(vector, ir.VectorType(I32, count))
    order = [(n - places) % count for n in range(count)]
    return builder.bitcast(_emit_shuffle(builder, halves, halves, order), LLVM_VECTOR)


@primitive(VECTOR, VECTOR)
def halves_up(builder: Any, vector: Any) -> Any:
    """Each 32-bit half of a lane moved up by one place, with the last going round to the first."""
    return _emit_rotated_halves(builder, vector, places=1)


@primitive(VECTOR, VECTOR)
def halves_down(builder: Any, vector: Any) -> Any:
    """The reverse of `halves_up`."""
    return _emit_rotated_halves(builder, vector, places=-1)


# Shifting a whole vector as it is loaded. The bits that come in are arbitrary, so one load is
# enough. For a shift of less than a word, that load is aligned.


@primitive(VECTOR, VECTOR, VECTOR, types.int64)
def _funnel_left(builder: Any, high: Any, low: Any, count: Any) -> Any:
    """Each lane of `high` shifted left by `count % 64`, with bits from that lane of `low`."""
    counts = repeat(builder, count, LANES)
    return call(builder, f"llvm.fshl.v{LANES}i64", LLVM_VECTOR, high, low, counts)


@primitive(VECTOR, VECTOR, VECTOR, types.int64)
def _funnel_right(builder: Any, high: Any, low: Any, count: Any) -> Any:
    """Each lane of `low` shifted right by `count % 64`, with bits from that lane of `high`."""
    counts = repeat(builder, count, LANES)
    return call(builder, f"llvm.fshr.v{LANES}i64", LLVM_VECTOR, high, low, counts)


@inline
def load_shifted_up(words: Words, index: int, bits: int) -> Vector:
    """The vector at an index, shifted up by so many bits."""
    high = load(words, index - (bits >> 6))
    return _funnel_left(high, lanes_up(high, high), bits)


@inline
def load_shifted_down(words: Words, index: int, bits: int) -> Vector:
    """The same, the other way."""
    low = load(words, index + (bits >> 6))
    return _funnel_right(lanes_down(low, low), low, bits)


@inline
def load_bits(words: Words, index: int, offset: int) -> Vector:
    """The vector at an index, with its bit `offset` moved to bit 0. The offset may be negative."""
    if offset < 0:
        return load_shifted_up(words, index, -offset)
    return load_shifted_down(words, index, offset)


# Gates of three inputs


def ternary(builder: Any, truth_table: int, *inputs: Any) -> Any:
    """Emit AVX-512's ternary logic. Its truth table has a bit for each setting of three inputs."""
    return call(builder, "llvm.x86.avx512.pternlog.q.512", LLVM_VECTOR, *inputs, I32(truth_table))


def gate(formula: Callable[[Vector, Vector, Vector], Vector]) -> Callable[..., Vector]:
    """Compile a bitwise formula of three vectors, as a single instruction where there is one."""
    if not HAS_TERNARY:
        return inline(formula)

    # The eight columns of these bytes are the eight settings of the inputs.
    truth_table = formula(0b11110000, 0b11001100, 0b10101010) & 0xFF

    @primitive(VECTOR, VECTOR, VECTOR, VECTOR)
    def ternary_gate(builder: Any, *inputs: Any) -> Any:
        return ternary(builder, truth_table, *inputs)

    return ternary_gate


@gate
def blend(mask: Vector, ones: Vector, zeros: Vector) -> Vector:
    """The bits of `ones` where the mask is set, and those of `zeros` elsewhere."""
    return zeros ^ (mask & (ones ^ zeros))
