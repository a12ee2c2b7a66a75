"""uba, the utility-based agent (Russell and Norvig, section 2.4): it maximises its expected score."""

from __future__ import annotations

from functools import cached_property

from belief import Belief, WumpusBelief
from belief.arrays import BeliefArrays
from planners.assumptions import check_searchable
from planners.base import BeliefAgent, default_belief, exact_belief
from planners.batch import BatchBeliefAgent, BatchPlanner, Memories
from planners.expectimax.deterministic import search as deterministic
from planners.expectimax.deterministic.planner import DeterministicPlanner
from planners.expectimax.general.planner import GeneralPlanner
from planners.expectimax.reference import Expectimax
from planners.expectimax.table.planner import TablePlanner
from planners.expectimax.table.relaxation.table import load_table, table_without_values
from planners.expectimax.table.value_network import network
from planners.heuristics.frontier import HeuristicParameters
from wumpus import Action, Rules
from wumpus.support.checks import whole_number
from wumpus.support.parallel import worker_count
from wumpus.support.progress import LoggedProgress, Progress

DEFAULT_DEPTH = 2
MAX_DEPTH = 8
EFFORTS = ("normal", "high")

# Either has `plan_batch`, `twin`, `action_values`, `regret`, and `is_exact` to say whether those values are.
Search = TablePlanner | GeneralPlanner


def _may_use_table(rules: Rules) -> bool:
    """After a random start, only the network corrects the relaxed values well enough."""
    return not rules.random_start or network.supports(rules)


def planner_for(
    belief: WumpusBelief,
    workers: int,
    progress: Progress,
    depth: int = DEFAULT_DEPTH,
    high_effort: bool = False,
) -> Search:
    """The fastest search that supports the belief's rules."""
    rules, fps = belief.rules, belief.fp_candidates
    if _may_use_table(rules) and (table := load_table(rules, fps, workers, progress)):
        return TablePlanner.of(table, belief, depth, high_effort)
    depth = min(depth + 2 * high_effort, MAX_DEPTH)
    if deterministic.supports(rules) and 1 in fps:
        return DeterministicPlanner(belief, depth, HeuristicParameters(), progress)
    return GeneralPlanner(belief, depth, HeuristicParameters())


class UtilityPlanner(BatchPlanner):
    """Expectimax to `depth` macro-actions, or further and wider with `effort="high"`.

    On small boards with no slip and a known start it plays the optimum whatever they are. Its tables are
    loaded on first use.
    """

    def __init__(self, prior: WumpusBelief, depth: int, effort: str) -> None:
        if str(effort).strip().lower() not in EFFORTS:
            raise ValueError(f"effort must be {' or '.join(EFFORTS)}, not {effort!r}")
        check_searchable(prior.rules)
        high_effort = effort.strip().lower() == "high"
        self._prior, self._settings = prior, (whole_number("depth", depth, 1, MAX_DEPTH), high_effort)
        self.relative_batch_size = 2 / 3 ** max(depth + high_effort - DEFAULT_DEPTH, 0)
        self.reset()

    @cached_property
    def search(self) -> Search:
        return planner_for(self._prior, worker_count(None), LoggedProgress(), *self._settings)

    def prepare(self, workers: int, progress: Progress) -> None:
        if workers > 1:
            self._compile_ahead()
        self.search = planner_for(self._prior, workers, progress, *self._settings)

    def _compile_ahead(self) -> None:
        prior = self._prior
        if _may_use_table(prior.rules) and (table := table_without_values(prior.rules, prior.fp_candidates)):
            TablePlanner.of(table, prior, *self._settings).compile_ahead(prior, self.memory)
        elif not deterministic.holds_throughout(prior.rules):
            GeneralPlanner(prior, 1, HeuristicParameters()).compile_ahead()

    def twin(self) -> UtilityPlanner:
        search, twin = self.search.twin(), super().twin()
        twin.search = search
        return twin

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        self.search.plan_batch(beliefs, memories)

    def action_values(self, belief: Belief) -> dict[Action, float]:
        """Exact where it plays the optimum, and estimates elsewhere. They follow the belief's rules."""
        belief = exact_belief(belief)
        if belief.model is self._prior.model:
            return self.search.action_values(belief)
        return planner_for(belief, worker_count(None), LoggedProgress(), *self._settings).action_values(
            belief
        )


def utility_agent(
    rules: Rules | None, seed: int | None, *, depth: int = DEFAULT_DEPTH, effort: str = "normal"
) -> BatchBeliefAgent:
    prior = default_belief(rules)
    return BatchBeliefAgent(prior, UtilityPlanner(prior, depth, effort))


def expectimax_agent(rules: Rules | None, seed: int | None, *, depth: int = 3) -> BeliefAgent:
    """The same idea with the textbook's search, whose `depth` counts single actions."""
    return BeliefAgent(rules, Expectimax(depth))
