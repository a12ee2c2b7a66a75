"""`wumpus.Model` as pomdp-py's models, and a policy model that spares its search the pointless actions."""

from __future__ import annotations

from random import Random
from typing import Any

import wumpus
from planners.assumptions import must_climb
from planners.pomdp.state_space import list_states
from planners.pomdp.terms import (
    ACTIONS,
    OBSERVATIONS,
    Action,
    AnyAction,
    Observation,
    State,
    as_action,
    pomdp_py,
)
from wumpus import Model, Rules
from wumpus.dynamics import rule_tables
from wumpus.support.random_streams import Randomness, seed_from

FORWARD, LEFT, RIGHT, GRAB, SHOOT, WAIT, _, CLIMB = ACTIONS

History = tuple[tuple[AnyAction, Observation], ...]


class TransitionModel(pomdp_py.TransitionModel):  # type: ignore[name-defined]
    """A game that is over stays in its state, and earns 0."""

    def __init__(self, rules: Rules, rng: Randomness = None) -> None:
        self._model, self._rng = Model(rules), Random(seed_from(rng))
        self._last_asked: tuple[wumpus.State, wumpus.Action] | None = None
        self._last_chances: dict[wumpus.State, float] = {}

    def probability(self, next_state: State, state: State, action: AnyAction) -> float:
        # pomdp-py's exact solvers ask about every next state in turn.
        asked = state.value, as_action(action).value
        if asked != self._last_asked:
            self._last_asked, self._last_chances = asked, self._model.transition(*asked)
        return self._last_chances.get(next_state.value, 0.0)

    def sample(self, state: State, action: AnyAction) -> State:
        if state.value.outcome:
            return state
        return State(self._model.successor(state.value, as_action(action).value, self._rng.random()))

    def get_distribution(self, state: State, action: AnyAction) -> Any:
        chances = self._model.transition(state.value, as_action(action).value)
        return pomdp_py.Histogram({State(after): chance for after, chance in chances.items()})

    def get_all_states(self) -> list[State]:
        return list_states(self._model)


class ObservationModel(pomdp_py.ObservationModel):  # type: ignore[name-defined]
    def __init__(self, rules: Rules) -> None:
        self._model = Model(rules)

    def probability(self, observation: Observation, next_state: State, action: AnyAction) -> float:
        return float(observation == self.sample(next_state, action))

    def sample(self, next_state: State, action: AnyAction | None = None) -> Observation:
        return OBSERVATIONS[self._model.observation(next_state.value)]

    def get_all_observations(self) -> list[Observation]:
        return list(OBSERVATIONS.values())


class RewardModel(pomdp_py.RewardModel):  # type: ignore[name-defined]
    def __init__(self, rules: Rules) -> None:
        self._model = Model(rules)

    def probability(self, reward: float, state: State, action: AnyAction, next_state: State) -> float:
        return float(reward == self.sample(state, action, next_state))

    def sample(self, state: State, action: AnyAction, next_state: State) -> int:
        return self._model.reward(state.value, as_action(action).value, next_state.value)


class PolicyModel(pomdp_py.RolloutPolicy):  # type: ignore[name-defined]
    """The actions worth trying, and a rollout that walks on until it senses danger.

    Of a state it reads only what the agent would know, so that the search cannot use hidden facts.
    """

    def __init__(self, rules: Rules, rng: Randomness = None) -> None:
        self._model, self._rng = Model(rules), Random(seed_from(rng))
        self._must_climb = must_climb(rule_tables(rules))

    def get_all_actions(self, state: State | None = None, history: History | None = None) -> list[Action]:
        if state is None:
            return [ACTIONS[action] for action in self._model.rules.actions]
        percept, last = self._model.observation(state.value), as_action(history[-1][0]) if history else None
        if percept is None or (last == WAIT and not self._must_climb):  # waiting shows nothing new
            return [WAIT]
        if percept.glitter:
            return [GRAB]
        turns = [] if last == LEFT else [RIGHT] if last == RIGHT else [LEFT, RIGHT]
        shots = [SHOOT] * (state.value.has_arrow and percept.stench)
        return [FORWARD, *turns, *shots, CLIMB if self._must_climb else WAIT]

    def sample(self, state: State) -> Action:
        return self._rng.choice(self.get_all_actions(state))

    def rollout(self, state: State, history: History | None = None) -> Action:
        last, seen = (as_action(history[-1][0]), history[-1][1]) if history else (None, None)
        percept = seen.value if seen else self._model.observation(state.value)
        if percept is None or last is WAIT:
            return WAIT
        if percept.glitter:
            return GRAB
        if self._must_climb:
            if last is FORWARD and (state.value.things.golds_held or self._rng.random() < 0.3):
                return CLIMB
            return self._rng.choice(
                (LEFT, RIGHT, CLIMB) if percept.breeze or percept.stench else (FORWARD, FORWARD, LEFT, RIGHT)
            )
        if percept.breeze or percept.stench:
            return WAIT
        if percept.bump or (last is FORWARD and self._rng.random() < 0.25):
            return LEFT if self._rng.random() < 0.5 else RIGHT
        return FORWARD
