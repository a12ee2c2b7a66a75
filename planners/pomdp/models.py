"""The game as pomdp-py's four models.

The transition, observation and reward models each wrap `wumpus.Model`, which states the rules. The policy
model is advice to pomdp-py's searches: it spares them the pointless actions, and plays their rollouts.
Wherever a method takes an action, a `wumpus.Action` or its name will do.
"""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any

import wumpus
from planners.assumptions import must_climb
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
from wumpus.coverage import BASIC_SETTINGS, Coverage
from wumpus.dynamics import rule_tables
from wumpus.support.random_streams import Randomness, seed_from

# Under these rules a percept is true and waiting shows nothing new, so many actions can be seen to be
# pointless. Under any others, a search is offered every action.
PRUNING_COVERAGE = Coverage("the pruning of pomdp-py's actions", BASIC_SETTINGS | {"walls"})

MAX_STATES = 600  # to_pomdp_file holds two lines in memory for each action and pair of states
_MAX_WORLDS = 30_000  # to go through in search of the first states
_TOO_LARGE_TO_LIST = (
    "this game is too large to list: pomdp-py goes through every pair of states, so the limit is "
    f"{MAX_STATES} of them, and each step has its own. Try Rules(size=2, pits=1, max_steps=2), "
    "or `wumpus export` for a larger .pomdp file"
)

FORWARD, LEFT, RIGHT, GRAB, SHOOT, WAIT, _, CLIMB = ACTIONS

# A rollout's chances, after a step.
_P_TRY_THE_EXIT = 0.3
_P_TURN = 0.25

History = tuple[tuple[AnyAction, Observation], ...]


class TransitionModel(pomdp_py.TransitionModel):  # type: ignore[name-defined]
    """How an action changes the state. A game that is over stays in its state.

    Args:
        rules: The game, with its fp.
        rng: A seed or a numpy Generator, for `sample`.
    """

    def __init__(self, rules: Rules, rng: Randomness = None) -> None:
        self._model = Model(rules)
        self._rng = Random(seed_from(rng))
        self._last_asked: tuple[wumpus.State, wumpus.Action] | None = None
        self._last_chances: dict[wumpus.State, float] = {}

    def probability(self, next_state: State, state: State, action: AnyAction) -> float:
        """Return the probability that the action leads from `state` to `next_state`."""
        # pomdp-py's exact solvers ask about every next state in turn.
        asked = state.value, as_action(action).value
        if asked != self._last_asked:
            self._last_chances = self._model.transition(*asked)
            self._last_asked = asked
        return self._last_chances.get(next_state.value, 0.0)

    def sample(self, state: State, action: AnyAction) -> State:
        """Return a next state, drawn at random."""
        if state.value.outcome:
            return state
        return State(self._model.successor(state.value, as_action(action).value, self._rng.random()))

    def get_distribution(self, state: State, action: AnyAction) -> Any:
        """Return the next states and their probabilities, as a `pomdp_py.Histogram`."""
        chances = self._model.transition(state.value, as_action(action).value)
        return pomdp_py.Histogram({State(after): chance for after, chance in chances.items()})

    def get_all_states(self) -> list[State]:
        """Return every state that the game can reach.

        Raises:
            ValueError: If there are over 600.
        """
        return list_states(self._model)


def list_states(model: Model, first_belief: Callable[[State], float] | None = None) -> list[State]:
    """Return the states that can be reached from any first state, or from one that `first_belief` allows."""
    if model.n_worlds > _MAX_WORLDS:
        raise ValueError(_TOO_LARGE_TO_LIST)
    states = []
    for state in model.initial():
        if first_belief is None or first_belief(State(state)):
            states.append(state)
        if len(states) > MAX_STATES:
            raise ValueError(_TOO_LARGE_TO_LIST)

    seen = set(states)
    for state in states:  # breadth first: the list grows as it is read
        for action in model.rules.actions:
            new = [after for after in model.transition(state, action) if after not in seen]
            seen.update(new)
            states += new
        if len(states) > MAX_STATES:
            raise ValueError(_TOO_LARGE_TO_LIST)
    return [State(state) for state in states]


class ObservationModel(pomdp_py.ObservationModel):  # type: ignore[name-defined]
    """What the agent senses in a state, whatever the action. It is certain but for `sensor_noise`.

    Args:
        rules: The game, with its fp.
        rng: A seed or a numpy Generator, for `sample`.
    """

    def __init__(self, rules: Rules, rng: Randomness = None) -> None:
        self._model = Model(rules)
        self._rng = Random(seed_from(rng))

    def probability(self, observation: Observation, next_state: State, action: AnyAction) -> float:
        """Return the probability of this observation in the state."""
        if next_state.value.outcome:
            return float(observation.value is None)
        return self._model.observation_probabilities(next_state.value).get(observation.value, 0.0)  # type: ignore[arg-type]

    def sample(self, next_state: State, action: AnyAction | None = None) -> Observation:
        """Return an observation in the state, drawn at random."""
        if next_state.value.outcome or not self._model.rules.sensor_noise:
            return OBSERVATIONS[self._model.observation(next_state.value)]
        chances = self._model.observation_probabilities(next_state.value)
        (percept,) = self._rng.choices(list(chances), list(chances.values()))
        return OBSERVATIONS[percept]

    def get_all_observations(self) -> list[Observation]:
        """Return the 32 percepts, and the observation that the game is over."""
        return list(OBSERVATIONS.values())


class RewardModel(pomdp_py.RewardModel):  # type: ignore[name-defined]
    """What a step adds to the score. A game that is over earns 0.

    Args:
        rules: The game, with its fp.
    """

    def __init__(self, rules: Rules) -> None:
        self._model = Model(rules)

    def probability(self, reward: float, state: State, action: AnyAction, next_state: State) -> float:
        """Return 1 if this is the step's reward, and 0 if not."""
        return float(reward == self.sample(state, action, next_state))

    def sample(self, state: State, action: AnyAction, next_state: State) -> int:
        """Return the step's reward, which is certain."""
        return self._model.reward(state.value, as_action(action).value, next_state.value)


class PolicyModel(pomdp_py.RolloutPolicy):  # type: ignore[name-defined]
    """The actions worth trying, and a rollout policy that walks on until it senses danger.

    Of a state it reads only what the agent would know, so that the search cannot use hidden facts.

    Args:
        rules: The game, with its fp.
        rng: A seed or a numpy Generator, for `sample` and `rollout`.

    Attributes:
        prunes: Whether it leaves out any actions. It does not under noise, or where wumpuses move.
    """

    def __init__(self, rules: Rules, rng: Randomness = None) -> None:
        self._model = Model(rules)
        self._rng = Random(seed_from(rng))
        self._must_climb = must_climb(rule_tables(rules))
        self.prunes = PRUNING_COVERAGE.covers(rules)

    def get_all_actions(self, state: State | None = None, history: History | None = None) -> list[Action]:
        """Return the actions worth trying in this state; without a state, all that the rules allow."""
        if state is None or not (self.prunes or state.value.outcome):
            return [ACTIONS[action] for action in self._model.rules.actions]
        percept = self._model.observation(state.value)
        last = _last_action(history)
        if percept is None or (last is WAIT and not self._must_climb):  # waiting shows nothing new
            return [WAIT]
        if percept.glitter:
            return [GRAB]

        actions = [FORWARD]
        # No turn undoes the last one, and turning round is done to the right.
        if last is not LEFT and last is not RIGHT:
            actions.append(LEFT)
        if last is not LEFT:
            actions.append(RIGHT)
        if state.value.has_arrow and percept.stench:
            actions.append(SHOOT)
        actions.append(CLIMB if self._must_climb else WAIT)
        return actions

    def sample(self, state: State) -> Action:
        """Return one of the actions worth trying, at random."""
        return self._rng.choice(self.get_all_actions(state))

    def rollout(self, state: State, history: History | None = None) -> Action:
        """Return the rollout policy's next action."""
        last = _last_action(history)
        if history:
            percept = history[-1][1].value
        elif self.prunes or state.value.outcome:
            percept = self._model.observation(state.value)
        else:
            return self.sample(state)  # the state's true percept may not be the one that the agent had
        if percept is None or last is WAIT:
            return WAIT
        if percept.glitter:
            return GRAB

        senses_danger = percept.breeze or percept.stench
        if self._must_climb:
            knows_of_gold = state.value.things.golds_held and not self._model.rules.noise_by_sense["glitter"]
            if last is FORWARD and (knows_of_gold or self._rng.random() < _P_TRY_THE_EXIT):
                return CLIMB
            if senses_danger:
                return self._rng.choice((LEFT, RIGHT, CLIMB))
            return self._rng.choice((FORWARD, FORWARD, LEFT, RIGHT))
        if senses_danger:
            return WAIT
        if percept.bump or (last is FORWARD and self._rng.random() < _P_TURN):
            return LEFT if self._rng.random() < 0.5 else RIGHT
        return FORWARD


def _last_action(history: History | None) -> Action | None:
    return as_action(history[-1][0]) if history else None
