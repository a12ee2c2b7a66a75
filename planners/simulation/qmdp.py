"""QMDP (Littman, Cassandra and Kaelbling, 1995): act as if all doubt will be gone after this one action.

    Q(b, a) = sum over s of b(s) * Q_MDP(s, a)

Q_MDP is the value in the game where the state is known. That game falls apart into one small MDP for each
world, so for each state drawn from the belief, the states that can be reached from it are listed through the
dynamics, and solved by value iteration. Where they are too many, the farthest get their `hindsight` value.

It never acts to find something out, and so it is a baseline, and no good player of this game.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from planners.simulation.hindsight import hindsight_value
from planners.simulation.scenarios import Simulator
from wumpus import Action
from wumpus.chance import LISTING, begin, new_draws, next_outcome
from wumpus.dynamics import CLIMB, RELEASE, take_step
from wumpus.jit.kernels import Array, inlined_kernel, kernel, widen
from wumpus.jit.structs import Struct
from wumpus.state_batch import STATE, Caves, Records, are_equal, copy_state, state_hash
from wumpus.support.random_streams import draw
from wumpus.terms import RUNNING, TIMEOUT

MAX_EXPANDED = 400  # states of one world: all those of a 4x4 board on which nothing moves

_MOST_OUTCOMES = 32  # of a step. If it has more, so many are drawn.
_TOLERANCE = 0.01  # in points
_N_ACTIONS = len(Action)
_OVER = _EMPTY = -1  # in place of a state

_TRANSITION = np.dtype([("after", np.int64), ("probability", np.float64), ("reward", np.float64)])


@dataclass(frozen=True)
class WorldMdp(Struct):
    """Room for the MDP of one world, whose state 0 is the one that was drawn. For one thread."""

    records: Records
    caves: Caves
    slots: Array  # a hash table of the states
    transitions: Array  # of _TRANSITION
    ends: Array  # [_N_ACTIONS * state + action + 1]: where its transitions end, and the next ones begin
    values: Array  # [2, state]: with some number of steps left, and with one more
    scratch: Array  # [2, square]


def new_mdp(n_squares: int) -> WorldMdp:
    """Return room for an MDP on a board of this many squares."""
    n_states = 4 * MAX_EXPANDED + _N_ACTIONS * _MOST_OUTCOMES + 1
    return WorldMdp(
        np.zeros(n_states, STATE),
        np.zeros((n_states, n_squares), np.uint8),
        np.zeros(2 << n_states.bit_length(), np.int32),
        np.zeros(MAX_EXPANDED * _N_ACTIONS * _MOST_OUTCOMES, _TRANSITION),
        np.zeros(MAX_EXPANDED * _N_ACTIONS + 1, np.int64),
        np.zeros((2, n_states)),
        np.zeros((2, n_squares)),
    )


@kernel
def add_q_values(simulator: Simulator, mdp: WorldMdp, records: Records, caves: Caves, totals: Array) -> None:
    """Add to `totals[action]` each state's Q_MDP. An action that is not considered gets -inf."""
    for i, state in enumerate(records):
        copy_state(state, caves[i], mdp.records[0], mdp.caves[0])
        n_expanded, n_states = _list_states(simulator, mdp)
        _solve(simulator, mdp, n_expanded, n_states, simulator.rules.max_steps - state.steps - 1)
        for action in range(_N_ACTIONS):
            totals[action] += _q_value(simulator, mdp, mdp.values[0], widen(0), action)


@kernel
def _list_states(simulator: Simulator, mdp: WorldMdp) -> tuple[int, int]:
    """List the states and transitions breadth first. Return the numbers of states expanded and met."""
    for slot in range(len(mdp.slots)):
        mdp.slots[slot] = _EMPTY
    mdp.records[0].event = 0
    _number_of(mdp, widen(0))
    n_states = 1
    n_expanded = n_transitions = 0
    while n_expanded < min(n_states, MAX_EXPANDED) and n_states <= 4 * MAX_EXPANDED:
        for action in range(_N_ACTIONS):
            if _is_considered(simulator, action):
                n_states, n_transitions = _add_outcomes(
                    simulator, mdp, n_expanded, action, n_states, n_transitions
                )
            mdp.ends[_N_ACTIONS * n_expanded + action + 1] = n_transitions
        n_expanded += 1
    return n_expanded, n_states


@inlined_kernel
def _add_outcomes(
    simulator: Simulator, mdp: WorldMdp, source: int, action: int, n_states: int, n_transitions: int
) -> tuple[int, int]:
    """Add the transitions of one state and action. Return the new numbers of states and of transitions."""
    rules = simulator.rules
    before = mdp.records[source]
    must_draw = rules.wumpus_moves > 0 and 3 * 5.0**before.wumpuses_left > _MOST_OUTCOMES
    draws = new_draws()
    begin(draws, LISTING)
    for outcome in range(_MOST_OUTCOMES):
        if must_draw:
            begin(draws, draw(source, outcome))
        if not next_outcome(draws):
            break
        state, cave = mdp.records[n_states], mdp.caves[n_states]
        copy_state(before, mdp.caves[source], state, cave)
        transition = mdp.transitions[n_transitions]
        n_transitions += 1
        transition.reward = take_step(rules, state, cave, action, draws)
        transition.probability = 1 / _MOST_OUTCOMES if must_draw else draws.probability
        transition.after = _OVER
        if state.outcome == RUNNING or (state.outcome == TIMEOUT and state.steps == rules.max_steps):
            # Value iteration keeps the clock, so states that differ only in that are one.
            state.outcome = RUNNING
            state.steps = before.steps
            state.event = 0
            if not rules.keeps_score:
                state.score = before.score
            transition.after = _number_of(mdp, n_states)
            n_states = max(n_states, transition.after + 1)
    return n_states, n_transitions


@inlined_kernel
def _number_of(mdp: WorldMdp, i: int) -> int:
    """Return the number of the listed state that equals state `i`, which is `i` itself if it is new."""
    slot = state_hash(mdp.records[i], mdp.caves[i])
    while True:
        slot &= len(mdp.slots) - 1
        other = widen(mdp.slots[slot])
        if other == _EMPTY:
            mdp.slots[slot] = i
            return i
        if are_equal(mdp.records[other], mdp.caves[other], mdp.records[i], mdp.caves[i]):
            return other
        slot += 1


@kernel
def _solve(simulator: Simulator, mdp: WorldMdp, n_expanded: int, n_states: int, steps: int) -> None:
    """Fill in `mdp.values[0]` with each state's value with so many steps left, by value iteration."""
    values, longer = mdp.values[0], mdp.values[1]
    for state in range(n_states):
        if steps == 0:
            values[state] = 0.0
        elif state < n_expanded:
            values[state] = _last_step_value(simulator, mdp, state, n_states)
        else:
            values[state] = hindsight_value(simulator, mdp.records[state], mdp.caves[state], mdp.scratch)
    for _ in range(steps - 1):
        change = 0.0
        for state in range(n_expanded):
            longer[state] = -np.inf
            for action in range(_N_ACTIONS):
                longer[state] = max(longer[state], _q_value(simulator, mdp, values, state, action))
            change = max(change, abs(longer[state] - values[state]))
        for state in range(n_expanded):
            values[state] = longer[state]
        if change < _TOLERANCE:
            break


@inlined_kernel
def _last_step_value(simulator: Simulator, mdp: WorldMdp, source: int, spare: int) -> float:
    """Return a state's value with one step left. That step differs from those listed: no wumpus moves."""
    rules = simulator.rules
    state, cave = mdp.records[spare], mdp.caves[spare]
    draws = new_draws()
    best = -np.inf
    for action in range(_N_ACTIONS):
        if _is_considered(simulator, action):
            expected = 0.0
            begin(draws, LISTING)
            while next_outcome(draws):
                copy_state(mdp.records[source], mdp.caves[source], state, cave)
                state.steps = rules.max_steps - 1
                reward = take_step(rules, state, cave, action, draws)
                expected += draws.probability * reward
            best = max(best, expected)
    return best


@inlined_kernel
def _is_considered(simulator: Simulator, action: int) -> bool:
    # Putting a gold down would multiply the states by the squares, and gains nothing.
    return action != RELEASE and (action != CLIMB or simulator.rules.may_climb)


@inlined_kernel
def _q_value(simulator: Simulator, mdp: WorldMdp, values: Array, state: int, action: int) -> float:
    """Return an action's expected reward, plus the discounted value of what follows."""
    first, end = mdp.ends[_N_ACTIONS * state + action], mdp.ends[_N_ACTIONS * state + action + 1]
    total = 0.0 if end > first else -np.inf
    for transition in mdp.transitions[first:end]:
        future = 0.0 if transition.after == _OVER else values[transition.after]
        total += transition.probability * (transition.reward + simulator.discount * future)
    return total
