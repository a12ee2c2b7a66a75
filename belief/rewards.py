"""What an action earns, as far as a belief can tell.

A reward depends on the action, on what the agent carries or stands on, on the percept's bump or scream, and
on whether the game ends. All components of a belief agree on what the agent carries and on whether it stands
on a gold. So these functions take any one component, and the probabilities of the percepts for the rest.
"""

from __future__ import annotations

from belief.base import ROUNDING
from belief.bitset import has
from belief.factored import Component, Components, Offsets
from belief.model import BeliefModel
from wumpus.dynamics import CLIMB, GO_FORWARD, GRAB, SHOOT, reward
from wumpus.jit.kernels import Array, inlined_kernel, kernel, widen
from wumpus.terms import BUMP, CLIMBED, DEATH, GOLD, RUNNING, SCREAM


@kernel
def expected_reward(component: Component, model: BeliefModel, action: int, chances: Array) -> float:
    """Return the expected reward of an action. `chances[percept]` is the probability of each percept."""
    event = SCREAM if action == SHOOT else 0  # only a kill can end the game on a shot
    outcome = ending_of(component, action)
    n_paid = _golds_paid(component, model, action)
    total = ending_chance(chances) * reward(model.rules, action, component.arrows > 0, event, outcome, n_paid)
    for percept, chance in enumerate(chances):
        total += chance * reward_before(component, model, action, percept)
    return total


@kernel
def reward_before(component: Component, model: BeliefModel, action: int, percept: int) -> int:
    """Return the reward of an action after which the game goes on with this percept."""
    n_paid = _golds_paid(component, model, action)
    return reward(model.rules, action, component.arrows > 0, percept & (BUMP | SCREAM), RUNNING, n_paid)


@kernel
def add_rewards(
    components: Components, offsets: Offsets, model: BeliefModel, steps: Array, scores: Array
) -> None:
    """Add to `scores` the reward of each row of `steps`: the index of a belief, an action and a percept."""
    for i, step in enumerate(steps):
        scores[i] += reward_before(components[offsets[step[0]]], model, step[1], step[2])


@kernel
def ending_of(component: Component, action: int) -> int:
    """Return the outcome that the game has if this action ends it."""
    if action == GO_FORWARD:
        return DEATH
    return CLIMBED if action == CLIMB and not component.golds_held else GOLD


@kernel
def ending_chance(chances: Array) -> float:
    """Return the probability that an action ends the game: what its percepts' `chances` leave of 1."""
    rest = 1.0
    for chance in chances:
        rest -= chance
    return rest if rest > ROUNDING else 0.0


@inlined_kernel
def _golds_paid(component: Component, model: BeliefModel, action: int) -> int:
    """Return the number of golds that this action is paid for, if it succeeds."""
    if model.rules.wins_by_climbing:
        return widen(component.golds_held if action == CLIMB else 0)
    return int(action == GRAB and has(component.gold_lying, widen(component.square)))
