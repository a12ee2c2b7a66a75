"""uba's planner where the deterministic search holds. It leaves the rest of a game to the general planner."""

from __future__ import annotations

from belief import WumpusBelief
from belief.factored import Components
from belief.queries import has_seen_gold, is_on_gold
from planners.batch import NO_GOAL, Memory
from planners.expectimax.deterministic.search import LEAVE, deterministic_value, leaving_action, new_search
from planners.expectimax.deterministic.solved_games import AMPLE_STEPS, exact_value, solved_game
from planners.expectimax.general.planner import GeneralPlanner, is_deterministic
from planners.heuristics.frontier import HeuristicParameters
from planners.heuristics.shortest_paths import NO_ACTION, next_action
from planners.macro_actions import UNDECIDED
from wumpus.support.progress import Progress, no_progress

_CUT = 0.015  # each level of depth then triples the work
_LARGE = 49  # squares. On more, a leaf costs more, so the search has fewer.


class DeterministicPlanner(GeneralPlanner):
    """For one thread."""

    def __init__(
        self, belief: WumpusBelief, depth: int, parameters: HeuristicParameters, progress: Progress
    ) -> None:
        super().__init__(belief, depth, parameters)
        cut = _CUT / 3**depth * max(belief.rules.bounding_board.n_squares / _LARGE, 1) ** 1.5
        self._paths = new_search(belief.model, self._heuristic, cut)
        self._solution = solved_game(self._paths, belief, progress)

    def twin(self) -> DeterministicPlanner:
        return DeterministicPlanner(self._belief, self._depth, self._parameters, no_progress)

    def decide(self, components: Components, steps: int, memory: Memory) -> int:
        """A path over visited squares reveals nothing, so its goal is kept until it is reached."""
        if is_on_gold(components) or not is_deterministic(components, self._belief.model):
            memory["goal"], memory["leaving"] = NO_GOAL, False
            return super().decide(components, steps, memory)
        memory["pending_macro"] = UNDECIDED
        if memory["goal"] == NO_GOAL and not (memory["leaving"] or has_seen_gold(components)):
            _, memory["goal"] = self._best_path(components, steps)
        if memory["goal"] == NO_GOAL:
            memory["leaving"] = True
            return self._leave(components, steps, memory)
        search = self._paths
        action, is_last = next_action(
            components[0], search.model, int(memory["goal"]), search.seen, search.paths[0]
        )
        if is_last:
            memory["goal"] = NO_GOAL
        return action

    def is_exact(self, belief: WumpusBelief) -> bool:
        solved = self._solution is not None and self._solution.room[0] >= 0
        return bool(solved and belief.fp_candidates == (1,) and belief.steps_left > AMPLE_STEPS)

    def value(self, belief: WumpusBelief) -> float:
        if is_deterministic(belief.components, belief.model) and not has_seen_gold(belief.components):
            return self._best_path(belief.components, belief.steps_left)[0]
        return super().value(belief)

    def _leave(self, components: Components, steps: int, memory: Memory) -> int:
        """Over safe squares, as the search assumes, if they lead home in time."""
        action = leaving_action(self._paths, components[0], steps)
        return self.next_action(components, steps, 1.0, False, memory) if action == NO_ACTION else action

    def _best_path(self, components: Components, steps: int) -> tuple[float, int]:
        """The value of a belief with one component, and the goal: a new square, or a place to shoot from."""
        search, solution = self._paths, self._solution if steps >= AMPLE_STEPS else None
        found = solution and exact_value(search, solution, components)
        value, path = found or deterministic_value(search, components[0], steps)
        chosen = search.paths[0, path]
        return value, NO_GOAL if path == LEAVE else 4 * int(chosen["square"]) + int(chosen["heading"])
