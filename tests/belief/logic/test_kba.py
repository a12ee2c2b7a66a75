"""The knowledge-based agent."""

import pytest

from planners import make_agent
from tests.belief.logic.proofs import check_proof
from wumpus import Action, Game, Rules, World

pytest.importorskip("pysat")


def play(world, rules):
    """The finished game, and the first letter of the last word of each action's name."""
    game, agent, letters = Game(world, rules), make_agent("kba", rules), ""
    while game.outcome is None:
        action = agent.process(game.percept)
        letters += action.name.split("_")[-1][0]
        game.step(action)
    return game, letters


@pytest.mark.parametrize("game", ["standard", "classic", "uci", "hcmus"])
def test_kba_never_dies_and_proves_each_step(game):
    outcomes = set()
    for seed in range(12 if game == "hcmus" else 40):
        played = Game(World.random(Rules.named(game), seed), Rules.named(game))
        agent = make_agent("kba", played.rules)
        while played.outcome is None:
            action = agent.process(played.percept)
            if seed < 4 and played.steps < 25:
                if action == Action.GO_FORWARD:
                    check_proof(agent.proof())
                else:
                    assert agent.proof() is None
            played.step(action)
        outcomes.add(played.outcome)
    assert "gold" in outcomes and "death" not in outcomes


def test_it_goes_round_walls_without_a_bump_and_refuses_noise_and_a_moving_wumpus():
    walls = [((1, 1), (2, 1)), ((1, 2), (2, 2)), ((2, 3), (3, 3)), ((3, 1), (3, 2))]
    rules = Rules.classic(pit_probability=0.1, walls=walls)
    outcomes = []
    for seed in range(40):
        game, agent = Game(World.random(rules, seed), rules), make_agent("kba", rules)
        while game.outcome is None:
            assert not game.step(agent.process(game.percept)).bump
        outcomes.append(game.outcome)
    assert set(outcomes) == {"gold", "climbed"}
    for name in "sensor_noise", "wumpus_moves":
        with pytest.raises(ValueError, match=f"kba does not cover the rule {name}="):
            make_agent("kba", Rules(**{name: 0.1}))


def test_kba_shoots_its_way_to_the_gold():
    game = Game(World([(3, 1)], (1, 3), (1, 3), size=(3, 3)), Rules.classic(size=3))
    agent = make_agent("kba", game.rules, proofs=True)
    while game.outcome is None:
        game.step(agent.process(game.percept))
    assert game.outcome == "gold" and not game.wumpus_alive
    assert any(
        "killed the first wumpus" in line for proof in agent.trial_notes["proofs"].values() for line in proof
    )


def test_with_no_safe_square_left_it_goes_home_or_else_waits():
    world = World([(3, 1), (1, 3)], (4, 4), (3, 3))
    game, actions = play(world, Rules.classic())
    assert (game.outcome, actions) == ("climbed", "FLLFRFLLFC")
    game, actions = play(world, Rules(max_steps=10))
    assert (game.outcome, actions) == ("timeout", "FLLFRFOOOO")


def test_it_stops_exploring_in_time_to_bring_a_gold_home():
    world = World([], wumpuses=[], golds=[(2, 1), (4, 4)])
    for max_steps, golds in (14, 1), (200, 2):
        game, _ = play(world, Rules.classic(pit_probability=0, wumpuses=0, golds=2, max_steps=max_steps))
        assert (game.outcome, game.golds_held) == ("gold", golds)


def test_it_takes_a_gold_that_lies_on_the_exit():
    rules = Rules.classic(size=3, pit_probability=0, wumpuses=0, golds=2, exit=(2, 2), max_steps=11)
    game, actions = play(World([], wumpuses=[], golds=[(2, 2), (3, 2)], size=3), rules)
    assert (game.golds_held, actions[-3:]) == (2, "FGC")


def test_it_shoots_at_a_proved_wumpus_before_a_nearer_possible_one():
    world = World([], wumpuses=[(2, 3), (2, 5), (4, 2)], gold=(3, 3), size=5)
    game, _ = play(world, Rules.classic(size=5, pit_probability=0, wumpuses=3, max_steps=80))
    assert game.wumpuses == ((2, 5), (4, 2))


def test_it_bumps_into_each_hidden_wall_only_once():
    rules = Rules.named("uci", size=4)
    game = Game(World([], (4, 4), (4, 4)), rules)
    agent, n_bumps = make_agent("kba", rules), 0
    while game.outcome is None:
        n_bumps += game.step(agent.process(game.percept)).bump
    assert (game.outcome, n_bumps) == ("gold", 2)
