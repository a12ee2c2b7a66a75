"""In the standard and the classic game, the belief equals a filter over every world, at every step."""

from dataclasses import replace

import numpy as np
import pytest

from belief import WumpusBelief
from tests.histories import random_history
from tests.oracle import NaiveFilter
from wumpus import Action, Rules

ONLY_TURNS_OR_WAITS = {Action.TURN_LEFT, Action.TURN_RIGHT, Action.NO_OP}


class Answers:
    """What a naive filter says in its present states. That is slow to work out."""

    def __init__(self, naive):
        self.states = naive.states
        self.has_arrow = naive.has_arrow
        self.grids = naive.grids()
        self.fp_posterior = naive.fp_posterior()
        self.entropy = naive.entropy()
        self.gain_of_moving = naive.information_gain(Action.GO_FORWARD)
        actions = set(naive.rules.actions) - ONLY_TURNS_OR_WAITS
        self.percepts = {action: naive.percept_probabilities(action) for action in actions}

    def still_hold_for(self, naive):
        """They do after an action that told nothing, such as a vain GRAB or a bump that was certain."""
        if self.has_arrow != naive.has_arrow or len(self.states.weight) != len(naive.states.weight):
            return False
        pairs = zip(self.states, naive.states, strict=True)
        return all(np.allclose(before, now, rtol=1e-12, atol=0) for before, now in pairs)


def assert_agree(belief, answers):
    for name, grid in answers.grids.items():
        np.testing.assert_allclose(belief.grid(name), grid, rtol=0, atol=1e-9, err_msg=name)
    np.testing.assert_allclose(list(belief.fp_posterior.values()), answers.fp_posterior, rtol=0, atol=1e-9)
    assert belief.entropy() == pytest.approx(answers.entropy, abs=1e-9)
    for action, expected in answers.percepts.items():
        assert belief.percept_probabilities(action) == pytest.approx(expected, abs=1e-9)
    p_survival = sum(answers.percepts[Action.GO_FORWARD].values())
    assert belief.p_death(Action.GO_FORWARD) == pytest.approx(1 - p_survival, abs=1e-9)
    assert belief.information_gain(Action.GO_FORWARD) == pytest.approx(answers.gain_of_moving, abs=1e-7)
    headings = set(np.unique(answers.states.heading))
    assert belief.heading == (headings.pop() if len(headings) == 1 else None)
    assert belief.has_arrow == answers.has_arrow


def compare_along_a_walk(belief, naive, rules, seed):
    first, history = random_history(rules, seed)
    belief.observe(first)
    naive.observe(first)
    answers = None
    for action, percept in history:
        belief.update(action, percept)
        naive.update(action, percept)
        if action in ONLY_TURNS_OR_WAITS and belief.steps_left:
            continue
        if answers is None or not answers.still_hold_for(naive):
            answers = Answers(naive)
        assert_agree(belief, answers)


def test_the_histories_cover_every_sense():
    percepts = [percept for seed in range(6) for _, percept in random_history(Rules(fp=0.8), seed)[1]]
    assert np.any(percepts, axis=0).all()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("fp", [0, 1 / 3, 0.8, 1])
def test_standard_game(fp, seed):
    rules = Rules(fp=fp)
    compare_along_a_walk(WumpusBelief(rules), NaiveFilter(rules), rules, seed)


@pytest.mark.parametrize(("fp", "seed"), [(1, 10), (0.8, 11), (1 / 3, 12)])
def test_unknown_fp(fp, seed):
    rules = Rules(fp=fp, max_steps=25)
    belief = WumpusBelief(Rules(fp=None, max_steps=25))
    compare_along_a_walk(belief, NaiveFilter(rules, [1, 0.8, 1 / 3]), rules, seed)


@pytest.mark.parametrize(
    "rules",
    [
        Rules(fp=0.7, size=2, pits=0, max_steps=20),
        Rules(fp=0.5, size=(4, 3), pits=3, max_steps=30),
        Rules(fp=0.8, size=(2, 5), pits=1, max_steps=30),
        Rules(fp=1, size=3, random_start=True, max_steps=20),
        Rules(fp=0.6, size=(3, 2), pits=1, random_start=True, max_steps=20),
        Rules(fp=0.8, size=8, pits=0, max_steps=12),
        Rules(fp=0.8, size=(4, 3), pits=5, max_steps=20),
        Rules(fp=0.8, size=(33, 2), pits=0, max_steps=6),
        Rules.classic(3, fp=0.7, max_steps=25),
        Rules.classic(2, fp=0.7, pit_probability=0, max_steps=15),
        Rules.classic((3, 2), fp=0.7, pit_probability=1, max_steps=8),
    ],
    ids=str,
)
def test_other_boards(rules):
    assert_agree(WumpusBelief(rules), Answers(NaiveFilter(rules)))
    for seed in range(2):
        compare_along_a_walk(WumpusBelief(rules), NaiveFilter(rules), rules, seed)


@pytest.mark.parametrize("game", ["standard", "classic"])
@pytest.mark.parametrize("pits", [{"pits": 1}, {"pit_probability": 0.25}], ids=str)
@pytest.mark.parametrize("random_start", [False, True])
@pytest.mark.parametrize("fp", [1, 0.6, None])
def test_every_combination_of_rules(game, pits, random_start, fp):
    told = Rules(fp, (3, 2), max_steps=14, random_start=random_start, game=game, **pits)
    rules = replace(told, fp=fp or 0.8)
    for seed in range(1 if random_start else 6):
        naive = NaiveFilter(rules, None if fp else [1, 0.8, 1 / 3])
        compare_along_a_walk(WumpusBelief(told), naive, rules, seed)


def test_the_classic_histories_move_the_gold_and_smell_a_dead_wumpus():
    seen = set()
    for seed in range(6):
        rules = Rules.classic((3, 2), fp=0.6, pit_probability=0.25, max_steps=14)
        first, history = random_history(rules, seed)
        belief = WumpusBelief(rules)
        belief.observe(first)
        for action, percept in history:
            if belief.has_gold and action == Action.RELEASE:
                seen.add("dropped")
            belief.update(action, percept)
            if percept.stench and not belief.wumpus_alive:
                seen.add("dead stench")
            if action == Action.CLIMB:
                seen.add("failed climb")
    assert seen == {"dropped", "dead stench", "failed climb"}
