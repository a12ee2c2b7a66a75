"""An optimistic value of a state: what an agent could hope for if it knew the state, and had all the luck.

It collects every gold that no pit cuts off, at the cost of the moves to the nearest and back to the exit, and
kills every wumpus if that pays. A search uses it only to decide where to look.
"""

from __future__ import annotations

from planners.simulation.scenarios import Simulator
from wumpus.board import WALL
from wumpus.dynamics import HAS_GOLD, HAS_PIT
from wumpus.jit.kernels import Array, Record, kernel, widen
from wumpus.terms import RUNNING


@kernel
def hindsight_value(simulator: Simulator, state: Record, cave: Array, scratch: Array) -> float:
    """Return the optimistic discounted score to come. `scratch` has room for two numbers for each square."""
    rules = simulator.rules
    rewards = rules.rewards
    steps_left = rules.max_steps - state.steps
    if state.outcome != RUNNING:
        return 0.0
    n_golds, nearest, moves = _reachable_golds(simulator, state, cave, scratch)
    steps = moves + 1 if n_golds else 0
    if rules.wins_by_climbing:
        n_golds += state.golds_held
        steps += simulator.distances[nearest, state.exit] + 1

    value = float(max(rewards.leave, 0))
    if n_golds and steps <= steps_left:
        prize = n_golds * rewards.gold * simulator.discount ** (steps - 1)
        value += max(prize + min(rewards.move, 0) * moves, 0.0)
    value += max(rewards.kill, 0) * min(state.wumpuses_left, state.arrows)
    return value + max(rewards.move, rewards.bump, rewards.turn, rewards.no_op, rewards.grab, 0) * steps_left


@kernel
def _reachable_golds(
    simulator: Simulator, state: Record, cave: Array, scratch: Array
) -> tuple[int, int, int]:
    """Search breadth first round the pits. Return the number of golds found, the nearest, and its distance.

    If there is none, the nearest is the agent's own square.
    """
    adjacent = simulator.rules.adjacent_on[state.board]
    moves, queue = scratch[0], scratch[1]
    for square in range(len(cave)):
        moves[square] = -1
    nearest = widen(state.square)
    moves[nearest] = 0
    queue[0] = nearest
    n_golds = n_done = 0
    n_queued = 1
    while n_done < n_queued and n_golds < state.golds_left:
        square = int(queue[n_done])
        n_done += 1
        if cave[square] & HAS_GOLD:
            nearest = nearest if n_golds else square
            n_golds += 1
        for neighbour in adjacent[square]:
            if neighbour != WALL and moves[neighbour] < 0 and not cave[neighbour] & HAS_PIT:
                moves[neighbour] = moves[square] + 1
                queue[n_queued] = neighbour
                n_queued += 1
    return n_golds, nearest, int(moves[nearest])
