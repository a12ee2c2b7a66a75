"""uba's planner where no table fits."""

from __future__ import annotations

from itertools import pairwise

from belief import WumpusBelief
from belief._filter import senses_on
from planners._lookahead import action_values_by
from planners._mind import NO_GOAL
from planners._moves import SHOT, TURNS_NEEDED, UNDECIDED, carry_out
from planners._open.guide import GRAIN, Guide, has_seen_gold, is_on_gold
from planners._open.outlook import Guesses
from planners._open.solved import AMPLE_STEPS, exact_value, solved_memo
from planners._open.sure import LEAVE, chart_value, new_search
from planners._open.unsure import aftermath, representatives
from planners._open.walks import next_action
from wumpus import Action, Rules
from wumpus._jit import Array, Record
from wumpus._terms import STENCH
from wumpus._work import Progress, no_progress

_CUT = 0.015  # each level of depth then triples the work
_GIVING_UP = 8.0  # the urgency at which it explores no more


class OpenPlanner:
    """For one thread."""

    def __init__(self, belief: WumpusBelief, depth: int, progress: Progress, guesses: Guesses) -> None:
        self._belief, self._depth = belief, depth
        self._model, self._guide = belief._model, Guide(belief, guesses)
        self._search = new_search(self._model, self._guide.outlook, cut=_CUT / 3**depth)
        self._solution = solved_memo(self._search, belief, progress)

    def twin(self) -> OpenPlanner:
        return OpenPlanner(self._belief, self._depth, no_progress, self._guide.outlook.guesses)

    def assuming(self, fp: float, rules: Rules) -> OpenPlanner:
        return self  # each part brings its own fp

    def think(self, parts: Array, bounds: Array, steps_left: int, minds: Array) -> None:
        for mind, (low, high) in zip(minds, pairwise(bounds.tolist()), strict=True):
            mind["action"] = self._decide(parts[low:high], steps_left, mind)

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        return action_values_by(lambda after: self._value(after._parts, after.steps_left), belief)

    def is_exact(self, belief: WumpusBelief) -> bool:
        solved = self._solution is not None and self._solution.room[0] >= 0
        return bool(solved and belief._candidates == (1,) and belief.steps_left > AMPLE_STEPS)

    def _value(self, parts: Array, steps: int) -> float:
        if is_on_gold(parts) and not self._model.classic:
            return self._guide.rewards.gold
        if self._guide.is_sure(parts) and not has_seen_gold(parts):
            return self._best_walk(parts, steps)[0]
        return self._best_move(parts, steps, urgency=1.0)[0]

    def _decide(self, parts: Array, steps: int, mind: Record) -> int:
        urgency = self._guide.urgency(parts, mind)
        if is_on_gold(parts):
            mind["intent"], mind["goal"] = UNDECIDED, NO_GOAL
            return Action.GRAB
        if mind["leaving"] or has_seen_gold(parts):
            return self._guide.leave(parts, steps, urgency, mind)
        if self._guide.is_sure(parts):
            mind["intent"] = UNDECIDED
            return self._walk_on(parts, steps, mind)
        mind["goal"], move = NO_GOAL, int(mind["intent"])
        action, mind["intent"] = carry_out(
            self._best_move(parts, steps, urgency)[1] if move == UNDECIDED else move
        )
        return action

    def _walk_on(self, parts: Array, steps: int, mind: Record) -> int:
        """A walk over visited squares reveals nothing, so its goal is kept until it is reached."""
        if mind["goal"] == NO_GOAL:
            _, mind["goal"] = self._best_walk(parts, steps)
        if mind["goal"] == NO_GOAL:
            mind["leaving"] = True
            return self._guide.leave(parts, steps, 1.0, mind)
        seen, walks = self._search.seen, self._search.walks[0]
        action, is_last = next_action(parts[0], self._model, int(mind["goal"]), seen, walks)
        if is_last:
            mind["goal"] = NO_GOAL
        return action

    def _best_walk(self, parts: Array, steps: int) -> tuple[float, int]:
        """The value of a sure-footed belief, and the goal: a new square, or a place to shoot from."""
        search, solution = self._search, self._solution if steps >= AMPLE_STEPS else None
        found = solution and exact_value(search, solution, parts)
        value, walk = found or chart_value(search, parts[0], 0.0, 0, steps, 1.0)
        chosen = search.walks[0, walk]
        return value, NO_GOAL if walk == LEAVE else 4 * int(chosen["square"]) + int(chosen["heading"])

    def _best_move(self, parts: Array, steps: int, urgency: float) -> tuple[float, int]:
        guide, model = self._guide, self._model
        parts, horizon = representatives(parts, GRAIN), guide.horizon(parts, steps)
        horizon = horizon if urgency < _GIVING_UP else 0
        best = guide.search(parts, steps, horizon, urgency, self._depth)
        if parts["has_arrow"][0] and senses_on(parts[0], model, int(parts["square"][0])) & STENCH:
            for turns, n_turns in enumerate(TURNS_NEEDED):
                outcomes = [aftermath(parts, model, turns, hit) for hit in (True, False)]
                if len(outcomes[0]):
                    value = guide.rewards.arrow + urgency * n_turns * guide.rewards.step
                    value += sum(
                        guide.search(each, steps, horizon - 2, urgency, self._depth)[0]
                        for each in outcomes
                        if len(each)
                    )
                    best = max(best, (value, SHOT + turns))
        return best
