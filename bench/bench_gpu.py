"""The GPU, beside a copy and a convolution in torch on the same card."""

from collections.abc import Callable
from typing import Any

import pytest

import fastlife

from .boards import oracle
from .harness import Timed, Trial, timing
from .recorder import Recorder
from .results import Row, Subject
from .scales import Scale

Tensor = Any

_CORNER = 64  # the side of the part of a large board that is checked


@pytest.fixture
def torch() -> Any:
    reason = "the GPU, which needs a card, torch and the `cuda` extra"
    pytest.importorskip("numba_cuda", reason=reason)
    module = pytest.importorskip("torch", reason=reason)
    if not module.cuda.is_available():
        pytest.skip(reason)
    return module


def bench_gpu_long_run(record: Recorder, scale: Scale, torch: Any) -> None:
    side, generations = scale.pick((65536, 1024), tiny=(100, 13))
    board = fastlife.Board.random((side, side), seed=1)
    reach = _CORNER + 2 * generations
    expected = oracle(board[:reach, :reach], 2 * generations)[:_CORNER, :_CORNER]

    def on_the_card() -> fastlife.Board:
        copy = board.copy()
        copy.step(generations, device="cuda")
        return copy

    run = timing(
        prepare=on_the_card,
        act=lambda copy: copy.step(generations, device="cuda"),
        read=lambda copy: copy[:_CORNER, :_CORNER],
    )
    trial = Trial("the GPU", run, expected)
    seconds = sorted(trial.seconds() for _ in range(scale.few_rounds))[scale.few_rounds // 2]
    job = "65536² for 1,024 generations, already on the card"
    row = Row(Subject.GPU, job, unit="billion cell updates a second", at_least=15_000)
    record.figure(side**2 * generations / seconds / 1e9, row)


@pytest.mark.parametrize(("rival", "target"), [("a copy", 0.6), ("a convolution", 10)])
def bench_gpu_stack(record: Recorder, scale: Scale, torch: Any, rival: str, target: float) -> None:
    cells = fastlife.random(scale.pick((1024, 1024, 1024), tiny=(2, 16, 16)), seed=1)
    stack = torch.from_numpy(cells).cuda()
    spare = torch.empty_like(stack)
    weights = torch.ones((1, 1, 3, 3), dtype=torch.float16, device=stack.device)

    def convolve(boards: Tensor) -> Tensor:
        total = torch.nn.functional.conv2d(boards[:, None].half(), weights, padding=1)[:, 0]
        return ((total == 3) | ((total == 4) & (boards == 1))).to(torch.uint8)

    def timed(act: Callable[[Tensor], Tensor | None]) -> Timed:
        def finished(result: Tensor | None) -> Tensor | None:
            torch.cuda.synchronize()
            return result

        return timing(
            prepare=lambda: finished(stack.clone()),
            act=lambda boards: finished(act(boards)),
            read=lambda boards: boards[-1].cpu().numpy(),
        )

    later = oracle(cells[-1], 1)
    act, expected = (spare.copy_, cells[-1]) if rival == "a copy" else (convolve, later)
    job = "One generation of 1,024 `uint8` boards of 1024²"
    record.race(
        Trial("step", timed(fastlife.step), later),
        Trial(rival, timed(act), expected),
        rows=[Row(Subject.GPU, job, f"{rival} in torch", at_least=target)],
        rounds=scale.many_rounds,
    )
