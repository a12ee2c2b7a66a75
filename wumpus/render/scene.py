"""What there is to see of a world, or of a game at one moment."""

from __future__ import annotations

from typing import NamedTuple

from wumpus.board import Board
from wumpus.dynamics import python_tables, sense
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
    wumpus: Square
    gold: Square | None
    square: Square
    heading: Heading
    wumpus_alive: bool = True
    captions: tuple[str, ...] = ()

    @property
    def board(self) -> Board:
        return self.rules.board

    def percepts(self) -> dict[Square, Percept]:
        """What the agent would sense on each square."""
        tables, pits = python_tables(self.rules), frozenset(self.pits)
        return {at: PERCEPTS[sense(tables, self._replace(square=at), pits)] for at in self.board.squares}


def sensed(percept: Percept) -> str:
    return ", ".join(sense for sense, felt in percept._asdict().items() if felt) or "nothing"


def status_lines(
    steps: int, max_steps: int, score: int, load: tuple[bool, bool], percept: Percept, outcome: Outcome | None
) -> tuple[str, str]:
    """`load` is whether the agent has the arrow, and the gold."""
    holding = " and ".join(thing for thing, held in zip(("arrow", "gold"), load, strict=True) if held)
    first = f"Step {steps} of {max_steps}, score {score}, {holding or 'no arrow'}"
    return first, ENDINGS[outcome] if outcome else f"Senses {sensed(percept)}"
