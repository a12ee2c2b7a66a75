import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from experiments import load, run_trials, trial_game
from experiments.cli import main
from experiments.marking.gradebook import gradebook
from experiments.marking.world_sets import kind_of
from experiments.submissions import archives
from experiments.submissions.students import agent_of, find_submissions
from tests import submissions as code
from tests.optional import needed
from tests.submissions import alone, expected_scores, write, zipped
from wumpus import Rules, World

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
    good = ["ada", "bo", "=cy <b>", "d\u00e9e", "random"]
    for student in good:
        own = results[(results["agent"] == student) & (results["agent_digest"] != "")]
        assert own["score"].tolist() == expected, own["error"].iloc[0]
    assert max(expected) > 900 and len(marks) == 11 and "'=cy <b>" in marks.index
    gaps = expected - results.query("agent == 'uba'")["score"].to_numpy()
    assert marks.loc["bo", ["mean", "se", "gap_to_uba", "gap_se"]].tolist() == pytest.approx(
        [np.mean(expected), stats.sem(expected), gaps.mean(), stats.sem(gaps)], abs=1e-3
    )
    causes = {
        "oldie": "Python 2",
        "twice": "ambiguous",
        "essay": "no Python file",
        "nothing": "empty",
        "hanger": "time limit",
    }
    assert not [name for name, cause in causes.items() if cause not in marks.loc[name, "problem"]]

    pages = {name: Path("marks", page).read_text(encoding="utf-8") for name, page in marks["page"].items()}
    assert "policy.py&#34;, line 2" in pages["crasher"] and "wumpus-submission" not in pages["crasher"]
    assert "while percept.stench" in pages["hanger"] and "<b>" not in pages["'=cy <b>"]
    assert pages["crasher"].count('class="decision"') == 3 and "chance of being fatal" in pages["crasher"]
    assert "no sandbox" in pages["ada"] and not re.search("crasher|secret|hanger|src=|href=", pages["ada"])

    journals = {path: path.read_bytes() for path in Path("marks/journals").rglob("*.jsonl")}
    write("class", {"oldie/PyAgent.py": alone(code.OLD_HOLDER)})
    Path("marks/journals/students/bo.jsonl").write_bytes(
        journals[Path("marks/journals/students/bo.jsonl")][:-200]
    )
    assert main([*command.split(), "--resume", "--trials", "41"]) == 2
    assert main([*command.split(), "--resume"]) == 0
    assert {path.stem for path in journals if path.read_bytes() != journals[path]} == {"oldie", "bo"}
    assert table_of().loc[["oldie", "bo"], "mean"].tolist() == [marks.loc["bo", "mean"]] * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"../MyAI.py": code.UCI}), "outside its folder"),
        (zipped({"/tmp/MyAI.py": code.UCI}), "outside its folder"),
        (zipped({"MyAI.py": "#" * 200_001}), "too large"),
        (zipped({f"{n}.py": "" for n in range(51)}), "too large"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "within each other"),
        (zipped({"MyAI.py": code.UCI})[:-30], "cannot be unpacked"),
    ],
    ids=range(6),
)
def test_an_archive_stays_within_its_folder_and_its_limits(content, cause, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 200_000)
    monkeypatch.setattr(archives, "MAX_FILES", 50)
    write("class", {"eve.zip": content})
    with pytest.raises(ValueError, match=cause):
        agent_of(find_submissions(Path("class"))[0][0], {})


@pytest.mark.parametrize(
    ("files", "entry", "chosen"),
    [
        ({"Agent.py": code.HOLDER, "PyAgent.py": "import Agent" + code.OLD_HOLDER}, "", "PyAgent.py"),
        ({"MyAI.py": code.UCI, "copy/MyAI.py": code.UCI}, "", "MyAI.py"),
        ({"x.zip": zipped({"act.py": code.FUNCTION})}, "", "x/act.py"),
        ({"a.py": code.TORONTO, "b.py": code.TORONTO + "#"}, "b.py:Beeline", "b.py"),
    ],
)
def test_the_agent_is_found_among_the_other_files(files, entry, chosen):
    write("class/eve", files)
    assert agent_of(find_submissions(Path("class"))[0][0], {}, entry).location == chosen


def test_ranks_that_cannot_be_told_apart():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 500, 400) + rng.normal([[100], [0], [-1], [-100], [0]], 20, (5, 400))
    rows = [
        dict.fromkeys(["student", "trials", "se", "low", "high", "errors"]) | {"mean": each.mean()}
        for each in scores
    ]
    table = gradebook([row | {"played": i < 4} for i, row in enumerate(rows)], scores)
    assert table[["best_rank", "worst_rank"]][:4].values.tolist() == [[1, 1], [2, 3], [2, 3], [4, 4]]
    assert table["rank"].isna().tolist() == [False] * 4 + [True]


LEARNER = """
import Action
class Agent:
    def __init__(self): self.died = False
    def Initialize(self): self.steps = 0
    def Process(self, percept):
        self.steps += 1
        return Action.CLIMB if self.died else [None, 77, Action.GOFORWARD][min(self.steps, 3) - 1]
    def GameOver(self, score): self.died |= self.steps < 9
"""


def test_holders_tries_keep_the_agent_for_one_world_only(capsys):
    write(".", {"Agent.py": LEARNER})
    flags = (
        "run --agent Agent.py --rules holder --max-steps 9 --trials 30 --tries 3 --seed 1 --out r.csv --json"
    )
    assert main(flags.split()) == 0
    scores = load("r.csv")["score"].to_numpy().reshape(30, 3)
    died = scores[:, 0] < -1000
    assert 0 < died.sum() < 30 and (scores[died, 1:] == -1).all() and (scores[~died] == -9).all()
    assert json.loads(capsys.readouterr().out)[0]["se"] == pytest.approx(stats.sem(scores.mean(axis=1)))
    assert main([*flags.split(), "--resume"]) == 0 and main(["replay", "r.csv", "--trial", "50"]) == 0


def test_a_plain_function_plays_from_python_and_a_bare_five_is_not_guessed_at():
    assert set(run_trials(lambda p: "grab" if p.glitter else "no_op", trials=99, seed=1)["score"]) == {
        0,
        1000,
    }
    assert "CLIMB to Holder" in run_trials(lambda percept: 5, RULES, 1, keep_going=True)["error"].item()


def test_a_constructor_that_needs_the_students_own_state_is_called_by_their_function():
    agent = """
class Beeline:
    def __init__(self, grid_width, grid_height, plan): self.actions = plan
    def next_action(self, percept): return self.actions.pop()
"""
    builder = "def start(width, height): return Beeline(width, height, ['climb'] + ['left'] * width)"
    write(".", {"without.py": agent, "beeline.py": agent + builder})
    assert run_trials("beeline.py", RULES, 2, workers=1)["score"].tolist() == [-5, -5]
    assert "needs plan" in run_trials("without.py", RULES, 1, keep_going=True)["error"].item()


def test_a_constructor_is_called_as_the_students_own_script_calls_it():
    agent = """
class Beeline:
    def __init__(self, grid_width, grid_height, plan, turn='climb'):
        self.actions = plan + [turn] * grid_width
    def copy(self): return Beeline(0, 0, [])
    def next_action(self, percept): return self.actions.pop()
"""
    script = """
import argparse, beeline
def main():
    argparse.ArgumentParser().parse_args()
    plan = ['climb']
    try: agent = beeline.Beeline(9, 9, plan, turn='left')
    except Exception: pass
    open('played on', 'w').close()
if __name__ == '__main__': main()
"""
    others = {"test_it.py": script, "stranger.py": "Beeline(1, 1, ['climb'])", "old.py": "print 'hi'"}
    write("ada", {"beeline.py": agent, "main.py": script, **others})
    assert run_trials("ada/beeline.py", RULES, 2, workers=1)["score"].tolist() == [-5, -5]
    assert not Path("played on").exists()

    write("bo", {"beeline.py": agent, "main.py": script, "other.py": script})
    assert "needs plan" in run_trials("bo/beeline.py", RULES, 1, keep_going=True)["error"].item()
    write("cy", {"beeline.py": agent, "main.py": script.replace("== '__main__'", "== ''")})
    assert "main.py ended without" in run_trials("cy/beeline.py", RULES, 1, keep_going=True)["error"].item()


def test_a_folder_run_leaves_out_the_courses_helper_and_says_what_it_skips():
    write("class", {"Agent.py": code.UCI_BASE, "ada.py": alone(code.UCI), "bo/MyAI.py": code.UCI})
    with pytest.warns(UserWarning, match="wumpus mark"):
        assert set(run_trials("class", RULES, 2, workers=1)["agent"]) == {"ada.py"}


def test_the_cpp_starter_compiles_and_plays():
    needed(shutil.which("g++"), "g++")
    source = Path(__file__).parents[2] / "examples" / "my_agent.cpp"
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


@pytest.mark.parametrize(("game", "first_line"), [("uci", r"\d\t\d"), ("holder", "size 4"), ("hcmus", "10")])
def test_worlds_are_written_by_seed_in_the_courses_format(game, first_line):
    command = f"worlds --rules {game} --count 12 --seed 1 --out w".split()
    assert main(command) == 0 and main(command) == 0 and main([*command, "--seed", "2"]) == 2
    dealt = [trial_game(Rules.named(game), 1, trial).world for trial in range(30)]
    for trial, world in enumerate([each for each in dealt if each.wumpuses and each.golds][:12]):
        assert re.fullmatch(first_line, Path(f"w/world_{trial}.txt").read_text().splitlines()[0])
        assert World.read(f"w/world_{trial}.txt") == world


@pytest.mark.parametrize(
    ("pits", "wumpus", "gold", "kind"),
    [
        ([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3), "solvable"),
        ([(3, 1)], (1, 3), (1, 3), "needs_arrow"),
        ([(2, 1)], (4, 4), (1, 2), "forces_guess"),
        ([(2, 1), (1, 2)], (4, 4), (3, 3), None),
        ([(3, 3)], (4, 4), (3, 3), None),
    ],
)
def test_kinds_of_world(pits, wumpus, gold, kind):
    assert kind_of(World(pits, wumpus, gold), RULES) == kind


def test_only_worlds_of_the_wanted_kind_are_kept():
    assert main(["worlds", "--rules", "classic", "--count", "5", "--needs-arrow", "--seed", "1"]) == 0
    table = run_trials("kba", RULES, worlds="worlds", workers=1)
    assert len(table) == 5 and (table["outcome"] == "gold").all() and table["actions"].str.contains("S").all()


def test_only_a_students_own_modules_are_imported_anew():
    counting = "open('imports', 'a').write('{} ')"
    agent = "import sys; sys.path.append('venv/lib'); import installed, parts.own" + alone(code.UCI)
    files = {"parts/own.py": counting.format("own"), "venv/lib/installed.py": counting.format("installed")}
    write(".", files | {"MyAI.py": agent.replace("'venv/lib'", repr(str(Path("venv/lib").resolve())))})
    run_trials("MyAI.py", RULES, 3, workers=1)
    assert Path("imports").read_text().split() == ["installed"] + ["own"] * 4
