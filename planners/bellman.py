"""One step of the Bellman equation, on whole beliefs."""

from __future__ import annotations

from collections.abc import Callable

from belief import WumpusBelief
from wumpus import Action


def look_ahead(belief: WumpusBelief, action: Action) -> tuple[float, list[tuple[float, WumpusBelief]]]:
    """An action's expected reward, and the probability of each belief in which the game goes on."""
    rewards = belief.rules.mechanics.rewards
    cost = rewards.step
    if action == Action.NO_OP:
        cost = rewards.no_op
    elif action == Action.SHOOT and belief.has_arrow:
        cost = rewards.arrow

    percepts = belief.percept_probabilities(action)
    going_on = sum(percepts.values())
    ending = belief.p_death(action) * rewards.death
    if action in (Action.GRAB, Action.CLIMB):
        ending = (1 - going_on) * (rewards.gold if action == Action.GRAB or belief.has_gold else rewards.step)
    branches = []
    if belief.steps_left > 1:
        for percept, chance in percepts.items():
            after = belief.copy()
            after.update(action, percept)
            branches.append((chance, after))
    return going_on * cost + ending, branches


def action_values_by(value: Callable[[WumpusBelief], float], belief: WumpusBelief) -> dict[Action, float]:
    """Each action's expected reward, plus the `value` of each belief that can follow it."""
    values = dict.fromkeys(belief.rules.actions, 0.0)
    for action in values if belief.steps_left else ():
        reward, branches = look_ahead(belief, action)
        values[action] = reward + sum(chance * value(after) for chance, after in branches)
    return values
