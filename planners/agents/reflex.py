"""The agents with no memory: sra, the simple reflex agent (Russell and Norvig, section 2.4), and random."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from planners.seeds import TrialSeeds
from wumpus import Action, Percept, Rules
from wumpus.jit.kernels import Array, kernel
from wumpus.rules import checked_rules
from wumpus.support.progress import Progress
from wumpus.support.random_streams import uniform
from wumpus.terms import PERCEPTS, ActionCodes, Indices, PerceptCodes, Seeds, percept_code

FORWARD, LEFT, RIGHT, GRAB, SHOOT, WAIT, _, CLIMB = Action

Thresholds = Array  # [percept, action]: the cumulative odds


class Reflex(NamedTuple):
    name: str
    condition: Callable[[Percept], bool]
    odds: Mapping[Action, float]


# The first rule whose condition holds decides. The odds are rounded from a numerical search.
LITTLE_SLIP = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex("wait in a breeze", lambda felt: felt.breeze, {WAIT: 1}),
    Reflex("shoot into a stench, then step into it", lambda felt: felt.stench, {SHOOT: 0.95, FORWARD: 0.05}),
    Reflex("turn from a wall", lambda felt: felt.bump, {LEFT: 1}),
    Reflex("walk on", lambda felt: True, {FORWARD: 1}),
)
MUCH_SLIP = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex("wait in a breeze", lambda felt: felt.breeze, {WAIT: 1}),
    Reflex("shoot into a stench, and stay", lambda felt: felt.stench, {SHOOT: 0.1, WAIT: 0.9}),
    Reflex("turn from a wall, or slide along it", lambda felt: felt.bump, {LEFT: 0.4, FORWARD: 0.6}),
    Reflex("walk on", lambda felt: True, {FORWARD: 1}),
)
LITTLE_SLIP_FROM = 0.9
# It knows neither whether it holds the gold nor where home is, so it tries the exit now and then.
MUST_CLIMB = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex(
        "get out of danger", lambda felt: felt.breeze or felt.stench, {CLIMB: 0.95, LEFT: 0.04, FORWARD: 0.01}
    ),
    Reflex("try the exit at a wall, or turn", lambda felt: felt.bump, {CLIMB: 0.5, LEFT: 0.5}),
    Reflex("try the exit, or walk on", lambda felt: True, {CLIMB: 0.9, FORWARD: 0.1}),
)


class ReflexAgent:
    """Acts on the current percept alone, by a table of condition-action rules."""

    batch_size = 20_000

    def __init__(self, rules: Rules, reflexes: Sequence[Reflex], seed: int | None) -> None:
        self.rules = rules
        self.reflexes = reflexes
        fired = (next(rule for rule in reflexes if rule.condition(percept)) for percept in PERCEPTS)
        totals = np.cumsum([[rule.odds.get(action, 0) for action in Action] for rule in fired], axis=1)
        self._thresholds = totals / totals[:, -1:]  # [percept, action]
        self._seeds = TrialSeeds(seed)
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._seed, self._n_draws = self._seeds.next_seed(rng), 0

    def process(self, percept: Percept) -> Action:
        self._n_draws += 1
        return Action(_react(self._thresholds, percept_code(percept), self._seed, self._n_draws))

    def prepare(self, workers: int, progress: Progress) -> None:
        """There is nothing to work out."""

    def new_batch(self, agent_seeds: Seeds) -> _ReflexBatch:
        return _ReflexBatch(self._thresholds, agent_seeds)


def simple_reflex_agent(rules: Rules | None, seed: int | None) -> ReflexAgent:
    rules = checked_rules(rules)
    if rules.mechanics.wins_by_climbing:
        return ReflexAgent(rules, MUST_CLIMB, seed)
    return ReflexAgent(rules, LITTLE_SLIP if (rules.fp or 0) >= LITTLE_SLIP_FROM else MUCH_SLIP, seed)


def random_agent(rules: Rules | None, seed: int | None) -> ReflexAgent:
    rules = checked_rules(rules)
    return ReflexAgent(rules, [Reflex("anything", lambda felt: True, dict.fromkeys(rules.actions, 1))], seed)


class _ReflexBatch:
    def __init__(self, thresholds: Thresholds, seeds: Seeds) -> None:
        self._thresholds, self._seeds, self._n_draws = thresholds, seeds, 0

    def process(self, games: Indices, percepts: PerceptCodes) -> Array:
        self._n_draws += 1
        actions = np.empty(len(games), np.int64)
        _react_each(self._thresholds, percepts, self._seeds[games], self._n_draws, actions)
        return actions


@kernel
def _react(thresholds: Thresholds, percept: int, seed: int, n_draws: int) -> int:
    u, action = uniform(seed, n_draws), 0
    while u >= thresholds[percept, action]:
        action += 1
    return action


@kernel
def _react_each(
    thresholds: Thresholds, percepts: PerceptCodes, seeds: Seeds, n_draws: int, actions: ActionCodes
) -> None:
    for i, percept in enumerate(percepts):
        actions[i] = _react(thresholds, percept, seeds[i], n_draws)
