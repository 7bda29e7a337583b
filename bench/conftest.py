"""The suite's fixtures, and the pytest flags by which `python -m bench` sets up a run."""

import pytest

from .contenders import CONTENDERS, guest
from .recorder import Recorder
from .scales import SCALES, Scale


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--scale", choices=list(SCALES), default="default")
    parser.addoption("--stepper", action="append", default=[])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "only_in(*scales): the sizes of run that include a case")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A benchmark that takes a `contender` runs for each, including the user's own."""
    if "contender" in metafunc.fixturenames:
        guests = map(guest, metafunc.config.getoption("stepper"))
        everyone = [*CONTENDERS, *guests]
        metafunc.parametrize("contender", everyone, ids=lambda contender: contender.name)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Leave out the cases that belong to other sizes of run."""
    scale = config.getoption("scale")
    items[:] = [
        item for item in items if all(scale in mark.args for mark in item.iter_markers("only_in"))
    ]


@pytest.fixture
def scale(request: pytest.FixtureRequest) -> Scale:
    """The size of this run."""
    return SCALES[request.config.getoption("scale")]


@pytest.fixture
def record(request: pytest.FixtureRequest, scale: Scale) -> Recorder:
    """Where a benchmark sends its trials, or its figure."""
    return Recorder(request.node, scale)
