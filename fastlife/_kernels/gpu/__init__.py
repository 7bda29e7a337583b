"""Bit-packed boards on an NVIDIA GPU. Start at `stepping`, which has the layout and the kernel.

Nothing here is imported until a GPU is asked for. All of it also runs on Numba's CUDA simulator,
and only `card` and `instructions` know the difference.
"""

import importlib.util

if not importlib.util.find_spec("numba_cuda"):
    raise ImportError("stepping on a GPU needs numba-cuda, which comes with the 'cuda' extra")
