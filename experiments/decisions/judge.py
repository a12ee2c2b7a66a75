"""Judging a decision by uba's action values, on the belief that the agent could have had.

An action's regret is the value of uba's own action less the value of that action. So uba has none, and any
other agent's regrets add up, on average, to the points by which it is behind uba: that is the performance
difference lemma. It needs the negative regrets too: an estimate may be negative by chance, and where the game
is not solved an action can be better than uba's.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cachetools import LRUCache

from belief import WumpusBelief
from experiments.analysis.statistics import margin_of
from planners.agents.utility import evaluator_for
from planners.base import default_belief
from planners.values import DEFAULT_SAMPLING, ActionValues, Evaluator, Position, Sampling, Value
from wumpus import Action, Rules, World
from wumpus.support.checks import MAX_SEED
from wumpus.support.progress import Progress
from wumpus.trial_rules import as_told, check_hidden_size

_TIE = 0.05  # a difference of at most this many points is none, since uba's tables are rounded
_MAX_PRIORS = 128


class Verdict(NamedTuple):
    """How an action compares with uba's."""

    best_action: Action  # uba's; or the action that was taken, if the two are known to tie
    regret: Value
    exact: bool  # whether the game is solved, so that the regret is against the optimum

    @property
    def is_clear(self) -> bool:
        """Whether the regret is positive beyond its noise."""
        return is_clearly_positive(self.regret)


def is_clearly_positive(difference: Value) -> bool:
    """Whether the whole 95% interval of a difference lies above 0."""
    if difference.mean <= _TIE:
        return False
    if not difference.is_sampled:
        return difference.mean > 2 * difference.se
    return difference.mean > margin_of(len(difference.scores), difference.se)


def points_text(mean: float, se: float, decimals: int = 1) -> str:
    """Return points as text, such as "412.3", or "412 ±18" if they have a standard error."""
    if se < _TIE:
        return f"{round(mean, decimals) + 0:.{decimals}f}"  # adding 0 turns -0.0 into 0.0
    return f"{round(mean)} ±{max(round(se), 1)}"


class Judge:
    """Values and compares the actions in any position. It is for one thread.

    Args:
        progress: Told when a search's tables are loaded or solved, which is at its first use.
        max_searches: For how many different rules a search is kept. Each may hold a large table.
    """

    def __init__(self, progress: Progress, max_searches: int = 2) -> None:
        self.progress = progress
        self._priors: LRUCache[object, WumpusBelief] = LRUCache(_MAX_PRIORS)
        self._evaluators: LRUCache[tuple[Rules, bool], Evaluator] = LRUCache(max_searches)

    def prior(
        self, rules: Rules, hide_fp: bool = False, known_worlds: tuple[World, ...] | None = None
    ) -> WumpusBelief:
        """Return a new belief of what an agent is told before a game with these true rules."""
        check_hidden_size(rules)
        return self._prior_of(as_told(rules, hide_fp), known_worlds).copy()

    def evaluator(self, belief: WumpusBelief) -> Evaluator:
        """Return what values the actions under this belief's rules."""
        key = belief.rules, belief.is_factored  # a prior of known worlds has another planner
        evaluator = self._evaluators.get(key)
        if evaluator is None:
            prior = self._prior_of(belief.rules) if belief.is_factored else belief
            evaluator = self._evaluators[key] = evaluator_for(prior, self.progress)
        return evaluator

    def positions(
        self, decisions: Iterable[tuple[WumpusBelief, Action]]
    ) -> Iterator[tuple[Position, Action]]:
        """Yield a game's consecutive decisions, with what uba would remember at each."""
        memory = None
        for belief, action in decisions:
            position = Position(belief, memory)
            yield position, action
            memory = self.evaluator(belief).memory_after(position, action)

    def action_values(self, belief: WumpusBelief) -> ActionValues:
        """Return the expected score to come after each action."""
        return self.evaluator(belief).action_values(Position(belief))

    def is_exact(self, belief: WumpusBelief) -> bool:
        """Whether this belief's action values are the optimum's, and not estimates."""
        return self.evaluator(belief).policy.is_solved and self.action_values(belief).exact

    def advice(self, position: Position) -> dict[Action, Value]:
        """Return each action's value, in the order of a recommendation.

        uba's own action comes first, unless another is clearly better, and still is on a closer look. So
        whoever follows the advice does not chase noise, and does not wait for ever where waiting is free. The
        others follow by their values.
        """
        evaluator = self.evaluator(position.belief)
        values = evaluator.values(position)
        choice = evaluator.choice(position)
        by_value = sorted(values, key=lambda action: (-round(values[action].mean, 1), action == Action.NO_OP))
        leader = by_value[0]
        if is_clearly_positive(values[leader].minus(values[choice])):
            regret = self.verdict(position, leader, self.closer_look(position.belief)).regret
            if is_clearly_positive(Value.known(0).minus(regret)):
                choice = leader
        return {action: values[action] for action in (choice, *by_value)}

    def verdict(self, position: Position, action: Action, sampling: Sampling = DEFAULT_SAMPLING) -> Verdict:
        """Judge an action against uba's. If they are the same, nothing is played out."""
        evaluator = self.evaluator(position.belief)
        choice = evaluator.choice(position)
        none = Verdict(action, Value.known(0), evaluator.policy.is_solved)
        if action == choice:
            return none
        ubas_value = evaluator.value(position, choice, sampling)
        regret = ubas_value.minus(evaluator.value(position, action, sampling))
        if regret.exact and abs(regret.mean) <= _TIE:
            return none
        return Verdict(choice, regret, none.exact and regret.exact)

    def verdict_on_score(self, position: Position, scored: float, sampling: Sampling) -> Verdict:
        """Judge all the rest of a game, in which the agent scored this much, against what uba expects."""
        evaluator = self.evaluator(position.belief)
        regret = evaluator.value(position, None, sampling).minus(Value.known(scored))
        return Verdict(evaluator.choice(position), regret, evaluator.policy.is_solved and regret.exact)

    def closer_look(self, belief: WumpusBelief) -> Sampling:
        """Return the sampling for a decision that is shown to someone because it seemed costly.

        It has more paths, and other ones, since noise may be what made the decision stand out.
        """
        return Sampling(2 * self.evaluator(belief).policy.n_paths, MAX_SEED, uses_network=False)

    def _prior_of(self, told: Rules, known_worlds: tuple[World, ...] | None = None) -> WumpusBelief:
        prior = self._priors.get((told, known_worlds))
        if prior is None:
            prior = default_belief(told, known_worlds=known_worlds)
            self._priors[told, known_worlds] = prior
        return prior
