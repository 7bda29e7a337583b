"""`python -m bench`: run the suite, and write its report, summary, charts and JSON."""

import argparse
import json
import sys
import time
from pathlib import Path

import pytest

from . import charts, compare, programs, report, summary
from .contenders import guest
from .results import Result, Run
from .scales import NOT_APPLICABLE

HERE = Path(__file__).parent
_PYTEST_FLAGS = ["-q", "-o", "python_files=bench_*.py", "-o", "python_functions=bench_*"]


class _Collector:
    """A pytest plugin that gathers what each benchmark recorded, or why it recorded nothing."""

    def __init__(self) -> None:
        self.results: list[Result] = []
        self.skipped: list[str] = []
        self.failed: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failed.append(report.head_line)
        elif report.skipped:
            _path, _line, message = report.longrepr
            reason = message.removeprefix("Skipped: ")
            if reason != NOT_APPLICABLE and reason not in self.skipped:
                self.skipped.append(reason)
        elif report.when == "call":
            self.results += [value for name, value in report.user_properties if name == "result"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m bench",
        description="Other flags go to pytest, such as `-k lists` to choose benchmarks.",
        allow_abbrev=False,
    )
    parser.set_defaults(scale="default")
    parser.add_argument(
        "--full",
        dest="scale",
        action="store_const",
        const="full",
        help="run every size and contender, for more rounds",
    )
    parser.add_argument(
        "--tiny", dest="scale", action="store_const", const="tiny", help="only check results"
    )
    parser.add_argument("--out", type=Path, default=HERE / "results", help="the folder to write to")
    parser.add_argument(
        "--stepper",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="add your own, as function(board) or function(board, generations)",
    )
    parser.add_argument(
        "--compare",
        nargs=2,
        type=Path,
        metavar=("OLD.json", "NEW.json"),
        help="run nothing, and print two earlier runs side by side",
    )
    return parser


def _machine() -> dict[str, object]:
    """What `fastlife info` says, without the path of the kernel cache."""
    facts = json.loads(programs.output_of([sys.executable, "-m", "fastlife", "info", "--json"]))
    del facts["cache"]
    return facts


def _write(run: Run, folder: Path) -> None:
    run.save(folder / time.strftime("%Y%m%d-%H%M%S.json"))
    full_report = report.page(run)
    (folder / "report.md").write_text(full_report, encoding="utf-8")
    (folder / "summary.md").write_text(summary.page(run), encoding="utf-8")
    charts.draw(run, folder)
    print(summary.TINY_WARNING if run.scale == "tiny" else full_report)
    print(f"Written to {folder}")


def main() -> int:
    """Run the command, and return its exit status."""
    parser = _parser()
    arguments, pytest_flags = parser.parse_known_args()
    if arguments.compare:
        try:
            print(compare.page(*arguments.compare))
        except (OSError, ValueError) as error:
            parser.error(f"--compare: {error}")
        return 0

    for name in arguments.stepper:
        try:
            guest(name)
        except (ImportError, AttributeError, ValueError) as error:
            parser.error(f"--stepper {name}: {error}")
        pytest_flags.append(f"--stepper={name}")
    arguments.out.mkdir(parents=True, exist_ok=True)

    machine = _machine()  # before the run, so that a failure here loses nothing
    found = _Collector()
    flags = [str(HERE), *_PYTEST_FLAGS, f"--scale={arguments.scale}", *pytest_flags]
    status = pytest.main(flags, plugins=[found])
    if found.results:
        run = Run(machine, arguments.scale, found.results, found.skipped, found.failed)
        _write(run, arguments.out)
    return status


if __name__ == "__main__":
    sys.exit(main())
