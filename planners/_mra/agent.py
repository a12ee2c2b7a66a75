"""The model-based reflex agent: a belief, and six rules tried in order."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from belief import WumpusBelief
from planners._batch import BeliefTeam
from planners._believer import Believer, games_in_a_batch, prior_for_agents
from planners._moves import carry_out
from planners._mra.routes import Errand, move_values
from planners._open.guide import Guide, has_seen_gold, is_on_gold
from wumpus import Action, Rules
from wumpus._jit import Array, Record
from wumpus._work import Progress


class Situation(NamedTuple):
    parts: Array  # the belief
    steps_left: int
    mind: Record
    guide: Guide
    urgency: float
    horizon: int  # the steps that may go into errands


# A rule gives an action if its condition holds, and None if not.
Rule = Callable[[Situation], Action | None]

# Pricing death at twenty times its cost rules out all but a whiff of risk.
_SAFE_SQUARE = Errand(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, patience=0.9)
_SAFE_SHOT = Errand(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, patience=0.97)
_GAMBLE = Errand(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, patience=0.9)


def _grab(now: Situation) -> Action | None:
    return Action.GRAB if is_on_gold(now.parts) else None


def _carry_home(now: Situation) -> Action | None:
    return _stop(now) if has_seen_gold(now.parts) else None


def _explore(now: Situation) -> Action | None:
    return _set_out(now, _SAFE_SQUARE, at_least=20)


def _shoot(now: Situation) -> Action | None:
    return _set_out(now, _SAFE_SHOT, at_least=250) if now.parts["has_arrow"][0] else None


def _take_a_risk(now: Situation) -> Action | None:
    return _set_out(now, _GAMBLE, at_least=25)


def _stop(now: Situation) -> Action:
    now.mind["leaving"] = True
    return now.guide.leave(now.parts, now.steps_left, now.urgency, now.mind)


RULES: dict[str, Rule] = {
    "grab": _grab,
    "carry the gold home": _carry_home,
    "explore a safe square": _explore,
    "shoot": _shoot,
    "take a worthwhile risk": _take_a_risk,
    "stop": _stop,
}


def _set_out(now: Situation, errand: Errand, at_least: float) -> Action | None:
    """The first action of the best route for this errand, if that route is worth enough."""
    if now.horizon < 2:
        return None
    values = move_values(now.parts, now.guide.model, errand, now.horizon)
    move = int(values.argmax())
    return Action(carry_out(move)[0]) if values[move] >= at_least else None


def _first_to_fire(guide: Guide, parts: Array, steps_left: int, mind: Record) -> tuple[str, Action]:
    urgency = guide.urgency(parts, mind) if guide.model.classic else 1.0  # else waiting is free
    horizon = 0 if mind["leaving"] or urgency > 1 else guide.horizon(parts, steps_left)
    now = Situation(parts, steps_left, mind, guide, urgency, horizon)
    return next((name, action) for name, rule in RULES.items() if (action := rule(now)) is not None)


class ModelBasedAgent(Believer):
    """Applies the first of RULES whose condition holds. `last_rule` is the name of the one that fired."""

    def __init__(self, rules: Rules | None, seed: int | None) -> None:
        super().__init__(prior_for_agents(rules))
        self._guide = Guide(self._prior)
        self._batch_size = games_in_a_batch(self._prior)

    def reset(self) -> None:
        super().reset()
        self.last_rule: str | None = None

    def _choose(self, belief: WumpusBelief) -> Action:
        if self._last_action is Action.NO_OP:
            return Action.NO_OP
        self.last_rule, action = _first_to_fire(self._guide, belief._parts, belief.steps_left, self._mind[0])
        return action

    def _prepare(self, workers: int, progress: Progress) -> None:
        """There is nothing to work out."""

    def _team(self, dice_seeds: Array) -> BeliefTeam:
        guide = Guide(self._prior)

        def think(parts: Array, bounds: Array, steps_left: int, minds: Array) -> None:
            for mind, (low, high) in zip(minds, pairwise(bounds.tolist()), strict=True):
                _, mind["action"] = _first_to_fire(guide, parts[low:high], steps_left, mind)

        return BeliefTeam(self._prior, self._fresh_minds(len(dice_seeds)), think)
