"""The `Search` protocol of the three fast searches, and `PerThread`, for any planner's working memory."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from weakref import WeakKeyDictionary

from belief import WumpusBelief
from belief.arrays import BeliefArrays
from planners.batch import Memories
from wumpus import Rules
from wumpus.dynamics import RuleTables
from wumpus.jit.kernels import portable_kernel
from wumpus.support.progress import Progress

MAX_DEPTH = 8

_KEPT_BY_A_THREAD = 4  # enough for two agents that play by turns, each with two `PerThread` values

Value = TypeVar("Value")


class Effort(NamedTuple):
    """How hard to search: uba's options `depth` and `effort`."""

    depth: int  # macro-actions to look ahead
    is_high: bool  # two more of them, and less pruning


class TimeLeft(NamedTuple):
    """How long a game can go on, by the step limit or by the least score."""

    steps: int
    shot_steps: int  # how many of them a shot uses up: more than one if it is the score that runs out


@portable_kernel
def time_left(rules: RuleTables, steps_left: int, score: int) -> TimeLeft:
    """The time left at this score. It is exact if a move and a turn cost the same."""
    if not rules.keeps_score:
        return TimeLeft(steps_left, 1)
    spare = score - rules.least_score
    steps = max(_steps_paid_by(rules, spare, steps_left), min(steps_left, 1))
    steps_after_shot = _steps_paid_by(rules, spare + rules.rewards.arrow, steps_left - 1)
    return TimeLeft(steps, max(steps - steps_after_shot, 1))


@portable_kernel
def _steps_paid_by(rules: RuleTables, points: int, most: int) -> int:
    """How many steps, up to `most`, an agent can take that may lose so many points."""
    step_cost = -(rules.rewards.move + rules.rewards.turn) / 2
    if points < 0:
        return 0
    if points >= most * step_cost:
        return most
    return int(points / step_cost) + 1  # the step that passes the least score is still played


class Search(Protocol):
    """Expectimax for one game's rules. Several threads may use one search at once."""

    @staticmethod
    def supports(rules: Rules, fp_candidates: tuple[float, ...]) -> bool:
        """Whether this kind of search can play the game."""

    @classmethod
    def build(cls, prior: WumpusBelief, effort: Effort, workers: int, progress: Progress) -> Search:
        """A search for the prior's rules, which it must support. Its tables are loaded or solved now."""

    @classmethod
    def compile_ahead(cls, rules: Rules, fp_candidates: tuple[float, ...]) -> None:
        """Have another process compile the main kernel, while this one goes on."""

    def plan_batch(self, beliefs: BeliefArrays, memories: Memories) -> None:
        """Write an action into each belief's memory."""

    def estimate(self, belief: WumpusBelief) -> float:
        """A quick guess at uba's expected score to come, even from a belief that it would never reach."""

    def is_exact(self, belief: WumpusBelief) -> bool:
        """Whether `estimate` is exactly that score, because the game is solved."""


class PerThread(Generic[Value]):
    """Working memory of which each thread has its own copy, made by `make()` when it is first needed.

    A run may keep hundreds of agents, one for each start, so a thread keeps only the few values that it used
    last. Any other is made again. So read `value` anew in each call, and let no result depend on what an
    earlier call left in it.
    """

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make

    @property
    def value(self) -> Value:
        recent = _this_thread.recent
        value = recent.pop(self, None)
        if value is None:
            owners = list(recent)  # strong references, or the keys could vanish after they were counted
            if len(owners) == _KEPT_BY_A_THREAD:
                del recent[owners[0]]
            value = self._make()
        recent[self] = value
        return value


class _ThreadValues(threading.local):
    def __init__(self) -> None:
        # The oldest comes first. The keys are weak, so that a value goes with the planner that owns it.
        self.recent: WeakKeyDictionary[PerThread[Any], Any] = WeakKeyDictionary()


_this_thread = _ThreadValues()
