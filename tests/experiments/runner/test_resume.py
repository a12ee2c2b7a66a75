"""Long runs: stopping them, resuming them, and playing them on a cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pandas as pd
import pytest

from experiments import load, run_sweep, trial_game
from experiments.cli import main, run_main
from experiments.runner.job import Job
from experiments.runner.worker import Worker
from tests import submissions as code
from tests.commands import count_lines, start, wait_until
from tests.submissions import SLOW_AGENT, expected_scores, stop_after_first_chunk, write
from wumpus import Rules
from wumpus.support.progress import no_progress

pytestmark = [
    pytest.mark.usefixtures("empty_folder"),
    pytest.mark.skipif(os.name == "nt", reason="sends signals"),
]

SWEEP = ["--agent", "sra,slow.py,mra", "--fp", "1,0.8", "--size", "3", "--trials", "100"]


PLAYED, HOLD = Path("played"), Path("hold")


@pytest.fixture(scope="module")
def unbroken_rows(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("unbroken"))
        patch.setenv("TRIAL_LOG", str(PLAYED.resolve()))
        Path("slow.py").write_text(SLOW_AGENT)
        assert run_main([*SWEEP, "--seed", "9", "--out", "unbroken.csv", "--workers", "1"]) == 0
        return Path("unbroken.csv").read_text()


@pytest.fixture
def unbroken(unbroken_rows, empty_folder, monkeypatch):
    monkeypatch.setenv("TRIAL_LOG", str(PLAYED.resolve()))
    Path("slow.py").write_text(SLOW_AGENT)
    Path("unbroken.csv").write_text(unbroken_rows)
    HOLD.touch()
    yield unbroken_rows
    HOLD.unlink(missing_ok=True)


@pytest.mark.slow  # it signals a whole run, and waits for its workers
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_resumes_to_the_rows_of_an_unbroken_one(how, unbroken, capsys):
    journal = Path("r.csv.partial")
    with start(*SWEEP, "--seed", "9", "--out", "r.csv") as run:
        wait_until(lambda: count_lines(PLAYED) > 60 and count_lines(journal) > 8)
        run.send_signal(signal.Signals[how])
        run.communicate()  # returns only once the workers, which share the pipes, have gone too
    assert not Path("r.csv").exists()
    HOLD.unlink()
    PLAYED.unlink()
    with journal.open("a") as file:
        file.write('{"job":2,"fir')

    saved = journal.read_bytes()
    for other, cause in (["--seed", "8"], "seed was 9"), (["--trials", "99"], "trials was 100"):
        assert run_main([*SWEEP, *other, "--out", "r.csv", "--resume"]) == 2
        assert cause in capsys.readouterr().err
    assert journal.read_bytes() == saved

    assert run_main([*SWEEP, "--out", "r.csv", "--resume", "--workers", "1"]) == 0
    assert Path("r.csv").read_text() == unbroken
    assert count_lines(PLAYED) < 200
    assert not journal.exists()


def test_resuming_a_finished_run_plays_nothing_and_refuses_other_settings(unbroken, capsys):
    assert run_main([*SWEEP, "--out", "unbroken.csv", "--resume"]) == 0
    assert run_main([*SWEEP, "--max-steps", "9", "--out", "unbroken.csv", "--resume"]) == 2
    assert "max_steps was 50" in capsys.readouterr().err
    assert Path("unbroken.csv").read_text() == unbroken
    assert not PLAYED.exists()


def test_a_crashed_run_keeps_its_trials_and_notices_an_edited_agent(capsys):
    source = "class Mine:\n def reset(self): pass\n def process(self, p): return None if p.bump else 0\n"
    Path("mine.py").write_text(source)
    flags = ["--agent", "sra,mine.py", "--trials", "20", "--seed", "1", "--out", "r.csv", "--workers", "1"]
    assert run_main(flags) == 1
    Path("mine.py").write_text(source.replace("None", "1"))
    assert run_main([*flags, "--resume"]) == 2
    assert "has been edited" in capsys.readouterr().err
    assert run_main(flags) == 0
    assert count_lines(Path("r.csv.partial.old")) > 1


@pytest.mark.slow  # it holds a whole second run open
def test_a_second_run_on_the_same_file_is_refused_and_the_first_loses_nothing(unbroken, capsys):
    with start(*SWEEP, "--seed", "9", "--out", "r.csv") as run:
        wait_until(lambda: count_lines(PLAYED) > 60)
        for flags in ["--agent", "sra"], [*SWEEP, "--resume"]:
            assert run_main([*flags, "--out", str(Path("r.csv").resolve())]) == 2
            assert "another run is writing" in capsys.readouterr().err
        HOLD.unlink()
        run.communicate()
    assert Path("r.csv").read_text() == unbroken
    assert not list(Path().glob("*r.csv.*"))


@pytest.mark.parametrize("spec", ["mine.py", "mine:Mine"])
def test_resume_notices_an_edit_to_the_agent_or_what_it_imports(spec):
    files = {
        "mine.py": "import helper\nclass Mine:\n def reset(s): 0\n def process(s, p): return helper.act(p)\n",
        "helper.py": "def act(p):\n from lib import deep\n return deep.ON_BUMP if p.bump else 0\n",
        "lib/deep.py": "ON_BUMP = 1\n",
    }
    arguments = {"trials": 20, "seed": 1, "workers": 1, "out": "r.csv"}

    def assert_that_each_edit_is_refused():
        for name, source in files.items():
            write(".", {name: f"{source}EDITED = True\n"})
            with pytest.raises(ValueError, match="imports from its folder, has been edited"):
                run_sweep(spec, resume=True, **arguments)
            write(".", {name: source})

    write(".", files)
    stop_after_first_chunk(spec, **arguments)
    assert_that_each_edit_is_refused()
    write(".", {"unrelated.py": ""})
    assert len(run_sweep(spec, resume=True, **arguments)) == 20
    assert_that_each_edit_is_refused()
    assert len(run_sweep(spec, resume=True, **arguments)) == 20


def test_a_journal_of_version_1_resumes_with_the_kinds_of_its_failures(caplog):
    write(".", {"mine.py": "def act(percept): return 'no_op'"})
    stop_after_first_chunk("mine.py", trials=9, seed=1, workers=1, keep_going=True)
    journal = Path("r.csv.partial")
    header = json.loads(journal.read_text().splitlines()[0]) | {"journal_version": 1}
    errors = ["raised KeyError", "ran past the time limit of 1 s", "passed the memory limit of 9 MB"]
    errors += ["ended its process with status 3"] * 3
    columns = {
        "score": -1000,
        "steps": 0,
        "outcome": "error",
        "actions": "",
        "fp_estimate": 1,
        "estimate_step": 1,
    }
    columns = {name: [value] * 6 for name, value in columns.items()} | {"error": errors}
    chunk = {"job": 0, "first": 0, "seconds": 1.0, "columns": columns}
    journal.write_text(f"{json.dumps(header)}\n{json.dumps(chunk)}\n")

    table = run_sweep("mine.py", trials=9, keep_going=True, out="r.csv", resume=True)
    assert table["error"][:6].tolist() == errors
    assert table["error"][6:].str.startswith("not played").tolist() == [True] * 3
    assert "does not record the data files of mine.py" in caplog.text

    journal.write_text(json.dumps(header | {"journal_version": 99}) + "\n")
    with pytest.raises(ValueError, match="needs a newer wumpus-pomdp"):
        run_sweep("mine.py", trials=9, keep_going=True, out="r.csv", resume=True)


@contextmanager
def file_size_limit(n_bytes):
    import resource

    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def test_a_write_past_the_file_size_limit_names_its_file():
    arguments = {"agents": "sra", "trials": 3000, "seed": 1, "resume": True, "progress": no_progress}
    whole = run_sweep(out="finished.csv", **arguments)
    for out in "r.csv", "finished.csv":
        with (
            pytest.raises(OSError, match=f"cannot write {out}.partial: File too large"),
            file_size_limit(5000),
        ):
            run_sweep(out=out, **arguments)
    pd.testing.assert_frame_equal(run_sweep(out="r.csv", **arguments), whole)


def test_a_submission_that_cannot_be_copied_whole_is_not_played():
    write("class/ada", {"act.py": code.FUNCTION, "table.bin": bytes(9000)})
    agent = code.only_agent()
    worker = Worker(Job(agent, Rules(), trials=1, seed=0))
    with pytest.raises(OSError, match="a copy: File too large"), closing(worker), file_size_limit(5000):
        worker.start_failure()


@pytest.fixture
def cluster():
    """A Dask scheduler's address, its process, and those of two workers that cannot find the agent's file."""
    distributed = pytest.importorskip("distributed")
    elsewhere = Path("elsewhere").resolve()
    elsewhere.mkdir()
    with ExitStack() as stack:

        def dask(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = dask("scheduler", "--port", "0")
        contact = elsewhere / "scheduler.json"
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2)
        yield address, scheduler, workers


@pytest.mark.slow  # Dask
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_rows(unbroken, cluster):
    address, _, workers = cluster
    with ExitStack() as stack:
        with start(*SWEEP, "--seed", "9", "--out", "r.csv", "--scheduler", address) as run:
            stack.callback(run.kill)
            wait_until(lambda: count_lines(PLAYED) > 60 or run.poll() is not None)
            busy = int(PLAYED.read_text().split()[60])
            next(worker for worker in workers if worker.pid == busy).kill()
            HOLD.unlink()
            assert "error" not in run.communicate(timeout=180)[1]
        write("class", {"ada/MyAI.py": code.UCI, "ada/policy.py": code.POLICY})
        assert (
            main(f"mark class --rules classic -t 20 --seed 3 --graded 0 --scheduler {address}".split()) == 0
        )
        expected = expected_scores(trial_game(Rules.classic(), 3, trial) for trial in range(20))
        assert load("marks/results.csv").query("agent == 'ada'")["score"].tolist() == list(expected)
    assert Path("r.csv").read_text() == unbroken


@pytest.mark.slow  # Dask
@pytest.mark.parametrize(
    ("lost", "cause"),
    [
        ("killed scheduler", "the connection to the Dask scheduler at .* was lost"),
        ("stopped scheduler", "the connection to the Dask scheduler at .* was lost"),
        ("workers", "has lost all its workers"),
    ],
)
def test_a_dask_cluster_that_goes_away_gives_the_cause_and_can_be_resumed(lost, cause, cluster, monkeypatch):
    monkeypatch.setattr("experiments.runner.cluster._WAIT_FOR_WORKERS_SECONDS", 1)
    monkeypatch.setattr("experiments.runner.cluster._CHECK_WORKERS_EVERY_SECONDS", 0.5)
    address, scheduler, workers = cluster
    write(".", {"mine.py": "def act(percept): return 'grab' if percept.glitter else 'forward'"})

    def kill(task, done, total):
        if done > 3:
            for process in workers if lost == "workers" else [scheduler]:
                process.send_signal(signal.SIGTERM if lost == "stopped scheduler" else signal.SIGKILL)

    with pytest.raises(ConnectionError, match=f"{cause}.*r.csv.partial; add --resume"):
        run_sweep("mine.py", trials=3000, seed=1, out="r.csv", scheduler=address, progress=kill)
    resumed = run_sweep("mine.py", trials=3000, out="r.csv", resume=True, workers=1)
    pd.testing.assert_frame_equal(resumed, run_sweep("mine.py", trials=3000, seed=1, workers=1))


@pytest.mark.slow  # Dask
def test_a_missing_scheduler_or_extra_gets_a_message(monkeypatch, capsys):
    monkeypatch.setattr("experiments.runner.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        flags = ["--agent", "sra", "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}"]
        assert run_main(flags) == 2
        assert "no Dask scheduler answers" in capsys.readouterr().err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert run_main(flags) == 2
        assert 'pip install ".[dask]"' in capsys.readouterr().err
