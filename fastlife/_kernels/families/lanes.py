"""Arithmetic on a `Vector` as lanes of 8, 16 or 32 bits, which wraps round in each lane.

The first argument of each operation is any pointer to numbers of the lanes' size. Only its type is
used. Kernels call each `@primitive` without its first parameter, the builder.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from fastlife._kernels.machine.intrinsics import ANY_ARRAY, I8, I32, address, primitive
from fastlife._kernels.machine.processor import BITS
from fastlife._kernels.machine.vector import LLVM_VECTOR, VECTOR

_LIKE = ANY_ARRAY
_INT = types.int64


def _lanes(builder: Any, like: Any) -> Any:
    number = builder.load(like).type  # the optimiser removes this load
    return ir.VectorType(number, BITS // number.width)


def _shuffled(builder: Any, first: Any, second: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(places))(places))


def _lane_by_lane(emit: Callable[..., Any]) -> Callable[..., Any]:
    """An operation on two vectors. One that compares gives all ones for true."""

    @primitive(VECTOR, _LIKE, VECTOR, VECTOR)
    def operation(builder: Any, like: Any, left: Any, right: Any) -> Any:
        lanes = _lanes(builder, like)
        result = emit(builder, builder.bitcast(left, lanes), builder.bitcast(right, lanes))
        return builder.bitcast(builder.sext(result, lanes), LLVM_VECTOR)

    return operation


add = _lane_by_lane(lambda builder, a, b: builder.add(a, b))
subtract = _lane_by_lane(lambda builder, a, b: builder.sub(a, b))
equal = _lane_by_lane(lambda builder, a, b: builder.icmp_unsigned("==", a, b))
at_most = _lane_by_lane(lambda builder, a, b: builder.icmp_unsigned("<=", a, b))
maximum = _lane_by_lane(
    lambda builder, a, b: builder.select(builder.icmp_unsigned(">", a, b), a, b)
)


@primitive(VECTOR, _LIKE, VECTOR, VECTOR, VECTOR)
def where(builder: Any, like: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """As NumPy's, for the result of a comparison."""
    lanes = _lanes(builder, like)
    is_true = builder.icmp_signed("<", builder.bitcast(condition, lanes), lanes(None))
    options = builder.bitcast(if_true, lanes), builder.bitcast(if_false, lanes)
    return builder.bitcast(builder.select(is_true, *options), LLVM_VECTOR)


@primitive(VECTOR, _LIKE, VECTOR)
def running_sums(builder: Any, like: Any, vector: Any) -> Any:
    """Each lane plus all before it. At each step, a group's first half is added to its second."""
    lanes = _lanes(builder, like)
    sums = builder.bitcast(vector, lanes)
    zero = lanes.count  # the place of one, in the shuffle's second vector
    half = 1
    while half < lanes.count:
        end_of_first_half = [n - n % half - 1 if n & half else zero for n in range(lanes.count)]
        sums = builder.add(sums, _shuffled(builder, sums, lanes(None), end_of_first_half))
        half *= 2
    return builder.bitcast(sums, LLVM_VECTOR)


@primitive(VECTOR, _LIKE, VECTOR)
def last_everywhere(builder: Any, like: Any, vector: Any) -> Any:
    """The last lane's number, in every lane."""
    lanes = _lanes(builder, like)
    numbers = builder.bitcast(vector, lanes)
    last = _shuffled(builder, numbers, numbers, [lanes.count - 1] * lanes.count)
    return builder.bitcast(last, LLVM_VECTOR)


@primitive(VECTOR, _LIKE, ANY_ARRAY, _INT)
def load_widened(builder: Any, like: Any, cells: Any, at: Any) -> Any:
    """A byte for each lane."""
    lanes = _lanes(builder, like)
    narrow = builder.load(address(builder, cells, at, ir.VectorType(I8, lanes.count)), align=1)
    return builder.bitcast(builder.zext(narrow, lanes), LLVM_VECTOR)


@primitive(types.none, _LIKE, ANY_ARRAY, _INT, VECTOR)
def store_narrowed(builder: Any, like: Any, cells: Any, at: Any, vector: Any) -> None:
    """The reverse of `load_widened`."""
    lanes = _lanes(builder, like)
    narrow = builder.trunc(builder.bitcast(vector, lanes), ir.VectorType(I8, lanes.count))
    builder.store(narrow, address(builder, cells, at, narrow.type), align=1)
