"""sra, the simple reflex agent (Russell and Norvig, section 2.4), and the random baseline.

Neither has any memory. Each is a table of condition-action rules on the current percept, in which the first
rule whose condition holds decides. A rule chooses among its actions at random, since a deterministic reflex
agent would be caught in loops. The random agent's table is one rule that may choose anything.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from planners.base import GameSeeds
from wumpus import Action, Percept, Rules
from wumpus.jit.kernels import Array, kernel
from wumpus.rules import checked_rules
from wumpus.support.progress import Progress
from wumpus.support.random_streams import uniform
from wumpus.terms import PERCEPTS, ActionCodes, Indices, PerceptCodes, Seeds, percept_code

FORWARD = Action.GO_FORWARD
LEFT = Action.TURN_LEFT
GRAB = Action.GRAB
SHOOT = Action.SHOOT
WAIT = Action.NO_OP
CLIMB = Action.CLIMB

Thresholds = Array  # [percept, action]: the probability of this action or an earlier one


class Reflex(NamedTuple):
    """A condition-action rule, which chooses among actions in proportion to their odds."""

    name: str
    condition: Callable[[Percept], bool]
    odds: Mapping[Action, float]


# The odds of these two tables are rounded from a numerical search, benchmarks/tune_reflexes.py.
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
LITTLE_SLIP_FROM = 0.9  # the lowest fp for the first table

# The agent knows neither whether it holds the gold nor where home is, so it tries the exit now and then.
MUST_CLIMB = (
    Reflex("grab the gold", lambda felt: felt.glitter, {GRAB: 1}),
    Reflex(
        "get out of danger", lambda felt: felt.breeze or felt.stench, {CLIMB: 0.95, LEFT: 0.04, FORWARD: 0.01}
    ),
    Reflex("try the exit at a wall, or turn", lambda felt: felt.bump, {CLIMB: 0.5, LEFT: 0.5}),
    Reflex("try the exit, or walk on", lambda felt: True, {CLIMB: 0.9, FORWARD: 0.1}),
)


def simple_reflex_agent(rules: Rules | None, seed: int | None) -> ReflexAgent:
    """Build sra, with the table of reflexes that suits the rules."""
    rules = checked_rules(rules)
    if rules.wins_by_climbing:
        return ReflexAgent(rules, MUST_CLIMB, seed)
    if rules.fp is not None and rules.fp >= LITTLE_SLIP_FROM:
        return ReflexAgent(rules, LITTLE_SLIP, seed)
    return ReflexAgent(rules, MUCH_SLIP, seed)


def random_agent(rules: Rules | None, seed: int | None) -> ReflexAgent:
    """Build the agent for which each action that the rules allow is equally likely."""
    rules = checked_rules(rules)
    anything = Reflex("anything", lambda felt: True, dict.fromkeys(rules.actions, 1))
    return ReflexAgent(rules, [anything], seed)


class ReflexAgent:
    """Acts on the current percept alone, by a table of reflexes. It can play many games in lockstep."""

    batch_size = 20_000

    def __init__(self, rules: Rules, reflexes: Sequence[Reflex], seed: int | None) -> None:
        self.rules = rules
        self.reflexes = reflexes
        self._thresholds = _thresholds_of(reflexes)
        self._seeds = GameSeeds(seed)
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._seed = self._seeds.next_seed(rng)
        self._n_draws = 0

    def process(self, percept: Percept) -> Action:
        self._n_draws += 1
        return Action(_react(self._thresholds, percept_code(percept), self._seed, self._n_draws))

    def prepare(self, workers: int, progress: Progress) -> None:
        """Do nothing: a table of reflexes needs no work before the first decision."""

    def new_batch(self, agent_seeds: Seeds) -> _ReflexBatch:
        return _ReflexBatch(self._thresholds, agent_seeds)


class _ReflexBatch:
    """A reflex agent in each of many games, with a seed for each."""

    no_op_is_final = False

    def __init__(self, thresholds: Thresholds, seeds: Seeds) -> None:
        self._thresholds = thresholds
        self._seeds = seeds
        self._n_draws = 0

    def process(self, games: Indices, percepts: PerceptCodes) -> ActionCodes:
        self._n_draws += 1
        actions = np.empty(len(games), np.int64)
        _react_each(self._thresholds, percepts, self._seeds[games], self._n_draws, actions)
        return actions

    def is_crowded(self) -> bool:
        return False

    def split(self, games: Indices) -> tuple[Array, _ReflexBatch]:
        return np.arange(len(games)) >= len(games) / 2, copy.copy(self)


def _thresholds_of(reflexes: Sequence[Reflex]) -> Thresholds:
    """Apply the reflexes to each of the 32 percepts in advance, so that a kernel can act on them."""
    odds = []
    for percept in PERCEPTS:
        first_match = next(reflex for reflex in reflexes if reflex.condition(percept))
        odds.append([first_match.odds.get(action, 0) for action in Action])
    totals = np.cumsum(odds, axis=1)
    return totals / totals[:, -1:]


@kernel
def _react(thresholds: Thresholds, percept: int, seed: int, n_draws: int) -> int:
    """Return the action that this draw of the seed's stream picks for the percept."""
    u = uniform(seed, n_draws)
    action = 0
    while u >= thresholds[percept, action]:
        action += 1
    return action


@kernel
def _react_each(
    thresholds: Thresholds, percepts: PerceptCodes, seeds: Seeds, n_draws: int, actions: ActionCodes
) -> None:
    for i, percept in enumerate(percepts):
        actions[i] = _react(thresholds, percept, seeds[i], n_draws)
