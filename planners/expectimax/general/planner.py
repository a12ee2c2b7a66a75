"""uba's planner for any rules that the factored belief covers, with true senses.

A search whose leaves are optimistic can put a risk off for ever, since the risk always looks smaller one step
later. So this planner makes time cost something: a step is priced at the exploring that it uses up, and
higher still once the agent has long found nothing new.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays, no_beliefs
from belief.bitset import count
from belief.factored import Component, Components, Offsets
from belief.model import BeliefModel, belief_model
from belief.queries import is_on_gold
from planners.assumptions import SEARCH_COVERAGE, check_searchable
from planners.batch import MEMORY_FIELDS, Memories, fresh_memories
from planners.expectimax.base import MAX_DEPTH, Effort, PerThread, TimeLeft, time_left
from planners.expectimax.general.relaxed_mdp import Objective
from planners.expectimax.general.search import MixtureSearch, mixture_value, new_mixture_search
from planners.expectimax.reference import backup
from planners.heuristics.frontier import (
    effective_slip,
    expected_reach,
    exploration_value,
    prospects_of,
)
from planners.heuristics.leaving import rough_steps_to_explore
from planners.heuristics.shortest_paths import diameter
from planners.heuristics.value_iteration import bump_surcharge, prices_for
from planners.macro_actions import UNDECIDED, largest, next_action_of
from planners.merging import thinned_to
from wumpus import Action, Rules
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.support.progress import Progress
from wumpus.terms import Indices

_COMPONENTS_ESTIMATED = 4
_STEPS_FOR_A_POINT = 3  # once progress is overdue, the step cost factor grows by 1 in so many steps
_MAX_STEP_COST_FACTOR = 60.0
_GIVING_UP = 8.0  # the step cost factor at which the agent explores no more
_GUESSING_THE_EXIT = 20.0  # and at which it tries the likeliest of several exits

_FRESH_MEMORY = fresh_memories(1)
_ONLY_BELIEF = np.arange(1)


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
    def compile_ahead(cls, rules: Rules, fp_candidates: tuple[float, ...]) -> None:
        model = belief_model(rules, fp_candidates)
        components, offsets, steps_left, _, scores = no_beliefs(model)
        search = new_mixture_search(model)
        compile_ahead(
            _decide, search, components, offsets, steps_left, scores, _FRESH_MEMORY, _ONLY_BELIEF, 1, 1
        )

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        chosen = np.arange(len(memories))
        self.count_idle_steps(beliefs, memories, chosen)
        self.decide(beliefs, memories, chosen)

    def count_idle_steps(self, beliefs: BeliefArrays, memories: Memories, chosen: Indices) -> Array:
        """Count a step in the chosen memories. Returns for each whether a new square or a gold is overdue."""
        components, offsets, *_ = beliefs
        return _count_idle_steps(self._model, components, offsets, memories, chosen, self._steps_across)

    def decide(self, beliefs: BeliefArrays, memories: Memories, chosen: Indices) -> None:
        """Write an action into the chosen memories. An agent that is `leaving` explores no more."""
        # Some agents add fields to a memory, and numba would compile the whole search again for each of them.
        fields = list(MEMORY_FIELDS)
        plain = memories[fields].astype(_FRESH_MEMORY.dtype)
        self._search(beliefs, plain, chosen, self._depth)
        memories[fields] = plain

    def is_exact(self, belief: WumpusBelief) -> bool:
        return False

    def estimate(self, belief: WumpusBelief) -> float:
        """The value of a few of the belief's components by one macro-action, less the price of time."""
        if is_on_gold(belief.components):
            return backup(belief, Action.GRAB, self.estimate)
        few = thinned_to(belief.components, _COMPONENTS_ESTIMATED)
        beliefs = belief.arrays()._replace(components=few, offsets=np.array([0, len(few)]))
        return self._search(beliefs, _FRESH_MEMORY.copy(), _ONLY_BELIEF, depth=1).item()

    def leaving_value(self, belief: WumpusBelief) -> float:
        """The expected score to come for an agent that grabs any gold that it has seen, and then leaves."""
        if is_on_gold(belief.components):
            return backup(belief, Action.GRAB, self.leaving_value)
        memories = _FRESH_MEMORY.copy()
        memories["leaving"] = True
        return self._search(belief.arrays(), memories, _ONLY_BELIEF, self._depth).item()

    def _search(self, beliefs: BeliefArrays, memories: Memories, chosen: Indices, depth: int) -> Array:
        components, offsets, steps_left, _, scores = beliefs
        search = self._mixture_search.value
        return _decide(
            search, components, offsets, steps_left, scores, memories, chosen, self._steps_across, depth
        )


def time_left_in(belief: WumpusBelief) -> TimeLeft:
    """How long the belief's game can go on."""
    return time_left(belief.model.rules, belief.steps_left, belief.arrays().scores.item())


def depth_for(effort: Effort) -> int:
    """The depth of a search without the table."""
    if effort.is_high:
        return min(effort.depth + 2, MAX_DEPTH)
    return effort.depth


@kernel
def is_deterministic(components: Components, model: BeliefModel) -> bool:
    """Whether the agent knows where it is and cannot slip."""
    return len(components) == 1 and model.rules.slip_chances[components["candidate"][0], 0] == 1


@allocating_kernel
def _decide(
    search: MixtureSearch,
    components: Components,
    offsets: Offsets,
    steps_left: int,
    scores: Array,
    memories: Memories,
    chosen: Indices,
    steps_across: int,
    depth: int,
) -> Array:
    """Write an action into each chosen memory. A macro-action is finished without another search.

    Returns for each of them the expected score to come, or NaN if there was no search.
    """
    model = search.relaxation.model
    values = np.empty(len(chosen))
    for n, i in enumerate(chosen):
        belief = components[offsets[i] : offsets[i + 1]]
        memory = memories[i]
        values[n] = np.nan
        if is_on_gold(belief):
            memory.action = Action.GRAB.value
            memory.pending_macro = UNDECIDED
            continue
        macro = memory.pending_macro
        if macro == UNDECIDED:
            factor = _step_cost_factor(belief, model, memory.idle, memory.leaving, steps_across)
            if factor >= _GUESSING_THE_EXIT:
                belief = _given_likeliest_exit(belief, model)
            explores = factor < _GIVING_UP and not memory.leaving
            time = time_left(model.rules, steps_left, scores[i])
            objective = _objective(search, belief, time, factor, explores)
            values[n], macro = mixture_value(search, belief, objective, depth)
        memory.action, memory.pending_macro = next_action_of(macro)
    return values


@allocating_kernel
def _given_likeliest_exit(components: Components, model: BeliefModel) -> Components:
    """The mixture, given its likeliest exit. An agent drawn to several at once may stay between them."""
    p_exits = np.zeros(len(model.only))
    for component in components:
        p_exits[component.exit] += component.weight
    likeliest = largest(p_exits)
    kept = np.empty(len(components), components.dtype)
    n_kept = 0
    for component in components:
        if component.exit == likeliest:
            kept[n_kept] = component
            kept[n_kept].weight /= p_exits[likeliest]
            n_kept += 1
    return kept[:n_kept]


# The price of time


@allocating_kernel
def _count_idle_steps(
    model: BeliefModel,
    components: Components,
    offsets: Offsets,
    memories: Memories,
    chosen: Indices,
    steps_across: int,
) -> Array:
    """Count in each chosen memory the steps since the expected number of squares and golds last rose."""
    is_overdue = np.empty(len(chosen), np.bool_)
    for n, i in enumerate(chosen):
        belief = components[offsets[i] : offsets[i + 1]]
        memory = memories[i]
        progress = 0.0
        for component in belief:
            n_found = count(component.visited) + count(component.gold & component.visited)
            progress += component.weight * n_found
        if progress > memory.progress + 0.5:
            memory.progress = progress
            memory.idle = 0
        else:
            memory.idle += 1
        is_overdue[n] = _step_cost_factor(belief, model, memory.idle, memory.leaving, steps_across) > 1
    return is_overdue


@kernel
def _step_cost_factor(
    components: Components, model: BeliefModel, idle: int, is_leaving: bool, steps_across: int
) -> float:
    """A factor on the step cost, which grows with the `idle` steps since the last new square or gold."""
    if is_leaving and is_deterministic(components, model):  # it cannot dither, so it needs no hurrying
        return 1.0
    fp = 0.0
    for component in components:
        fp += component.weight * model.rules.slip_chances[component.candidate, 0]
    allowed = 2 * steps_across / (0.3 + 0.7 * fp)  # across the board and back, slowed by slip
    overdue = max(idle - allowed, 0.0)
    return min(1 + overdue / _STEPS_FOR_A_POINT, _MAX_STEP_COST_FACTOR)


@kernel
def _objective(
    search: MixtureSearch, components: Components, time: TimeLeft, step_cost_factor: float, explores: bool
) -> Objective:
    """What the agent is after in this belief, and what a step costs it."""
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

    steps, shot_steps = time
    n_levels = search.values.shape[1]
    top_level = steps if steps < n_levels else 0
    point = rewards.gold / 1000
    step = min(rewards.move, -point / 10)  # were moves free, it might never arrive
    step -= (step_cost_factor - 1) * max(-rewards.move, point)
    if explores:
        is_in_doubt = not is_deterministic(components, model)
        step -= _price_of_time(search, likeliest, steps, top_level > 0, is_in_doubt)

    return Objective(prices_for(model.rules, step), steps, shot_steps, top_level, explores)


@kernel
def _price_of_time(
    search: MixtureSearch, component: Component, steps: int, has_levels: bool, is_in_doubt: bool
) -> float:
    """The points that a step costs an exploring agent, on top of its reward.

    Relaxed values promise an agent in doubt too much, so it pays a share of what a new square holds. A fixed
    price would exceed all that a square of a large board holds, and make it give up. It also pays for
    bumps, which only an agent that is told its square can avoid.
    """
    model = search.relaxation.model
    heuristic = search.relaxation.heuristic
    gold, death = float(model.rules.rewards.gold), float(model.rules.rewards.death)
    prospects = prospects_of(heuristic, component, model)
    price = heuristic.tuning.time_price * prospects.p_gold * gold if is_in_doubt else 0.0
    price += effective_slip(component, model) * max(-bump_surcharge(model.rules), 0.0)
    if has_levels:  # they count the exploring that a step uses up
        return price

    square = widen(component.square)
    n_reachable = expected_reach(heuristic, component, model)
    more_steps = rough_steps_to_explore(component, model, square, steps)
    fewer_steps = rough_steps_to_explore(component, model, square, steps - 1)
    with_more = exploration_value(prospects, n_reachable, more_steps, gold, death)
    with_fewer = exploration_value(prospects, n_reachable, fewer_steps, gold, death)
    return price + max(with_more - with_fewer, 0.0)
