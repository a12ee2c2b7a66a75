"""The way home for mra and pomcp, and the steps to keep back for it."""

from __future__ import annotations

import numpy as np

from belief import WumpusBelief
from belief.factored import Components
from belief.model import BeliefModel
from planners.assumptions import must_climb
from planners.batch import Memory
from planners.expectimax.general.planner import GeneralPlanner, is_deterministic
from planners.expectimax.general.search import merged_components
from planners.heuristics.frontier import HeuristicParameters
from planners.heuristics.shortest_paths import FAR, PATH, safe_squares, way_home
from wumpus import Action
from wumpus.jit.kernels import allocating_kernel

_DEPTH_FOR_LEAVING = 1


class Homing(GeneralPlanner):
    """The general planner as mra and pomcp use it, with no exploring. For one thread."""

    def __init__(self, belief: WumpusBelief) -> None:
        super().__init__(belief, _DEPTH_FOR_LEAVING, HeuristicParameters())
        self.model, self.must_climb = belief.model, must_climb(belief.model.rules)

    def horizon(self, components: Components, steps_left: int) -> int:
        """How many steps may go into exploring, if each must be walked back in time to get out."""
        if not self.must_climb:
            return steps_left
        needed = _longest_way_home(components, self.model, self._across)
        needed = needed if is_deterministic(components, self.model) else 2 * needed + 6
        return max((steps_left - needed) // 2, 0)

    def leave(self, components: Components, steps_left: int, urgency: float, memory: Memory) -> Action:
        """The next action in leaving: home and CLIMB where that is worth it, and otherwise NO_OP."""
        if not self.model.rules.may_climb:
            return Action.NO_OP
        urgency = 1.0 if is_deterministic(components, self.model) else urgency
        return self.next_action(components, steps_left, urgency, False, memory)


@allocating_kernel
def _longest_way_home(components: Components, model: BeliefModel, unknown_way: int) -> int:
    """In steps without slip, over the likelier components."""
    n_squares, longest = len(model.only), 0
    seen, paths, chances = (
        np.zeros((n_squares, 4), np.bool_),
        np.empty(4 * n_squares, PATH),
        np.empty(n_squares),
    )
    for component in merged_components(components, 6):
        steps, _ = way_home(component, model, safe_squares(component, model, chances), seen, paths)
        longest = max(longest, unknown_way if steps == FAR else steps)
    return longest + 2  # to grab, and to climb
