"""The suite's flags, and the fixtures that follow them."""

import functools
from collections.abc import Callable
from typing import Any

import pytest

from . import harness
from .contenders import CONTENDERS, guest

SIDES = {
    "tiny": [17, 256],
    "default": [16, 64, 256, 1024, 4096],
    "full": [16, 64, 256, 1024, 4096, 16384],
}
ROUNDS = {"tiny": 1, "default": 5, "full": 9}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--scale", choices=list(SIDES), default="default")
    parser.addoption("--stepper", action="append", default=[])


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "side" in metafunc.fixturenames:
        metafunc.parametrize("side", SIDES[metafunc.config.getoption("scale")])
    if "contender" in metafunc.fixturenames:
        everyone = [*CONTENDERS, *map(guest, metafunc.config.getoption("stepper"))]
        metafunc.parametrize("contender", everyone, ids=lambda contender: contender.name)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        item.add_marker(pytest.mark.benchmark(timer=harness.CLOCK))


@pytest.fixture
def scale(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """`scale(usual, tiny, full=...)` picks a value by the size of the run."""
    name = request.config.getoption("scale")
    return lambda usual, tiny, full=None: {"tiny": tiny, "full": full or usual}.get(name, usual)


@pytest.fixture
def race(benchmark: Any, request: pytest.FixtureRequest) -> Callable[..., None]:
    """`harness.race`, for this benchmark."""
    return functools.partial(
        harness.race, benchmark, rounds=ROUNDS[request.config.getoption("scale")]
    )


@pytest.fixture
def measure(benchmark: Any) -> Callable[..., None]:
    """Record a single figure that is not a ratio of rates. It stands in place of the time."""

    def record(value: float, **notes: Any) -> None:
        harness.race(
            benchmark,
            harness.Trial("figure", lambda: (value, 0), 0),
            rounds=1,
            value=value,
            **notes,
        )

    return record


@pytest.fixture
def square(scale: Callable[..., Any]) -> harness.Trial:
    """The yardstick: 4096² of fresh soup for 1,000 generations on one thread."""
    return harness.board_trial(scale((4096, 4096), (256, 256)), scale(1000, 20))
