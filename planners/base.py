"""The planning kit: a planner chooses an action for a belief, and a `BeliefAgent` keeps that belief.

This is the cycle of a POMDP agent (Russell and Norvig, section 17.4): update the belief with the last action
and the new percept, and then act on the belief alone. So a new planner is one method, `plan`.
"""

from __future__ import annotations

import inspect
import logging
from collections.abc import Callable, Collection
from functools import cache, lru_cache
from typing import Any, Protocol, runtime_checkable

import numpy as np

from belief import Belief, WumpusBelief, mixture
from planners.assumptions import fits_a_table
from wumpus import Action, Heading, Percept, Rules, World
from wumpus.rules import checked_rules, legal_action
from wumpus.support.random_streams import draw, generator_from, seed_from, seed_in
from wumpus.trial_rules import as_told

# The budgets of an agent's belief, where the exact one may grow without bound.
MAX_COMPONENTS = 300
MAX_NOISY_COMPONENTS = 3000  # the standard board needs under 1,600
MAX_STATES = 40_000  # the standard board has 25,200; beyond this it has a tenth as many particles


@runtime_checkable
class Planner(Protocol):
    """Anything with a method `plan`. There is no need to inherit from this class.

    A planner may also have `reset()` or `reset(rng)`, which is called before every game, and
    `action_values(belief)`, which returns each action's expected score to come.
    """

    def plan(self, belief: Any) -> Action | str:
        """Choose an action.

        Args:
            belief: A copy of the agent's `Belief`, after its latest percept. The planner may change it.

        Returns:
            An action that the rules allow, or its name.
        """


class BeliefAgent:
    """An agent that keeps a belief up to date, and leaves each choice to a planner.

    The planner's other attributes, such as `fp_estimate` or `trial_notes`, can be read from the agent.

    Args:
        rules: The game. None stands for the rules of `belief`, or else for the standard game.
        planner: An object with a method `plan(belief)`.
        belief: The prior, with which each game begins. The default is a `WumpusBelief` that approximates only
            where the exact one could grow without bound.

    Attributes:
        planner: The planner that it was given.

    Raises:
        TypeError: If `planner` is no planner or `belief` no belief, such as a class in place of an object.
        ValueError: If `belief` is for other rules.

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
        self.planner = planner
        self.prior = default_belief(rules) if belief is None else belief.copy()
        self.rules = self.prior.rules
        if rules is not None:
            true_rules = checked_rules(rules)
            if self.rules not in (as_told(true_rules), as_told(true_rules, hide_fp=True)):
                raise ValueError(f"the belief is for {self.rules}, but the agent is for {rules}")
        self.reset()

    def reset(self, rng: np.random.Generator | None = None) -> None:
        """Begin a new game, from the prior.

        Args:
            rng: The generator for this game's random choices. It goes to a planner whose `reset` takes it.
        """
        self._belief = self.prior.copy()
        self._last_action: Action | None = None
        reset_planner(self.planner, rng)

    def process(self, percept: Percept) -> Action:
        """Take in a percept, and choose the next action.

        Args:
            percept: The game's first percept, or the one that followed the agent's last action.

        Returns:
            The planner's choice.

        Raises:
            ImpossiblePercept: If the percept fits no world, given the rules and the earlier percepts.
            ValueError: If the planner chose no action that the rules allow.
        """
        update_belief(self._belief, self._last_action, percept)
        choice = self.planner.plan(self._belief.copy())
        self._last_action = legal_action(self.rules, choice)
        return self._last_action

    @property
    def belief(self) -> Any:
        """A copy of the belief on which the last action was chosen."""
        return self._belief.copy()

    @property
    def belief_exact(self) -> bool | None:
        """Whether the belief has been exact throughout this game, or None if it has no `is_exact`."""
        return getattr(self._belief, "is_exact", None)

    def action_values(self, belief: Belief | None = None) -> dict[Action, float]:
        """Ask the planner what each action is worth.

        Args:
            belief: By default, the belief on which the last action was chosen.

        Returns:
            For each action that the rules allow, the expected score still to come, its own reward included.

        Raises:
            AttributeError: If the planner has no `action_values`.
            TypeError: If `belief` is no belief.
        """
        if not hasattr(self.planner, "action_values"):
            raise AttributeError(f"{type(self.planner).__name__} has no action values")
        if belief is not None and not hasattr(belief, "percept_probabilities"):
            raise TypeError(f"action_values takes a belief, such as a WumpusBelief, not {belief!r}")
        return self.planner.action_values(self._belief if belief is None else belief)

    def __getattr__(self, name: str) -> Any:
        # While an agent is being copied it has no planner yet, and asking for one here would never end.
        if name.startswith("_") or name == "planner":
            raise AttributeError(name)
        return getattr(self.planner, name)


def reset_planner(planner: Planner, rng: np.random.Generator | None) -> None:
    """Call the planner's `reset`, if it has one, with `rng` if it takes that."""
    reset = getattr(planner, "reset", None)
    if not reset:
        return
    parameter = _rng_parameter(getattr(reset, "__func__", reset))
    if parameter is None:
        reset()
    elif parameter.default is parameter.empty:
        reset(rng=generator_from(rng))  # it requires a generator, so None will not do
    else:
        reset(rng=rng)


@lru_cache(maxsize=64)  # reading a signature for every game would be slow
def _rng_parameter(reset: Callable[..., None]) -> inspect.Parameter | None:
    return inspect.signature(reset).parameters.get("rng")


class GameSeeds:
    """A seed for each game of an agent that acts at random."""

    def __init__(self, agent_seed: int | None) -> None:
        self._agent_seed = seed_from(agent_seed)
        self._n_games = 0

    def next_seed(self, rng: np.random.Generator | None) -> int:
        """Return the next game's seed: from the generator given to `reset`, or else from the agent's seed."""
        self._n_games += 1
        if rng is None:
            return draw(self._agent_seed, self._n_games)
        return seed_in(rng)


def default_belief(
    rules: Rules | None,
    fp_candidates: Collection[float] | None = None,
    *,
    known_worlds: Collection[World] | None = None,
    **options: Any,
) -> WumpusBelief:
    """Return the prior with which a built-in agent begins. The arguments are those of `WumpusBelief`.

    In a game that fits a table and has a known start, the exact belief stays affordable. In any other, the
    belief approximates once it has too many parts.
    """
    rules = checked_rules(rules)
    if known_worlds is not None:
        return WumpusBelief.from_worlds(
            known_worlds, rules, max_parts=max(MAX_STATES, 10 * len(known_worlds))
        )
    if not mixture.COVERAGE.covers(rules):
        return WumpusBelief(rules, fp_candidates, max_parts=MAX_STATES, **options)

    exact = WumpusBelief(rules, fp_candidates, approximate=True, **options)
    told = exact.rules
    if fits_a_table(told, exact.fp_candidates) and not told.random_start:
        return exact

    # Make room for the doubt with which the game begins, on top of the doubt that slip adds.
    n_openings = len(told.boards) - 1
    if told.random_start:
        n_openings += len(Heading) * sum(board.n_squares for board in told.boards)
    budget = MAX_NOISY_COMPONENTS if told.sensor_noise else MAX_COMPONENTS
    budget += n_openings * len(exact.fp_candidates)
    return WumpusBelief(rules, fp_candidates, max_parts=budget, approximate=True, **options)


def update_belief(belief: Belief, action: Action | None, percept: Percept) -> None:
    """Take in an action, which is None before the first percept, and the percept that followed it."""
    if action is None:
        belief.observe(percept)
    else:
        belief.update(action, percept)
    if isinstance(belief, WumpusBelief) and belief.dropped_mass:
        warn_approximate()


def exact_belief(belief: object) -> WumpusBelief:
    """Return the belief if it is a factored one, whose mixture the kernels read. Else raise a TypeError."""
    if not isinstance(belief, WumpusBelief) or not belief.is_factored:
        raise TypeError(
            f"this planner takes a WumpusBelief that is factored, not {belief!r}; "
            "expectimax, pomcp, despot and qmdp take any belief"
        )
    return belief


@cache
def warn_approximate() -> None:
    """Log that a belief has merged components, once in a process."""
    logging.getLogger("planners").warning(
        "An agent's belief outgrew its budget, so it merges its least likely components."
    )
