"""What there is to see of a world, or of a game at one moment."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from wumpus.board import STRIDES, Board
from wumpus.terms import Heading, Outcome, Percept, Square

ENDINGS = {
    "gold": "Won the gold",
    "death": "Died",
    "timeout": "Out of steps",
    "climbed": "Climbed out with no gold",
}


class Scene(NamedTuple):
    board: Board
    pits: tuple[Square, ...]
    wumpus: Square
    gold: Square | None
    square: Square
    heading: Heading
    wumpus_alive: bool = True
    classic: bool = False
    captions: tuple[str, ...] = ()

    @property
    def breezy(self) -> set[Square]:
        return self._around(self.pits)

    @property
    def smelly(self) -> set[Square]:
        if self.classic:
            return self._around([self.wumpus]) | {self.wumpus}
        return self._around([self.wumpus] * self.wumpus_alive)

    def _around(self, squares: Iterable[Square]) -> set[Square]:
        beside = {(x + dx, y + dy) for x, y in squares for dx, dy in STRIDES.values()}
        return {square for square in beside if self.board.holds(*square)}


def sensed(percept: Percept) -> str:
    return ", ".join(sense for sense, felt in percept._asdict().items() if felt) or "nothing"


def status_lines(
    steps: int, max_steps: int, score: int, load: tuple[bool, bool], percept: Percept, outcome: Outcome | None
) -> tuple[str, str]:
    """`load` is whether the agent has the arrow, and the gold."""
    holding = " and ".join(thing for thing, held in zip(("arrow", "gold"), load, strict=True) if held)
    first = f"Step {steps} of {max_steps}, score {score}, {holding or 'no arrow'}"
    return first, ENDINGS[outcome] if outcome else f"Senses {sensed(percept)}"
