"""What every agent needs: the way home, the time that it takes, and an end to dithering."""

from __future__ import annotations

import numpy as np

from belief import WumpusBelief
from belief._masks import count
from belief._model import Model
from belief._parts import UNSEEN
from planners._moves import UNDECIDED, carry_out
from planners._open.fields import Terms
from planners._open.outlook import Guesses, new_outlook, price_of_time
from planners._open.unsure import mixture_value, representatives
from planners._open.walks import FAR, WALK, safe_squares, steps_home
from wumpus import Action
from wumpus._jit import Array, Record, allocating_kernel, kernel
from wumpus._rules import rewards_of
from wumpus._terms import CARRIED

GRAIN = 0.02  # parts lighter than this are pooled, in the search only

_DEPTH_FOR_LEAVING = 2
_STEPS_FOR_A_POINT = 3  # once it is overdue, a step costs a point more for every so many
_MAX_URGENCY = 60.0


class Guide:
    """For one thread."""

    def __init__(self, belief: WumpusBelief, guesses: Guesses | None = None) -> None:
        self.model, self.rewards = belief._model, rewards_of(belief.rules)
        self.outlook = new_outlook(self.model, self.rewards, guesses or Guesses())
        self._across = belief.rules.width + belief.rules.height

    def is_sure(self, parts: Array) -> bool:
        """Whether the agent knows where it is and cannot slip."""
        return len(parts) == 1 and self.model.slip_chances[parts["candidate"][0], 0] == 1

    def urgency(self, parts: Array, mind: Record) -> float:
        """What a step is taken to cost, in steps. Call this once for each step.

        A search with hopeful leaves can put a risk off for ever. This grows while nothing is achieved.
        """
        progress, fp = _progress_and_fp(parts, self.model)
        if progress > mind["progress"] + 0.5:
            mind["progress"], mind["idle"] = progress, 0
        else:
            mind["idle"] += 1
        overdue = mind["idle"] - 2 * self._across / (0.3 + 0.7 * fp)
        return min(1 + max(overdue, 0) / _STEPS_FOR_A_POINT, _MAX_URGENCY)

    def horizon(self, parts: Array, steps_left: int) -> int:
        """How many steps may go into exploring, if each must be walked back in time to get out."""
        if not self.model.classic:
            return steps_left
        needed = _longest_way_home(parts, self.model, self._across)
        needed = needed if self.is_sure(parts) else 2 * needed + 6
        return max((steps_left - needed) // 2, 0)

    def search(
        self, parts: Array, steps_left: int, horizon: int, urgency: float, depth: int
    ) -> tuple[float, int]:
        """The value of a mixture of at most 1 / GRAIN parts, and its best move but a shot or a grab."""
        rewards = self.rewards
        if is_on_gold(parts) and self.model.classic:
            laden = parts.copy()
            laden["gold_at"] = CARRIED
            return rewards.step + self.search(laden, steps_left - 1, horizon, urgency, depth)[0], UNDECIDED
        waiting = float(steps_left * rewards.no_op)
        step = urgency * rewards.step
        if horizon >= 2 and not has_seen_gold(parts):
            step -= price_of_time(self.outlook, parts, self.model, horizon)
        terms = Terms(step, float(rewards.death), float(rewards.gold), waiting, horizon)
        return mixture_value(parts, self.model, self.outlook, terms, depth)

    def leave(self, parts: Array, steps_left: int, urgency: float, mind: Record) -> Action:
        """The next action in leaving: home and CLIMB in the classic game, and in the standard one NO_OP."""
        if not self.model.classic:
            return Action.NO_OP
        move, urgency = int(mind["intent"]), 1.0 if self.is_sure(parts) else urgency
        if move == UNDECIDED:
            _, move = self.search(representatives(parts, GRAIN), steps_left, 0, urgency, _DEPTH_FOR_LEAVING)
        action, mind["intent"] = carry_out(move)
        return Action(action)


def is_on_gold(parts: Array) -> bool:
    return parts["gold_at"][0] == parts["square"][0]


def has_seen_gold(parts: Array) -> bool:
    return parts["gold_at"][0] != UNSEEN


@kernel
def _progress_and_fp(parts: Array, model: Model) -> tuple[float, float]:
    progress = fp = 0.0
    for part in parts:
        progress += part.mass * (count(part.visited) + (part.gold_at != UNSEEN))
        fp += part.mass * model.slip_chances[part.candidate, 0]
    return progress, fp


@allocating_kernel
def _longest_way_home(parts: Array, model: Model, unknown_way: int) -> int:
    """In steps without slip, over the likelier parts."""
    n_squares, longest = len(model.only), 0
    seen, walks, chances = (
        np.zeros((n_squares, 4), np.bool_),
        np.empty(4 * n_squares, WALK),
        np.empty(n_squares),
    )
    for part in representatives(parts, 0.2):
        steps = steps_home(part, model, safe_squares(part, model, chances), seen, walks)
        longest = max(longest, unknown_way if steps == FAR else steps)
    return longest + 2  # to grab, and to climb
