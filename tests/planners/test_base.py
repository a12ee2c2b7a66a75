"""Planners and beliefs of a user's own."""

import copy
from collections import Counter

import numpy as np
import pytest

from belief import ParticleBelief, WumpusBelief
from experiments import run_trials
from planners import BeliefAgent, LearningPlanner, Planner, make_agent
from tests.histories import follow, random_history
from tests.oracle import BruteForce, NaiveFilter
from wumpus import Action, Model, Percept, Rules, World


class Cautious:
    def plan(self, belief):
        if belief.last_percept.glitter:
            return "grab"
        return "no_op" if belief.p_death("go_forward") or belief.last_percept.bump else "go_forward"


def test_a_planner_is_one_method():
    table = run_trials(lambda rules: BeliefAgent(rules, Cautious()), Rules(fp=0.8), 100, seed=1)
    assert set(table["outcome"]) == {"gold", "timeout"}


def test_a_planner_cannot_spoil_the_agents_belief_and_is_reset_with_the_trials_generator():
    class Meddler:
        def reset(self, rng):
            self.draw = rng.integers(1000)

        def plan(self, belief):
            belief.update("turn_left", Percept())
            return Action.NO_OP

    agent = BeliefAgent(Rules(), Meddler())
    agent.reset(np.random.default_rng(1))
    agent.process(Percept())
    assert agent.belief.steps_left == 50
    assert agent.draw == copy.deepcopy(agent).draw == np.random.default_rng(1).integers(1000)


@pytest.mark.parametrize("name", ["mra", "uba", "pomcp", "rla", "expectimax"])
def test_the_built_in_agents_are_made_of_the_kit(name):
    agent = make_agent(name, Rules(size=3))
    assert isinstance(agent, BeliefAgent) and isinstance(agent.planner, Planner)
    assert BeliefAgent(agent.rules, agent.planner, agent.belief).process(Percept(glitter=True)) == Action.GRAB


@pytest.mark.parametrize("rules", [Rules(0.7, 3, 1, 7), Rules(0.4, (3, 2), 0, 7)], ids=str)
def test_expectimax_agrees_with_brute_force(rules):
    for seed in range(4):
        belief, naive = WumpusBelief(rules), NaiveFilter(rules)
        follow(*random_history(rules, seed, steps=4), belief, naive)
        values = make_agent("expectimax", rules, depth=3).action_values(belief)
        assert values == pytest.approx(BruteForce(rules).action_values(naive, 3))


def test_expectimax_plans_on_particles_too():
    rules = Rules(size=(3, 2), pits=0, max_steps=6)
    planner = make_agent("expectimax", rules, depth=2).planner
    agent = BeliefAgent(rules, planner, belief=ParticleBelief(rules, 200))
    world = World([], (3, 2), (2, 1), (3, 2))
    assert run_trials(lambda told: agent, rules, worlds=world)["actions"].tolist() == ["FG"]


def test_the_learner_wraps_any_planner():
    told = []

    class Bumper:
        def plan(self, belief):
            told.append(belief.rules.fp)
            return Action.GO_FORWARD

    agent = BeliefAgent(Rules(fp=None), LearningPlanner(Bumper()))
    for percept in Percept(), Percept(bump=True), Percept(bump=True):
        agent.process(percept)
    assert told == [None, None, 1 / 3]  # two slips into the wall: 1/9 against 1/100
    assert (agent.fp_estimate, agent.estimate_step) == (1 / 3, 2)


def test_model_step_draws_from_the_transition():
    model, rng = Model(Rules(fp=0.6)), np.random.default_rng(0)
    state = model.start(World([(2, 1), (3, 3)], (1, 3), (2, 3)))
    steps = Counter(model.step(state, "go_forward", rng) for _ in range(5000))
    shares = {(after.square, percept, reward): n / 5000 for (after, percept, reward), n in steps.items()}
    expected = {
        ((2, 1), None, -1000): 0.6,
        ((1, 2), Percept(stench=True), -1): 0.2,
        ((1, 1), Percept(breeze=True, bump=True), -1): 0.2,
    }
    assert shares == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("attempt", "error", "cause"),
    [
        (lambda: BeliefAgent(Rules(), Cautious), TypeError, "an object with a method plan"),
        (lambda: BeliefAgent(Rules(), Cautious(), ParticleBelief), TypeError, "belief must be"),
        (
            lambda: BeliefAgent(Rules(), Cautious(), WumpusBelief(Rules(size=3))),
            ValueError,
            "the belief is for",
        ),
        (
            lambda: BeliefAgent(Rules(), make_agent("mra").planner, ParticleBelief()).process(Percept()),
            TypeError,
            "takes a WumpusBelief",
        ),
        (lambda: make_agent("expectimax", depth=0), ValueError, "depth must be"),
        (lambda: ParticleBelief(particles=0), ValueError, "particles must be"),
    ],
)
def test_bad_input_names_its_cause(attempt, error, cause):
    with pytest.raises(error, match=cause):
        attempt()
