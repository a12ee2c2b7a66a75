from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from wumpus import Action, Game, Percept, Rules, World

TEXTBOOK = World(pits=[(3, 1), (3, 3), (4, 4)], wumpus=(1, 3), gold=(2, 3))
ACTIONS = dict(zip("FLRGSNDC", Action, strict=True))


def played(letters, rules=None):
    game = Game(TEXTBOOK, rules or Rules.classic())
    for letter in letters:
        game.step(ACTIONS[letter])
    return game


@pytest.mark.parametrize(
    ("letters", "score", "outcome"),
    [
        ("C", -1, "climbed"),
        ("NGD", -3, None),
        ("FC", -2, None),
        ("SS", -12, None),
        ("FF", -1002, "death"),
        ("FLFFG", -5, None),
        ("FLFFGLLFFRFC", 988, "gold"),
        ("FLFFGLLFFRFDC", -13, "climbed"),
        ("FLFFGLLFFRFDGC", 986, "gold"),
    ],
)
def test_scores_and_endings(letters, score, outcome):
    assert (played(letters).score, played(letters).outcome) == (score, outcome)


def test_holding_the_gold_at_the_step_limit_earns_nothing():
    game = played("FLFFG", Rules.classic(max_steps=5))
    assert (game.score, game.outcome, game.has_gold) == (-5, "timeout", True)


def test_the_gold_glitters_only_where_it_lies():
    assert [played(plan).percept.glitter for plan in ("FLFF", "FLFFG", "FLFFGLLFD")] == [True, False, True]
    assert [played(plan).gold for plan in ("", "FLFFG", "FLFFGLLFD")] == [(2, 3), None, (2, 2)]


def test_a_dead_wumpus_is_harmless_and_still_smells():
    assert played("LFS").percept == Percept(stench=True, scream=True)
    game = played("LFSF")
    assert (game.square, game.outcome, game.percept) == ((1, 3), None, Percept(stench=True))


def test_worlds_are_dealt_as_the_rules_say():
    rules = Rules.classic((3, 2), pit_probability=0.3, random_start=True)
    worlds = [World.random(rules, seed) for seed in range(6000)]
    assert all(world.gold != world.start for world in worlds)
    counts = np.bincount([len(world.pits) for world in worlds], minlength=6)
    assert stats.chisquare(counts, 6000 * stats.binom.pmf(range(6), 5, 0.3)).pvalue > 0.001
    pairs = np.unique([(*world.start, *world.gold) for world in worlds], axis=0, return_counts=True)[1]
    assert len(pairs) == 30
    assert stats.chisquare(pairs).pvalue > 0.001


def test_either_game_takes_a_count_or_a_probability():
    assert (Rules.classic().pits, Rules.classic().pit_probability, Rules.classic().max_steps) == (
        None,
        0.2,
        1000,
    )
    assert len(World.random(Rules.classic(pits=7), 0).pits) == 7
    assert len(World.random(Rules(pit_probability=1), 0).pits) == 15
    assert replace(Rules.classic(5), fp=None) == Rules.classic(5, None)
    for attempt in lambda: Rules(pits=2, pit_probability=0.1), lambda: Rules.classic(pit_probability=2):
        with pytest.raises(ValueError, match=r"pit.probability"):
            attempt()
