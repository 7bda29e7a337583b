"""Machine code for one inner loop under one rule, in a small part of a second.

Numba compiles the loop just once, with the `general` circuit, and that is cached like any kernel.
Here its LLVM code gets the rule's own gates in that socket, and is optimised and compiled again.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core.compiler_lock import global_compiler_lock

from fastlife._kernels.machine import processor
from fastlife._kernels.machine.vector import HAS_TERNARY, THREE_INPUT_GATES, ternary
from fastlife._model.rule import Rule

from .general import new_socket, polynomial
from .search import Gate, circuit_for

_TWO_INPUTS = {
    0b1000: ir.IRBuilder.and_,
    0b0110: ir.IRBuilder.xor,
    0b1110: ir.IRBuilder.or_,
    0b0100: lambda builder, a, b: builder.and_(a, builder.not_(b)),
    0b0010: lambda builder, a, b: builder.and_(builder.not_(a), b),
}


def _emit(builder: Any, gate: Gate, values: list[Any]) -> Any:
    inputs, outcomes = [values[n] for n in gate.inputs], gate.outcomes
    if len(inputs) == 2 and outcomes in _TWO_INPUTS:
        return _TWO_INPUTS[outcomes](builder, *inputs)
    if len(inputs) == 3 and HAS_TERNARY:
        return ternary(builder, outcomes, *inputs)
    for step, lower in ((1, 0x55), (2, 0x33), (4, 0x0F)):
        outcomes ^= (outcomes & lower) << step
    vector = values[0].type
    terms = [vector([-(outcomes >> n & 1)] * vector.count) for n in range(1 << len(inputs))]
    return polynomial(builder, terms, inputs)


def _gates(rule: Rule, loop: Any) -> str:
    function, builder = new_socket(module := ir.Module())
    module.triple, module.data_layout = loop.triple, loop.data_layout
    function.attributes.add("alwaysinline")
    values = list(function.args[1:])
    for gate in circuit_for(rule, THREE_INPUT_GATES):
        values.append(_emit(builder, gate, values))
    builder.ret(values[-1])
    return str(module)


class Native:
    """A loop's code, which is at `address` for as long as this lives."""

    def __init__(self, rule: Rule, compiled: Any) -> None:
        name = compiled.fndesc.llvm_cfunc_wrapper_name
        with global_compiler_lock:
            module = compiled.library._get_module_for_linking().clone()
            module.link_in(binding.parse_assembly(_gates(rule, module)))
            for value in (*module.functions, *module.global_variables):
                if not value.is_declaration and value.name != name:
                    value.linkage = "internal"
            module.get_function(name).linkage = "external"

            machine = binding.Target.from_triple(module.triple).create_target_machine(
                processor.NAME, processor.FLAGS, jit=True
            )
            options = binding.create_pipeline_tuning_options(1)
            options.loop_unrolling = False
            passes = binding.create_pass_builder(machine, options)
            passes.getModulePassManager().run(module, passes)
            self._engine = binding.create_mcjit_compiler(module, machine)
            self._engine.finalize_object()
            self.address: int = self._engine.get_function_address(name)
