"""The questions, checked against naive oracles."""

import hashlib
import json
import re

import numpy as np
import pytest

from experiments.quiz import make_quiz, mark_answers, score_quiz
from tests.naive_belief import NaiveBelief
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Percept, Rules


def solved_from_its_prompt(prompt):
    """By reading the text as a person would, and listing every world."""
    width, height, pits, steps = (
        int(re.search(pattern, prompt)[1])
        for pattern in (
            r"(\d+) squares wide",
            r"(\d+) high",
            r"Exactly (\d+) squares",
            r"after (\d+) actions",
        )
    )
    slip, (_, history, question) = re.search(r"ahead with probability ([\d.]+)", prompt), prompt.split("\n\n")
    fps = [1, 0.8, 1 / 3] if "each of 1, 0.8, 1/3" in question else [float(slip[1]) if slip else 1]
    naive = NaiveFilter(rules := Rules(fps[0], (width, height), pits, steps), fps)
    lines, listed = history.splitlines()[1:], NaiveBelief(rules) if "Could this" in question else None
    for line in lines:
        percept, action = (
            Percept(*(sense in line for sense in Percept._fields)),
            re.match(r"\d+\. (\w+)", line),
        )
        if listed and percept not in listed.after(Action[action[1] if action else "NO_OP"]):
            return "no"
        for each in filter(None, [naive, listed]):
            each.update(Action[action[1]], percept) if action else each.observe(percept)
    states, x, y = naive.states, *map(int, (re.findall(r"\((\d),(\d)\) holds", question) or ["00"])[0])
    has_pit = (naive.pits[states.world] == (x, y)).all(axis=2).any(axis=1)
    has_wumpus = (naive.wumpus[states.world] == (x, y)).all(axis=1) & states.alive
    if "Is it certain" in question:
        return "no" if (has_pit | has_wumpus).any() else "yes"
    if "What is the probability" in question:
        return pytest.approx(states.weight @ (has_pit if "a pit" in question else has_wumpus), abs=1e-9)
    if "On which square" in question:
        return "({},{})".format(*divmod(np.bincount(10 * states.x + states.y, states.weight).argmax(), 10))
    if len(fps) > 1:
        return ["1", "0.8", "1/3"][np.bincount(states.candidate, states.weight).argmax()]
    if "Could this history" in question:
        return "yes"
    values = BruteForce(rules).action_values(naive, int(re.search(r"(\d+) actions left", question)[1]))
    assert f"{steps - len(lines) + 1} actions left" in question
    values = {action.name: value for action, value in values.items() if action != Action.NO_OP} | {"STOP": 0}
    return max(values, key=values.get)


def test_a_prompt_alone_gives_the_naive_oracle_its_answer(quiz):
    actions = make_quiz(8, 1, Rules(size=(3, 2), pits=1, max_steps=10), "action")
    for question in quiz + actions:
        assert question["answer"] == solved_from_its_prompt(question["prompt"]), question["prompt"]
        assert (
            question["choices"] is None or f"one of: {', '.join(question['choices'])}." in question["prompt"]
        )
    assert len({each["id"] for each in quiz}) == 60 and len({each["difficulty"] for each in quiz}) == 3


def test_a_seed_decides_the_quiz(quiz):
    safe = [
        sorted(each["id"] for each in questions if each["kind"] == "safe")
        for questions in (quiz, *(make_quiz(12, seed, Rules(size=3), "safe") for seed in (1, 2)))
    ]
    assert safe[0] == safe[1] != safe[2]


def test_no_baseline_beats_chance(quiz):
    scores = score_quiz(mark_answers(quiz)).query("by == 'kind'").set_index("model")
    assert (scores.loc["perfect", "accuracy"] == 1).all() and (scores.loc["perfect", "brier"] == 0).all()
    naive = scores.loc[["constant", "last percept"]]
    assert (naive["accuracy"] <= naive["chance"] + 1e-9).all() and (naive["accuracy"] > 0).all()


def test_a_stored_seed_still_makes_the_same_quiz(quiz):
    """An id is a digest of its prompt, so stored answers and transcripts depend on every word and draw."""
    fields = [(question["id"], question["facts"], question["difficulty"]) for question in quiz]
    assert hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:8] == "17396e18"
