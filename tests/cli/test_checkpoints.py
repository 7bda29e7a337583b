"""Stopping a run and carrying on."""

import gzip
import itertools
import json
import os
import random
import re
import signal
import time

import pytest

from fastlife import Board, load
from fastlife._files import reading, saving, source
from fastlife._files.disk import locks
from tests.reference import R_PENTOMINO, world_after
from tests.support import FASTLIFE, execute, launch, wait_until, with_file_size_limit

BOARD = "run --random 0.4 --size 200x100 --seed 3 --boundary wrap --checkpoint c.pbm"
PLANE = "run r.rle --checkpoint c.mc"


def summary_of(cli, command):
    return json.loads(cli(f"{command} --json"))


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.iterdir()}


def modified_at(path):
    return path.stat().st_mtime_ns if path.exists() else None


@pytest.mark.parametrize("command", [BOARD, PLANE, "run r.rle --size 99 --checkpoint state"])
@pytest.mark.parametrize("activity", ["", "--activity"])
def test_a_run_can_be_extended_or_repeated(cli, here, command, activity):
    unbroken, checkpoint = command.split(" --checkpoint ")
    cli(f"{unbroken} {activity} -n 100 --every 7 --series whole.csv -o whole.rle")
    for n in (0, 10, 21, 100, 100):
        flags = f"{activity} -n {n} --every 7 --series s.csv -o out.rle"
        assert summary_of(cli, f"{command} {flags}")["generation"] == n
    assert (here / "s.csv").read_text() == (here / "whole.csv").read_text()
    assert load("out.rle") == load("whole.rle")
    assert load(checkpoint) == load("whole.rle")


def test_generations_count_from_the_input_and_not_from_the_checkpoint(cli):
    cli("run r.rle -n 50 -o later.rle")
    for _ in range(2):
        assert summary_of(cli, "run later.rle -n 8 --checkpoint c.mc")["generation"] == 58


def test_a_seed_that_was_not_given_is_remembered(cli):
    command = "run --random 0.5 --size 9 --checkpoint c.pbm"
    first = summary_of(cli, f"{command} -n 1")
    second = summary_of(cli, f"{command} -n 2")
    assert first["seed"] == second["seed"]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (BOARD, BOARD + " --seed 4", "seed is 3 there, not 4"),
        (BOARD, BOARD + " --random 0.5", "density is 0.4 there, not 0.5"),
        (BOARD, BOARD + " --size 200", "size is 200x100 there, not 200x200"),
        (BOARD, BOARD + " --rule B2/S", "rule is B3/S23 there, not B2/S"),
        (BOARD, BOARD + " --boundary dead", "boundary is wrap there, not dead"),
        (BOARD, BOARD + " -n 4", "at generation 5, past"),
        (BOARD, BOARD + " --series s.csv", "s.csv"),
        (PLANE, PLANE.replace("r.rle", "glider.rle"), "input is sha256"),
        (PLANE + " --rule B2/S", PLANE, "rule is B2/S there, not the file's own"),
        ("run r.rle -o c.mc", PLANE, "is not a checkpoint"),
        ("run r.rle", "run r.rle --checkpoint c.pbm", "must be a .mc file"),
    ],
)
def test_another_run_is_refused(cli, here, first, second, message):
    cli(first + " -n 5")
    before = contents_of(here)
    assert message in cli(second.replace("run", "run -n 9", 1), status=1)
    assert contents_of(here) == before


@pytest.mark.parametrize("command", [BOARD, PLANE])
def test_a_damaged_checkpoint_is_refused_and_kept(cli, here, command):
    cli(command + " -n 50")
    path = here / command.split()[-1]
    good = path.read_bytes()
    without_last_line = good[: good.rindex(b"\n", 0, -1) + 1]
    with_other_cells = good[:-3] + b"1 0"
    with_other_generation = good.replace(b"50", b"51", 1)
    for bad in (b"", good[:20], without_last_line, with_other_cells, with_other_generation):
        path.write_bytes(bad)
        assert path.name in cli(command + " -n 99", status=1)
        assert path.read_bytes() == bad


@pytest.mark.slow
def test_a_run_that_is_killed_at_any_moment_resumes_to_the_same_result(cli, here):
    command = "run --random 0.4 --size 2500 --rule B2/S --seed 1 -n 20000 --every 10 --series s.csv"
    cli(command.replace("s.csv", "whole.csv") + " -o whole.pbm")
    command += " --checkpoint c.pbm --checkpoint-every 0"
    chance = random.Random(0)
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT, signal.SIGUSR1):
        before = modified_at(here / "c.pbm")
        process = launch(FASTLIFE + command.split())
        wait_until(lambda before=before: modified_at(here / "c.pbm") != before, process)
        if chance.random() < 0.5:
            time.sleep(chance.random() / 100)
        else:
            wait_until(lambda: any(here.glob(".c.pbm.*.tmp")), process)  # in the middle of a save
        process.send_signal(number)
        _, errors = process.communicate()
        if number != signal.SIGKILL:
            assert process.returncode == 128 + number
            assert f"stopped at generation {load('c.pbm').generation};" in errors
    cli(command.replace("every 0", "every 99"))
    assert load("c.pbm") == load("whole.pbm")
    assert (here / "s.csv").read_text() == (here / "whole.csv").read_text()
    assert not list(here.glob(".*"))


@pytest.mark.slow
def test_a_failed_write_keeps_the_last_checkpoint(cli, here):
    cli(BOARD + " -n 5")
    result = execute(with_file_size_limit(1000) + f"{BOARD} -n 9".split())
    assert result.returncode == 1
    assert result.stderr == "fastlife: error: c.pbm: File too large\n"
    expected = Board.random((100, 200), 0.4, seed=3, boundary="wrap")
    expected.step(5)
    assert load("c.pbm") == expected
    assert not list(here.glob(".*.tmp"))


@pytest.mark.slow
def test_a_second_copy_is_refused_and_the_first_goes_on(cli, here, monkeypatch):
    monkeypatch.setattr(locks, "_PATIENCE_SECONDS", 0)
    command = BOARD + " --rule B2/S"
    first = launch([*FASTLIFE, *command.split(), "-n", "1e15", "--checkpoint-every", "0"])
    try:
        wait_until(lambda: os.path.exists("c.pbm"), first)
        for _ in range(50):
            assert "c.pbm is in use by another run" in cli(command + " -n 1e15", status=1)
        reached = load("c.pbm").generation
        wait_until(lambda: load("c.pbm").generation > reached, first)
    finally:
        first.kill()
        first.communicate()
    cli(f"{command} -n {load('c.pbm').generation + 1}")
    assert not list(here.glob(".*"))


def test_a_gzipped_series_with_tabs_resumes(cli, here):
    for n in (1, 2):
        cli(f"{PLANE} -n {n} --series s.tsv.gz")
    text = gzip.decompress((here / "s.tsv.gz").read_bytes())
    assert text == b"generation\tpopulation\n0\t5\n1\t6\n2\t7\n"
    assert "use .csv or .tsv" in cli(f"{PLANE} -n 3 --series s.xlsx", status=1)


ACTIVITY = f"{PLANE} --series s.csv --every 4 --activity"


def test_a_checkpoint_between_two_rows_keeps_the_earlier_sample_for_activity(cli, here):
    def samples_kept_at(generation):
        cli(f"{ACTIVITY} -n {generation}")
        return [path.name for path in here.glob("*sample*")]

    assert samples_kept_at(3) == ["c.mc.sample-0.mc"]
    assert samples_kept_at(6) == ["c.mc.sample-1.mc"]
    assert samples_kept_at(8) == []
    assert samples_kept_at(9) == ["c.mc.sample-2.mc"]

    cells = {n: world_after(R_PENTOMINO, n) for n in (0, 4, 8, 9)}
    rows = [
        f"{now},{len(cells[now])},{len(cells[before] ^ cells[now])}"
        for before, now in itertools.pairwise([0, *cells])
    ]
    assert (here / "s.csv").read_text().split() == ["generation,population,activity", *rows]


def test_a_series_cannot_resume_without_its_activity(cli):
    cli(f"{ACTIVITY} -n 9")
    message = cli(f"{PLANE} --series s.csv --every 4 -n 12", status=1)
    assert "same --series, --every and --activity" in message


def test_activity_cannot_resume_without_its_sample(cli, here):
    cli(f"{ACTIVITY} -n 9")
    (here / "c.mc.sample-2.mc").unlink()
    assert "needs generation 8" in cli(f"{ACTIVITY} -n 12", status=1)


def test_activity_needs_a_series(cli):
    assert "--series, which is not given" in cli("run r.rle --activity", status=1)


@pytest.mark.parametrize("field", ["input", "rule", "start", "seed", "density"])
def test_escape_codes_in_a_checkpoint_never_reach_the_terminal(cli, here, field):
    command = "run --random 0.5 --size 9 --checkpoint c.pbm"
    cli(command)
    run = reading.read(source.Source("c.pbm")).run
    saving.save(load("c.pbm")._pattern, "c.pbm", run | {field: "\x1b[2J", "boundary": "\x07"})
    (here / "c.pbm").rename("\x1b.pbm")
    message = cli(command.replace("c.pbm", "\x1b.pbm") + " --boundary wrap", status=1)
    assert not re.search("[\x00-\x09\x0b-\x1f]", message)
    assert r"\x1b.pbm" in message
