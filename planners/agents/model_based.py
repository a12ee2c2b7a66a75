"""mra, the model-based reflex agent (Russell and Norvig, section 2.4): six rules, tried in order."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from planners.base import default_belief
from planners.batch import BatchBeliefAgent, BatchPlanner, Memories, Memory
from planners.expectimax.homing import Homing, has_seen_gold, is_on_gold
from planners.heuristics.routes import RoutePrices, macro_values
from planners.macro_actions import next_action_of
from wumpus import Action, Rules
from wumpus.support.jit import Array


class Situation(NamedTuple):
    components: Array  # the belief
    steps_left: int
    memory: Memory
    homing: Homing
    urgency: float
    horizon: int  # the steps that may go into exploring


# A rule gives an action if its condition holds, and None if not.
Rule = Callable[[Situation], Action | None]

# Pricing death at twenty times its cost rules out all but a negligible risk.
_SAFE_SQUARE = RoutePrices(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, discount=0.9)
_SAFE_SHOT = RoutePrices(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, discount=0.97)
_RISKY_SQUARE = RoutePrices(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, discount=0.9)


def _grab(now: Situation) -> Action | None:
    return Action.GRAB if is_on_gold(now.components) else None


def _carry_home(now: Situation) -> Action | None:
    return _stop(now) if has_seen_gold(now.components) else None


def _explore(now: Situation) -> Action | None:
    return _start_route(now, _SAFE_SQUARE, at_least=20)


def _shoot(now: Situation) -> Action | None:
    return _start_route(now, _SAFE_SHOT, at_least=250) if now.components["has_arrow"][0] else None


def _take_a_risk(now: Situation) -> Action | None:
    return _start_route(now, _RISKY_SQUARE, at_least=25)


def _stop(now: Situation) -> Action:
    now.memory["leaving"] = True
    return now.homing.leave(now.components, now.steps_left, now.urgency, now.memory)


RULES: dict[str, Rule] = {
    "grab": _grab,
    "carry the gold home": _carry_home,
    "explore a safe square": _explore,
    "shoot": _shoot,
    "take a worthwhile risk": _take_a_risk,
    "stop": _stop,
}


def _start_route(now: Situation, prices: RoutePrices, at_least: float) -> Action | None:
    """The first action of the best route at these prices, if that route is worth enough."""
    if now.horizon < 2:
        return None
    values = macro_values(now.components, now.homing.model, prices, now.horizon)
    macro = int(values.argmax())
    return Action(next_action_of(macro)[0]) if values[macro] >= at_least else None


class ConditionActionPlanner(BatchPlanner):
    """Applies the first of RULES whose condition holds. `last_rule` is the name of the one that fired."""

    def __init__(self, prior: WumpusBelief) -> None:
        self._prior, self._homing = prior, Homing(prior)
        self.reset()

    def reset(self) -> None:
        super().reset()
        self.last_rule: str | None = None

    def twin(self) -> ConditionActionPlanner:
        return ConditionActionPlanner(self._prior)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        homing, steps_left = self._homing, beliefs.steps_left
        for components, memory in zip(beliefs.each(), memories, strict=True):
            urgency = homing.urgency(components, memory) if homing.must_climb else 1.0
            horizon = 0 if memory["leaving"] or urgency > 1 else homing.horizon(components, steps_left)
            now = Situation(components, steps_left, memory, homing, urgency, horizon)
            fired = ((name, action) for name, rule in RULES.items() if (action := rule(now)) is not None)
            self.last_rule, memory["action"] = next(fired)


def model_based_agent(rules: Rules | None, seed: int | None) -> BatchBeliefAgent:
    prior = default_belief(rules)
    return BatchBeliefAgent(prior, ConditionActionPlanner(prior))
