"""What an action is worth: the expected score of taking it, and then playing on as uba does.

That is the action value of uba's own policy, and it is found by playing that policy out. A path follows the
tree of percepts from the belief to the end of the game, and draws a percept at each branching. Three things
keep its noise low.

- A path collects each action's expected reward, and is weighted by its chance of going on. So no death is
  ever drawn.
- At a branching it subtracts a control variate: the search's estimate of the branch that it takes, less the
  mean of all the branches' estimates. That has mean 0 however wrong the estimates are, and leaves only their
  errors as noise. This is the doubly robust estimator of reinforcement learning.
- A path draws the same number on the same square, whichever action it began with and whenever it gets there.
  These common random numbers make small differences visible. They also make the values of one step agree with
  those of the next, so that following the highest does not lead in circles.

A path ends early where the estimate's error is known: where the game is solved, or where a value network has
been fitted to this very value. A path that has little weight left, as after a CLIMB that nearly always ends
the game, plays Russian roulette. The work is a fixed number of paths, so values repeat.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np
from cachetools import LRUCache

from belief import WumpusBelief
from belief.base import AGENT, GOLD, SAFE
from belief.queries import has_seen_gold, is_on_gold
from planners.base import default_belief
from planners.batch import fresh_memories
from planners.expectimax.base import Search
from planners.expectimax.reference import backup, successors
from planners.expectimax.table.planner import TablePlanner
from wumpus import Action, Rules
from wumpus.jit.kernels import Array
from wumpus.support.random_streams import draw, uniform
from wumpus.terms import Indices

MIN_PATHS = 2  # with fewer there is no standard error
MAX_PATHS = 1_000_000

_TYPICAL_ERROR = 0.2  # the spread of paths, as a share of the root of their `branch_variance`
_ROULETTE_BELOW = 0.05  # the weight under which a path plays Russian roulette
_WEIGHT_OF_A_SURVIVOR = 0.2
_NO_SQUARE = -1  # where the draws of the roulette are taken to be made
_PATHS_OF_A_WHOLE_GAME = 256
_REMEMBERED = 200_000  # decisions, and as many estimates
_DECIMALS = 6  # so that rounding errors break no tie


class Position(NamedTuple):
    """A belief, and what uba remembers on arriving there, such as a turn that it has begun."""

    belief: Any
    memory: Hashable = None  # None if uba takes the game up afresh


class Decision(NamedTuple):
    """uba's action in a position, and what it remembers afterwards."""

    action: Action
    memory: Hashable


class Sampling(NamedTuple):
    """How to play out. The same sampling always gives the same value."""

    n_paths: int | None = None  # None for the policy's own number
    seed: int = 0
    uses_network: bool = True  # whether a value network may stand in for the paths: far quicker, but coarse


DEFAULT_SAMPLING = Sampling()


class Policy(Protocol):
    """uba under one set of rules, as a function of the position."""

    n_paths: int  # as many as leave the values of one position at about a second
    is_solved: bool  # whether it plays the optimum
    stops_for_good: bool  # whether it never moves again after a NO_OP

    def decide(self, position: Position) -> Decision:
        """Return uba's decision. The same position always gets the same one."""

    def estimate(self, belief: Any) -> float:
        """Return a quick guess at uba's score to come."""

    def error(self, belief: Any) -> float | None:
        """Return the standard error of `estimate`: 0 if it is exact, and None if that is not known."""

    def square(self, belief: Any) -> int:
        """Return the index of the agent's likeliest square."""


class Value(NamedTuple):
    """An expected score, or a difference of two, as some paths found it."""

    scores: Array  # [path]
    fitted_error: float = 0.0  # of the estimates on which the paths ended
    is_sampled: bool = False  # whether any percept was drawn
    branch_variance: float = 0.0  # of the control variates, summed along a path and averaged over the paths

    @classmethod
    def known(cls, points: float) -> Value:
        """Return a value that is exactly so many points."""
        return cls(np.full(1, float(points)))

    @property
    def mean(self) -> float:
        """The estimate of the expected score."""
        return round(float(self.scores.mean() if self.is_sampled else self.scores[0]), _DECIMALS)

    @property
    def se(self) -> float:
        """The standard error of `mean`.

        A few paths often agree only because none met a rare percept. So their spread is taken to include one
        more path, which errs by a typical share of what was at stake in the draws.
        """
        if not self.is_sampled:
            return self.fitted_error
        n_paths = len(self.scores)
        variance = self.scores.var(ddof=1) + _TYPICAL_ERROR**2 * abs(self.branch_variance) / (n_paths - 1)
        return math.sqrt(variance / n_paths + self.fitted_error**2)

    @property
    def exact(self) -> bool:
        """Whether nothing was drawn or estimated."""
        return not (self.is_sampled or self.fitted_error)

    def plus(self, other: Value) -> Value:
        """Return the sum with a value that was found on the same paths."""
        return Value(
            self.scores + other.scores,
            math.hypot(self.fitted_error, other.fitted_error),
            self.is_sampled or other.is_sampled,
            self.branch_variance + other.branch_variance,
        )

    def minus(self, other: Value) -> Value:
        """Return the difference from a value that was found on the same paths. Like draws then cancel."""
        return self.plus(other._replace(scores=-other.scores, branch_variance=-other.branch_variance))


class ActionValues(dict[Action, float]):
    """A dict of each action's expected score to come, if uba plays on after it.

    Args:
        values: What the paths found for each action.
        choice: The action that uba takes.

    Attributes:
        errors: The standard error of each action's value.
        exact: Whether all the values are exact.
        choice: The action that uba takes. Its value is the highest, or within the errors of it, unless uba
            plays badly here.
    """

    def __init__(self, values: Mapping[Action, Value], choice: Action) -> None:
        super().__init__({action: value.mean for action, value in values.items()})
        self.errors = {action: value.se for action, value in values.items()}
        self.exact = all(value.exact for value in values.values())
        self.choice = choice


class _Walk(NamedTuple):
    """Some paths that have had the same percepts so far."""

    position: Position
    paths: Indices
    weight: float  # the chance that neither an ending nor a kept estimate has cut these paths short
    squares: tuple[int, ...]  # where each of their draws was made


class Evaluator:
    """Values actions by playing a policy out. It is for one thread."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def choice(self, position: Position) -> Action:
        """Return the action that uba takes."""
        return self._decision(position).action

    def memory_after(self, position: Position, action: Action) -> Hashable:
        """Return what uba remembers after an action. It keeps to its plan only if the action was its own."""
        decision = self._decision(position)
        return decision.memory if action == decision.action else None

    def action_values(self, position: Position, sampling: Sampling = DEFAULT_SAMPLING) -> ActionValues:
        """Return the values of all the actions, as floats.

        Before the first percept NO_OP stands for playing the whole game, and by default gets more paths.
        """
        values = self.values(position, sampling)
        if position.belief.last_percept is None and sampling.n_paths is None:
            more = sampling._replace(n_paths=_PATHS_OF_A_WHOLE_GAME)
            values[Action.NO_OP] = self.value(position, Action.NO_OP, more)
        return ActionValues(values, self.choice(position))

    def values(self, position: Position, sampling: Sampling = DEFAULT_SAMPLING) -> dict[Action, Value]:
        """Return the values of all the actions, on the same paths."""
        return {action: self.value(position, action, sampling) for action in position.belief.rules.actions}

    def value(
        self, position: Position, action: Action | None, sampling: Sampling = DEFAULT_SAMPLING
    ) -> Value:
        """Return the expected score of an action, or of uba's own for None, and of uba's play after it."""
        n_paths = sampling.n_paths or self.policy.n_paths
        play_out = _PlayOut(self.policy, n_paths, sampling)
        belief = position.belief
        if belief.is_factored:  # an exact belief may grow without bound, and uba's own does not
            belief = belief.with_budget_of(_ubas_prior(belief.rules))
        walk = _Walk(position._replace(belief=belief), np.arange(n_paths), 1.0, ())
        if not belief.steps_left:
            return play_out.finish([])
        if belief.last_percept is not None and action in (None, self.choice(position)):
            return play_out.finish([walk])
        first = Decision(Action.NO_OP if action is None else action, memory=None)
        return play_out.finish(play_out.step(walk, first))

    def _decision(self, position: Position) -> Decision:
        belief = position.belief
        if belief.last_percept is None or not belief.steps_left:  # NO_OP goes with the first percept
            return Decision(Action.NO_OP, None)
        return self.policy.decide(position)


@lru_cache(maxsize=128)
def _ubas_prior(rules: Rules) -> WumpusBelief:
    return default_belief(rules)


class _PlayOut:
    """The paths of one value, with what they have collected so far."""

    def __init__(self, policy: Policy, n_paths: int, sampling: Sampling) -> None:
        self._policy = policy
        self._sampling = sampling
        self._scores = np.zeros(n_paths)
        self._fitted_error = 0.0
        self._is_sampled = False
        self._branch_variance = 0.0

    def finish(self, walks: list[_Walk]) -> Value:
        """Play these walks to the end of the game, and return the value."""
        while walks:
            walk = walks.pop()
            belief = walk.position.belief
            if self._may_keep_estimate(belief):
                self._keep_estimate(walk, 1.0, belief)
                continue
            if walk.weight < _ROULETTE_BELOW:
                walks += self._roulette(walk)
                continue
            decision = self._policy.decide(walk.position)
            waiting = belief.rules.rewards.no_op
            waits_to_the_limit = belief.rules.least_score is None or waiting == 0
            if decision.action == Action.NO_OP and self._policy.stops_for_good and waits_to_the_limit:
                self._scores[walk.paths] += walk.weight * waiting * belief.steps_left
            else:
                walks += self.step(walk, decision)
        return Value(self._scores, self._fitted_error, self._is_sampled, self._branch_variance)

    def step(self, walk: _Walk, decision: Decision) -> list[_Walk]:
        """Take an action, and return the walks that go on from it."""
        belief = walk.position.belief
        self._scores[walk.paths] += walk.weight * belief.expected_reward(decision.action)
        branches = []
        for chance, after in successors(belief, decision.action):
            if not after.steps_left:
                continue
            if self._may_keep_estimate(after):
                self._keep_estimate(walk, chance, after)
            else:
                branches.append((chance, after))
        if not branches:
            return []
        chances = np.array([chance for chance, _ in branches])
        positions = [Position(after, decision.memory) for _, after in branches]
        weight = walk.weight * chances.sum()
        if len(branches) == 1:
            return [walk._replace(position=positions[0], weight=weight)]

        chances /= chances.sum()
        square = self._policy.square(positions[chances.argmax()].belief)
        taken = self._draw_branches(walk, square, chances)
        estimates = np.array([self._policy.estimate(position.belief) for position in positions])
        control_variates = weight * (estimates - chances @ estimates)  # [branch]
        self._scores[walk.paths] -= control_variates[taken]
        self._branch_variance += chances @ control_variates**2 * len(walk.paths) / len(self._scores)
        squares = (*walk.squares, square)
        return [_Walk(positions[i], walk.paths[taken == i], weight, squares) for i in np.unique(taken)]

    def _roulette(self, walk: _Walk) -> list[_Walk]:
        """End most of some light paths on the estimate, and return the survivors, which become heavier.

        The survivors find the estimate's error on behalf of all, so the mean stays the same.
        """
        p_survival = walk.weight / _WEIGHT_OF_A_SURVIVOR
        taken = self._draw_branches(walk, _NO_SQUARE, np.array([p_survival, 1 - p_survival]))
        survivors = walk.paths[taken == 0]
        estimate = self._policy.estimate(walk.position.belief)
        self._scores[walk.paths] += walk.weight * estimate
        self._scores[survivors] -= _WEIGHT_OF_A_SURVIVOR * estimate
        if not len(survivors):
            return []
        return [_Walk(walk.position, survivors, _WEIGHT_OF_A_SURVIVOR, (*walk.squares, _NO_SQUARE))]

    def _draw_branches(self, walk: _Walk, square: int, chances: Array) -> Indices:
        """Return a branch for each path, by a number that depends on the square and the draws made there."""
        self._is_sampled = True
        stream = draw(draw(self._sampling.seed, square), walk.squares.count(square))
        numbers = [uniform(stream, path) for path in walk.paths.tolist()]
        return chances.cumsum()[:-1].searchsorted(numbers, side="right")

    def _may_keep_estimate(self, belief: Any) -> bool:
        """Whether a belief's estimate may stand in for the rest of the game, since its error is known."""
        error = self._policy.error(belief)
        if error is None:
            return False
        return error == 0 or self._sampling.uses_network

    def _keep_estimate(self, walk: _Walk, chance: float, belief: Any) -> None:
        """End a branch of this chance on its belief's estimate."""
        weight = walk.weight * chance
        share_of_paths = len(walk.paths) / len(self._scores)
        self._scores[walk.paths] += weight * self._policy.estimate(belief)
        self._fitted_error += weight * share_of_paths * (self._policy.error(belief) or 0.0)


def network_error(rules: Rules) -> float:
    """Return the root mean square error of the table search's estimate with its value network, in points.

    It is rounded from what `benchmarks/values.py network` measures against uba's own play.
    """
    if rules.fp is None:
        return 30.0
    if rules.fp < 0.25:
        return 45.0
    return 20.0


class SearchPolicy:
    """The `Policy` of one of uba's searches. It remembers its decisions and estimates, by what is known."""

    stops_for_good = True

    def __init__(self, search: Search, prior: WumpusBelief) -> None:
        self._search = search
        self._table = search if isinstance(search, TablePlanner) else None
        self._fresh_memory = fresh_memories(1)
        self._decisions: LRUCache[Hashable, Decision] = LRUCache(_REMEMBERED)
        self._estimates: LRUCache[Hashable, float] = LRUCache(_REMEMBERED)
        self.is_solved = search.is_exact(prior)
        self.n_paths = 16 if self._table else min(max(4, 200 // prior.rules.bounding_board.n_squares), 16)

    def decide(self, position: Position) -> Decision:
        key = self._knowledge(position.belief), position.memory
        decision = self._decisions.get(key)
        if decision is None:
            decision = self._decisions[key] = self._decide(*position)
        return decision

    def estimate(self, belief: WumpusBelief) -> float:
        key = self._knowledge(belief)
        estimate = self._estimates.get(key)
        if estimate is None:
            if self._has_solved_the_exploring(belief):
                estimate = self._score_to_come(Position(belief))
            else:
                estimate = float(self._search.estimate(belief))
            self._estimates[key] = estimate
        return estimate

    def error(self, belief: WumpusBelief) -> float | None:
        if self._search.is_exact(belief) or self._has_solved_the_exploring(belief):
            return 0.0
        if self._table is None or not self._table.has_fitted_estimate(belief):
            return None
        has_ended = is_on_gold(belief.components) or self.estimate(belief) == 0  # uba grabs, or stops
        return 0.0 if has_ended else network_error(belief.rules)

    def square(self, belief: WumpusBelief) -> int:
        components = belief.components
        return int(components["square"][components["weight"].argmax()])

    def _has_solved_the_exploring(self, belief: WumpusBelief) -> bool:
        """Whether a solved game has come to the way home, which its solution leaves out."""
        return self.is_solved and self._table is None and has_seen_gold(belief.components)

    def _score_to_come(self, position: Position) -> float:
        """Return uba's expected score, from every branch of a tree that must be small."""
        action, memory = self.decide(position)
        return backup(position.belief, action, lambda after: self._score_to_come(Position(after, memory)))

    def _decide(self, belief: WumpusBelief, memory: Any) -> Decision:
        memories = self._fresh_memory.copy()
        if memory is not None:
            memories[0] = memory
            if memories["action"].item() == Action.NO_OP:
                return Decision(Action.NO_OP, memory)
        if self._table:
            self._table.plan_any(belief, memories)
        else:
            self._search.plan_batch(belief.arrays(), memories)
        return Decision(Action(memories["action"].item()), memories.item())

    def _knowledge(self, belief: WumpusBelief) -> Hashable:
        """Return a key for all that the search reads of a belief. Many histories lead to the same."""
        arrays = belief.arrays()
        digest = hashlib.blake2b(arrays.components.tobytes(), digest_size=16).digest()
        return digest, arrays.steps_left, arrays.fp, arrays.scores.item()


class RolloutPolicy:
    """The `Policy` of uba's planner for any rules, whose only memory is the macro-action `under_way`."""

    n_paths = 4
    is_solved = False
    stops_for_good = False

    def __init__(self, planner: Any, rules: Rules) -> None:
        self._planner = planner
        self._fresh_memory = planner.under_way
        self._decisions: LRUCache[Hashable, Decision] = LRUCache(_REMEMBERED)
        board = rules.bounding_board
        self._neighbours = np.array(  # [square, heading]: the square itself, at a wall
            [
                [board.index_of(beyond or square) for beyond in rules.beside(square)]
                for square in board.squares
            ]
        )

    def decide(self, position: Position) -> Decision:
        belief, memory = position
        key = belief.key(), belief.history, memory
        if key not in self._decisions:
            self._planner.under_way = memory or self._fresh_memory
            action = self._planner.plan(belief)
            self._decisions[key] = Decision(action, self._planner.under_way)
        return self._decisions[key]

    def estimate(self, belief: WumpusBelief) -> float:
        """Return the worth of the golds in hand, and of each square's gold by the odds of the safest way."""
        marginals = belief.marginals()
        passable = marginals[SAFE] ** 2  # a risk can lose as much again as it stands to gain
        reach = marginals[AGENT] / marginals[AGENT].max()
        for _ in range(min(belief.steps_left // 2, sum(belief.rules.bounding_board))):  # a move and a turn
            reach = np.maximum(reach, passable * reach[self._neighbours].max(axis=1))
        n_held = belief.golds_held if belief.rules.wins_by_climbing else 0
        return belief.rules.rewards.gold * (n_held + float(marginals[GOLD] @ reach))

    def error(self, belief: WumpusBelief) -> float | None:
        return None

    def square(self, belief: WumpusBelief) -> int:
        return int(belief.marginals()[AGENT].argmax())
