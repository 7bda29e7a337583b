"""Machine code for one inner loop under one rule, made in a small part of a second.

Numba would take seconds, so it compiles each loop only once, as a template that is cached like any
kernel (see `loops`). Here LLVM alone does the rest. The rule's own gates replace the polynomial in
the template's rule slot, and the result is optimised and compiled.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types

from fastlife._kernels.machine import numba_internals, processor
from fastlife._kernels.machine.vector import (
    HAS_TERNARY,
    LANES,
    LLVM_VECTOR,
    THREE_INPUT_GATES,
    ternary,
)
from fastlife._model.rule import Rule

from .general import new_rule_slot, polynomial
from .search import Gate, circuit_for

_OPTIMISATION_LEVEL = 1  # the template has been optimised in full already

# The gates of two inputs that are one instruction, by their truth tables.
_TWO_INPUT_GATES = {
    0b1000: ir.IRBuilder.and_,
    0b0110: ir.IRBuilder.xor,
    0b1110: ir.IRBuilder.or_,
    0b0100: lambda builder, a, b: builder.and_(a, builder.not_(b)),
    0b0010: lambda builder, a, b: builder.and_(builder.not_(a), b),
}


class Native:
    """A loop's code, which is at `address` for as long as this object lives.

    The address is 0 if Numba would not give up the template's LLVM code.
    """

    def __init__(self, rule: Rule, template: Any) -> None:
        self._rule = rule
        self.address: int = numba_internals.recompile(template, (types.int64,), self._build) or 0

    def _build(self, module: Any, name: str) -> int:
        module.link_in(binding.parse_assembly(_rule_slot_source(self._rule, module)))
        _export_only(module, name)
        target = binding.Target.from_triple(module.triple)
        machine = target.create_target_machine(processor.NAME, processor.FLAGS, jit=True)
        _optimise(module, machine)
        self._engine = binding.create_mcjit_compiler(module, machine)  # which owns the code
        self._engine.finalize_object()
        return self._engine.get_function_address(name)


def _export_only(module: Any, name: str) -> None:
    """Hide all but one function, so that the optimiser can drop whatever that one does not use."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration:
            value.linkage = "internal"
    module.get_function(name).linkage = "external"


def _optimise(module: Any, machine: Any) -> None:
    options = binding.create_pipeline_tuning_options(_OPTIMISATION_LEVEL)
    options.loop_unrolling = False
    passes = binding.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)


def _rule_slot_source(rule: Rule, template_module: Any) -> str:
    """LLVM assembly for a rule slot that holds a rule's own gates."""
    module = ir.Module()
    module.triple = template_module.triple
    module.data_layout = template_module.data_layout
    function, builder = new_rule_slot(module)
    function.attributes.add("alwaysinline")

    _coefficients, *values = function.args
    for gate in circuit_for(rule, THREE_INPUT_GATES):
        values.append(_emit_gate(builder, gate, values))
    builder.ret(values[-1])
    return str(module)


def _emit_gate(builder: Any, gate: Gate, values: list[Any]) -> Any:
    inputs = [values[n] for n in gate.inputs]
    if len(inputs) == 2 and gate.truth_table in _TWO_INPUT_GATES:
        return _TWO_INPUT_GATES[gate.truth_table](builder, *inputs)
    if len(inputs) == 3 and HAS_TERNARY:
        return ternary(builder, gate.truth_table, *inputs)

    # Anything else is a polynomial with constant coefficients, which the optimiser simplifies.
    terms = _algebraic_normal_form(gate.truth_table)
    coefficients = []
    for n in range(2 ** len(inputs)):
        word = -1 if (terms >> n) & 1 else 0
        coefficients.append(LLVM_VECTOR([word] * LANES))
    return polynomial(builder, coefficients, inputs)


def _algebraic_normal_form(truth_table: int) -> int:
    """A bit for each coefficient of a gate's polynomial: the Möbius transform of its table."""
    terms = truth_table
    for distance, without_input in ((1, 0b01010101), (2, 0b00110011), (4, 0b00001111)):
        terms ^= (terms & without_input) << distance
    return terms
