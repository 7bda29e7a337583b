"""The circuit for any rule at all: a polynomial in the nine cells, with 512 coefficients.

It is slow, and never inlined. That makes it the socket into which `native` puts a rule's own gates,
which is why it is also given the sums of the three lines.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastlife._kernels.machine.vector import LANES, VECTOR, primitive

SOCKET, INPUTS = "fastlife_general_circuit", 15

_I64 = ir.IntType(64)
_VECTOR = ir.VectorType(_I64, LANES)


def new_socket(module: Any) -> tuple[Any, Any]:
    """The function in a module, and a builder for its body."""
    function = ir.Function(module, ir.FunctionType(_VECTOR, [_I64, *[_VECTOR] * INPUTS]), SOCKET)
    function.attributes.add("nounwind")
    return function, ir.IRBuilder(function.append_basic_block())


def polynomial(builder: Any, coefficients: Sequence[Any], variables: Sequence[Any]) -> Any:
    """Emit a sum of products, modulo 2. The bits of a coefficient's index choose its variables."""
    if not variables:
        return coefficients[0]
    half = len(coefficients) // 2
    without = polynomial(builder, coefficients[:half], variables[1:])
    within = polynomial(builder, coefficients[half:], variables[1:])
    return builder.xor(without, builder.and_(variables[0], within))


def _define(module: Any) -> Any:
    function, builder = new_socket(module)
    function.linkage = "linkonce_odr"
    function.attributes.add("noinline")
    table, cells = builder.inttoptr(function.args[0], _VECTOR.as_pointer()), function.args[1:10]
    parts = builder.alloca(_VECTOR, 32)

    def vectors(pointer: Any, count: int) -> list[Any]:
        return [builder.load(builder.gep(pointer, [_I64(n)]), align=8) for n in range(count)]

    with cgutils.for_range(builder, _I64(32)) as loop:
        sixteen = vectors(builder.gep(table, [builder.shl(loop.index, _I64(4))]), 16)
        builder.store(polynomial(builder, sixteen, cells[5:]), builder.gep(parts, [loop.index]))
    builder.ret(polynomial(builder, vectors(parts, 32), cells[:5]))
    return function


@primitive(VECTOR, types.int64, types.UniTuple(VECTOR, INPUTS))
def general(builder: Any, coefficients: Any, inputs: Any) -> Any:
    """The next state, given the coefficients' address, the cells in reading order, and the sums."""
    function = builder.module.globals.get(SOCKET) or _define(builder.module)
    return builder.call(function, [coefficients, *cgutils.unpack_tuple(builder, inputs)])
