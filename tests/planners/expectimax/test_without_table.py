"""uba's deterministic and general searches, against known optima and positions."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from belief import WumpusBelief
from experiments import compare, expected_score, run_trials
from planners import make_agent
from planners.expectimax.base import time_left
from planners.expectimax.deterministic.planner import DeterministicPlanner
from tests.histories import follow, random_history
from tests.oracle import FAR, all_worlds
from wumpus import Action, Game, Percept, Rules, World
from wumpus.dynamics import rule_tables


def test_uba_plays_the_known_optimum_over_all_classic_3x3_worlds():
    pits, wumpus, gold, _, _, chances = all_worlds(3, 3, None, False, 0.2, True)
    worlds = [
        World(set(map(tuple, holes)) - {FAR}, *map(tuple, things), 3)
        for holes, *things in zip(pits.tolist(), wumpus.tolist(), gold.tolist(), strict=True)
    ]
    table = run_trials("uba", Rules.classic(), seed=0, worlds=worlds)
    assert table["score"] @ chances == pytest.approx(434.564, abs=0.005)  # ties on the way home move it


def score_from(agent, percept):
    """Over every percept that can follow, with the costs stated afresh."""
    action = agent.process(percept)
    belief, total = agent.belief, 0.0
    if action == Action.CLIMB:
        assert belief.p_agent((1, 1)) == 1
        return 999 if belief.has_gold else -1
    for successor, chance in belief.percept_probabilities(action).items():
        branch = copy.copy(agent)
        branch._belief, branch.planner = agent.belief, copy.copy(agent.planner)
        branch.planner.memory = agent.planner.memory.copy()
        total += chance * score_from(branch, successor)
    return total - 1 - 10 * (action == Action.SHOOT) - 1000 * belief.p_death(action)


@pytest.mark.slow
def test_uba_plays_the_known_optimum_of_the_classic_4x4_game():
    rules = Rules.classic()
    firsts = WumpusBelief(rules).percept_probabilities(Action.NO_OP)
    played = sum(chance * score_from(make_agent("uba", rules), first) for first, chance in firsts.items())
    promised = make_agent("uba").action_values(WumpusBelief(rules))[Action.NO_OP] + 1
    assert played == pytest.approx(345.673, abs=0.001)
    assert promised == pytest.approx(played, abs=0.01)


@pytest.mark.parametrize(
    ("rules", "trials"),
    [
        (Rules(size=6), 500),
        (Rules.classic(4, 0.8), 1500),
        (Rules.classic(random_start=True), 500),
        (Rules(0.8, 3, 1, random_start=True), 3000),
        (Rules(size=5, rewards={"death": -100}).replace(wumpuses=2, arrows=2), 1000),
        (Rules.named("toronto"), 30_000),
    ],
    ids=str,
)
@pytest.mark.slow
def test_uba_beats_mra(rules, trials):
    gain = compare(*(run_trials(name, rules, trials, seed=99) for name in ("uba", "mra"))).iloc[0]
    assert gain["difference"] > 2 * gain["se"]


def test_under_slip_uba_walks_back_to_a_stench_to_shoot():
    game = Game(World([(1, 3), (3, 2)], (3, 1), (5, 1), (5, 3)), Rules(1, (5, 3), pit_probability=0.2))
    belief = WumpusBelief(replace(game.rules, fp=0.999))
    route = ["go_forward", "turn_left", "turn_left", "go_forward", "turn_right", "go_forward"]
    follow(game.percept, [(action, game.step(action)) for action in route], belief)
    assert not game.percept.stench
    planner = make_agent("uba", belief.rules).planner
    while (action := planner.plan(belief)) not in (Action.SHOOT, Action.NO_OP):
        belief.update(action, game.step(action))
    assert action == Action.SHOOT and game.percept.stench


def test_action_values_on_the_way_home_are_exact():
    game = Game(World([(3, 1), (3, 3), (4, 4)], (1, 3), (2, 3)), Rules.classic())
    belief, agent = WumpusBelief(game.rules), make_agent("uba")
    route = ["go_forward", "turn_left", "go_forward", "go_forward"]
    follow(game.percept, [(action, game.step(action)) for action in route], belief)
    values = agent.action_values(belief)
    assert (values[Action.GRAB], values[Action.NO_OP]) == (999 - 7, 999 - 8)
    for action in "grab", "turn_left", "turn_left", "go_forward", "release", "go_forward":
        belief.update(action, game.step(action))
    assert max(agent.action_values(belief).values()) == 999 - 8


def test_a_table_or_a_solution_that_would_be_too_large_is_done_without(monkeypatch):
    monkeypatch.setattr("planners.expectimax.table.relaxation.build_index.MAX_STATES", 10)
    monkeypatch.setattr("planners.expectimax.deterministic.transpositions.MAX_SLOTS", 64)
    for rules in Rules(size=(5, 2), pits=3), Rules.classic((5, 2), pit_probability=0.11):
        agent = make_agent("uba", rules)
        assert agent.process(Percept()) != Action.NO_OP
        assert isinstance(agent.planner.search, DeterministicPlanner)
        assert not agent.planner.search.is_exact(agent.belief)


def test_under_slip_uba_explores_a_large_board_that_shows_no_danger():
    rules = Rules(0.8, 8, max_steps=20)
    game, agent = Game(World([(8, 8), (7, 8)], (8, 7), (8, 8), 8), rules, 1), make_agent("uba", rules)
    for _ in range(15):
        action = agent.process(game.percept)
        assert action != Action.NO_OP
        game.step(action)


def test_uba_explores_where_it_could_wait_out_a_breeze_rather_than_risk_the_way_home():
    rules = Rules.classic(3, 0.5, pits=1, max_steps=20, rewards={"death": -5000})
    assert make_agent("uba", rules).process(Percept()) != Action.CLIMB


@pytest.mark.parametrize(("max_steps", "shoots"), [(50, True), (500, False)])
def test_uba_shoots_its_way_on_while_safe_squares_are_left_only_if_steps_are_scarce(max_steps, shoots):
    rules = Rules(size=6, max_steps=max_steps, wumpuses=2, arrows=2)
    game = Game(World([(6, 6), (5, 6)], gold=(6, 5), size=6, wumpuses=[(3, 1), (1, 6)]), rules)
    agent = make_agent("uba", rules)
    assert agent.process(game.percept) == Action.GO_FORWARD
    assert (agent.process(game.step(Action.GO_FORWARD)) == Action.SHOOT) == shoots


@pytest.mark.filterwarnings("error")
def test_uba_and_mra_go_home_by_the_same_search():
    for name in "uba", "mra":
        assert make_agent(name, Rules.classic(3, 0.8)).process(Percept(breeze=True)) == Action.CLIMB


@pytest.mark.parametrize("least_score", [None, 3, 0, -7, -10, -25, -30, -100])
def test_the_time_left_is_what_a_game_allows_with_a_shot_and_without(least_score):
    rules = Rules(max_steps=30, least_score=least_score, rewards={"step": -2})

    def length(first_action):
        game = Game(World([], (4, 4), (4, 3)), rules)
        game.step(first_action)
        while not game.outcome:
            game.step(Action.TURN_LEFT)
        return game.steps

    time = time_left(rule_tables(rules), 30, 0)
    assert time.steps == length(Action.TURN_LEFT)
    assert time.steps - time.shot_steps == length(Action.SHOOT) - 1


@pytest.mark.parametrize("rules", [Rules.classic(4), Rules(0.8, (6, 3))], ids=str)
def test_a_least_score_is_played_like_the_step_limit_that_it_comes_to(rules):
    by_score, by_steps = (
        run_trials("uba", rules.replace(arrows=0, **limit), 60, seed=1)
        for limit in ({"least_score": -13}, {"max_steps": 14})
    )
    assert by_score["actions"].str.rstrip("N").tolist() == by_steps["actions"].str.rstrip("N").tolist()


def test_uba_beats_mra_under_a_least_score():
    uba, mra = (expected_score(name, Rules(least_score=-16)) for name in ("uba", "mra"))
    assert uba.se == mra.se == 0 and uba.mean > mra.mean


@pytest.mark.parametrize(("apart", "action"), [([], Action.NO_OP), (["pit-gold"], Action.GO_FORWARD)])
def test_a_risk_pays_only_if_the_gold_cannot_be_in_the_pit(apart, action):
    """Past the even risk, the gold is found for certain if it lies apart, and else two times in three."""
    rules = Rules(size=2, pits=1, wumpuses=0, apart=apart, rewards={"death": -800})
    assert make_agent("uba", rules).process(Percept(breeze=True)) == action


# A corridor that winds up the board: east along row 1, west along row 2, and east along row 3.
WINDING = [((x, 1), (x, 2)) for x in (1, 2, 3)] + [((x, 2), (x, 3)) for x in (2, 3, 4)]


@pytest.mark.parametrize("name", ["uba", "mra"])
@pytest.mark.parametrize(("fp", "max_steps"), [(1, 1000), (1, 60), (0.9, 1000)])
def test_the_gold_is_brought_home_round_walls(name, fp, max_steps):
    rules = Rules.classic((4, 3), fp, 0, max_steps, wumpuses=int(fp == 1), walls=WINDING)
    world = World([], gold=(2, 3), size=(4, 3), wumpuses=[(4, 3)] * rules.wumpuses)
    played = run_trials(name, rules, seed=0, worlds=[world]).iloc[0]
    assert played["outcome"] == "gold"


def test_a_solved_game_with_walls_scores_what_it_promises():
    rules = Rules.classic((4, 3), pit_probability=0.1, walls=WINDING[1:5])
    promised = make_agent("uba", rules).action_values(WumpusBelief(rules))
    assert promised.exact
    assert promised[Action.NO_OP] + 1 == pytest.approx(expected_score("uba", rules).mean, abs=0.05)


@pytest.mark.parametrize(
    "rules",
    [
        Rules.classic(5, pit_probability=0.1),
        Rules.classic(4, 0.8, 0.05),
        Rules.classic((4, 3), pit_probability=0.1, random_start=True, golds=2),
    ],
    ids=str,
)
def test_uba_ends_a_game_that_a_wanderer_began(rules):
    for seed in range(12):
        first, history = random_history(rules, seed, steps=25)
        belief, planner = (
            WumpusBelief(rules, max_parts=300, approximate=True),
            make_agent("uba", rules).planner,
        )
        follow(first, history, belief)
        rng = np.random.default_rng(seed)
        while branches := belief.percept_probabilities(action := planner.plan(belief)):
            assert belief.steps_left > 700
            chances = np.array(list(branches.values()))
            if rng.random() > chances.sum():
                break
            belief.update(action, list(branches)[rng.choice(len(chances), p=chances / chances.sum())])
