"""`python -m bench`: run the suite, and write its tables, charts and JSON."""

import argparse
import json
import sys
import time
from pathlib import Path

import pytest

from . import charts, report
from .contenders import guest

HERE = Path(__file__).parent


class _Skips:
    """A pytest plugin that notes which peers were missing."""

    def __init__(self) -> None:
        self.reasons: dict[str, None] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped and "at this size" not in report.longrepr[2]:
            self.reasons[report.longrepr[2].removeprefix("Skipped: ")] = None


def main() -> int:
    """Other flags go to pytest, such as `-k lists` to choose benchmarks."""
    parser = argparse.ArgumentParser(
        "python -m bench", description=main.__doc__, allow_abbrev=False
    )
    parser.add_argument(
        "--full", dest="scale", action="store_const", const="full", help="everything"
    )
    parser.add_argument(
        "--tiny", dest="scale", action="store_const", const="tiny", help="results only"
    )
    parser.add_argument("--out", type=Path, default=HERE / "results", help="the folder to write to")
    parser.add_argument(
        "--stepper",
        action="append",
        default=[],
        metavar="MODULE:FUNCTION",
        help="add your own, as function(board) or function(board, generations)",
    )
    arguments, rest = parser.parse_known_args()
    for name in arguments.stepper:
        try:
            guest(name)
        except (ImportError, AttributeError, ValueError) as error:
            parser.error(f"--stepper {name}: {error}")
        rest.append(f"--stepper={name}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    raw, skips = arguments.out / time.strftime("%Y%m%d-%H%M%S.json"), _Skips()
    options = ["-o", "python_files=bench_*.py", "-o", "python_functions=bench_*", "-q"]
    options += [
        "--benchmark-quiet",
        f"--benchmark-json={raw}",
        f"--scale={arguments.scale or 'default'}",
    ]
    status = pytest.main([str(HERE), *options, *rest], plugins=[skips])
    if raw.exists() and raw.stat().st_size:
        from fastlife._cli.info import machine

        results, facts = json.loads(raw.read_text()), machine()
        del facts["cache"]
        facts["scale"] = arguments.scale or "default"
        text = report.markdown(results, facts, skips.reasons)
        (arguments.out / "report.md").write_text(text, encoding="utf-8")
        charts.draw(results, arguments.out)
        tiny = "At tiny sizes only the results mean anything, and not the times."
        print(tiny if arguments.scale == "tiny" else text, f"Written to {arguments.out}", sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
