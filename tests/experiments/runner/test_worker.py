"""A user's agent in a worker process: what it prints, how it fails, and its limits."""

import json
import runpy
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from experiments import load, run_sweep, run_trials
from experiments.cli import run_main
from experiments.runner.failures import FailurePolicy, error_for
from experiments.runner.job import Job, sources_of
from experiments.runner.results import Failure, Results, failed_trial
from tests.commands import start
from tests.submissions import stop_after_first_chunk, write
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

TEMPLATE = Path(__file__).parents[3] / "examples" / "my_agent.py"


def write_agent(path, on_bump):
    """An agent that walks east until it bumps, and then runs one line."""
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(
        "import os, random, sys\n"
        "class Mine:\n"
        "    def reset(self): pass\n"
        "    def process(self, percept):\n"
        "        if not percept.bump: return 'grab' if percept.glitter else 'go_forward'\n"
        f"        {on_bump}\n"
    )


def test_the_template_runs_with_options_even_as_windows_saves_it(capfd):
    Path("mine.py").write_bytes(TEMPLATE.read_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert (
        run_main(shlex.split("--agent mine.py:MyAgent -n 0.8 -t 60 --seed 1 --workers 1 --out safe.csv")) == 0
    )
    assert "death" not in set(load("safe.csv")["outcome"])
    shutil.copy(TEMPLATE, "importable.py")
    assert "death" in set(
        run_trials("importable:MyAgent", Rules(fp=0.8), 60, 1, workers=1, max_risk=1)["outcome"]
    )


def test_what_an_agent_prints_stays_out_of_the_json():
    write_agent("mine.py", "print('ouch'); os.write(1, b'OUCH'); return 'no_op'")
    out, err = start(*shlex.split("--agent mine.py --trials 20 --seed 1 --json --workers 1")).communicate()
    assert json.loads(out)[0]["agent"] == "mine.py"
    assert "ouch" in err
    assert "OUCH" in err


def test_an_agent_that_uses_the_random_module_is_reproducible():
    write_agent("mine.py", "return random.choice(['turn_left', 'turn_right', 'no_op'])")
    one, two = (run_trials("mine.py", trials=100, seed=1, workers=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two)


@pytest.mark.parametrize(
    ("on_bump", "cause"),
    [
        ("return 1 / 0", "raised ZeroDivisionError: division by zero at my agent.py, line 6"),
        ("pass", "returned None"),
    ],
)
def test_a_failure_gives_the_trial_the_step_and_a_command_that_replays_it(on_bump, cause, capsys):
    write_agent("my agent.py", on_bump)
    assert run_main(["--agent", "my agent.py:Mine", "--seed", "1", "--workers", "1"]) == 1
    message, command = capsys.readouterr().err.splitlines()[-2:]
    assert message.startswith("error: in trial ")
    assert f", step 4, my agent.py:Mine {cause}" in message
    out, err = start(*shlex.split(command.partition("experiments.run")[2])).communicate()
    assert "Percept: <bump," in out
    assert message in err


@pytest.mark.parametrize(
    ("source", "spec", "cause"),
    [
        ("def broken(:", "sra,mine.py", "SyntaxError"),
        ("class Other:\n def process(self, percept): pass", "mine.py:Mine", "its agent classes are: Other"),
        ("class Mine:\n def process(self, percept): pass", "mine.py:Mine", "needs reset()"),
    ],
)
def test_an_agent_that_cannot_be_built_is_bad_input(source, spec, cause, capsys):
    Path("mine.py").write_text(source)
    assert run_main(["--agent", spec, "--workers", "1"]) == 2
    assert cause in capsys.readouterr().err
    assert not list(Path("results").iterdir())


@pytest.mark.slow  # it waits out time limits, which also compile the explain kernels
def test_a_class_gets_a_leaderboard_whatever_its_agents_do(capsys):
    behaviours = {
        "calm": "return 'no_op'",
        "crash": "raise KeyError('=oops')",
        "exit": "sys.exit(3)",
        "random": "os._exit(7)",
        "loop": "while True: pass",
    }
    for name, on_bump in behaviours.items():
        write_agent(f"class/{name}.py", on_bump)
    Path("class/typo.py").write_text("def broken(:")
    Path("class/_helpers.py").write_text("")
    assert (
        run_main(shlex.split("--agent class --trials 6 --seed 1 --keep-going --time-limit 1 --out r.csv"))
        == 0
    )

    board = capsys.readouterr().out.splitlines()
    assert "95% interval" in board[0]
    assert [line.split()[:2] for line in (board[1], board[6])] == [["1", "calm.py"], ["6", "typo.py"]]
    errors = load("r.csv").pivot(index="trial", columns="agent", values="error")
    bumped = errors["crash.py"] != ""
    assert 0 < bumped.sum() < 6
    causes = {"crash": "KeyError", "exit": "SystemExit: 3", "random": "status 7", "loop": "time limit of 1 s"}
    for name, cause in causes.items():
        assert errors[f"{name}.py"].str.contains(cause).tolist() == bumped.tolist()
    assert errors["typo.py"].str.contains("SyntaxError").all()
    assert (errors["calm.py"] == "").all()


@pytest.mark.slow  # it starts several processes, one after another
def test_an_agent_that_only_ever_exits_is_cut_short(monkeypatch):
    monkeypatch.setattr("experiments.runner.failures.MAX_LOSSES_IN_A_ROW", 2)
    Path("mine.py").write_text(
        "import os\nclass Mine:\n def reset(self): os._exit(1)\n def process(self, p): pass"
    )
    errors = run_trials("mine.py", trials=1000, keep_going=True, workers=1)["error"]
    assert errors.str.startswith("not played").tolist() == [False] * 2 + [True] * 998


@pytest.mark.parametrize("when", ["loading", "playing"])
def test_a_worker_that_is_killed_once_costs_the_agent_nothing(when):
    write_agent("mine.py", "return 'no_op'")
    expected = run_trials(runpy.run_path("mine.py")["Mine"], trials=20, seed=1)["score"].tolist()
    kill = "os.path.exists('killed') or (os.mkdir('killed'), os.kill(os.getpid(), 9))"
    write_agent("mine.py", f"{kill}; return 'no_op'")
    if when == "loading":
        Path("mine.py").write_text(f"{Path('mine.py').read_text()}{kill}\n")
    assert run_trials("mine.py", trials=20, seed=1, workers=1, keep_going=True)["score"].tolist() == expected
    assert Path("killed").exists()


@pytest.mark.slow  # a memory limit compiles the explain kernels
def test_an_agent_that_allocates_without_end_loses_only_that_trial():
    # The pause and the bound keep a broken limit from taking the machine's memory.
    write_agent("mine.py", "import time; [(b'x' * 10**7, time.sleep(0.005)) for _ in range(200)]")
    flags = "--agent mine.py --trials 5 --seed 1 --keep-going --memory-limit 200MB --workers 1 --out r.csv"
    assert run_main(flags.split()) == 0
    assert set(load("r.csv")["error"]) == {"", "passed the memory limit of 200 MB"}


def test_a_list_of_agents_may_hold_files_with_classes_and_commas():
    write_agent("Doe, Jo.py", "return 'no_op'")
    write_agent("mine.py", "return 'no_op'")
    agents = "mine.py:Mine,sra, Doe, Jo.py:Mine"
    assert run_main(["--agent", agents, "-t", "1", "--keep-going", "--out", "r.csv"]) == 0
    assert set(load("r.csv")["error"]) == {""}
    assert load("r.csv")["agent"].tolist() == ["mine.py:Mine", "sra", "Doe, Jo.py:Mine"]


def test_the_command_that_replays_a_failure_is_quoted_for_windows(monkeypatch):
    write_agent("my agent.py", "pass")
    options = {"mood": "very calm", "code": "7", "depth": 7}
    job = Job(sources_of("my agent.py")[0], Rules(), trials=5, seed=1, options=options)
    monkeypatch.setattr("wumpus.support.text.os", SimpleNamespace(name="nt"))
    command = str(error_for(job, 3, failed_trial(Failure.ERROR, "raised"))).partition("experiments.run ")[2]
    assert (
        command
        == r'--agent "my agent.py" --set "mood=very calm" --set "code=\"7\"" --set depth=7 --seed 1 --show 3'
    )


def test_only_five_lost_processes_in_a_row_forfeit_the_rest():
    policy = FailurePolicy(Job("sra", Rules(), trials=20, seed=1))
    losses = [Failure.TIME_LIMIT, Failure.MEMORY_LIMIT, Failure.PROCESS_ENDED, Failure.TIME_LIMIT]
    for number, kind in enumerate([*losses, Failure.ERROR, *losses, Failure.TIME_LIMIT]):
        assert policy.forfeit is None
        policy.review(Results.of(number, [failed_trial(kind, "failed")]))
    (rest,) = policy.forfeited_chunks()
    assert rest.failures == dict.fromkeys(range(10, 20), Failure.FORFEIT)


def test_a_resumed_run_tries_again_an_agent_that_could_not_start(monkeypatch):
    write(".", {"mine.py": "import course_library\ndef act(percept): return 'turn_left'"})
    run = {"trials": 3, "seed": 1, "workers": 1, "keep_going": True, "out": "r.csv"}
    stop_after_first_chunk("mine.py", **run)
    write("site-packages", {"course_library.py": ""})
    monkeypatch.syspath_prepend("site-packages")
    stop_after_first_chunk("mine.py", resume=True, **run)
    assert run_sweep("mine.py", resume=True, **run)["error"].tolist() == [""] * 3
