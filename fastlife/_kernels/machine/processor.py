"""The processor that Numba compiles for, which may not be the host."""

import os

from llvmlite import binding

from .fallback import optional


def _target() -> tuple[str | None, str]:
    with optional("wide vectors or its kernel cache"):
        from numba.core.registry import cpu_target

        _, name, features = cpu_target.target_context.codegen().magic_tuple()
        return name, features
    return None, ""


ARCHITECTURE = binding.get_process_triple().partition("-")[0]
NAME, FLAGS = _target()
FEATURES = frozenset(flag[1:] for flag in FLAGS.split(",") if flag.startswith("+"))
if ARCHITECTURE in ("aarch64", "arm64"):  # which all have it, though LLVM does not always say so
    FEATURES |= {"neon"}
_NATIVE_BITS = 512 if "avx512f" in FEATURES else 256 if "avx2" in FEATURES else 128

# The tests set this variable to run the layouts and circuits of other processors.
BITS = int(os.environ.get("_FASTLIFE_VECTOR_BITS", _NATIVE_BITS))
HAS_NEON = BITS == 128 and "neon" in FEATURES
