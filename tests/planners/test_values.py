"""uba's action values, against its whole tree of percepts under the naive filter."""

import copy
import json
import pickle

import numpy as np
import pytest

from belief import WumpusBelief
from experiments import expected_score, trial_game
from planners import make_agent
from planners.base import default_belief
from planners.values import Position, Sampling
from tests.histories import follow, random_history
from tests.naive_belief import NaiveBelief, mass
from wumpus import Action, Percept, Rules

SMALL_GAMES = [
    Rules(0.7, (3, 2), 1, 7),
    Rules.classic((3, 2), 0.8, max_steps=8),
    Rules(size=(3, 2), pits=1, max_steps=9, least_score=-5, walls=[((1, 1), (2, 1))]),
    Rules(size=2, pits=0, max_steps=4, sensor_noise={"stench": 0.1}),
    Rules(size=2, pits=0, max_steps=4, wumpus_moves=0.3),
]


def true_value(planner, belief, naive, action, is_own=False):
    """The expected score of an action, with a copy of the agent's real planner down each branch."""
    total = naive.expected_reward(action)
    for percept, entries in naive.after(action).items():
        if percept is None or entries[0][1].outcome is not None:
            continue
        after, known, branch = belief.updated(action, percept), copy.copy(naive), copy.copy(planner)
        known._keep(entries)
        if not is_own:
            branch.reset()
        elif hasattr(branch, "memory"):
            branch.memory = planner.memory.copy()
        total += mass(entries) * true_value(branch, after, known, branch.plan(after), is_own=True)
    return total


def true_values(rules, first, history=()):
    planner, belief, naive = make_agent("uba", rules).planner, default_belief(rules), NaiveBelief(rules)
    follow(first, history, belief, naive)
    choice = planner.plan(belief)
    return belief, {a: true_value(planner, belief, naive, a, is_own=a == choice) for a in rules.actions}


@pytest.mark.parametrize("rules", SMALL_GAMES, ids=str)
def test_a_value_is_the_score_of_the_action_and_of_ubas_play_after_it(rules):
    belief, truth = true_values(rules, Percept())
    values = make_agent("uba", rules).planner.action_values(belief, paths=3000)
    assert list(values) == list(rules.actions) and max(truth.values()) > 100
    for action, value in values.items():
        assert values.errors[action] < 10
        assert value == pytest.approx(truth[action], abs=4 * values.errors[action] + 0.05)


def test_a_few_paths_have_no_bias_and_their_standard_error_covers_the_truth():
    rules = SMALL_GAMES[0]
    belief, truth = true_values(rules, Percept())
    evaluator = make_agent("uba", rules).planner.evaluator(belief)
    found = [evaluator.value(Position(belief), Action.TURN_LEFT, Sampling(4, seed)) for seed in range(300)]
    means = np.array([value.mean for value in found])
    assert not any(value.exact for value in found)
    assert means.mean() == pytest.approx(truth[Action.TURN_LEFT], abs=4 * means.std() / np.sqrt(300))
    errors = np.array([value.se for value in found])
    assert 0.85 < np.sqrt(np.mean(errors**2)) / means.std() < 2
    assert np.mean(abs(means - truth[Action.TURN_LEFT]) < 3.18 * errors) > 0.9  # Student's 95% interval


def test_russian_roulette_adds_no_bias_however_wrong_the_estimates_are(monkeypatch):
    monkeypatch.setattr("planners.values._ROULETTE_BELOW", 1.5)  # so every path plays at once
    monkeypatch.setattr("planners.values._WEIGHT_OF_A_SURVIVOR", 3.0)
    rules = SMALL_GAMES[1]
    belief, truth = true_values(rules, Percept())
    evaluator = make_agent("uba", rules).planner.evaluator(belief)
    monkeypatch.setattr(evaluator.policy, "estimate", lambda belief: -200.0)
    value = evaluator.value(Position(belief), Action.TURN_LEFT, Sampling(20_000))
    assert value.se < 12 and value.mean == pytest.approx(truth[Action.TURN_LEFT], abs=4 * value.se)


def test_paths_do_not_play_on_to_the_step_limit_after_a_climb_that_hardly_fails(monkeypatch):
    rules = Rules.classic(5, 0.9)
    agent = make_agent("uba", rules)
    agent.process(Percept())
    policy = agent.planner.evaluator(agent.belief).policy
    decide, steps_left = policy.decide, []
    monkeypatch.setattr(policy, "decide", lambda at: steps_left.append(at.belief.steps_left) or decide(at))
    agent.planner.evaluator(agent.belief).value(Position(agent.belief), None, Sampling(4))
    assert len(steps_left) < rules.max_steps


def test_values_repeat_whatever_was_asked_before_and_are_a_plain_dict_to_their_users():
    rules = Rules.classic(3, 0.8, max_steps=15)
    beliefs = [WumpusBelief(rules) for _ in range(3)]
    for seed, belief in enumerate(beliefs):
        follow(*random_history(rules, seed, 2), belief)
    agent = make_agent("uba", rules)
    values = [agent.action_values(belief) for belief in beliefs][-1]
    assert values == make_agent("uba").action_values(beliefs[-1]) == pickle.loads(pickle.dumps(values))
    assert isinstance(values, dict) and {type(value) for value in values.values()} == {float}
    assert json.loads(json.dumps(values))["0"] == values[Action.GO_FORWARD]
    with pytest.raises(ValueError, match="paths must be"):
        agent.planner.action_values(beliefs[0], paths=1)


def test_the_networks_estimate_stands_in_for_paths_unless_they_are_asked_for():
    agent = make_agent("uba", Rules(0.8))
    action = agent.process(Percept())
    quick, played = agent.action_values(), agent.planner.action_values(agent.belief, paths=24)
    assert quick.choice == action and not quick.exact
    assert 0 < played.errors[action] < quick.errors[action]
    assert quick[action] == pytest.approx(played[action], abs=3 * quick.errors[action])


def test_gold_that_was_left_behind_under_slip_is_fetched():
    belief = WumpusBelief(Rules(0.8, 3, 0).replace(wumpuses=0))
    follow(Percept(glitter=True), [(Action.GO_FORWARD, Percept())], belief)
    values = make_agent("uba").action_values(belief)
    assert 950 < values[values.choice] < 997


@pytest.mark.slow
def test_the_value_at_the_start_is_ubas_score_off_the_table():
    rules = Rules(0.8, (4, 3), pit_probability=0.15, max_steps=20, rewards={"turn": -2})
    values = make_agent("uba").planner.action_values(WumpusBelief(rules.replace(max_steps=21)), paths=100)
    score = expected_score("uba", rules, 2000, seed=1)
    assert values[Action.NO_OP] == pytest.approx(
        score.mean, abs=4 * np.hypot(values.errors[Action.NO_OP], score.se)
    )


@pytest.mark.slow
def test_following_the_highest_value_ends_the_game():
    rules = Rules.classic(5, pit_probability=0.1)
    agent = make_agent("uba", rules)
    for trial in range(2):
        game, belief = trial_game(rules, 10, trial), WumpusBelief(rules)
        belief.observe(game.percept)
        while game.outcome is None:
            values = agent.planner.action_values(belief, paths=2)
            action = max(values, key=values.get)
            if (percept := game.step(action)) and game.outcome is None:
                belief.update(action, percept)
            assert game.steps < 150
