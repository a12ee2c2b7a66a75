"""The agents with no memory: sra, and random."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from planners._dice import Dice
from wumpus import Action, Percept, Rules
from wumpus._dice import uniform
from wumpus._jit import Array, kernel
from wumpus._rules import checked_rules, is_classic
from wumpus._terms import PERCEPTS, percept_code
from wumpus._work import Progress

FORWARD, LEFT, RIGHT, GRAB, SHOOT, WAIT, _, CLIMB = Action


class Reflex(NamedTuple):
    name: str
    condition: Callable[[Percept], bool]
    odds: Mapping[Action, float]


# The first rule whose condition holds decides. The odds are rounded from a numerical search.
SURE_FOOTED = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex("freeze in a breeze", lambda felt: felt.breeze, {WAIT: 1}),
    Reflex("shoot into a stench, then dare it", lambda felt: felt.stench, {SHOOT: 0.95, FORWARD: 0.05}),
    Reflex("turn from a wall", lambda felt: felt.bump, {LEFT: 1}),
    Reflex("walk on", lambda felt: True, {FORWARD: 1}),
)
SLIPPERY = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex("freeze in a breeze", lambda felt: felt.breeze, {WAIT: 1}),
    Reflex("shoot into a stench, and stay", lambda felt: felt.stench, {SHOOT: 0.1, WAIT: 0.9}),
    Reflex("turn from a wall, or slide along it", lambda felt: felt.bump, {LEFT: 0.4, FORWARD: 0.6}),
    Reflex("walk on", lambda felt: True, {FORWARD: 1}),
)
SURE_FOOTED_FROM = 0.9
# It knows neither whether it holds the gold nor where home is, so it tries the exit now and then.
CLASSIC = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex(
        "get out of danger", lambda felt: felt.breeze or felt.stench, {CLIMB: 0.95, LEFT: 0.04, FORWARD: 0.01}
    ),
    Reflex("try the exit at a wall, or turn", lambda felt: felt.bump, {CLIMB: 0.5, LEFT: 0.5}),
    Reflex("try the exit, or walk on", lambda felt: True, {CLIMB: 0.9, FORWARD: 0.1}),
)


class ReflexAgent:
    """Acts on the current percept alone, by a table of condition-action rules."""

    _batch_size = 20_000

    def __init__(self, rules: Rules, reflexes: Sequence[Reflex], seed: int | None) -> None:
        self.rules = rules
        self.reflexes = reflexes
        fired = (next(rule for rule in reflexes if rule.condition(percept)) for percept in PERCEPTS)
        totals = np.cumsum([[rule.odds.get(action, 0) for action in Action] for rule in fired], axis=1)
        self._thresholds = totals / totals[:, -1:]  # [percept, action]
        self._dice = Dice(seed)
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._seed, self._rolls = self._dice.next_seed(rng), 0

    def process(self, percept: Percept) -> Action:
        self._rolls += 1
        return Action(_react(self._thresholds, percept_code(percept), self._seed, self._rolls))

    def _prepare(self, workers: int, progress: Progress) -> None:
        """There is nothing to work out."""

    def _team(self, dice_seeds: Array) -> _ReflexTeam:
        return _ReflexTeam(self._thresholds, dice_seeds)


def simple_reflex_agent(rules: Rules | None, seed: int | None) -> ReflexAgent:
    rules = checked_rules(rules)
    if is_classic(rules):
        return ReflexAgent(rules, CLASSIC, seed)
    return ReflexAgent(rules, SURE_FOOTED if (rules.fp or 0) >= SURE_FOOTED_FROM else SLIPPERY, seed)


def random_agent(rules: Rules | None, seed: int | None) -> ReflexAgent:
    rules = checked_rules(rules)
    return ReflexAgent(rules, [Reflex("anything", lambda felt: True, dict.fromkeys(rules.actions, 1))], seed)


class _ReflexTeam:
    def __init__(self, thresholds: Array, seeds: Array) -> None:
        self._thresholds, self._seeds, self._rolls = thresholds, seeds, 0

    def process(self, games: Array, percepts: Array) -> Array:
        self._rolls += 1
        actions = np.empty(len(games), np.int64)
        _react_each(self._thresholds, percepts, self._seeds[games], self._rolls, actions)
        return actions


@kernel
def _react(thresholds: Array, percept: int, seed: int, n_rolls: int) -> int:
    roll, action = uniform(seed, n_rolls), 0
    while roll >= thresholds[percept, action]:
        action += 1
    return action


@kernel
def _react_each(thresholds: Array, percepts: Array, seeds: Array, n_rolls: int, actions: Array) -> None:
    for i, percept in enumerate(percepts):
        actions[i] = _react(thresholds, percept, seeds[i], n_rolls)
