"""Value iteration (Bellman, 1957) for moving about a known map: the states are squares and headings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bitset import Mask, has
from belief.factored import Component
from belief.model import BeliefModel, PerSquare
from wumpus.dynamics import RuleTables, SlipChances, destination, way_of
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, kernel, portable_kernel
from wumpus.terms import LEFT_TURN, N_SLIPS, RIGHT_TURN, Indices, Slip

PoseValues = Array  # [square, heading]

MOVE = np.dtype(
    [
        ("destination", np.int64),
        ("going_on", np.float64),  # the probability that the plan does
        ("reward", np.float64),  # if it does
        ("final_reward", np.float64),  # if it does not
    ]
)


class Prices(NamedTuple):
    """The rewards that a plan assumes."""

    step: float  # for a move
    turn: float
    bump: float
    death: float
    discount: float = 1.0


class GridMDP(NamedTuple):
    squares: Indices  # those whose values are wanted
    moves: Array  # [square, the way that it goes, slip included] of MOVE
    slip_chances: SlipChances
    prices: Prices


@portable_kernel
def prices_for(rules: RuleTables, step: float) -> Prices:
    """The game's own, with a move at this price, and the other steps dearer by as much."""
    turn = min(step + rules.rewards.turn - rules.rewards.move, 0.0)
    return Prices(step, turn, min(step + bump_surcharge(rules), 0.0), float(rules.rewards.death), 1.0)


@portable_kernel
def bump_surcharge(rules: RuleTables) -> float:
    """What a bump adds to the reward of a move."""
    return float(rules.rewards.bump - rules.rewards.move)


@allocating_kernel
def grid_mdp(
    component: Component,
    model: BeliefModel,
    squares: Mask,
    reachable: Mask,
    survival: PerSquare,
    prices: Prices,
) -> GridMDP:
    """The moves from these squares. One that would leave the `reachable` ones runs its risk and stays."""
    n, indices, moves = 0, np.empty(len(survival), np.int64), np.empty((len(survival), 4), MOVE)
    for square in range(len(survival)):
        if has(squares, square):
            indices[n] = square
            n += 1
            for way, move in enumerate(moves[square]):
                target, bump = destination(
                    model.rules.adjacent_on[component.board], square, way, Slip.AHEAD.value
                )
                move.destination = target if has(reachable, target) else square
                move.going_on, move.reward = (1.0, prices.bump) if bump else (survival[target], prices.step)
                move.final_reward = prices.death
    return GridMDP(indices[:n], moves, model.rules.slip_chances[component.candidate], prices)


@kernel
def sweep(mdp: GridMDP, stop: PoseValues, old: PoseValues, new: PoseValues, backwards: bool) -> float:
    """A Bellman backup of each state: stop, turn or go forward. Returns the largest gain.

    With one array for all three, this is the Gauss-Seidel form.
    """
    change, prices = 0.0, mdp.prices
    for i in range(len(mdp.squares)):
        square = mdp.squares[-1 - i if backwards else i]
        for heading in range(4):
            turned = max(old[square, (heading + LEFT_TURN) % 4], old[square, (heading + RIGHT_TURN) % 4])
            best = max(
                prices.turn + prices.discount * turned,
                forward_value(mdp, old, square, heading),
                stop[square, heading],
            )
            change = max(change, best - old[square, heading])
            new[square, heading] = best
    return change


@inlined_kernel
def forward_value(mdp: GridMDP, values: PoseValues, square: int, heading: int) -> float:
    value = 0.0
    for slip in range(N_SLIPS):
        move = mdp.moves[square, way_of(heading, slip)]
        onward = move.reward + mdp.prices.discount * values[move.destination, heading]
        value += mdp.slip_chances[slip] * (move.going_on * onward + (1 - move.going_on) * move.final_reward)
    return value


@kernel
def fill(values: PoseValues, value: float) -> None:
    for row in values:
        row[0] = row[1] = row[2] = row[3] = value
