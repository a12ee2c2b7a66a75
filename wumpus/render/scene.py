"""What there is to see of a world, or of a game at one moment."""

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
    rules: Rules
    pits: tuple[Square, ...]
    wumpuses: tuple[Square, ...]  # the live ones
    golds: tuple[Square, ...]
    square: Square
    heading: Heading
    dead_wumpuses: tuple[Square, ...] = ()
    captions: tuple[str, ...] = ()

    @property
    def board(self) -> Board:
        return self.rules.board

    def percepts(self) -> dict[Square, Percept]:
        """What the agent would sense on each square."""
        tables, cave = (
            python_tables(self.rules),
            cave_of(self.pits, self.wumpuses, self.golds, self.dead_wumpuses),
        )
        return {at: PERCEPTS[sense(tables, at, cave)] for at in self.board.squares}


def sensed(percept: Percept) -> str:
    return ", ".join(sense for sense, felt in percept._asdict().items() if felt) or "nothing"


def status_lines(
    steps: int, max_steps: int, score: int, load: tuple[float, int], percept: Percept, outcome: Outcome | None
) -> tuple[str, str]:
    """`load` is how many arrows the agent has, and how many golds."""
    holding = " and ".join(_counted(n, thing) for n, thing in zip(load, ("arrow", "gold"), strict=True) if n)
    first = f"Step {steps} of {max_steps}, score {score}, {holding or 'no arrow'}"
    if outcome == "timeout" and steps < max_steps:
        return first, "Below the least score"
    return first, ENDINGS[outcome] if outcome else f"Senses {sensed(percept)}"


def _counted(n: float, thing: str) -> str:
    return thing if n == 1 else f"{thing}s" if n == math.inf else f"{n} {thing}s"
