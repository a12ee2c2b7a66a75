"""The rules that a trial draws, and whether those that its agent is told are a true prior for it."""

from collections import Counter

import pytest

from wumpus import Game, Model, Rules, World
from wumpus.board import Board
from wumpus.trial_rules import all_settled, as_told, check_hidden_size, drawn, world_settings

TINY = Rules(size=None, sizes={"2x2": 3, "3x2": 1, "2x3": 2}, hide_size=True, start="anywhere", pits=1)


def test_a_drawn_start_rules_out_the_hidden_sizes_that_lack_it():
    rules = Rules.named("uci", start="anywhere")
    for settled in all_settled(rules):
        possible = {board for board in rules.boards if board.holds(*settled.start)}
        assert set(as_told(settled).boards) == possible >= {settled.board}


def test_the_told_weights_are_the_chances_of_the_sizes_given_the_start():
    n_trials = Counter(drawn(TINY, seed) for seed in range(30_000))
    assert set(n_trials) == set(all_settled(TINY))
    for settled, n in n_trials.items():
        n_with_that_start = sum(count for other, count in n_trials.items() if other.start == settled.start)
        weights = as_told(settled).boards
        assert n / n_with_that_start == pytest.approx(
            weights[settled.board] / sum(weights.values()), abs=0.025
        )
    corner = next(settled for settled in n_trials if settled.start == (1, 1))
    assert as_told(corner).boards == {Board(2, 2): 9, Board(3, 2): 2, Board(2, 3): 4}


def test_the_weights_of_many_sizes_stay_within_their_limit():
    rules = Rules(size=None, sizes="2..20", hide_size=True, start="anywhere")
    weights = drawn(rules, 0).replace(size=None, start=(1, 1)).boards
    assert weights[Board(2, 2)] / weights[Board(19, 17)] == pytest.approx(19 * 17 / 4)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"size": (3, 2)},
        {"size": (3, 2), "start": (3, 1)},
        {"size": (2, 3), "start": (1, 1), "may_climb": True, "exit": (1, 3)},
        {"size": (2, 3), "start": (1, 1), "pits": 4},
        {"size": (3, 2), "wumpuses": 4, "pits": 0},
        {"size": (3, 2), "pits": 3, "apart": ["pit-wumpus"]},
    ],
    ids=str,
)
def test_the_told_rules_allow_every_world_that_is_played(changes):
    rules = TINY.replace(**changes)
    priors = {}
    for seed in range(40):
        game = Game(World.random(rules, seed), rules)
        model = Model(as_told(game.rules))
        if model.rules not in priors:
            priors[model.rules] = model.initial()
        assert model.rules.size is None
        assert priors[model.rules][model.start(game.world)] > 0


def test_rules_that_fit_every_hidden_size_are_told_as_they_are():
    assert as_told(Rules.named("holder"), hide_fp=True) == Rules.named("holder", size=None, fp=None)
    assert as_told(Rules(fp=0.8)) == Rules(fp=0.8)
    on_the_smallest = drawn(Rules.named("uci", size=4, start="anywhere"), 1)
    assert as_told(on_the_smallest).boards == Rules.named("uci").boards


def test_rules_that_fit_no_hidden_size_are_refused_by_name():
    with pytest.raises(ValueError, match=r"none of the sizes .* start = \[9, 9\] .* hide_size"):
        as_told(Rules.named("uci", size=9, start=(9, 9)))


def test_a_size_that_the_agent_would_rule_out_is_refused_by_name():
    with pytest.raises(ValueError, match=r"3x3 is not among the sizes .* hide_size"):
        check_hidden_size(Rules.named("uci", size=3))
    for settings in {}, {"size": (5, 7)}, {"size": 3, "hide_size": False}:
        check_hidden_size(Rules.named("uci", **settings))


def test_only_the_settings_that_decide_the_world_tell_worlds_apart():
    assert world_settings(Rules(fp=0.5, arrows=3, sizes="2..5")) == world_settings(Rules())
    assert world_settings(Rules(gold_may_be_on_start=False)) != world_settings(Rules())
