"""uba with its table, against known optima and brute force."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest

from belief import WumpusBelief
from belief.queries import has_seen_gold
from experiments import expected_score, run_trials, trial_game
from planners import make_agent
from planners.expectimax.reference import backup
from planners.expectimax.table.successors import INDEXED_COMPONENT, locate
from tests.histories import follow, random_history
from tests.oracle import BruteForce, NaiveFilter
from tests.searches import keep_every_horizon, use_tables_after_any_random_start, without_shortcuts
from wumpus import Action, Game, Percept, Rules, World

ROUNDING = 0.02  # the table holds 64ths of a point


def finish(agent, game):
    agent.reset()
    while game.outcome is None:
        action = agent.process(game.percept)
        if action == Action.NO_OP:
            break
        game.step(action)
    return game.score


def mean_over_all_worlds(rules):
    agent = make_agent("uba", rules)
    squares = list(product(range(1, rules.width + 1), range(1, rules.height + 1)))
    worlds = product(combinations(squares[1:], rules.pits), squares[1:], squares)
    return np.mean([finish(agent, Game(World(*world, size=rules.size), rules)) for world in worlds])


@pytest.mark.slow
def test_it_plays_the_known_optimum_over_all_25200_worlds():
    assert mean_over_all_worlds(Rules()) == pytest.approx(595.093, abs=0.001)


@pytest.mark.parametrize(
    ("percept", "value"),
    [
        (Percept(), 784.67),
        (Percept(stench=True), 635.25),
        (Percept(breeze=True), 0),
        (Percept(glitter=True), 1000),
    ],
)
def test_known_values_after_the_first_percept(percept, value):
    agent = make_agent("uba", Rules())
    agent.process(percept)
    assert max(agent.action_values().values()) == pytest.approx(value, abs=ROUNDING)


def test_the_prior_is_worth_the_optimum():
    assert make_agent("uba").action_values(WumpusBelief())[Action.NO_OP] == pytest.approx(595.09, abs=0.1)


@pytest.mark.parametrize("max_steps", [1, 2, 3, 6, 7, 9])
def test_it_is_optimal_at_any_step_limit(max_steps):
    rules = Rules(size=(3, 2), pits=1, max_steps=max_steps)
    optimum = BruteForce(rules).action_values(NaiveFilter(rules), max_steps + 1)[Action.NO_OP]
    assert mean_over_all_worlds(rules) == pytest.approx(optimum, abs=ROUNDING)


@pytest.mark.parametrize(("size", "pits"), [(3, 1), (3, 2), ((4, 2), 0)])
def test_action_values_are_exact_without_slip_on_a_wanderers_beliefs(size, pits):
    rules = Rules(size=size, pits=pits, max_steps=24)
    agent, oracle = make_agent("uba", rules), BruteForce(rules)
    gold_left_behind = 0
    for seed in range(40):
        belief, naive = WumpusBelief(rules), NaiveFilter(rules)
        follow(*random_history(rules, seed, steps=23 - seed % 8), belief, naive)
        gold_left_behind += ((belief.grid("gold") == 1) & (belief.grid("agent") == 0)).any()
        expected = oracle.action_values(naive, belief.steps_left)
        assert agent.action_values(belief) == pytest.approx(expected, abs=ROUNDING)
    assert gold_left_behind


@pytest.mark.parametrize(("fp", "size"), [(0.8, (3, 2)), (0.8, (2, 4)), (0.0, 3), (1 / 3, 2)])
def test_the_table_holds_the_relaxed_value(fp, size, monkeypatch):
    """One macro-action with no markdown reads the stored horizon behind it as it is."""
    keep_every_horizon(monkeypatch)
    rules = Rules(fp=fp, size=size, pits=1, max_steps=6)
    agent, naive = make_agent("uba", rules, depth=1), NaiveFilter(rules)
    without_shortcuts(agent)
    agent.process(Percept())
    naive.observe(Percept())
    expected = BruteForce(rules, told=True).action_values(naive, 6)
    assert agent.planner.search.estimate(agent.belief) == pytest.approx(max(expected.values()), abs=ROUNDING)


@pytest.mark.parametrize("fp", [0.8, 1 / 3])
def test_a_search_to_the_end_of_the_game_finds_the_optimum_under_slip(fp, monkeypatch):
    keep_every_horizon(monkeypatch)
    rules = Rules(fp=fp, size=3, pits=1, max_steps=8)
    oracle, compared = BruteForce(rules), 0
    for seed in range(12):
        agent, naive = make_agent("uba", rules, depth=4), NaiveFilter(rules)
        without_shortcuts(agent)
        first, history = random_history(rules, seed, steps=4)
        follow(first, history, agent._belief, naive)
        if not first.glitter and not any(percept.glitter for _, percept in history):
            optimum = max(oracle.action_values(naive, 4).values())
            assert agent.planner.search.estimate(agent.belief) == pytest.approx(optimum, abs=0.05)
            compared += 1
    assert compared >= 5


@pytest.mark.parametrize(
    ("fp", "hide_fp", "tolerance"), [(1, False, ROUNDING), (0.8, False, 3), (0.8, True, 3)]
)
def test_choices_give_up_little_by_a_search_one_action_deeper(fp, hide_fp, tolerance):
    rules = Rules(fp=fp, size=3 if hide_fp else 4)
    agent, losses = make_agent("uba", replace(rules, fp=None) if hide_fp else rules), []
    for trial in range(15):
        game = trial_game(rules, 3, trial)
        agent.reset()
        while game.outcome is None:
            action = agent.process(game.percept)
            values = {a: backup(agent.belief, a, agent.planner.search.estimate) for a in rules.actions}
            losses.append(max(values.values()) - values[action])
            game.step(action)
    assert (max(losses) if fp == 1 else np.mean(losses)) <= tolerance


@pytest.mark.parametrize(("fp", "target"), [(0.8, 385), (1 / 3, 220)])
@pytest.mark.slow
def test_scores_under_slip_are_not_below_their_targets(fp, target):
    found = expected_score("uba", Rules(fp=fp), 16_000, seed=11)
    assert found.mean > target - 2 * found.se


@pytest.mark.parametrize("fp", [0, 0.5, 1])
def test_a_step_limit_beyond_the_last_stored_horizon_does_no_harm(fp):
    short, long = (
        run_trials("uba", Rules(fp, size=3, max_steps=n), 2000, seed=1)["score"] for n in (20, 1000)
    )
    assert long.mean() >= short.mean() - 2 * (long - short).sem()


def test_a_game_is_played_alike_however_it_is_written():
    plain = Rules(0.8, (3, 2), pits=0, max_steps=12)
    others = Rules(0.8, (3, 2), pit_probability=0, max_steps=12), plain.replace(arrow_range=2)
    scores = [expected_score("uba", rules).mean for rules in (plain, *others)]
    assert scores == pytest.approx([scores[0]] * 3)
    assert scores[0] >= 809.5


def can_be_reached(component, rules):
    """Whether the component's visited squares are connected, and one pit explains their breezes."""
    squares = rules.board.squares

    def squares_in(field):
        return {square for i, square in enumerate(squares) if component[field] >> i & 1}

    def beside(some):
        return {(x, y) for x, y in squares if any(abs(x - a) + abs(y - b) == 1 for a, b in some)}

    visited = squares_in("visited")
    connected = {min(visited)}
    for _ in visited:
        connected |= beside(connected) & visited
    has_start = rules.random_start or (1, 1) in visited
    breezes = [beside({pit}) & visited for pit in set(squares) - visited]
    return connected == visited and has_start and squares_in("breezy") in breezes


@pytest.mark.parametrize("random_start", [False, True])
def test_a_merged_belief_is_searched_only_as_far_as_the_table_has_it(random_start, monkeypatch):
    use_tables_after_any_random_start(monkeypatch)
    rules = Rules(0.5, 3, 1, 30, random_start)
    agent = make_agent("uba", rules)
    table = agent.planner.search.search.table
    index, located = table.states, np.empty(1, INDEXED_COMPONENT)
    n_found = n_missing = 0
    for seed in range(150):
        belief = WumpusBelief(rules, max_parts=1, approximate=True)
        first, steps = random_history(rules, seed, 12)
        belief.observe(first)
        for action, percept in steps:
            belief.update(action, percept)
        if has_seen_gold(belief.components):
            continue

        is_found = []
        for i, component in enumerate(belief.components):
            is_found.append(locate(table, belief.components[i : i + 1], 1e-12, located) == 1)
            if is_found[-1]:
                visited_set = index.visited_sets[located["visited_set"][0]]
                assert can_be_reached(component, rules)
                assert visited_set["visited"] == component["visited"]
                assert located["pit"][0] < visited_set["n_pit_factors"]
                assert located["wumpus"][0] < visited_set["n_wumpus_factors"]
                assert (
                    index.pit_keys[visited_set["first_pit_factor"] + located["pit"][0]] == component["breezy"]
                )
            else:
                assert not belief.is_exact
        agent.reset()
        estimate = agent.planner.search.estimate(belief)
        if any(is_found):
            n_found += 1
            assert 0 <= estimate <= 1000
        else:
            n_missing += 1
            assert agent.planner.plan(belief) == Action.NO_OP
            assert estimate == 0
    assert n_found >= 3 and n_missing >= 3


@pytest.mark.parametrize(
    ("changes", "n_located"),
    [
        ({}, 1),
        ({"wumpus_alive": False}, 1),
        ({"wumpus_alive": False, "visited": 0b100_000_001}, 0),  # two corners, with no way between
        ({"breezy": 0b010}, 0),  # on a square that it has not visited
        ({"wumpus": 0b100}, 0),  # no stench has placed it
    ],
)
def test_a_component_that_no_play_can_lead_to_is_not_in_the_index(changes, n_located):
    rules = Rules(0.5, 3, 1, 30)
    belief = WumpusBelief(rules)
    belief.observe(Percept())
    components = belief.components.copy()
    for field, value in changes.items():
        components[field] = value
    table = make_agent("uba", rules).planner.search.search.table
    assert locate(table, components, 1e-12, np.empty(1, INDEXED_COMPONENT)) == n_located
