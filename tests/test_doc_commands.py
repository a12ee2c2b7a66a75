"""The shell commands in the docs, run in order, page by page, on few trials and small boards."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from experiments.cli import main
from tests.optional import need_pomdp_py, needed
from tests.submissions import BLANK_PYTHON, write, zipped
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

NUMBER = r"-?\d+\.\d+"
# What each command must print, beside exiting with 0.
PRINTS = {
    "run": rf"mean[\s\S]*{NUMBER}|Trial \d+ of [\s\S]*score",
    "compare": rf"A - B[\s\S]*{NUMBER} to",
    "table": rf"{NUMBER} to|The table is in",
    "plot": "The plot is in",
    "report": "The report is in",
    "replay": r"Trial \d+ of [\s\S]*score|The picture is in",
    "grade": rf"regret a trial +{NUMBER}",
    "mark": rf"\n1 +ada +{NUMBER}",
    "worlds": r"\d+ worlds of seed",
    "dataset": r"The decisions of \d+ trials",
    "quiz make": "6 questions of seed",
    "quiz run": "6 answers are in",
    "quiz score": r"accuracy[\s\S]*\d+% \(\d+% to \d+%\)",
    "policy": r"with [\d,]+ nodes",
    "bound": rf"is above {NUMBER}",
    "export": r"has [\d,]+ states",
    "play": r"Your score is -?\d+",
}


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
    write(".", {"download.zip": zipped({"ada_1001_50001_my_agent.py": Path("my_agent.py").read_bytes()})})
    write(".", {"handout/MyAI.py": BLANK_PYTHON, "grades.csv": "Student,ID,Section\nAda,1001,A\n"})
    for path in "cave.txt", "caves/1.txt":
        World([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3)).write(path)


def pages():
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")):
        if words := {word for command in commands_in(page) for word in command}:
            yield pytest.param(page, id=page.name, marks=[pytest.mark.slow] if words & SLOW else [])


@pytest.mark.parametrize("page", list(pages()))
def test_the_commands_in_the_docs(page, users_files, server, monkeypatch, capsys):
    monkeypatch.setattr("experiments.cli.terminal_game.typed", lambda known: iter("wq"))
    for words in commands_in(page):
        if "pomdp-py" in words:
            need_pomdp_py()
        words = [re.sub(r"^base_url=.*", f"base_url={server.url}", word) for word in words]
        words = [re.sub(r"^rpm=.*", "rpm=60000", word) for word in words]
        match words:
            case ["python", "-m", "experiments.run", *flags]:
                run("run", flags, capsys)
            case ["wumpus", command, *flags]:
                run(command, flags, capsys)
            case ["g++", *_]:
                needed(shutil.which("g++"), "g++")
                subprocess.run(words, check=True)
            case ["python", script, *flags]:
                monkeypatch.setattr(sys, "argv", [script, *flags])
                runpy.run_path(script, run_name="__main__")
            case _:
                pytest.fail(f"this test does not know the command {words[0]}")


def run(command, flags, capsys):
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
    capsys.readouterr()
    assert main([command, *flags, *shorter]) == 0, flags
    out, err = capsys.readouterr()

    name = f"quiz {flags[0]}" if command == "quiz" else command
    if "--json" in flags:
        assert json.loads(out), flags
    else:
        assert re.search(PRINTS[name], out), (flags, out)
    for flag, value in pairwise(flags):
        if flag in ("--out", "-o", "-f", "--scores", "--plot", "--gif"):
            assert Path(value).stat().st_size > 0, flags
    for path in re.findall(r"(?:is|are) in (\S+?)[,.]?(?:\s|$)", out + err):
        assert Path(path).exists(), (flags, path)
    saved = re.search(r"Results are in (.*)", err)
    if saved and "--json" not in flags:
        check_the_printed_means(out, saved[1])


def check_the_printed_means(out, path):
    """Against the saved rows, which are read without the product's help."""
    rows = pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)
    run_number = (rows["trial"] == 0).cumsum()
    for mean in rows.groupby(run_number)["score"].mean():
        assert f"{mean:.2f}" in out.split(), (mean, out)
