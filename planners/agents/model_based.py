"""mra, the model-based reflex agent (Russell and Norvig, section 2.4): seven rules, tried in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from planners.base import default_belief
from planners.batch import BatchBeliefAgent, BatchPlanner, Memories
from planners.expectimax.general.homing import Homing
from planners.heuristics.routes import RouteFinder, RoutePrices, macro_values, route_finder
from planners.macro_actions import N_MACROS, next_action_of
from wumpus import Action, Rules
from wumpus.jit.kernels import Array
from wumpus.terms import ActionCodes


class Situations(NamedTuple):
    """Those of a batch of games. The arrays have an entry for each belief."""

    beliefs: BeliefArrays
    memories: Memories
    homing: Homing
    finders: dict[RoutePrices, RouteFinder]
    urgencies: Array
    horizons: Array  # the steps that may go into exploring


NO_MATCH = -1

Flags = Array  # [belief]

# A rule gives an action for each belief whose condition holds, and NO_MATCH for the others.
# It need look only at those that are flagged as undecided.
Rule = Callable[[Situations, Flags], ActionCodes]

_FIRST_ACTIONS = np.array([next_action_of(macro)[0] for macro in range(N_MACROS)])

# Pricing death at twenty times its cost rules out all but a negligible risk.
_SAFE_SQUARE = RoutePrices(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, discount=0.9)
_SAFE_SHOT = RoutePrices(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, discount=0.97)
_RISKY_SQUARE = RoutePrices(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, discount=0.9)
_ANY_SQUARE = _RISKY_SQUARE._replace(death=0.0)


def _grab(now: Situations, undecided: Flags) -> ActionCodes:
    return np.where(now.beliefs.are_on_gold(), Action.GRAB, NO_MATCH)


def _carry_home(now: Situations, undecided: Flags) -> ActionCodes:
    return _stop(now, undecided & now.beliefs.have_seen_gold())


def _explore(now: Situations, undecided: Flags) -> ActionCodes:
    return _start_route(now, undecided, _SAFE_SQUARE, at_least=20)


def _shoot(now: Situations, undecided: Flags) -> ActionCodes:
    has_target = (now.beliefs.shared("arrows") > 0) & now.beliefs.shared("wumpus_alive")
    return _start_route(now, undecided & has_target, _SAFE_SHOT, at_least=250)


def _take_a_risk(now: Situations, undecided: Flags) -> ActionCodes:
    has_gold_to_lose = (now.beliefs.shared("golds_held") > 0) & now.homing.model.rules.wins_by_climbing
    return _start_route(now, undecided & ~has_gold_to_lose, _RISKY_SQUARE, at_least=25)


def _take_the_least_risk(now: Situations, undecided: Flags) -> ActionCodes:
    rules = now.homing.model.rules
    is_trapped = rules.rewards.no_op < 0 and not (rules.may_climb and rules.may_leave_without_gold)
    has_no_gold = now.beliefs.shared("golds_held") == 0
    return _start_route(now, undecided & has_no_gold & is_trapped, _ANY_SQUARE, at_least=25)


def _stop(now: Situations, undecided: Flags) -> ActionCodes:
    actions = np.full(len(undecided), NO_MATCH)
    now.memories["leaving"] |= undecided
    for i in undecided.nonzero()[0].tolist():
        components, steps = now.beliefs.at(i), now.beliefs.steps_left
        actions[i] = now.homing.leave(components, steps, float(now.urgencies[i]), now.memories[i])
    return actions


RULES: dict[str, Rule] = {
    "grab": _grab,
    "carry the gold home": _carry_home,
    "explore a safe square": _explore,
    "shoot": _shoot,
    "take a worthwhile risk": _take_a_risk,
    "take the least risk": _take_the_least_risk,
    "stop": _stop,
}


def _start_route(now: Situations, undecided: Flags, prices: RoutePrices, at_least: float) -> ActionCodes:
    """The first action of the best route at these prices, if that route is worth enough."""
    actions = np.full(len(undecided), NO_MATCH)
    if len(chosen := (undecided & (now.horizons > 1)).nonzero()[0]):
        values = macro_values(
            now.finders[prices], now.beliefs.components, now.beliefs.offsets, chosen, now.horizons
        )
        actions[chosen] = np.where(
            values.max(axis=1) >= at_least, _FIRST_ACTIONS[values.argmax(axis=1)], NO_MATCH
        )
    return actions


class ConditionActionPlanner(BatchPlanner):
    """Applies the first of RULES whose condition holds. `last_rule` is the name of the one that fired."""

    def __init__(self, prior: WumpusBelief) -> None:
        self._prior, self._homing = prior, Homing(prior)
        self._finders = {
            prices: route_finder(prior.model, prior.components.dtype, prices)
            for prices in (_SAFE_SQUARE, _SAFE_SHOT, _RISKY_SQUARE, _ANY_SQUARE)
        }
        self.reset()

    def reset(self) -> None:
        super().reset()
        self.last_rule: str | None = None

    def twin(self) -> ConditionActionPlanner:
        return ConditionActionPlanner(self._prior)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        now, undecided = self._situations(beliefs, memories), np.ones(len(memories), np.bool_)
        for name, rule in RULES.items():
            self.last_rule, actions = name, rule(now, undecided)
            fired = undecided & (actions != NO_MATCH)
            memories["action"][fired] = actions[fired]
            undecided ^= fired
            if not undecided.any():
                break

    def _situations(self, beliefs: BeliefArrays, memories: Memories) -> Situations:
        homing, urgencies = self._homing, np.ones(len(memories))
        horizons = np.where(memories["leaving"], 0, beliefs.steps_left)
        for i, components in enumerate(beliefs.each() if homing.must_climb else ()):
            urgencies[i] = homing.urgency(components, memories[i])
            horizons[i] = (
                homing.horizon(components, beliefs.steps_left) if horizons[i] and urgencies[i] <= 1 else 0
            )
        return Situations(beliefs, memories, homing, self._finders, urgencies, horizons)


def model_based_agent(rules: Rules | None, seed: int | None) -> BatchBeliefAgent:
    prior = default_belief(rules)
    return BatchBeliefAgent(prior, ConditionActionPlanner(prior))
