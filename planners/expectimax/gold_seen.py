"""The value of a belief in which the gold was seen and left lying, in a game that GRAB wins.

Our planners grab at once, so their searches and tables have no such beliefs. But they grade the games of
other agents, which may walk past the gold. All that is left to do is then to walk back to it.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from belief import WumpusBelief
from belief.bitset import emptied, first
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import pit_chance, safety
from planners.expectimax.reference import backup, successors
from planners.heuristics.value_iteration import Prices, grid_mdp, prices_for, sweep
from wumpus import Action
from wumpus.jit.kernels import allocating_kernel

_USEFUL_ACTIONS = (Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT, Action.SHOOT)
_TOLERANCE = 1e-6


def fetch_value(belief: WumpusBelief) -> float:
    """The expected score from fetching the gold: exact without slip, and a relaxed value with it."""
    if belief.n_parts > 1 or belief.fp_candidates[belief.components[0]["candidate"]] < 1:
        return _walk_value(belief, optimistic=False)
    return _best_fetch(belief, floor=0.0)


def fetching_action(belief: WumpusBelief) -> Action:
    """The best action for an agent that cannot slip, and is not on the gold. NO_OP if the gold is too far."""
    values = {action: backup(belief, action, fetch_value) for action in _USEFUL_ACTIONS}
    best = max(values, key=values.__getitem__)
    return best if values[best] > 0 else Action.NO_OP


def _best_fetch(belief: Any, floor: float) -> float:
    """The optimum, shortcuts over new squares included, or `floor` if that is higher.

    This is branch and bound, between the plain walk and the optimistic one. They seldom differ.
    """
    best = max(floor, _walk_value(belief, optimistic=False))
    for action in _USEFUL_ACTIONS:
        branches = [
            (chance, after, _walk_value(after, optimistic=True))
            for chance, after in successors(belief, action)
        ]
        value = belief.expected_reward(action) + sum(chance * bound for chance, _, bound in branches)
        for chance, after, bound in branches:
            if value > best + _TOLERANCE:
                needed = bound - (value - best) / chance  # of this branch, for the action to be the best
                value -= chance * (bound - _best_fetch(after, floor=needed))
        best = max(best, value)
    return best


def _walk_value(belief: Any, optimistic: bool) -> float:
    rules = belief.model.rules
    prices = prices_for(rules, float(rules.rewards.move))
    return _walk_to_gold(belief.components, belief.model, prices, belief.steps_left, optimistic)


@allocating_kernel
def _walk_to_gold(
    components: Components, model: BeliefModel, prices: Prices, steps: int, optimistic: bool
) -> float:
    """The value of heading for the gold, told one's square but learning nothing else and never shooting.

    If `optimistic`, every square is safe unless it surely holds a pit, which gives an upper bound.
    """
    n_squares = len(model.only)
    everywhere = ~emptied(model.only[0])
    survival = np.empty(n_squares)
    total = 0.0
    for component in components:
        for square in range(n_squares):
            if optimistic:
                survival[square] = pit_chance(component, model, square) < 1
            else:
                survival[square] = safety(component, model, square)
        slip_chances = model.rules.slip_chances[component.candidate]
        mdp = grid_mdp(component, model, everywhere, everywhere, survival, slip_chances, prices)
        grabbing = np.zeros((n_squares, 4))
        for heading in range(4):
            grabbing[first(component.gold_lying), heading] = model.rules.rewards.gold

        old, new = np.zeros((n_squares, 4)), np.zeros((n_squares, 4))
        for _ in range(steps):
            change = sweep(mdp, grabbing, old, new, False)
            old, new = new, old
            if change < _TOLERANCE:
                break
        total += component.weight * old[component.square, component.heading]
    return total
