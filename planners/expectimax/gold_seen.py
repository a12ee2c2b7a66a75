"""The value of a belief in which the gold was seen and left lying, where GRAB wins.

The planners always grab, so their searches have no such states; other agents' games do.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from belief import WumpusBelief
from belief.bitset import emptied, first
from belief.factored import Components
from belief.model import BeliefModel
from belief.queries import pit_chance, safety
from planners.expectimax.reference import successors
from planners.heuristics.value_iteration import Prices, fill, grid_mdp, prices_for, sweep
from wumpus import Action
from wumpus.jit.kernels import allocating_kernel

_USEFUL = (Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT, Action.SHOOT)
_TOLERANCE = 1e-6


def fetch_value(belief: WumpusBelief) -> float:
    """Under slip, the relaxed value of walking back. Without, the optimum, shortcuts included."""
    if belief.n_parts > 1 or belief.fp_candidates[belief.components[0]["candidate"]] < 1:
        return _walk(belief, optimistic=False)
    return _best_fetch(belief, floor=0.0)


def _best_fetch(belief: Any, floor: float) -> float:
    """The optimum, or `floor` if that is higher, by branch and bound. The two bounds seldom differ."""
    best = max(floor, _walk(belief, optimistic=False))
    for action in _USEFUL:
        branches = [
            (chance, after, _walk(after, optimistic=True)) for chance, after in successors(belief, action)
        ]
        value = belief.expected_reward(action) + sum(chance * bound for chance, _, bound in branches)
        for chance, after, bound in branches:
            if value > best + _TOLERANCE:
                value -= chance * (bound - _best_fetch(after, floor=bound - (value - best) / chance))
        best = max(best, value)
    return best


def _walk(belief: Any, optimistic: bool) -> float:
    prices = prices_for(belief.model.rules, float(belief.model.rules.rewards.move))
    return _walk_back(belief.components, belief.model, prices, belief.steps_left, optimistic)


@allocating_kernel
def _walk_back(
    components: Components, model: BeliefModel, prices: Prices, steps: int, optimistic: bool
) -> float:
    """The value of heading for the gold, told one's square but learning nothing else and never shooting.

    If `optimistic`, every square is safe unless it surely holds a pit, which gives an upper bound.
    """
    n_squares, total = len(model.only), 0.0
    survival, everywhere = np.empty(n_squares), ~emptied(model.only[0])
    for component in components:
        for square in range(n_squares):
            survival[square] = (
                pit_chance(component, model, square) < 1 if optimistic else safety(component, model, square)
            )
        mdp = grid_mdp(component, model, everywhere, everywhere, survival, prices)
        stop, old, new = np.zeros((n_squares, 4)), np.zeros((n_squares, 4)), np.zeros((n_squares, 4))
        fill(stop[first(component.gold_lying) :][:1], float(model.rules.rewards.gold))
        for _ in range(steps):
            change = sweep(mdp, stop, old, new, False)
            old, new = new, old
            if change < _TOLERANCE:
                break
        total += component.weight * old[component.square, component.heading]
    return total
