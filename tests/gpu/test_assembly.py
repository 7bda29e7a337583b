"""The kernels compile for real cards, and keep everything in registers."""

import json
import sys

import pytest

from tests.support import execute

pytest.importorskip("numba_cuda")


@pytest.mark.parametrize("architecture", [80, 90])
def test_no_kernel_spills(architecture):
    if not pytest.importorskip("cuda.pathfinder").find_nvidia_binary_utility("nvdisasm"):
        pytest.skip("nvdisasm is not installed")
    command = [sys.executable, "-m", "tests.gpu.assembly", architecture]
    result = execute(command, NUMBA_ENABLE_CUDASIM=0)
    assert result.returncode == 0, result.stderr
    kernels = json.loads(result.stdout)
    assert not [name for name, facts in kernels.items() if facts["spills"] or facts["floats"]]
    for name in ("Life", "Life, wrapped"):
        loop = kernels[name]["loop"]
        assert loop["LOP3"] > sum(loop.values()) / 2
        assert kernels[name]["for 32 cells"] < 25
