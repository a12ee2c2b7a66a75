"""What there is to see of a world, or of a game at one moment.

A `Scene` is all that the pictures, the text boards and the writers of world files need, so none of them
depends on `World` or `Game`. The words for a percept and for the state of a game are here too.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from wumpus.board import Board
from wumpus.dynamics import cave_of, python_tables, sense
from wumpus.rules import Rules
from wumpus.terms import PERCEPTS, Heading, Outcome, Percept, Square

ENDINGS = {
    "gold": "Won the gold",
    "death": "Died",
    "timeout": "Out of steps",
    "climbed": "Climbed out with no gold",
}


class Scene(NamedTuple):
    """Where everything lies, with lines of text to show under the board."""

    rules: Rules
    pits: tuple[Square, ...]
    wumpuses: tuple[Square, ...]  # the live ones
    golds: tuple[Square, ...]
    square: Square  # the agent's
    heading: Heading
    dead_wumpuses: tuple[Square, ...] = ()
    captions: tuple[str, ...] = ()

    @property
    def board(self) -> Board:
        """The board on which the scene lies."""
        return self.rules.board

    def percepts(self) -> dict[Square, Percept]:
        """Return what sensors with no noise would report on each square."""
        tables = python_tables(self.rules)
        cave = cave_of(self.pits, self.wumpuses, self.golds, self.dead_wumpuses)
        return {square: PERCEPTS[sense(tables, square, cave)] for square in self.board.squares}


def is_caught(before: Scene, after: Scene) -> bool:
    """Return whether, in the step between two scenes, a wumpus came to the agent and not the agent to it."""
    return after.square in after.wumpuses and after.square not in before.wumpuses


def sensed(percept: Percept) -> str:
    """Return a percept in words, such as "stench, breeze" or "nothing"."""
    senses = [name for name, is_sensed in percept._asdict().items() if is_sensed]
    return ", ".join(senses) or "nothing"


def status_lines(
    steps: int, max_steps: int, score: int, load: tuple[float, int], percept: Percept, outcome: Outcome | None
) -> tuple[str, str]:
    """Return a line on the game so far, and a line with the percept or with how the game ended.

    `load` is how many arrows the agent has, which may be infinite, and how many golds.
    """
    arrows, golds = load
    held = []
    if arrows:
        held.append(_counted(arrows, "arrow"))
    if golds:
        held.append(_counted(golds, "gold"))
    progress = f"Step {steps} of {max_steps}, score {score}, {' and '.join(held) or 'no arrow'}"
    if outcome is None:
        return progress, f"Senses {sensed(percept)}"
    if outcome == "timeout" and steps < max_steps:
        return progress, "Below the least score"
    return progress, ENDINGS[outcome]


def _counted(n: float, thing: str) -> str:
    if n == 1:
        return thing
    if n == math.inf:
        return f"{thing}s"
    return f"{n} {thing}s"
