"""uba's planner for any rules that the factored belief covers, with true senses.

A search whose leaves are optimistic can put a risk off for ever, since the risk always looks smaller one step
later. So this planner makes time cost something: a step is priced at the exploring that it uses up, and
higher still once the agent has long found nothing new.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.bitset import count
from belief.factored import Component, Components
from belief.model import BeliefModel
from belief.priors import normalised
from belief.queries import is_on_gold
from planners.assumptions import SEARCH_COVERAGE, check_searchable
from planners.batch import Memories, Memory
from planners.expectimax.base import MAX_DEPTH, Effort, PerThread, TimeLeft, time_left
from planners.expectimax.general.relaxed_mdp import Objective
from planners.expectimax.general.search import MixtureSearch, mixture_value, new_mixture_search
from planners.expectimax.reference import backup
from planners.heuristics.frontier import expected_reach, exploration_value, prospects_of
from planners.heuristics.leaving import rough_steps_to_explore
from planners.heuristics.shortest_paths import diameter
from planners.heuristics.value_iteration import prices_for
from planners.macro_actions import UNDECIDED, next_action_of
from planners.merging import thinned_to
from wumpus import Action, Rules
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import allocating_kernel, kernel, widen
from wumpus.support.progress import Progress

_COMPONENTS_ESTIMATED = 4
_STEPS_FOR_A_POINT = 3  # once progress is overdue, the step cost factor grows by 1 in so many steps
_MAX_STEP_COST_FACTOR = 60.0
_GIVING_UP = 8.0  # the step cost factor at which the agent explores no more
_GUESSING_THE_EXIT = 20.0  # and at which it tries the likeliest of several exits


class GeneralPlanner:
    """The `Search` for any rules in which points come only from the gold, a kill or leaving."""

    def __init__(self, prior: WumpusBelief, depth: int) -> None:
        SEARCH_COVERAGE.check(prior.rules)
        check_searchable(prior.rules)
        self._model = prior.model
        self._steps_across = diameter(prior.model) + 2  # with two turns
        self._depth = depth
        self._mixture_search = PerThread(partial(new_mixture_search, prior.model))

    @staticmethod
    def supports(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
        """Whether it covers the settings. `build` refuses by name the rewards that it cannot plan for."""
        return SEARCH_COVERAGE.covers(rules)

    @classmethod
    def build(cls, prior: WumpusBelief, effort: Effort, workers: int, progress: Progress) -> GeneralPlanner:
        return cls(prior, depth_for(effort))

    @classmethod
    def compile_ahead(cls, prior: WumpusBelief, effort: Effort) -> None:
        compile_ahead(_best_macro, new_mixture_search(prior.model), prior.components, 1, 1, 1.0, True, 1)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        scores = beliefs.scores.tolist()
        times = {score: time_left(self._model.rules, beliefs.steps_left, score) for score in set(scores)}
        for components, score, memory in zip(beliefs.each(), scores, memories, strict=True):
            memory["action"] = self.decide(components, times[score], memory)

    def decide(self, components: Components, time: TimeLeft, memory: Memory) -> int:
        """The action for one belief."""
        factor = self.step_cost_factor(components, memory)
        if is_on_gold(components):
            memory["pending_macro"] = UNDECIDED
            return Action.GRAB
        return self.next_action(components, time, memory, factor, explores=factor < _GIVING_UP)

    def next_action(
        self, components: Components, time: TimeLeft, memory: Memory, step_cost_factor: float, explores: bool
    ) -> Action:
        """The next action of the macro-action under way, or else of the best one."""
        macro = int(memory["pending_macro"])
        if macro == UNDECIDED:
            if step_cost_factor >= _GUESSING_THE_EXIT:
                components = _given_likeliest_exit(components)
            _, macro = self.best_macro(components, time, step_cost_factor, explores)
        action, memory["pending_macro"] = next_action_of(macro)
        return Action(action)

    def best_macro(
        self, components: Components, time: TimeLeft, step_cost_factor: float, explores: bool
    ) -> tuple[float, int]:
        """The expected score to come, and the best macro-action, CLIMB or STOP."""
        search = self._mixture_search.value
        return _best_macro(search, components, *time, float(step_cost_factor), bool(explores), self._depth)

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
        """The value of a few of the belief's components by one macro-action, less the price of time."""
        if is_on_gold(belief.components):
            return backup(belief, Action.GRAB, self.estimate)
        few = thinned_to(belief.components, _COMPONENTS_ESTIMATED)
        return _best_macro(self._mixture_search.value, few, *time_left_in(belief), 1.0, True, 1)[0]


def time_left_in(belief: WumpusBelief) -> TimeLeft:
    """How long the belief's game can go on."""
    return time_left(belief.model.rules, belief.steps_left, belief.arrays().scores.item())


def depth_for(effort: Effort) -> int:
    """The depth of a search without the table."""
    if effort.is_high:
        return min(effort.depth + 2, MAX_DEPTH)
    return effort.depth


def is_deterministic(components: Components, model: BeliefModel) -> bool:
    """Whether the agent knows where it is and cannot slip."""
    return len(components) == 1 and model.rules.slip_chances[components["candidate"][0], 0] == 1


def _given_likeliest_exit(components: Components) -> Components:
    """The mixture, given its likeliest exit. An agent drawn to several at once may stay between them."""
    likeliest = np.bincount(components["exit"], components["weight"]).argmax()
    return normalised(components[components["exit"] == likeliest])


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
    search: MixtureSearch,
    components: Components,
    steps: int,
    shot_steps: int,
    step_cost_factor: float,
    explores: bool,
    depth: int,
) -> tuple[float, int]:
    """Set the objective, and search. Returns the expected score to come, and the best macro-action."""
    model = search.relaxation.model
    rewards = model.rules.rewards
    likeliest = components[0]
    may_gain = False
    for component in components:
        if component.weight > likeliest.weight:
            likeliest = component
        may_kill = component.arrows > 0 and component.wumpus_alive
        may_gain |= component.n_golds != 0 or (rewards.kill > 0 and may_kill)
    explores = explores and may_gain

    n_levels = search.values.shape[1]
    top_level = steps if steps < n_levels else 0
    point = rewards.gold / 1000
    step = min(rewards.move, -point / 10)  # were moves free, it might never arrive
    step -= (step_cost_factor - 1) * max(-rewards.move, point)
    if explores:
        is_in_doubt = len(components) > 1 or model.rules.slip_chances[likeliest.candidate, 0] < 1
        step -= _price_of_time(search, likeliest, steps, top_level > 0, is_in_doubt)

    objective = Objective(prices_for(model.rules, step), steps, shot_steps, top_level, explores)
    return mixture_value(search, components, objective, depth)


@kernel
def _price_of_time(
    search: MixtureSearch, component: Component, steps: int, has_levels: bool, is_in_doubt: bool
) -> float:
    """The points that a step costs an exploring agent, on top of its reward.

    Relaxed values promise an agent in doubt too much, so it pays a share of what a new square holds. A fixed
    price would exceed all that a square of a large board holds, and make it give up.
    """
    model = search.relaxation.model
    heuristic = search.relaxation.heuristic
    gold, death = float(model.rules.rewards.gold), float(model.rules.rewards.death)
    prospects = prospects_of(heuristic, component, model)
    price = heuristic.tuning.time_price * prospects.p_gold * gold if is_in_doubt else 0.0
    if has_levels:  # they count the exploring that a step uses up
        return price

    square = widen(component.square)
    n_reachable = expected_reach(heuristic, component, model)
    more_steps = rough_steps_to_explore(component, model, square, steps)
    fewer_steps = rough_steps_to_explore(component, model, square, steps - 1)
    with_more = exploration_value(prospects, n_reachable, more_steps, gold, death)
    with_fewer = exploration_value(prospects, n_reachable, fewer_steps, gold, death)
    return price + max(with_more - with_fewer, 0.0)
