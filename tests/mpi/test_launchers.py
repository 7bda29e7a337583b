"""Which of a launcher's processes work together."""

import json
import signal
import sys

import pytest

from fastlife import Board, collect, load
from tests.support import FASTLIFE, execute, launch, mpiexec

SWEEP = "sweep --size 8 --density 0.5 --runs 200 --seed 1 --out d"
RUN = "run --random 0.5 --size 9 --json"


@pytest.fixture
def as_task(monkeypatch):
    """Become one of two tasks of a default srun, which offers no MPI."""

    def become(number):
        monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "2")
        monkeypatch.setenv("SLURM_PROCID", str(number))

    return become


def test_shards_and_other_commands_need_no_mpi(cli, here, as_task):
    for task in (0, 1):
        as_task(task)
        assert "already there  0" in cli(f"{SWEEP} --shard {task}/2")
    assert "Every run is in" in cli("collect d")
    assert "glider" not in cli("info glider.rle")
    assert len((here / "d/results.csv").read_text().splitlines()) == 201


def test_a_task_can_be_told_to_work_alone(cli, as_task, monkeypatch):
    pytest.importorskip("mpi4py")
    as_task(1)
    refusal = execute([*FASTLIFE, *RUN.split()])
    assert refusal.returncode == 1
    assert all(hint in refusal.stderr for hint in ("--mpi=pmi2", "--no-mpi", "FASTLIFE_MPI=0"))
    assert json.loads(cli(RUN + " --no-mpi"))["generation"] == 1
    assert "runs done      200" in cli(SWEEP + " --no-mpi")
    monkeypatch.setenv("FASTLIFE_MPI", "0")
    assert json.loads(cli(RUN))["generation"] == 1


def test_a_command_typed_in_an_interactive_step_works_alone(here, as_task):
    as_task(0)
    shell = f"import pty; pty.spawn(['bash', '-mc', '{' '.join(FASTLIFE)} {RUN}; true'])"
    result = execute([sys.executable, "-c", shell], stdin="", SLURM_PTY_PORT=1, PMI_SIZE=2)
    assert '"generation": 1' in result.stdout


@pytest.mark.slow
def test_ranks_with_different_work_are_different_jobs(here):
    def launch_one_rank_for_each(*commands):
        launcher, *one_rank = mpiexec(1)
        words = []
        for command in commands:
            words += [*one_rank, *FASTLIFE, *command.split(), ":"]
        result = execute([launcher, *words[:-1]])
        assert result.returncode == 0, result.stderr
        return result.stdout

    launch_one_rank_for_each(f"{SWEEP} --shard 0/2", f"{SWEEP} --shard 1/2")
    assert collect("d")[0]["runs"] == 200

    commands = [f"{RUN} -n 0 --seed {seed} -o {seed}.pbm" for seed in (1, 2, 1)]
    printed = launch_one_rank_for_each(*commands)
    assert printed.count('"seed"') == 2  # one summary for each job
    assert printed.count('"ranks": 2') == 1
    assert all(load(f"{seed}.pbm") == Board.random((9, 9), seed=seed) for seed in (1, 2))


@pytest.mark.parametrize(
    ("fake_start", "seconds", "message"),
    [
        pytest.param("ctypes.PyDLL(None).sleep(99)", 0.5, "still waiting", id="hangs"),
        pytest.param("os._exit(1)", 99, "did not start", id="aborts"),
    ],
)
def test_a_start_that_hangs_or_aborts_is_explained(here, fake_start, seconds, message):
    (here / "mpi4py.py").write_text(f"import ctypes, os; {fake_start}")
    script = (
        "import sys\n"
        "from fastlife._cli.main import main\n"
        "from fastlife._mpi import launcher\n"
        f"launcher._SLOW_START_SECONDS = {seconds}\n"
        "sys.exit(main())"
    )
    process = launch([sys.executable, "-c", script, *RUN.split()], PMI_SIZE=2, PMI_RANK=0)
    said = process.stderr.readline()
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=20)
    assert message in said
    assert "--no-mpi" in said


@pytest.mark.slow
def test_ranks_that_are_reached_by_a_port_are_one_job(here):
    launcher, *ranks = mpiexec(2)
    if "HYDRA" not in execute([launcher, "--version"]).stdout:
        pytest.skip("not MPICH's launcher")
    result = execute([launcher, "-pmi-port", *ranks, *FASTLIFE, *RUN.split()])
    assert json.loads(result.stdout)["ranks"] == 2, result.stderr
