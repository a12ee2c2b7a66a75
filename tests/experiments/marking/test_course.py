"""Marking a class."""

import os
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import load, trial_game
from experiments.cli import main
from experiments.marking.gradebook import gradebook
from tests import submissions as code
from tests.submissions import alone, expected_scores, write, zipped
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules.classic()

GOOD = {
    "ada/Wumpus/src/MyAI.py": code.UCI,
    "ada/Wumpus/src/policy.py": code.POLICY + "open('data.txt').close()",
    "ada/Wumpus/src/data.txt": "",
    "ada/Wumpus/src/Agent.py": code.UCI_BASE,
    "ada/Wumpus/src/RandomAI.py": code.UCI.replace("MyAI", "RandomAI"),
    "bo.zip": zipped(
        {"hw\\Agent.py": code.HOLDER, "hw\\policy.py": code.POLICY, "__MACOSX/hw/._Agent.py": "\0"}
    ),
    "=cy <b>.py": alone(code.OLD_HOLDER).replace("\n", "\r\n").encode("utf-16"),
    "d\u00e9e/wumpus/src/agent/beeline.py": code.TORONTO,
    "d\u00e9e/wumpus/src/actions.py": code.TORONTO_ACTIONS,
    "d\u00e9e/wumpus/src/policy.py": code.POLICY,
    "韩梅梅.py": f"# coding: gbk\n名字 = '韩梅梅'\nassert len(名字) == 3{code.FUNCTION}".encode("gbk"),
    "random.py": "import random; random.random()" + code.FUNCTION,
}


BAD = {
    "Agent.py": code.UCI_BASE,
    "crasher/MyAI.py": code.UCI,
    "crasher/policy.py": "def choose(s, breeze, g, b):\n    return {}['secret'] if breeze else 'forward'",
    "hanger.py": "def act(percept):\n    while percept.stench and percept.breeze: pass\n    return 'climb'",
    "oldie/PyAgent.py": "def PyAgent_Process(a, b, c, d, e):\n    print 'hi'",
    "twice/a/MyAI.py": code.UCI,
    "twice/b/MyAI.py": code.UCI + "\n# another",
    "essay.pdf": "%PDF",
}


def table_of(path="marks/gradebook.csv"):
    return pd.read_csv(path, keep_default_na=False, index_col="student")


def test_a_class_is_marked_whatever_it_hands_in_and_can_be_resumed(capfd):
    write("class", GOOD | BAD)
    Path("class/nothing").mkdir()
    command = "mark class --rules classic --trials 40 --time-limit 1 --out marks"
    assert main([*command.split(), "--seed", "3"]) == 0
    assert "thinking" not in "".join(capfd.readouterr())

    marks, results = table_of(), load("marks/results.csv")
    expected = list(expected_scores(trial_game(RULES, 3, trial) for trial in range(40)))
    good = ["ada", "bo", "=cy <b>", "d\u00e9e", "韩梅梅", "random"]
    for student in good:
        own = results[(results["agent"] == student) & (results["agent_digest"] != "")]
        assert own["score"].tolist() == expected, own["error"].iloc[0]
    assert max(expected) > 900 and len(marks) == 12 and "'=cy <b>" in marks.index
    gaps = expected - results.query("agent == 'uba'")["score"].to_numpy()
    assert marks.loc["bo", ["mean", "se", "gap_to_uba", "gap_se"]].tolist() == pytest.approx(
        [np.mean(expected), stats.sem(expected), gaps.mean(), stats.sem(gaps)], abs=1e-3
    )
    assert marks.loc["韩梅梅", "mean"] == marks.loc["bo", "mean"]
    assert marks.index[~marks["played"]].tolist() == ["essay", "nothing", "oldie", "twice"]
    causes = {
        "oldie": "Python 2",
        "twice": "ambiguous",
        "essay": "no Python, Java or C++ file",
        "nothing": "empty",
        "hanger": "time limit",
    }
    assert not [name for name, cause in causes.items() if cause not in marks.loc[name, "problem"]]

    pages = {name: Path("marks", page).read_text(encoding="utf-8") for name, page in marks["page"].items()}
    assert "policy.py&#34;, line 2" in pages["crasher"] and "wumpus-submission" not in pages["crasher"]
    assert "while percept.stench" in pages["hanger"] and "<b>" not in pages["'=cy <b>"]
    assert re.search('id="lead">[^<]*failed with an error', pages["crasher"])
    assert "<h1>韩梅梅</h1>" in pages["韩梅梅"]
    assert "processor time" in pages["ada"] and not re.search(
        "crasher|secret|hanger|src=|href=", pages["ada"]
    )

    journals = {path: path.read_bytes() for path in Path("marks/journals").rglob("*.jsonl")}
    write("class", {"oldie/PyAgent.py": alone(code.OLD_HOLDER)})
    Path("marks/journals/students/bo.jsonl").write_bytes(
        journals[Path("marks/journals/students/bo.jsonl")][:-200]
    )
    assert main([*command.split(), "--resume", "--trials", "41"]) == 2
    assert main([*command.split(), "--resume"]) == 0
    assert {path.stem for path in journals if path.read_bytes() != journals[path]} == {"oldie", "bo"}
    assert table_of().loc[["oldie", "bo"], "mean"].tolist() == [marks.loc["bo", "mean"]] * 2


def test_ranks_that_cannot_be_told_apart():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 500, 400) + rng.normal([[100], [0], [-1], [-100], [0]], 20, (5, 400))
    rows = [
        dict.fromkeys(["student", "trials", "se", "low", "high", "errors"]) | {"mean": own.mean()}
        for own in scores
    ]
    table = gradebook([row | {"played": i < 4} for i, row in enumerate(rows)], scores)
    assert table[["best_rank", "worst_rank"]][:4].values.tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]
    assert table["rank"].isna().tolist() == [False] * 4 + [True]


@pytest.mark.skipif(os.name == "nt", reason="runs a shell script")
def test_resume_plays_a_student_again_when_the_teachers_program_or_its_data_has_changed():
    script = 'while read kind rest; do [ "$kind" = percept ] && cat "$(dirname "$0")/action.txt"; done'
    write(".", {"class/ada/notes.txt": "", "harness/play.sh": script, "harness/action.txt": "climb\n"})
    entry = f"exec:sh {shlex.quote(str(Path('harness/play.sh').resolve()))}"
    command = [
        *[
            "mark",
            "class",
            "--rules",
            "classic",
            "-d",
            "3",
            "-s",
            "4",
            "-t",
            "3",
            "--graded",
            "0",
            "--resume",
            "--entry",
        ],
        entry,
    ]
    journal = Path("marks/journals/students/ada.jsonl")

    assert main(command) == 0
    assert table_of().loc["ada", "mean"] == -1
    saved = journal.read_bytes()
    write("harness", {"unrelated.txt": ""})
    assert main(command) == 0
    assert journal.read_bytes() == saved

    write("harness", {"action.txt": "turn_left\n"})
    assert main(command) == 0
    assert table_of().loc["ada", "mean"] == -4
