"""The shell commands in the docs, run in order, page by page, on few trials and small boards."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from experiments.cli import main
from tests.optional import need_pomdp_py, needed
from wumpus import World

ROOT = Path(__file__).parents[1]

# These install something, or start a server or the tests. .ci/run and other tests cover them.
ELSEWHERE = re.compile(
    r"make |pip |export |dask |transformers |inform6 |mkdocs |\.venv|python -m (venv|pytest)"
    r"|inspect |.*(adventure|ppo)\.py"
)
SHORTER = {"run": ["--trials", "8", "--workers", "1"], "bound": ["--seconds", "1", "--size", "3"]}
NEED_THEIR_BOARD = {"--world", "--size", "-d", "--pits", "uci"}
# These compile the bound or explain kernels, or solve a full-size game.
SLOW = {"bound", "--time-limit", "--memory-limit", "--world", "--timing", "g++"}


def commands_in(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.strip() and not ELSEWHERE.match(line)]


@pytest.fixture
def users_files(empty_folder):
    """What the pages take the reader to have."""
    for folder in "submissions", "caves":
        Path(folder).mkdir()
    shutil.copytree(ROOT / "examples", "examples")
    for path in "my_agent.py", "submissions/ada.py":
        shutil.copy(ROOT / "examples" / "my_agent.py", path)
    for path in "cave.txt", "caves/1.txt":
        World([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3)).write(path)


def pages():
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")):
        if words := {word for command in commands_in(page) for word in command}:
            yield pytest.param(page, id=page.name, marks=[pytest.mark.slow] if words & SLOW else [])


@pytest.mark.parametrize("page", list(pages()))
def test_the_commands_in_the_docs(page, users_files, server, monkeypatch):
    monkeypatch.setattr("experiments.cli.terminal_game.typed", lambda known: iter("wq"))
    for words in commands_in(page):
        if "pomdp-py" in words:
            need_pomdp_py()
        words = [re.sub(r"^base_url=.*", f"base_url={server.url}", word) for word in words]
        words = [re.sub(r"^rpm=.*", "rpm=60000", word) for word in words]
        match words:
            case ["python", "-m", "experiments.run", *flags]:
                run("run", flags)
            case ["wumpus", command, *flags]:
                run(command, flags)
            case ["g++", *_]:
                needed(shutil.which("g++"), "g++")
                subprocess.run(words, check=True)
            case ["python", script, *flags]:
                monkeypatch.setattr(sys, "argv", [script, *flags])
                runpy.run_path(script, run_name="__main__")
            case _:
                pytest.fail(f"this test does not know the command {words[0]}")


def run(command, flags):
    if "--scheduler" in flags:
        at = flags.index("--scheduler")
        flags = flags[:at] + flags[at + 2 :]
    shorter = SHORTER.get(command, [])
    if "--exact" in flags:
        shorter = [*shorter, "--size", "2"]
    elif command in ("run", "play") and not NEED_THEIR_BOARD & set(flags):
        shorter = [*shorter, "--size", "3"]
    if flags[:1] == ["make"]:
        shorter = ["--count", "6", "--size", "3"]
    assert main([command, *flags, *shorter]) == 0, flags
