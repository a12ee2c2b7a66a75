"""The planners that simulate games: despot, qmdp, uba's rollouts, and what pomcp shares with them."""

from collections import Counter
from functools import cache
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from belief import ParticleBelief, WumpusBelief
from experiments import run_trials, trial_game
from planners import BeliefAgent, make_agent
from planners.expectimax.reference import Expectimax
from planners.pomcp.tree import ROOT
from planners.simulation import despot, scenarios
from tests.naive_game import NaiveGame
from tests.random_rules import unusual_rules
from wumpus import Action, Game, Percept, Rules, World
from wumpus.terms import percept_code

QUICK = {
    "uba": {},
    "pomcp": {"simulations": 100},
    "despot": {"simulations": 200, "scenarios": 20},
    "qmdp": {"simulations": 2},
}


def test_a_simulated_step_has_the_outcomes_and_percepts_of_the_naive_game():
    rules = Rules(size=3, pits=1, fp=0.6, wumpus_moves=0.5, sensor_noise=0.2)
    world = World([(1, 2)], (3, 1), (3, 3), size=3)
    expected = Counter()
    for game, chance in NaiveGame(world, rules).outcomes(Action.GO_FORWARD):
        for percept, p in ({None: 1} if game.outcome else game.reports()).items():
            expected[game.score, scenarios.ENDED if percept is None else percept_code(percept)] += chance * p
    drawn = scenarios.draw_scenarios(WumpusBelief.from_worlds([world], rules), 10_000, 0)
    simulator, games = scenarios.simulator_for(rules, (0.6,), 1.0), scenarios.new_simulations(1, 9)
    found = Counter()
    for i in range(10_000):
        scenarios.start(drawn, i, games, 0)
        found[scenarios.play_macro(simulator, games, 0, 0)] += 1e-4
    assert dict(found) == pytest.approx(dict(expected), abs=0.015)


@pytest.mark.parametrize("settings", [{}, {"sensor_noise": 0.2}, {"wumpus_moves": 0.5}], ids=str)
def test_despots_bounds_close_on_the_optimum_of_a_tiny_game(settings):
    rules = Rules(size=(3, 2), pits=1, max_steps=4, **settings)
    options = {"scenarios": 5000, "simulations": 10**6, "regularisation": 0, "discount": 1}
    agent = make_agent("despot", rules, 0, **options)
    belief = agent.prior.copy()
    belief.observe(Percept())
    root = agent.planner.search(belief).nodes[despot.ROOT]
    optimum = max(Expectimax(4).action_values(belief).values())
    assert root["lower"] == pytest.approx(optimum, abs=25)
    assert root["default"] <= root["lower"] <= root["upper"] < root["lower"] + 1


@pytest.mark.parametrize(
    "settings", [{"fp": 0.7}, {"wumpus_moves": 0.4}, {"walls": [((1, 1), (2, 1))]}], ids=str
)
def test_qmdp_has_the_values_of_the_game_in_which_the_state_is_known(settings):
    rules = Rules(size=(3, 2), pits=1, max_steps=7, **settings)
    world = World([(3, 1)], (2, 2), (3, 2), size=(3, 2))
    games = {}

    def q_value(game, action):
        total = 0
        for after, chance in game.outcomes(action):
            key = after.square, after.heading, frozenset(after.live), after.arrows, after.steps
            games[key] = after
            total += chance * (after.score - game.score + (0 if after.outcome else 0.95 * value(key)))
        return total

    @cache
    def value(key):
        game = games[key]
        return max(q_value(game, action) for action in rules.actions)

    agent = make_agent("qmdp", rules, 0, known_worlds=[world], simulations=1)
    expected = [q_value(NaiveGame(world, rules), action) for action in rules.actions]
    assert agent.planner.mean_q_values(agent.prior)[:6] == pytest.approx(expected, abs=0.1)


def test_uba_looks_again_before_it_trusts_a_noisy_percept():
    world = World([(4, 4), (3, 4)], (4, 3), (2, 1))
    agent = make_agent("uba", Rules(sensor_noise=0.1))
    assert agent.process(Percept(breeze=True)) is Action.NO_OP
    game = Game(world)
    while not game.outcome:
        game.step(agent.process(game.percept))
    assert game.outcome == "gold" and game.steps < 10


def test_ubas_rollouts_find_what_its_default_policy_does_not_know():
    rules = Rules(size=3, pits=0, golds=0, max_steps=5, rewards={"kill": 500})
    world = World([], (1, 3), golds=[], size=3)
    agent = make_agent("uba", rules, known_worlds=[world])
    assert [agent.process(Percept()).name for _ in range(2)] == ["TURN_LEFT", "SHOOT"]


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.parametrize("seed", range(8))
def test_each_plays_under_any_rules_and_repeats_itself(name, seed):
    rules = unusual_rules(seed, max_steps=8, rewards={"gold": 1000})
    agent = make_agent(name, rules, 0, **QUICK[name])

    def actions():
        game = trial_game(rules, seed, 0)
        agent.reset(np.random.default_rng(1))
        while not game.outcome:
            yield (action := agent.process(game.percept))
            game.step(action)

    assert list(actions()) == list(actions())


@pytest.mark.parametrize("name", ["pomcp", "despot", "qmdp"])
def test_each_takes_a_particle_filter_and_brings_the_gold_home(name):
    rules = Rules.classic((3, 2), pits=0, wumpuses=0, max_steps=30)
    if name == "qmdp":  # it never explores for the sake of finding out, so the gold must be in reach
        rules = rules.replace(size=2, may_leave_without_gold=False)
    agent = BeliefAgent(rules, make_agent(name, rules, 0).planner, ParticleBelief(rules, 300))
    game = Game(World([], gold=(2, 1), wumpuses=[], size=(rules.width, 2)), rules)
    while not game.outcome:
        game.step(agent.process(game.percept))
    assert game.outcome == "gold"


@pytest.fixture
def ticking_clock(monkeypatch):
    """Processor time passes by one second at each reading."""
    ticks = count()
    monkeypatch.setattr("planners.time_budget.time", SimpleNamespace(thread_time=lambda: next(ticks)))


@pytest.mark.parametrize("noise", [0, 0.1])
def test_pomcps_budget_is_simulations_or_processor_time(ticking_clock, noise):
    def simulations_run(**budget):
        agent = make_agent("pomcp", Rules(sensor_noise=noise), **budget)
        agent.process(Percept())
        return agent.planner.search(agent.belief).nodes[ROOT]["n_visits"]

    assert simulations_run(simulations=777) == simulations_run(simulations=777, seconds=100) == 777
    assert simulations_run(seconds=3.5) == 4 * 250


def test_despot_expands_more_in_more_time(ticking_clock):
    def nodes_expanded(seconds):
        agent = make_agent("despot", seed=0, seconds=seconds, scenarios=20)
        agent.process(Percept())
        return agent.planner.search(agent.belief).nodes["is_expanded"].sum()

    assert [nodes_expanded(0.5), nodes_expanded(5.5)] == [1, 6]


def test_the_exact_searches_go_deeper_in_more_time(ticking_clock):
    def first_action(name, seconds):
        return make_agent(name, Rules(size=3, pits=1), seconds=seconds).process(Percept())

    assert first_action("expectimax", 1) is Action.NO_OP  # one action ahead there is nothing to gain
    assert first_action("expectimax", 9) is first_action("uba", 9) is Action.GO_FORWARD


def test_uba_with_a_budget_in_time_plays_as_at_the_depth_that_it_reaches(ticking_clock):
    rules = Rules(size=3, pits=1, fp=0.8, max_steps=12)

    def actions(**options):
        agent = make_agent("uba", rules, **options)
        for trial in range(12):
            game = trial_game(rules, 0, trial)
            agent.reset()
            while not game.outcome:
                yield (action := agent.process(game.percept))
                game.step(action)

    assert list(actions(seconds=1)) == list(actions(depth=1))
    assert list(actions(seconds=9)) == list(actions(depth=3))


def test_a_budget_in_time_is_recorded_only_if_it_is_given():
    options = [
        run_trials("uba", Rules(size=2, pits=0), 1, 0, workers=1, **given)["options"][0]
        for given in ({}, {"seconds": 0.001})
    ]
    assert ["seconds" in text for text in options] == [False, True]


def test_an_agent_that_cannot_use_known_worlds_refuses_them():
    with pytest.raises(ValueError, match="mra cannot use a list of known worlds; these can: uba"):
        make_agent("mra", known_worlds=[World.random(rng=0)])
