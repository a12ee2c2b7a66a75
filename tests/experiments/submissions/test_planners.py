"""A class with `plan(belief)` plays wherever an agent does."""

import inspect
import shlex
from pathlib import Path

import pandas as pd
import pytest

from experiments import AgentError, expected_score, load, run_trials
from experiments.cli import run_main
from experiments.runner.job import sources_of
from planners import BeliefAgent
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules(fp=0.8, size=3, pits=1, max_steps=6)
PLAY = ["score", "steps", "outcome", "actions"]


class Cautious:
    def plan(self, belief):
        if belief.last_percept.glitter:
            return "grab"
        return "turn_left" if belief.p_death("go_forward") else "go_forward"


def wrapped(rules):
    return BeliefAgent(rules, Cautious())


def test_a_planner_scores_as_the_agent_that_wraps_it():
    table = run_trials(Cautious, RULES, 40, seed=1)
    pd.testing.assert_frame_equal(table[PLAY], run_trials(wrapped, RULES, 40, seed=1)[PLAY])
    assert set(table["outcome"]) == {"gold", "timeout"}
    assert expected_score(Cautious, RULES, seed=1) == expected_score(wrapped, RULES, seed=1)


def test_a_planner_gets_its_rules_options_and_endings_and_keeps_notes():
    seen = []

    class Diarist(Cautious):
        def __init__(self, rules, mood):
            self.trial_notes = {"mood": mood}
            seen.append(rules.fp)

        def finish(self, outcome, score):
            seen.append(score)

    table = run_trials(Diarist, RULES, 3, seed=1, hide_fp=True, mood="calm")
    assert seen == [None, *table["score"]]
    assert set(table["notes"]) == {'{"mood":"calm"}'}


def test_a_planner_that_returns_no_action_is_named():
    with pytest.raises(AgentError, match=r"step 0, Mute raised .*None"):
        run_trials(type("Mute", (), {"plan": lambda self, belief: None}))


def test_the_command_line_plays_a_folder_of_planners():
    Path("class").mkdir()
    Path("class/cautious.py").write_text(inspect.getsource(Cautious))
    flags = "--agent class --fp 0.8 --size 3 --pits 1 -s 6 -t 40 --seed 1 --workers 1 --out r.csv"
    assert run_main(shlex.split(flags)) == 0
    pd.testing.assert_frame_equal(load("r.csv")[PLAY], run_trials(wrapped, RULES, 40, seed=1)[PLAY])


@pytest.mark.parametrize(
    ("more", "spec", "found"),
    [
        ("", "mine.py", "Cautious"),
        ("class Bolder(Cautious): pass", "mine.py", "Bolder"),
        ("class Agent:\n def reset(self): pass\n def process(self, percept): pass", "mine.py", "Agent"),
        (
            "class Agent:\n def reset(self): pass\n def process(self, percept): pass",
            "mine.py:Cautious",
            "Cautious",
        ),
    ],
)
def test_a_file_plays_its_agent_or_else_its_planner(more, spec, found, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())  # loading adds the folder; this takes it out again
    Path("mine.py").write_text(inspect.getsource(Cautious) + more)
    (agent,) = sources_of(spec)
    built = agent.build(Rules(size=3), {})
    assert type(getattr(built, "planner", built)).__name__ == found
