"""The model-based reflex agent: a belief, and six rules tried in order."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from belief import WumpusBelief
from planners.base import Believer, default_belief, games_in_a_batch
from planners.batch import BeliefAgentBatch
from planners.expectimax.homing import Homing, has_seen_gold, is_on_gold
from planners.heuristics.routes import RoutePrices, macro_values
from planners.macro_actions import next_action_of
from wumpus import Action, Rules
from wumpus.support.jit import Array, Record
from wumpus.support.parallel import Progress


class Situation(NamedTuple):
    components: Array  # the belief
    steps_left: int
    memory: Record
    homing: Homing
    urgency: float
    horizon: int  # the steps that may go into errands


# A rule gives an action if its condition holds, and None if not.
Rule = Callable[[Situation], Action | None]

# Pricing death at twenty times its cost rules out all but a whiff of risk.
_SAFE_SQUARE = RoutePrices(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, discount=0.9)
_SAFE_SHOT = RoutePrices(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, discount=0.97)
_GAMBLE = RoutePrices(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, discount=0.9)


def _grab(now: Situation) -> Action | None:
    return Action.GRAB if is_on_gold(now.components) else None


def _carry_home(now: Situation) -> Action | None:
    return _stop(now) if has_seen_gold(now.components) else None


def _explore(now: Situation) -> Action | None:
    return _set_out(now, _SAFE_SQUARE, at_least=20)


def _shoot(now: Situation) -> Action | None:
    return _set_out(now, _SAFE_SHOT, at_least=250) if now.components["has_arrow"][0] else None


def _take_a_risk(now: Situation) -> Action | None:
    return _set_out(now, _GAMBLE, at_least=25)


def _stop(now: Situation) -> Action:
    now.memory["leaving"] = True
    return now.homing.leave(now.components, now.steps_left, now.urgency, now.memory)


RULES: dict[str, Rule] = {
    "grab": _grab,
    "carry the gold home": _carry_home,
    "explore a safe square": _explore,
    "observe_shot": _shoot,
    "take a worthwhile risk": _take_a_risk,
    "stop": _stop,
}


def _set_out(now: Situation, prices: RoutePrices, at_least: float) -> Action | None:
    """The first action of the best route for this errand, if that route is worth enough."""
    if now.horizon < 2:
        return None
    values = macro_values(now.components, now.homing.model, prices, now.horizon)
    macro = int(values.argmax())
    return Action(next_action_of(macro)[0]) if values[macro] >= at_least else None


def _first_to_fire(homing: Homing, components: Array, steps_left: int, memory: Record) -> tuple[str, Action]:
    urgency = homing.urgency(components, memory) if homing.model.classic else 1.0  # else waiting is free
    horizon = 0 if memory["leaving"] or urgency > 1 else homing.horizon(components, steps_left)
    now = Situation(components, steps_left, memory, homing, urgency, horizon)
    return next((name, action) for name, rule in RULES.items() if (action := rule(now)) is not None)


class ModelBasedAgent(Believer):
    """Applies the first of RULES whose condition holds. `last_rule` is the name of the one that fired."""

    def __init__(self, rules: Rules | None, seed: int | None) -> None:
        super().__init__(default_belief(rules))
        self._homing = Homing(self._prior)
        self.batch_size = games_in_a_batch(self._prior)

    def reset(self) -> None:
        super().reset()
        self.last_rule: str | None = None

    def _choose(self, belief: WumpusBelief) -> Action:
        if self._last_action is Action.NO_OP:
            return Action.NO_OP
        self.last_rule, action = _first_to_fire(
            self._homing, belief.components, belief.steps_left, self._memory[0]
        )
        return action

    def prepare(self, workers: int, progress: Progress) -> None:
        """There is nothing to work out."""

    def new_batch(self, agent_seeds: Array) -> BeliefAgentBatch:
        homing = Homing(self._prior)

        def think(components: Array, offsets: Array, steps_left: int, memories: Array) -> None:
            for memory, (low, high) in zip(memories, pairwise(offsets.tolist()), strict=True):
                _, memory["action"] = _first_to_fire(homing, components[low:high], steps_left, memory)

        return BeliefAgentBatch(self._prior, self._fresh_memories(len(agent_seeds)), think)
