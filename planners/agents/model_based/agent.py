"""mra, the model-based reflex agent (Russell and Norvig, section 2.4): seven rules, tried in order.

Its model of the world is its belief. The first condition-action rule whose condition holds for that belief
decides. Four of the rules ask the same question at different prices: is there a route, on the map as it is
known now, that is worth enough? No future percept is considered, except on the way home.

Start with `_match_rule`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.factored import Components, Offsets
from belief.queries import has_seen_gold, is_on_gold
from planners.agents.model_based.homing import Homing
from planners.agents.model_based.routes import RouteFinder, RoutePrices, fill_macro_values, route_finder
from planners.base import default_belief
from planners.batch import MEMORY_FIELDS, BatchBeliefAgent, BatchPlanner, Memories
from planners.expectimax.base import PerThread
from planners.macro_actions import N_MACROS, MacroValues, largest, next_action_of
from wumpus import Action, Rules
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.jit.kernels import Array, kernel
from wumpus.jit.structs import Struct

COVERAGE = Coverage("mra", BASIC_SETTINGS | {"walls"}, "uba plays under any rules")

RULES = (
    "grab",
    "carry the gold home",
    "explore a safe square",
    "shoot",
    "take a worthwhile risk",
    "take the least risk",
    "stop",
)
_GRAB, _CARRY_HOME, _EXPLORE, _SHOOT, _TAKE_A_RISK, _TAKE_THE_LEAST_RISK, _STOP = range(len(RULES))
_NO_RULE = -1

# In place of an action.
_NO_ROUTE = -1
_LEAVE = -2  # give up exploring for good: go home and climb out where that pays, and otherwise wait

# Pricing death at twenty times its cost rules out all but a negligible risk.
_SAFE_SQUARE = RoutePrices(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, discount=0.9)
_SAFE_SHOT = RoutePrices(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, discount=0.97)
_RISKY_SQUARE = RoutePrices(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, discount=0.9)
_ANY_SQUARE = _RISKY_SQUARE._replace(death=0.0)


@dataclass(frozen=True)
class _Finders(Struct):
    """A route finder for each set of prices, for one thread."""

    safe_square: RouteFinder
    safe_shot: RouteFinder
    risky_square: RouteFinder
    any_square: RouteFinder
    values: MacroValues  # working memory


@kernel
def _match_rule(finders: _Finders, belief: Components, steps: int) -> tuple[int, int]:
    """Return the first rule whose condition holds, and its action. So many steps may go into exploring."""
    if is_on_gold(belief):
        return _GRAB, Action.GRAB.value
    if has_seen_gold(belief):
        return _CARRY_HOME, _LEAVE

    action = _start_route(finders.safe_square, belief, steps, 20.0, finders.values)
    if action != _NO_ROUTE:
        return _EXPLORE, action

    known = belief[0]  # all the components agree on the arrows, the kills and the golds held
    if known.arrows > 0 and known.wumpus_alive:
        action = _start_route(finders.safe_shot, belief, steps, 250.0, finders.values)
        if action != _NO_ROUTE:
            return _SHOOT, action

    rules = finders.safe_square.model.rules
    has_gold_to_lose = known.golds_held > 0 and rules.wins_by_climbing
    if not has_gold_to_lose:
        action = _start_route(finders.risky_square, belief, steps, 25.0, finders.values)
        if action != _NO_ROUTE:
            return _TAKE_A_RISK, action

    # Where the agent can neither wait for free nor leave without gold, any new square is worth a try.
    is_trapped = rules.rewards.no_op < 0 and not (rules.may_climb and rules.may_leave_without_gold)
    if is_trapped and known.golds_held == 0:
        action = _start_route(finders.any_square, belief, steps, 25.0, finders.values)
        if action != _NO_ROUTE:
            return _TAKE_THE_LEAST_RISK, action

    return _STOP, _LEAVE


@kernel
def _start_route(
    finder: RouteFinder, belief: Components, steps: int, at_least: float, values: MacroValues
) -> int:
    """Return the first action of the best route at the finder's prices, if that is worth `at_least`."""
    if steps < 2:  # one to reach a gold, and one to grab it
        return _NO_ROUTE
    fill_macro_values(finder, belief, steps, values)
    best = largest(values)
    if values[best] < at_least:
        return _NO_ROUTE
    action, _ = next_action_of(best)
    return action


@kernel
def _match_rules(
    finders: _Finders, components: Components, offsets: Offsets, horizons: Array, memories: Memories
) -> None:
    """Write a rule and its action into each belief's memory."""
    for i, memory in enumerate(memories):
        belief = components[offsets[i] : offsets[i + 1]]
        memory.rule, memory.action = _match_rule(finders, belief, 0 if memory.leaving else horizons[i])


class ConditionActionPlanner(BatchPlanner):
    """Applies the first of `RULES` whose condition holds."""

    memory_fields = MEMORY_FIELDS | {"rule": _NO_RULE}  # the number of the one that fired last

    def __init__(self, prior: WumpusBelief) -> None:
        COVERAGE.check(prior.rules)
        self._homing = Homing(prior)
        self._finders = PerThread(partial(_new_finders, prior))
        self.reset()

    @property
    def last_rule(self) -> str | None:
        """The name of the rule behind the last action of `plan`; None before the first."""
        number = self.memory["rule"].item()
        return None if number == _NO_RULE else RULES[number]

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        homing = self._homing
        horizons = np.where(homing.are_overdue(beliefs, memories), 0, homing.horizons(beliefs))
        _match_rules(self._finders.value, beliefs.components, beliefs.offsets, horizons, memories)
        homing.leave(beliefs, memories, np.flatnonzero(memories["action"] == _LEAVE))


def _new_finders(prior: WumpusBelief) -> _Finders:
    finder_at = partial(route_finder, prior.model, prior.components.dtype)
    return _Finders(
        safe_square=finder_at(_SAFE_SQUARE),
        safe_shot=finder_at(_SAFE_SHOT),
        risky_square=finder_at(_RISKY_SQUARE),
        any_square=finder_at(_ANY_SQUARE),
        values=np.empty(N_MACROS),
    )


def model_based_agent(rules: Rules | None, seed: int | None) -> BatchBeliefAgent:
    """Build mra. It is deterministic, so it has no use for the seed."""
    prior = default_belief(rules)
    return BatchBeliefAgent(prior, ConditionActionPlanner(prior))
