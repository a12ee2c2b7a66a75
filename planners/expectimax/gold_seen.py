"""The value of a belief in which the gold was seen and left lying, in the standard game.

The planners always grab, so their searches have no such states; other agents' games do.
"""

from __future__ import annotations

import numpy as np

from belief import WumpusBelief
from belief.model import BeliefModel
from belief.queries import hazards, safety
from planners.bellman import look_ahead
from wumpus import Action
from wumpus.board import WALL
from wumpus.presets import Rewards
from wumpus.support.jit import Array, Record, allocating_kernel, kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN, SLIP_TURNS

_USEFUL = (Action.GO_FORWARD, Action.TURN_LEFT, Action.TURN_RIGHT, Action.SHOOT)
_TOLERANCE = 1e-6


def fetch_value(belief: WumpusBelief) -> float:
    """Under slip, the value of walking back told the way. Without, the optimum, shortcuts and all."""
    if len(belief.components) > 1 or belief.fp_candidates[belief.components[0]["candidate"]] < 1:
        return _walk(belief, optimistic=False)
    return _best_fetch(belief, floor=0.0)


def _best_fetch(belief: WumpusBelief, floor: float) -> float:
    """The optimum, or `floor` if that is higher, by branch and bound. The walk seldom leaves a gap."""
    best = max(floor, _walk(belief, optimistic=False))
    for action in _USEFUL:
        value, branches = look_ahead(belief, action)
        upper_bounds = [_walk(after, optimistic=True) for _, after in branches]
        value += sum(
            chance * upper_bound for (chance, _), upper_bound in zip(branches, upper_bounds, strict=True)
        )
        for (chance, after), upper_bound in zip(branches, upper_bounds, strict=True):
            if value > best + _TOLERANCE:
                value -= chance * (
                    upper_bound - _best_fetch(after, floor=upper_bound - (value - best) / chance)
                )
        best = max(best, value)
    return best


def _walk(belief: WumpusBelief, optimistic: bool) -> float:
    return _walk_back(
        belief.components, belief.model, belief.rules.mechanics.rewards, belief.steps_left, optimistic
    )


@allocating_kernel
def _walk_back(
    components: Array, model: BeliefModel, rewards: Rewards, steps: int, optimistic: bool
) -> float:
    """The value of heading for the gold, told one's square but learning nothing else and never shooting.

    If `optimistic`, every square is safe unless it surely holds a pit, which gives an upper bound.
    """
    n_squares = len(model.rules.adjacent)
    survival = np.empty(n_squares)
    total = 0.0
    for component in components:
        for square in range(n_squares):
            survival[square] = _survival(component, model, square, optimistic)
        old, new = np.zeros((n_squares, 4)), np.zeros((n_squares, 4))
        for _ in range(steps):
            change = _sweep(
                model,
                model.rules.slip_chances[component.candidate],
                rewards,
                survival,
                component.gold_at,
                old,
                new,
            )
            old, new = new, old
            if change < _TOLERANCE:
                break
        total += component.weight * old[component.square, component.heading]
    return total


@kernel
def _survival(component: Record, model: BeliefModel, square: int, optimistic: bool) -> float:
    if optimistic:
        pit, _ = hazards(component, model, square)
        return 1.0 if pit < 1 else 0.0
    return safety(component, model, square)


@kernel
def _sweep(
    model: BeliefModel,
    slip_chances: Array,
    rewards: Rewards,
    survival: Array,
    gold: int,
    old: Array,
    new: Array,
) -> float:
    change = 0.0
    for square in range(len(survival)):
        for heading in range(4):
            forward = 0.0
            for slip, turn in enumerate(SLIP_TURNS):
                target = model.rules.adjacent[square, (heading + turn) % 4]
                safe, target = (1.0, square) if target == WALL else (survival[target], target)
                arrival = safe * (rewards.step + old[target, heading]) + (1 - safe) * rewards.death
                forward += slip_chances[slip] * arrival
            turned = max(old[square, (heading + LEFT_TURN) % 4], old[square, (heading + RIGHT_TURN) % 4])
            new[square, heading] = (
                rewards.gold if square == gold else max(forward, rewards.step + turned, 0.0)
            )
            change = max(change, new[square, heading] - old[square, heading])
    return change
