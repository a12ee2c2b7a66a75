"""Macro-actions, the unit in which the agents plan: face some way, and then step or shoot.

A turn is certain and reveals nothing, so there is nothing to decide between a turn and the step after it.
Searching over macro-actions therefore looks further ahead than searching over actions, for the same work.
"""

from __future__ import annotations

from wumpus import dynamics
from wumpus.dynamics import GO_FORWARD, NO_OP, SHOOT, TURN_LEFT, TURN_RIGHT
from wumpus.jit.kernels import Array, kernel, portable_kernel
from wumpus.terms import LEFT_TURN, RIGHT_TURN

# Macro-action m faces m % 4 clockwise quarter turns away, and then steps or, from SHOT on, shoots.
N_MACROS = 8
SHOT = 4
TURNS_NEEDED = (0, 1, 2, 1)  # [m % 4]: three right turns are one left turn
CLIMB = N_MACROS  # one more macro-action, in the games that have an exit

# In place of the macro-action that an agent is partway through.
STOP = -1  # it waits for the end of the game
UNDECIDED = -2

# Glitter ends a plan, so a macro-action has eight branches, made of three bits: STENCH, BREEZE and EVENT.
EVENT = 4  # the bump of a step, or the scream of a shot
N_BRANCHES = 8

MacroValues = Array  # [macro-action]


@portable_kernel
def next_action_of(macro: int) -> tuple[int, int]:
    """A macro-action's next action, and the macro-action that remains after it."""
    if macro == STOP:
        return NO_OP, STOP
    if macro == CLIMB:
        return dynamics.CLIMB, UNDECIDED
    if macro == SHOT:
        return SHOOT, UNDECIDED
    if macro == 0:
        return GO_FORWARD, UNDECIDED
    if macro % 4 == LEFT_TURN:
        return TURN_LEFT, macro - LEFT_TURN
    return TURN_RIGHT, macro - RIGHT_TURN


@kernel
def largest(values: Array) -> int:
    """The index of the first largest value: np.argmax, without the cost of its care for NaNs."""
    best = 0
    for i in range(1, len(values)):
        if values[i] > values[best]:
            best = i
    return best
