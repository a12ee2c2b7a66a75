"""Our belief as pomdp-py's distribution, the game as its POMDP, and our planner as its Planner."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from belief import WumpusBelief
from planners.agents.utility import utility_agent
from planners.base import default_belief, update_belief
from planners.batch import BatchBeliefAgent
from planners.pomdp.models import History, ObservationModel, PolicyModel, RewardModel, TransitionModel
from planners.pomdp.state_space import list_states
from planners.pomdp.terms import ACTIONS, Action, AnyAction, Observation, State, as_action, pomdp_py
from wumpus import Model, Rules, World
from wumpus.rules import checked_rules
from wumpus.support.checks import whole_number
from wumpus.support.random_streams import Randomness, seed_from

MAX_PARTICLES = 1_000_000
_DRAWS_AT_A_TIME = 100


class Belief(pomdp_py.GenerativeDistribution):  # type: ignore[name-defined]
    """A WumpusBelief, kept as `value`. `belief[state]` is exact."""

    def __init__(self, value: WumpusBelief, rng: Randomness = None) -> None:
        self.value, self._rng = value.copy(), np.random.default_rng(seed_from(rng))
        self._drawn: list[Any] = []

    def __getitem__(self, state: State) -> float:
        return self.value.p_state(state.value)

    def random(self) -> State:
        if not self._drawn:
            self._drawn = self.value.sample_states(_DRAWS_AT_A_TIME, self._rng)
        return State(self._drawn.pop())

    def mpe(self) -> State:
        """The most probable state."""
        return State(self.value.most_probable_state())

    def updated(self, action: AnyAction, observation: Observation) -> Belief:
        """The belief after a step. At the end of the game it stays as it was."""
        after = self.value.copy()
        if observation.value is not None:
            update_belief(after, as_action(action).value, observation.value)
        return Belief(after, self._rng)

    def particles(self, n: int) -> Any:
        """`n` draws as `pomdp_py.Particles`, which POMCP insists on."""
        states = self.value.sample_states(
            whole_number("the number of particles", n, 1, MAX_PARTICLES), self._rng
        )
        return _Particles([State(state) for state in states], self._rng)


class _Particles(pomdp_py.Particles):  # type: ignore[name-defined]
    """Draws with random numbers of its own, where pomdp-py's would use the global ones."""

    def __init__(self, states: list[State], rng: np.random.Generator) -> None:
        super().__init__(states)
        self._rng = rng

    def random(self) -> State:
        return self.particles[int(self._rng.random() * len(self))]

    def __deepcopy__(self, transpositions: object) -> _Particles:
        return _Particles(list(self.particles), self._rng)


class _Agent(pomdp_py.Agent):  # type: ignore[name-defined]
    def __init__(self, belief: Belief, *models: Any) -> None:
        super().__init__(belief, *models)
        self._first_belief = belief

    @cached_property
    def all_states(self) -> list[State]:
        """Only those that can follow its first percept, since pomdp-py's solvers take every pair."""
        return list_states(Model(self._first_belief.value.rules), self._first_belief.__getitem__)

    def valid_actions(self, state: State | None = None, history: History | None = None) -> Any:
        """PORollout asks with a history alone, and takes only a set. POUCT needs the list's order."""
        actions = self.policy_model.get_all_actions(state=state, history=history)
        return set(actions) if state is None and history is not None else actions

    def update_history(self, real_action: AnyAction, real_observation: Observation) -> None:
        super().update_history(_for_pomdp_py(real_action), real_observation)


class _Environment(pomdp_py.Environment):  # type: ignore[name-defined]
    def state_transition(self, action: Any, *args: Any, **options: Any) -> Any:
        return super().state_transition(_for_pomdp_py(action), *args, **options)


def _for_pomdp_py(action: Any) -> Any:
    """Its compiled code takes only its own actions, which may be a user's `pomdp_py.Option`s."""
    return action if isinstance(action, pomdp_py.Action) else as_action(action)


def agent_with(belief: Belief, rng: Randomness) -> Any:
    rules, rng = belief.value.rules, np.random.default_rng(seed_from(rng))
    models = TransitionModel(rules, rng), ObservationModel(rules), RewardModel(rules)
    return _Agent(belief, PolicyModel(rules, rng), *models)


class Problem(pomdp_py.POMDP):  # type: ignore[name-defined]
    """One game: an `env` in `world`, or in a random one, and an `agent` that has had its first percept."""

    def __init__(
        self, rules: Rules | None = None, world: World | None = None, seed: Randomness = None
    ) -> None:
        rules = checked_rules(rules)
        for_env, for_agent = np.random.default_rng(seed_from(seed)).spawn(2)
        model, belief = Model(rules), default_belief(rules)
        state = model.start(world or World.random(rules, for_env))
        belief.observe(model.observation(state))  # type: ignore[arg-type]
        env = _Environment(State(state), TransitionModel(rules, for_env), RewardModel(rules))
        super().__init__(agent_with(Belief(belief, for_agent), for_agent), env, name="Wumpus")


class Planner(pomdp_py.Planner):  # type: ignore[name-defined]
    """uba, with its options as keywords, for an agent that has a `Belief`. `update` renews that belief."""

    def __init__(self, **options: Any) -> None:
        self._options = options
        self._uba: BatchBeliefAgent | None = None
        self._planned: tuple[Any, Action] | None = None  # a belief, and the action chosen for it
        self._expected: Any = None  # the belief that following the plan led to

    def plan(self, agent: Any) -> Action:
        belief = _belief_of(agent)
        if self._planned and self._planned[0] is belief:
            return self._planned[1]
        if self._uba is None or self._uba.rules != belief.value.rules:
            self._uba = utility_agent(belief.value.rules, None, **self._options)
        elif belief is not self._expected:  # another game, or its advice was not taken
            self._uba.reset()
        self._planned = belief, ACTIONS[self._uba.planner.plan(belief.value)]
        return self._planned[1]

    def update(self, agent: Any, real_action: AnyAction, real_observation: Observation) -> None:
        belief = _belief_of(agent)
        agent.set_belief(belief.updated(real_action, real_observation))
        followed = self._planned and self._planned[0] is belief and self._planned[1] == as_action(real_action)
        self._expected = agent.belief if followed else None

    def updates_agent_belief(self) -> bool:
        return True


def _belief_of(agent: Any) -> Belief:
    if not isinstance(agent.belief, Belief):
        raise TypeError(f"this planner needs a planners.pomdp.Belief, not a {type(agent.belief).__name__}")
    return agent.belief
