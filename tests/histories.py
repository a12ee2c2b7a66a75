"""Random play for the tests."""

import copy

import numpy as np

from wumpus import Action, Game, World

_WANDERING = [Action.GO_FORWARD] * 9 + [Action.TURN_LEFT, Action.TURN_RIGHT] * 2 + list(Action)[3:6]
_CLIMBING = [Action.RELEASE, Action.CLIMB, Action.CLIMB]


def random_history(rules, seed, steps=None):
    """The first percept and the (action, percept) pairs of a wanderer that never dies and never wins."""
    rng = np.random.default_rng(seed)
    game = Game(World.random(rules, rng), rules, rng)
    first, history = game.percept, []
    actions = _WANDERING + _CLIMBING if rules.may_climb else _WANDERING
    while len(history) < (rules.max_steps if steps is None else steps):
        action = actions[rng.integers(len(actions))]
        if rules.may_climb and game.percept.glitter and rng.random() < 0.5:
            action = Action.GRAB
        elif rules.may_climb and game.has_gold and rng.random() < 0.3:
            action = Action.RELEASE
        if seed % 2 and game.has_arrow:  # a shot at random seldom hits, so odd seeds wait for one that does
            trial = copy.deepcopy(game)
            if trial.step(Action.SHOOT).scream and trial.outcome != "gold":
                action = Action.SHOOT
            elif action == Action.SHOOT:
                continue
        attempt = copy.deepcopy(game)
        percept = attempt.step(action)
        if attempt.outcome == "timeout" and attempt.steps < rules.max_steps:
            break  # at the least score
        if attempt.outcome in (None, "timeout"):
            game = attempt
            history.append((action, percept))
    return first, history


def follow(first, history, *filters):
    """Give each filter the first percept and then the history."""
    for belief in filters:
        belief.observe(first)
        for action, percept in history:
            belief.update(action, percept)
