"""Compile the GPU's kernels with no card, and describe their machine code as JSON.

Run it as `python -m tests.gpu.assembly 90`, for sm_90, with the simulator off. It needs the package
`nvidia-cuda-nvdisasm`.
"""

import collections
import json
import re
import subprocess
import sys
import tempfile
import types

import numpy as np
from cuda.core import Program, ProgramOptions
from cuda.pathfinder import find_nvidia_binary_utility
from numba import cuda
from numba.cuda import dispatcher
from numba.cuda.typing.typeof import typeof

from fastlife._kernels.gpu import packing, stepping
from fastlife._kernels.gpu.wavefront import Wavefront, depth_for
from fastlife._model.rule import LIFE, Rule
from tests.support import LOPSIDED


def machine_code(kernel, arguments, architecture):
    capability = divmod(architecture, 10)
    device = types.SimpleNamespace(compute_capability=capability)
    dispatcher.get_current_device = lambda: device  # which Numba asks about a kernel's helpers
    signature = cuda.types.void(*map(typeof, arguments))
    ptx, _ = cuda.compile(kernel.py_func, signature, device=False, abi="numba", cc=capability)
    program = Program(ptx, "ptx", ProgramOptions(arch=f"sm_{architecture}"))
    with tempfile.NamedTemporaryFile() as file:
        file.write(program.compile("cubin").code)
        file.flush()
        command = [find_nvidia_binary_utility("nvdisasm"), "-c", file.name]
        return ptx, subprocess.check_output(command, text=True)


def describe(ptx, code):
    jumps = re.finditer(r"BRA.*`\((\S+)\)", code)
    longest_loop = max((code[code.index(f"{j[1]}:") : j.end()] for j in jumps), key=len)
    instructions = re.findall(r"\*/\s+(?:@\S+ )?([A-Z0-9]+)", longest_loop)
    return {
        "loop": collections.Counter(instructions),
        "registers": 1 + max(map(int, re.findall(r"\bR(\d+)", code))),
        "spills": len(re.findall(r"\b(LDL|STL)\b", code)),
        "floats": len(re.findall(r"\.f(32|64)\b", ptx)),  # from mixing signed and unsigned
    }


def kernels():
    """Each one's name, with arguments of the right types, and the words that its loop advances."""
    words, report = np.zeros(1, np.uint32), np.zeros(1, np.int64)
    grid, cells = stepping.Grid.of(1, 1, 1), packing.Cells(*range(6))
    wavefronts = {"Life, wrapped": Wavefront(LIFE, depth_for(LIFE), has_dead_edges=False)}
    wavefronts["Life, one generation"] = Wavefront(LIFE, 1, has_dead_edges=True)
    for name in ("Life", "B3678/S34678", "B2-a/S12", "B2/S34H", LOPSIDED):
        rule = Rule.parse(name)
        wavefronts[name] = Wavefront(rule, depth_for(rule), has_dead_edges=True)
    for name, wavefront in wavefronts.items():
        advanced = 2 * stepping.STRIP_WORDS * wavefront.depth
        yield name, stepping.kernel_for(wavefront), (words, words, grid, True, True), advanced
    yield "halos", stepping.fill_halos, (words, grid, 1), None
    for unit in [(1, 8), (1, 1), (2, 1), (4, 1), (8, 1)]:
        pack, unpack, _ = packing.kernels_for(*unit)
        yield f"pack {unit}", pack, (cells, words, grid, report), None
        yield f"unpack {unit}", unpack, (cells, words, grid), None
    yield "bad cell", packing.kernels_for(4, 1).read_bad_cell, (cells, grid, report), None


if __name__ == "__main__":
    facts = {}
    for name, kernel, arguments, advanced in kernels():
        found = facts[name] = describe(*machine_code(kernel, arguments, int(sys.argv[1])))
        if advanced:
            found["for 32 cells"] = round(found["loop"].total() / advanced, 1)
    print(json.dumps(facts, indent=1))
