"""The time limit counts what the agent does, and not what the machine or the teacher does."""

import json
import os
import shlex
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from experiments.isolation.processes import Timekeeper
from experiments.runner.job import Job, sources_of
from experiments.runner.worker import Worker
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

BURN = """
import os, subprocess, sys, time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
"""


def play(on_each_try, trials, agent="agent.py", **settings):
    """The results of an agent in Holder's protocol that runs one line at the start of each try."""
    source = f"""{BURN}
class Agent:
    tries = 0
    def Initialize(self):
        self.tries += 1
        {on_each_try}
    def Process(self, percept): return 5
"""
    Path("agent.py").write_text(source)
    job = Job(sources_of(agent)[0], Rules.classic(), 100, seed=1, keep_going=True, **settings)
    with closing(Worker(job)) as worker:
        return [worker.play(trial) for trial in trials]


@pytest.mark.parametrize(
    ("clock_step", "processor_step", "is_runnable", "n_readings", "limit"),
    [
        (0.125, 0.125, True, 10, "1 s"),  # a quiet machine
        (0.125, 1 / 64, True, 66, "1 s"),  # a busy one
        (0.125, 0, False, 82, "10 s for sleeping or waiting"),
        (3600, 0, False, 52, "10 s for sleeping or waiting"),  # each hour of Ctrl-Z counts as 0.2 s
        (0.125, 0, True, None, None),  # waiting for a processor
    ],
)
def test_what_the_timekeeper_counts(clock_step, processor_step, is_runnable, n_readings, limit, monkeypatch):
    now = 0
    monkeypatch.setattr(
        "experiments.isolation.processes.time", SimpleNamespace(monotonic=lambda: now * clock_step)
    )
    monkeypatch.setattr(
        "experiments.isolation.processes._activity", lambda pid: (7 + now * processor_step, is_runnable)
    )
    timekeeper = Timekeeper(0, processor_limit=1, waiting_limit=10)
    passed_at = None
    while now < 200 and passed_at is None:
        now += 1
        if timekeeper.seconds_over() > 0:
            passed_at = now
    assert passed_at == n_readings
    assert limit is None or timekeeper.describe_overrun() == f"ran past the time limit of {limit}"


def test_sleeping_is_free_up_to_a_limit_of_its_own():
    line = "time.sleep(0.5) if self.tries == 1 else burn(100) if self.tries == 2 else 0"
    slept, burnt = play(line, [0, 1], tries=2, time_limit=0.2)
    assert (slept.error, burnt.error) == ("", "ran past the time limit of 0.2 s")
    assert os.name == "nt" or "in burn" in json.loads(burnt.notes)["traceback"]
    (hung,) = play("time.sleep(1000)", [0], time_limit=0.1)
    assert hung.error == "ran past the time limit of 1 s for sleeping or waiting"


def test_a_programs_processor_time_counts():
    Path("program.py").write_text(f"{BURN}\nburn(100)")
    (trial,) = play("pass", [0], f"exec:{shlex.quote(sys.executable)} program.py", time_limit=0.3)
    assert trial.error == "ran past the time limit of 0.3 s"


@pytest.mark.slow  # it uses up several limits
@pytest.mark.parametrize("can_interrupt", [True, False], ids=["posix", "windows"])
def test_each_try_that_is_played_again_has_its_own_limit(can_interrupt, monkeypatch):
    if not can_interrupt:
        monkeypatch.setattr("experiments.runner.worker.TIME_IS_UP", None)
    # Together the first three tries pass the limit. The fourth does alone, so a new agent plays the fifth.
    trials = play("burn(0.3 if self.tries < 4 else 1.2)", [2, 3, 4], tries=5, time_limit=0.6)
    assert [trial.error for trial in trials] == ["", "ran past the time limit of 0.6 s", ""]


@pytest.mark.slow  # it compiles
def test_compiling_our_kernels_is_not_the_agents_time():
    # Typing the kernel's global takes the processor time, as a long compilation would.
    Path("slow.py").write_text(f"""{BURN}
import numba
class Slow:
    @property
    def _numba_type_(self):
        burn(1)
        return numba.types.Omitted(1)
SLOW = Slow()
def kernel():
    SLOW
    x = SLOW
def compile_in(module):
    kernel.__module__ = module
    numba.njit(kernel)()
""")
    line = "import slow; slow.compile_in('belief.hazards' if self.tries == 1 else 'slow')"
    ours, own = play(line, [0, 1], tries=2, time_limit=0.5)
    assert (ours.error, own.error) == ("", "ran past the time limit of 0.5 s")
