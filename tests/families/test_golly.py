"""The other families against Golly: random boards, and the patterns that come with it."""

import gzip
import re
import subprocess
from pathlib import Path

import pytest

from fastlife import Board, Universe, load
from tests.support import needs_golly

from .support import (
    SYMMETRIES,
    mixed_soup,
    random_generations,
    random_larger_than_life,
    random_table,
    random_tree,
)

pytestmark = needs_golly

GOLLY = Path("/usr/share/golly")


def by_golly(path, rule, generations, rules_folder="."):
    """The pattern of a file, some generations on. Only macrocell keeps its place on the plane."""
    family = type(rule.family).__name__
    algorithm = {"Generations": "Generations", "LargerThanLife": "Larger than Life"}
    out = "golly.rle" if family == "LargerThanLife" else "golly.mc"
    options = ["-a", algorithm.get(family, "RuleLoader"), "-s", f"{rules_folder}/", "-o", out]
    subprocess.run(["bgolly", "-q", "-q", "-m", str(generations), *options, path], check=True)
    return Path(out)


def check_against(out, ours):
    theirs = load(out, rule=ours.rule)
    if out.suffix == ".rle":
        theirs, ours = (
            Universe.from_array(each.to_array(), rule=ours.rule) for each in (theirs, ours)
        )
        assert theirs.to_array().tolist() == ours.to_array().tolist()
    else:
        assert theirs == ours


RULES = [
    *(random_generations(2, kind, 5) for kind in ("Life-like", "", "V", "H", "MAP")),
    *(random_larger_than_life(n, 3 + 3 * n, 2 * n, "MNC"[n], lists=False) for n in range(3)),
    *(random_tree(seed) for seed in range(4)),
    *(
        random_table(3, name, each)
        for name, kinds in SYMMETRIES.items()
        for each in dict.fromkeys([*kinds.split(), "permute"])
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES, ids=range(len(RULES)))
def test_random_boards(here, rule):
    cells = mixed_soup((30, 41), rule)
    patterns = [Board(cells, rule=rule, boundary=boundary) for boundary in ("dead", "wrap")]
    for pattern in (*patterns, Universe.from_array(cells, origin=(-3, 4), rule=rule)):
        if rule.startswith("@"):
            Path(f"{pattern.rule}.rule").write_text(rule)
        name = "in.rle" if rule.startswith("R") or isinstance(pattern, Board) else "in.mc"
        pattern.save(name)
        out = by_golly(name, pattern._pattern.rule, 3)
        pattern.step(3)
        check_against(out, pattern)


def is_of_these_families(path):
    if path.suffix not in (".rle", ".mc", ".mcl", ".gz"):
        return False
    data = path.read_bytes()
    text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode("latin-1")
    named = re.search(r"(?m)^(?:x ?=.*rule ?= ?|#R |#RULE )([^:\s]+)", text)
    others = r"(?i)[bs]?[0-9][-\w]*[/_][-\w]*|b[0-9]+|LifeHistory|JvN29|Nobili32|Hutton32|w22"
    return bool(named) and not re.fullmatch(others, named[1])


@pytest.mark.slow
@pytest.mark.parametrize(
    "path",
    sorted(filter(is_of_these_families, GOLLY.glob("Patterns/**/*"))),
    ids=lambda path: path.name,
)
def test_the_patterns_that_come_with_golly(here, path):
    pattern = load(path)
    rule = pattern._pattern.rule
    generations = 200
    out = by_golly(path, rule, pattern.generation + generations, GOLLY / "Rules")
    pattern.step(generations)
    check_against(out, pattern)
