"""Value iteration (Russell and Norvig, section 17.2) for moving about a known map.

The states are poses: a square and a heading. In each the agent may turn, go forward, or stop for a value that
the caller gives, such as that of grabbing, shooting or climbing there. `grid_mdp` lists the moves, and each
`sweep` is one Bellman update of every pose. It updates the four headings of a square at once, as a vector.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from belief.bitset import Mask, has
from belief.factored import Component
from belief.model import BeliefModel, PerSquare
from wumpus.dynamics import RuleTables, SlipChances, destination, way_of
from wumpus.jit.kernels import Array, allocating_kernel, inlined_kernel, portable_kernel
from wumpus.jit.vectors import Vector, load, permuted, store, total
from wumpus.terms import LEFT_TURN, N_SLIPS, RIGHT_TURN, Indices, Slip

PoseValues = Array  # [square, heading]

MOVE = np.dtype(
    [
        ("destination", np.int64),
        ("reward", np.float64),  # expected
        ("p_going_on", np.float64),  # the probability of surviving the move, times the discount
    ]
)

# [heading]: the heading after a turn
_LEFT = (np.arange(4) + LEFT_TURN) % 4
_RIGHT = (np.arange(4) + RIGHT_TURN) % 4
_ABOUT = _RIGHT[_RIGHT]

_ZEROS = np.zeros(4)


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
    way_chances: Array  # [way, heading]: the probability that GO_FORWARD goes that way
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
    slip_chances: SlipChances,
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
            p_alive = 1.0 if bump else survival[target]
            move.reward = p_alive * (prices.bump if bump else prices.step) + (1 - p_alive) * prices.death
            move.p_going_on = p_alive * prices.discount

    way_chances = np.zeros((4, 4))
    for heading in range(4):
        for slip in range(N_SLIPS):
            way_chances[way_of(heading, slip), heading] = slip_chances[slip]
    return GridMDP(listed[:n_listed], moves, way_chances, prices)


@inlined_kernel
def sweep(mdp: GridMDP, stop: PoseValues, old: PoseValues, new: PoseValues, backwards: bool) -> float:
    """Fill `new` with each pose's best of stopping, turning and going forward. Returns the largest gain.

    With one array for all three this is the Gauss-Seidel form, which settles sooner if every other sweep
    takes the squares `backwards`.
    """
    prices = mdp.prices
    n_squares = len(mdp.squares)
    gains = for_all_headings(0.0)
    for i in range(n_squares):
        square = mdp.squares[n_squares - 1 - i if backwards else i]
        before = values_on(old, square)
        turning = prices.turn + prices.discount * max(_turned(before, _LEFT), _turned(before, _RIGHT))
        best = max(max(turning, values_on(stop, square)), forward_values(mdp, old, square))
        gains = max(gains, best - before)
        set_values_on(new, square, best)
    gains = max(gains, _turned(gains, _RIGHT))
    gains = max(gains, _turned(gains, _ABOUT))  # now each heading has the largest
    return total(gains) / 4


@inlined_kernel
def forward_values(mdp: GridMDP, values: PoseValues, square: int) -> Vector:
    """The expected value of GO_FORWARD from a square with each heading, with `values` after it."""
    expected = for_all_headings(0.0)
    for way in range(4):
        move = mdp.moves[square, way]
        outcome = move.reward + move.p_going_on * values_on(values, move.destination)
        expected += values_on(mdp.way_chances, way) * outcome
    return expected


# Vectors with an element for each heading


@inlined_kernel
def values_on(values: PoseValues, square: int) -> Vector:
    """Return `values[square]` as a vector."""
    return load(values, 4 * square, 4)


@inlined_kernel
def set_values_on(values: PoseValues, square: int, by_heading: Vector) -> None:
    """Assign a vector to `values[square]`."""
    store(values, 4 * square, by_heading)


@inlined_kernel
def for_all_headings(value: float) -> Vector:
    """Return a vector that has this value for each heading."""
    return load(_ZEROS, 0, 4) + value


@inlined_kernel
def _turned(by_heading: Vector, turn: Indices) -> Vector:
    """Return for each heading the value of the heading after this turn."""
    return permuted(by_heading, load(turn, 0, 4))
