"""mra, the model-based reflex agent (Russell and Norvig, section 2.4): seven rules, tried in order.

Its model of the world is its belief. The first condition-action rule whose condition holds for that belief
decides. Four of the rules ask the same question at different prices: is there a route, on the map as it is
known now, that is worth enough? No future percept is considered, except on the way home.

Each rule is applied to all the beliefs of a batch at once.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from planners.agents.model_based.homing import Homing
from planners.agents.model_based.routes import RouteFinder, RoutePrices, macro_values, route_finder
from planners.base import default_belief
from planners.batch import MEMORY_FIELDS, BatchBeliefAgent, BatchPlanner, Memories
from planners.expectimax.base import PerThread
from planners.macro_actions import N_MACROS, next_action_of
from wumpus import Action, Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.jit.kernels import Array
from wumpus.terms import ActionCodes

COVERAGE = Coverage("mra", BASIC_SETTINGS | {"walls"}, "uba plays under any rules")

NO_MATCH = -1

# Pricing death at twenty times its cost rules out all but a negligible risk.
_SAFE_SQUARE = RoutePrices(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, discount=0.9)
_SAFE_SHOT = RoutePrices(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, discount=0.97)
_RISKY_SQUARE = RoutePrices(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, discount=0.9)
_ANY_SQUARE = _RISKY_SQUARE._replace(death=0.0)

_FIRST_ACTIONS = np.array([next_action_of(macro)[0] for macro in range(N_MACROS)])


class Situations(NamedTuple):
    """All that a rule may look at. The arrays have an entry for each belief of the batch."""

    beliefs: BeliefArrays
    memories: Memories
    horizons: Array  # the steps that may go into exploring
    finders: dict[RoutePrices, RouteFinder]
    homing: Homing


Flags = Array  # [belief]

# A rule returns an action for each belief for which its condition holds, and NO_MATCH for the others.
# It need look only at the beliefs that are flagged as undecided.
Rule = Callable[[Situations, Flags], ActionCodes]


def _grab(now: Situations, undecided: Flags) -> ActionCodes:
    return np.where(now.beliefs.are_on_gold(), Action.GRAB, NO_MATCH)


def _carry_home(now: Situations, undecided: Flags) -> ActionCodes:
    return _stop(now, undecided & now.beliefs.have_seen_gold())


def _explore(now: Situations, undecided: Flags) -> ActionCodes:
    return _start_route(now, undecided, _SAFE_SQUARE, at_least=20)


def _shoot(now: Situations, undecided: Flags) -> ActionCodes:
    can_kill = (now.beliefs.shared("arrows") > 0) & now.beliefs.shared("wumpus_alive")
    return _start_route(now, undecided & can_kill, _SAFE_SHOT, at_least=250)


def _take_a_risk(now: Situations, undecided: Flags) -> ActionCodes:
    has_gold_to_lose = (now.beliefs.shared("golds_held") > 0) & now.homing.model.rules.wins_by_climbing
    return _start_route(now, undecided & ~has_gold_to_lose, _RISKY_SQUARE, at_least=25)


def _take_the_least_risk(now: Situations, undecided: Flags) -> ActionCodes:
    """Where the agent can neither wait for free nor leave without gold, any new square is worth a try."""
    rules = now.homing.model.rules
    is_trapped = rules.rewards.no_op < 0 and not (rules.may_climb and rules.may_leave_without_gold)
    has_no_gold = now.beliefs.shared("golds_held") == 0
    return _start_route(now, undecided & has_no_gold & is_trapped, _ANY_SQUARE, at_least=25)


def _stop(now: Situations, undecided: Flags) -> ActionCodes:
    """Give up exploring for good: go home and climb out where that pays, and otherwise wait."""
    now.homing.leave(now.beliefs, now.memories, undecided.nonzero()[0])
    return np.where(undecided, now.memories["action"], NO_MATCH)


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
    """Return the first action of each belief's best route at these prices, if that is worth `at_least`."""
    actions = np.full(len(undecided), NO_MATCH)
    (chosen,) = (undecided & (now.horizons > 1)).nonzero()
    if len(chosen):
        beliefs = now.beliefs
        values = macro_values(now.finders[prices], beliefs.components, beliefs.offsets, chosen, now.horizons)
        first_actions = _FIRST_ACTIONS[values.argmax(axis=1)]
        actions[chosen] = np.where(values.max(axis=1) >= at_least, first_actions, NO_MATCH)
    return actions


class ConditionActionPlanner(BatchPlanner):
    """Applies the first of `RULES` whose condition holds."""

    memory_fields = MEMORY_FIELDS | {"rule": NO_MATCH}  # the number of the one that fired last

    def __init__(self, prior: WumpusBelief) -> None:
        COVERAGE.check(prior.rules)
        self._homing = Homing(prior)
        self._finders = PerThread(partial(_new_finders, prior))
        self.reset()

    @property
    def last_rule(self) -> str | None:
        """The name of the rule behind the last action of `plan`; None before the first."""
        number = self.memory["rule"].item()
        return None if number == NO_MATCH else list(RULES)[number]

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        now = self._situations(beliefs, memories)
        undecided = np.ones(len(memories), np.bool_)
        for number, rule in enumerate(RULES.values()):
            actions = rule(now, undecided)
            fired = undecided & (actions != NO_MATCH)
            memories["action"][fired] = actions[fired]
            memories["rule"][fired] = number
            undecided ^= fired
            if not undecided.any():
                break

    def _situations(self, beliefs: BeliefArrays, memories: Memories) -> Situations:
        homing = self._homing
        is_done = homing.are_overdue(beliefs, memories) | memories["leaving"]
        horizons = np.where(is_done, 0, homing.horizons(beliefs))
        return Situations(beliefs, memories, horizons, self._finders.value, homing)


def _new_finders(prior: WumpusBelief) -> dict[RoutePrices, RouteFinder]:
    return {
        prices: route_finder(prior.model, prior.components.dtype, prices)
        for prices in (_SAFE_SQUARE, _SAFE_SHOT, _RISKY_SQUARE, _ANY_SQUARE)
    }


def model_based_agent(rules: Rules | None, seed: int | None) -> BatchBeliefAgent:
    """Build mra. It is deterministic, so it has no use for the seed."""
    prior = default_belief(rules)
    return BatchBeliefAgent(prior, ConditionActionPlanner(prior))
