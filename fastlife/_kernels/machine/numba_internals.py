"""Everything that fastlife takes from Numba's private interface, which any release may change.

No other module imports from Numba's insides or reads a private attribute of its objects, and a test
keeps it so. What Numba's guide to extensions describes counts as public: `numba.extending`,
`numba.types`, `cgutils`, and the usual methods of the context that an intrinsic is given.

Every use fails softly (see `fallback`). It warns once, and returns something that tells its caller
to take a slower way to the same results. The imports are inside the functions for the same reason.
"""

import functools
import pickle
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

import numba

from .fallback import optional

# The features that can be lost, as the warning names them.
_PROCESSOR = "wide vectors or its kernel cache"
_OPTIONS = "all its compiler options"
_CACHE = "its kernel cache"
_THREADS = "threads"
_QUICK_THREADS = "quick calls on threads"
_RULE_CIRCUITS = "circuits for single rules"


# The compiler


def target_processor() -> tuple[str | None, str]:
    """LLVM's name and feature flags for the processor that Numba compiles for, or no name."""
    with optional(_PROCESSOR):
        from numba.core.registry import cpu_target

        _triple, name, flags = cpu_target.target_context.codegen().magic_tuple()
        return name, flags
    return None, ""


@functools.cache
def accepts_option(option: str) -> bool:
    """Whether `numba.njit` takes one of its undocumented options."""
    with optional(_OPTIONS):
        from numba.core.cpu import CPUTargetOptions

        return getattr(CPUTargetOptions, option) is not None
    return False


@functools.cache
def options_to_skip_machine_code() -> dict[str, type]:
    """Arguments for `numba.njit` that compile a function only as far as its callers need it.

    Numba optimises each function together with all that it calls, and makes machine code of the
    lot. But a caller takes its callee's LLVM code and starts again, so the loops deep in a kernel
    are compiled many times over. With these options a function skips both steps, and the kernel at
    the top does them once.
    """
    with optional(_OPTIONS):
        return {"pipeline_class": _pipeline_without_machine_code()}
    return {}


def _pipeline_without_machine_code() -> type:
    from numba.core import codegen, compiler

    finalize = codegen.JITCodeLibrary._finalize_final_module

    class Library(codegen.JITCodeLibrary):  # type: ignore[misc]
        _final_module: Any

        def _optimize_final_module(self) -> None:
            pass

        def _finalize_final_module(self) -> None:
            # Numba goes on to set the module's variables, so it has to be given a module. It gets
            # a copy whose functions are said to be defined elsewhere, for which LLVM makes no code.
            whole = self._final_module
            self._final_module = whole.clone()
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


def ignore_constant_arguments(dispatcher: Any) -> None:
    """Stop Numba from compiling a function again for each constant that it is called with.

    Nothing is lost, because LLVM folds the constants anyway.
    """
    with optional(_OPTIONS):
        resolve = dispatcher.get_call_template

        def resolve_without_literals(positional: Any, keywords: Any) -> Any:
            keywords = {name: _without_literals(kind) for name, kind in keywords.items()}
            return resolve(tuple(map(_without_literals, positional)), keywords)

        dispatcher.get_call_template = resolve_without_literals


def _without_literals(numba_type: Any) -> Any:
    if type(numba_type) in (numba.types.Tuple, numba.types.UniTuple):  # but not a named tuple
        return numba.types.Tuple(tuple(map(_without_literals, numba_type)))
    return numba.types.unliteral(numba_type)


def guard_compiling(dispatcher: Any, guard: Callable[[], AbstractContextManager[None]]) -> None:
    """Have a function do all its compiling, and its loading from the cache, in `with guard()`."""
    with optional(_OPTIONS):
        compile_or_load = dispatcher.compile

        def guarded(signature: Any) -> Any:
            with guard():
                return compile_or_load(signature)

        dispatcher.compile = guarded


def notice_new_overloads() -> None:
    """Numba looks for overloads as it starts on a function, which may be what has imported ours."""
    with optional(_OPTIONS):
        from numba.core.compiler_lock import global_compiler_lock
        from numba.core.registry import cpu_target

        if global_compiler_lock.is_locked():
            cpu_target.typing_context.refresh()


# The disk cache


class Store(Protocol):
    """Where one function's compiled code is kept, as bytes for each signature."""

    def read(self, signature: object) -> bytes | None: ...

    def write(self, signature: object, payload: bytes) -> None: ...


def replace_cache(dispatcher: Any, store: Store, on_miss: Callable[[], None]) -> None:
    """Have a function keep its code in a store. `on_miss` is called before it has to compile."""
    with optional(_CACHE):
        dispatcher._cache = _CacheAdapter(dispatcher._cache, store, on_miss)


class _CacheAdapter:
    """A `Store`, with the methods that Numba calls on a cache."""

    def __init__(self, replaced: Any, store: Store, on_miss: Callable[[], None]) -> None:
        self._replaced = replaced
        self._store = store
        self._on_miss = on_miss

    def __getattr__(self, name: str) -> Any:
        return getattr(self._replaced, name)

    # These take `*arguments` so that a change in their number also fails inside `optional`.

    def load_overload(self, *arguments: Any) -> Any:
        with optional(_CACHE):
            from numba.core.compiler import CompileResult
            from numba.core.runtime import rtsys

            signature, context = arguments
            if payload := self._store.read(signature):
                # Numba's own cache refreshes the context here, which imports the whole compiler
                # and takes half a second. Our machine code needs only the runtime for arrays.
                rtsys.initialize(context)
                return CompileResult._rebuild(context, *pickle.loads(payload))
        self._on_miss()
        return None

    def save_overload(self, *arguments: Any) -> None:
        with optional(_CACHE):
            from numba.core.serialize import dumps

            signature, compiled = arguments
            if not compiled.library.has_dynamic_globals:  # addresses that only this process has
                self._store.write(signature, dumps(compiled._reduce()))


# Threads


class ThreadSetting(NamedTuple):
    """The ways to get and set how many of the pool's threads the calling thread uses."""

    get: Callable[[], int]
    set: Callable[[int], None]


def thread_setting() -> ThreadSetting:
    """For a pool that has started. Each call of the public pair takes a lock between processes."""
    with optional(_QUICK_THREADS):
        from numba.np.ufunc.parallel import _get_num_threads, _set_num_threads

        return ThreadSetting(_get_num_threads, _set_num_threads)
    return ThreadSetting(numba.get_num_threads, numba.set_num_threads)


def _compiled(dispatcher: Any, argument_types: tuple[Any, ...]) -> Any:
    dispatcher.compile(argument_types)
    return dispatcher.overloads[argument_types]


def c_function_address(dispatcher: Any, argument_types: tuple[Any, ...]) -> int:
    """Compile a kernel, and return the address at which it can be called as a C function, or 0."""
    with optional(_THREADS):
        compiled = _compiled(dispatcher, argument_types)
        name = compiled.fndesc.llvm_cfunc_wrapper_name
        return int(compiled.library.get_pointer_to_function(name))
    return 0


def emit_call_from_c(
    context: Any,
    builder: Any,
    function_type: Any,
    argument_types: Sequence[Any],
    arguments: Sequence[Any],
) -> bool:
    """Emit a call to one of our functions inside a C function. Returns whether that was possible.

    A C function cannot pass an exception on, so the call's status is ignored.
    """
    with optional(_THREADS):
        signature = function_type.get_call_type(context.typing_context, tuple(argument_types), {})
        compiled = function_type.dispatcher.overloads[signature.args]
        context.add_linking_libs([compiled.library])
        converted = [
            context.cast(builder, argument, given, wanted)
            for argument, given, wanted in zip(
                arguments, argument_types, signature.args, strict=True
            )
        ]
        context.call_internal_no_propagate(builder, compiled.fndesc, signature, converted)
        return True
    return False


# A kernel's LLVM code


def recompile(
    dispatcher: Any, argument_types: tuple[Any, ...], build: Callable[[Any, str], Any]
) -> Any:
    """Compile a kernel, and return what `build` makes of its LLVM code, or None if that fails.

    `build` is given a copy of the module, and the name of the kernel's C function in it. It runs
    under the lock that keeps Numba's own threads from using LLVM at the same time.
    """
    with optional(_RULE_CIRCUITS):
        from numba.core.compiler_lock import global_compiler_lock

        compiled = _compiled(dispatcher, argument_types)
        with global_compiler_lock:
            module = compiled.library._get_module_for_linking().clone()
            return build(module, compiled.fndesc.llvm_cfunc_wrapper_name)
    return None
