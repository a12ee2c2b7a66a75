"""The planning kit: a planner chooses an action for a belief, and a `BeliefAgent` keeps that belief."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Collection
from functools import cache, lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np

from belief import Belief, WumpusBelief
from planners.expectimax.table.relaxation import table
from wumpus import Action, Heading, Percept, Rules
from wumpus.dealing import as_told
from wumpus.rules import checked_rules, legal_action
from wumpus.support.random_streams import generator_from

MAX_COMPONENTS = 300  # of an agent's belief, where the exact one may grow without bound


@runtime_checkable
class Planner(Protocol):
    """Anything with `plan`. An optional `reset()`, which may take `rng`, is called before every game."""

    def plan(self, belief: Any) -> Action | str:
        """The action to take. The belief is the planner's own copy."""


class BeliefAgent:
    """An agent that keeps a belief up to date, and leaves each choice to a planner.

    `belief` is the prior, by default a `WumpusBelief` that stays affordable on any board. The planner's other
    attributes, such as `fp_estimate` or `trial_notes`, can be read from the agent.

    >>> class Cautious:
    ...     def plan(self, belief):
    ...         return Action.NO_OP if belief.p_death(Action.GO_FORWARD) else Action.GO_FORWARD
    >>> BeliefAgent(Rules(), Cautious()).process(Percept(breeze=True)).name
    'NO_OP'
    """

    def __init__(self, rules: Rules | None, planner: Planner, belief: Belief | None = None) -> None:
        if inspect.isclass(planner) or not isinstance(planner, Planner):
            raise TypeError(f"a planner is an object with a method plan(belief), not {planner!r}")
        if belief is not None and (inspect.isclass(belief) or not hasattr(belief, "update")):
            raise TypeError(f"belief must be a belief, such as ParticleBelief(rules), not {belief!r}")
        self.planner, self.prior = planner, default_belief(rules) if belief is None else belief.copy()
        self.rules = self.prior.rules
        if rules is not None and self.rules not in (
            as_told(checked_rules(rules), hide) for hide in (False, True)
        ):
            raise ValueError(f"the belief is for {self.rules}, but the agent is for {rules}")
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        self._belief = self.prior.copy()
        self._last_action: Action | None = None
        reset_planner(self.planner, rng)

    def process(self, percept: Percept) -> Action:
        update_belief(self._belief, self._last_action, percept)
        self._last_action = legal_action(self.rules, self.planner.plan(self._belief.copy()))
        return self._last_action

    @property
    def belief(self) -> Any:
        """A copy of the belief on which the last action was chosen."""
        return self._belief.copy()

    def action_values(self, belief: Belief | None = None) -> dict[Action, float]:
        """The planner's score to come after each action, for the agent's belief or another."""
        if not hasattr(self.planner, "action_values"):
            raise AttributeError(f"{type(self.planner).__name__} has no action values")
        if belief is not None and not hasattr(belief, "percept_probabilities"):
            raise TypeError(f"action_values takes a belief, such as a WumpusBelief, not {belief!r}")
        return self.planner.action_values(self._belief if belief is None else belief)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "planner":
            raise AttributeError(name)
        return getattr(self.planner, name)


def reset_planner(planner: Planner, rng: np.random.Generator | None) -> None:
    """Call its `reset`, if it has one, with `rng` if it takes that."""
    if reset := getattr(planner, "reset", None):
        parameter = _rng_parameter(getattr(reset, "__func__", reset))
        if parameter is None:
            reset()
        else:
            reset(rng=generator_from(rng) if parameter.default is parameter.empty else rng)


@lru_cache(maxsize=64)
def _rng_parameter(reset: Callable[..., None]) -> inspect.Parameter | None:
    return inspect.signature(reset).parameters.get("rng")


def default_belief(
    rules: Rules | None, fp_candidates: Collection[float] | None = None, **options: Any
) -> WumpusBelief:
    """Exact in games with a table and a known start, where that is affordable. Others may approximate."""
    exact = WumpusBelief(rules, fp_candidates, approximate=True, **options)
    if table.supports(exact.rules, exact.fp_candidates) and not exact.rules.random_start:
        return exact
    n_starts = sum(board.n_squares for board in exact.rules.boards) * len(Heading) * exact.rules.random_start
    budget = MAX_COMPONENTS + (n_starts + len(exact.rules.boards) - 1) * len(exact.fp_candidates)
    return WumpusBelief(rules, fp_candidates, max_parts=budget, approximate=True, **options)


def update_belief(belief: Belief, action: Action | None, percept: Percept) -> None:
    """The first percept comes after no action. An approximate mixture that has lost the truth recovers."""
    if action is None:
        belief.observe(percept)
    elif isinstance(belief, WumpusBelief):
        belief.update_or_recover(action, percept)
        if belief.dropped_mass:
            warn_approximate()
    else:
        belief.update(action, percept)


def exact_belief(belief: object) -> WumpusBelief:
    """For the planners whose kernels read the mixture itself."""
    if not isinstance(belief, WumpusBelief):
        raise TypeError(f"this planner takes a WumpusBelief, not {belief!r}; expectimax takes any belief")
    return belief


@cache
def warn_approximate() -> None:
    logging.getLogger("planners").warning(
        "An agent's belief outgrew its budget, so it keeps only the likeliest components."
    )
