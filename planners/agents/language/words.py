"""A game in progress, in plain language: percepts, the agent's place and load, and a belief.

A transcript replays only while these words stay exactly as they are.
"""

from __future__ import annotations

from itertools import product

from belief import WumpusBelief
from planners.llm.prompts import Observation
from wumpus import Action, Heading, Percept, Rules
from wumpus.dead_reckoning import Situation, is_square_certain
from wumpus.dynamics import UNLIMITED
from wumpus.terms import square_text

DIRECTIONS = tuple(heading.name.lower() for heading in Heading)

_SENSATIONS = ("a stench", "a breeze", "a glitter", "a bump", "a scream")
_GRID_NAMES = {"pit": "pit", "wumpus": "wumpus", "gold": "gold", "agent": "you"}


def percept_in_words(percept: Percept) -> str:
    """Return a sentence such as "You sense a stench and a breeze."."""
    sensed = [sensation for sensation, is_on in zip(_SENSATIONS, percept, strict=True) if is_on]
    return f"You sense {' and '.join(sensed) or 'nothing'}."


def observation_in_words(
    rules: Rules, situation: Situation, action: Action | None, percept: Percept, names_places: bool
) -> Observation:
    """Return what the scaffold is told after an action, which has led to this situation by dead reckoning."""
    place = square_text(situation.square)
    facing = DIRECTIONS[situation.heading]
    text = percept_in_words(percept)
    if names_places:
        on = "On" if is_square_certain(rules) else "At a guess on"
        text += f" {on} {place} facing {facing}."
    direction = facing if action == Action.GO_FORWARD else None
    return Observation(text, place, _load_in_words(rules, situation), direction)


def _load_in_words(rules: Rules, situation: Situation) -> str:
    things = []
    if situation.arrows == UNLIMITED:
        things.append("arrows")
    elif situation.arrows:
        things.append(_carried(situation.arrows, "arrow"))
    if rules.noise_by_sense["glitter"]:  # so the agent cannot tell whether a GRAB took anything
        things.append("whatever gold you have grabbed and kept")
    elif situation.golds_held:
        things.append(_carried(situation.golds_held, "gold"))
    return f"You carry {' and '.join(things) or 'nothing'}."


def _carried(count: int, thing: str) -> str:
    return f"the {thing}" if count == 1 else f"{count} {thing}s"


def belief_in_words(belief: WumpusBelief) -> str:
    """Return the probabilities on each square, with a line for all the squares that have the same ones."""
    grids = {word: belief.grid(name) for name, word in _GRID_NAMES.items()}
    squares_by_text: dict[str, list[str]] = {}
    width, height = belief.rules.bounding_board
    for x, y in product(range(width), range(height)):
        text = ", ".join(f"{word} {grid[y, x]:.3g}" for word, grid in grids.items() if grid[y, x])
        squares_by_text.setdefault(text or "nothing", []).append(square_text((x + 1, y + 1)))

    kind = "Exact" if belief.is_exact else "Approximate"
    lines = [f"{kind} probabilities, given all that you have sensed:"]
    lines += [f"{' '.join(squares)}: {text}" for text, squares in squares_by_text.items()]
    lines.append(f"GO_FORWARD kills you with probability {belief.p_death(Action.GO_FORWARD):.3g}.")
    if risk := belief.p_death(Action.NO_OP):
        lines.append(f"If you stay where you are, you die in this step with probability {risk:.3g}.")
    return "\n".join(lines)
