"""The processor that Numba compiles for, and the width of its vectors.

It need not be the host's, since users can name another with NUMBA_CPU_NAME.
"""

import os

from llvmlite import binding

from . import numba_internals

ARCHITECTURE = binding.get_process_triple().partition("-")[0]

# `NAME` is None if Numba does not say. `FLAGS` is as LLVM writes it: "+avx2,-avx512f,...".
NAME, FLAGS = numba_internals.target_processor()

FEATURES = frozenset(flag[1:] for flag in FLAGS.split(",") if flag.startswith("+"))
if ARCHITECTURE in ("aarch64", "arm64"):
    FEATURES |= {"neon"}  # they all have it, though LLVM does not always say so


def _native_vector_bits() -> int:
    if "avx512f" in FEATURES:
        return 512
    if "avx2" in FEATURES:
        return 256
    return 128


# The tests set this variable to run the layouts and circuits of other processors.
BITS = int(os.environ.get("_FASTLIFE_VECTOR_BITS", _native_vector_bits()))
HAS_NEON = BITS == 128 and "neon" in FEATURES

CACHE_LINE_BYTES = 64  # which is also the widest vector
CACHE_LINE_WORDS = CACHE_LINE_BYTES // 8
