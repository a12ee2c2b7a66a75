import random
import sys
from collections import Counter
from importlib import import_module

import numpy as np
import pytest

from belief import WumpusBelief
from experiments import run_trials, trial_game
from experiments._cli import main
from planners import make_agent
from tests.histories import random_history
from tests.optional import need_pomdp_py
from wumpus import Action, Game, Model, Rules, Slip, World


@pytest.fixture
def theirs():
    need_pomdp_py()
    return import_module("pomdp_py")


@pytest.fixture
def ours(theirs):
    return import_module("planners.pomdp")


def test_transitions_and_rewards_agree_with_the_game(ours):
    rules, world = Rules(fp=0.6), World([(2, 1), (3, 3)], (4, 4), (2, 3))
    moves, rewards, senses = (
        ours.TransitionModel(rules, 0),
        ours.RewardModel(rules),
        ours.ObservationModel(rules),
    )
    state, forward = ours.State(Model(rules).start(world)), ours.Action("go_forward")
    drawn = Counter(moves.sample(state, forward) for _ in range(5000))
    for slip, chance in zip(Slip, (0.6, 0.2, 0.2), strict=True):
        game = Game(world, rules)
        game.step("go_forward", slip)
        (after,) = [each for each in drawn if each.value.square == game.square]
        assert moves.probability(after, state, forward) == pytest.approx(chance)
        assert drawn[after] / 5000 == pytest.approx(chance, abs=0.03)
        assert rewards.sample(state, forward, after) == game.score
        assert senses.sample(after, forward) == ours.Observation(None if game.outcome else game.percept)
        if game.outcome:
            assert moves.sample(after, forward) == after and rewards.sample(after, forward, after) == 0


@pytest.mark.parametrize("rules", [Rules(0.7, (3, 2), 1), Rules.classic(2, 0.6)], ids=str)
def test_its_histogram_update_agrees_with_our_belief(theirs, ours, rules):
    model, moves, senses = Model(rules), ours.TransitionModel(rules), ours.ObservationModel(rules)
    for seed in range(8):
        first, history = random_history(rules, seed, steps=7)
        fitting = {ours.State(s): p for s, p in model.initial().items() if model.observation(s) == first}
        histogram, start = theirs.Histogram(fitting), WumpusBelief(rules)
        start.observe(first)
        belief = ours.Belief(start, seed)
        for action, percept in history:
            step = ours.Action(action), ours.Observation(percept)
            reachable = {after for state in histogram for after in moves.get_distribution(state, step[0])}
            histogram = theirs.update_histogram_belief(
                histogram, *step, senses, moves, next_state_space=reachable
            )
            belief = belief.updated(*step)
            assert {s: belief[s] for s in reachable} == pytest.approx({s: histogram[s] for s in reachable})
            histogram = theirs.Histogram({s: histogram[s] for s in reachable if histogram[s]})
        drawn = Counter(belief.random() for _ in range(3000))
        assert max(abs(count / 3000 - belief[state]) for state, count in drawn.items()) < 0.04
        assert all(belief[state] > 0 for state in drawn)


@pytest.mark.parametrize("rules", [Rules(0.8, size=3, pits=1), Rules.classic(3)], ids=str)
def test_our_planner_in_its_loop_plays_as_uba(theirs, ours, rules):
    planner, uba = ours.Planner(), make_agent("uba", rules)
    assert isinstance(planner, theirs.Planner)
    for seed in range(10):
        problem = ours.Problem(rules, seed=seed)
        agent, env = problem.agent, problem.env
        observation = env.provide_observation(agent.observation_model, None)
        uba.reset()
        while not env.state.value.outcome:
            action = planner.plan(agent)
            assert action.value == uba.process(observation.value)
            env.state_transition(action, execute=True)
            observation = env.provide_observation(agent.observation_model, action)
            agent.update_history(action, observation)
            planner.update(agent, action, observation)


@pytest.mark.parametrize("planner", ["pouct", "pomcp"])
def test_its_planners_play_whole_games_well_and_repeatably(theirs, planner):
    rules, options = Rules(fp=0.8, size=3, pits=1), {"planner": planner, "simulations": 150}
    table = run_trials("pomdp-py", rules, 40, seed=1, workers=2, **options)
    gain = table["score"] - run_trials("random", rules, 40, seed=1)["score"]
    assert gain.mean() > 3 * gain.sem()
    assert table.head(6).equals(run_trials("pomdp-py", rules, 6, seed=1, workers=1, **options))


@pytest.mark.parametrize("planner", ["pouct", "pomcp"])
def test_it_neither_prints_nor_rolls_the_global_dice(theirs, planner, capsys):
    rules, before = Rules.classic(3, max_steps=20), random.getstate()
    agent = make_agent("pomdp-py", rules, planner=planner, simulations=50)
    for trial in range(5):
        game = trial_game(rules, 0, trial)
        agent.reset(np.random.default_rng(trial))
        while game.outcome is None:
            percept = game.percept
            game.step(action := agent.process(percept))
            assert (action == Action.GRAB) == percept.glitter
    assert random.getstate() == before and capsys.readouterr() == ("", "")


def test_without_the_extra_it_says_how_to_install_it(monkeypatch, empty_folder, capsys):
    for name in [
        name for name in sys.modules if name.startswith("planners._pomdp_py.") and "agent" not in name
    ]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "pomdp_py", None)
    assert main(["run", "--agent", "pomdp-py"]) == 2
    assert 'pip install ".[pomdp-py]"' in capsys.readouterr().err
