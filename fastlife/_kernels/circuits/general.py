"""The circuit for any rule at all: a polynomial in the nine cells, with 512 coefficients.

It is slow, so nothing is lost by making it a function that is never inlined. That function is also
the rule slot: the place in a compiled loop where `native` later puts a rule's own gates. Those may
want the sums of the three lines, so the slot is given them too, though the polynomial needs none.

The slot's arguments are the address of the coefficients, the nine cells in reading order, and the
ones bit and twos bit of the sums of the own, first and second lines (see `gates`).
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastlife._kernels.machine.intrinsics import I64, primitive
from fastlife._kernels.machine.vector import LLVM_VECTOR, VECTOR

_RULE_SLOT = "fastlife_general_circuit"
_CELLS = 9
_INPUTS = _CELLS + 3 * 2

# To keep the code short, a loop evaluates polynomials in the last four cells. Its results are the
# coefficients of a polynomial in the first five.
_OUTER_CELLS = 5
_OUTER_TERMS = 2**_OUTER_CELLS
_INNER_TERMS = 2 ** (_CELLS - _OUTER_CELLS)


@primitive(VECTOR, types.int64, types.UniTuple(VECTOR, _INPUTS))
def general(builder: Any, coefficients: Any, inputs: Any) -> Any:
    """The next state, from a call to the rule slot."""
    function = builder.module.globals.get(_RULE_SLOT) or _define_polynomial(builder.module)
    return builder.call(function, [coefficients, *cgutils.unpack_tuple(builder, inputs)])


def new_rule_slot(module: Any) -> tuple[Any, Any]:
    """Add the slot's function to a module. Returns it, and a builder for its body."""
    function_type = ir.FunctionType(LLVM_VECTOR, [I64] + [LLVM_VECTOR] * _INPUTS)
    function = ir.Function(module, function_type, _RULE_SLOT)
    function.attributes.add("nounwind")
    return function, ir.IRBuilder(function.append_basic_block())


def polynomial(builder: Any, coefficients: Sequence[Any], variables: Sequence[Any]) -> Any:
    """Emit a sum of products, modulo 2, by Horner's rule.

    The bits of a coefficient's index choose its variables, with the first variable as the top bit.
    """
    if not variables:
        return coefficients[0]
    first, *rest = variables
    half = len(coefficients) // 2
    without_first = polynomial(builder, coefficients[:half], rest)
    with_first = polynomial(builder, coefficients[half:], rest)
    return builder.xor(without_first, builder.and_(first, with_first))


def _define_polynomial(module: Any) -> Any:
    """Fill a module's rule slot with the polynomial."""
    function, builder = new_rule_slot(module)
    function.linkage = "linkonce_odr"  # the linker keeps one copy, and lets another replace it
    function.attributes.add("noinline")
    address, *inputs = function.args
    outer_cells = inputs[:_OUTER_CELLS]
    inner_cells = inputs[_OUTER_CELLS:_CELLS]
    coefficients = builder.inttoptr(address, LLVM_VECTOR.as_pointer())
    outer_coefficients = builder.alloca(LLVM_VECTOR, _OUTER_TERMS)

    def load_vectors(pointer: Any, count: int) -> list[Any]:
        return [builder.load(builder.gep(pointer, [I64(n)]), align=8) for n in range(count)]

    with cgutils.for_range(builder, I64(_OUTER_TERMS)) as loop:
        group = builder.gep(coefficients, [builder.mul(loop.index, I64(_INNER_TERMS))])
        value = polynomial(builder, load_vectors(group, _INNER_TERMS), inner_cells)
        builder.store(value, builder.gep(outer_coefficients, [loop.index]))
    builder.ret(polynomial(builder, load_vectors(outer_coefficients, _OUTER_TERMS), outer_cells))
    return function
