"""Compiling a function only as far as other compiled code needs it.

Numba optimises each function together with all that it calls, and makes machine code of the lot.
But a caller takes its callee's LLVM code and starts again, so deep in a kernel the same loops are
compiled many times over. Helpers skip both steps, which the kernel at the top then does once.
"""

from typing import Any

from numba.core import codegen, compiler

from .fallback import optional


def _skipping_pipeline() -> type:
    finalize = codegen.JITCodeLibrary._finalize_final_module

    class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
        _final_module: Any

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            whole = self._final_module
            self._final_module = whole.clone()  # whose variables Numba goes on to set
            for function in self._final_module.functions:
                if not function.is_declaration:
                    function.linkage = "available_externally"
            finalize(self)
            self._final_module = whole

    class Pipeline(compiler.Compiler):  # type: ignore[misc]
        def compile_extra(self, function: Any) -> Any:
            self.state.library = Library(self.state.targetctx.codegen(), function.__qualname__)
            return super().compile_extra(function)

    return Pipeline


# What a helper adds to the arguments of `numba.njit`.
PIPELINE: dict[str, type] = {}
with optional("all its compiler options"):
    PIPELINE["pipeline_class"] = _skipping_pipeline()
