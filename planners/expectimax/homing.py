"""The way home, the steps to keep back for it, and a rising price on steps that achieve nothing."""

from __future__ import annotations

import numpy as np

from belief import WumpusBelief
from belief.bitset import count
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import has_seen_gold
from planners.assumptions import check_searchable, must_climb
from planners.batch import Memory
from planners.expectimax.mixture_search import merged_components, mixture_value
from planners.heuristics.frontier import HeuristicParameters, new_heuristic, price_of_time
from planners.heuristics.relaxed_mdp import Objective
from planners.heuristics.shortest_paths import FAR, PATH, safe_squares, steps_home
from planners.heuristics.value_iteration import prices_for
from planners.macro_actions import UNDECIDED, next_action_of
from wumpus import Action
from wumpus.support.compile_ahead import compile_ahead
from wumpus.support.jit import allocating_kernel, kernel

MERGE_THRESHOLD = 0.02  # components lighter than this are merged, in the search only

_DEPTH_FOR_LEAVING = 2
_STEPS_FOR_A_POINT = 3  # once it is overdue, a step costs a point more for every so many
_MAX_URGENCY = 60.0


class Homing:
    """For one thread."""

    def __init__(self, belief: WumpusBelief, parameters: HeuristicParameters | None = None) -> None:
        check_searchable(belief.rules)
        self.model, self.rewards = belief.model, belief.rules.mechanics.rewards
        self.heuristic = new_heuristic(self.model, parameters or HeuristicParameters())
        self.must_climb = must_climb(self.model.rules)
        self._across = sum(belief.rules.bounding_board)

    def is_deterministic(self, components: Components) -> bool:
        """Whether the agent knows where it is and cannot slip."""
        return len(components) == 1 and self.model.rules.slip_chances[components["candidate"][0], 0] == 1

    def urgency(self, components: Components, memory: Memory) -> float:
        """What a step is taken to cost, in steps. Call this once for each step.

        A search with optimistic leaves can put a risk off for ever. This grows while nothing is achieved.
        """
        progress, fp = _progress_and_fp(components, self.model)
        if progress > memory["progress"] + 0.5:
            memory["progress"], memory["idle"] = progress, 0
        else:
            memory["idle"] += 1
        overdue = memory["idle"] - 2 * self._across / (0.3 + 0.7 * fp)
        return min(1 + max(overdue, 0) / _STEPS_FOR_A_POINT, _MAX_URGENCY)

    def horizon(self, components: Components, steps_left: int) -> int:
        """How many steps may go into exploring, if each must be walked back in time to get out."""
        if not self.must_climb:
            return steps_left
        needed = _longest_way_home(components, self.model, self._across)
        needed = needed if self.is_deterministic(components) else 2 * needed + 6
        return max((steps_left - needed) // 2, 0)

    def search(
        self, components: Components, steps_left: int, horizon: int, urgency: float, depth: int
    ) -> tuple[float, int]:
        """A merged mixture's value, and its best macro-action other than a shot or a GRAB here."""
        rewards = self.rewards
        waiting = float(steps_left * rewards.no_op)
        step = urgency * min(rewards.move, -1)  # were moves free, it might never arrive
        if horizon >= 2 and not has_seen_gold(components):
            step -= price_of_time(self.heuristic, components, self.model, horizon)
        grab, climb, leave = (
            step + each - rewards.move for each in (rewards.grab, rewards.climb, rewards.leave)
        )
        grab = grab if self.model.rules.wins_by_climbing else float(rewards.gold)
        objective = Objective(prices_for(self.model.rules, step), grab, climb, leave, waiting, horizon)
        return mixture_value(components, self.model, self.heuristic, objective, depth)

    def compile_ahead(self, components: Components) -> None:
        objective = Objective(prices_for(self.model.rules, -1.0), 0.0, 0.0, 0.0, 0.0, 0)
        compile_ahead(mixture_value, components, self.model, self.heuristic, objective, 1)

    def leave(self, components: Components, steps_left: int, urgency: float, memory: Memory) -> Action:
        """The next action in leaving: home and CLIMB where that is worth it, and otherwise NO_OP."""
        if not self.model.rules.may_climb:
            return Action.NO_OP
        macro, urgency = int(memory["pending_macro"]), 1.0 if self.is_deterministic(components) else urgency
        if macro == UNDECIDED:
            _, macro = self.search(
                merged_components(components, MERGE_THRESHOLD), steps_left, 0, urgency, _DEPTH_FOR_LEAVING
            )
        action, memory["pending_macro"] = next_action_of(macro)
        return Action(action)


@kernel
def _progress_and_fp(components: Components, model: BeliefModel) -> tuple[float, float]:
    progress = fp = 0.0
    for component in components:
        progress += component.weight * (count(component.visited) + count(component.gold & component.visited))
        fp += component.weight * model.rules.slip_chances[component.candidate, 0]
    return progress, fp


@allocating_kernel
def _longest_way_home(components: Components, model: BeliefModel, unknown_way: int) -> int:
    """In steps without slip, over the likelier components."""
    n_squares, longest = len(model.only), 0
    seen, paths, chances = (
        np.zeros((n_squares, 4), np.bool_),
        np.empty(4 * n_squares, PATH),
        np.empty(n_squares),
    )
    for component in merged_components(components, 0.2):
        steps = steps_home(component, model, safe_squares(component, model, chances), seen, paths)
        longest = max(longest, unknown_way if steps == FAR else steps)
    return longest + 2  # to grab, and to climb
