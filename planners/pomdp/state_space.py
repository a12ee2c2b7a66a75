"""The list of states that pomdp-py's exact solvers and its exporter take."""

from __future__ import annotations

from collections.abc import Callable

from planners.pomdp.terms import State
from wumpus import Model

MAX_STATES = 600  # to_pomdp_file holds two lines in memory for each action and pair of states
_MAX_WORLDS = 30_000  # to go through in search of the first states


def list_states(model: Model, first_belief: Callable[[State], float] | None = None) -> list[State]:
    """The states that can be reached from any first state, or from those that `first_belief` allows."""
    too_large = ValueError(
        f"this game is too large to list: pomdp-py goes through every pair of states, so the limit is "
        f"{MAX_STATES} of them, and each step has its own. Try Rules(size=2, pits=1, max_steps=2), "
        "or `wumpus export` for a larger .pomdp file"
    )
    if model.n_worlds > _MAX_WORLDS:
        raise too_large
    states = []
    for state in model.initial():
        if first_belief is None or first_belief(State(state)):
            states.append(state)
        if len(states) > MAX_STATES:
            raise too_large
    seen = set(states)
    for state in states:
        for action in model.rules.actions:
            new = [after for after in model.transition(state, action) if after not in seen]
            seen.update(new)
            states += new
        if len(states) > MAX_STATES:
            raise too_large
    return [State(state) for state in states]
