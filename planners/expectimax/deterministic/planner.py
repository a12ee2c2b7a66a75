"""uba's planner for an agent that knows its square and cannot slip.

The search chooses a goal: a new square to enter, or a pose to shoot from. The way there crosses only visited
squares and reveals nothing, so the agent keeps its goal until it is reached. While the agent is unsure of its
square or of fp, the general planner decides.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.factored import Component, Components, Offsets, frontier_of
from belief.queries import has_seen_gold, is_on_gold
from planners.batch import NO_GOAL, Memories
from planners.expectimax.base import Effort, PerThread, TimeLeft, time_left
from planners.expectimax.deterministic import search as deterministic
from planners.expectimax.deterministic.search import (
    LEAVE,
    DeterministicSearch,
    deterministic_value,
    new_search,
)
from planners.expectimax.deterministic.solved_games import AMPLE_STEPS, exact_value, solved_game
from planners.expectimax.general.planner import GeneralPlanner, depth_for, is_deterministic, time_left_in
from planners.heuristics.frontier import has_ample_steps
from planners.heuristics.leaving import leaving_action
from planners.heuristics.shortest_paths import FAR, NO_ACTION, list_paths, safe_squares
from planners.macro_actions import UNDECIDED
from wumpus import Rules
from wumpus.dynamics import GRAB, SHOOT, TURN_LEFT
from wumpus.jit.kernels import Array, allocating_kernel, kernel, widen
from wumpus.support.progress import Progress
from wumpus.terms import Indices

_CUT = 0.015  # the search's `cut` at depth 0; each level of depth triples the work
_LARGE = 49  # squares. On more, a leaf costs more, so the search has fewer.
_EFFORT_WITH_AMPLE_STEPS = 1 / 30

_REQUEST = np.dtype(
    [("belief", np.int64), ("steps", np.int64), ("shot_steps", np.int64), ("effort", np.float64)]
)


class DeterministicPlanner(GeneralPlanner):
    """The `Search` for games with one wumpus, one gold and one cost for all steps, where fp may be 1."""

    def __init__(self, prior: WumpusBelief, depth: int, progress: Progress) -> None:
        super().__init__(prior, depth)
        cut = _CUT / 3**depth * max(prior.rules.bounding_board.n_squares / _LARGE, 1) ** 1.5
        self._path_search = PerThread(partial(new_search, prior.model, cut))
        self._solution = solved_game(self._path_search.value, prior, progress)

    @staticmethod
    def supports(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
        return 1 in fp_candidates and deterministic.supports(rules)

    @classmethod
    def build(
        cls, prior: WumpusBelief, effort: Effort, workers: int, progress: Progress
    ) -> DeterministicPlanner:
        return cls(prior, depth_for(effort), progress)

    @classmethod
    def compile_ahead(cls, rules: Rules, fp_candidates: tuple[float, ...]) -> None:
        """Have another process compile the general planner, if the agent can be unsure of its square."""
        if rules.fp != 1 or rules.size is None or rules.random_start:
            super().compile_ahead(rules, fp_candidates)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        components, offsets, steps_left, _, scores = beliefs
        search = self._path_search.value
        requests = _without_goal(search, components, offsets, steps_left, scores, memories)
        for i, steps, shot_steps, effort in requests.tolist():
            _, memories["goal"][i] = self._best_goal(
                components[offsets[i]], TimeLeft(steps, shot_steps), effort
            )
        undecided = _walk(search, components, offsets, steps_left, scores, memories)
        if len(undecided):
            self.count_idle_steps(beliefs, memories, undecided)
            self.decide(beliefs, memories, undecided)

    def is_exact(self, belief: WumpusBelief) -> bool:
        is_solved = self._solution is not None and not self._solution.has_overflowed()
        is_exploring = not has_seen_gold(belief.components)
        if not (is_solved and is_exploring and belief.fp_candidates == (1,)):
            return False
        return time_left_in(belief).steps > AMPLE_STEPS

    def estimate(self, belief: WumpusBelief) -> float:
        if is_deterministic(belief.components, belief.model) and not has_seen_gold(belief.components):
            return self._best_goal(belief.components[0], time_left_in(belief), effort=0.0)[0]
        return super().estimate(belief)

    def _best_goal(self, component: Component, time: TimeLeft, effort: float) -> tuple[float, int]:
        """The value of a belief of one component, and its goal as 4 * square + heading, or NO_GOAL."""
        search = self._path_search.value
        found = None
        if self._solution is not None and time.steps >= AMPLE_STEPS:
            found = exact_value(search, self._solution, component)
        if found is None:
            found = deterministic_value(search, component, *time, effort)
        value, option = found
        if option == LEAVE:
            return value, NO_GOAL
        path = search.paths[0, option]
        return value, 4 * int(path["square"]) + int(path["heading"])


@allocating_kernel
def _without_goal(
    search: DeterministicSearch,
    components: Components,
    offsets: Offsets,
    steps_left: int,
    scores: Array,
    memories: Memories,
) -> Array:
    """Return a request for a search for each belief in which the agent explores, and has no goal."""
    model = search.model
    requests = np.empty(len(memories), _REQUEST)
    n_requests = 0
    for i, memory in enumerate(memories):
        belief = components[offsets[i] : offsets[i + 1]]
        is_exploring = belief[0].n_golds != 0 and not memory.leaving
        if is_deterministic(belief, model) and is_exploring and memory.goal == NO_GOAL:
            request = requests[n_requests]
            n_requests += 1
            request.belief = i
            request.steps, request.shot_steps = time_left(model.rules, steps_left, scores[i])
            request.effort = _effort(search, belief[0], request.steps)
    return requests[:n_requests]


@allocating_kernel
def _walk(
    search: DeterministicSearch,
    components: Components,
    offsets: Offsets,
    steps_left: int,
    scores: Array,
    memories: Memories,
) -> Indices:
    """Write into each memory the next action towards its goal, or towards home if it has none.

    Returns the beliefs that are left to the general planner: the agent is in doubt, or has no safe way home.
    """
    model = search.model
    undecided = np.empty(len(memories), np.int64)
    n_undecided = 0
    for i, memory in enumerate(memories):
        belief = components[offsets[i] : offsets[i + 1]]
        goal, memory.goal = memory.goal, NO_GOAL
        memory.leaving = False
        action = NO_ACTION
        if is_on_gold(belief):
            action = GRAB
        elif is_deterministic(belief, model) and goal != NO_GOAL:
            action, is_last = _action_towards(search, belief[0], goal)
            if not is_last:
                memory.goal = goal
        elif is_deterministic(belief, model):
            memory.leaving = True
            memory.pending_macro = UNDECIDED
            steps, _ = time_left(model.rules, steps_left, scores[i])
            safe = safe_squares(belief[0], model, search.heuristic.dangers)
            action = leaving_action(belief[0], model, safe, steps, search.seen, search.paths[0])

        if action == NO_ACTION:
            undecided[n_undecided] = i
            n_undecided += 1
        else:
            memory.action = action
            memory.pending_macro = UNDECIDED
    return undecided[:n_undecided]


@kernel
def _effort(search: DeterministicSearch, component: Component, steps: int) -> float:
    """How hard to search for a goal: fully if steps are scarce, or if no safe square is left."""
    model = search.model
    safe = safe_squares(component, model, search.heuristic.dangers)
    if has_ample_steps(model, steps) and bool(frontier_of(component, model) & safe):
        return _EFFORT_WITH_AMPLE_STEPS
    return 1.0


@kernel
def _action_towards(search: DeterministicSearch, component: Component, goal: int) -> tuple[int, bool]:
    """The next action on the way to a goal, and whether it is the last: the step onto it, or the shot."""
    paths = search.paths[0]
    visited = component.visited
    n_paths = list_paths(search.model, component, visited, ~visited, widen(FAR), search.seen, paths)
    for path in paths[:n_paths]:
        if 4 * path.square + path.heading == goal:
            if path.steps == 0:
                return SHOOT, True
            return widen(path.first_action), path.arrives and path.steps == 1
    return TURN_LEFT, True  # the goal was set on a knowledge state that has since been given up
