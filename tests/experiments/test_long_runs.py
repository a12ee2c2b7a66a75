import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from experiments import load, trial_game
from experiments.cli import main, run_main
from tests import submissions
from tests.commands import count_lines, start, wait_until
from wumpus import Rules

pytestmark = [
    pytest.mark.usefixtures("empty_folder"),
    pytest.mark.skipif(os.name == "nt", reason="sends signals"),
]

# It logs each trial, and while the file `hold` exists it waits once 60 have been played.
SLOW_AGENT = """
import os, pathlib, time
class Slow:
    def reset(self, rng):
        self.rng, log = rng, pathlib.Path(os.environ["TRIAL_LOG"])
        with log.open("a") as file:
            print(os.getppid(), file=file)
        while log.with_name("hold").exists() and log.read_text().count("\\n") > 60:
            time.sleep(0.01)
    def process(self, percept):
        return int(self.rng.integers(5))
"""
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


@pytest.mark.slow  # Dask
def test_a_dask_cluster_that_loses_a_worker_gives_the_same_rows(unbroken):
    elsewhere = Path("elsewhere").resolve()  # so the workers cannot find the agent's file
    elsewhere.mkdir()
    with ExitStack() as stack:

        def dask(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
            process = stack.enter_context(subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", "0")
        contact = elsewhere / "scheduler.json"
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        address = json.loads(contact.read_text())["address"]
        with pytest.importorskip("distributed").Client(address) as client:
            client.wait_for_workers(2)
        with start(*SWEEP, "--seed", "9", "--out", "r.csv", "--scheduler", address) as run:
            stack.callback(run.kill)
            wait_until(lambda: count_lines(PLAYED) > 60 or run.poll() is not None)
            busy = int(PLAYED.read_text().split()[60])
            next(worker for worker in workers if worker.pid == busy).kill()
            HOLD.unlink()
            assert "error" not in run.communicate(timeout=180)[1]
        submissions.write("class", {"ada/MyAI.py": submissions.UCI, "ada/policy.py": submissions.POLICY})
        assert (
            main(f"mark class --rules classic -t 20 --seed 3 --graded 0 --scheduler {address}".split()) == 0
        )
        expected = submissions.expected_scores(trial_game(Rules.classic(), 3, trial) for trial in range(20))
        assert load("marks/results.csv").query("agent == 'ada'")["score"].tolist() == list(expected)
    assert Path("r.csv").read_text() == unbroken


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


@pytest.mark.parametrize(
    ("spec", "action", "status"),
    [(spec, *ending) for spec in ("mine.py", "mine:Mine") for ending in (("None", 1), ("1", 0))],
)
def test_resume_notices_an_edit_to_the_agent_or_what_it_imports(spec, action, status, capsys):
    Path("lib").mkdir()
    Path("lib/deep.py").write_text(f"ON_BUMP = {action}\n")
    Path("helper.py").write_text(
        "def act(p):\n from lib import deep\n return deep.ON_BUMP if p.bump else 0\n"
    )
    Path("mine.py").write_text(
        "import helper\nclass Mine:\n def reset(s): pass\n def process(s, p): return helper.act(p)\n"
    )
    agents = f"sra,{spec}" if status else spec  # a run that fails needs some trials in its journal
    flags = ["--agent", agents, "--trials", "20", "--seed", "1", "--out", "r.csv", "--workers", "1"]
    assert run_main(flags) == status
    Path("unrelated.py").write_text("")
    if not status:
        assert run_main([*flags, "--resume"]) == 0
    for edited in map(Path, ("mine.py", "helper.py", "lib/deep.py")):
        source = edited.read_text()
        edited.write_text(source + "EDITED = True\n")
        assert run_main([*flags, "--resume"]) == 2
        assert "has been edited" in capsys.readouterr().err
        edited.write_text(source)
