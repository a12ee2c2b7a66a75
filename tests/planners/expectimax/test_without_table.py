"""uba's deterministic and general searches, against known optima and positions."""

import copy
from dataclasses import replace

import pytest

from belief import WumpusBelief
from experiments import compare, run_trials
from planners import make_agent
from planners.expectimax.deterministic.planner import DeterministicPlanner
from tests.histories import follow
from tests.oracle import FAR, all_worlds
from wumpus import Action, Game, Percept, Rules, World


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
        (Rules.named("toronto"), 6000),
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
