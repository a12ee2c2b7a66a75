"""uba's planner for any rules.

A search whose leaves are optimistic can put a risk off for ever, since the risk always looks smaller one step
later. So this planner makes time cost something: a step is priced at the exploring that it uses up, and
higher still once the agent has long found nothing new.
"""

from __future__ import annotations

from functools import partial

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.bitset import count
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import is_on_gold
from planners.assumptions import check_searchable
from planners.batch import Memories, Memory
from planners.expectimax.base import MAX_DEPTH, Effort, PerThread
from planners.expectimax.general.relaxed_mdp import Objective
from planners.expectimax.general.search import MixtureSearch, mixture_value, new_mixture_search
from planners.expectimax.reference import backup
from planners.heuristics.frontier import price_of_time, slipperiness
from planners.heuristics.value_iteration import prices_for
from planners.macro_actions import UNDECIDED, next_action_of
from wumpus import Action, Rules
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import allocating_kernel, kernel
from wumpus.support.progress import Progress

_STEPS_FOR_A_POINT = 3  # once progress is overdue, the step cost factor grows by 1 in so many steps
_MAX_STEP_COST_FACTOR = 60.0
_GIVING_UP = 8.0  # the step cost factor at which the agent explores no more


class GeneralPlanner:
    """The `Search` for any rules in which points come only from the gold, a kill or leaving."""

    def __init__(self, prior: WumpusBelief, depth: int) -> None:
        check_searchable(prior.rules)
        self._model = prior.model
        self._steps_across = sum(prior.rules.bounding_board)
        self._mixture_search = PerThread(partial(new_mixture_search, prior.model, depth + 1))

    @staticmethod
    def supports(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
        """It is the last resort, so it takes any rules, and `build` refuses bad ones by name."""
        return True

    @classmethod
    def build(cls, prior: WumpusBelief, effort: Effort, workers: int, progress: Progress) -> GeneralPlanner:
        return cls(prior, depth_for(effort))

    @classmethod
    def compile_ahead(cls, prior: WumpusBelief, effort: Effort) -> None:
        compile_ahead(_best_macro, new_mixture_search(prior.model, 1), prior.components, 1, 1.0, True)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        for components, memory in zip(beliefs.each(), memories, strict=True):
            memory["action"] = self.decide(components, beliefs.steps_left, memory)

    def decide(self, components: Components, steps_left: int, memory: Memory) -> int:
        """The action for one belief."""
        factor = self.step_cost_factor(components, memory)
        if is_on_gold(components):
            memory["pending_macro"] = UNDECIDED
            return Action.GRAB
        return self.next_action(components, steps_left, memory, factor, explores=factor < _GIVING_UP)

    def next_action(
        self, components: Components, steps_left: int, memory: Memory, step_cost_factor: float, explores: bool
    ) -> Action:
        """The next action of the macro-action under way, or else of the best one."""
        macro = int(memory["pending_macro"])
        if macro == UNDECIDED:
            _, macro = self.best_macro(components, steps_left, step_cost_factor, explores)
        action, memory["pending_macro"] = next_action_of(macro)
        return Action(action)

    def best_macro(
        self, components: Components, steps_left: int, step_cost_factor: float, explores: bool
    ) -> tuple[float, int]:
        """The expected score to come, and the best macro-action, CLIMB or STOP."""
        search = self._mixture_search.value
        return _best_macro(search, components, int(steps_left), float(step_cost_factor), bool(explores))

    def step_cost_factor(self, components: Components, memory: Memory) -> float:
        """A factor on the step cost, which grows while the agent finds no new square and no gold.

        It counts the steps in `memory`, so call it once for each.
        """
        progress, fp = _progress_and_fp(components, self._model)
        if progress > memory["progress"] + 0.5:
            memory["progress"] = progress
            memory["idle"] = 0
        else:
            memory["idle"] += 1
        allowed = 2 * self._steps_across / (0.3 + 0.7 * fp)  # across the board and back, slowed by slip
        overdue = max(memory["idle"] - allowed, 0)
        return min(1 + overdue / _STEPS_FOR_A_POINT, _MAX_STEP_COST_FACTOR)

    def is_exact(self, belief: WumpusBelief) -> bool:
        return False

    def estimate(self, belief: WumpusBelief) -> float:
        """An estimate of a belief's expected score to come, less the price of the time that it takes."""
        if is_on_gold(belief.components):
            return backup(belief, Action.GRAB, self.estimate)
        return self.best_macro(belief.components, belief.steps_left, step_cost_factor=1.0, explores=True)[0]


def depth_for(effort: Effort) -> int:
    """The depth of a search without the table."""
    if effort.is_high:
        return min(effort.depth + 2, MAX_DEPTH)
    return effort.depth


def is_deterministic(components: Components, model: BeliefModel) -> bool:
    """Whether the agent knows where it is and cannot slip."""
    return len(components) == 1 and model.rules.slip_chances[components["candidate"][0], 0] == 1


@kernel
def _progress_and_fp(components: Components, model: BeliefModel) -> tuple[float, float]:
    """The expected number of squares visited and golds found, and the expected fp."""
    progress = 0.0
    fp = 0.0
    for component in components:
        progress += component.weight * (count(component.visited) + count(component.gold & component.visited))
        fp += component.weight * model.rules.slip_chances[component.candidate, 0]
    return progress, fp


@allocating_kernel
def _best_macro(
    search: MixtureSearch, components: Components, steps: int, step_cost_factor: float, explores: bool
) -> tuple[float, int]:
    """Set the objective, and search. Returns the expected score to come, and the best macro-action."""
    model = search.relaxation.model
    heuristic = search.relaxation.heuristic
    rewards = model.rules.rewards
    parameters = heuristic.parameters

    likeliest = components[0]
    mean_slipperiness = 0.0
    may_gain = False
    for component in components:
        if component.weight > likeliest.weight:
            likeliest = component
        mean_slipperiness += component.weight * slipperiness(component, model)
        may_kill = component.arrows > 0 and component.wumpus_alive
        may_gain |= component.n_golds != 0 or (rewards.kill > 0 and may_kill)

    # The leaf heuristic assumes that the agent will know its square, so it counts for less while in doubt.
    exploring = 0.0
    if explores and may_gain:
        exploring = 1 - parameters.doubt_markdown * mean_slipperiness * (1 - likeliest.weight)

    n_levels = search.values.shape[1]
    top_level = steps if steps < n_levels else 0
    point = rewards.gold / 1000
    step = min(rewards.move, -point / 10)  # were moves free, it might never arrive
    step -= (step_cost_factor - 1) * max(-rewards.move, point)
    if exploring and top_level:  # the levels themselves count the exploring that a step uses up
        step -= point * parameters.time_price_near_limit
    elif exploring:
        step -= max(price_of_time(heuristic, likeliest, model, steps), point * parameters.least_time_price)

    objective = Objective(prices_for(model.rules, step), steps, top_level, exploring)
    return mixture_value(search, components, objective)
