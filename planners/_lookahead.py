"""One step of the Bellman equation, on whole beliefs."""

from __future__ import annotations

from belief import WumpusBelief
from wumpus import Action
from wumpus._rules import rewards_of


def look_ahead(belief: WumpusBelief, action: Action) -> tuple[float, list[tuple[float, WumpusBelief]]]:
    """An action's expected reward, and the probability of each belief in which the game goes on."""
    rewards = rewards_of(belief.rules)
    cost = rewards.step
    if action == Action.NO_OP:
        cost = rewards.no_op
    elif action == Action.SHOOT and belief.has_arrow:
        cost = rewards.arrow

    percepts = belief.percept_probabilities(action)
    going_on = sum(percepts.values())
    ending = (
        (1 - going_on) * rewards.gold if action == Action.GRAB else belief.p_death(action) * rewards.death
    )
    branches = []
    if belief.steps_left > 1:
        for percept, chance in percepts.items():
            after = belief.copy()
            after.update(action, percept)
            branches.append((chance, after))
    return going_on * cost + ending, branches
