"""Writing operations that Numba lacks as a few lines of LLVM code, which kernels then call.

    @primitive(types.int64, types.int64)  # the result's type, and then the parameters'
    def popcount(builder, word):
        return builder.ctpop(word)

The function runs while a kernel is being compiled. It is given llvmlite's `IRBuilder` and LLVM
values, and emits the instructions that take the place of the call. The kernel says `popcount(x)`.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

I8 = ir.IntType(8)
I32 = ir.IntType(32)
I64 = ir.IntType(64)

# As a parameter's type: a pointer, or any array, which arrives as a pointer to its first element.
ANY_ARRAY = None


def primitive(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that makes a function which emits LLVM code callable from kernels."""

    def decorate(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = []
            for numba_type, value in zip(signature.args, values, strict=True):
                if isinstance(numba_type, types.Array):
                    value = array_data(context, builder, numba_type, value)
                arguments.append(value)
            returned = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.none else returned

        def resolve(*given_types: Any) -> Any:
            argument_types = (
                given if declared is ANY_ARRAY else declared
                for declared, given in zip(parameters, given_types, strict=True)
            )
            return result(*argument_types), generate

        # Numba counts an intrinsic's arguments from its Python signature, so `*` will not do.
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

    return decorate


def array_data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """Emit a pointer to an array's first element."""
    return context.make_array(array_type)(context, builder, array).data


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to a function of LLVM's own, or of C's or Python's library."""
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, name)
    return builder.call(function, arguments)


def address(builder: Any, array: Any, index: Any, llvm_type: Any) -> Any:
    """Emit a pointer to a value of any type that starts at an array's element."""
    return builder.bitcast(builder.gep(array, [index]), llvm_type.as_pointer())


def repeat(builder: Any, value: Any, count: int) -> Any:
    """Emit a vector that holds one value in each of `count` lanes."""
    zeros = ir.VectorType(value.type, count)(None)
    in_first_lane = builder.insert_element(zeros, value, I32(0))
    all_from_first_lane = ir.VectorType(I32, count)(None)
    return builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first_lane)
