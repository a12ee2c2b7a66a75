"""Recognising, building and importing the agents of other courses."""

import json
from pathlib import Path

import pytest
from scipy import stats

from experiments import load, run_trials
from experiments.cli import main
from experiments.runner.job import Job
from experiments.runner.sequential import SequentialRunner
from experiments.submissions.protocols import build_agent
from tests import submissions as code
from tests.submissions import alone, write
from wumpus import Percept, Rules, World

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules.classic()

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


@pytest.mark.parametrize(
    "function",
    [
        lambda p: "shoot" if p.stench else "no_op",
        lambda p: "shoot" if p[0] else "no_op",
        lambda p: "shoot" if any(p) else "no_op",
        lambda p: "shoot" if p._asdict()["stench"] else "no_op",
        lambda told: lambda p: "shoot" if p.stench and told.arrows else "no_op",
    ],
)
def test_a_function_of_the_percept_is_told_from_a_function_of_the_rules(function):
    agent = build_agent(function, RULES, {})
    assert [agent.process(Percept(stench=smelt)).name for smelt in (True, False)] == ["SHOOT", "NO_OP"]


@pytest.mark.parametrize(
    ("builder", "cause"), [(lambda told: told.widht, "widht"), (lambda told: told + 1, "unsupported operand")]
)
def test_a_mistake_in_a_function_of_the_rules_is_reported_as_such(builder, cause):
    with pytest.raises(ValueError, match=f"could not start: .*{cause}"):
        run_trials(builder, trials=1)


def test_two_courses_agents_in_one_file_are_not_chosen_between():
    write(
        ".",
        {
            "both.py": alone(code.HOLDER).replace("class Agent", "class Theirs")
            + "class Irvine:\n def getAction(s, a, b, c, d, e): 0"
        },
    )
    with pytest.raises(ValueError, match=r"several agents \(Theirs, Irvine\)"):
        run_trials("both.py", RULES, 1, workers=1)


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


def test_only_a_students_own_modules_are_imported_anew():
    counting = "open('imports', 'a').write('{} ')"
    agent = "import sys; sys.path.append('venv/lib'); import installed, parts.own" + alone(code.UCI)
    files = {"parts/own.py": counting.format("own"), "venv/lib/installed.py": counting.format("installed")}
    write(".", files | {"MyAI.py": agent.replace("'venv/lib'", repr(str(Path("venv/lib").resolve())))})
    run_trials("MyAI.py", RULES, 3, workers=1)
    assert Path("imports").read_text().split() == ["installed"] + ["own"] * 4


def test_a_later_try_is_the_same_in_a_process_that_did_not_play_the_earlier_ones():
    class Counter:
        n_tries = 0

        def reset(self):
            self.n_tries += 1
            self.trial_notes = self.n_tries

        def process(self, percept):
            return "climb"

    runner = SequentialRunner(Job(Counter, RULES, trials=6, seed=1, tries=3), owns_process=False)
    assert [runner.play(trial).notes for trial in (2, 4, 5, 0)] == ["3", "2", "3", "1"]


def test_a_toronto_agent_gets_its_rewards_and_sees_carried_gold_glitter():
    seen = []

    class Scripted:
        def __init__(self):
            self.actions = iter(["forward", "grab", "shoot", "shoot", "forward", "climb"])

        def next_action(self, percept):
            seen.append((percept.reward, percept.glitter))
            return next(self.actions)

    rules = Rules.named("toronto", max_steps=6)
    run_trials(Scripted, rules, worlds=World([], (4, 4), (2, 1)))
    assert seen == [(0, False), (-1, True), (-1, True), (-11, True), (-1, True), (-1, True)]
