"""The model-based reflex agent: the exact belief, and five rules tried in order."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from belief import WumpusBelief
from belief._masks import has
from planners._batch import BeliefTeam
from planners._believer import Believer
from planners._moves import carry_out
from planners._mra.routes import Errand, move_values
from wumpus import Action, Rules
from wumpus._jit import Array
from wumpus._work import Progress

# A rule gives an action if its condition holds, and None if not.
Rule = Callable[[WumpusBelief], Action | None]

# Pricing death at twenty times its cost rules out all but a whiff of risk.
_SAFE_SQUARE = Errand(gold=100.0, new_square=100.0, kill=0.0, death=-20_000.0, patience=0.9)
_SAFE_SHOT = Errand(gold=0.0, new_square=0.0, kill=1000.0, death=-20_000.0, patience=0.97)
_GAMBLE = Errand(gold=1000.0, new_square=200.0, kill=0.0, death=-1000.0, patience=0.9)


def _grab(belief: WumpusBelief) -> Action | None:
    part = belief._parts[0]
    return Action.GRAB if has(int(part["gold"]), int(part["square"])) else None


def _explore(belief: WumpusBelief) -> Action | None:
    return _set_out(belief, _SAFE_SQUARE, at_least=20)


def _shoot(belief: WumpusBelief) -> Action | None:
    return _set_out(belief, _SAFE_SHOT, at_least=250) if belief.has_arrow else None


def _take_a_risk(belief: WumpusBelief) -> Action | None:
    return _set_out(belief, _GAMBLE, at_least=25)


RULES: dict[str, Rule] = {
    "grab": _grab,
    "explore a safe square": _explore,
    "shoot": _shoot,
    "take a worthwhile risk": _take_a_risk,
    "stop": lambda belief: Action.NO_OP,
}


def _set_out(belief: WumpusBelief, errand: Errand, at_least: float) -> Action | None:
    """The first action of the best route for this errand, if that route is worth enough."""
    values = move_values(belief._parts, belief._model, errand, belief.steps_left)
    move = int(values.argmax())
    return Action(carry_out(move)[0]) if values[move] >= at_least else None


def _first_to_fire(belief: WumpusBelief) -> tuple[str, Action]:
    return next((name, action) for name, rule in RULES.items() if (action := rule(belief)) is not None)


class ModelBasedAgent(Believer):
    """Applies the first of RULES whose condition holds. `last_rule` is the name of the one that fired."""

    def __init__(self, rules: Rules | None, seed: int | None) -> None:
        super().__init__(WumpusBelief(rules))
        # A batch holds all its beliefs at once, and beyond 4x4 a hidden path can make each one huge.
        small = self.rules.fp == 1 or self.rules.width * self.rules.height <= 16
        self._batch_size = (200 if self.rules.random_start else 10_000) if small else 4

    def reset(self) -> None:
        super().reset()
        self.last_rule: str | None = None

    def _choose(self, belief: WumpusBelief) -> Action:
        if self._last_action is Action.NO_OP:
            return Action.NO_OP
        self.last_rule, action = _first_to_fire(belief)
        return action

    def _prepare(self, workers: int, progress: Progress) -> None:
        """There is nothing to work out."""

    def _team(self, dice_seeds: Array) -> BeliefTeam:
        def think(parts: Array, bounds: Array, steps_left: int, minds: Array) -> None:
            beliefs = (self._prior._with(each, steps_left) for each in np.split(parts, bounds[1:-1]))
            minds["action"] = [_first_to_fire(belief)[1] for belief in beliefs]

        return BeliefTeam(self._prior, np.zeros(len(dice_seeds), [("action", np.int64)]), think)
