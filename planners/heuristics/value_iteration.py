"""Value iteration (Russell and Norvig, section 17.2) for moving about a known map.

The states are poses: a square and a heading. In each the agent may turn, go forward, or stop for a value that
the caller gives, such as that of grabbing, shooting or climbing there. `grid_mdp` lists the moves, and each
`sweep` is one Bellman update of every pose.
"""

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
        ("p_going_on", np.float64),  # the probability that the plan goes on from there
        ("reward", np.float64),  # if it goes on
        ("final_reward", np.float64),  # if it ends there, as by a death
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
    """Where each move on a known map leads, and what it earns."""

    squares: Indices  # the squares whose values are wanted
    moves: Array  # [square, the way that the agent goes, slip included] of MOVE
    slip_chances: SlipChances
    prices: Prices


@portable_kernel
def prices_for(rules: RuleTables, step: float) -> Prices:
    """The game's own rewards, but with a move priced at `step`, and turns and bumps dearer by as much."""
    turn = min(step + rules.rewards.turn - rules.rewards.move, 0.0)
    bump = min(step + bump_surcharge(rules), 0.0)
    return Prices(step, turn, bump, float(rules.rewards.death), 1.0)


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
    """The MDP of the moves from these squares, where `survival` is the chance of surviving each square.

    A move that would leave the `reachable` squares runs its risk, and stays where it was.
    """
    adjacent = model.rules.adjacent_on[component.board]
    listed = np.empty(len(survival), np.int64)
    moves = np.empty((len(survival), 4), MOVE)
    n_listed = 0
    for square in range(len(survival)):
        if not has(squares, square):
            continue
        listed[n_listed] = square
        n_listed += 1
        for way, move in enumerate(moves[square]):
            target, bump = destination(adjacent, square, way, Slip.AHEAD.value)
            move.destination = target if has(reachable, target) else square
            move.p_going_on = 1.0 if bump else survival[target]
            move.reward = prices.bump if bump else prices.step
            move.final_reward = prices.death
    return GridMDP(listed[:n_listed], moves, model.rules.slip_chances[component.candidate], prices)


@kernel
def sweep(mdp: GridMDP, stop: PoseValues, old: PoseValues, new: PoseValues, backwards: bool) -> float:
    """Fill `new` with each pose's best of stopping, turning and going forward. Returns the largest gain.

    With one array for all three this is the Gauss-Seidel form, which settles sooner if every other sweep
    takes the squares `backwards`.
    """
    prices = mdp.prices
    change = 0.0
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
    """The expected value of GO_FORWARD from this pose, with `values` after it."""
    value = 0.0
    for slip in range(N_SLIPS):
        move = mdp.moves[square, way_of(heading, slip)]
        onward = move.reward + mdp.prices.discount * values[move.destination, heading]
        value += mdp.slip_chances[slip] * (
            move.p_going_on * onward + (1 - move.p_going_on) * move.final_reward
        )
    return value
