"""Peers that are other people's programs. Each gives its time and final population."""

import functools
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import fastlife

_FOLDER = tempfile.TemporaryDirectory()


def timed_command(
    command: Sequence[object], timeout: float | None = None, **variables: str
) -> tuple[float, str]:
    """How long a command took, and what it printed."""
    start = time.perf_counter()
    words, environment = list(map(str, command)), os.environ | variables
    done = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=timeout)
    if done.returncode:
        raise RuntimeError(f"{words[0]} failed: {done.stderr or done.stdout}")
    return time.perf_counter() - start, done.stdout


def as_rle(pattern: fastlife.Board | fastlife.Universe) -> Path:
    """A temporary RLE file."""
    path = Path(_FOLDER.name, f"{os.urandom(6).hex()}.rle")
    pattern.save(path)
    return path


def bgolly(
    path: Path, generations: int, algorithm: str, timeout: float | None = None
) -> tuple[float, int]:
    """Golly in a single step, by its own clock. For 0 generations, the time is its loading."""
    flags = ["-a", algorithm, "-M", 4000, "-b", "-m", generations, "-i", generations or 1]
    output = timed_command(["bgolly", *flags, path], timeout)[1]
    reports = re.findall(r"^(\S+) pop ([\d,]+)$", output, re.MULTILINE)
    seconds = float(reports[-1][0]) - float(reports[0][0]) * bool(generations)
    return seconds, int(reports[-1][1].replace(",", ""))


@functools.cache
def _lifelib_session(rule: str) -> Any:
    import lifelib

    return lifelib.load_rules(rule)


def lifelib(path: Path, generations: int, rule: str = "B3/S23") -> tuple[float, int]:
    """python-lifelib, from a fresh store. It is given the bare body: it skips some headers."""
    body = "".join(line for line in path.read_text().splitlines() if line[:1] not in "#x")
    pattern = _lifelib_session(rule).lifetree(memory=4000, n_layers=1).pattern(body)
    start = time.perf_counter()
    population = pattern[generations].population
    return time.perf_counter() - start, population


def lifealg(path: Path, side: int, generations: int) -> tuple[float, int]:
    """The better of lifealg's two AVX2 steppers, by its own clock.

    It keeps its first and last rows dead, and rounds its width up to a multiple of 256.
    """
    results = []
    for algorithm in ("avx22", "avx23"):
        flags = ["-w", side, "-h", side + 2, "-m", generations, "-i", generations, "-f", path]
        output = timed_command([os.environ["LIFEALG"], *flags, algorithm])[1]
        population, seconds = re.findall(r"Final pop is (\d+) time (\S+)", output)[0]
        results.append((float(seconds), int(population)))
    return min(results)


def apgluxe(program: Path, root: str, soups: int) -> tuple[float, dict[str, int]]:
    """apgluxe's searcher by its own clock, with its count of each object."""
    seconds, *words = timed_command([program, root, 0, soups])[1].split()
    return float(seconds), dict(zip(words[::2], map(int, words[1::2]), strict=True))
