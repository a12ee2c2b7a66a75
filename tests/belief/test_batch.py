"""The beliefs of many games at once."""

import numpy as np
import pytest

from belief import ImpossiblePercept, WumpusBelief
from belief.batch import BeliefBatch
from tests.histories import follow, random_history
from wumpus import Action, Game, Rules, World
from wumpus.terms import BUMP, percept_code

RULES = Rules(fp=0.5)


def batch_after(histories):
    batch = BeliefBatch(WumpusBelief(RULES), len(histories))
    for steps in zip(*([(Action.NO_OP, first), *history] for first, history in histories), strict=True):
        actions, percepts = np.array([(action, percept_code(percept)) for action, percept in steps]).T
        batch.update(np.arange(len(histories)), actions, percepts)
    return batch


def test_games_with_one_history_share_the_belief_that_a_single_game_would_have():
    histories = [random_history(RULES, seed, steps=6) for seed in (0, 1, 0, 2)]
    batch = batch_after(histories)
    assert len(batch) == 3
    for history, index in zip(histories, batch.belief_of, strict=True):
        alone = WumpusBelief(RULES)
        follow(*history, alone)
        assert batch.arrays(44).at(index).tolist() == alone.components.tolist()


def test_an_exact_batch_refuses_an_impossible_percept():
    with pytest.raises(ImpossiblePercept):
        BeliefBatch(WumpusBelief(RULES), 1).update(*np.array([[0], [Action.NO_OP], [BUMP]]))


def test_resampling_thins_only_large_beliefs_and_keeps_each_square_likely_on_average():
    histories = [random_history(RULES, seed, steps=12) for seed in range(6)]
    exact = batch_after(histories).arrays(38)
    sizes = np.diff(exact.offsets)
    most = int(np.median(sizes))
    assert sizes.min() <= most < sizes.max()
    rng = np.random.default_rng(0)
    squares = []
    for _ in range(200):
        batch = batch_after(histories)
        assert batch.resample(most, rng)
        squares.append(batch.arrays(38).posteriors("square", 16))
        new_sizes = np.diff(batch.offsets)
        assert np.where(sizes > most, new_sizes <= most // 2, new_sizes == sizes).all()
    assert np.mean(squares, axis=0) == pytest.approx(exact.posteriors("square", 16), abs=0.04)
    assert not batch.resample(most, rng)


def test_under_a_least_score_a_batch_keeps_the_scores_of_its_games():
    rules = Rules.classic(pit_probability=0, wumpuses=0, least_score=-100, rewards={"bump": -5})
    plans = [
        [Action.SHOOT, Action.GO_FORWARD, Action.NO_OP],
        [Action.TURN_RIGHT, Action.GO_FORWARD, Action.SHOOT],
    ]
    games = [Game(World([], gold=(4, 4), wumpuses=[]), rules) for _ in plans]
    batch, both = BeliefBatch(WumpusBelief(rules), 2), np.arange(2)
    batch.update(both, np.full(2, Action.NO_OP), np.array([percept_code(game.percept) for game in games]))
    for actions in zip(*plans, strict=True):
        percepts = [percept_code(game.step(action)) for game, action in zip(games, actions, strict=True)]
        batch.update(both, np.array(actions), np.array(percepts))
    assert batch.arrays(997).scores[batch.belief_of].tolist() == [-13, -17] == [game.score for game in games]


def test_beliefs_that_are_kept_survive_later_updates():
    batch = BeliefBatch(WumpusBelief(RULES), 1)
    kept = []
    for action in Action.NO_OP, *[Action.TURN_LEFT] * 3:
        batch.update(*np.array([[0], [action], [0]]))
        kept.append(batch.components["heading"][:1])
    assert len({heading.item() for heading in kept}) == 4


@pytest.mark.parametrize(
    ("action", "percept"), [(-1, 0), (len(Action), 0), (Action.NO_OP, -1), (Action.NO_OP, 32)]
)
def test_an_action_or_a_percept_out_of_range_is_refused(action, percept):
    with pytest.raises(ValueError, match="out of range"):
        BeliefBatch(WumpusBelief(RULES), 1).update(*np.array([[0], [action], [percept]]))
