"""Percepts and beliefs in plain language. A transcript replays only while these stay as they are."""

from __future__ import annotations

from itertools import product

from belief import WumpusBelief
from wumpus import Action, Percept

_FEELINGS = ("a stench", "a breeze", "a glitter", "a bump", "a scream")


def percept_in_words(percept: Percept) -> str:
    felt = [feeling for feeling, sensed in zip(_FEELINGS, percept, strict=True) if sensed]
    return f"You sense {' and '.join(felt) or 'nothing'}."


def belief_in_words(belief: WumpusBelief) -> str:
    kind = "Approximate" if belief.dropped_mass else "Exact"
    lines = [f"{kind} probabilities, given all that you have sensed:"]
    grids = {name: belief.grid(name) for name in ("pit", "wumpus", "gold", "agent")}
    squares: dict[str, list[str]] = {}
    for x, y in product(*map(range, belief.rules.bounding_board)):
        odds = ", ".join(
            f"{name.replace('agent', 'you')} {grid[y, x]:.3g}" for name, grid in grids.items() if grid[y, x]
        )
        squares.setdefault(odds or "nothing", []).append(f"({x + 1},{y + 1})")
    lines += [f"{' '.join(names)}: {odds}" for odds, names in squares.items()]
    return "\n".join(
        [*lines, f"GO_FORWARD kills you with probability {belief.p_death(Action.GO_FORWARD):.3g}."]
    )
