"""The way home for mra, which explores by its own rules: when to turn back, and how."""

from __future__ import annotations

from belief import WumpusBelief
from belief.factored import Components
from planners.assumptions import must_climb
from planners.batch import Memory
from planners.expectimax.base import TimeLeft
from planners.expectimax.general.planner import GeneralPlanner, is_deterministic
from planners.heuristics.leaving import steps_to_explore
from wumpus import Action

_DEPTH = 2


class Homing:
    """Asks a general planner, with exploring turned off. Several threads may use it at once."""

    def __init__(self, belief: WumpusBelief) -> None:
        self.model = belief.model
        self.must_climb = must_climb(belief.model.rules)
        self._planner = GeneralPlanner(belief, _DEPTH)

    def step_cost_factor(self, components: Components, memory: Memory) -> float:
        """A factor on the step cost, above 1 once no new square has come for too long. Call it each step."""
        return self._planner.step_cost_factor(components, memory)

    def horizon(self, components: Components, steps_left: int) -> int:
        """How many of the steps left may go into exploring."""
        if not self.must_climb:
            return steps_left
        may_get_lost = not is_deterministic(components, self.model)
        return steps_to_explore(components, self.model, steps_left, may_get_lost)

    def leave(
        self, components: Components, steps_left: int, step_cost_factor: float, memory: Memory
    ) -> Action:
        """The next action in leaving: home and CLIMB where that is worth it, and otherwise NO_OP."""
        if not self.model.rules.may_climb:
            return Action.NO_OP
        if is_deterministic(components, self.model):  # it cannot dither, so it needs no hurrying
            step_cost_factor = 1.0
        time = TimeLeft(int(steps_left))
        return self._planner.next_action(components, time, memory, step_cost_factor, explores=False)
