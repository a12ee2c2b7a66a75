"""A mind: what an agent remembers besides its belief, as a record, so that a batch of them is an array."""

from __future__ import annotations

import numpy as np

from planners.macro_actions import UNDECIDED
from wumpus import Action
from wumpus.support.jit import Array

NO_GOAL = -1

_FRESH = {
    "action": int(Action.NO_OP),  # the last one; NO_OP is what a belief takes with the first percept
    "pending_macro": UNDECIDED,
    "goal": NO_GOAL,  # where a walk of many steps ends: 4 * square + heading
    "leaving": False,  # done with exploring, for good
    "progress": 0.0,  # the most that it has achieved
    "idle": 0,  # steps since then
}


def fresh_memories(n: int, **further_fields: float) -> Array:
    fields = _FRESH | further_fields
    return np.array([tuple(fields.values())], [(name, type(value)) for name, value in fields.items()]).repeat(
        n
    )
