"""Agents in other languages, and the commands that start them."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments import run_trials, trial_game
from experiments.submissions.program import command_in
from tests.optional import needed
from tests.submissions import expected_scores, write
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules.classic()


def test_the_cpp_starter_compiles_and_plays():
    needed(shutil.which("g++"), "g++")
    source = Path(__file__).parents[3] / "examples" / "my_agent.cpp"
    subprocess.run(["g++", "-Wall", "-Werror", "-o", "my agent", source], check=True)
    table = run_trials("exec:'./my agent'", RULES, 60, seed=3)
    assert table["score"].tolist() == list(
        expected_scores(trial_game(RULES, 3, trial) for trial in range(60))
    )


PROGRAM = """
import sys, time
start = input()
assert 'fp=unknown' in start and 'width=unknown' in start and 'rewards.gold=999' in start, start
moods = [lambda: print('climb', flush=True), lambda: time.sleep(60), lambda: sys.exit(3),
    lambda: print('hello'),
    lambda: [(b'x' * 10**7, time.sleep(0.005)) for _ in range(100)]]
input()
moods[int(start.split('seed=')[1].split()[0]) % 5]()
"""


def test_a_program_is_held_to_the_limits_and_told_nothing_hidden():
    write(".", {"moody.py": PROGRAM})
    agent = f"exec:{shlex.quote(sys.executable)} moody.py"
    limits = {"time_limit": 1.5, "memory_limit": 100, "keep_going": True, "hide_fp": True}
    errors = set(run_trials(agent, Rules.named("uci"), 6, seed=0, **limits)["error"])
    causes = [
        "",
        "ran past the time limit",
        "ended its process with status 3",
        "wrote 'hello'",
        "passed the memory",
    ]
    assert {max((cause for cause in causes if error.startswith(cause)), key=len) for error in errors} == set(
        causes
    )


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr("experiments.submissions.program._IS_WINDOWS", True)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (
            r'"C:\Program Files\Java\java.exe" -cp "my classes" Agent',
            [r"C:\Program Files\Java\java.exe", "-cp", "my classes", "Agent"],
        ),
        (r'.\agent.exe --data="a b.txt" ""', [r".\agent.exe", "--data=a b.txt", ""]),
        (
            r"python 'my agent.py' C:\Users\O'Brien\w.txt",
            ["python", "my agent.py", r"C:\Users\O'Brien\w.txt"],
        ),
        # The examples of Microsoft's "Parsing C command-line arguments".
        (r'x "a b c" d e', ["x", "a b c", "d", "e"]),
        (r'x "ab\"c" "\\" d', ["x", 'ab"c', "\\", "d"]),
        (r'x a\\\b d"e f"g h', ["x", r"a\\\b", "de fg", "h"]),
        (r"x a\\\"b c d", ["x", r"a\"b", "c", "d"]),
        (r'x a\\\\"b c" d e', ["x", r"a\\b c", "d", "e"]),
    ],
)
def test_on_windows_a_commands_quotes_do_not_stay_in_its_arguments(command, words, windows):
    assert command_in(f"exec:{command}") == words


def test_on_windows_a_command_is_split_as_subprocess_joins_it(windows):
    rng = np.random.default_rng(0)
    for _ in range(300):
        words = ["x", *("".join(rng.choice(list('a \\"\t'), rng.integers(6))) for _ in range(3))]
        assert command_in(f"exec:{subprocess.list2cmdline(words)}") == words
    with pytest.raises(ValueError, match="No closing quotation"):
        command_in('exec:python "my agent.py')
