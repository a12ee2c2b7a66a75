"""uba's search under any rules, with the leaf heuristic in place of a table."""

from __future__ import annotations

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from belief.bayes_filter import senses_on
from belief.factored import Components
from belief.queries import has_seen_gold, is_on_gold
from planners.batch import NO_GOAL, Memories, Memory
from planners.expectimax import deterministic
from planners.expectimax.deterministic import LEAVE, deterministic_value, new_search
from planners.expectimax.homing import MERGE_THRESHOLD, Homing
from planners.expectimax.mixture_search import after_shot, merged_components
from planners.expectimax.reference import backup, best_and_regret
from planners.expectimax.solved_games import AMPLE_STEPS, exact_value, solved_game
from planners.heuristics.frontier import HeuristicParameters
from planners.heuristics.shortest_paths import next_action
from planners.macro_actions import SHOT, TURNS_NEEDED, UNDECIDED, next_action_of
from wumpus import Action
from wumpus.support.progress import Progress, no_progress
from wumpus.terms import STENCH

_CUT = 0.015  # each level of depth then triples the work
_GIVING_UP = 8.0  # the urgency at which it explores no more


class FrontierPlanner:
    """For one thread."""

    def __init__(
        self, belief: WumpusBelief, depth: int, progress: Progress, parameters: HeuristicParameters
    ) -> None:
        self._belief, self._depth = belief, depth
        self._model, self._homing = belief.model, Homing(belief, parameters)
        self._search = new_search(self._model, self._homing.heuristic, cut=_CUT / 3**depth)
        self._has_deterministic_search = deterministic.supports(belief.rules)
        self._solution = solved_game(self._search, belief, progress)

    def twin(self) -> FrontierPlanner:
        return FrontierPlanner(self._belief, self._depth, no_progress, self._homing.heuristic.parameters)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        for components, memory in zip(beliefs.each(), memories, strict=True):
            memory["action"] = self._decide(components, beliefs.steps_left, memory)

    def action_values(self, belief: WumpusBelief) -> dict[Action, float]:
        return {action: backup(belief, action, self._value) for action in belief.rules.actions}

    def regret(self, belief: WumpusBelief, action: Action) -> tuple[Action, float]:
        return best_and_regret(self.action_values(belief), action)

    def is_exact(self, belief: WumpusBelief) -> bool:
        solved = self._solution is not None and self._solution.room[0] >= 0
        return bool(solved and belief.fp_candidates == (1,) and belief.steps_left > AMPLE_STEPS)

    def _follows_paths(self, components: Components) -> bool:
        return self._has_deterministic_search and self._homing.is_deterministic(components)

    def _value(self, belief: WumpusBelief) -> float:
        components, steps = belief.components, belief.steps_left
        if is_on_gold(components):
            return backup(belief, Action.GRAB, self._value)
        if self._follows_paths(components) and not has_seen_gold(components):
            return self._best_path(components, steps)[0]
        return self._best_macro(components, steps, urgency=1.0)[0]

    def _decide(self, components: Components, steps: int, memory: Memory) -> int:
        urgency = self._homing.urgency(components, memory)
        if is_on_gold(components):
            memory["pending_macro"], memory["goal"] = UNDECIDED, NO_GOAL
            return Action.GRAB
        if memory["leaving"] or has_seen_gold(components):
            return self._homing.leave(components, steps, urgency, memory)
        if self._follows_paths(components):
            memory["pending_macro"] = UNDECIDED
            return self._follow_path(components, steps, memory)
        memory["goal"], macro = NO_GOAL, int(memory["pending_macro"])
        action, memory["pending_macro"] = next_action_of(
            self._best_macro(components, steps, urgency)[1] if macro == UNDECIDED else macro
        )
        return action

    def _follow_path(self, components: Components, steps: int, memory: Memory) -> int:
        """A path over visited squares reveals nothing, so its goal is kept until it is reached."""
        if memory["goal"] == NO_GOAL:
            _, memory["goal"] = self._best_path(components, steps)
        if memory["goal"] == NO_GOAL:
            memory["leaving"] = True
            return self._homing.leave(components, steps, 1.0, memory)
        seen, paths = self._search.seen, self._search.paths[0]
        action, is_last = next_action(components[0], self._model, int(memory["goal"]), seen, paths)
        if is_last:
            memory["goal"] = NO_GOAL
        return action

    def _best_path(self, components: Components, steps: int) -> tuple[float, int]:
        """The value of a belief with one component, and the goal: a new square, or a place to shoot from."""
        search, solution = self._search, self._solution if steps >= AMPLE_STEPS else None
        found = solution and exact_value(search, solution, components)
        value, path = found or deterministic_value(search, components[0], steps)
        chosen = search.paths[0, path]
        return value, NO_GOAL if path == LEAVE else 4 * int(chosen["square"]) + int(chosen["heading"])

    def _best_macro(self, components: Components, steps: int, urgency: float) -> tuple[float, int]:
        homing, model = self._homing, self._model
        components, horizon = (
            merged_components(components, MERGE_THRESHOLD),
            homing.horizon(components, steps),
        )
        horizon = horizon if urgency < _GIVING_UP else 0
        best = homing.search(components, steps, horizon, urgency, self._depth)
        if components["arrows"][0] and senses_on(components[0], model, int(components["square"][0])) & STENCH:
            for turns, n_turns in enumerate(TURNS_NEEDED):
                outcomes = [after_shot(components, model, turns, hit) for hit in (True, False)]
                if len(outcomes[0]):
                    rewards, hit = homing.rewards, outcomes[0]["weight"].sum()
                    value = (
                        rewards.arrow
                        + hit * (rewards.kill - rewards.arrow)
                        + urgency * n_turns * rewards.turn
                    )
                    value += sum(
                        homing.search(each, steps, horizon - 2, urgency, self._depth)[0]
                        for each in outcomes
                        if len(each)
                    )
                    best = max(best, (value, SHOT + turns))
        return best
