"""Macro-actions, the unit in which the agents plan: face some way, and then step or shoot."""

from __future__ import annotations

from wumpus import dynamics
from wumpus.dynamics import GO_FORWARD, NO_OP, SHOOT, TURN_LEFT, TURN_RIGHT
from wumpus.jit.kernels import Array, kernel, portable_kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN

# Macro-action m makes m % 4 clockwise quarter turns, and then steps or, from SHOT on, shoots.
N_MACROS, SHOT = 8, 4
TURNS_NEEDED = (0, 1, 2, 1)
CLIMB = N_MACROS  # one more, where the game is won by climbing

# In place of the macro-action that an agent is partway through.
STOP, UNDECIDED = -1, -2

# Glitter ends a plan, so a macro-action has eight branches: stench, breeze, and its own bump or scream.
EVENT = 4
N_BRANCHES = 8

MacroValues = Array  # [macro-action]


@portable_kernel
def next_action_of(macro: int) -> tuple[int, int]:
    """A macro-action's next action, and what remains of it then."""
    if macro == STOP:
        return NO_OP, STOP
    if macro == CLIMB:
        return dynamics.CLIMB, UNDECIDED
    if macro % 4 == 0:
        return (SHOOT if macro == SHOT else GO_FORWARD), UNDECIDED
    if macro % 4 == LEFT_TURN:
        return TURN_LEFT, macro - LEFT_TURN
    return TURN_RIGHT, macro - RIGHT_TURN


@kernel
def largest(values: Array) -> int:
    """np.argmax, less the cost of its care for NaNs."""
    largest = 0
    for i in range(1, len(values)):
        if values[i] > values[largest]:
            largest = i
    return largest
