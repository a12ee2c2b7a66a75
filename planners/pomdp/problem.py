"""Our belief as pomdp-py's distribution, a game as its POMDP, and uba as its Planner.

A `Problem` has an `env`, which holds the true state, and an `agent`, which holds a `Belief` and the models.
Any planner of pomdp-py's can plan for that agent, and so can `Planner`.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from belief import WumpusBelief
from planners.agents.utility import has_search, utility_planner
from planners.base import BeliefAgent, default_belief, update_belief
from planners.pomdp.models import (
    History,
    ObservationModel,
    PolicyModel,
    RewardModel,
    TransitionModel,
    list_states,
)
from planners.pomdp.terms import Action, AnyAction, Observation, State, as_action, pomdp_py
from wumpus import Model, Rules, World
from wumpus.rules import checked_rules
from wumpus.support.checks import whole_number
from wumpus.support.random_streams import Randomness, seed_from

MAX_PARTICLES = 1_000_000
_DRAWS_AT_A_TIME = 100


class Belief(pomdp_py.GenerativeDistribution):  # type: ignore[name-defined]
    """A `WumpusBelief` as a `pomdp_py.GenerativeDistribution`. `belief[state]` is a state's probability.

    Args:
        value: The belief, of which a copy is kept as `value`.
        rng: A seed or a numpy Generator, for drawing states.
    """

    def __init__(self, value: WumpusBelief, rng: Randomness = None) -> None:
        self.value = value.copy()
        self._rng = np.random.default_rng(seed_from(rng))
        self._drawn: list[Any] = []

    def __getitem__(self, state: State) -> float:
        return self.value.p_state(state.value)

    def random(self) -> State:
        """Return a state drawn from the belief."""
        if not self._drawn:
            self._drawn = self.value.sample_states(_DRAWS_AT_A_TIME, self._rng)
        return State(self._drawn.pop())

    def mpe(self) -> State:
        """Return the most probable state.

        Raises:
            ValueError: If the board is too large to weigh all its states.
        """
        return State(self.value.most_probable_state())

    def updated(self, action: AnyAction, observation: Observation) -> Belief:
        """Return the belief after a step, and leave this one as it is.

        Args:
            action: The action that was taken, or its name.
            observation: What followed. If that is the end of the game, nothing is learnt.

        Raises:
            ImpossiblePercept: If the observation fits no state.
        """
        after = self.value.copy()
        if observation.value is not None:
            update_belief(after, as_action(action).value, observation.value)
        return Belief(after, self._rng)

    def particles(self, n: int) -> Any:
        """Return states drawn from the belief as `pomdp_py.Particles`, which its POMCP insists on.

        Args:
            n: How many, from 1 to 1,000,000.

        Raises:
            ValueError: If `n` is out of range.
        """
        n = whole_number("the number of particles", n, 1, MAX_PARTICLES)
        states = self.value.sample_states(n, self._rng)
        return _Particles([State(state) for state in states], self._rng)


class _Particles(pomdp_py.Particles):  # type: ignore[name-defined]
    """Draws with random numbers of its own, where pomdp-py's would use the global ones."""

    def __init__(self, states: list[State], rng: np.random.Generator) -> None:
        super().__init__(states)
        self._rng = rng

    def random(self) -> State:
        return self.particles[int(self._rng.random() * len(self))]

    def __deepcopy__(self, memo: object) -> _Particles:
        return _Particles(list(self.particles), self._rng)


class _Agent(pomdp_py.Agent):  # type: ignore[name-defined]
    """pomdp-py's agent, made to suit each of its solvers and to take an action by name."""

    def __init__(self, belief: Belief, *models: Any) -> None:
        super().__init__(belief, *models)
        self._first_belief = belief

    @cached_property
    def all_states(self) -> list[State]:
        """The states that can follow its first percept: no others, as the solvers take every pair."""
        return list_states(Model(self._first_belief.value.rules), self._first_belief.__getitem__)

    def valid_actions(self, state: State | None = None, history: History | None = None) -> Any:
        """Return the actions worth trying, in the kind of collection that the caller needs."""
        actions = self.policy_model.get_all_actions(state=state, history=history)
        if state is None and history is not None:
            return set(actions)  # PORollout asks with a history alone, and takes only a set
        return actions  # POUCT needs the list's order

    def update_history(self, real_action: AnyAction, real_observation: Observation) -> None:
        super().update_history(_for_pomdp_py(real_action), real_observation)


class _Environment(pomdp_py.Environment):  # type: ignore[name-defined]
    """pomdp-py's environment, made to take an action by name."""

    def state_transition(self, action: Any, *args: Any, **options: Any) -> Any:
        return super().state_transition(_for_pomdp_py(action), *args, **options)


def _for_pomdp_py(action: Any) -> Any:
    """Wrap a plain action or a name. Any `pomdp_py.Action`, such as a user's `Option`, stays as it is."""
    return action if isinstance(action, pomdp_py.Action) else as_action(action)


def agent_with(belief: Belief, rng: Randomness) -> Any:
    """Return a `pomdp_py.Agent` with this belief, and the models of its rules."""
    rules = belief.value.rules
    rng = np.random.default_rng(seed_from(rng))
    transitions = TransitionModel(rules, rng)  # it draws its seed before the other models do
    return _Agent(
        belief, PolicyModel(rules, rng), transitions, ObservationModel(rules, rng), RewardModel(rules)
    )


class Problem(pomdp_py.POMDP):  # type: ignore[name-defined]
    """One game as a `pomdp_py.POMDP`: an `env`, and an `agent` that has had its first percept.

    Args:
        rules: The game, with its fp. The default is the standard one.
        world: The hidden world. By default it is drawn at random.
        seed: A seed or a numpy Generator, for the world, all that is random in it, and the agent's draws.

    Raises:
        ValueError: If the rules lack fp, or the world does not fit them.
    """

    def __init__(
        self, rules: Rules | None = None, world: World | None = None, seed: Randomness = None
    ) -> None:
        rules = checked_rules(rules)
        for_env, for_agent = np.random.default_rng(seed_from(seed)).spawn(2)
        model = Model(rules)
        belief = default_belief(rules)
        state = model.start(world or World.random(rules, for_env))
        env = _Environment(State(state), TransitionModel(rules, for_env), RewardModel(rules))
        belief.observe(ObservationModel(rules, for_env).sample(env.state).value)  # type: ignore[arg-type]
        super().__init__(agent_with(Belief(belief, for_agent), for_agent), env, name="Wumpus")


class Planner(pomdp_py.Planner):  # type: ignore[name-defined]
    """uba as a `pomdp_py.Planner`, for an agent whose belief is a `Belief`, such as a `Problem`'s.

    Args:
        **options: uba's `depth` and `effort`.
    """

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._uba: BeliefAgent | None = None
        self._has_search = False  # as against planning by rollouts
        self._advised_on: Belief | None = None
        self._advice: Action | None = None
        self._after_advice: Belief | None = None  # the belief to which following the advice led

    def plan(self, agent: Any) -> Action:
        """Return uba's action for the agent's belief. Asking again gives the same action.

        Args:
            agent: A `pomdp_py.Agent`, such as a `Problem`'s.

        Raises:
            TypeError: If the agent's belief is no `Belief`.
        """
        belief = _belief_of(agent)
        if self._advice is not None and belief is self._advised_on:
            return self._advice
        rules = belief.value.rules
        if self._uba is None or self._uba.rules != rules or self._has_search != has_search(belief.value):
            self._has_search = has_search(belief.value)
            prior = default_belief(rules) if self._has_search else belief.value
            self._uba = BeliefAgent(rules, utility_planner(prior, **self._options), prior)
        elif belief is not self._after_advice:  # another game, or its advice was not taken
            self._uba.reset()
        self._advice = as_action(self._uba.planner.plan(belief.value))
        self._advised_on = belief
        return self._advice

    def update(self, agent: Any, real_action: AnyAction, real_observation: Observation) -> None:
        """Give the agent its belief after a step.

        Args:
            agent: The agent that took the step.
            real_action: The action that it took, which need not be the one that `plan` returned.
            real_observation: What followed.

        Raises:
            TypeError: If the agent's belief is no `Belief`.
            ImpossiblePercept: If the observation fits no state.
        """
        belief = _belief_of(agent)
        agent.set_belief(belief.updated(real_action, real_observation))
        took_advice = belief is self._advised_on and as_action(real_action) is self._advice
        self._after_advice = agent.belief if took_advice else None

    def updates_agent_belief(self) -> bool:
        """Return True, which tells pomdp-py that `update` updates the agent's belief."""
        return True


def _belief_of(agent: Any) -> Belief:
    if not isinstance(agent.belief, Belief):
        raise TypeError(f"this planner needs a planners.pomdp.Belief, not a {type(agent.belief).__name__}")
    return agent.belief
