"""uba, the utility-based agent (Russell and Norvig, section 2.4): it maximises its expected score.

It keeps a `WumpusBelief`, and searches it by expectimax. Of the searches in `planners.expectimax` it takes
the first that supports the rules. Where none does, it plans by rollouts, which need only the dynamics.
"""

from __future__ import annotations

from functools import cached_property

from belief import Belief, WumpusBelief
from belief.arrays import BeliefArrays
from belief.estimation import checked_candidates
from planners.agents.monte_carlo import ROLLOUT_SIMULATIONS, KnownWorlds, RolloutPlanner
from planners.assumptions import SEARCH_COVERAGE, check_searchable
from planners.base import BeliefAgent, Planner, default_belief
from planners.batch import BatchBeliefAgent, BatchPlanner, Memories
from planners.expectimax.base import MAX_DEPTH, Effort, Search
from planners.expectimax.deterministic.planner import DeterministicPlanner
from planners.expectimax.general.planner import GeneralPlanner
from planners.expectimax.reference import Expectimax
from planners.expectimax.table.planner import TablePlanner
from planners.time_budget import checked_seconds, deepened
from planners.values import (
    MAX_PATHS,
    MIN_PATHS,
    ActionValues,
    Evaluator,
    Position,
    RolloutPolicy,
    Sampling,
    SearchPolicy,
)
from wumpus import Action, Rules
from wumpus.support.checks import whole_number
from wumpus.support.progress import LoggedProgress, Progress
from wumpus.support.runtime import worker_count

DEFAULT_DEPTH = 2
EFFORTS = ("normal", "high")
# The most scenarios for a decision, by whether the effort is high.
ROLLOUT_SCENARIOS = {False: ROLLOUT_SIMULATIONS, True: 4096}
_DEFAULT_EFFORT = Effort(DEFAULT_DEPTH, is_high=False)

SEARCHES: tuple[type[Search], ...] = (TablePlanner, DeterministicPlanner, GeneralPlanner)  # best first


def has_search(belief: Belief) -> bool:
    """Whether one of the searches takes this belief. Otherwise uba plans by rollouts."""
    return isinstance(belief, WumpusBelief) and belief.is_factored and SEARCH_COVERAGE.covers(belief.rules)


def checked_effort(depth: int, effort: str) -> Effort:
    """Return uba's options `depth` and `effort`, or raise a ValueError."""
    effort_name = str(effort).strip().lower()
    if effort_name not in EFFORTS:
        raise ValueError(f"effort must be {' or '.join(EFFORTS)}, not {effort!r}")
    return Effort(whole_number("depth", depth, 1, MAX_DEPTH), is_high=effort_name == "high")


def planner_for(
    belief: WumpusBelief, workers: int, progress: Progress, effort: Effort = _DEFAULT_EFFORT
) -> Search:
    """The best search for the belief's rules. Any table that it needs is loaded or solved now."""
    return _search_for(belief.rules, belief.fp_candidates).build(belief, effort, workers, progress)


def evaluator_for(belief: WumpusBelief, progress: Progress, effort: Effort = _DEFAULT_EFFORT) -> Evaluator:
    """What values actions under the belief's rules. Any table that it needs is loaded or solved now."""
    if not has_search(belief):
        return Evaluator(RolloutPolicy(GeneralUtilityPlanner(effort, seconds=None), belief.rules))
    return Evaluator(SearchPolicy(planner_for(belief, worker_count(None), progress, effort), belief))


def compile_search_ahead(rules: Rules) -> None:
    """Have another process compile the search, if there is one, for the rules that an agent is told."""
    if SEARCH_COVERAGE.covers(rules):
        fp_candidates = checked_candidates(rules, None)
        _search_for(rules, fp_candidates).compile_ahead(rules, fp_candidates)


def _search_for(rules: Rules, fp_candidates: tuple[float, ...]) -> type[Search]:
    return next(search for search in SEARCHES if search.supports(rules, fp_candidates))


class ValuesActions:
    """The part of uba's planners that values actions, by playing uba out as `planners.values` describes."""

    _effort: Effort
    _evaluated: tuple[object, Evaluator] | None = None  # the kind of the last belief, and its evaluator

    def action_values(self, belief: Belief, paths: int | None = None) -> ActionValues:
        """Value each action under the belief's own rules: the expected score if uba plays on after it.

        Args:
            belief: Any belief, even one that uba would never reach.
            paths: How many times to play each action out. By default, as many as take about a second.

        Returns:
            A dict of floats by action, whose attribute `errors` has their standard errors.

        Raises:
            ValueError: If `paths` is below 2, or uba does not cover the belief's rules.
        """
        sampling = Sampling()
        if paths is not None:
            sampling = Sampling(whole_number("paths", paths, MIN_PATHS, MAX_PATHS), uses_network=False)
        return self.evaluator(belief).action_values(Position(belief), sampling)

    def evaluator(self, belief: Belief) -> Evaluator:
        """What values this belief's actions. It is kept until a belief of another kind or game comes."""
        if not isinstance(belief, WumpusBelief):
            raise TypeError(f"uba's values need a WumpusBelief, not {belief!r}; expectimax takes any belief")
        kind = belief.rules, belief.fp_candidates, has_search(belief)
        if self._evaluated is None or self._evaluated[0] != kind:
            self._evaluated = kind, self._new_evaluator(belief)
        return self._evaluated[1]

    def _new_evaluator(self, belief: WumpusBelief) -> Evaluator:
        return evaluator_for(belief, LoggedProgress(), self._effort)


class UtilityPlanner(ValuesActions, BatchPlanner):
    """Expectimax to `depth` macro-actions, or further and wider with `effort="high"`.

    On small boards with no slip and a known start it plays the optimum, whatever those options are. Its
    tables are loaded on first use.
    """

    def __init__(self, prior: WumpusBelief, depth: int, effort: str) -> None:
        check_searchable(prior.rules)
        self._prior = prior
        self._effort = checked_effort(depth, effort)

        # Each level triples the time, so a batch gets smaller, and is still saved about as often.
        extra_levels = self._effort.depth - DEFAULT_DEPTH
        if self._effort.is_high:
            extra_levels += 1
        self.relative_batch_size = 2 / 3 ** max(extra_levels, 0)
        self.reset()

    @cached_property
    def search(self) -> Search:
        """The search for the agent's own rules."""
        return planner_for(self._prior, worker_count(None), LoggedProgress(), self._effort)

    def prepare(self, workers: int, progress: Progress) -> None:
        self.search = planner_for(self._prior, workers, progress, self._effort)

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        self.search.plan_batch(beliefs, memories)

    def _new_evaluator(self, belief: WumpusBelief) -> Evaluator:
        if has_search(belief) and belief.model is self._prior.model:
            return Evaluator(SearchPolicy(self.search, belief))
        return super()._new_evaluator(belief)


class DeepeningPlanner:
    """uba's search with a budget of `seconds` for each decision, in which it goes as deep as it can."""

    def __init__(self, prior: WumpusBelief, seconds: float) -> None:
        self._seconds = seconds
        self._by_depth = {depth: UtilityPlanner(prior, depth, "normal") for depth in range(1, MAX_DEPTH + 1)}
        self.action_values = self._by_depth[DEFAULT_DEPTH].action_values
        self.evaluator = self._by_depth[DEFAULT_DEPTH].evaluator
        self.reset()

    def reset(self) -> None:
        self._latest = self._by_depth[1]
        self._latest.reset()

    def plan(self, belief: WumpusBelief) -> Action:
        before = self._latest.memory.copy()
        if self._latest.has_stopped:
            return Action.NO_OP

        def search(depth: int) -> tuple[UtilityPlanner, Action]:
            planner = self._by_depth[depth]
            planner.reset()
            planner.memory[:] = before
            return planner, planner.plan(belief)

        most_depth = 1 if self._by_depth[1].search.is_exact(belief) else MAX_DEPTH
        self._latest, action = deepened(search, most_depth, self._seconds)
        return action


class GeneralUtilityPlanner(ValuesActions, RolloutPlanner):
    """uba under the rules that no search covers, or with a prior of known worlds."""

    def __init__(self, effort: Effort, seconds: float | None) -> None:
        super().__init__(ROLLOUT_SCENARIOS[effort.is_high] if seconds is None else None, seconds)
        self._effort = effort


def utility_planner(
    prior: WumpusBelief, depth: int = DEFAULT_DEPTH, effort: str = "normal", seconds: float | None = None
) -> Planner:
    """Return uba's planner for the beliefs that follow from this one."""
    how_hard = checked_effort(depth, effort)
    seconds = checked_seconds(seconds)
    if not has_search(prior):
        return GeneralUtilityPlanner(how_hard, seconds)
    if seconds is not None:
        return DeepeningPlanner(prior, seconds)
    return UtilityPlanner(prior, depth, effort)


def utility_agent(
    rules: Rules | None,
    seed: int | None,
    known_worlds: KnownWorlds = None,
    *,
    depth: int = DEFAULT_DEPTH,
    effort: str = "normal",
    seconds: float | None = None,
) -> BeliefAgent:
    """The agent uba. It ignores the seed. A budget of `seconds` takes the place of `depth` and `effort`."""
    prior = default_belief(rules, known_worlds=known_worlds)
    planner = utility_planner(prior, depth, effort, seconds)
    if isinstance(planner, UtilityPlanner):
        return BatchBeliefAgent(prior, planner)
    return BeliefAgent(rules, planner, prior)


def expectimax_agent(
    rules: Rules | None,
    seed: int | None,
    known_worlds: KnownWorlds = None,
    *,
    depth: int = 3,
    seconds: float | None = None,
) -> BeliefAgent:
    """A utility-based agent with the textbook's search, whose `depth` counts single actions."""
    return BeliefAgent(rules, Expectimax(depth, seconds), default_belief(rules, known_worlds=known_worlds))
