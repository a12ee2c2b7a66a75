"""python-sat has no wheel for Windows on Arm, so it may be missing."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from belief.logic import KnowledgeBase
from planners import make_agent
from wumpus import Rules

REMEDY = "need python-sat: run pip install python-sat"

RUN_COMMANDS = """
import contextlib, io, json, sys
from experiments.cli import main

results = []
for command in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as errors:
        results.append([main(command.split()), errors.getvalue()])
print(json.dumps(results))
"""


def test_the_knowledge_base_and_kba_say_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat", None)
    for build in KnowledgeBase, lambda: KnowledgeBase(Rules()), lambda: make_agent("kba"):
        with pytest.raises(ImportError, match=REMEDY):
            build()


def test_only_the_commands_that_need_it_fail(empty_folder):
    Path("missing").mkdir()
    Path("missing/pysat.py").write_text("raise ModuleNotFoundError(\"No module named 'pysat'\")")
    path = os.pathsep.join([str(Path("missing").resolve()), os.environ["PYTHONPATH"]])
    working = ["run --agent sra --trials 2", "worlds --count 2 --out any"]
    failing = ["run --agent kba --trials 2", "worlds --count 2 --solvable --out solvable"]
    command = [sys.executable, "-c", RUN_COMMANDS, *working, *failing]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": path}, text=True)
    results = dict(zip(working + failing, json.loads(output), strict=True))
    assert [results[command][0] for command in working] == [0, 0]
    for command in failing:
        status, errors = results[command]
        assert status == 2 and REMEDY in errors and "Traceback" not in errors, errors
