"""What the agents that keep a belief have in common."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from functools import cache

from belief import ImpossiblePercept, WumpusBelief
from belief.budget import Budget
from planners.heuristics.relaxation.table import may_have_table
from planners.memory import fresh_memories
from wumpus import Action, Heading, Percept, Rules
from wumpus.support.jit import Array

MAX_COMPONENTS = 300

_BYTES_IN_A_BATCH = 20_000_000


def default_belief(rules: Rules | None, fp_candidates: Iterable[float] | None = None) -> WumpusBelief:
    """Exact on the small standard boards, where that is always affordable. Elsewhere it may approximate."""
    prior = WumpusBelief(rules, fp_candidates, approximate=True)
    if not may_have_table(prior.rules, prior.fp_candidates):
        n_starts = prior.rules.board.n_squares * len(Heading) if prior.rules.random_start else 0
        prior._budget = Budget(MAX_COMPONENTS + n_starts * len(prior.fp_candidates), approximate=True)
    return prior


def games_in_a_batch(prior: WumpusBelief) -> int:
    """A batch holds all its beliefs at once."""
    if may_have_table(prior.rules, prior.fp_candidates):
        return 10_000
    if prior.fp_candidates == (1,) and not prior.rules.random_start:
        return 2500
    return min(max(_BYTES_IN_A_BATCH // (prior._budget.max_parts * prior.components.itemsize), 1), 500)


@cache
def say_approximate() -> None:
    logging.getLogger("planners").warning(
        "An agent's belief outgrew its budget, so it keeps only the likeliest parts."
    )


def update_belief(belief: WumpusBelief, action: Action | None, percept: Percept) -> None:
    """The first percept comes after no action. An approximation that has lost the truth recovers."""
    if action is None:
        belief.observe(percept)
        return
    try:
        belief.update(action, percept)
    except ImpossiblePercept:
        if not belief.dropped_mass:
            raise
        belief.recover(action, percept)
    if belief.dropped_mass:
        say_approximate()


class Believer:
    """Keeps a belief up to date, and leaves the choice to `_choose`."""

    def __init__(self, prior: WumpusBelief) -> None:
        self.rules = prior.rules
        self._prior = prior
        self.reset()

    def reset(self) -> None:
        self._belief = self._prior.copy()
        self._memory = self._fresh_memories(1)
        self._last_action: Action | None = None

    def _fresh_memories(self, n: int) -> Array:
        return fresh_memories(n)

    @property
    def belief(self) -> WumpusBelief:
        """A copy of the belief on which the last action was chosen."""
        return self._belief.copy()

    def process(self, percept: Percept) -> Action:
        update_belief(self._belief, self._last_action, percept)
        self._last_action = self._choose(self._belief)
        return self._last_action

    def _choose(self, belief: WumpusBelief) -> Action:
        raise NotImplementedError
