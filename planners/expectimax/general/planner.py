"""uba's planner for any rules. With exploring turned off, it is also every agent's way home."""

from __future__ import annotations

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.bitset import count
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import is_on_gold
from planners.assumptions import check_searchable
from planners.batch import Memories, Memory
from planners.expectimax.general.relaxed_mdp import Objective
from planners.expectimax.general.search import MixtureSearch, mixture_value, new_mixture_search
from planners.expectimax.reference import backup, best_and_regret
from planners.heuristics.frontier import HeuristicParameters, new_heuristic, price_of_time, slipperiness
from planners.heuristics.value_iteration import prices_for
from planners.macro_actions import UNDECIDED, next_action_of
from wumpus import Action
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import allocating_kernel, kernel

_STEPS_FOR_A_POINT = 3  # once it is overdue, a step costs a point more for every so many
_MAX_URGENCY = 60.0
_GIVING_UP = 8.0  # the urgency at which it explores no more


class GeneralPlanner:
    """For one thread."""

    def __init__(self, belief: WumpusBelief, depth: int, parameters: HeuristicParameters) -> None:
        check_searchable(belief.rules)
        self._belief, self._depth, self._parameters = belief, depth, parameters
        self._heuristic, self._across = (
            new_heuristic(belief.model, parameters),
            sum(belief.rules.bounding_board),
        )
        self._search = new_mixture_search(belief.model, self._heuristic, depth + 1)

    def twin(self) -> GeneralPlanner:
        return GeneralPlanner(self._belief, self._depth, self._parameters)

    def compile_ahead(self) -> None:
        compile_ahead(_best_macro, self._search, self._belief.components, 1, 1.0, True)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        for components, memory in zip(beliefs.each(), memories, strict=True):
            memory["action"] = self.decide(components, beliefs.steps_left, memory)

    def decide(self, components: Components, steps: int, memory: Memory) -> int:
        urgency = self.urgency(components, memory)
        if is_on_gold(components):
            memory["pending_macro"] = UNDECIDED
            return Action.GRAB
        return self.next_action(components, steps, urgency, urgency < _GIVING_UP, memory)

    def next_action(
        self, components: Components, steps: int, urgency: float, explores: bool, memory: Memory
    ) -> Action:
        macro = int(memory["pending_macro"])
        if macro == UNDECIDED:
            _, macro = self.best_macro(components, steps, urgency, explores)
        action, memory["pending_macro"] = next_action_of(macro)
        return Action(action)

    def best_macro(
        self, components: Components, steps: int, urgency: float, explores: bool
    ) -> tuple[float, int]:
        """The expected score to come, and the best macro-action, CLIMB or STOP."""
        return _best_macro(self._search, components, int(steps), float(urgency), bool(explores))

    def urgency(self, components: Components, memory: Memory) -> float:
        """What a step is taken to cost, in steps. Call this once for each step.

        A search with optimistic leaves can put a risk off for ever. This grows while nothing is achieved.
        """
        progress, fp = _progress_and_fp(components, self._belief.model)
        if progress > memory["progress"] + 0.5:
            memory["progress"], memory["idle"] = progress, 0
        else:
            memory["idle"] += 1
        overdue = memory["idle"] - 2 * self._across / (0.3 + 0.7 * fp)
        return min(1 + max(overdue, 0) / _STEPS_FOR_A_POINT, _MAX_URGENCY)

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        return {action: backup(belief, action, self.value) for action in belief.rules.actions}

    def regret(self, belief: WumpusBelief, action: Action) -> tuple[Action, float]:
        return best_and_regret(self.action_values(belief), action)

    def is_exact(self, belief: WumpusBelief) -> bool:
        return False

    def value(self, belief: WumpusBelief) -> float:
        if is_on_gold(belief.components):
            return backup(belief, Action.GRAB, self.value)
        return self.best_macro(belief.components, belief.steps_left, 1.0, True)[0]


def is_deterministic(components: Components, model: BeliefModel) -> bool:
    """Whether the agent knows where it is and cannot slip."""
    return len(components) == 1 and model.rules.slip_chances[components["candidate"][0], 0] == 1


@kernel
def _progress_and_fp(components: Components, model: BeliefModel) -> tuple[float, float]:
    progress = fp = 0.0
    for component in components:
        progress += component.weight * (count(component.visited) + count(component.gold & component.visited))
        fp += component.weight * model.rules.slip_chances[component.candidate, 0]
    return progress, fp


@allocating_kernel
def _best_macro(
    search: MixtureSearch, components: Components, steps: int, urgency: float, explores: bool
) -> tuple[float, int]:
    """Set the price of a step and the share of the leaf heuristic that counts, and search."""
    model, heuristic = search.relaxation.model, search.relaxation.heuristic
    rewards, parameters = model.rules.rewards, heuristic.parameters
    slippery, likeliest, has_prize = 0.0, components[0], False
    for component in components:
        slippery += component.weight * slipperiness(component, model)
        likeliest = component if component.weight > likeliest.weight else likeliest
        may_kill = component.arrows > 0 and component.wumpus_alive
        has_prize |= component.n_golds != 0 or (rewards.kill > 0 and may_kill)
    exploring = (explores and has_prize) * (1 - parameters.doubt_markdown * slippery * (1 - likeliest.weight))

    point, top = rewards.gold / 1000, steps if steps < search.values.shape[1] else 0
    step = min(rewards.move, -point / 10)  # were moves free, it might never arrive
    step -= (urgency - 1) * max(-rewards.move, point)
    if exploring:
        lost = 0.0 if top else price_of_time(heuristic, likeliest, model, steps)  # else the levels count it
        step -= max(lost, point * (parameters.time_price_near_limit if top else parameters.least_time_price))
    return mixture_value(search, components, Objective(prices_for(model.rules, step), steps, top, exploring))
