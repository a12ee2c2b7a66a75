from collections import Counter
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from scipy import stats

from wumpus import Action, Game, Heading, Percept, Rules, Slip, World
from wumpus.batch import GameBatch, true_states
from wumpus.board import Board

CAVE = World(pits=[(3, 1), (3, 3)], wumpus=(1, 3), gold=(2, 3))


def play(game, actions):
    names = {"F": "go_forward", "L": "turn_left", "R": "turn_right", "G": "grab", "S": "shoot", "N": "no_op"}
    return [game.step(names[letter]) for letter in actions]


@pytest.mark.parametrize(
    ("actions", "score", "outcome"),
    [
        ("FF", -1001, "death"),
        ("LFF", -1002, "death"),
        ("FLFFG", 996, "gold"),
        ("LSFFRFG", 985, "gold"),
        ("SS", -11, None),
        ("GN", -1, None),
        ("N" * 50, 0, "timeout"),
        ("N" * 45 + "FLFFG", 996, "gold"),
    ],
)
def test_scores_and_endings(actions, score, outcome):
    game = Game(CAVE)
    play(game, actions)
    assert (game.score, game.outcome, game.steps) == (score, outcome, len(actions))


def test_bump_and_scream_last_one_percept_and_the_stench_dies_with_the_wumpus():
    assert play(Game(CAVE), "LFSNLFN")[1:] == [
        Percept(stench=True),
        Percept(scream=True),
        Percept(),
        Percept(),
        Percept(bump=True),
        Percept(),
    ]


def test_a_slip_keeps_the_heading_and_can_bump():
    game = Game(CAVE, Rules(fp=0.8))
    assert game.step(Action.GO_FORWARD, slip=Slip.RIGHT).bump
    game.step(Action.GO_FORWARD, slip="left")
    assert (game.square, game.heading) == ((1, 2), Heading.EAST)


def test_slips_come_as_often_as_fp_says():
    world, rules = World([], (3, 3), (3, 3), start=(2, 2)), Rules(fp=0.6)
    squares = Counter()
    for seed in range(3000):
        game = Game(world, rules, seed)
        game.step(Action.GO_FORWARD)
        squares[game.square] += 1
    assert stats.chisquare([squares[3, 2], squares[2, 3], squares[2, 1]], [1800, 600, 600]).pvalue > 0.001


def test_random_worlds_are_uniform():
    rules = Rules(size=2, pits=2, random_start=True)
    counts = Counter(World.random(rules, seed) for seed in range(12_000))
    assert len(counts) == 4 * 4 * 3 * 3 * 4
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_seed_or_a_generator_fixes_the_world():
    assert World.random(Rules(), 5) == World.random(Rules(), np.int64(5)) != World.random(Rules(), 6)
    first, second = np.random.default_rng(1), np.random.default_rng(1)
    assert World.random(Rules(), first) == World.random(Rules(), second) != World.random(Rules(), first)


def test_reference_seeds_wrap_as_java_integers_do():
    assert World.from_reference_seed(2**31 + 3) == World.from_reference_seed(-(2**31) + 3)


def test_spellings_of_the_same_thing_are_equal():
    assert Rules(fp=1, size=(4, 4)) == Rules()
    assert World([[3, 3], [3, 1]], [1, 3], np.array([2, 3]), size=(4, 4), heading="east") == CAVE
    with pytest.raises(FrozenInstanceError):
        Rules().fp = 0.5


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Rules(fp=1.2), "fp must be"),
        (lambda: Rules(fp=float("nan")), "fp must be"),
        (lambda: Rules(fp="0.8"), "fp must be"),
        (lambda: Rules(size=1), "size"),
        (lambda: Rules(size=100_000), "size"),
        (lambda: Rules(pits=16), "pits"),
        (lambda: Rules(max_steps=0), "max_steps"),
        (lambda: Rules(random_start="false"), "random_start"),
        (lambda: World([(5, 1)], (2, 2), (2, 2)), "a pit must be"),
        (lambda: World([(2, 1), (2, 1)], (2, 2), (2, 2)), "share a square"),
        (lambda: World([], (1, 1), (2, 2)), "start square"),
        (lambda: Game(CAVE, Rules(fp=None)), "fp=None"),
        (lambda: Game(CAVE, Rules(size=5)), "4x4 but the rules are for 5x5"),
        (lambda: Game(CAVE, seed=-1), "seed"),
        (lambda: Game(CAVE).step("jump"), "'jump' is no action"),
        (lambda: Game(CAVE).step(True), "is no action"),
        (lambda: Game(CAVE).step(Action.CLIMB), "not part of the standard game"),
        (lambda: play(Game(CAVE), "FFF"), "the game is over"),
    ],
)
def test_bad_input_names_its_cause(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_the_next_slip_is_foretold_and_turning_does_not_change_it():
    world = World([], (4, 4), (4, 4), start=(2, 2))
    ends = {Slip.AHEAD: (3, 2), Slip.LEFT: (2, 3), Slip.RIGHT: (2, 1)}
    for seed in range(30):
        game = Game(world, Rules(fp=0.4), seed)
        foretold = game.next_slip
        play(game, "LR")
        assert game.next_slip == foretold
        play(game, "F")
        assert game.square == ends[foretold]


def test_a_batchs_true_states_are_its_games():
    world = World([(3, 1)], (1, 2), (2, 1), size=(3, 2), start=(3, 2), heading="west")
    batch = GameBatch(Rules(size=(3, 2), pits=1), [world], np.array([0]))
    states = true_states(batch.games, batch.caves, Board(3, 2))
    assert {name: values[0].tolist() for name, values in states.items()} == {
        "pit": [[0, 0, 1], [0, 0, 0]],
        "wumpus": [[0, 0, 0], [1, 0, 0]],
        "gold": [[0, 1, 0], [0, 0, 0]],
        "x": 3,
        "y": 2,
        "heading": Heading.WEST,
        "arrows": 1,
        "golds_held": 0,
    }


@pytest.mark.parametrize("changes", [{}, {"least_score": -7}, {"wumpus_moves": 0.5}])
def test_a_final_no_op_ends_a_game_as_waiting_step_by_step_does(changes):
    rules = Rules.classic(max_steps=30, **changes)
    worlds = [World.random(rules, seed) for seed in range(20)]
    games = np.arange(len(worlds))
    batch = GameBatch(rules, worlds, games)
    batch.step(games, np.where(games == 0, Action.TURN_LEFT, Action.NO_OP), no_op_is_final=True)
    assert batch.games["steps"][0] == 1
    step_by_step = GameBatch(rules, worlds, games)
    while len(running := step_by_step.running()):
        step_by_step.step(running, np.full(len(running), Action.NO_OP))
    assert batch.games[1:].tolist() == step_by_step.games[1:].tolist()
