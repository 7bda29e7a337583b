"""Without the extra, or without a card, asking for the GPU is a clear error."""

import importlib.util

import pytest

from tests.support import FASTLIFE, execute, python

HAS_EXTRA = bool(importlib.util.find_spec("numba_cuda"))
MESSAGE = "no CUDA GPU was found" if HAS_EXTRA else "comes with the 'cuda' extra"
NO_CARD = {"NUMBA_ENABLE_CUDASIM": 0, "CUDA_VISIBLE_DEVICES": ""}


def test_from_python():
    script = """
    import sys, numpy, fastlife
    board = fastlife.Board([[1, 1, 1]])
    board.step()
    print(any("_kernels.gpu" in name for name in sys.modules))
    cells = numpy.ones((3, 3), "u1")
    for act in (lambda: board.step(device="cuda"), lambda: fastlife.step(cells, kernel="cuda")):
        try:
            act()
        except (ImportError, OSError) as error:
            print(error)
    print(board.generation, cells.sum())
    """
    is_imported, first, second, state = python(script, **NO_CARD).splitlines()
    assert (is_imported, state) == ("False", "1 9")
    assert MESSAGE in first and MESSAGE in second


@pytest.mark.slow
def test_from_the_command_line(here):
    command = "run --random 0.5 --size 9 --device cuda --checkpoint c.pbm"
    result = execute([*FASTLIFE, *command.split()], **NO_CARD)
    assert result.returncode == 1
    assert MESSAGE in result.stderr and "Traceback" not in result.stderr
    assert not (here / "c.pbm").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [("r.rle", "takes no infinite pattern"), ("r.rle --size 9 --engine serial", "no --engine")],
)
def test_flags_that_do_not_go_with_it(cli, flags, message):
    assert message in cli(f"run {flags} --device cuda", status=1)
