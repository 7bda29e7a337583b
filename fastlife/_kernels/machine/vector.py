"""A Numba type for one machine vector of 64-bit lanes, so that kernels stay plain Python.

A `Vector` takes `& | ^ ~`, and `+`, `<<` and `>>` within each lane. Everything lowers to generic
LLVM vector code, which compiles for any processor, except `gate`, one instruction on AVX-512.
Loads and stores take an array and a flat index, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fastlife._model.aliases import Words

from .jit import inline
from .processor import BITS, FEATURES

Vector = Any

LANES = BITS // 64
THREE_INPUT_GATES = BITS == 512
HAS_TERNARY = THREE_INPUT_GATES and "avx512f" in FEATURES  # and they are not just emulated

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_LLVM = ir.VectorType(_I64, LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"Vector{BITS}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _LLVM)


VECTOR = _VectorType()


def aligned(words: int, *, zeroed: bool = True) -> Words:
    """A new array that starts on a cache line."""
    block = (np.zeros if zeroed else np.empty)(words + 8, np.uint64)
    start = -block.__array_interface__["data"][0] % 64 // 8
    return block[start : start + words]


def primitive(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that emits LLVM code callable from kernels.

    It is given the builder and the arguments. A parameter of `None` takes a pointer, or any
    array, which arrives as a pointer to its first element.
    """

    def wrap(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            value = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.none else value

        def resolve(*given: Any) -> Any:
            kinds = (g if p is None else p for p, g in zip(parameters, given, strict=True))
            return result(*kinds), generate

        # Numba counts an intrinsic's arguments from its Python signature.
        typer = [
            lambda _: resolve(),
            lambda _, a: resolve(a),
            lambda _, a, b: resolve(a, b),
            lambda _, a, b, c: resolve(a, b, c),
            lambda _, a, b, c, d: resolve(a, b, c, d),
            lambda _, a, b, c, d, e: resolve(a, b, c, d, e),
            lambda _, a, b, c, d, e, f: resolve(a, b, c, d, e, f),
        ][len(parameters)]
        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return wrap


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's own functions."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def address(builder: Any, array: Any, index: Any, kind: Any) -> Any:
    """Emit a pointer to a value of any kind that starts at an array's element."""
    return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())


def repeat(builder: Any, value: Any, count: int) -> Any:
    """Emit a vector that holds one value throughout."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, count)(None))


def _shuffle(builder: Any, low: Any, high: Any, lanes: range) -> Any:
    return builder.shuffle_vector(low, high, ir.VectorType(_I32, LANES)(list(lanes)))


def _define(symbol: Any, parameters: tuple[Any, ...], emit: Callable[..., Any]) -> None:
    def resolve(*given: Any) -> Any:
        return VECTOR(*parameters) if given[0] == VECTOR else None

    typer = (lambda a: resolve(a)) if len(parameters) == 1 else (lambda a, b: resolve(a, b))
    type_callable(symbol)(lambda _: typer)
    lower_builtin(symbol, *parameters)(lambda _, builder, __, values: emit(builder, *values))


_define(operator.and_, (VECTOR, VECTOR), ir.IRBuilder.and_)
_define(operator.or_, (VECTOR, VECTOR), ir.IRBuilder.or_)
_define(operator.ior, (VECTOR, VECTOR), ir.IRBuilder.or_)
_define(operator.add, (VECTOR, VECTOR), ir.IRBuilder.add)
_define(operator.xor, (VECTOR, VECTOR), ir.IRBuilder.xor)
_define(operator.invert, (VECTOR,), ir.IRBuilder.not_)
_define(operator.lshift, (VECTOR, types.int64), lambda b, v, n: b.shl(v, repeat(b, n, LANES)))
_define(operator.rshift, (VECTOR, types.int64), lambda b, v, n: b.lshr(v, repeat(b, n, LANES)))


@primitive(VECTOR, None, types.int64)
def load(builder: Any, words: Any, index: Any) -> Any:
    """The vector that starts at a word."""
    return builder.load(address(builder, words, index, _LLVM), align=1)


@primitive(types.none, None, types.int64, VECTOR)
def store(builder: Any, words: Any, index: Any, vector: Any) -> None:
    """Write a vector, starting at a word."""
    builder.store(vector, address(builder, words, index, _LLVM), align=1)


@primitive(types.none, None, types.int64, VECTOR, types.int64)
def store_lanes(builder: Any, words: Any, index: Any, vector: Any, count: Any) -> None:
    """Write only the first lanes of a vector."""
    wanted = builder.icmp_signed("<", _LLVM(list(range(LANES))), repeat(builder, count, LANES))
    pointer, name = address(builder, words, index, _LLVM), f"llvm.masked.store.v{LANES}i64.p0"
    call(builder, name, ir.VoidType(), vector, pointer, _I32(1), wanted)


@primitive(types.int64, None, types.int64)
def peek(builder: Any, array: Any, index: Any) -> Any:
    """One element, as a signed number: Numba turns a mix of signed and unsigned into floats."""
    return builder.sext(builder.load(builder.gep(array, [index])), _I64)


@primitive(types.none, None, types.int64, types.int64)
def poke(builder: Any, array: Any, index: Any, value: Any) -> None:
    """Write one element, dropping any bits that do not fit."""
    builder.store(builder.trunc(value, builder.load(array).type), builder.gep(array, [index]))


@primitive(types.int64, None)
def item_size(builder: Any, array: Any) -> Any:
    """An array's `itemsize`, as a constant that the compiler can fold."""
    return _I64(builder.load(array).type.width // 8)


@primitive(types.none, None, types.int64)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Start bringing an element's cache line in from memory."""
    pointer = address(builder, array, index, ir.IntType(8))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _I32(0), _I32(2), _I32(1))


@primitive(VECTOR, types.int64)
def splat(builder: Any, word: Any) -> Any:
    """A vector with the same word in every lane."""
    return repeat(builder, word, LANES)


@primitive(types.int64, VECTOR)
def or_lanes(builder: Any, vector: Any) -> Any:
    """The OR of all lanes."""
    return call(builder, f"llvm.vector.reduce.or.v{LANES}i64", _I64, vector)


@primitive(types.int64, VECTOR)
def add_lanes(builder: Any, vector: Any) -> Any:
    """The sum of all lanes."""
    return call(builder, f"llvm.vector.reduce.add.v{LANES}i64", _I64, vector)


@primitive(VECTOR, VECTOR)
def popcounts(builder: Any, vector: Any) -> Any:
    """The number of set bits in each lane."""
    return call(builder, f"llvm.ctpop.v{LANES}i64", _LLVM, vector)


@primitive(types.boolean, VECTOR)
def has_any(builder: Any, vector: Any) -> Any:
    """Whether any bit is set."""
    lanes = builder.bitcast(builder.icmp_signed("!=", vector, _LLVM(None)), ir.IntType(LANES))
    return cgutils.is_not_null(builder, lanes)


@primitive(VECTOR, VECTOR, VECTOR)
def lanes_up(builder: Any, vector: Any, before: Any) -> Any:
    """Each lane moved up by one; the last lane of `before` comes in."""
    return _shuffle(builder, before, vector, range(LANES - 1, 2 * LANES - 1))


@primitive(VECTOR, VECTOR, VECTOR)
def lanes_down(builder: Any, vector: Any, after: Any) -> Any:
    """Each lane moved down by one; the first lane of `after` comes in."""
    return _shuffle(builder, vector, after, range(1, LANES + 1))


def _rotated_halves(builder: Any, vector: Any, step: int) -> Any:
    halves = ir.VectorType(_I32, 2 * LANES)
    order = halves([(n - step) % (2 * LANES) for n in range(2 * LANES)])
    vector = builder.bitcast(vector, halves)
    return builder.bitcast(builder.shuffle_vector(vector, vector, order), _LLVM)


@primitive(VECTOR, VECTOR)
def halves_up(builder: Any, vector: Any) -> Any:
    """Each half of a lane moved up by one, and the last round to the first."""
    return _rotated_halves(builder, vector, 1)


@primitive(VECTOR, VECTOR)
def halves_down(builder: Any, vector: Any) -> Any:
    """The reverse of `halves_up`."""
    return _rotated_halves(builder, vector, -1)


@primitive(VECTOR, types.int64)
def bits_below(builder: Any, count: Any) -> Any:
    """A vector whose first `count` bits are set. Any count is allowed."""
    left = builder.sub(repeat(builder, count, LANES), _LLVM(list(range(0, BITS, 64))))
    left = call(builder, f"llvm.smax.v{LANES}i64", _LLVM, left, _LLVM(None))
    ones = _LLVM([-1] * LANES)
    whole = builder.icmp_signed(">=", left, _LLVM([64] * LANES))
    return builder.select(whole, ones, builder.not_(builder.shl(ones, left)))


@primitive(types.int64, types.int64)
def popcount(builder: Any, word: Any) -> Any:
    """The number of set bits in a word."""
    return builder.ctpop(word)


@primitive(types.int64, types.int64)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The position of a word's lowest set bit, or 64."""
    return builder.cttz(word, cgutils.false_bit)


@primitive(types.int64, types.int64)
def leading_zeros(builder: Any, word: Any) -> Any:
    """How many zeros lie above a word's highest set bit."""
    return builder.ctlz(word, cgutils.false_bit)


@primitive(types.int64, types.int64, types.int64)
def shift_down(builder: Any, word: Any, count: Any) -> Any:
    """A word shifted right with zeros coming in."""
    return builder.lshr(word, count)


@primitive(types.int64, types.int64, types.int64)
def multiply(builder: Any, a: Any, b: Any) -> Any:
    """A product modulo 2**64. Numba's own `*` lets the compiler assume that nothing overflows."""
    return builder.mul(a, b)


def ternary(builder: Any, outcomes: int, *inputs: Any) -> Any:
    """Emit AVX-512's gate, which has a bit of `outcomes` for each setting of its three inputs."""
    return call(builder, "llvm.x86.avx512.pternlog.q.512", _LLVM, *inputs, _I32(outcomes))


def gate(formula: Callable[[Vector, Vector, Vector], Vector]) -> Callable[..., Vector]:
    """A bitwise formula of three vectors, as a single instruction where there is one."""
    if not HAS_TERNARY:
        return inline(formula)
    outcomes = formula(0xF0, 0xCC, 0xAA) & 0xFF
    define = primitive(VECTOR, VECTOR, VECTOR, VECTOR)
    return define(lambda builder, *inputs: ternary(builder, outcomes, *inputs))


@gate
def blend(mask: Vector, ones: Vector, zeros: Vector) -> Vector:
    """`ones` where the mask is set, and `zeros` elsewhere."""
    return zeros ^ (mask & (ones ^ zeros))


@primitive(VECTOR, VECTOR, VECTOR, types.int64)
def _funnel(builder: Any, high: Any, low: Any, count: Any) -> Any:
    return call(builder, f"llvm.fshr.v{LANES}i64", _LLVM, high, low, repeat(builder, count, LANES))


@inline
def load_bits(words: Words, index: int, offset: int) -> Vector:
    """The vector that starts `offset` bits (of either sign) after a word."""
    index += offset >> 6
    return _funnel(load(words, index + 1), load(words, index), offset & 63)
