"""Under random rules, every fast path agrees with `Model`, which other tests hold to the oracle."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from belief import WumpusBelief
from belief.queries import has_seen_gold
from experiments import expected_score
from experiments.exact.percept_tree import LEAST_SCORE_COVERAGE
from planners import make_agent, upper_bound
from planners.assumptions import fits_a_table
from planners.bounds.free_moves import free_move_bounds
from planners.expectimax.deterministic import search as deterministic
from planners.expectimax.table.value_network import network
from tests.histories import follow, random_history
from tests.random_rules import is_searchable, random_rules, several_rules, unusual_rules
from tests.searches import keep_every_horizon, use_tables_after_any_random_start, without_shortcuts
from wumpus import Action, Game, Model, Rules, World
from wumpus.batch import GameBatch
from wumpus.rules import settings_except
from wumpus.support.random_streams import uniform
from wumpus.terms import OUTCOMES, PERCEPTS
from wumpus.trial_rules import as_told


def rules_where(condition, n, **fixed):
    """The first n distinct random rules that meet the condition."""
    found = []
    for seed in range(2000):
        rules = random_rules(seed, **fixed)
        if condition(rules) and rules not in found:
            found.append(rules)
        if len(found) == n:
            return found
    raise AssertionError(f"only {len(found)} of 2,000 random rules meet the condition")


class ModelFilter:
    """A distribution over `Model`'s states, with expectimax on it."""

    def __init__(self, rules):
        self.model = Model(rules)
        self.states = self.model.initial()
        # Expectimax meets the same states and beliefs again and again.
        self.outcomes = cache(self._outcomes)
        self.value = cache(self._value)

    def observe(self, percept):
        self.states = normalised(self.first_percepts()[percept])

    def first_percepts(self):
        """For each first percept, the weights of the states that give it."""
        firsts = defaultdict(dict)
        for state, p in self.states.items():
            for percept, chance in self.model.observation_probabilities(state).items():
                firsts[percept][state] = p * chance
        return firsts

    def update(self, action, percept):
        self.states = normalised(self.after(self.states, action)[1][percept])

    def _outcomes(self, state, action):
        """(next state, probability, reward, the chances of its percepts), with none if the game is over."""
        return [
            (
                after,
                chance,
                self.model.reward(state, action, after),
                self.model.observation_probabilities(after),
            )
            for after, chance in self.model.transition(state, action).items()
        ]

    def after(self, states, action):
        """The expected reward, and for each percept the weights of the states that follow."""
        expected, branches = 0.0, defaultdict(lambda: defaultdict(float))
        for state, p in states.items():
            for after, chance, reward, percepts in self.outcomes(state, action):
                expected += p * chance * reward
                for percept, p_percept in percepts.items():
                    branches[percept][after] += p * chance * p_percept
        return expected, branches

    def action_values(self, states=None):
        values = {}
        for action in self.model.rules.actions:
            reward, branches = self.after(states or self.states, action)
            values[action] = reward + sum(self.value(frozenset(after.items())) for after in branches.values())
        return values

    def _value(self, weighted_states):
        return max(self.action_values(dict(weighted_states)).values())

    def optimum(self):
        return sum(max(self.action_values(states).values()) for states in self.first_percepts().values())


def normalised(weights):
    total = sum(weights.values())
    return {state: weight / total for state, weight in weights.items()}


def after_a_walk(rules, seed, steps):
    belief, truth = WumpusBelief(rules), ModelFilter(as_told(rules))
    follow(*random_history(rules, seed, steps), belief, truth)
    return belief, truth


def either_rules(seed, **fixed):
    return (several_rules if seed % 3 == 0 else random_rules)(seed, **fixed)


@pytest.mark.parametrize("seed", range(90))
def test_games_and_batches_step_as_the_model_does(seed):
    rules, rng = either_rules(seed, max_steps=12), np.random.default_rng(seed)
    model, seeds = Model(rules), np.arange(20) + 100 * seed
    batch = GameBatch(rules, seeds, seeds)
    games = [Game(World.random(rules, game_seed), rules, game_seed) for game_seed in seeds]
    states, moves = [model.start(game.world) for game in games], [0] * len(games)
    while len(running := batch.running()):
        actions = rng.choice([*rules.actions, Action.GO_FORWARD], len(running))
        batch.step(running, actions)
        for i, action in zip(running, map(Action, actions), strict=True):
            game, before, record = games[i], games[i].score, batch.games[i]
            percept = game.step(action)
            after = model.successor(states[i], action, uniform(seeds[i], moves[i]))
            assert model.transition(states[i], action)[after] > 0
            assert game.score - before == model.reward(states[i], action, after)
            assert (game.square, game.heading, game.outcome) == (after.square, after.heading, after.outcome)
            assert after.outcome or percept == model.observation(after)
            assert (record["score"], OUTCOMES[record["outcome"]], PERCEPTS[record["percept"]]) == (
                game.score,
                game.outcome,
                percept,
            )
            states[i], moves[i] = after, moves[i] + (action == Action.GO_FORWARD)


@pytest.mark.parametrize("seed", range(150))
def test_the_filter_is_the_model_run_backwards(seed):
    belief, truth = after_a_walk(either_rules(seed, max_steps=12), seed, steps=seed % 10)
    assert [belief.p_state(state) for state in truth.states] == pytest.approx(
        list(truth.states.values()), abs=1e-9
    )
    assert set(belief.sample_states(50, seed)) <= set(truth.states)
    if not belief.rules.apart:
        assert truth.states[belief.most_probable_state()] == pytest.approx(max(truth.states.values()))
    if not belief.steps_left:
        return
    for action in belief.rules.actions:
        reward, branches = truth.after(truth.states, action)
        assert belief.expected_reward(action) == pytest.approx(reward)
        chances = {percept: sum(states.values()) for percept, states in branches.items()}
        if belief.rules.least_score is None:  # else, as at the step limit, it has a last percept too
            assert belief.percept_probabilities(action) == pytest.approx(chances, abs=1e-9)


@pytest.mark.parametrize("rules", rules_where(lambda rules: not rules.random_start, 12, max_steps=6), ids=str)
def test_the_reference_expectimax_finds_the_models_optimum(rules):
    belief, truth = after_a_walk(rules, seed=1, steps=3)
    assert make_agent("expectimax", rules).action_values(belief) == pytest.approx(truth.action_values())


@pytest.mark.parametrize(
    "rules",
    [
        *rules_where(lambda rules: fits_a_table(rules, (rules.fp,)), 10, max_steps=8, random_start=False),
        Rules(0.5, 3, 0, 8, random_start=True),  # at a higher fp, light components would be merged
        Rules(0.8, 2, 1, 8, random_start=True),
    ],
    ids=str,
)
def test_the_table_search_agrees_with_the_reference_expectimax(rules, monkeypatch):
    keep_every_horizon(monkeypatch)
    use_tables_after_any_random_start(monkeypatch)
    fast, plain, compared = make_agent("uba", rules, depth=4), make_agent("expectimax", rules, depth=4), 0
    without_shortcuts(fast)
    for seed in range(16):
        belief = WumpusBelief(rules)
        follow(*random_history(rules, seed, steps=4), belief)
        # Under slip, the way back to the gold is an estimate.
        if rules.fp == 1 or not has_seen_gold(belief.components):
            optimum = max(plain.action_values(belief).values())
            assert fast.planner.search.estimate(belief) == pytest.approx(optimum, abs=0.05)
            compared += 1
    assert compared >= 2


def score_in_model(agent, rules):
    """The agent's mean score over every world of a game without slip."""
    model, total = Model(rules), 0.0
    for state, chance in model.initial().items():
        agent.reset()
        while not state.outcome:
            state, _, reward = model.step(state, agent.process(model.observation(state)), 0)
            total += chance * reward
    return total


@cache
def optimum(rules):
    return ModelFilter(rules).optimum()


@pytest.mark.parametrize(
    "rules", rules_where(is_searchable, 12, max_steps=3, random_start=False, least_score=None), ids=str
)
def test_the_percept_tree_gives_the_optimum_to_the_reference_and_no_more_to_uba(rules):
    def reference(told):
        return make_agent("expectimax", told, depth=3)

    assert expected_score(reference, rules).mean == pytest.approx(optimum(rules))
    assert expected_score("uba", rules).mean <= optimum(rules) + 1e-6


@pytest.mark.parametrize("seed", range(24))
def test_the_percept_tree_scores_an_agent_as_the_model_does_with_several_things(seed):
    rules = several_rules(seed, max_worlds=300, max_steps=7, fp=1, least_score=[None, -4, -12][seed % 3])
    name = ("mra", "uba")[seed % 2]
    assert expected_score(name, rules).mean == pytest.approx(score_in_model(make_agent(name, rules), rules))


@pytest.mark.parametrize(
    "rules",
    rules_where(
        lambda r: (
            deterministic.supports(r)
            and is_searchable(r)
            and r.rewards.death < -100
            and r.may_leave_without_gold
        ),
        12,
        fp=1,
        max_steps=200,
        random_start=False,
        least_score=None,
    ),
    ids=str,
)
def test_the_deterministic_searches_promise_what_they_score_in_the_model(rules):
    agent = make_agent("uba", rules)
    promised = agent.action_values(WumpusBelief(rules))[Action.NO_OP] - rules.rewards.no_op
    assert score_in_model(agent, rules) == pytest.approx(promised, abs=0.05)


@pytest.mark.parametrize(("step", "no_op"), [(-1, 0), (-1, -1), (-150, -150)])
def test_an_agent_that_may_not_leave_without_the_gold_weighs_a_risk_against_waiting(step, no_op):
    rules = Rules.named("toronto", size=2, max_steps=7, arrows=0, rewards={"step": step, "no_op": no_op})
    assert expected_score("uba", rules).mean == pytest.approx(optimum(rules))


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        *rules_where(lambda r: fits_a_table(r, (r.fp,)) and r.fp < 1 and not r.changes, 4, max_steps=4),
        Rules(1, 2, 0, 5, random_start=True),
        Rules(0.7, 2, 1, 3, random_start=True),
        Rules(0.7, 3, 0, 3, random_start=True),
    ],
    ids=str,
)
def test_the_upper_bound_is_one_on_the_models_optimum(rules):
    assert optimum(rules) - 1e-6 <= upper_bound(rules, seconds=1) < optimum(rules) + 30


@pytest.mark.parametrize("seed", range(45))
def test_the_bound_with_free_moves_is_one_on_the_models_optimum(seed):
    fixed = {"max_steps": 4, "size": 2} if seed % 2 else {"max_steps": 3, "random_start": False}
    rules = several_rules(seed, max_worlds=100, **fixed) if seed % 3 == 0 else random_rules(seed, **fixed)
    if rules.random_start and rules.fp < 1:  # a fourth step would take the oracle up to a minute
        rules = rules.replace(max_steps=3)
    assert optimum(as_told(rules)) <= min(free_move_bounds(rules, lambda: True))


@pytest.mark.parametrize("seed", range(40))
def test_in_long_games_it_stays_above_what_uba_scores(seed):
    """Three or four steps leave little to gain, so here the agent has time to collect everything."""
    drawn = (either_rules(seed + 99 * n, fp=1, max_steps=60, least_score=None) for n in range(20))
    rules = next(filter(is_searchable, drawn))
    assert expected_score("uba", rules).mean <= min(free_move_bounds(rules, lambda: True))


# Walls, noise and wumpuses that move


class Reacting:
    """A deterministic agent whose every action depends on all its percepts, and which waits now and then."""

    def __init__(self, rules):
        self.actions = [*rules.actions, Action.GO_FORWARD, Action.GO_FORWARD, Action.GRAB]

    def reset(self):
        self.percepts = ()

    def process(self, percept):
        self.percepts += (percept,)
        return self.action_for(self.percepts)

    def action_for(self, percepts):
        return self.actions[hash(percepts) % len(self.actions)]


def prospects_in_model(agent, truth, branches, percepts=()):
    """The expected score and the chances of gold and of death, by following every percept in `Model`."""
    total = np.zeros(3)
    for percept, states in branches.items():
        action = agent.action_for((*percepts, percept))
        for state, p in states.items():
            for after, chance, reward, _ in truth.outcomes(state, action):
                total += p * chance * np.array([reward, after.outcome == "gold", after.outcome == "death"])
        total += prospects_in_model(agent, truth, truth.after(states, action)[1], (*percepts, percept))
    return total


@pytest.mark.parametrize("seed", range(16))
def test_the_percept_tree_scores_an_agent_as_the_model_does_under_unusual_rules(seed):
    rules = unusual_rules(seed, max_worlds=60, max_steps=3, least_score=[None, -2][seed % 3 == 0])
    if rules.least_score and not LEAST_SCORE_COVERAGE.covers(rules):
        with pytest.raises(ValueError, match="least_score does not cover the rule sensor_noise"):
            expected_score(Reacting, rules)
        rules = rules.replace(least_score=None)
    truth = ModelFilter(rules)
    wanted = prospects_in_model(Reacting(rules), truth, truth.first_percepts())
    mean, se, gold_rate, death_rate, _ = expected_score(Reacting, rules, seed=0)
    assert se == 0 and (mean, gold_rate, death_rate) == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("seed", range(16))
def test_the_upper_bound_is_one_under_walls_and_noise_and_refuses_moves(seed):
    rules = unusual_rules(seed, max_worlds=60, max_steps=3, random_start=False)
    if rules.wumpus_moves:
        with pytest.raises(ValueError, match="wumpus_moves"):
            upper_bound(rules)
    else:
        assert optimum(as_told(rules)) <= upper_bound(rules, seconds=0.2, workers=1) + 1e-6


def test_the_upper_bound_counts_no_gold_that_walls_shut_off():
    walled_in = Rules(size=3, walls="1,1-2,1/1,1-1,2")
    assert 1000 / 9 <= upper_bound(walled_in, seconds=5, workers=1) < 1002 / 9


def test_a_setting_that_a_fast_path_does_not_name_turns_it_off_and_changes_the_cache_key():
    standard, short, dear = Rules(), Rules(arrow_range=1), Rules(rewards={"arrow": -300})
    assert fits_a_table(standard, (1,)) and network.supports(standard)
    assert not fits_a_table(short, (1,)) and not network.supports(short) and not network.supports(dear)
    assert len({str(settings_except(rules, ())) for rules in (standard, short, dear)}) == 3
